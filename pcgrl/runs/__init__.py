"""A run on disk: its settings, folder and checkpoints."""
