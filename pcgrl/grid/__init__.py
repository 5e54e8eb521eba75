"""What all kernels share: bitboards, floods, symmetries and random streams."""
