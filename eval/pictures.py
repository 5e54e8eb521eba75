"""The pictures in the README and the docs, made by the shipped generators.

python eval/pictures.py
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import RUNS
from PIL import Image

import pcgrl
from pcgrl.envs.catalog import load_game
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.levels.pictures import captioned, draw_level, mosaic

DOCS = Path(__file__).parents[1] / "docs"
TARGETS = {
    "zelda_ctrl": ("path-length", (10, 30, 50, 70, 90)),
    "binary_ctrl": ("path-length", (20, 35, 50, 70, 90)),
    "sokoban_ctrl": ("sol-length", (6, 12, 18, 24, 30)),
}
WALLED_IN = ["@..#....", "...#..K.", "...#....", "####..b.", "D.....s."]


def picture(level: Level, caption: str, size: int) -> Image.Image:
    game = load_game(level.game)
    grid, changed = grid_from_rows(level.rows, game.characters), np.zeros((len(level.rows), len(level.rows[0])), bool)
    for change in getattr(level, "changes", ()):
        changed[change.y, change.x] = True
    return captioned(draw_level(grid, game.looks, size, path=level.path, pinned=changed), caption)


def sketch_picture(rows: Sequence[str], size: int) -> Image.Image:
    game = load_game("zelda_ctrl")
    grid = grid_from_rows(rows, game.characters + game.blank)
    return captioned(draw_level(grid, [*game.looks, "#c9ccd6"], size), "sketch")


def save(name: str, pictures: list[Image.Image], columns: int) -> None:
    mosaic(pictures, columns).quantize(255).save(DOCS / "pictures" / f"{name}.png", optimize=True)


def main() -> None:
    pictures = []
    for game, (metric, values) in TARGETS.items():
        for value in values:
            (level,) = pcgrl.generate(game, targets={metric: value}, seed=value)
            pictures.append(picture(level, f"{metric} {value}", {16: 14, 5: 42}[len(level.rows)]))
    save("levels", pictures, 5)

    levels = pcgrl.generate(n=10, targets={"path-length": (40, 50)})
    save("order", [picture(level, f"path-length {level.metrics['path-length']}", 14) for level in levels], 5)

    (block,) = re.findall(r"```text\n(.*?)```", (DOCS / "generating.md").read_text(), re.DOTALL)
    levels = pcgrl.generate(sketch=block.split(), n=3, targets={"path-length": (50, 60)})
    finished = [picture(level, f"path-length {level.metrics['path-length']}", 18) for level in levels]
    save("sketch", [sketch_picture(block.split(), 18), *finished], 4)

    levels = [pcgrl.generate(sketch=WALLED_IN, repair=True, targets=asked)[0] for asked in ({}, {"path-length": 30})]
    mended = [picture(level, f"{len(level.changes)} changed", 32) for level in levels]
    save("repair", [sketch_picture(WALLED_IN, 32), *mended], 3)

    # Left by `generators.py grids`.
    maps = [Image.open(next((RUNS / f"grid_{game}").glob("*_ctrl_progress.png"))).convert("RGB") for game in TARGETS]
    save("grids", maps, 3)


if __name__ == "__main__":
    main()
