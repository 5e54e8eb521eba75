"""Brings stored data up to date as it is read, so that the rest of the code knows only today's form.

Each module serves one format. It holds the format's current version and a step from each earlier version to the next.
Steps work on plain tables and arrays, return new ones, and never write to disk. The values that they fill in are those
that the data was made with, so they are written out here and must not follow today's defaults.

To change a format, raise its version, add a step, and store a fixture of the form that is being left behind.
"""
