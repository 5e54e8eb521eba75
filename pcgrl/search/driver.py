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

# The columns of `Driver`'s place.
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
        self._place = np.zeros(6, np.int64)
        self._place[FIRST_ROW] = first
        self._drive = _drive.bind(np.array(program.rows, np.int64), self._place)

    def steps(self, levels: range = range(1), *, is_watched: bool = False) -> Iterator[int]:
        """Start anew on these levels. At each pause it yields the one in hand, and last of all the range's end.

        If it `is_watched` it pauses after every call, and else about 30 times a second.
        """
        place, work = self._place, FIRST_WORK
        place[LEVEL], place[END_LEVEL], place[ROW] = levels.start, levels.stop, place[FIRST_ROW]
        while place[LEVEL] < levels.stop:
            place[WORK_ALLOWED], started = 1 if is_watched else work, time.monotonic()
            self._drive()
            self._raise_failure()
            work = min(2 * work, MOST_WORK) if time.monotonic() - started < PAUSE_SECONDS else (work + 3) // 4
            yield int(place[LEVEL])

    def run(self, levels: range = range(1)) -> bool:
        """Without pausing. Returns whether the stage passed on the last level."""
        for _ in self.steps(levels):
            pass
        return bool(self._place[LAST_END] == END_PASSED)


@entry_point
def _drive(program: np.ndarray, place: np.ndarray) -> None:
    work = place[WORK_ALLOWED]
    while work > 0 and place[LEVEL] < place[END_LEVEL]:
        row, status = place[ROW], 0
        if program[row, CALL]:
            status = call_for_status(program[row, CALL], (place[LEVEL],))
            work -= program[row, WORK]
        if status != PAUSED:
            row = program[row, IF_PASSED if status else IF_FAILED]
            if row < 0:
                place[LAST_END], place[LEVEL], row = row, place[LEVEL] + 1, place[FIRST_ROW]
            place[ROW] = row
