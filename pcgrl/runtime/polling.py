"""How a long kernel hears Ctrl-C and time limits: it counts its work, and calls `check_interrupts` every so often."""

import numpy as np

from pcgrl.interrupts import check_interrupts
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.callbacks import Callback
from pcgrl.runtime.jit import int64, kernel

# A unit of work is a nanosecond or a few, such as looking at one cell.
WORK_BETWEEN_POLLS = 1 << 23
_CALLBACK, _WORK_LEFT = range(2)

interrupt_check = Callback(check_interrupts)


def new_poll() -> np.ndarray:
    """The counter that `count_work` takes. It runs on from one search to the next, so many short ones poll too."""
    return np.array([interrupt_check.address, WORK_BETWEEN_POLLS], np.int64)


@kernel
def count_work(poll: np.ndarray, work: int) -> None:
    """The calling kernel may end here, so its next call must not rely on what this one would have tidied up."""
    poll[_WORK_LEFT] -= work
    if poll[_WORK_LEFT] < 0:
        poll[_WORK_LEFT] = WORK_BETWEEN_POLLS
        call_bound(int64(poll.ctypes.data))
