"""A city in which zones grow and shrink for twenty years. docs/city-and-park.md gives its rules.

It follows Micropolis, the open release of Will Wright's SimCity, and shares no code with it.
"""
