"""Sweeping a policy over a grid of targets, or over the game's fixed ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, overload

from pcgrl.eval.data import EvalData
from pcgrl.eval.history import evaluate_kept
from pcgrl.eval.outputs import save_with_outputs
from pcgrl.eval.plans import plan_evaluation
from pcgrl.files import PathLike
from pcgrl.progress import Progress
from pcgrl.runs.folder import EVAL
from pcgrl.runs.run import Run, as_run, kept_of


@overload
def evaluate(run: Run | PathLike | None = None, *, checkpoints: None = None, **options: Any) -> EvalData: ...
@overload
def evaluate(
    run: Run | PathLike | None = None, *, checkpoints: str | int | tuple[int, int], **options: Any
) -> list[EvalData]: ...
def evaluate(  # type: ignore[misc]
    run: Run | PathLike | None = None,
    *,
    fix_trgs: bool = False,
    eval_controls: Sequence[str] | None = None,
    bins: int | Sequence[int] | None = None,
    maps: int | None = None,
    trials: int = 1,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    control_ranges: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    checkpoints: str | int | tuple[int, int] | None = None,
    out: PathLike | None = None,
    progress: bool = False,
) -> EvalData | list[EvalData]:
    """Evaluate a run, and write the figures, scores, report and EvalData into `out` or the run's eval/.

    Every cell of the grid gets the same `maps` start maps, `trials` times each. Metrics that are not swept keep
    their fixed targets, unless `targets` gives others.

    With `checkpoints` ("all", or a range of frames) it returns a list, with one for each numbered checkpoint.
    """
    run = as_run(run)
    plan = plan_evaluation(
        run,
        fix_trgs=fix_trgs,
        eval_controls=eval_controls,
        bins=bins,
        maps=maps,
        trials=trials,
        targets=targets,
        control_ranges=control_ranges,
        seed=seed,
        width=width,
        height=height,
    )
    folder = run.path / EVAL if out is None else Path(out)
    if checkpoints is not None:
        return evaluate_kept(run, kept_of(run, checkpoints), plan, folder, progress)
    with Progress("Evaluating", progress) as bar:
        data = plan.carry_out(run, bar.update)
    save_with_outputs(data, folder, plan.stem)
    return data
