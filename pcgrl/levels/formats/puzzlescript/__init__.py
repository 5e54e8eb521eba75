"""The levels in a PuzzleScript game's file."""
