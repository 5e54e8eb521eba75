"""The rules in a game file's [play] table: how they are read, assembled, run and searched."""
