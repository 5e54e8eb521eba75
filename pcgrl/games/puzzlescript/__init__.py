"""Making one of our games from a PuzzleScript file, with nothing else written."""
