"""`export --format web` and `--format native`: a recipe's own driver, linked into a library that a game can call.

`cases` lists what a game may ask at run time, and `program` lays out the stages for each recipe among those. `tables`
writes both as C, which `generator.c` reads. `web/` and `native/` hold the files that are handed over as they are.
"""
