"""Finding runs, sweeps and baselines on disk, and reading what they scored.

Only JSON and CSV files are read, so neither checkpoints nor a game's plugins need be at hand.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.eval.data import EVAL_FORMAT_VERSION
from pcgrl.experiments.sweep.jobs import read_outcome
from pcgrl.experiments.sweep.manifest import BASELINES, MANIFEST, Manifest, read_manifest, run_folder
from pcgrl.experiments.sweep.spec import MAX_RUNS, Label, label_of, trial_name
from pcgrl.files import PathLike, read_table
from pcgrl.runs.folder import EVAL, RUNS, SETTINGS
from pcgrl.runs.score_logs import evaluations
from pcgrl.runs.settings import RUN_FORMAT_VERSION, SCORES, TrainSettings, has_reached
from pcgrl.validation import check_format_version

BASELINE_AGENTS = ("random", "greedy", "search")
INCIDENTAL = {"seed", "experiment_id", "device", "threads", "checkpoint_every", "keep_every", "eval_every"}
"""Runs that differ only in these belong to one trial."""
MAX_DEPTH = 4
_TERMS: tuple[str, ...] = ("game", "game_digest", "rules", "width", "height", "controls", "control_ranges", "bins")
_TERMS += ("overrides", "fixed_targets", "maps", "trials", "levels", "seed")
_TRAINING = {"evaluated by": "training"}


class Scored(NamedTuple):
    path: Path
    checkpoint: str
    frames: int
    terms: dict[str, Any]
    scores: dict[str, float | None]

    @property
    def key(self) -> str:
        return json.dumps(self.terms, sort_keys=True)


@dataclass
class RunResult:
    folder: Path
    settings: dict[str, Any]
    given: list[str]
    game: dict[str, Any]
    curve: list[dict[str, float]]
    is_finished: bool
    candidates: list[Scored]
    scored: Scored | None = None


@dataclass
class TrialResult:
    name: str
    labels: dict[str, Label]
    runs: list[RunResult]
    pruned: bool = False

    @property
    def scored(self) -> list[Scored]:
        return [run.scored for run in self.runs if run.scored]


@dataclass
class Results:
    trials: list[TrialResult] = field(default_factory=list)
    baselines: list[Scored] = field(default_factory=list)
    sweeps: dict[Path, Manifest] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def runs(self) -> list[RunResult]:
        return [run for trial in self.trials for run in trial.runs]


def read_results(paths: Sequence[PathLike]) -> Results:
    results, found = Results(), _find_all(paths)
    sweeps = [folder for folder in found if (folder / MANIFEST).exists()]
    for folder in sweeps:
        _add_sweep(results, folder)
    alone = [folder for folder in found if folder not in sweeps]
    in_sweeps = {run.folder.resolve() for run in results.runs}
    runs = [
        run
        for folder in alone
        if (folder / SETTINGS).exists() and folder.resolve() not in in_sweeps and (run := _read_run(folder, results))
    ]
    if len(sweeps) + bool(runs) > 1:
        _name_by_sweep(results)
    results.trials += _grouped(runs)
    if len(results.runs) > MAX_RUNS:
        raise InputError(f"Those are {len(results.runs):,} runs, and a comparison takes up to {MAX_RUNS:,}.")
    _choose_evaluations(results)
    # Where `pcgrl evaluate --agent` writes when it is given no run.
    nearby = {run.folder.parent / f"{run.game.get('name')}_baselines" for run in runs}
    spare = [scored for folder in (*alone, *sorted(nearby)) for scored in _read_scores(folder, results, baselines=True)]
    _choose_baselines(results, spare)
    results.warnings = list(dict.fromkeys(results.warnings))
    return results


def _find_all(paths: Sequence[PathLike]) -> list[Path]:
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        path = path if path.exists() or not (RUNS / path).exists() else RUNS / path
        if not (inside := list(_find(path, 0))):
            problem = "it holds none" if path.is_dir() else "there is no such folder"
            raise InputError(f"{path} is not a run or a sweep: {problem}. Give folders made by train or sweep.")
        found |= {folder.resolve(): folder for folder in inside}
    return list(found.values())


def _find(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / MANIFEST).is_file():
        if not (depth and read_manifest(folder).dev):
            yield folder
    elif (folder / SETTINGS).is_file() or any((folder / EVAL).glob("*_scores.json")):
        yield folder
    elif depth < MAX_DEPTH:
        for child in sorted(folder.glob("[!.]*/")):
            yield from _find(child, depth + 1)


def _add_sweep(results: Results, folder: Path) -> None:
    manifest = results.sweeps[folder] = read_manifest(folder)
    if manifest.dev:
        results.warnings.append("These are --dev runs, too short for their scores to mean anything.")
    for record in manifest.trials:
        trial = TrialResult(trial_name(record.labels), record.labels, [], record.pruned)
        missing = []
        for seed in manifest.seeds:
            path = run_folder(folder, record.labels, seed)
            run = _read_run(path, results) if (path / SETTINGS).exists() else None
            if run:
                outcome = read_outcome(path)
                run.candidates = [found for found in run.candidates if outcome and found.path.name == outcome.scores]
                trial.runs.append(run)
            if not (run and run.candidates) and not record.pruned:
                missing.append(str(seed))
        if missing:
            results.warnings.append(f"{trial.name} has no score for seed {', '.join(missing)}: failed or unfinished.")
        results.trials.append(trial)
    for name in manifest.baselines:
        results.baselines += _read_scores(folder / BASELINES / name, results, baselines=True)


def _name_by_sweep(results: Results) -> None:
    names, trials = Counter(manifest.name for manifest in results.sweeps.values()), iter(results.trials)
    for folder, manifest in results.sweeps.items():
        for _, trial in zip(manifest.trials, trials, strict=False):
            trial.name = f"{manifest.name if names[manifest.name] == 1 else folder}: {trial.name}"


def _read_run(folder: Path, results: Results) -> RunResult | None:
    path = folder / SETTINGS
    try:
        table = read_table(path)
        check_format_version(table.get("format_version"), RUN_FORMAT_VERSION, path)
        settings, given, game = table.get("settings"), table.get("given"), table.get("game")
        if not (isinstance(settings, dict) and isinstance(given, list) and isinstance(game, dict)):
            raise InputError(f"{path} is damaged: it holds no settings.")
        parsed, curve = TrainSettings.parse(settings, path), evaluations(folder)
    except InputError as error:
        results.warnings.append(f"Leaving out {folder}. {error}")
        return None
    is_finished = bool(curve) and (
        curve[-1]["frames"] >= (parsed.frames or 0) or has_reached(curve[-1], parsed.stop_at)
    )
    candidates = _read_scores(folder, results, baselines=False)
    return RunResult(
        folder, parsed.model_dump(mode="json"), list(map(str, given)), game, curve, is_finished, candidates
    )


def _read_scores(folder: Path, results: Results, baselines: bool) -> list[Scored]:
    found = []
    for path in sorted((folder / EVAL).glob("*_scores.json")):
        try:
            table = read_table(path)
            check_format_version(table.get("format_version"), EVAL_FORMAT_VERSION, path)
            scores = {name: None if table["scores"][name] is None else float(table["scores"][name]) for name in SCORES}
            if not all(score is None or 0 <= score <= 1 for score in scores.values()):
                raise ValueError
            terms = {name: table.get(name) for name in _TERMS}
            scored = Scored(path, str(table["checkpoint"]), int(table["frames"]), terms, scores)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            problem = error if isinstance(error, InputError) else "It is damaged."
            results.warnings.append(f"Leaving out {path}. {problem}")
            continue
        if (scored.checkpoint in BASELINE_AGENTS) == baselines:
            found.append(scored)
    return found


def _grouped(runs: Sequence[RunResult]) -> list[TrialResult]:
    """Trials are named by the settings that tell them apart. One with no evaluation has that of its training."""
    groups: dict[str, list[RunResult]] = {}
    for run in runs:
        defining = {name: value for name, value in run.settings.items() if name not in INCIDENTAL}
        groups.setdefault(json.dumps([defining | {"game": None}, run.game], sort_keys=True), []).append(run)
        if run.curve and not run.candidates:
            run.candidates = [_from_training(run)]
    firsts = [group[0] for group in groups.values()]
    chosen = {name for run in runs for name in run.given} - INCIDENTAL
    varied = [name for name in TrainSettings.model_fields if name in chosen]
    varied = [name for name in varied if any(run.settings[name] != firsts[0].settings[name] for run in firsts)]
    labels = [{name: label_of(run.settings[name]) for name in varied} for run in firsts]
    names = [trial_name(own) if own else str(run.game.get("name")) for own, run in zip(labels, firsts, strict=True)]
    counts = Counter(names)
    return [
        TrialResult(name if counts[name] == 1 else f"{name} ({group[0].folder})", own, group)
        for name, own, group in zip(names, labels, groups.values(), strict=True)
    ]


def _from_training(run: RunResult) -> Scored:
    last = run.curve[-1]
    shared = ("rules", "width", "height", "controls", "control_ranges", "targets", "weights", "max_steps")
    terms = _TRAINING | {"game": run.game.get("name"), "levels": run.settings["eval_episodes"]}
    terms |= {name: run.settings[name] for name in (*shared, "change_percentage", "solver_budget")}
    scores = {name: last[name] if 0 <= last.get(name, -1) <= 1 else None for name in SCORES}
    return Scored(run.folder, "latest", int(last["frames"]), terms, scores)


def _choose_evaluations(results: Results) -> None:
    """Of a run's several evaluations, the one whose terms most runs share, and then the newest."""

    def kind(scored: Scored) -> tuple[str, bool]:
        return scored.key, scored.checkpoint == "best"

    shared, newest = Counter[tuple[str, bool]](), dict[tuple[str, bool], float]()
    for scored in (scored for run in results.runs for scored in run.candidates):
        shared[kind(scored)] += 1
        newest[kind(scored)] = max(newest.get(kind(scored), 0), scored.path.stat().st_mtime)
    for run in results.runs:
        run.scored = max(run.candidates, key=lambda scored: (shared[kind(scored)], newest[kind(scored)]), default=None)


def _choose_baselines(results: Results, spare: Sequence[Scored]) -> None:
    """One row for each agent and set of terms. Those met in passing count only on terms that a run has."""
    used = {run.scored.key for run in results.runs if run.scored}
    matching = [scored for scored in spare if scored.key in used]
    chosen: dict[tuple[str, str], Scored] = {}
    for scored in (*results.baselines, *matching):
        chosen.setdefault((scored.checkpoint, scored.key), scored)
    results.baselines = list(chosen.values())
    if spare and not matching:
        results.warnings.append(f"Leaving out the baselines such as {spare[0].path}: no run has the same terms.")
