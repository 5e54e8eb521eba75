"""Graded campaigns of dungeons: their CPU time, and what a judge in plain Python finds in them.

python eval/dungeons.py [NAME ...]
"""

import json
import sys
from pathlib import Path
from typing import Any

from common import RUNS, SOURCE, record, timed_command

sys.path.append(str(SOURCE))
from tests.dungeon import judge

DATA, LEVELS, SEEDS = Path("tests/dungeon/data"), 15, (0, 100)
CASTLE = ["--game", "castle_ctrl", "--ramp", "sol-length=90..210", "--ramp", "enemies=4..18"]
CAMPAIGNS = {
    "castle": (judge.CASTLE, CASTLE),
    "castle with a shop": (judge.CASTLE, [*CASTLE, "--target", "shops=1"]),
    "castle at 60x44": (
        judge.CASTLE,
        ["--game", "castle_ctrl", "--width", "60", "--height", "44", "--ramp", "sol-length=150..360"],
    ),
    "one grid": (judge.CASTLE, [*CASTLE, "--like", f"{DATA}/grid.txt", "--width", "36", "--height", "26"]),
    "halls": (judge.CASTLE, [*CASTLE, "--like", f"{DATA}/halls"]),
    "one cave": (judge.CASTLE, [*CASTLE, "--like", f"{DATA}/caves.txt"]),
    "mine": (judge.MINE, ["--game", f"{DATA}/mine.toml", "--like", f"{DATA}/mine", "--ramp", "moves=100..220"]),
    "vaults": (judge.VAULTS, ["--game", f"{DATA}/vaults.toml", "--like", f"{DATA}/vaults", "--ramp", "steps=80..200"]),
}


def campaign(name: str, game: Any, flags: list[str]) -> None:
    """Each seed is one command, start-up included, with the kernels compiled."""
    out, seconds = RUNS / "dungeons" / name.replace(" ", "_"), []
    levels: list[tuple[list[str], dict[str, Any]]] = []
    command = ["generate", *flags, "--tolerance", "5%", "--out", str(out), "--overwrite"]
    timed_command([*command, "-n", "2"], may_fall_short=True)
    for seed in SEEDS:
        seconds.append(
            timed_command([*command, "-n", str(LEVELS), "--seed", str(seed)], may_fall_short=True)["cpu_seconds"]
        )
        details = map(json.loads, (out / "details.jsonl").read_text().splitlines())
        levels += zip((path.read_text().split() for path in sorted(out.glob("level_*.txt"))), details, strict=True)
    maps, length = [rows for rows, _ in levels], next(flag for flag in flags if ".." in flag).partition("=")[0]
    shapes = [sides for rows in maps for room in judge.rooms_of(rows, game)[0] if (sides := judge.sides(room))]
    result = {
        "flags": " ".join(flags),
        "asked": LEVELS * len(SEEDS),
        "made": len(levels),
        "cpu_seconds": seconds,
        "length_as_reported": sum(judge.fewest_steps(rows, game) == level["metrics"][length] for rows, level in levels),
        "keys_needed": sum(judge.are_keys_needed(rows, game) for rows in maps),
        "boss_at_home": sum(judge.is_boss_at_home(rows, game) for rows in maps) if game.boss else None,
        "loops": sorted({judge.loops(rows, game) for rows in maps}),
        "loot": sum(len(judge.cells(rows, game.loot)) for rows in maps),
        "loot_in_side_rooms": sum(judge.loot_in_side_rooms(rows, game) for rows in maps),
        "narrowest_room": min(width for width, _ in shapes),
        "most_stretched_room": round(max(length / width for width, length in shapes), 1),
        "with_fallbacks": sum(bool(level.get("fallbacks")) for _, level in levels),
    }
    record("dungeons", name, result)


if __name__ == "__main__":
    for given in sys.argv[1:] or CAMPAIGNS:
        campaign(given, *CAMPAIGNS[given])
