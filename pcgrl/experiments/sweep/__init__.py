"""`pcgrl sweep`: many runs from one spec."""
