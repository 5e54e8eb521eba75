"""No request is called impossible that some level meets. Tiny games have few enough levels to list them all."""

from itertools import product

import numpy as np
import pytest

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.catalog import game_from
from pcgrl.generation.feasibility import refuse_impossible_sketch, refuse_impossible_targets
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.level import rows_from_grid
from pcgrl.search.goal import Goal
from pcgrl.search.problem import Problem

SIZES = {3: [(1, 1), (2, 1), (1, 4), (7, 1), (2, 2), (3, 2), (2, 4)], 5: [(3, 1), (4, 1), (5, 1), (2, 2)]}
REQUESTS = 40


def random_game(rng, tiles):
    names = list("abcde"[:tiles])

    def some(among=names, most=2):
        return [str(name) for name in rng.choice(among, rng.integers(1, min(most, len(among)) + 1), replace=False)]

    def from_source(kind):
        walls = some(most=1)
        sought = some([name for name in names if name not in walls])
        return [{"kind": kind, "source": some()[0], "tiles": sought, "walls": walls}]

    def route():
        first, second = map(str, rng.choice(names, 2, replace=False))
        return [{"kind": "route", "stops": [first, second, first][: rng.integers(2, 4)], "walls": some()}]

    def difference():
        one, other = some(), some()
        counts = [{"kind": "count", "tiles": counted} for counted in (one, other)]
        return [*counts, {"kind": "difference", "tiles": one, "versus": other}]

    def push():
        usual = {"player": ["b"], "crates": ["c"], "goals": ["d"], "walls": ["e"]}
        parts = usual if tiles == 5 else {part: some() for part in usual}
        moves = {"name": "moves", "kind": "push-moves", **parts}
        return [{"kind": "count", "tiles": parts["crates"]}, moves, {"kind": "push-distance", "of": "moves"}]

    def platformer():
        figures = [{"kind": kind, "of": "run"} for kind in ("jumps", "longest-run", "columns-left")]
        return [{"name": "run", "kind": "platformer", "walls": some()}, *figures]

    families = [
        lambda: [{"kind": "count", "tiles": some()} for _ in range(3)],
        lambda: [{"kind": kind, "walls": some()} for kind in ("regions", "largest-region", "diameter", "dead-ends")],
        lambda: (found := from_source("nearest")) and [*found, {"kind": "count", "tiles": found[0]["tiles"]}],
        lambda: from_source("reach"),
        lambda: [{"kind": "noise"}, {"kind": "symmetry"}, {"kind": "broken-runs", "tiles": some()}],
        *(route, difference, push, platformer),
    ]
    metrics = [metric for family in rng.choice(len(families), 3, replace=False) for metric in families[family]()]
    for number, metric in enumerate(metrics):
        metric.setdefault("name", f"m{number}")
        if metric["kind"] in ("route", "push-moves", "platformer", "nearest", "reach") and rng.random() < 0.6:
            metric["playable"] = "solved"
        elif rng.random() < 0.08:
            metric["playable"] = int(rng.integers(3))
    width, height = SIZES[tiles][rng.integers(len(SIZES[tiles]))]
    keys = {"name": "tiny", "width": width, "height": height, "metrics": metrics}
    keys["tiles"] = [{"name": name, "char": name, "look": "floor"} for name in names]
    if tiles == 5 and width * height < 5:
        keys["stacks"] = [{"char": "*", "top": "c", "bottom": "d"}]
    try:
        return game_from(keys, "tiny")
    except pcgrl.InputError:
        return random_game(rng, tiles)


def is_refused(task, game, targets, drawing):
    try:
        checked = task.problem.check_targets(targets)
        refuse_impossible_targets(Goal(task.problem, checked, checked))
        if drawing is not None:
            sketch = Sketch(rows_from_grid(drawing, task.game.characters + "?"), game)
            problem = Problem(sketch.game, task.width, task.height, is_judge=True)
            refuse_impossible_sketch(Goal(problem, checked, checked), sketch)
    except pcgrl.InputError as error:
        return str(error)
    return None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_what_some_level_meets_is_never_refused(seed):
    rng, met, refused = np.random.default_rng(seed), 0, 0
    for number in range(30):
        game = random_game(rng, (3, 3, 5)[number % 3])
        task = Task(EnvSettings.parse({}), Problem(game.with_stacks(), game.width, game.height, is_judge=True))
        blank = len(task.game.tiles)
        grids = np.array(list(product(range(blank), repeat=task.area)), np.uint8).reshape(-1, task.height, task.width)
        engine = Engine(task, len(grids))
        engine.reset(grids=grids)
        assert (engine.values <= task.ceilings).all(), game
        ranges = np.array(task.problem.playable_ranges)
        grids, values = grids[engine.playable], engine.values[engine.playable]
        assert ((ranges[:, 0] <= values) & (values <= ranges[:, 1])).all(), game
        for _ in range(REQUESTS if len(grids) else 0):
            # From one level, so that it can be met, or from two, so that often it cannot.
            one, other = rng.integers(len(grids), size=2)
            points = np.where(rng.random(len(task.names)) < rng.choice([0, 0.4]), values[other], values[one])
            asked = rng.random(len(task.names)) < rng.choice([0.3, 1])
            lows, highs = points - (rng.random(len(points)) < 0.2), points + (rng.random(len(points)) < 0.2)
            targets = {name: (lows[at], highs[at]) for at, name in enumerate(task.names) if asked[at]}
            meets, drawing = ((lows <= values) & (values <= highs))[:, asked].all(axis=1), None
            if rng.random() < 0.6:
                drawing = np.where(rng.random(grids[one].shape) < rng.random(), grids[one], blank)
                # Generators never place a stack.
                meets &= np.where(drawing == blank, grids < len(game.tiles), grids == drawing).all(axis=(1, 2))
            reason = is_refused(task, game, targets, drawing)
            assert not (reason and meets.any()), (reason, grids[meets][0], drawing, game.metrics)
            met, refused = met + meets.any(), refused + bool(reason)
    assert met > 200 and refused > 10


def test_counts_that_share_a_tile_do_not_add_up():
    metrics = [
        {"name": "xs", "kind": "count", "tiles": ["x"], "target": 4},
        {"name": "others", "kind": "count", "tiles": ["y", "empty"], "target": 5},
        {"name": "ys", "kind": "count", "tiles": ["y"]},
        {"name": "gap", "kind": "difference", "tiles": ["x"], "versus": ["y"], "target": 0},
    ]
    tiles = [{"name": name, "char": name[0], "look": "floor"} for name in ("empty", "x", "y")]
    game = pcgrl.register_game({"name": "overlap", "width": 3, "height": 3, "tiles": tiles, "metrics": metrics})
    assert sorted("".join(pcgrl.generate(game)[0].rows)) == list("exxxxyyyy")
    with pytest.raises(pcgrl.InputError, match="those take 10 cells, and the map has 9"):
        pcgrl.generate(game, targets={"xs": 5, "others": "0.."})
