import heapq
import json
import tomllib
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.generation.faults import faults_of
from pcgrl.levels.level import grid_from_rows
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.search.measurement import describe_level
from tests.metrics.test_built_in_games import vectors

EXAMPLE = Path(__file__).parents[2] / "examples" / "platformer"
TILES = {"air": "-", "solid": "X", "lava": "^", "ledge": "="}
BOTH = {"deadly": ["lava"], "one_way": ["ledge"]}


def game_with(*more, **keys):
    tiles = [{"name": name, "char": char, "look": "sky"} for name, char in TILES.items()]
    route = {"name": "route", "kind": "platformer", "walls": ["solid"], "playable": "solved", **keys}
    figures = [{"name": kind, "kind": kind, "of": "route"} for kind in ("jumps", "longest-run", "columns-left")]
    rules = {"name": "own", "width": 8, "height": 8, "tiles": tiles, "metrics": [route, *figures, *more]}
    return load_game(pcgrl.register_game(rules))


def described(game, rows):
    return describe_level(game, grid_from_rows(rows, game.characters))


class Oracle:
    """The documented rules, on sets of cells. A jump is the list of rises and hangs that it has left."""

    def __init__(self, rows, jump_height=4, jump_reach=None, player_height=1, deadly=(), one_way=(), **switches):
        flush_ends, self.moves = switches.get("flush_ends"), ".rjJlL" if switches.get("may_go_left") else ".rjJ"

        def cells(character):
            return {(x, y) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile == character}

        width, height = len(rows[0]), len(rows)
        open_tops = ["".join(row[x] for row in rows).rstrip("X") for x in (0, -1)]
        left, right = (len(top) if flush_ends and 0 < len(top) < height else height - 2 for top in open_tops)
        tops = {-3: left, -2: left, -1: left, width: right, width + 1: right - (not flush_ends)}
        self.walls = cells("X") | {(x, y) for x, top in tops.items() for y in range(max(0, top), height)}
        self.lava, self.floors = cells("^" * len(deadly)), self.walls | cells("=" * len(one_way))
        self.tall, self.reach, self.bottom, self.flag = player_height, jump_reach, height - 1, width + 1
        self.hang = "h" * max(1, (jump_reach or 0) - 2 * jump_height)
        self.jump = "u" * jump_height + self.hang
        wall = "".join(row[0] for row in rows[:-2]).lstrip("-^=")
        is_underground = set(wall) == {"X"} and len(wall) > max(4, jump_height) and set(rows[0][:2]) != {"X"}
        self.start = (-2, -2 if is_underground and left == height - 2 else left - 1, "", 0)

    def body(self, x, y):
        return {(x, y - up) for up in range(self.tall)}

    def step(self, state, move):
        """The next state, or None for a death; and whether it took off."""
        x, y, jump, flown = state
        stood = (x, y + 1) in self.floors
        flown = 0 if stood else flown
        to, holds = max(-3, x + (move in "rJ") - (move in "lL")), move in "jJL"
        if to != x and not self.body(to, y) & self.walls and (not self.reach or flown <= self.reach):
            x, flown = to, flown + 1 if self.reach else 0
        touched, can_rise = self.body(x, y), not self.body(x, y - 1) & self.walls
        took_off = holds and stood and can_rise
        jump = self.jump if took_off else jump if holds else jump[-1:]
        if jump.startswith("u"):
            y, jump = (y - 1, jump[1:]) if can_rise else (y, self.hang)
        elif jump:
            jump = jump[1:]
        elif (x, y + 1) not in self.floors:
            y = min(y + 1, self.bottom)
        return None if (touched | self.body(x, y)) & self.lava else (x, y, jump, flown), took_off

    def best(self):
        """The columns left, the steps and the take-offs of the best route."""
        found, queue = {}, [(0, 0, self.start)]
        while queue:
            steps, jumps, state = heapq.heappop(queue)
            if state not in found:
                found[state] = (self.flag - state[0], steps, jumps)
                if state[0] == self.flag:
                    break
                for after, took_off in (self.step(state, move) for move in self.moves):
                    if after:
                        heapq.heappush(queue, (steps + 1, jumps + took_off, after))
        return min(found.values())

    def safe_cells(self):
        """Those that the player's body is in during some run that reaches the flag."""
        before, queue = {self.start: set()}, [self.start]
        for state in queue:
            for after, _ in (self.step(state, move) for move in self.moves if state[0] < self.flag):
                if after and after[1] < self.bottom:
                    queue += [] if after in before else [after]
                    before.setdefault(after, set()).add(state)
        safe, cells = [state for state in before if state[0] == self.flag], set()
        for state in safe:
            for earlier in before.pop(state, ()):
                safe.append(earlier)
                cells |= self.body(*state[:2]) | self.body(state[0], earlier[1])
        return cells


def course_of(game, rows):
    return game.metrics[0].course(lambda names: np.isin([list(row) for row in rows], [TILES[name] for name in names]))


def random_keys(rng):
    numbers = {"jump_height": [1, 2, 3, 4, 6, 10], "jump_reach": [1, 2, 4, 7, 12, 20], "player_height": [2, 2, 3]}
    keys = {key: int(rng.choice(values)) for key, values in numbers.items()} | BOTH | {"flush_ends": True}
    keys["may_go_left"] = True
    return {key: value for key, value in keys.items() if rng.random() < 0.6}


def random_rows(rng, width, height):
    solid, lava = rng.uniform(0, 0.3), rng.uniform(0, 0.12)
    tiles = rng.choice(list("-X^="), (height, width), p=[0.9 - solid - lava, solid, lava, 0.1])
    if rng.random() < 0.2:
        tiles[rng.integers(height) :, 0] = "X"
    return ["".join(row) for row in tiles]


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 2), (5, 3), (9, 6), (16, 9), (12, 14), (66, 5), (4, 58)])
def test_random_levels_under_random_keys(width, height):
    rng, wins = np.random.default_rng(width), 0
    for _ in range(20):
        keys = random_keys(rng)
        game = game_with(**keys)
        for rows in (random_rows(rng, width, height) for _ in range(6)):
            level, oracle = described(game, rows), Oracle(rows, **keys)
            left, steps, jumps = oracle.best()
            found = [level.metrics[name] for name in ("columns-left", "route", "jumps")]
            assert (found, level.playable) == ([left, 0 if left else steps, jumps], not left), (keys, rows)
            if level.playable:
                wins += 1
                check_the_replay(level, oracle, course_of(game, rows))
    assert wins


def test_a_shaft_behind_the_player_needs_a_step_to_the_left():
    rows = ["XXXXXXXX", "XX------", "XX-XXXXX", "XX---XXX", "XXXX-XXX", "-----XXX", "XXXXXXXX", "XXXXXXXX"]
    assert not described(game_with(), rows).playable
    level = described(game_with(may_go_left=True), rows)
    assert level.playable and {*level.moves} & {*"lL"}


def test_collectable_tiles_are_those_that_a_winning_run_touches():
    """Here all the air counts as coins."""
    rng, found = np.random.default_rng(1), set()
    for _ in range(25):
        keys = random_keys(rng)
        game = game_with({"name": "coins", "kind": "collectable", "of": "route", "tiles": ["air"]}, **keys)
        for rows in (random_rows(rng, 9, 7) for _ in range(6)):
            coins = {(x, y) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile == "-"}
            expected = 100 * len(coins & Oracle(rows, **keys).safe_cells()) // len(coins)
            assert described(game, rows).metrics["coins"] == expected, (keys, rows)
            found.add(expected)
    assert len(found) > 15


@pytest.mark.parametrize(
    ("rows", "faults"),
    [
        (["-----", "--=--", "-----", "XXXXX", "XXXXX"], []),
        (["-XXX-", "-X=X-", "-XXX-", "-----", "XXXXX", "XXXXX"], ["no run to the flag touches the ledge at x=2, y=1"]),
        (["-----", "-----", "XX-XX", "XX=XX", "XX-XX"], ["no run to the flag touches the ledge at x=2, y=3"]),
        (["--X--"] * 7 + ["=-X--", "XXXXX", "XXXXX"], ["the flag cannot be reached: no run gets past x=1"]),
    ],
)
def test_a_coin_out_of_reach_is_named(rows, faults):
    coins = {"name": "coins", "kind": "collectable", "of": "route", "tiles": ["ledge"], "playable": "solved"}
    game = game_with(coins, deadly=["lava"], flush_ends=True)
    assert faults_of(game, described(game, rows)) == faults


def test_flush_ends_need_no_jump_on_flat_ground_of_any_depth():
    rows = ["-" * 8] * 3 + ["X" * 8] * 5
    level = described(game_with(jump_height=2, flush_ends=True), rows)
    assert level.playable and level.metrics["jumps"] == 0
    stepped = game_with(jump_height=2)
    assert "flush_ends" in faults_of(stepped, described(stepped, rows))[0]


def check_the_replay(level, oracle, course):
    state, played, take_offs, outcomes = oracle.start, course.start, [], []
    assert state[:2] == played[:2] == level.path[0]
    for move, cell in zip(level.moves, level.path[1:], strict=True):
        column = state[0] + 3
        (state, took_off), (played, outcome) = oracle.step(state, move), course.step(played, move)
        assert state[:2] == played[:2] == cell
        take_offs += [column] * took_off
        outcomes.append(outcome)
    assert outcomes == [PLAYING] * (level.metrics["route"] - 1) + [WON]
    assert len(take_offs) == level.metrics["jumps"]
    assert level.metrics["longest-run"] == max(b - a for a, b in pairwise([0, *take_offs, len(level.rows[0])]))


def test_random_play_ends_as_the_oracle_says():
    rng, endings = np.random.default_rng(0), set()
    for _ in range(200):
        keys, rows = random_keys(rng), random_rows(rng, 7, 8)
        oracle, course = Oracle(rows, **keys), course_of(game_with(**keys), rows)
        state, played = oracle.start, course.start
        for move in rng.choice(list(".rjJJ"), 40).tolist():
            state, (played, outcome) = oracle.step(state, move)[0], course.step(played, move)
            assert not state or state[:2] == played[:2]
            assert (outcome == LOST) == (not state or state[1] == oracle.bottom)
            assert (outcome == WON) == bool(state and state[0] == oracle.flag)
            if outcome != PLAYING:
                endings.add(outcome)
                break
    assert endings == {WON, LOST}


def test_the_general_search_agrees_with_the_vectors():
    game = game_with(deadly=["lava"])
    for row in vectors("smb"):
        rows = [line.translate(str.maketrans("S?TEo", "XXX--")) for line in row["level"]]
        metrics, exact = described(game, rows).metrics, row["exact"]
        assert (metrics["route"], metrics["columns-left"]) == (exact["min_steps"] or 0, exact["dist_win"])
        assert not exact["playable"] or metrics["jumps"] == exact["jumps_range"][0]


@pytest.mark.parametrize("height", [1, 2, 4, 7])
@pytest.mark.parametrize("reach", [None, 1, 3, 9, 20])
def test_a_jump_is_as_high_and_as_long_as_its_keys_say(height, reach):
    game, widest = game_with(jump_height=height, jump_reach=reach), reach or 2 * height + 1
    for extra in (0, 1):
        wall = ["---"] * 2 + ["-X-"] * (height + extra) + ["XXX"] * 2
        gap = ["-" * (widest + extra + 2)] * 3 + ["X" + "-" * (widest + extra) + "X"] * 2
        assert described(game, wall).playable == described(game, gap).playable == (not extra)


def test_a_tall_player_needs_a_tall_tunnel():
    rows = ["-X-"] * 8 + ["---"] * 2 + ["XXX"] * 2
    assert [described(game_with(player_height=tall), rows).playable for tall in (1, 2, 3)] == [True, True, False]


def test_a_ledge_is_climbed_from_below():
    rows = ["----", "===X", "---X", "===X", "---X", "XXXX", "XXXX"]
    assert described(game_with(jump_height=2, one_way=["ledge"]), rows).playable
    assert not described(game_with(jump_height=2), rows).playable


def test_faults_say_where_the_run_ends():
    game = game_with(jump_height=1, **BOTH)
    for row, words in (("--^", "no run gets past x=1"), ("^--", "shut or deadly"), ("X--", "the first column is shut")):
        assert words in faults_of(game, described(game, ["---"] * 3 + [row] * 3 + ["XXX"] * 2))[0]


def test_the_hint_and_the_readings_follow_edits():
    game = game_with(jump_height=2, jump_reach=3, **BOTH)
    rows = ["------"] * 3 + ["XX^^XX", "XXXXXX"]
    env = gymnasium.make("own-wide-v0", observation="hints", start_maps=[rows], width=6, height=5)
    env.reset(seed=0)
    engine, level = env.unwrapped._engine, described(game, rows)
    by_row = engine.view.hints.value.fields[0, 0, 64:][: 5 * 7].reshape(5, 7)
    marked = {(x, y) for y, x in np.argwhere(by_row).tolist()}
    assert marked == {(x, y) for x, y in level.path if 0 <= x < 6 and y >= 0} != set()
    for action in np.random.default_rng(0).integers(env.action_space.n, size=40):
        *_, done, cut, info = env.step(action)
        assert info["metrics"] == describe_level(game, engine.grids[0]).metrics
        if done or cut:
            env.reset()


def test_the_example():
    def checked(file, **keys):
        rules = tomllib.loads((EXAMPLE / "volcano.toml").read_text())
        rules["metrics"][0] |= keys
        return pcgrl.check(EXAMPLE / file, game=pcgrl.register_game(rules))[0]

    assert checked("cliff.txt").playable and not checked("cliff.txt", jump_height=2).playable
    for keys, wades in (({}, False), ({"deadly": []}, True)):
        level = checked("lake.txt", **keys)
        assert level.playable and any(level.rows[y][x] == "^" for x, y in level.path if 0 <= x < 32) == wades


def test_a_stored_game_holds_every_key():
    usual = game_with(jump_height=4, player_height=1, deadly=[], one_way=[]).model_dump_json()
    assert usual == game_with().model_dump_json() and "jump_height" in usual
    own = game_with(jump_height=2, jump_reach=3, player_height=2, **BOTH)
    assert type(own).parse(json.loads(own.model_dump_json())).metrics == own.metrics


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"jump_height": 0}, "jump_height"),
        ({"jump_height": 2.5}, "jump_height"),
        ({"jump_reach": 21}, "jump_reach"),
        ({"player_height": True}, "player_height"),
        ({"deadly": ["lave"]}, r"deadly.*lava"),
        ({"one_way": ["solid"]}, "one_way: 'solid' is in `walls` too"),
    ],
)
def test_a_bad_key_is_named(keys, message):
    with pytest.raises(pcgrl.InputError, match=message):
        game_with(**keys)
