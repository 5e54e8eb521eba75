"""What all kernels share: bitboards, floods, random streams, and how kernels are compiled."""
