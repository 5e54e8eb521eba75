"""Game specs, the batched engine and its Gymnasium adapters."""
