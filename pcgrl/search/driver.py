"""The one loop that runs stages. It is compiled, and it can pause between any two calls."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from pcgrl.runtime.bound_calls import call_for_status
from pcgrl.runtime.jit import entry_point
from pcgrl.search.compose import (
    CALL,
    END_FAILED,
    END_PASSED,
    IF_FAILED,
    IF_PASSED,
    PAUSED,
    WORK,
    Program,
    Stage,
)

# The columns of `Driver`'s position.
LEVEL, END_LEVEL, ROW, FIRST_ROW, LAST_END, WORK_ALLOWED = range(6)
# A call may take a microsecond, or a solver's seconds, so the work between two pauses also follows the clock.
PAUSE_SECONDS, FIRST_WORK, MOST_WORK = 0.03, 256, 32_768


class Driver:
    """Runs a stage on one level after another. How often it pauses makes no difference to the levels.

    `raise_failure` is called at each pause, to raise what a metric in Python could not.
    """

    def __init__(self, stage: Stage, raise_failure: Callable[[], None]) -> None:
        program = Program()
        first = program.add_jump()
        program.aim_jump(first, stage(program, END_PASSED, END_FAILED))
        # The stage owns the calls that the program holds only by address.
        self._stage, self._raise_failure = stage, raise_failure
        self.position = np.zeros(6, np.int64)
        self.position[FIRST_ROW] = first
        self.drive = _drive.bind(np.array(program.rows, np.int64), self.position)
        """Goes on from `position`, for as much work as that allows."""

    def steps(self, levels: range = range(1), *, is_watched: bool = False) -> Iterator[int]:
        """Start anew on these levels. At each pause it yields the one in hand, and last of all the range's end.

        If it `is_watched` it pauses after every call, and else about 30 times a second.
        """
        position, work = self.position, FIRST_WORK
        position[LEVEL], position[END_LEVEL], position[ROW] = levels.start, levels.stop, position[FIRST_ROW]
        while position[LEVEL] < levels.stop:
            position[WORK_ALLOWED], started = 1 if is_watched else work, time.monotonic()
            self.drive()
            self._raise_failure()
            work = min(2 * work, MOST_WORK) if time.monotonic() - started < PAUSE_SECONDS else (work + 3) // 4
            yield int(position[LEVEL])

    def run(self, levels: range = range(1)) -> bool:
        """Run to the end. Returns whether the stage passed on the last level."""
        for _ in self.steps(levels):
            pass
        return bool(self.position[LAST_END] == END_PASSED)


@entry_point
def _drive(program: np.ndarray, position: np.ndarray) -> None:
    work = position[WORK_ALLOWED]
    while work > 0 and position[LEVEL] < position[END_LEVEL]:
        row, status = position[ROW], 0
        if program[row, CALL]:
            status = call_for_status(program[row, CALL], (position[LEVEL],))
            work -= program[row, WORK]
        if status != PAUSED:
            row = program[row, IF_PASSED if status else IF_FAILED]
            if row < 0:
                position[LAST_END], position[LEVEL], row = row, position[LEVEL] + 1, position[FIRST_ROW]
            position[ROW] = row
