"""PuzzleScript: whether we play as the official engine does, how fast, and the levels that we make.

python eval/puzzlescript.py rules ENGINE               random rule sets, played by both
python eval/puzzlescript.py fewest ENGINE GAME ...     each level that the official engine solves within a budget
python eval/puzzlescript.py speed ENGINE GAME ...      moves tried in a CPU second, by both
python eval/puzzlescript.py solved GAME ...            the levels that are solved within a CPU second
python eval/puzzlescript.py generate ENGINE LENGTHS GAME ...
python eval/puzzlescript.py learning GAME ...          a default run, the blind agent and the search

ENGINE is the folder `src` of increpare/PuzzleScript, and a GAME is a file. LENGTHS has a line of JSON for each solved
level, with its `game` and its `fewest_moves`, between which a game's ramp runs.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from common import RUNS, SOURCE, STDOUT, record, result_of, timed_command

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.games.puzzlescript.reading import open_script
from pcgrl.levels.formats.puzzlescript.source import fold
from pcgrl.play.puzzlescript.script import Script, read_script
from pcgrl.play.puzzlescript.search import solve_level
from pcgrl.play.status import PLAYING, WON
from pcgrl.styles.terrain import turns_and_mirrors

sys.path.insert(0, str(SOURCE))
from tests.puzzlescript.random_games import random_game
from tests.puzzlescript.recorded import names_in, solver_for

RULE_SETS, MOVES = 3000, 12
FEWEST_BUDGET, SPEED_BUDGET, SPEED_LEVELS, WARM_UP = 3000, 10_000, 3, 2000
# Enough for a second in any game. The time is checked afterwards.
SOLVED_BUDGETS = (10_000, 100_000, 1_000_000)
LEVELS = 10
COST_TERMS: dict[str, Any] = {"suite": "standard", "maps": 60, "max_steps": 5000, "max_measurements": 5000}


class Engine:
    """The official one, in node. See hosts/puzzlescript.mjs."""

    def __init__(self, folder: str) -> None:
        command = ["node", str(Path(__file__).parent / "hosts" / "puzzlescript.mjs"), folder]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def ask(self, **request: Any) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(next(line for line in self._process.stdout if line.startswith('{"errors"')))


def opened(path: str) -> tuple[Script, str, list[int]]:
    """The script, its text, and the numbers of its levels among the entries."""
    script, saved = open_script(Path(path))
    return script, saved.text.replace("\r\n", "\n"), [at for at, entry in enumerate(script.entries) if entry]


def rules(folder: str) -> None:
    """A game that the official compiler refuses is left out. One that only we refuse is a difference."""
    engine, tally = Engine(folder), Counter[str]()
    for seed in range(RULE_SETS):
        text, chooser = random_game(seed), random.Random(seed)
        if engine.ask(source=text)["errors"]:
            tally["refused by the official compiler"] += 1
            continue
        try:
            script = read_script(text)
        except pcgrl.InputError as error:
            tally["different"] += 1
            print("seed", seed, error, flush=True)
            continue
        solver, grid = solver_for(script, script.levels[0])
        position, moves = solver.start(grid), ""
        while position.status == PLAYING and len(moves) < MOVES:
            move = chooser.randrange(len(script.letters))
            position, moves = solver.after(position, move), moves + script.letters[move]
        theirs = engine.ask(source=text, entry=0, moves=moves)
        if "crash" in theirs:
            tally["given up by the official engine, for looping"] += 1
            continue
        if theirs.get("is_stuck"):
            is_same = position.status not in (PLAYING, WON)
        else:
            ends = len(moves) if position.status == WON else None
            is_same = (theirs.get("board"), theirs.get("won_at")) == (names_in(solver, position), ends)
        tally["same" if is_same else "different"] += 1
        if not is_same:
            print("seed", seed, moves, flush=True)
    record("puzzlescript", "rules", dict(tally))


def fewest(folder: str, *games: str) -> None:
    engine, tally = Engine(folder), Counter[str]()
    for game in games:
        try:
            script, text, entries = opened(game)
        except pcgrl.InputError as error:
            tally["games of chance or the clock" if re.search("chance|clock", str(error)) else "games refused"] += 1
            continue
        tally["games"] += 1
        for entry in entries[:SPEED_LEVELS]:
            theirs = engine.ask(source=text, entry=entry, states=FEWEST_BUDGET)
            if theirs.get("fewest") is not None or theirs.get("complete"):
                solver, grid = solver_for(script, script.entries[entry], "shortest", 100 * FEWEST_BUDGET)
                solver.solve(grid)
                ours = len(solver.solution) if solver.is_won else None if solver.is_complete else "unknown"
                tally["same" if ours == theirs["fewest"] else "unknown" if ours == "unknown" else "different"] += 1
                if ours != theirs["fewest"]:
                    print(game, entry, ours, theirs["fewest"], flush=True)
    record("puzzlescript", "fewest", dict(tally))


def speed(folder: str, *games: str) -> None:
    """Both run the same search of a few levels, spread over the game, after the same search has warmed them up."""
    engine, ratios = Engine(folder), {}
    for game in games:
        (script, text, entries), tried, theirs, ours = opened(game), 0, 0.0, 0.0
        for entry in entries[:: max(1, len(entries) // SPEED_LEVELS)][:SPEED_LEVELS]:
            answer = engine.ask(source=text, entry=entry, states=SPEED_BUDGET, warm_up=WARM_UP)
            solver, grid = solver_for(script, script.entries[entry], "shortest", SPEED_BUDGET)
            solver.solve(grid)
            search, started = solve_level.bind(solver.machine), time.thread_time()
            search()
            ours, theirs, tried = (
                ours + time.thread_time() - started,
                theirs + answer["seconds"],
                tried + answer["tried"],
            )
        ratios[Path(game).stem] = {
            "official": round(tried / theirs),
            "ours": round(tried / ours),
            "ratio": round(theirs / ours, 1),
        }
    every = [result["ratio"] for result in ratios.values()]
    record("puzzlescript", "speed", {"median": statistics.median(every), "worst": min(every), "games": ratios})


def solved(*games: str) -> None:
    """Each search has a CPU second of its own."""
    result: dict[str, Counter[str]] = {}
    for game in games:
        script, _, entries = opened(game)
        result[Path(game).stem] = tally = Counter(levels=len(entries))
        for entry in entries if script.can_be_won else ():
            outcomes = (_outcome(script, entry, mode) for mode in ("shortest", "guided"))
            names = zip(("fewest moves", "some solution"), outcomes, strict=True)
            tally[next((name if won else "unsolvable" for name, won in names if won is not None), "unknown")] += 1
    record("puzzlescript", "solved", {"all": sum(result.values(), Counter[str]()), "games": result})


def _outcome(script: Script, entry: int, mode: str) -> bool | None:
    for budget in SOLVED_BUDGETS:
        solver, grid = solver_for(script, script.entries[entry], mode, budget)
        solver.start(grid)
        search, started = solve_level.bind(solver.machine), time.thread_time()
        search()
        if time.thread_time() - started > 1:
            return None
        if solver.is_won or solver.is_complete:
            return solver.is_won
    return None


def generate(folder: str, lengths: str, *games: str) -> None:
    engine, known = Engine(folder), [json.loads(line) for line in Path(lengths).read_text().splitlines()]
    for game in games:
        out, spec = RUNS / "puzzlescript" / Path(game).name, load_game(game)
        own = [line["fewest_moves"] for line in known if line["game"] == Path(game).name]
        ends = own or spec.metrics[-1].control_range
        assert isinstance(ends, list | tuple)
        command = ["generate", "--game", game, "--ramp", f"sol-length={min(ends)}..{max(ends)}", "-n", str(LEVELS)]
        out.unlink(missing_ok=True)
        timing = timed_command([*command, "--json", "--out", str(out), "--overwrite"], may_fall_short=True)
        levels = [json.loads(line) for line in STDOUT.read_text().splitlines()]
        result = {"ramp": [min(ends), max(ends)], "seconds": timing["seconds"], "cpu_seconds": timing["cpu_seconds"]}
        record("puzzlescript", f"generate/{Path(game).stem}", result | _judged(engine, game, out, levels))


def _judged(engine: Engine, game: str, out: Path, levels: list[dict[str, Any]]) -> dict[str, int]:
    """How many levels the official engine wins by their solutions, as they stand in the written file."""
    if not levels:
        return {"levels": 0}
    (script, text, entries), tally = opened(str(out)), Counter(levels=len(levels), won=0, copies=0, won_by_walking=0)
    grids = [np.array([list(fold(row)) for row in level.rows]) for level in opened(game)[0].levels]
    for entry, drawn, level in zip(entries[-len(levels) :], script.levels[-len(levels) :], levels, strict=True):
        tally["won"] += engine.ask(source=text, entry=entry, moves=level["solution"])["won_at"] == len(
            level["solution"]
        )
        ours = np.array([list(fold(row)) for row in drawn.rows])
        tally["copies"] += any(np.array_equal(ours, image) for grid in grids for image in turns_and_mirrors(grid))
        tally["won_by_walking"] += level["metrics"]["won-by-walking"]
    return dict(tally)


def learning(*games: str) -> None:
    for game in games:
        name = Path(game).stem
        run = RUNS / f"puzzlescript-{name}"
        timing = timed_command(["train", "--game", game, "--threads", "1", "--run", str(run), "--overwrite"])
        record("puzzlescript", f"learning/{name}", {"cpu_seconds": timing["cpu_seconds"]} | COST_TERMS)
        for data in pcgrl.evaluate(run, baselines="blind,search", out=RUNS / "suites" / name, **COST_TERMS):
            record("puzzlescript", f"learning/{name}/{data.agent}", {"aids": data.aids} | result_of(data))


if __name__ == "__main__":
    parts: dict[str, Any] = {part.__name__: part for part in (rules, fewest, speed, solved, generate, learning)}
    if sys.argv[1:2] and sys.argv[1] in parts:
        parts[sys.argv[1]](*sys.argv[2:])
    else:
        raise SystemExit(__doc__)
