"""Calling kernels: their arguments, their results and their failures."""

import copy
import pickle
from typing import NamedTuple

import numpy as np
import pytest

from pcgrl.grid.rng import draw_uniform
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, kernel

pytestmark = pytest.mark.slow


class Pair(NamedTuple):
    low: int
    high: int


class Shelf(NamedTuple):
    is_open: bool
    pair: Pair
    cells: np.ndarray
    scale: float


class Room(NamedTuple):
    number: int
    shelf: Shelf
    out: np.ndarray


@kernel
def weigh(shelf, row):
    return shelf.scale * shelf.cells[row, -1] if shelf.is_open else float(shelf.pair.high - shelf.pair.low)


@entry_point
def read_room(room, row, extra) -> float:
    room.out[0], room.out[1] = room.number + extra[0], room.shelf.cells.size + len(extra[1])
    return weigh(room.shelf, row)


@entry_point
def is_positive(number) -> bool:
    return number > 0


@entry_point
def count_up(counter) -> int:
    if counter[0] == 3:
        raise ValueError
    counter[0] += 1
    return -counter[0]


@entry_point
def call_twice(block) -> None:
    call_bound(block)
    call_bound(block)


def room_with(cells, is_open=True):
    return Room(7, Shelf(is_open, Pair(2, 11), cells, 0.5), np.zeros(2, np.uint64))


CELLS = np.arange(12, dtype=np.int32).reshape(3, 4)


@pytest.mark.parametrize("cells", [CELLS, CELLS.T, CELLS[::-1, ::2], np.broadcast_to(np.float32(3), (2, 2))])
@pytest.mark.parametrize("is_open", [True, False])
def test_a_kernel_sees_its_arguments_as_python_does(cells, is_open):
    room, extra = room_with(cells, is_open), (-1, np.zeros(5, bool))
    assert read_room(room, np.uint8(1), extra) == (0.5 * cells[1, -1] if is_open else 9)
    assert room.out.tolist() == [6, cells.size + 5]


def test_one_kernel_takes_numbers_of_each_kind():
    assert [is_positive(number) for number in (2**62, -1, 0.25, -0.25, True, np.False_)] == [True, False] * 3


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_laid_out_value_follows_its_own_arrays_and_a_copy_follows_the_copies(clone):
    laid, extra = LaidOut(room_with(CELLS.copy())), (0, CELLS)
    twin = clone(laid)
    laid.value.shelf.cells[0, -1] = 100
    assert (read_room(laid, 0, extra), read_room(twin, 0, extra)) == (50, 1.5)
    assert clone(draw_uniform) is draw_uniform


def test_a_bound_call_keeps_its_arguments_and_reports_a_failure_through_its_caller():
    bound = count_up.bind(np.zeros(1, int))
    call_twice(bound.address)
    assert bound() == -3
    with pytest.raises(RuntimeError, match="call_twice raised"):
        call_twice(bound.address)


@pytest.mark.parametrize("argument", [None, [1], "1", np.array([None]), np.zeros(1, ">i8")], ids=repr)
def test_what_cannot_be_laid_out_is_refused(argument):
    with pytest.raises(TypeError, match="kernel"):
        count_up(argument)


def test_a_wrong_call_is_refused():
    with pytest.raises(TypeError, match="2 arguments"):
        is_positive(1, 2)
    with pytest.raises(TypeError, match="Only a kernel"):
        weigh(None, 0)


def test_a_kernel_that_needs_numbas_runtime_is_refused_before_it_is_loaded():
    @entry_point
    def draw() -> float:
        return np.random.random()

    with pytest.raises(TypeError, match="runtime"):
        draw()
