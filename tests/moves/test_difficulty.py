"""The measures of difficulty, against plain Python, and alike under all three solvers."""

import math
import re
from itertools import groupby
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level
from tests.levels.test_stacks import parts
from tests.metrics.test_solution_measures import random_puzzles
from tests.moves.test_facing import PATROL, game_with
from tests.moves.test_language import level_of
from tests.puzzlescript import games as scripts

STEPS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1)}
NAMES = ("interactions", "interaction-runs", "waiting", "unused-floor", "search-effort", "unneeded")
PULL = "[pull] if behind is box and ahead is not wall or box or guard: clear behind, here becomes box"
WITH_WAIT = [*["left", "right", "up", "down", "wait"]]
NO_BUMPING = "if ahead is wall or guard: stop"
RULES_SOKOBAN = Path(__file__).parents[2] / "examples/mechanics/sokoban.toml"


def moves_from(floor, player, crates):
    """Each letter, the state after it, and the two cells of its push, if it is one."""
    for letter, (x, y) in STEPS.items():
        to, beyond = (player[0] + x, player[1] + y), (player[0] + 2 * x, player[1] + 2 * y)
        if to in floor and to not in crates:
            yield letter, (to, crates), None
        elif to in crates and beyond in floor and beyond not in crates:
            yield letter, (to, crates ^ {to, beyond}), frozenset([to, beyond])


def nearer_states(floor, player, crates, goals):
    """The fewest moves or None, and the states that are nearer than that."""
    layer, seen, moves = {(player, crates)}, set(), 0
    while layer and all(crates != goals for _, crates in layer):
        seen |= layer
        layer, moves = {after for state in layer for _, after, _ in moves_from(floor, *state)} - seen, moves + 1
    return moves if layer else None, seen


def live_cells(floor, goals):
    live = set(goals)
    while (
        more := {
            (x + dx, y + dy)
            for x, y in live
            for dx, dy in STEPS.values()
            if {(x + dx, y + dy), (x + 2 * dx, y + 2 * dy)} <= floor
        }
        - live
    ):
        live |= more
    return live


def expected_for(rows, moves, prunes):
    floor, (player,), crates, goals = parts(rows)
    crates, goals, live = frozenset(crates), frozenset(goals), live_cells(floor, goals) if prunes else floor
    fewest, nearer = nearer_states(floor, player, crates, goals)
    state, pushes, used, numbers = (player, crates), [], {player, *crates}, {cell: cell for cell in crates}
    for letter in moves.lower():
        ((state, push),) = [(after, push) for own, after, push in moves_from(floor, *state) if own == letter]
        if push:
            (to,) = push - {state[0]}
            numbers[to] = numbers.pop(state[0])
            pushes.append((numbers[to], letter))
        used |= {state[0], *state[1]}
    spare = [nearer_states(floor, player, crates - {cell}, goals - {cell})[0] == fewest for cell in crates & goals]
    effort = round(10 * math.log10(sum(crates <= live for _, crates in nearer)))
    values = len(pushes), len(list(groupby(pushes))), 0, len(floor - used), effort, sum(spare)
    return dict(zip(NAMES, values, strict=True))


def script_with(
    rules=scripts.PUSH,
    wins="all crate on target\nall target on crate",
    levels="wwwwww/wpct.w/w.o..w/wwwwww//wwwwww/wqc..w/w....w/wwwwww",
):
    Path("game.txt").write_text(scripts.game(rules=rules, wins=wins, levels=levels))
    return load_game("game.txt")


def in_script(game, rows):
    """Rows in the legend's symbols, as the game's own characters."""
    return ["".join(map(game.legend.symbols["puzzlescript"].get, row)) for row in rows]


@pytest.mark.parametrize("solver", ["Sokoban's", "our rules", "PuzzleScript"])
def test_they_agree_with_plain_python(solver):
    is_script = solver == "PuzzleScript"
    game = script_with() if is_script else load_game("sokoban_ctrl" if solver == "Sokoban's" else RULES_SOKOBAN)
    game, seen = game.measuring(NAMES), []
    small = [
        rows for rows in random_puzzles(4, 200) if "".join(sorted(re.findall("[$*]", str(rows)))) in ("$", "$$", "$*")
    ]
    for rows in ["--@$.", "*----", "-----", "#####"], *small:
        own = (
            in_script(game, [row.translate(str.maketrans("-#@$.*+", ".wpctoq")) for row in rows]) if is_script else rows
        )
        level = describe_level(game, grid_from_rows(own, game.legend.characters))
        measured = {name: level.metrics[name] for name in NAMES}
        if level.moves:
            assert measured == expected_for(rows, level.moves, prunes=not is_script), rows
            seen.append(measured)
        elif not level.playable:
            assert measured == dict.fromkeys(NAMES, 0), rows
    assert len(seen) >= 15 and {one["unneeded"] for one in seen} == {0, 1}


def measured(play, rows, *names):
    metrics = level_of(game_with(play).measuring(names), rows).metrics
    return tuple(metrics[name] for name in names)


@pytest.mark.parametrize(
    ("play", "rows", "expected"),
    [
        ({"rules": ["go ahead", "if here is blue: again"]}, ["@bb..D"], (1, 1, 0)),
        ({"rules": ["go ahead", "if here is red: here becomes floor"]}, ["@rD"], (0, 0, 0)),
        ({"rules": ["go ahead", "if here is red: n = 1"], "win": "here is exit and n = 1"}, ["r.@D"], (1, 1, 0)),
        ({"rules": ["go ahead, n += 1"], "lose": "n = 9"}, ["@..D"], (0, 0, 0)),
        ({"rules": ["go ahead", "swap red and blue"], "lose": "here is red"}, ["@b.D"], (0, 0, 1)),
        ({"rules": [PULL, *PATROL], "win": "every box is on blue"}, ["$@b.", "####", ">..."], (2, 1, 0)),
        ({"rules": ["for each box: go ahead", "go ahead"]}, ["@.D", "$.#"], (1, 1, 0)),
        ({"rules": [NO_BUMPING, *PATROL], "lose": "here is guard"}, ["@.##", "#.##", "..<.", "#D##"], (0, 0, 2)),
        ({"moves": WITH_WAIT, "lose": "here is guard"}, ["#@##", "..<.", "#D##"], (0, 0, 4)),
    ],
    ids=["slide", "loot", "lever", "fuel", "blinking", "pull", "mimic", "pacing", "waiting"],
)  # fmt: skip
def test_what_is_an_interaction_and_what_is_waiting(play, rows, expected):
    assert measured(play | {"counters": {"n": 0}}, rows, *NAMES[:3]) == expected


def test_rules_are_counted_and_left_out_by_name():
    rules = [PULL, "go ahead", "[loot] if here is red: clear here", "[slide] if here is ball: again", *PATROL[1:]]
    play, rows = {"rules": rules, "win": "every box is on blue"}, ["$r.b.", "##@##", ">...."]
    names = "uses-pull", "uses-loot", "uses-slide", "needed-pull", "needed-loot", "unneeded"
    assert measured(play, rows, *names) == (3, 1, 0, 1, 0, 2)
    own = [{"name": "turns", "kind": "uses", "rules": [6]}, {"name": "rights", "kind": "uses", "moves": ["right"]}]
    level = level_of(game_with(play, *own), rows)
    assert (level.moves, level.metrics["turns"], level.metrics["rights"]) == ("ulrrr", 1, 3)


def test_in_puzzlescript_what_moves_by_itself_is_no_interaction():
    rules = f"{scripts.PUSH}\nright [ stationary box ] -> [ > box ]\nlate [ crate target ] -> [ crate target ]"
    uses = [f"uses-rule-{scripts.RULES_LINE + line}" for line in range(3)]
    game = script_with(rules, levels="p.c.t/b...w").measuring(["interactions", "unneeded", *uses])
    metrics = level_of(game, in_script(game, ["p.c.t", "b...."])).metrics
    assert [metrics[name] for name in ("sol-length", "interactions", "unneeded", *uses)] == [3, 2, 1, 2, 3, 0]


def test_past_the_budget_each_is_unknown():
    game = load_game(RULES_SOKOBAN).measuring(NAMES)
    grid = grid_from_rows(["@-----", "-$--.-", "-$--.-", "------"], game.legend.characters)
    known = describe_level(game, grid).metrics
    assert None not in known.values()
    metrics = describe_level(game, grid, solver_budgets=[20]).metrics
    assert [metrics[name] for name in NAMES] == [None] * len(NAMES)


@pytest.mark.parametrize(
    ("metric", "words"),
    [
        ({"kind": "uses"}, "name the rules, or the `moves`"),
        ({"kind": "uses", "rules": ["pul"]}, "rules: Unknown rule 'pul'"),
        ({"kind": "needed", "rules": [3]}, "numbered 1 to 2, so there is no rule 3"),
        ({"kind": "uses", "moves": ["jump"]}, "moves: Unknown move 'jump'"),
        ({"kind": "waiting", "of": "walls"}, "of: name .* not 'walls'"),
        ({"kind": "unneeded", "tiles": ["hero"]}, "without its hero"),
        ({"kind": "unneeded", "tiles": ["bx"]}, "Unknown tile 'bx'"),
    ],
)
def test_a_mistake_is_named(metric, words):
    with pytest.raises(pcgrl.InputError, match=words):
        game_with({"rules": [PULL, "go ahead"]}, {"name": "it"} | metric)


def test_a_game_with_no_solver_is_refused():
    table = load_game("maze_ctrl").model_dump(mode="json") | {"name": "mine"}
    with pytest.raises(pcgrl.InputError, match="needs a fewest-moves or push-moves metric"):
        pcgrl.register_game(table | {"metrics": [*table["metrics"], {"name": "it", "kind": "interactions"}]})


def test_asking_for_a_measure_makes_no_other_game():
    for game in map(load_game, ("sokoban_ctrl", "ice_ctrl")):
        asked = game.measuring(["search-effort"])
        assert "search-effort" in asked.metric_names and not asked.differences_from(game)
