"""The metrics' side of a game's `[play]` table."""
