"""The kinds of metric for dungeons: rooms, locks and keys, and rooms that a designer drew."""
