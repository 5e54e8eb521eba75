"""A Sokoban solver for levels on which the exact one gives up. Its solution need not be the shortest."""
