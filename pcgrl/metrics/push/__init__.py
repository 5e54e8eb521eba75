"""Kinds of metric for Sokoban: a player pushes crates onto goals."""
