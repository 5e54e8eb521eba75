"""The Optuna study of a sweep's [search] table, which chooses the trials and prunes the poor ones.

A study is built afresh from the runs on disk for each question, so the answers depend neither on the order in which
runs ended nor on whether the sweep was interrupted.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from pcgrl.experiments.sweep.labels import Label
from pcgrl.experiments.sweep.spec import Axis, SweepSpec

RUNGS = (0.25, 0.5)
"""The shares of its frames after which a trial may be stopped."""
GUIDED_DRAWS, RANDOM_DRAWS = 5, 200
LEAST_TO_JUDGE_BY = 2


class StudyResult(NamedTuple):
    labels: dict[str, Label]
    at_rungs: dict[int, float]
    score: float | None
    """None for a trial that was stopped early."""


def proposals(spec: SweepSpec, number: int, results: Sequence[StudyResult]) -> Iterator[dict[str, Label]]:
    """Candidate labels for trial `number`: first the TPE sampler's, and then random ones in case those cannot run."""
    from optuna.samplers import RandomSampler, TPESampler

    assert spec.study
    seed = int(np.random.SeedSequence([spec.study.seed, number]).generate_state(1)[0])
    guided = TPESampler(seed=seed, n_startup_trials=min(10, max(2, spec.study.trials // 4)))
    for sampler, draws in ((guided, GUIDED_DRAWS), (RandomSampler(seed), RANDOM_DRAWS)):
        for _ in range(draws):
            with _study(spec, results, sampler) as study:
                chosen = study.ask(_distributions(spec)).params
            yield {axis.name: _rounded(axis, chosen[axis.name]) for axis in spec.axes}


def is_poor(spec: SweepSpec, at_rungs: dict[int, float], results: Sequence[StudyResult]) -> bool:
    """Whether a trial's best score so far is below the median that finished trials had at the same rung."""
    with _study(spec, results) as study:
        trial = study.ask()
        for rung, score in at_rungs.items():
            trial.report(score, rung)
        return bool(trial.should_prune())


@contextmanager
def _study(spec: SweepSpec, results: Sequence[StudyResult], sampler: Any = None) -> Iterator[Any]:
    import optuna

    verbosity, states = optuna.logging.get_verbosity(), optuna.trial.TrialState
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        pruner = optuna.pruners.MedianPruner(n_startup_trials=LEAST_TO_JUDGE_BY)
        study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        study.add_trials(
            optuna.trial.create_trial(
                state=states.PRUNED if result.score is None else states.COMPLETE,
                value=result.score,
                params=result.labels,
                distributions=_distributions(spec),
                intermediate_values=result.at_rungs,
            )
            for result in results
        )
        yield study
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distributions(spec: SweepSpec) -> dict[str, Any]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def distribution(axis: Axis) -> Any:
        if axis.range is None:
            return CategoricalDistribution(axis.labels)
        kind: Any = IntDistribution if type(axis.labels[0]) is int else FloatDistribution
        return kind(*axis.labels, log=axis.range.log)

    return {axis.name: distribution(axis) for axis in spec.axes}


def _rounded(axis: Axis, value: Label) -> Label:
    """A drawn float to four digits, which keeps names and tables short."""
    if axis.range is None or not isinstance(value, float):
        return value
    return min(axis.range.high, max(axis.range.low, float(f"{value:.4g}")))
