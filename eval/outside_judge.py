"""Our generators, scored by the PCG Benchmark (Khalifa et al., 2025), which you must have installed.

python eval/outside_judge.py [PROBLEM ...] [-n 100] [--choices K] [--seed 0] [--out FOLDER]

Each level has a control from the benchmark's ranges. That becomes targets for the game in examples/pcg_benchmark/, and
one call of `pcgrl.generate` makes all the levels. The benchmark sees them only afterwards.
"""

import argparse
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import SOURCE, record

import pcgrl
from pcgrl.generation.chapters import MAX_CHAPTERS
from pcgrl.levels.level import grid_from_rows

GAMES = SOURCE / "examples" / "pcg_benchmark"
TIMEOUT = 900
Control = Mapping[str, int]
Targets = dict[str, tuple[int, int] | int]


def within(value: int, margin: int, least: int = 0) -> tuple[int, int]:
    return max(least, value - margin), value + margin


def mdungeons_targets(control: Control) -> Targets:
    # The benchmark counts the start as a step.
    shortest, longest = within(control["solution_length"] - 1, 4)
    fewest, most = within(control["col_treasures"], 4)
    # Where there is room, leave two moves for a side trip that the benchmark's player makes and need not.
    longest -= 2 if fewest + 15 <= longest else 0
    targets: Targets = {"sol-length": (shortest, longest), "path-length": (shortest - 4, longest)}
    # The route also holds eight monsters, two potions and the exit. A control that leaves no room is given up.
    return targets | {"treasure-taken": (fewest, most)} if fewest + 13 <= longest else targets


def ddave_targets(control: Control) -> Targets:
    names = {"start-x": "sx", "start-y": "sy", "exit-x": "ex", "exit-y": "ey", "diamonds": "diamonds"}
    return {ours: control[theirs] for ours, theirs in names.items()}


def loderunner_targets(control: Control) -> Targets:
    return {"ladders": within(control["ladder"], 13), "ropes": within(control["rope"], 13, least=13)}


def smb_targets(control: Control) -> Targets:
    """Guesses, but for the coins. The benchmark counts what its own Mario does, who stomps by chance."""
    enemies = min(40, max(1, 4 * control["enemies"]))
    jumps = min(max(1, control["jumps"] - 5), 16 - enemies // 8)
    return {"coins": control["coins"], "enemies": enemies, "jumps": jumps}


class Problem(NamedTuple):
    name: str
    """The benchmark's."""
    characters: str
    """Our game's character for each of the benchmark's tiles, in its order."""
    targets: Callable[[Control], Targets]
    """A control as our targets, with the margin that the benchmark allows."""
    choices: int
    """Candidates for each level: more where a level is cheap."""


PROBLEMS = {
    "binary": Problem("binary-v0", "#.", lambda control: {"path-length": within(control["path"], 7)}, 64),
    "zelda": Problem(
        "zelda-v0",
        "#.@KDb",
        lambda control: {"to-key": within(control["player_key"], 2), "to-door": within(control["key_door"], 2)},
        64,
    ),
    "sokoban": Problem("sokoban-v0", "#-@$.", lambda control: {"crates": within(control["crates"], 1, least=1)}, 8),
    "mdungeons": Problem("mdungeons-v0", "#.@Dp$go", mdungeons_targets, 1),
    "ddave": Problem("ddave-v0", "#.@D$K^", ddave_targets, 8),
    "loderunner": Problem("loderunnertile-v0", "#.@$eH-", loderunner_targets, 1),
    "smb": Problem("smbtile-v0", "-X#SQToE", smb_targets, 1),
}


def draw_controls(judge: Any, count: int, seed: int) -> list[Control]:
    """Evenly over its ranges. Its own sampler, once seeded, draws every part of a control from the same numbers."""
    random, ranges = np.random.default_rng(seed), judge.control_space.range()
    return [{name: int(random.integers(r["min"], r["max"])) for name, r in ranges.items()} for _ in range(count)]


def make_levels(game: str, controls: list[Control], **keywords: Any) -> list[Any]:
    """One for each control, in order. It is None where time ran out."""
    chapters = [{"levels": 1, "targets": PROBLEMS[game].targets(control)} for control in controls]
    try:
        levels = pcgrl.generate(GAMES / f"{game}.toml", chapters=chapters, **keywords)
    except pcgrl.ShortfallError as shortfall:
        print(shortfall)
        levels = shortfall.levels
    by_number = {int(level.chapter): level for level in levels}
    return [by_number.get(number) for number in range(1, len(controls) + 1)]


def scores(judge: Any, game: str, controls: list[Control], levels: list[Any]) -> dict[str, float]:
    """The shares of the controls whose level passes. A missing level fails everything."""
    made = [(level, control) for level, control in zip(levels, controls, strict=True) if level]
    contents = [grid_from_rows(level.rows, PROBLEMS[game].characters).tolist() for level, _ in made]
    details = judge.evaluate(contents, [control for _, control in made])[3]
    names = {"quality": "quality", "diversity": "diversity", "control": "controlability"}
    passes = {ours: np.array(details[theirs]) >= 1 for ours, theirs in names.items()}
    passes["all_three"] = passes["quality"] & passes["diversity"] & passes["control"]
    return {name: round(int(marks.sum()) / len(controls), 2) for name, marks in passes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", nargs="*", metavar="PROBLEM", help=f"{', '.join(PROBLEMS)}. By default all.")
    parser.add_argument("-n", type=int, default=100, help="levels for each problem. Only 100 at seed 0 are recorded.")
    parser.add_argument("--choices", type=int, help="as in `pcgrl generate`. By default the problem's own number.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a folder for the levels and their pictures")
    options = parser.parse_args()
    if unknown := set(options.problems) - set(PROBLEMS):
        parser.error(f"There is no problem {unknown.pop()!r}. They are: {', '.join(PROBLEMS)}.")
    if not 2 <= options.n <= MAX_CHAPTERS:
        parser.error(f"-n is from 2 to {MAX_CHAPTERS}.")
    try:
        import pcg_benchmark
    except ModuleNotFoundError:
        parser.error("This needs the package pcg_benchmark, from the repository amidos2006/pcg_benchmark.")

    for game in options.problems or PROBLEMS:
        judge, choices = pcg_benchmark.make(PROBLEMS[game].name), options.choices or PROBLEMS[game].choices
        controls = draw_controls(judge, options.n, options.seed)
        out, started = options.out and options.out / game, time.process_time()
        levels = make_levels(game, controls, seed=options.seed, choices=choices, timeout=TIMEOUT, out=out)
        made, judged_from = list(filter(None, levels)), time.process_time()
        result = scores(judge, game, controls, levels) | {
            "levels": len(made),
            "measurements_per_level": round(np.mean([level.measurements for level in made])),
            "cpu_seconds": round(judged_from - started, 1),
            "judge_cpu_seconds": round(time.process_time() - judged_from, 1),
        }
        if (options.n, options.seed) == (100, 0):
            record("outside_judge", f"{game}, choices {choices}", result)
        else:
            print(game, result, flush=True)


if __name__ == "__main__":
    try:
        main()
    except pcgrl.PcgrlError as error:
        raise SystemExit(str(error)) from None
