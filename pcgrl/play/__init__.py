"""How levels are played. A way to play is a start state and a step function, and `solver` searches any of them."""
