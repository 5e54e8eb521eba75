"""Exported generators: whether every host gives Python's levels, and what they cost.

python eval/exports.py same [RECIPE ...]     1,000 seeds in each host
python eval/exports.py speed [RECIPE ...]    node beside C, on a quiet machine
python eval/exports.py sizes                 of every game and style
python eval/exports.py digger ROT_JS         the folder of the npm package rot-js

It needs x86 Debian with nodejs, chromium, mono-mcs, mono-runtime, wine, wine64, qemu-user and libc6-arm64-cross.
"""

import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import RUNS, SOURCE, record
from playwright.sync_api import sync_playwright

import pcgrl
from pcgrl.games.catalog import builtin_game_names
from pcgrl.runtime.platforms import NATIVE
from pcgrl.styles.examples import style_names

sys.path.insert(0, str(SOURCE))
from tests.export.helpers import in_worker, served
from tests.studio.browsing import launch

SEEDS, HOSTS, FOLDER = 1000, Path(__file__).resolve().parent / "hosts", RUNS.resolve() / "exports"
DUNGEON = {"game": "zelda_ctrl", "width": 32, "height": 24}
RECIPES: dict[str, tuple[dict[str, Any], tuple[str, int, int]]] = {
    "policy": ({"game": "zelda_ctrl"}, ("path-length", 60, 60)),
    "style": (DUNGEON | {"like": "rooms"}, ("path-length", 80, 80)),
    "rules": ({"game": "ice_ctrl"}, ("sol-length", 20, 20)),
}


def export(name: str, format: str, terms: dict[str, Any]) -> Path:
    return pcgrl.export(format=format, out=FOLDER / name / format, overwrite=True, **terms)


def output(*command: Any, **environment: Any) -> subprocess.CompletedProcess[str]:
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(list(map(str, command)), env=variables, capture_output=True, text=True, check=True)


def in_c(native: Path, platform: str, asked: Sequence[Any], *runner: str, **environment: Any) -> str:
    folder = native / platform
    program = folder / ("levels.exe" if "windows" in platform else "levels")
    flags = ["-target", NATIVE[platform].zig_target, "-O2", f"-I{native}", f"-L{folder}", "-lpcgrl", "-o", program]
    output(sys.executable, "-m", "ziglang", "cc", HOSTS / "levels.c", *flags)
    return output(*runner, program, *asked, LD_LIBRARY_PATH=folder, **environment).stdout


def in_mono(native: Path, asked: Sequence[Any]) -> str:
    output("mcs", "-warnaserror", f"-out:{native}/Levels.exe", HOSTS / "Levels.cs", native / "Pcgrl.cs")
    return output("mono", native / "Levels.exe", *asked, LD_LIBRARY_PATH=native / "linux-x86_64").stdout


def in_chromium(web: Path, metric: str, low: int, high: int) -> str:
    with served(web) as address, sync_playwright() as playwright, launch(playwright) as browser:
        page = browser.new_page()
        page.goto(address)
        levels = in_worker(page, [{"seed": seed, "targets": {metric: [low, high]}} for seed in range(SEEDS)])
    return "".join(f"{time} 0 {''.join(level['level']) if level else ''}\n" for level, time in levels)


def same(name: str) -> None:
    """All six libraries are built. Those for macOS, and for Windows on ARM, are not run."""
    terms, (metric, low, high) = RECIPES[name]
    web, native, asked = export(name, "web", terms), export(name, "native", terms), (SEEDS, metric, low, high)
    levels = (pcgrl.generate(**terms, seed=seed, targets={metric: (low, high)}) for seed in range(SEEDS))
    expected = ["".join(level.rows) for (level,) in levels]
    wine = {"WINEPREFIX": FOLDER / "wine", "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    hosts: dict[str, Callable[[], str]] = {
        "node": lambda: output("node", HOSTS / "levels.mjs", web, *asked).stdout,
        "chromium": lambda: in_chromium(web, metric, low, high),
        "c": lambda: in_c(native, "linux-x86_64", asked),
        "mono": lambda: in_mono(native, asked),
        "wine": lambda: in_c(native, "windows-x86_64", asked, "wine", **wine),
        "arm": lambda: in_c(native, "linux-arm64", asked, "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"),
    }
    differing = {}
    for host, run in hosts.items():
        found = [line.split(" ", 2)[2] for line in run().splitlines()]
        differing[host] = sum(one != other for one, other in zip(found, expected, strict=True))
        print(host, differing[host], flush=True)
    record("exports", f"same/{name}", {"seeds": SEEDS, "distinct": len(set(expected)), "differing": differing})
    if any(differing.values()):
        raise SystemExit("Some levels differ from Python's.")


def columns(text: str, count: int) -> np.ndarray:
    return np.array([line.split()[:count] for line in text.splitlines()], float).T


def median_and_worst(values: np.ndarray) -> list[float]:
    return [round(np.median(values), 2), round(values.max(), 2)]


def speed(name: str) -> None:
    """Node's times are by the clock, from a cold start. Each call is given a millisecond."""
    terms, target = RECIPES[name]
    web, native = export(name, "web", terms), export(name, "native", terms | {"platforms": "linux-x86_64"})
    node = output("node", HOSTS / "levels.mjs", web, SEEDS, *target)
    times = {"node": columns(node.stdout, 2), "c": columns(in_c(native, "linux-x86_64", (SEEDS, *target)), 2)}
    result: dict[str, Any] = {key: round(value, 1) for key, value in json.loads(node.stderr).items()}
    for host, (levels, calls) in times.items():
        result[host] = {"level_ms": median_and_worst(levels), "longest_call_ms": median_and_worst(calls)}
    record("exports", f"speed/{name}", result | {"ratio": round(times["node"][0].sum() / times["c"][0].sum(), 2)})


def sizes() -> None:
    recipes = {name: {"game": name} for name in builtin_game_names()}
    result = {}
    for name, terms in (recipes | {style: DUNGEON | {"like": style} for style in style_names()}).items():
        web = export(name, "web", terms)
        files = [(web / file).read_bytes() for file in ("generator.wasm", "generator.js")]
        loading = json.loads(output("node", HOSTS / "levels.mjs", web, 0).stderr)
        result[name] = {"kb": sum(map(len, files)) // 1000, "gzipped_kb": len(gzip.compress(b"".join(files))) // 1000}
        result[name] |= {key: round(value) for key, value in loading.items()}
    record("exports", "sizes", result)


def digger(package: str) -> None:
    terms, (_, length, _) = RECIPES["style"]
    lines = output("node", HOSTS / "digger.mjs", package, SEEDS, terms["width"], terms["height"], length).stdout
    names = ("redrawn_ms", "redrawn_maps", "door_searched_ms", "door_searched_maps")
    record("exports", "digger", dict(zip(names, map(median_and_worst, columns(lines, 4)), strict=True)))


if __name__ == "__main__":
    command, *given = sys.argv[1:]
    if command in ("same", "speed"):
        for recipe in given or RECIPES:
            {"same": same, "speed": speed}[command](recipe)
    else:
        {"sizes": sizes, "digger": digger}[command](*given)  # type: ignore[operator]
