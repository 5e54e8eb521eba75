"""A game's goal, its losses and its counters, as a player is told them."""

import numpy as np
import pytest

from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.mechanics import Play, read_play
from pcgrl.play.rules.referee import Position
from pcgrl.play.rules.words import counters_to_show, goal_words, loss_words

TILES = ["floor", "wall", "hero", "exit", "lava", "spike", "coin", "crate", "pad"]
RULES = [
    "go ahead",
    "if here is coin: coins += 1, clear here",
    "if below is wall: air = 3",
    "for each crate, if left is hero: dead = 1",
    "fuel -= 1",
]
COUNTERS = {"coins": 0, "air": 0, "dead": 0, "fuel": 5}


def mechanics_with(**ends):
    play = Play.parse(
        {"player": "hero", "walls": "wall", "objects": "crate", "rules": RULES, "counters": COUNTERS} | ends
    )
    return read_play(play, TILES, {}, {})


@pytest.mark.parametrize(
    ("win", "words"),
    [
        ("here is exit and coins > 0", "Pick up the coin and reach the exit"),
        (["coins >= 3", "no coin is left"], "Have at least 3 coins, or collect every coin"),
        ("every crate is on pad and every pad is under crate", "Get every crate onto a pad"),
        ("every pad is under crate and no spike is left", "Cover every pad with a crate and clear every spike"),
        ([], "Explore the level"),
    ],
)
def test_the_goal(win, words):
    assert goal_words(mechanics_with(win=win)) == words


@pytest.mark.parametrize(
    ("under_foot", "counts", "words"),
    [
        (["spike"], {"fuel": 2}, "You touched the spike"),
        (["floor"], {"fuel": 0}, "You ran out of fuel"),
        (["floor"], {"fuel": 2, "dead": 1}, "You are dead"),
        (["pad", "crate"], {"fuel": 2}, "A crate is on a pad"),
    ],
)
def test_only_the_cause_of_a_loss_is_named(under_foot, counts, words):
    mechanics = mechanics_with(lose=["here is lava or spike", "fuel = 0", "dead = 1", "some crate is on pad"])
    encoding = Encoding(mechanics, 1, 1)
    board = np.zeros(encoding.size, np.int64)
    board[encoding.cell_at(0, 0)] = encoding.bits(under_foot)
    counters = sum(count << encoding.shifts[name] for name, count in counts.items())
    assert loss_words(encoding, Position(board.tobytes(), encoding.cell_at(0, 0), counters)) == words
    assert counters_to_show(mechanics) == ["coins", "fuel"]
