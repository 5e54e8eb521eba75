"""The compiled half of the engine: what an env adds to a batch."""
