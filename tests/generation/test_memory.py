"""A program may call `generate` thousands of times."""

import gc

import pytest

import pcgrl
from pcgrl.search.batch import Batch


@pytest.mark.parametrize("terms", [{"game": "ice_ctrl"}, {"like": "rooms"}], ids=str)
def test_a_requests_solvers_are_freed_without_the_garbage_collector(terms):
    def batches():
        return sum(isinstance(each, Batch) for each in gc.get_objects())

    pcgrl.generate(**terms)
    gc.collect()
    gc.disable()
    try:
        before = batches()
        pcgrl.generate(**terms, seed=1)
        assert batches() == before
    finally:
        gc.enable()
