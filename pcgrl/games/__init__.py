"""The game file and its checks, the catalog of games, and plugins."""
