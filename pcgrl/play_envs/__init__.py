"""Envs in which an agent plays levels, and does not edit them: `<game>-play-v0`."""
