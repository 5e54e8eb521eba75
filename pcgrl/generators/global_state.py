"""Process-wide settings that a rollout borrows and gives back. Torch is touched only if it has been imported."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed Python's, NumPy's and torch's global random generators, and restore them afterwards."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
            for generator in (torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)):
                generator.manual_seed(seed)
        yield


def set_torch_threads(count: int) -> int:
    """Returns how many there were before."""
    if not (torch := sys.modules.get("torch")):
        return count
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    return before


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Rollouts take one: their networks are too small to gain from more, and with one their results repeat exactly."""
    before = set_torch_threads(count)
    try:
        yield
    finally:
        set_torch_threads(before)
