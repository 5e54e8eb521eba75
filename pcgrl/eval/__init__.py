"""Rollouts, scores, and the figures made from them."""
