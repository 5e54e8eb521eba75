"""Stages, and the ways to combine them, which are those of a behaviour tree.

A *stage* works on one level, and then passes or fails. The smallest is one kernel, whose first argument is the level:

    make = all_of(draw_start, first_of(run_policy, retry(3, anneal)), stage(is_on_target, batch.table))

A kernel that has more to do returns PAUSED, and is called again. Whatever it has to remember is in its arrays, which
an earlier `assign` resets. A combined stage is laid out as a flat `Program` of calls and jumps, which `Driver` runs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcgrl.runtime.bound_calls import PythonCall
from pcgrl.runtime.jit import Bound, EntryPoint, entry_point

FAILED, PASSED, PAUSED = range(3)
"""What a stage's kernel returns. False and True are the first two, and a kernel that returns None has passed."""

# The columns of a program. A row whose CALL is 0 only jumps.
CALL, WORK, IF_PASSED, IF_FAILED = range(4)
# In place of the row to go on with.
END_PASSED, END_FAILED = -1, -2


class Program:
    """The rows of a stage that is being laid out."""

    def __init__(self) -> None:
        self.rows: list[list[int]] = []

    def add(self, call: int, work: int, if_passed: int, if_failed: int) -> int:
        self.rows.append([call, work, if_passed, if_failed])
        return len(self.rows) - 1

    def add_jump(self) -> int:
        """For a loop, whose first row is not yet known. `aim_jump` says where it goes."""
        return self.add(0, 0, END_FAILED, END_FAILED)

    def aim_jump(self, jump: int, row: int) -> None:
        self.rows[jump][IF_PASSED] = self.rows[jump][IF_FAILED] = row


Stage = Callable[[Program, int, int], int]
"""It adds its rows to a program, given those to go on with if it passes and if it fails, and returns its first."""


@dataclass(frozen=True)
class _Call:
    """The stage of one call."""

    call: Bound | PythonCall
    work: int
    can_fail: bool = True
    keep_alive: Any = None

    def __call__(self, program: Program, passed: int, failed: int) -> int:
        return program.add(self.call.address, self.work, passed, failed if self.can_fail else passed)


def stage(kernel: EntryPoint, *arguments: Any, work: int = 1, keep_alive: Any = None) -> Stage:
    """The kernel gets the level's number, and then these arguments.

    `work` is a call's rough time in microseconds. `keep_alive` is whatever the arguments hold only by its address.
    """
    return _Call(kernel.bind(0, *arguments), work, kernel.py_func.__annotations__["return"] is not None, keep_alive)


def in_python(function: Callable[[int], int]) -> Stage:
    """For what cannot be compiled, such as a network in torch. The function is written as a stage's kernel is."""
    return _Call(PythonCall(function), work=1000)


def all_of(*stages: Stage) -> Stage:
    """Run them in order, and fail as soon as one does."""

    def lay_out(program: Program, passed: int, failed: int) -> int:
        for each in reversed(stages):
            passed = each(program, passed, failed)
        return passed

    return lay_out


def first_of(*stages: Stage) -> Stage:
    """Try them in order, and pass as soon as one does."""

    def lay_out(program: Program, passed: int, failed: int) -> int:
        for each in reversed(stages):
            failed = each(program, passed, failed)
        return failed

    return lay_out


PASS, FAIL = all_of(), first_of()


def optional(*stages: Stage) -> Stage:
    """As `all_of`, but it always passes."""
    return first_of(all_of(*stages), PASS)


def if_else(condition: Stage, then: Stage, otherwise: Stage = PASS) -> Stage:
    return lambda program, passed, failed: condition(
        program, then(program, passed, failed), otherwise(program, passed, failed)
    )


def negated(check: Stage) -> Stage:
    return if_else(check, FAIL)


def while_(condition: Stage, body: Stage) -> Stage:
    """Pass once the condition fails. Fail if the body does."""

    def lay_out(program: Program, passed: int, failed: int) -> int:
        again = program.add_jump()
        program.aim_jump(again, condition(program, body(program, again, failed), passed))
        return again

    return lay_out


def repeat(times: int, body: Stage, until: Stage) -> Stage:
    """Run the body up to this many times, until the check after it passes. Fail if it never does, or the body fails."""
    left = np.zeros(1, np.int64)
    count_down = stage(_count_down, left)
    return all_of(assign(left, times), count_down, body, while_(negated(until), all_of(count_down, body)))


def retry(times: int, attempt: Stage) -> Stage:
    """Pass as soon as one of this many attempts does."""
    return repeat(times, PASS, until=attempt)


def assign(destination: np.ndarray, source: Any) -> Stage:
    """Copy an array of the same size, as it is at that moment, or fill with a value."""
    return stage(_copy, _bytes_like(destination, source), as_bytes(destination))


def equals(array: np.ndarray, other: Any) -> Stage:
    """The check that an array is the same as another, or is all one value."""
    return stage(_are_equal, as_bytes(array), _bytes_like(array, other))


def _bytes_like(array: np.ndarray, other: Any) -> np.ndarray:
    if not isinstance(other, np.ndarray):
        other = np.full_like(array, other)
    assert (other.dtype, other.size) == (array.dtype, array.size)
    return as_bytes(other)


def as_bytes(array: np.ndarray) -> np.ndarray:
    """A view, so that one kernel can copy any array."""
    assert array.flags.c_contiguous
    return array.reshape(-1).view(np.uint8)


@entry_point
def _copy(_level: int, source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]


@entry_point
def _are_equal(_level: int, first: np.ndarray, second: np.ndarray) -> bool:
    are_equal = True
    for index in range(len(first)):
        are_equal &= first[index] == second[index]
    return are_equal


@entry_point
def _count_down(_level: int, left: np.ndarray) -> bool:
    left[0] -= 1
    return left[0] >= 0
