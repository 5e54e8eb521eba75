"""Old homes of names, until their users have moved."""

from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.validation import Name, Share

__all__ = ["BOUNDLESS", "Name", "Share"]
