import logging
import random
from collections import Counter
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.cells import cells_of
from pcgrl.levels.level import grid_from_rows
from pcgrl.play.rules.rules_solver import RulesSolver
from pcgrl.play.survey import SOFT_LOCKED, marked_cells
from pcgrl.search.measurement import describe_level
from pcgrl.search.play import player_of
from pcgrl.validation import warn_once
from tests.moves import interpreter

FEWEST = {"name": "moves", "kind": "fewest-moves", "playable": "solved"}


def game_with(play, *metrics, name="mine"):
    tiles = [{"name": tile, "char": char, "look": "floor"} for tile, char in interpreter.CHARACTERS.items()]
    usual = {
        "player": "hero",
        "walls": "wall",
        "objects": ["box", "ball"],
        "win": "here is exit",
        "rules": ["go ahead"],
    }
    table = {"name": name, "width": 5, "height": 4, "tiles": tiles, "play": usual | play, "metrics": [FEWEST, *metrics]}
    return load_game(pcgrl.register_game(table))


def level_of(game, rows, **keywords):
    return describe_level(game, grid_from_rows(rows, game.characters), **keywords)


@pytest.mark.slow
def test_random_rule_sets_agree_with_a_plain_interpreter():
    rng, seen = random.Random(0), Counter()
    for _ in range(150):
        rules = interpreter.random_game(rng)
        game = game_with(interpreter.play_table(rules))
        for _ in range(3):
            cells = ["@", "D", "b", "$", *rng.choices("....#rrbo", k=8)]
            rng.shuffle(cells)
            rows = ["".join(cells[at : at + 4]) for at in (0, 4, 8)]
            if (expected := interpreter.solve(rules, rows)) is None:
                continue
            level, case = level_of(game, rows), (game.play, rows)
            assert (level.playable, level.metrics["moves"]) == (expected[0] is not None, expected[0] or 0), case
            player = player_of(game, grid_from_rows(rows, game.characters), 1000)
            assert set(player.soft_locks()) == expected[2 if game.play.counters else 1], case
            solver = RulesSolver(player._encoding, 1000, is_exhaustive=True)
            solver.solve(player.start)
            assert set(cells_of(marked_cells(solver.survey, SOFT_LOCKED))) == expected[1], case
            if level.playable:
                moves = [rules["moves"][game.play.letters.index(letter)] for letter in level.moves]
                assert interpreter.replay(rules, rows, moves) == [None] * len(moves) + ["win"], case
            seen.update(won=bool(expected[0]), unwinnable=expected[0] is None, both=bool(expected[0] and expected[1]))
    assert min(seen.values()) >= 25, seen


@pytest.mark.parametrize(
    ("play", "rows", "moves"),
    [
        ({"rules": ["go ahead", "if here is blue: again"]}, ["@bbb.D"], "rr"),
        ({"rules": ["push ahead", "go ahead"], "win": "every box is on blue"}, ["@$.b"], "rr"),
        ({"rules": ["on left or right: go ahead", "while below is not wall: go down"]}, ["@..", "#..", "#.D"], "rr"),
        ({"rules": ["if ahead is wall: stop", "go ahead", "if here is red: go to next red"]}, ["@r#rD"], "rr"),
        ({"rules": ["on left, if ahead is red: stop", "go ahead"]}, ["Dr@", "..."], "dllu"),
        ({"rules": ["if ahead is not blue: go ahead", "if here is red: every blue becomes floor"]}, ["r@bD"], "lrrr"),
        (
            {"rules": ["go ahead", "for each ball, while below is floor: go down"], "win": "no ball is on floor"},
            ["@o", "#.", "#b"],
            None,
        ),
        ({"rules": ["go ahead", "if here is red: face up, again"]}, ["#D", "@r"], "r"),
    ],
)
def test_each_mechanic_takes_a_line_or_two(play, rows, moves):
    assert level_of(game_with(play), rows).moves == moves


def test_what_is_needed_and_in_reach():
    gate = {"rules": ["if ahead is not blue: go ahead", "if here is red: every blue becomes floor"]}
    game = game_with(
        gate,
        {"name": "switch", "kind": "needed", "tiles": ["red"]},
        {"name": "left", "kind": "needed", "moves": ["left"]},
        {"name": "gate", "kind": "detour", "tiles": ["blue"]},
        {"name": "walled", "kind": "needed", "tiles": ["blue"], "instead": "wall"},
        {"name": "reach", "kind": "in-reach", "tiles": ["floor"]},
        {"name": "far", "kind": "furthest", "tiles": ["floor"]},
        {"name": "passed", "kind": "passed", "tiles": ["floor", "red"]},
    )
    assert list(pcgrl.measure("mine", ["r.@bD."]).values()) == [6, 1, 1, 4, 1, 50, 1, 2]
    assert list(pcgrl.measure(game.name, ["r.@bD", "#...."]).values()) == [4, 0, 0, 2, 0, 100, 3, 3]


def test_a_search_past_its_budget_says_unknown():
    game = game_with({"rules": ["push ahead", "go ahead"]}, {"name": "locks", "kind": "soft-locks"})
    rows = ["@......", ".$.$.$.", "..$.$..", ".$...$.", "......D"]
    level = level_of(game, rows, solver_budgets=[50])
    assert level.metrics == {"moves": None, "locks": None} and not level.playable and level.moves is None
    level = level_of(game, rows, solver_budgets=[20_000])
    assert level.metrics == {"moves": 10, "locks": None} and level.playable


@pytest.mark.parametrize("rule", ["while here is not exit: swap red and blue", "if here is floor: face behind, again"])
def test_an_endless_rule_is_stopped_and_named(rule, caplog):
    warn_once.cache_clear()
    game_with({"rules": [rule, "go ahead"]})
    Path("level.txt").write_text("@rbD\n")
    with caplog.at_level(logging.WARNING, "pcgrl"):
        (level,) = pcgrl.check("level.txt", game="mine")
    assert not level.playable and level.problems == (f'rule 1, "{rule}", loops forever, so some turns never end',)
    assert caplog.text.count(rule) == 1


def test_player_means_the_player_whatever_its_tile_is_called():
    rules = ["go ahead", "for each box, while below is not player: go down"]
    by_word, by_name = (game_with({"rules": each}) for each in (rules, [rules[0], rules[1].replace("player", "hero")]))
    assert by_word.metrics[0].shared.rules.book == by_name.metrics[0].shared.rules.book


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("if ahed is wall: stop", "Did you mean `ahead`"),
        ("if ahead is wal: stop", "a tile should come after `is`, not `wal`. Did you mean `wall`"),
        ("if ahead is wall stop", "`:` or `and` should come after `wall`, not `stop`"),
        ("if ahead is wall:", "an effect .* not the end"),
        ("If here is red: stop", "Did you mean `if`"),
        ("if here is exit: win", "in the keys `win` and `lose`"),
        ("if here is red or ahead is red: stop", "`or` joins tiles"),
        ("on jump: go up", "not `jump`. `moves` has left, right, up, down. Add"),
        ("keys += 1", "`keys` is no counter. `counters` is not given"),
        ("if air > 0: stop", "`air` is no counter"),
        ("if not here is red: stop", "`not` comes after `is`"),
        ("if no red is left or here is red: stop", "as an `else if` rule"),
        ("else: go down", "`else` has to follow"),
        ("go here", "other than here"),
        ("go beyond beyond ahead", "4 cells away"),
        ("stop, go ahead", "write it last"),
        ("here becomes hero", "nothing can become the hero"),
        ("swap box and red", "objects into objects"),
        ("for each red: go down", "one of the `objects`"),
        ("__import__('os').system('x')", "should come first"),
    ],
)
def test_a_mistake_names_its_rule(rule, words):
    with pytest.raises(pcgrl.InputError, match=words) as error:
        game_with({"rules": ["go ahead", rule]})
    assert f'play.rules: rule 2, "{rule}": ' in str(error.value)


@pytest.mark.parametrize(
    ("play", "words"),
    [
        ({"player": "heor"}, "play.player: Unknown tile 'heor'"),
        ({"objects": ["wall"]}, "play.objects: wall is in `walls` too"),
        ({"win": "ahead is exit"}, 'play.win: "ahead is exit": it is judged between moves'),
        ({"win": "here is exit or no red is left"}, "not conditions. Give a list"),
        ({"counters": {"air": 3}, "rules": ["go ahead", "air = 20"]}, "air is never above 15. Give it a higher `most`"),
        ({"counters": {"air": {"most": 5}}, "lose": "air > 9"}, "air is never above 5"),
        ({"win": []}, "needs `win`"),
        ({"rules": ["clear here"]}, "none moves the player"),
        ({"counters": {"go": {}}}, "word of the rules"),
        ({"counters": {"a": {"start": 5, "most": 2}}}, "above its `most`"),
        ({"counters": {"a": {"most": 10**6}, "b": {"most": 99}}}, "27 bits, and the limit is 24"),
    ],
)
def test_a_mistake_names_its_key(play, words):
    with pytest.raises(pcgrl.InputError, match=words):
        game_with(play)
