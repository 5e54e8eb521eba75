"""What the search in a style adds for a PuzzleScript game, whose every measurement is a whole solve."""
