"""A metric in Python does not swallow Ctrl-C or a request to stop."""

import pytest

import pcgrl
from pcgrl.interrupts import interrupted_by
from pcgrl.stop_request import Stopped, StopRequest


def game_measuring(function):
    pcgrl.register_metric("interrupted")(function)
    tiles = [{"name": "floor", "char": ".", "look": "floor"}, {"name": "wall", "char": "#", "look": "wall"}]
    metrics = [{"name": "own", "kind": "function", "function": "interrupted", "target": 1}]
    return pcgrl.register_game({"name": "yard", "width": 3, "height": 3, "tiles": tiles, "metrics": metrics})


def test_ctrl_c_in_the_function_reaches_the_caller():
    def function(_level):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pcgrl.measure(game_measuring(function), ["..#"])


@pytest.mark.parametrize("is_heard_inside", [False, True])
def test_a_stop_is_not_blamed_on_the_function(is_heard_inside):
    stop = StopRequest()
    stop.requested = not is_heard_inside

    def function(_level):
        stop.requested = True
        if is_heard_inside:
            stop.check()
        return 1

    with pytest.raises(Stopped), interrupted_by(stop.check):
        pcgrl.measure(game_measuring(function), ["..#"])
