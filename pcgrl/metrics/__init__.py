"""The kinds of metric that a game file can use: one module or folder for each family of kinds."""
