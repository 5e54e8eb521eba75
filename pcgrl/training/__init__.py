"""PPO on the batched engine, with its logs."""
