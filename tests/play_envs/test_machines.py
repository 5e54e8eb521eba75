"""Each machine plays as the studio's `Player` does, and wins by the solver's solution in the fewest moves."""

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.play import player_of
from tests.test_docs import ROOT

BRIDGES, VOLCANO = ROOT / "examples/puzzlescript/bridges.txt", ROOT / "examples/platformer/volcano.toml"
KEEPERS = ROOT / "examples/mechanics/keepers.toml"
TILES = [
    {"name": name, "char": char, "look": look}
    for name, char, look in zip(
        ["empty", "solid", "hero", "coin", "gate"], ".#@$G", ["floor", "wall", "player", "coin", "door"], strict=True
    )
]
WALK = {"name": "walk", "walls": ["solid"], "playable": "solved"}
OWN_GAMES = {
    "errand": WALK | {"kind": "route", "stops": ["hero", "coin", "hero"], "leg_walls": [["gate"], []]},
    "both_ways": WALK | {"kind": "platformer", "may_go_left": True, "jump_reach": 3},
    "nearest": WALK | {"kind": "nearest", "source": "hero", "tiles": ["coin"]},
    "collect": WALK | {"kind": "reach", "source": "hero", "tiles": ["coin", "gate"]},
}
CASES = {
    "sokoban_ctrl": ["-----", "-+$*-", "-#---", "-----"],
    "zelda_ctrl": ["@D.b", "...K"],
    "binary_ctrl": [".#..", "...#"],
    "mdungeon_ctrl": ["@goo", "pg.D"],
    "ice_ctrl": ["@..#", "....", "..D#"],
    "loderunner_ctrl": ["$.H.", "##H@", "####"],
    "smb_ctrl": ["------", "------", "---X--", "XX-XXX", "XX-XXX"],
    VOLCANO: None,
    BRIDGES: None,
    "both_ways": [".....", "...#.", "##.##", "##.##"],
    "errand": ["@G$", "..."],
    "nearest": ["$#@", "..$"],
    "collect": ["$#@", "G.$"],
}


def opened(game):
    rows = CASES[game]
    if game in OWN_GAMES:
        pcgrl.register_game({"name": game, "width": 3, "height": 2, "tiles": TILES, "metrics": [OWN_GAMES[game]]})
    elif game == BRIDGES:
        rows = load_game(game).examples[-1]
    elif game == VOLCANO:
        rows = pcgrl.check(VOLCANO.with_name("lake.txt"), game=game)[0].rows
    spec = load_game(game)
    env = gymnasium.make("maze_ctrl-play-v0", game=game, levels=[rows], max_steps=10_000, render_mode="rgb_array")
    return env.unwrapped, player_of(spec, grid_from_rows(rows, spec.legend.characters), 100_000)


def places_in(env, observation):
    machine = env._engine.machine
    plane = env.plane_names.index("player") if machine.player_plane is None else machine.player_plane
    return [(x - machine.margin[1] // 2, y - machine.margin[0]) for y, x in np.argwhere(observation[..., plane])]


@pytest.mark.slow
@pytest.mark.parametrize("game", CASES, ids=lambda game: getattr(game, "stem", game))
def test_random_play_and_the_solution_go_as_in_the_studio(game):
    (env, player), random = opened(game), np.random.default_rng(0)
    assert env.action_space.n == len(player.moves)
    solution = [player.moves.index(move) for move in player.solution()]
    for actions in [solution, *random.integers(env.action_space.n, size=(8, 40))]:
        (observation, info), state = env.reset(), player.start
        for action in actions:
            state = player.after(state, player.moves[action]) or state
            observation, reward, terminated, _, info = env.step(action)
            assert observation in env.observation_space and places_in(env, observation) == [player.place(state)]
            assert (terminated, reward) == (player.ending(state) is not None, player.ending(state) == "won")
            assert info["is_success"] == reward
            if terminated:
                break
        if actions is solution and game not in ("nearest", "collect", "loderunner_ctrl"):
            assert info["is_success"] and info["steps"] == info["fewest_moves"] == len(solution)
    assert env.render().std() > 0


def test_an_observation_shows_what_moves_by_itself():
    game, rows = load_game(KEEPERS), [">..#v", "o@...", "...#F", "...#X"]
    env = gymnasium.make("maze_ctrl-play-v0", game=KEEPERS, levels=[rows]).unwrapped
    player = player_of(game, grid_from_rows(rows, game.legend.characters), 1000)
    env.reset()
    state, objects = player.start, [game.tile_names.index(name) for name in game.play.objects]
    for action in (1, 4, 3, 0, 4, 4, 4):
        state, observation = player.after(state, player.moves[action]), env.step(action)[0]
        assert np.array_equal(observation[..., objects], player.scene(state).tiles[..., None] == objects)


def test_the_fewest_moves_are_found_for_a_game_that_lists_no_such_metric():
    assert opened("loderunner_ctrl")[0].reset()[1]["fewest_moves"] == 4
    assert [opened(game)[0].reset()[1]["fewest_moves"] for game in ("nearest", "collect")] == [1, -1]


def planes(env, observation):
    return {name: observation[0, :, at].tolist() for at, name in enumerate(env.unwrapped.plane_names)}


def test_an_observation_follows_crates_keys_and_counters():
    env = gymnasium.make("sokoban_ctrl-play-v0", levels=[["#@$.-"]])
    env.reset()
    assert planes(env, env.step(1)[0]) == {
        "floor": [0, 1, 1, 1, 1],
        "solid": [1, 0, 0, 0, 0],
        "player": [0, 0, 1, 0, 0],
        "crate": [0, 0, 0, 1, 0],
        "target": [0, 0, 0, 1, 0],
    }
    env = gymnasium.make("zelda_ctrl-play-v0", levels=[["@KbD"]])
    assert planes(env, env.reset()[0])["key"] == [0, 1, 0, 0]
    seen = planes(env, env.step(1)[0])
    assert (seen["key"], seen["bat"], seen["leg"]) == ([0, 0, 0, 0], [0, 0, 1, 0], [1, 1, 1, 1])
