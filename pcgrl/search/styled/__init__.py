"""What the search keeps of a level in a style."""
