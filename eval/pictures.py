"""The pictures in the README and the docs, made by the shipped generators.

python eval/pictures.py [front | styles | dungeons | mechanics | grids | curves | picks | platformer | simulated]
"""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from common import RUNS
from PIL import Image

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.levels.pictures import captioned, draw_level, mosaic
from pcgrl.runs.shipped import SHIPPED
from pcgrl.search.measurement import describe_level

DOCS = Path(__file__).parents[1] / "docs"
TARGETS = {
    "zelda_ctrl": ("path-length", (10, 30, 50, 70, 90)),
    "binary_ctrl": ("path-length", (20, 35, 50, 70, 90)),
    "sokoban_ctrl": ("sol-length", (6, 12, 18, 24, 30)),
}
OWN_TARGETS = {"maze_ctrl": (10, 20, 30, 40, 50), "dungeon_ctrl": (20, 35, 50, 65, 79)}
WALLED_IN = ["@..#....", "...#..K.", "...#....", "####..b.", "D.....s."]


def picture(level: Level, caption: str, size: int) -> Image.Image:
    return captioned(drawn(level, size), caption)


def drawn(level: Level, size: int) -> Image.Image:
    game = load_game(level.game).with_stacks()
    grid, changed = grid_from_rows(level.rows, game.characters), np.zeros((len(level.rows), len(level.rows[0])), bool)
    for change in getattr(level, "changes", ()):
        changed[change.y, change.x] = True
    return draw_level(grid, game.legend, size, path=level.path, pinned=changed)


def sketch_picture(rows: Sequence[str], size: int) -> Image.Image:
    legend = load_game("zelda_ctrl").legend
    legend = replace(legend, characters=legend.characters + legend.blank, looks=(*legend.looks, "#c9ccd6"))
    return captioned(draw_level(grid_from_rows(rows, legend.characters), legend, size), "sketch")


def save(name: str, pictures: list[Image.Image], columns: int) -> None:
    mosaic(pictures, columns).quantize(255).save(DOCS / "pictures" / f"{name}.png", optimize=True)


def main() -> None:
    pictures = []
    for game, (metric, values) in TARGETS.items():
        for value in values:
            (level,) = pcgrl.generate(game, targets={metric: value}, seed=value)
            pictures.append(picture(level, f"{metric} {value}", {16: 14, 5: 42}[len(level.rows)]))
    save("levels", pictures, 5)

    pictures = []
    for game, values in OWN_TARGETS.items():
        for value in values:
            (level,) = pcgrl.generate(game, targets={"path-length": value}, seed=value)
            pictures.append(picture(level, f"path-length {value}", {13: 17, 12: 18}[len(level.rows)]))
    save("own", pictures, 5)

    orders = [{"jumps": 5, "enemies": 4}, {"jumps": 8, "enemies": 12}, {"jumps": 12, "enemies": 20}]
    levels = [pcgrl.generate("smb_ctrl", targets=asked, seed=seed)[0] for seed, asked in enumerate(orders)]
    captions = [", ".join(f"{name} {value}" for name, value in asked.items()) for asked in orders]
    save("smb", [picture(level, caption, 12) for level, caption in zip(levels, captions, strict=True)], 1)

    pcgrl.infer(pcgrl.load(SHIPPED / "zelda_ctrl"), targets={"path-length": 70}, seed=1, render=True, out=RUNS)
    (RUNS / "infer.gif").replace(DOCS / "pictures" / "editing.gif")

    (block,) = re.findall(r"```text\n(.*?)```", (DOCS / "generating.md").read_text(), re.DOTALL)
    levels = pcgrl.generate(sketch=block.split(), n=3, targets={"path-length": (50, 60)})
    finished = [picture(level, f"path-length {level.metrics['path-length']}", 18) for level in levels]
    save("sketch", [sketch_picture(block.split(), 18), *finished], 4)

    levels = [pcgrl.generate(sketch=WALLED_IN, repair=True, targets=asked)[0] for asked in ({}, {"path-length": 30})]
    mended = [picture(level, f"{len(level.changes)} changed", 32) for level in levels]
    save("repair", [sketch_picture(WALLED_IN, 32), *mended], 3)


def platformer() -> None:
    """The example's two levels, each under its own keys and with one of them changed."""
    folder, pictures = DOCS.parent / "examples" / "platformer", []
    for file, key, value in (
        ("cliff", "jump_height", 2),
        ("cliff", "jump_height", 3),
        ("lake", "deadly", []),
        ("lake", "deadly", ["lava"]),
    ):
        rules = tomllib.loads((folder / "volcano.toml").read_text())
        rules["metrics"][0][key] = value
        (level,) = pcgrl.check(folder / f"{file}.txt", game=pcgrl.register_game(rules))
        verdict = "playable" if level.playable else "not playable"
        pictures.append(picture(level, f"{key} = {json.dumps(value)}: {verdict}", 18))
    save("platformer", pictures, 2)


def styles() -> None:
    """Every one is the first that its seed gives. The pack is drawn by Tiled's `tmxrasterizer`."""
    firsts = {
        name: pcgrl.generate(like=name, width=32, height=24, n=2)
        for name in ("rooms", "temple", "caves", "halls", "maze")
    }
    save("styles", [picture(levels[row], f"--like {name}", 8) for row in (0, 1) for name, levels in firsts.items()], 5)

    tiled, ramp = DOCS.parent / "examples" / "tiled", {"path-length": (40, 150), "enemies": (2, 12)}
    files: dict[str, Any] = {"like": tiled / "floors", "tile_map": tiled / "tiles.toml", "out": RUNS / "pack"}
    pack = pcgrl.generate("zelda_ctrl", ramp=ramp, n=12, format="tmx", overwrite=True, **files)
    maps = dict.fromkeys(sorted((tiled / "floors").glob("*.tmx")), "drawn")
    for number in (1, 3, 5, 8, 10, 12):
        values = ", ".join(f"{name} {pack[number - 1].metrics[name]}" for name in ramp)
        maps[RUNS / "pack" / f"level_{number:04}.tmx"] = values
    save("pack", [captioned(drawn_by_tiled(path), caption) for path, caption in maps.items()], 3)

    targets = {"unused-floor": (0, 1)}
    puzzles = pcgrl.generate("sokoban_ctrl", width=7, height=7, ramp={"box-lines": (4, 15)}, targets=targets, n=12)
    save("puzzles", [picture(replace(one, path=[]), f"box-lines {one.metrics['box-lines']}", 24) for one in puzzles], 6)


def drawn_by_tiled(path: Path) -> Image.Image:
    subprocess.run(
        ["tmxrasterizer", path, RUNS / "map.png"], check=True, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    )
    return Image.open(RUNS / "map.png").convert("RGB").crop((8, 8, 512, 384))


def front() -> None:
    """The README's: the first level of each of four orders."""
    orders: list[dict[str, Any]] = [
        {"game": "castle_ctrl", "targets": {"sol-length": (140, 160)}},
        {"game": "zelda_ctrl", "like": "temple", "width": 24, "height": 24, "targets": {"path-length": 80}},
        {"game": "city_ctrl", "targets": {"residential": (150, 200)}},
        {"game": "sokoban_ctrl", "width": 7, "height": 7, "targets": {"box-lines": 12}},
    ]
    levels, side, gap = [pcgrl.generate(**order)[0] for order in orders], 336, 12
    pictures = [drawn(level, 32) for level in levels]
    pictures = [each.resize((each.width * side // each.height, side), Image.Resampling.LANCZOS) for each in pictures]
    sheet, left = Image.new("RGB", (sum(each.width + gap for each in pictures) - gap, side), "white"), 0
    for each in pictures:
        sheet.paste(each, (left, 0))
        left += each.width + gap
    # With a palette, the red key and gate would turn brown.
    sheet.save(DOCS / "pictures" / "front.png", optimize=True)


def dungeons() -> None:
    game = load_game("castle_ctrl")
    floors = [describe_level(game, grid_from_rows(rows, game.characters)) for rows in game.examples]
    made = pcgrl.generate(game.name, ramp={"sol-length": (100, 200)}, tolerance="5%", n=3)
    pictures = [picture(level, f"drawn: sol-length {level.metrics['sol-length']}", 14) for level in floors]
    save(
        "dungeons",
        pictures + [picture(level, f"made: sol-length {level.metrics['sol-length']}", 14) for level in made],
        3,
    )


def mechanics() -> None:
    """The first three levels of each game's order in the benchmarks."""
    orders = {"ice_ctrl": {"sol-length": 15}, "mdungeon_ctrl": {"sol-length": 35}, "ddave_ctrl": {"sol-length": 40}}
    rows = [pcgrl.generate(game, targets=orders.get(game), n=3) for game in (*orders, "loderunner_ctrl")]
    side, gap = 240, 10
    columns = [[drawn(level, side // len(level.rows)) for level in levels] for levels in rows]
    sheet = Image.new("RGB", (sum(column[0].width + gap for column in columns), 3 * (side + 2 * gap)), "white")
    for at, column in enumerate(columns):
        for row, each in enumerate(column):
            left = sum(other[0].width + gap for other in columns[:at])
            sheet.paste(each, (left, row * (side + 2 * gap) + (side + 2 * gap - each.height) // 2))
    save("mechanics", [sheet], 1)


def simulated() -> None:
    """Two ramps, whose levels are the first that their seeds give."""
    ramps = {"city_ctrl": ("residential", (40, 240)), "park_ctrl": ("happiness", (100, 220))}
    pictures = [
        picture(level, f"{metric} {level.metrics[metric]}", 16)
        for game, (metric, ends) in ramps.items()
        for level in pcgrl.generate(game, ramp={metric: ends}, n=5)
    ]
    save("simulated", pictures, 5)


def grids() -> None:
    """From what `generators.py grids` left."""
    maps = [Image.open(next((RUNS / f"grid_{game}").glob("*_cost_by_target.png"))).convert("RGB") for game in TARGETS]
    save("grids", maps, 3)


def curves() -> None:
    """From what `generators.py costs` left."""
    drawn = next((RUNS / "suites" / "binary_ctrl").glob("standard_*measurements_curve.png"))
    save("curves", [Image.open(drawn).convert("RGB")], 1)


def archives() -> None:
    """From what `archives.py` left."""
    drawn = [RUNS / "archives" / f"levels_{name}_archive_levels.png" for name in ("evolved", "policy")]
    save(
        "archives",
        [Image.open(path).convert("RGB").resize((1000, 1026), Image.Resampling.LANCZOS) for path in drawn],
        2,
    )


def picks() -> None:
    """The first ten levels of each row that `generators.py standard hard` left, in the order of their targets."""
    pictures: list[Image.Image] = []
    for game, (metric, _) in TARGETS.items():
        for path in sorted((RUNS / "suites" / game).glob("*_eval_data.pkl"), key=lambda path: "hard" in path.name):
            data = pcgrl.EvalData.load(path)
            if data.agent != "policy" or data.terms.suite_changes or data.suite not in ("standard", "hard"):
                continue
            task, grids = data.task, data.episodes.grids.reshape(-1, data.task.height, data.task.width)[:10]
            levels = sorted(
                (describe_level(task.game, grid) for grid in grids), key=lambda one: one.metrics[metric] or 0
            )
            ten = [picture(level, f"{metric} {level.metrics[metric]}", 160 // task.width) for level in levels]
            pictures += [each.resize(pictures[0].size) if pictures else each for each in ten]
    save("picks", pictures, 10)


if __name__ == "__main__":
    every = (front, styles, dungeons, mechanics, grids, curves, archives, picks, platformer, simulated)
    parts = {part.__name__: part for part in every}
    (parts[sys.argv[1]] if sys.argv[1:] else main)()
