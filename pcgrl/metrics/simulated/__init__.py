"""What the city and the park share: a level is a finished layout, and one simulation of it gives several figures."""
