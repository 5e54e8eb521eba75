"""Pushes, box lines and unused floor, against a replay of the reported moves; and the second search."""

import random
from itertools import groupby

import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows, spell_steps
from pcgrl.metrics.probe import SOLVED, UNKNOWN, UNSOLVED
from pcgrl.metrics.push.second_search import solving
from pcgrl.search import measurement
from pcgrl.search.measurement import describe_level
from tests import oracle
from tests.levels.test_stacks import fewest_moves, parts, wins
from tests.metrics.test_built_in_games import vectors

NAMES = ("pushes", "box-lines", "unused-floor")
# A crate starts on its goal, and has to leave it and come back for the player to get by.
IN_THE_WAY = ["---###", "---*-@", "-#####", "$#####", ".#####"]


@pytest.fixture(autouse=True)
def _with_a_small_store(monkeypatch):
    """Touching a large one takes longer than solving these levels."""
    monkeypatch.setattr(solving, "MOST_BYTES", 1 << 20)


def replayed(rows, moves):
    """The three measures, following each crate by its number."""
    floor, (player,), crates, _ = parts(rows)
    numbers, occupied, pushes = {cell: number for number, cell in enumerate(crates)}, {player, *crates}, []
    for letter in moves:
        player, after = oracle.sokoban_move(floor, player, set(numbers), letter.lower())
        for cell in after - set(numbers):
            numbers[cell] = numbers.pop(player)
            pushes.append((numbers[cell], letter))
        occupied |= {player, *numbers}
    return dict(zip(NAMES, (len(pushes), len(list(groupby(pushes))), len(floor - occupied)), strict=True))


def described(rows, **options):
    game = load_game("sokoban_ctrl")
    return describe_level(game, grid_from_rows(rows, game.legend.characters), **options)


def measures(metrics):
    return {name: metrics[name] for name in NAMES}


def random_puzzles(seed, count, width=5, height=4):
    """Crates and goals are placed apart from each other, so some share a cell."""
    rng = random.Random(seed)
    for _ in range(count):
        floor = [(x, y) for x in range(width) for y in range(height) if rng.random() > 0.15]
        inner = [(x, y) for x, y in floor if 0 < x < width - 1 and 0 < y < height - 1]
        if crates := set(rng.sample(inner, min(len(inner), rng.randint(1, 3)))):
            goals, player = rng.sample(floor, len(crates)), rng.choice([cell for cell in floor if cell not in crates])
            rows = [["#"] * width for _ in range(height)]
            for x, y in floor:
                rows[y][x] = "-$@.*+"[((x, y) in crates) + 2 * ((x, y) == player) + 3 * ((x, y) in goals)]
            yield ["".join(row) for row in rows]


def second_search(rows, **options):
    tiles = np.array([list(row) for row in rows])
    found = solving.find_any_solution(
        *(np.isin(tiles, list(part)) for part in ("-@$.*+", "@+", "$*", ".*+")), **options
    )
    steps = zip(spell_steps(found.path), found.pushes, strict=True)
    return found.outcome, "".join(letter.upper() if is_push else letter for letter, is_push in steps)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["@$--.-"], (3, 1, 1)),
        (["@$-", "---", "--."], (0, 0, 0)),
        (["@$--", "##--", "##.#"], (0, 0, 0)),
        (["#--#", "@$-#", "##-#", "##.#"], (3, 2, 0)),
        ([".$@$.", "##*##"], (2, 2, 0)),
        (["@*-"], (0, 0, 1)),
    ],
)
def test_worked_examples(rows, expected):
    assert tuple(measures(pcgrl.measure("sokoban_ctrl", rows)).values()) == expected


@pytest.mark.parametrize("padding", [0, 9], ids=["small solver", "large solver"])
def test_they_are_those_of_the_reported_moves(padding):
    solved = 0
    for rows in (*(row["level"] for row in vectors("sokoban")), *random_puzzles(0, 300)):
        rows = [row + "#" * padding for row in rows] + ["#" * (len(rows[0]) + padding)] * padding
        level = described(rows)
        assert measures(level.metrics) == (replayed(rows, level.moves) if level.playable else dict.fromkeys(NAMES, 0))
        solved += level.playable
    assert solved > 60


def test_past_the_budget_they_are_unknown():
    level = described(["-----", "-$-@.", "-----"], solver_budgets=[3])
    assert not level.playable and measures(level.metrics) == dict.fromkeys(NAMES)


def test_the_second_search_wins_just_the_levels_that_can_be_won():
    outcomes = []
    for rows in (IN_THE_WAY, *random_puzzles(1, 300), *random_puzzles(2, 100, 6, 5)):
        outcome, moves = second_search(rows)
        assert outcome == (UNSOLVED if fewest_moves(rows) is None else SOLVED), rows
        assert outcome == UNSOLVED or wins(rows, moves), rows
        outcomes.append(outcome)
    assert min(outcomes.count(SOLVED), outcomes.count(UNSOLVED)) > 50


def test_the_second_search_claims_nothing_past_its_budget(monkeypatch):
    rows = ["------", "-$$-.-", "@---.-"]
    assert second_search(rows)[0] == SOLVED and second_search(rows, most_work=0) == (UNKNOWN, "")
    monkeypatch.setattr(solving, "MOST_BYTES", 400)
    assert second_search(rows) == (UNKNOWN, "")


def test_after_the_second_search_all_is_known_but_the_fewest_moves(monkeypatch):
    monkeypatch.setattr(measurement, "SOLVER_BUDGETS", (1,))
    late = {True: 0, False: 0}
    for rows in random_puzzles(3, 200):
        level, fewest = described(rows, solver_budgets=[1]), fewest_moves(rows)
        assert level.playable == (fewest is not None) == (level.metrics["dist-win"] == 0)
        if fewest:
            assert wins(rows, level.moves) and measures(level.metrics) == replayed(rows, level.moves)
            assert level.metrics["sol-length"] in (None, fewest)
        elif fewest is None:
            assert [level.metrics[name] for name in ("sol-length", *NAMES)] == [0] * 4 and level.moves is None
        late[level.playable] += level.metrics["sol-length"] is None or level.metrics["dist-win"] == 1
    assert min(late.values()) > 10
