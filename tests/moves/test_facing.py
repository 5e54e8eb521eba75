"""Things that face, and going toward the player."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from pcgrl.levels.sprites import sprite
from pcgrl.search.play import player_of
from tests.moves import interpreter
from tests.moves.interpreter import CHARACTERS, FACING, FACING_CHARACTERS, OBJECTS, World
from tests.moves.test_language import FEWEST, level_of

TILES = CHARACTERS | FACING_CHARACTERS
PATROL = ["go ahead", "for each guard: go ahead", "for each guard, if ahead is wall: face behind"]


def game_with(play, *metrics):
    tiles = [{"name": tile, "char": char, "look": "floor"} for tile, char in TILES.items()]
    usual = {"player": "hero", "walls": "wall", "win": "here is exit", "rules": PATROL, "facing": FACING}
    play = usual | play | {"objects": [*OBJECTS, *FACING_CHARACTERS]}
    table = {"name": "mine", "width": 5, "height": 4, "tiles": tiles, "play": play, "metrics": [FEWEST, *metrics]}
    return load_game(pcgrl.register_game(table))


def scenes(game, rows, moves):
    """What the studio shows after each of these moves, which are given by their numbers."""
    player = player_of(game, grid_from_rows(rows, game.characters), 1000)
    state = player.start
    for move in moves:
        state = player.after(state, player.moves[move]) or state
        yield rows_from_grid(player.scene(state).tiles, game.characters), player.place(state), player.ending(state)


def test_random_actors_agree_with_a_plain_interpreter():
    rng, seen = random.Random(0), Counter()
    for _ in range(60):
        rules = interpreter.random_game(rng)
        for _ in range(rng.randint(1, 3)):
            places = [at for at, rule in enumerate(rules["rules"]) if not rule.is_else] + [len(rules["rules"])]
            rules["rules"].insert(rng.choice(places), interpreter.random_actor_rule(rng))
        game, cells = game_with(interpreter.play_table(rules)), [*"@Db$o", *rng.sample("<>^v()", 3), *"#r" + "." * 10]
        rng.shuffle(cells)
        rows = ["".join(cells[at : at + 5]) for at in range(0, 20, 5)]
        world, moves = World(rules, interpreter.start_of(rows)), rng.choices(range(len(rules["moves"])), k=12)
        for move, (shown, place, ending) in zip(moves, scenes(game, rows, moves), strict=True):
            before, verdict = dict(world.objects), world.turn(rules["moves"][move])
            assert ending == {"win": "won", "lose": "lost", None: None}[verdict], (game.play, rows)
            if verdict:
                break
            tiles = world.ground | world.objects
            expected = ["".join(TILES[tiles[x, y]] for x in range(5)) for y in range(4)]
            assert (list(shown), place) == (expected, world.hero), (game.play, rows)
            seen.update(
                moved=before.keys() != world.objects.keys(), turned={*before.values()} - {*tiles.values()} != set()
            )
        if solved := interpreter.solve(rules, rows, 60):
            assert level_of(game, rows).metrics["moves"] == (solved[0] or 0), (game.play, rows)
            seen.update(solved=1)
    assert min(seen.values()) >= 10, seen


@pytest.mark.parametrize(
    ("rules", "rows", "expected"),
    [
        (PATROL, ["@#.>."], [".#..<", ".#.<.", ".#>..", ".#.>."]),
        (["go ahead", "for each ball: go toward player"], ["@#.", "...", "..o"], [".#./.../.o.", ".#./.o./..."]),
        (["go ahead", "for each guard: go toward player"], ["@.#^", "#...", "...."], ["..#</#.../...."]),
        (["go ahead", "for each guard: go toward player"], ["@...", "#.#^", "...."], ["...^/#.#./...."]),
        (["go ahead", "for each guard or crab: face clockwise"], ["@^("], [".>(", ".v(", ".<(", ".^("]),
    ],
)
def test_worked_examples(rules, rows, expected):
    """The player only walks into the outside."""
    shown = scenes(game_with({"rules": rules}), rows, [0] * len(expected))
    assert ["/".join(tiles) for tiles, _, _ in shown] == expected


def test_the_solver_waits_for_a_patrol_to_pass():
    moves, rules = ["left", "right", "up", "down", "wait"], ["if ahead is wall or guard: stop", *PATROL]
    game = game_with({"moves": moves, "rules": rules, "lose": "here is guard"})
    assert level_of(game, ["#@##", "..<.", "#D##"]).moves == "....dd"


@pytest.mark.parametrize(
    ("play", "words"),
    [
        ({"facing": {"guard": {"left": "gl"}}}, "play.facing.guard: give a tile for two directions"),
        ({"facing": {"guard": {"left": "gl", "up": "gl"}}}, "gl is given twice"),
        ({"facing": {"guard": {"left": "gl", "up": "gx"}}}, "Unknown tile 'gx'"),
        ({"facing": {"guard": {"left": "gl", "up": "red"}}}, "add red to `objects`"),
        ({"facing": {"box": {"left": "gl", "up": "gu"}}}, "box already stands for other tiles"),
        ({"facing": {"guard": {"west": "gl", "up": "gu"}}}, "'left', 'right', 'up' or 'down'"),
        ({"rules": ["go toward player"]}, "`toward` needs `for each`"),
        ({"rules": ["go ahead", "for each guard: go toward exit"]}, "`player` or `hero` should come after `toward`"),
        ({"rules": ["go ahead", "for each guard: face clockwize"]}, "Did you mean `clockwise`"),
        ({"rules": ["[3] go ahead"]}, "starts with a letter"),
        ({"rules": ["[walk go ahead"]}, "`]` should come after `walk`"),
    ],
)
def test_a_mistake_is_named(play, words):
    with pytest.raises(pcgrl.InputError, match=words):
        game_with(play)


def test_a_look_shows_where_it_faces():
    Image.new("RGBA", (8, 8), "red").save("own.png")
    tiles = '[{ name = "a", char = ".", look = "floor" }, { name = "b", char = ">", look = "own.png facing right" }]'
    metrics = '[{ name = "n", kind = "count", tiles = ["b"] }]'
    Path("game.toml").write_text(f"width = 3\nheight = 3\ntiles = {tiles}\nmetrics = {metrics}")
    for look in ("goblin facing right", load_game("game.toml").looks[1]):
        red, green, blue, _ = np.moveaxis(np.asarray(sprite(look, 100)), 2, 0)
        is_yellow = (red > 200) & (green > 180) & (blue < 120)
        assert is_yellow[50, 85] and not is_yellow[50, 15]
    with pytest.raises(pcgrl.InputError, match="facing left, right, up or down, not 'north'"):
        sprite("goblin facing north", 16)
