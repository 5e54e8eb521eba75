"""How a game stands after a move."""

PLAYING, WON, LOST = range(3)
