"""All that makes levels without torch, and the one rollout that every generator goes through."""
