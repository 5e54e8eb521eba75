import random
import tomllib
from pathlib import Path

import pcgrl
from pcgrl.metrics.registry import kind_named

FOLDER = Path(__file__).parents[2] / "envs"


def table_of(kind):
    """The built-in game's keys, without those that name its metrics."""
    table = tomllib.loads((FOLDER / f"{kind}_ctrl.toml").read_text())
    return table | {"name": kind, "controls": [], "optional_metrics": [], "suites": {}}


def strays_of(kind):
    """The metric that a game with large tiles must have."""
    return {"name": "whole", "kind": kind, "figure": "strays", "playable": 0}


def measurer(kind, **keys):
    """A function that gives every figure of a level, to three decimals. `keys` are the simulation's."""
    metrics = [{"name": name, "kind": kind, "figure": name, "scale": 1000} for name in kind_named(kind).figures]
    metrics[0] |= keys
    metrics.append(strays_of(kind))
    name = "-".join(map(str, ["exact", kind, *keys, *keys.values()]))
    game = pcgrl.register_game(
        {"name": name, "width": 16, "height": 16, "tiles": table_of(kind)["tiles"], "metrics": metrics}
    )
    return lambda rows: {name: value / 1000 for name, value in pcgrl.measure(game, rows).items() if name != "whole"}


def scatter(seed, width, height, ground, street, letters, sides, tries):
    """Streets on random ground, and buildings wherever they find room beside those. A few cells are spoilt."""
    draws = random.Random(seed)
    grid = [draws.choices(ground, k=width) for _ in range(height)]
    rows, columns = range(1, height, draws.randint(4, 7)), range(0, width, draws.randint(4, 13))
    taken = {(x, y) for y in range(height) for x in range(width) if y in rows or x in columns}
    for x, y in sorted(taken):
        grid[y][x] = draws.choice(street)
    for letter in draws.choices(letters, k=tries):
        left, top = draws.randrange(width), draws.randrange(height)
        square = [(left + x, top + y) for y in range(sides[letter]) for x in range(sides[letter])]
        if all(x < width and y < height and (x, y) not in taken for x, y in square):
            taken.update(square)
            for x, y in square:
                grid[y][x] = letter if (x, y) == (left, top) else "o"
    for _ in range(seed % 3):
        grid[draws.randrange(height)][draws.randrange(width)] = draws.choice("o" + letters)
    return ["".join(row) for row in grid]
