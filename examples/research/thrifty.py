"""A reward that charges for every changed cell, so that the policy learns to keep more of its start map.

pcgrl train --plugin examples/research/thrifty.py --game sokoban_ctrl --reward thrifty --reward-option cost=0.2
"""

from typing import Any

import numpy as np

import pcgrl


@pcgrl.register_reward("thrifty")
def thrifty(step: Any, success_bonus: float, cost: float = 0.1) -> np.ndarray:
    """One reward for each level. `success_bonus` is the run's setting of that name, and `cost` is an option."""
    progress = step.before.log_loss - step.after.log_loss
    return progress + success_bonus * step.succeeded - cost * (step.after.edits - step.before.edits)
