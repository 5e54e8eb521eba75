"""Each kind's player, against the oracle's own rules."""

import numpy as np
import pytest

from pcgrl.games.catalog import game_from, load_game
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from pcgrl.metrics import playing
from pcgrl.search.play import player_of
from tests import oracle
from tests.metrics.test_built_in_games import vectors


def player_for(game, rows):
    game = load_game(game) if isinstance(game, str) else game
    return player_of(game, grid_from_rows(rows, game.legend.characters), 100_000)


def small_puzzles():
    return [row for row in vectors("sokoban") if len("".join(row["level"])) <= 25]


def played(player, letters):
    state = player.start
    for letter in letters:
        after = player.after(state, next(move for move in player.moves if move.letter == letter))
        state = state if after is None else after
    return state


@pytest.mark.parametrize(("name", "length"), [("zelda", "path-length"), ("sokoban", "sol-length"), ("binary", None)])
def test_a_level_can_be_won_just_when_the_oracle_says_and_its_solution_wins(name, length):
    won = 0
    for row in small_puzzles() if name == "sokoban" else vectors(name)[:80]:
        metrics, _ = oracle.measure(name, row["level"])
        steps, player = metrics[length or "path-length"], player_for(f"{name}_ctrl", row["level"])
        assert bool(player and player.can_win(player.start)) == bool(steps), row["level"]
        if steps:
            moves, won = player.solution(), won + 1
            assert len(moves) == steps
            assert player.ending(played(player, [move.letter for move in moves])) == "won"
    assert won > 10


def test_the_solver_and_the_plain_search_agree_after_random_pushes():
    rng, answers = np.random.default_rng(0), set()
    for row in [row for row in small_puzzles() if row["exact"]["min_moves"]]:
        player = player_for("sokoban_ctrl", row["level"])
        state = player.start
        for move in rng.choice(4, 40):
            state = state if player.ending(state) else player.after(state, player.moves[move]) or state
            answers.add(answer := player.can_win(state))
            assert answer == playing.Player.can_win(player, state), row["level"]
    assert answers == {True, False}


def test_a_crate_is_drawn_on_its_goal_and_dead_cells_are_marked():
    player = player_for("sokoban_ctrl", ["@$.-", "####"])
    tiles = player.scene(played(player, "r")).tiles
    assert rows_from_grid(tiles, load_game("sokoban_ctrl").legend.characters) == ["--*-", "####"]
    assert player.soft_locks() == [(0, 0), (3, 0)]


def test_a_door_that_shuts_behind_the_player_is_a_soft_lock(monkeypatch):
    table = load_game("zelda_ctrl").model_dump(mode="json")
    route = next(metric for metric in table["metrics"] if metric["kind"] == "route")
    route["leg_walls"] = [[], ["bat"]]
    game = game_from(table | {"name": "gates"}, "gates")
    bat = game.legend.characters_by_name["bat"]
    player = player_for(game, [f"D@{bat}K."])
    assert player.can_win(player.start) is False and (4, 0) in player.soft_locks()
    monkeypatch.setattr(playing, "MAX_STATES", 2)
    player = player_for(game, ["D@..K."])
    assert player.can_win(player.start) is None and player.soft_locks() is None


def test_a_platformer_is_played_as_the_oracle_plays_it():
    for row in vectors("smb")[:12]:
        player, (metrics, playable) = player_for("smb_ctrl", row["level"]), oracle.measure("smb", row["level"])
        assert player.can_win(player.start) == playable
        letters = [move.letter for move in player.solution()] if playable else ""
        assert not playable or (player.ending(played(player, letters)), len(letters)) == ("won", metrics["sol-length"])


def test_a_well_that_is_too_deep_to_leave_is_a_soft_lock():
    player = player_for("smb_ctrl", ["------"] * 2 + ["--X-X-"] * 3 + ["-XX-XX"] * 2 + ["XXXXXX"] * 2)
    assert player.can_win(player.start) and (3, 6) in player.soft_locks()
    assert {x for x, _ in player.soft_locks()} == {3}


def test_a_game_with_no_route_is_walked_freely():
    table = load_game("dungeon_ctrl").model_dump(mode="json")
    table |= {"name": "hoard", "controls": [], "metrics": [m for m in table["metrics"] if m["kind"] != "route"]}
    player = player_for(game_from(table, "hoard"), ["$@#", ".$."])
    assert player.scene(played(player, "rl")).counters == {"left": 1}
    assert player.ending(played(player, "ldr")) == "won"
    assert player_for("dungeon_ctrl", ["$.#"]) is None
