"""The stages that recipes are made of. `search.compose` combines them, and `search.driver` runs them."""
