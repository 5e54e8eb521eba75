import json
import random
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.styles.islands import count_islands, make_runs
from pcgrl.styles.terrain import Terrain
from tests import oracle
from tests.styles import reference


def noise(rng, width, height, tiles):
    return ["".join(rng.choices(tiles, k=width)) for _ in range(height)]


def saved(name, levels):
    Path(name).write_text("\n\n".join(map("\n".join, levels)) + "\n")
    return name


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("game", "tiles", "entities", "floor"),
    [("zelda_ctrl", "####......@Db", "@Db", "."), ("smb_ctrl", "------XEo", "E", "-")],
)
def test_check_gives_the_scores_of_plain_python(game, tiles, entities, floor, seed):
    rng = random.Random(seed)
    like = [noise(rng, 9, 7, tiles), noise(rng, 7, 9, tiles), noise(rng, 12, 8, tiles)]
    levels = [noise(rng, 9, 7, tiles), noise(rng, 10, 10, tiles), like[0]]
    bare = [reference.bare(rows, entities, floor) for rows in like]
    for level in pcgrl.check(saved("levels.txt", levels), game=game, like=saved("like.txt", like)):
        expected = reference.scores([reference.bare(level.rows, entities, floor)], bare, game != "smb_ctrl")
        assert level.style._asdict() == pytest.approx(expected)


@pytest.mark.slow
def test_evaluate_scores_all_the_levels_together_and_stores_the_examples(cli):
    levels, like = reference.examples("caves"), reference.examples("rooms")
    status, out, _ = cli("evaluate", "--levels", saved("caves.txt", levels), "--like", "rooms", "--out", "e", "--json")
    expected = reference.scores([*map(reference.bare, levels)], [*map(reference.bare, like)])
    assert status == 0 and json.loads(out)["style"] == pytest.approx(expected, abs=1e-6)
    assert pcgrl.EvalData.load(next(Path("e").glob("*.pkl"))).style_scores == pytest.approx(expected)
    _, _, err = cli("check", "caves.txt", "--like", "rooms")
    assert f"over all levels: foreign {expected['foreign']:.3f}, distance {expected['distance']:.3f}" in err


def test_islands_are_the_regions():
    rng = random.Random(0)
    for _ in range(200):
        rows = noise(rng, rng.randint(1, 12), rng.randint(1, 12), rng.choice(["#.", "#..", "##."]))
        choices = np.pad([[1 + (tile == "#") for tile in row] for row in rows], 1, constant_values=4)
        assert count_islands(choices, 1, make_runs(len(rows[0]), len(rows))) == len(oracle.region_sizes(rows, "."))


@pytest.mark.parametrize(
    ("game", "entities"),
    [
        ("zelda_ctrl", "@KDbsx"),
        ("smb_ctrl", "E"),
        ("sokoban_ctrl", "@$.*+"),
        ("dungeon_ctrl", "@kdKD$e"),
        ("binary", ""),
    ],
)
def test_entities_are_pieces_enemies_and_loot(game, entities):
    spec = load_game(game)
    assert "".join(np.array(list(spec.legend.characters))[Terrain(spec).is_entity]) == entities


def test_a_game_file_may_say_what_is_terrain():
    spec = load_game("smb_ctrl").model_dump()
    spec["tiles"][2]["terrain"], spec["tiles"][5]["terrain"] = True, False
    game = load_game(pcgrl.register_game(spec | {"name": "mine"}))
    assert Terrain(game).is_entity.tolist() == [name == "coin" for name in game.tile_names]


@pytest.mark.parametrize("kind", ["passed", "in-reach"])
def test_what_the_player_only_passes_over_is_terrain(kind):
    spec = load_game("ice_ctrl").model_dump()
    spec["tiles"] = [*spec["tiles"], {"name": "slush", "char": "~", "look": "#88aacc"}]
    spec["metrics"] = [*spec["metrics"], {"name": "wet", "kind": kind, "tiles": ["slush"]}]
    game = load_game(pcgrl.register_game(spec | {"name": "thaw"}))
    assert Terrain(game).entity_characters == Terrain(load_game("ice_ctrl")).entity_characters
