"""The metrics' side of a PuzzleScript game."""
