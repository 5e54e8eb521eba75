"""A level as a value, and its pictures."""
