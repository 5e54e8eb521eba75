"""What runs, sweeps and evaluations scored, grouped into trials.

Only JSON and CSV files are read, so neither checkpoints nor a game's plugins need be at hand.
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.experiments.compare.baselines import Baseline, baseline_rows
from pcgrl.experiments.compare.scored import COMPARED_SCORES, COSTS, Scored, read_scored, score_files
from pcgrl.experiments.compare.sources import find_sources
from pcgrl.experiments.sweep.jobs import read_outcome
from pcgrl.experiments.sweep.labels import Label, label_of, trial_name
from pcgrl.experiments.sweep.manifest import BASELINES_FOLDER, Manifest, run_folder
from pcgrl.experiments.sweep.spec import MAX_RUNS, SHAPING_SETTINGS, shapes
from pcgrl.files import PathLike
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.settings import TrainSettings, has_reached

INCIDENTAL = {"seed", "experiment_id", "device", "threads", "checkpoint_every", "keep_every", "eval_every"}
"""Runs that differ only in these belong to one trial."""

log = logging.getLogger("pcgrl")


@dataclass
class RunResult:
    """One seed of a trial: a run, or a method's evaluations in one folder, which have no settings and no curve."""

    folder: Path
    candidates: list[Scored]
    settings: dict[str, Any] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)
    game: dict[str, Any] = field(default_factory=dict)
    curve: list[dict[str, float]] = field(default_factory=list)
    is_finished: bool = True
    chosen: list[Scored] = field(default_factory=list)
    """The evaluation that it is ranked by: one, or one for each case of a suite."""

    @property
    def scored(self) -> Scored | None:
        return self.chosen[0] if self.chosen else None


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
    baselines: list[Baseline] = field(default_factory=list)
    sweeps: dict[Path, Manifest] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)
    """Each folder or file that could not be used, and why."""
    warnings: list[str] = field(default_factory=list)

    @property
    def runs(self) -> list[RunResult]:
        return [run for trial in self.trials for run in trial.runs]

    @property
    def evaluations(self) -> list[Scored]:
        """All that are ranked, the baselines' too."""
        return [one for run in self.runs for one in run.chosen] + [one for row in self.baselines for one in row.scored]

    @property
    def attained(self) -> list[str]:
        """The attained scores that every evaluation has, and by which they can therefore be ranked."""
        each = [one.attained for one in self.evaluations] or [()]
        return [name for name in each[0] if all(name in names for names in each)]

    def by_case(self) -> dict[str, "Results"]:
        """These results split by the cases of their suite. With one case or no suite, the only key is ""."""
        evaluations = [run.chosen for run in self.runs] or [[one for row in self.baselines for one in row.scored]]
        cases = sorted(
            {one.case for chosen in evaluations if len(chosen) > 1 for one in chosen if one.terms["suite"]},
            key=_numbers_in_order,
        )
        return {case: self._only(case, cases) for case in cases} if len(cases) > 1 else {"": self}

    def _only(self, case: str, cases: Sequence[str]) -> "Results":
        def belongs(one: Scored) -> bool:
            """An evaluation that fits no case is ranked in the first, with a warning about its terms."""
            return case == (one.case if one.case in cases else cases[0])

        trials = [
            replace(trial, runs=[replace(run, chosen=list(filter(belongs, run.chosen))) for run in trial.runs])
            for trial in self.trials
        ]
        return replace(self, trials=trials, baselines=[row for row in self.baselines if belongs(row.scored[0])])


def _numbers_in_order(text: str) -> list[Any]:
    """A sort key that puts 7x7 before 16x16."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", text))]


def read_results(paths: Sequence[PathLike], suite: str | None = None) -> Results:
    """Read everything under `paths`. With `suite`, only evaluations on that suite count."""
    sources = find_sources(paths)
    results = Results(sweeps=sources.sweeps, left_out=sources.left_out)
    own_baselines = [one for folder in sources.sweeps for one in _add_sweep(results, folder, suite)]
    in_sweeps = {run.folder.resolve() for run in results.runs}
    found = {
        folder: _read_scores(folder, results, suite) for folder in sources.folders if folder.resolve() not in in_sweeps
    }
    runs = [run for folder, scores in found.items() for run in _runs_in(folder, scores, results, suite)]
    if len(sources.sweeps) + bool(runs) > 1:
        _name_by_sweep(results)
    if len(every := results.runs + runs) > MAX_RUNS:
        raise InputError(f"Those are {len(every):,} runs, and a comparison takes up to {MAX_RUNS:,}.")
    _choose_evaluations(every)
    results.trials += _grouped(runs)
    _add_baselines(results, own_baselines, found, suite)
    return results


def _add_sweep(results: Results, folder: Path, suite: str | None) -> list[Scored]:
    """Add a sweep's trials to `results`, and return the evaluations of its baselines."""
    manifest = results.sweeps[folder]
    if manifest.dev:
        results.warnings.append("These are --dev runs, too short for their scores to mean anything.")
    baselines = []
    for record in manifest.trials:
        trial = TrialResult(trial_name(record.labels), record.labels, [], record.pruned)
        for seed in manifest.seeds:
            path = run_folder(folder, record.labels, seed)
            run = _read_run(path, results) if RunFolder(path).has_settings else None
            if run:
                outcome = read_outcome(path)
                scores = _read_scores(path, results, suite)
                run.candidates = [one for one in scores if one.agent == "policy" and not one.is_ablation]
                if not suite:
                    own = [one for one in run.candidates if outcome and one.path.name == outcome.scores]
                    run.candidates = [one for one in run.candidates if own and _group_of(one) == _group_of(own[0])]
                trial.runs.append(run)
            if not (run and run.candidates) and not record.pruned:
                problem = f"It has no evaluation on the suite {suite}." if suite else "It failed or is unfinished."
                results.left_out.setdefault(path, f"{trial.name} has no score for seed {seed}. {problem}")
        results.trials.append(trial)
    for path in (folder / BASELINES_FOLDER / name for name in manifest.baselines):
        baselines += (scores := _read_scores(path, results, suite))
        if not scores and not suite:
            results.left_out[path] = "This baseline failed or is unfinished."
    for path in sorted(set(folder.glob("*/seed*/")) - set(manifest.job_folders(folder))):
        log.info("Passing over %s: the sweep no longer lists it.", path)
    return baselines


def _name_by_sweep(results: Results) -> None:
    names, trials = Counter(manifest.name for manifest in results.sweeps.values()), iter(results.trials)
    for folder, manifest in results.sweeps.items():
        for _, trial in zip(manifest.trials, trials, strict=False):
            trial.name = f"{manifest.name if names[manifest.name] == 1 else folder}: {trial.name}"


def _read_scores(folder: Path, results: Results, suite: str | None) -> list[Scored]:
    found = []
    for path in score_files(folder):
        try:
            found.append(read_scored(path))
        except InputError as error:
            results.left_out[path] = str(error)
    return [one for one in found if suite in (None, one.terms["suite"])]


def _read_run(folder: Path, results: Results) -> RunResult | None:
    files = RunFolder(folder)
    try:
        table = files.read_table()
        settings, curve = TrainSettings.parse(table["settings"], files.settings_file), files.evaluation_log.rows()
    except InputError as error:
        results.left_out[folder] = str(error)
        return None
    is_finished = files.is_shipped or (
        bool(curve) and (curve[-1]["frames"] >= (settings.frames or 0) or has_reached(curve[-1], settings.stop_at))
    )
    given = list(map(str, table["given"]))
    # Seeds of one trial may have been trained before and after the game's file gained these.
    game = {key: value for key, value in table["game"].items() if key not in ("suites", "symbols", "optional_metrics")}
    return RunResult(folder, [], settings.model_dump(mode="json"), given, game, curve, is_finished)


def _runs_in(folder: Path, scores: Sequence[Scored], results: Results, suite: str | None) -> list[RunResult]:
    """The folder's own run, if it has one, and each other agent that was evaluated into it."""
    is_run, methods = RunFolder(folder).has_settings, dict[tuple[str, str], RunResult]()
    run = _read_run(folder, results) if is_run else None
    for one in scores:
        if is_run and one.agent == "policy" and not one.is_ablation:
            if run:
                run.candidates.append(one)
        elif not one.is_baseline:
            methods.setdefault((one.agent, one.name or one.run), RunResult(folder, [])).candidates.append(one)
    if run and not run.candidates and run.curve and not suite:
        run.candidates = [_from_training(run)]
    if (run and not run.candidates) or (suite and not is_run and not scores):
        problem = f"on the suite {suite}" if suite else "yet: train it on, or run `pcgrl evaluate`"
        results.left_out[folder] = f"It has no evaluation {problem}."
    return [run, *methods.values()] if run else list(methods.values())


def _from_training(run: RunResult) -> Scored:
    """Training's last evaluation, which stands in for a run that has no other."""
    last = run.curve[-1]
    shared = ("rules", "width", "height", "controls", "control_ranges", "targets", "weights", "max_steps")
    terms = {"evaluated by": "training", "game": run.game.get("name"), "levels": run.settings["eval_episodes"]}
    terms |= {name: run.settings[name] for name in (*shared, "change_percentage", "solver_budget")} | {"suite": None}
    scores = {name: last[name] if 0 <= last.get(name, -1) <= 1 else None for name in COMPARED_SCORES}
    costs = {name: last[name] if last.get(name, -1) >= 0 else None for name in COSTS}
    return Scored(run.folder, "latest", int(last["frames"]), terms, scores, costs)


def _choose_evaluations(runs: Sequence[RunResult]) -> None:
    """Choose each run's evaluation: the one whose terms most runs share, and among those the newest."""

    def kind(evaluation: Sequence[Scored]) -> tuple[Any, ...]:
        return evaluation[0].checkpoint == "best", *sorted(one.key for one in evaluation)

    offers = [{kind(evaluation): evaluation for evaluation in _evaluations(run.candidates)} for run in runs]
    shared, newest = Counter(key for offer in offers for key in offer), dict[tuple[Any, ...], float]()
    for key, evaluation in (pair for offer in offers for pair in offer.items()):
        newest[key] = max(newest.get(key, 0), *(one.path.stat().st_mtime for one in evaluation))
    for run, offer in zip(runs, offers, strict=True):
        run.chosen = offer[max(offer, key=lambda key: (shared[key], newest[key]))] if offer else []


def _evaluations(candidates: Sequence[Scored]) -> list[list[Scored]]:
    """Group the scores into evaluations, oldest first. Where a case was evaluated twice, the newer counts."""
    groups: dict[str, dict[str, Scored]] = {}
    for one in sorted(candidates, key=lambda one: one.path.stat().st_mtime):
        groups.setdefault(_group_of(one), {})[one.case] = one
    return [list(cases.values()) for cases in groups.values()]


def _group_of(one: Scored) -> str:
    """A key that the cases of one suite share. Any other file has a key of its own."""
    if not one.terms["suite"]:
        return str(one.path)
    return json.dumps([one.checkpoint, one.name, one.terms["suite"], one.terms["suite_version"], one.suite_changes])


def _grouped(runs: Sequence[RunResult]) -> list[TrialResult]:
    """Group runs into trials: by the name that they were evaluated under, or else by their settings."""
    given = {run.scored.name for run in runs if run.scored and run.scored.is_named}
    by_name, by_settings = dict[str, list[RunResult]](), dict[str, list[RunResult]]()
    for run in runs:
        name = (run.scored.name or run.scored.run) if run.scored else None
        if name is not None and (name in given or not run.settings):
            # Every trial of a sweep has a run called seed0.
            is_vague = name not in given and re.fullmatch(r"seed\d+|external|levels", name)
            by_name.setdefault(str(run.folder) if is_vague else name, []).append(run)
        else:
            defining = {name: value for name, value in run.settings.items() if name not in INCIDENTAL}
            by_settings.setdefault(
                json.dumps([defining | {"game": None, "preset": None}, run.game], sort_keys=True), []
            ).append(run)
    firsts = [group[0] for group in by_settings.values()]
    chosen = {name for run in runs for name in run.given} - INCIDENTAL
    varied = [name for name in TrainSettings.model_fields if name in chosen]
    varied = [name for name in varied if any(run.settings[name] != firsts[0].settings[name] for run in firsts)]
    labels = [{name: label_of(run.settings[name]) for name in varied} for run in firsts]
    names = [trial_name(own) if own else str(run.game.get("name")) for own, run in zip(labels, firsts, strict=True)]
    counts = Counter([*names, *by_name])
    return [
        TrialResult(name if counts[name] == 1 else f"{name} ({group[0].folder})", own, group)
        for name, own, group in zip(names, labels, by_settings.values(), strict=True)
    ] + [TrialResult(name, {}, group) for name, group in by_name.items()]


def _add_baselines(results: Results, own: list[Scored], found: dict[Path, list[Scored]], suite: str | None) -> None:
    """Add the sweeps' own baselines, and any others that were evaluated on the same terms as some run."""
    used = {one.key for run in results.runs for one in run.chosen}
    by_folder = {folder: [one for one in scores if one.is_baseline] for folder, scores in found.items()}
    for run in results.runs:
        folders = {run.folder}
        if run.folder in found:
            # Where `pcgrl evaluate --agent` writes when it is given no run.
            folders.add(run.folder.parent / f"{run.game.get('name')}_baselines")
        for folder in folders - by_folder.keys():
            by_folder[folder] = [one for one in _read_scores(folder, results, suite) if one.is_baseline]
    owners = {run.folder: trial for trial in results.trials for run in trial.runs}
    usable = [(one, "") for one in own]
    for folder, scores in sorted(by_folder.items()):
        matching = [one for one in scores if one.key in used or not results.trials]
        usable += [(one, _owner_label(one.agent, owners.get(folder))) for one in matching]
        if scores and not matching:
            problem = "No run or method was evaluated on the terms of its baselines."
            if folder in found and folder not in owners:
                results.left_out.setdefault(folder, problem)
            else:
                results.warnings.append(f"Leaving out the baselines in {folder}. {problem}")
    results.baselines = baseline_rows(usable)


def _owner_label(agent: str, trial: TrialResult | None) -> str:
    """What to call this trial's untrained or blind agent, beside those of other trials."""
    if trial is None or agent not in SHAPING_SETTINGS:
        return ""
    if not trial.labels:
        return trial.name
    settings = {name for name in trial.labels if name.partition(".")[0] in TrainSettings.model_fields}
    labels = {name: label for name, label in trial.labels.items() if name not in settings or shapes(agent, name)}
    return trial_name(labels) if labels else ""
