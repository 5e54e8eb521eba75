"""Compiling, caching and calling kernels. It knows nothing of levels."""
