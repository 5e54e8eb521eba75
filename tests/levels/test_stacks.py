import random
from collections import deque

import pytest

import pcgrl
from pcgrl.games.catalog import load_game, parse_game
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level
from tests import oracle


def parts(rows):
    return [set(oracle.cells(rows, characters)) for characters in ("-@$.*+", "@+", "$*", ".*+")]


def fewest_moves(rows):
    floor, (player,), crates, goals = parts(rows)
    found = {(player, frozenset(crates)): 0}
    queue = deque(found)
    while queue:
        state = queue.popleft()
        if state[1] == goals:
            return found[state]
        for after in filter(None, (oracle.sokoban_move(floor, *state, letter) for letter in "lurd")):
            if after not in found:
                found[after] = found[state] + 1
                queue.append(after)
    return None


def wins(rows, moves):
    """Replays LURD moves, of which exactly the capitals must push."""
    floor, (player,), crates, goals = parts(rows)
    for letter in moves:
        player, after = oracle.sokoban_move(floor, player, crates, letter.lower())
        assert (after != crates) == letter.isupper()
        crates = after
    return crates == goals


@pytest.mark.parametrize("padding", [0, 20], ids=["one word", "several"])
def test_stacks_are_measured_as_both_of_their_parts(padding):
    rng, game, solved = random.Random(0), load_game("sokoban_ctrl"), 0
    for _ in range(150):
        pieces = rng.choice(["@*$.", "+$*", "+$", "@**"])
        cells = rng.sample(pieces + "#" + "-" * (15 - len(pieces)), 16)
        rows = ["".join(cells[start : start + 4]) + "#" * padding for start in range(0, 16, 4)]
        level, fewest = describe_level(game, grid_from_rows(rows, game.legend.characters)), fewest_moves(rows)
        assert level.rows == rows and level.metrics == pcgrl.measure("sokoban_ctrl", rows)
        assert [level.metrics[name] for name in ("player", "crate", "target")] == list(map(len, parts(rows)[1:]))
        assert (level.playable, level.metrics["sol-length"]) == (fewest is not None, fewest or 0)
        if level.playable:
            assert len(level.solution) == fewest and wins(rows, level.moves)
            solved += bool(fewest)
    assert solved > 10


def test_generators_get_no_stacks():
    game = load_game("sokoban_ctrl")
    assert (game.with_stacks().characters, game.characters) == ("-#@$.*+", "-#@$.")


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("sokoban", {"stacks": [{"char": "$", "top": "crate", "bottom": "target"}]}, "used twice"),
        ("sokoban", {"stacks": [{"char": "*", "top": "crat", "bottom": "target"}]}, "Did you mean 'crate'"),
        ("sokoban", {"stacks": [{"char": "*", "top": "crate", "bottom": "crate"}]}, "different tiles"),
        ("zelda", {"stacks": [{"char": "*", "top": "bat", "bottom": "key"}]}, "cannot be stacked"),
        ("sokoban", {"blank": "*"}, "Set `blank`"),
    ],
)
def test_a_mistake_in_stacks_or_the_sketch_mark_is_named(name, changes, message):
    with pytest.raises(pcgrl.InputError, match=message):
        parse_game(load_game(name).model_dump(mode="json") | changes, "game")


def test_a_game_that_has_the_usual_sketch_mark_as_a_tile_names_another():
    table = load_game("binary").model_dump(mode="json")
    table["tiles"][0]["char"] = "?"
    with pytest.raises(pcgrl.InputError, match="Set `blank`"):
        parse_game(table, "game")
    assert parse_game(table | {"blank": "_"}, "game").legend.blank == "_"
