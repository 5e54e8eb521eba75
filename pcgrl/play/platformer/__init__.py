"""The physics of a player who runs and jumps through a side-on level, and the searches for the best route."""
