"""What examples show above the tile: their doors, the shapes of their rooms, and what is in which room."""
