"""Every solver can be interrupted, is sound afterwards, and keeps to its memory."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.interrupts import interrupted_by
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.push.second_search.solving import find_any_solution
from pcgrl.search.measurement import describe_level
from tests.moves.test_language import game_with, level_of

GAMES = Path(__file__).parent / "games"
BOULDERS = (GAMES / "boulders.txt").read_text().split()
# Open rooms with many crates. The first fits one word, and so has a solver of its own.
SMALL_ROOM = ["@------", "-$-$-$-", "-------", "-$-$-$-", "-------", "-$-$---", "----...", "--....."]
LARGE_ROOM = [row + "---" for row in SMALL_ROOM] + ["-" * 10] * 2


class Enough(Exception):
    pass


def after_polls(count):
    polls = []

    def check():
        polls.append(None)
        if len(polls) >= count:
            raise Enough

    return interrupted_by(check)


def measured(game, rows, budget):
    return describe_level(game, grid_from_rows(rows, game.legend.characters), solver_budgets=[budget])


@pytest.mark.parametrize(
    ("game", "rows"), [(GAMES / "boulders.toml", BOULDERS), ("sokoban_ctrl", SMALL_ROOM), ("sokoban_ctrl", LARGE_ROOM)]
)
def test_a_search_that_was_interrupted_leaves_the_next_ones_right(game, rows):
    game = load_game(game)
    blank = game.legend.floor * len(rows[0])
    easy = [("@$-." if game.name == "sokoban_ctrl" else "@ddD").ljust(len(blank), blank[0]), *[blank] * (len(rows) - 1)]
    before = measured(game, easy, 500_000)
    assert before.moves in ("RR", "rrr")
    for after in (easy, rows):
        with pytest.raises(Enough), after_polls(1):
            measured(game, rows, 500_000)
        level = measured(game, after, 500_000)
        assert level == before if after is easy else None in level.metrics.values()
    assert measured(game, easy, 500_000) == before


def test_the_search_for_any_solution_can_be_interrupted():
    grid = grid_from_rows(LARGE_ROOM, "-@$.")
    with pytest.raises(Enough), after_polls(1):
        find_any_solution(grid >= 0, grid == 1, grid == 2, grid == 3)


def test_one_long_turn_can_be_interrupted():
    """The counters go through 65,536 values in the first turn, and each round sweeps the map."""
    rules = ["for each box: go down", "a += 1", "if a = 255: a = 0, b += 1", "if b < 255: again", "go ahead"]
    game = game_with({"rules": rules, "counters": {"a": {"most": 255}, "b": {"most": 255}}, "win": "b = 255"})
    rows = ["@" + "." * 39, *["." * 40] * 38, "b" * 40]
    assert level_of(game, rows).metrics["moves"] == 1
    with pytest.raises(Enough), after_polls(10):
        level_of(game, [".@" + "." * 38, *rows[1:]])


@pytest.mark.slow
def test_ctrl_c_is_raised_at_the_next_poll():
    polls, sent_at = [], []

    def send():
        os.kill(os.getpid(), signal.SIGINT)
        sent_at.append(len(polls))

    def check():
        polls.append(None)
        if len(polls) == 3:
            # From another thread, so that it arrives while this one is in compiled code.
            sender.start()

    sender = threading.Timer(0.002, send)
    with pytest.raises(KeyboardInterrupt), interrupted_by(check):
        pcgrl.measure(GAMES / "boulders.toml", BOULDERS)
    sender.join()
    assert len(polls) <= sent_at[0]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_a_check_stays_under_a_gigabyte_with_several_searches():
    """Each search alone would fill the solver's memory. Coins make many worlds at little cost."""
    needed = '{ name = "needs-key", kind = "needed", tiles = ["key"] },\n { name = "soft"'
    Path("game.toml").write_text((GAMES / "coins.toml").read_text().replace('{ name = "soft"', needed))
    Path("level.txt").write_text("\n".join(["@KD" + "c" * 9, *["c" * 12] * 11]))
    code = "import pcgrl; print(pcgrl.check('level.txt', game='game.toml')[0].metrics, "
    code += "[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0])"
    *metrics, peak = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "'sol': 2" in " ".join(metrics) and "'needs-key': None" in " ".join(metrics)
    assert 500_000 < int(peak) < 1 << 20


def test_a_cell_is_in_reach_only_if_a_turn_ends_there():
    slide = GAMES / "slide.toml"
    assert pcgrl.measure(slide, ["@iii.D"]) == {"sol": 2, "reach": 0, "trip": 0}
    # The wall stops the slide on the third of four cells of ice.
    assert pcgrl.measure(slide, ["@iii#i", "D#####"]) == {"sol": 1, "reach": 25, "trip": 25}
