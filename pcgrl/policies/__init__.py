"""Networks, and the agents that act with them."""
