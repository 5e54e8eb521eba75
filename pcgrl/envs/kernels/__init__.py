"""The compiled half of the engine. Kernels allocate nothing: callers pass scratch space in."""
