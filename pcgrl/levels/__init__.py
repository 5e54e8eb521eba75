"""A level as a value, its file formats and its pictures."""
