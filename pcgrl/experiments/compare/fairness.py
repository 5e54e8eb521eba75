"""Warnings about what makes a comparison unfair, and a description of how its runs were evaluated."""

from collections import Counter
from typing import Any

from pcgrl.experiments.compare.results import Results
from pcgrl.experiments.compare.scored import Scored
from pcgrl.experiments.sweep.labels import label_text
from pcgrl.levels.formats.stored import listed

LISTED = 3


def fairness_warnings(results: Results) -> list[str]:
    found = []
    folders = Counter(run.folder for run in results.runs)
    scored = {
        str(run.scored.path if folders[run.folder] > 1 else run.folder): run.scored
        for run in results.runs
        if run.scored
    }
    if not results.trials:
        scored = {row.name: row.scored[0] for row in results.baselines}
    evaluated = {name: _terms(one) for name, one in scored.items() if not _is_from_training(one)}
    trained = {name: _terms(one) for name, one in scored.items() if _is_from_training(one)}
    differences = [*_differences(evaluated), *_differences(trained)]
    if evaluated and trained:
        runs = listed(list(trained), LISTED)
        differences.append(f"{runs} had no `pcgrl evaluate`, so training's last evaluation stands in")
    if len(weights := {_weights(one): name for name, one in scored.items() if one.agent == "policy"}) > 1:
        differences.append(f"checkpoint is {' but '.join(f'{kind} in {name}' for kind, name in weights.items())}")
    if differences:
        found.append(f"The runs were not evaluated on the same terms: {'; '.join(differences)}.")
    # Evaluations on the same terms have the same attained scores, unless an earlier version wrote some of them.
    with_attained = {one.key for one in results.evaluations if one.attained}
    if lacking := [str(one.path) for one in results.evaluations if one.key in with_attained and not one.attained]:
        found.append(
            f"On target cannot be had on these terms, but {listed(lacking, LISTED)} recorded no other score "
            "to rank by. `pcgrl evaluate --vis-only --out FOLDER` adds it."
        )
    stale = [
        str(run.folder)
        for run in results.runs
        if run.scored and run.curve and run.scored.checkpoint != "best" and run.scored.frames < run.curve[-1]["frames"]
    ]
    if stale:
        found.append(f"{listed(stale, LISTED)} trained on after being evaluated. Evaluate again for the latest score.")
    if unfinished := [str(run.folder) for run in results.runs if run.scored and not run.is_finished]:
        found.append(f"{listed(unfinished, LISTED)} had not finished training.")
    for trial in results.trials:
        trained_here = [run for run in trial.runs if run.settings]
        if len({run.settings["seed"] for run in trained_here}) < len(trained_here):
            found.append(f"{trial.name} has several runs with the same seed, so its interval is too narrow.")
        if len({(one.agent, one.aids) for one in trial.scored if one.aids or one.agent != "policy"}) > 1:
            found.append(f"The evaluations named {trial.name} had different agents or aids, yet count as its seeds.")
    return found


def terms_in_words(results: Results) -> str:
    """A sentence that describes the evaluation which most runs had."""
    scored = [run.scored for run in results.runs if run.scored] or [row.scored[0] for row in results.baselines]
    key, count = Counter(one.key for one in scored).most_common(1)[0]
    first = next(one for one in scored if one.key == key)
    terms, which = first.terms, "Each run" if count == len(scored) else f"Each of {count} of the {len(scored)} runs"
    start = f"{which} made {terms['levels']} levels of {terms['game']} at {terms['width']}x{terms['height']}"
    if _is_from_training(first):
        return f"{start} in its last evaluation in training. `pcgrl evaluate` gives scores that baselines can share."
    subject = "its fixed targets" if terms["fixed_targets"] else f"a grid of {label_text(terms['controls'])} targets"
    if terms["drawn_targets"]:
        subject = f"drawn {label_text(terms['controls'])} targets"
    changed = f", with other {' and '.join(first.suite_changes)}" if first.suite_changes else ""
    suite = f" (the suite {terms['suite']}, version {terms['suite_version']}{changed})" if terms["suite"] else ""
    if first.agent == "levels":
        return f"{start} over {subject}{suite}. They were read from files."
    weights = ""
    if first.agent == "policy":
        weights = "its best weights, " if first.checkpoint == "best" else "its last weights, "
    # The search's default is far above a game's steps, which its score would otherwise hide.
    tries = {one.tries for row in results.baselines for one in row.scored if one.tries}
    search = f" The search had up to {max(tries):,} tries a level." if tries else ""
    return f"{start} over {subject}{suite}, with {weights}seed {terms['seed']} and one rollout a level.{search}"


def _is_from_training(scored: Scored) -> bool:
    return "evaluated by" in scored.terms


def _terms(scored: Scored) -> dict[str, Any]:
    terms = dict(scored.terms)
    overrides = terms.pop("overrides", None)
    return terms | (overrides if isinstance(overrides, dict) else {})


def _weights(scored: Scored) -> str:
    return "latest" if scored.checkpoint in ("previous", "shipped") else scored.checkpoint


def _differences(terms_by_run: dict[str, dict[str, Any]]) -> list[str]:
    found = []
    for term in dict.fromkeys(name for terms in terms_by_run.values() for name in terms):
        runs_by_value: dict[str, list[str]] = {}
        for run, terms in terms_by_run.items():
            runs_by_value.setdefault(label_text(terms.get(term)), []).append(run)
        if len(runs_by_value) > 1:
            values = [f"{value} in {listed(runs, 1)}" for value, runs in runs_by_value.items()]
            more = " and so on" if len(values) > LISTED else ""
            found.append(f"{term} is {' but '.join(values[:LISTED])}{more}")
    return found
