import copy
import json
import re
import tomllib
from pathlib import Path

import gymnasium
import pytest

import pcgrl
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.goal import Goal
from pcgrl.search.play import player_of
from tests.levels.samples import SHARED, needs_shared
from tests.moves.test_language import level_of

ROOT = Path(__file__).parents[2]
SOKOBAN = ROOT / "examples" / "mechanics" / "sokoban.toml"
STEPS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1), ".": (0, 0), "j": (0, 0)}


def vectors(name):
    return [json.loads(line) for line in (ROOT / "tests" / "vectors" / f"{name}.jsonl").read_text().splitlines()]


def wins(name, rows, moves):
    """Each game's rules again, by hand."""
    tiles = {(x, y): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}
    (x, y), health, air, has_key = next(cell for cell, tile in tiles.items() if tile == "@"), 5, 0, False

    def at(across, down):
        return tiles.get((x + across, y + down), "#")

    for move in moves:
        across, down = STEPS[move]
        may_go = at(across, down) != "#"
        if name == "loderunner":
            may_go &= {"d": True, "u": at(0, 0) == "H"}.get(move, at(0, 0) in "H-" or at(0, 1) in "#H")
        while may_go:
            x, y = x + across, y + down
            may_go = name == "ice" and at(across, down) != "#" and at(0, 0) != "D"
        if name == "ddave":
            air = 3 if move == "j" and at(0, 1) == "#" != at(0, -1) else air
            if air > 1:
                y, air = (y, 1) if at(0, -1) == "#" else (y - 1, air - 1)
            else:
                y, air = y + (air == 0 and at(0, 1) != "#"), 0
        health = min(5, health + {"g": -1, "o": -2, "p": 2, "^": -5}.get(at(0, 0), 0))
        has_key |= at(0, 0) == "K"
        tiles[x, y] = "." if at(0, 0) in "gop$K" else at(0, 0)
        if health <= 0:
            return False
    return "$" not in tiles.values() if name == "loderunner" else at(0, 0) == "D" and has_key == (name == "ddave")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ice", "mdungeon", "ddave", "loderunner"])
def test_the_vectors_agree_and_their_solutions_replay(name):
    game, solved = load_game(f"{name}_ctrl"), 0
    for vector in vectors(name):
        level = level_of(game, vector["level"])
        assert {metric: level.metrics[metric] for metric in vector["metrics"]} == vector["metrics"]
        if level.moves:
            assert wins(name, level.rows, level.moves) and len(level.moves) == level.metrics.get(
                "sol-length", len(level.moves)
            )
            solved += 1
    assert solved or name == "loderunner"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "targets"),
    [
        ("ice", {"sol-length": 15, "traps": 0}),
        ("mdungeon", {"sol-length": 35}),
        ("ddave", {"sol-length": 40}),
        ("loderunner", {"gold-in-reach": 100}),
    ],
)
def test_generated_levels_can_be_won_by_hand_and_by_the_player(name, targets):
    game = load_game(f"{name}_ctrl")
    for level in pcgrl.generate(game.name, targets=targets, n=2):
        assert wins(name, level.rows, level.moves) and targets.items() <= level.metrics.items()
        player = player_of(game, grid_from_rows(level.rows, game.characters), 100_000)
        state = player.start
        for move in player.solution():
            assert not player.ending(state)
            state = player.after(state, move) or state
        assert player.ending(state) == "won" and player.can_win(player.start)


@pytest.mark.slow
def test_sokoban_as_rules_has_the_same_fewest_moves():
    for vector in vectors("sokoban"):
        assert pcgrl.measure(SOKOBAN, vector["level"])["sol-length"] == (vector["exact"]["min_moves"] or 0), vector


@needs_shared
@pytest.mark.slow
def test_the_corpus_of_lode_runner_is_read():
    levels = pcgrl.check(SHARED / "loderunner")
    for level, path in zip(levels, sorted((SHARED / "loderunner").iterdir()), strict=True):
        assert level.game == "loderunner_ctrl"
        assert level.rows == path.read_text().translate(str.maketrans("bB#GEM", "##H$e@")).split()


@pytest.mark.parametrize(
    ("rows", "game"),
    [
        ("@^KD\n####", "ddave_ctrl"),
        ("@goD\n.#p.", "mdungeon_ctrl"),
    ],
)
def test_a_game_with_rules_is_taken_only_for_its_own_tiles(rows, game):
    Path("level.txt").write_text(rows)
    assert pcgrl.check("level.txt")[0].game == game


def test_faults_are_in_the_games_words():
    Path("levels.txt").write_text("@.#D\n..##\n\n@.@D\n....\n")
    first, second = pcgrl.check("levels.txt", game="ice_ctrl")
    assert first.problems == ("no moves bring the player to the exit",)
    assert second.problems == ("it has 2 player tiles, and needs 1",)


def test_a_copied_env_has_its_own_solver():
    env = gymnasium.make("ice_ctrl-narrow-v0", observation="hints")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    del env
    for action in range(200):
        *_, info = twin.step(action % 5)
    assert info["metrics"]["rocks"] > 0


def test_an_open_target_for_the_solution_still_needs_one():
    task = Task(EnvSettings.parse({"game": "ddave_ctrl"}))
    assert Goal(task.problem, {"sol-length": (0, 99)}).ranges["sol-length"] == (1, 99)


@pytest.mark.slow
def test_the_starter_with_mechanics_makes_levels_that_need_their_key(cli):
    assert cli("games", "new", "slides", "--mechanics")[0] == 0
    examples = tomllib.loads(Path("slides.toml").read_text())["examples"]
    assert [pcgrl.measure("slides.toml", example.split())["needs-key"] for example in examples] == [1, 1, 1]
    (level,) = pcgrl.generate("slides.toml")
    assert level.playable and level.metrics["soft-locks"] == 0
    walled = [row.replace("k", ".") for row in level.rows]
    Path("keyless.toml").write_text(re.sub(r"exactly_one = .*", "", Path("slides.toml").read_text()))
    assert pcgrl.measure("keyless.toml", walled)["sol-length"] == 0
    with pytest.raises(pcgrl.InputError, match="no example has any ice"):
        pcgrl.generate("slides.toml", like="rooms")
