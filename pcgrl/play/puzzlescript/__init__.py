"""PuzzleScript, Stephen Lavelle's language for tile puzzles: its reader, and a compiled machine that plays it."""
