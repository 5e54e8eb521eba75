"""Kinds of metric for side-on levels, in which a player runs and jumps."""
