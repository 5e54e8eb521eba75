"""A city in which zones grow and shrink for twenty years. README.md here gives its rules.

It follows Micropolis, the open release of Will Wright's SimCity, and shares no code with it.
"""
