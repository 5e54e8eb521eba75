"""Any solution of a push puzzle whose fewest moves are out of the exact solver's reach."""
