"""The training loop: update, log, evaluate, save."""

import json
import logging
import math
import shlex
import time
from contextlib import ExitStack
from pathlib import Path

from pydantic import BaseModel

from pcgrl.errors import InputError
from pcgrl.eval.mosaics import levels_sheet
from pcgrl.eval.scenes import Scene, Snapshot
from pcgrl.eval.scores import mean_scores
from pcgrl.eval.viewer import Viewer
from pcgrl.files import writing
from pcgrl.games import plugins
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.policies.agents import policy_agent
from pcgrl.progress import Progress
from pcgrl.runs import checkpoints
from pcgrl.runs.checkpoints import BEST, LATEST, prefixed, without_prefix, write_checkpoint
from pcgrl.runs.folder import CHECKPOINTS, EVAL_CSV, RUNS, TRAIN_CSV, RunSpec
from pcgrl.runs.settings import SCORES, has_reached
from pcgrl.stop_request import Stopped, StopRequest
from pcgrl.training.datasets import Examples
from pcgrl.training.imitation import clone
from pcgrl.training.learner import Learner
from pcgrl.training.logs import RunLogs

EVAL_SEED = 1_000_003
# On large maps, whole episodes would take longer than the training between two evaluations.
MAX_EVAL_STEPS = 10_000
# Decides between checkpoints that all meet their targets: long training drifts toward emptier maps.
DIVERSITY_WEIGHT = 0.1
SECONDS_BETWEEN_SCENES = 0.15

log = logging.getLogger("pcgrl")


class Record(BaseModel):
    """What a checkpoint says besides its arrays."""

    frames: int = 0
    seconds: float = 0
    evaluated_at: int = 0
    best_frames: int = 0
    best_score: float = -1
    scores: dict[str, float] = {}
    """Of the last evaluation."""
    event_sizes: dict[str, int] = {}


class TrainingLoop:
    def __init__(self, folder: Path, spec: RunSpec, learner: Learner, stop: StopRequest) -> None:
        """Restores `learner` from the folder's checkpoint, if it has one. Writes nothing."""
        self._folder, self._settings, self._task, self._learner, self._stop = (
            folder,
            spec.settings,
            spec.task,
            learner,
            stop,
        )
        self._eval_task = headline_task(self._task).changed(max_steps=min(self._task.max_steps, MAX_EVAL_STEPS))
        self._checkpoints = folder / CHECKPOINTS
        self._record = Record()
        self._best: checkpoints.Arrays = {}
        self._resumed_from: Path | None = None
        self._viewer: Viewer | None = None
        self._shown_at = 0.0
        if checkpoints.has_checkpoint(self._checkpoints):
            checkpoint = checkpoints.read_latest(self._checkpoints)
            try:
                learner.restore(checkpoint.arrays)
                self._record = Record.model_validate(checkpoint.record)
            except (ValueError, KeyError, RuntimeError) as error:
                raise InputError(f"Cannot resume from {checkpoint.path}: {error}.") from None
            self._best, self._resumed_from = without_prefix("best", checkpoint.arrays), checkpoint.path

    @property
    def is_finished(self) -> bool:
        return self._has_reached_score or self._has_evaluated(self._learner.total_frames)

    @property
    def _has_reached_score(self) -> bool:
        return self._has_evaluated(0) and has_reached(self._record.scores, self._settings.stop_at)

    def _has_evaluated(self, least_frames: float) -> bool:
        return self._record.evaluated_at == self._learner.frames >= least_frames

    def run(self, progress: bool, render: bool, examples: Examples | None, pause_at: float = math.inf) -> None:
        """A new run first clones `examples`. The first evaluation from frame `pause_at` on ends this call early."""
        learner = self._learner
        self._repair_checkpoints()
        if self._has_reached_score:
            log.info("%s has already reached its score. A higher --stop-at trains it on.", self._folder)
            return
        if self.is_finished:
            log.info("%s already has %s frames. A larger --frames extends it.", self._folder, f"{learner.frames:,}")
            return
        total = math.ceil(learner.total_frames / learner.frames_per_update) * learner.frames_per_update
        log.info(
            "%s %s: from frame %s to %s, in updates of %s, on %s with %d thread(s).",
            "Resuming" if self._resumed_from else "Training",
            self._folder,
            *(f"{frames:,}" for frames in (learner.frames, total, learner.frames_per_update)),
            learner.model.device,
            self._settings.threads,
        )
        self._logs = RunLogs(self._folder, learner.frames, self._record.event_sizes)
        self._clock_zero = time.monotonic() - self._record.seconds
        if not self._resumed_from:
            self._logs.text("settings", 0, json.dumps(self._settings.model_dump(mode="json"), indent=2))
            if examples:
                clone(learner.network, examples, self._settings, self._stop, progress)
            self._save()
        with ExitStack() as stack:
            bar = stack.enter_context(Progress("Training", progress or render, learner.frames / total))
            self._viewer = stack.enter_context(Viewer(bar.show_below)) if render else None
            try:
                while True:
                    if self._is_due(self._record.evaluated_at, self._settings.eval_every):
                        self._evaluate()
                    self._keep()
                    is_over = self.is_finished or self._has_evaluated(pause_at)
                    if self._is_due(self._record.frames, self._settings.checkpoint_every) or is_over:
                        self._save()
                    if is_over:
                        break
                    self._stop.check()
                    details = self._update()
                    bar.update(learner.frames / total, details)
            except Stopped:
                self._save()
                raise Stopped(
                    f"Stopped and saved at frame {learner.frames:,}. The same command resumes, "
                    f"as does `pcgrl train --run {shlex.quote(str(self._folder))}`."
                ) from None
        if not self.is_finished:
            log.info("Paused at frame %s.", f"{learner.frames:,}")
            return
        if self._has_reached_score:
            log.info("That reaches --stop-at, so training ends here.")
        which = "" if self._folder.resolve().parent == RUNS.resolve() else f" --run {shlex.quote(str(self._folder))}"
        which += "".join(f" --plugin {shlex.quote(plugin)}" for plugin in plugins.listed())
        log.info(
            "Trained %s frames in %.0f s; the best were at frame %s. Next: %s",
            f"{learner.frames:,}",
            self._record.seconds,
            f"{self._record.best_frames:,}",
            f"pcgrl infer --render{which}, pcgrl evaluate{which}",
        )

    def _is_due(self, last: int, every: int | None) -> bool:
        frames = self._learner.frames
        return frames > last and (frames >= self._learner.total_frames or frames // (every or 1) > last // (every or 1))

    def _update(self) -> str:
        learner, task, started = self._learner, self._task, time.monotonic()
        figures = learner.update(self._show)
        # The scores have a loss too.
        figures["ppo_loss"] = figures.pop("loss")
        rate = learner.frames_per_update / (time.monotonic() - started)
        scores = mean_scores(learner.env.recent, task.weights, task.names, task.controls)
        timing = {"seconds": time.monotonic() - self._clock_zero, "fps": rate}
        self._logs.row(
            TRAIN_CSV, learner.frames, {"time": timing, "rollout": scores, "train": dict(sorted(figures.items()))}
        )
        return f"{learner.frames:,} frames, {rate:,.0f}/s. Last episodes: {_summary(scores)}"

    def _evaluate(self) -> None:
        task, record, frames = self._eval_task, self._record, self._learner.frames
        seeds = level_seeds(EVAL_SEED, self._settings.eval_episodes or 1)
        episodes = roll_out(task, policy_agent(self._learner.network), seeds, watch=self._stop.check)
        scores = mean_scores(episodes, task.weights, task.names, task.controls)
        self._logs.row(
            EVAL_CSV, frames, {"eval_time": {"seconds": time.monotonic() - self._clock_zero}, "eval": scores}
        )
        self._logs.image("eval/levels", frames, levels_sheet(task, episodes.grids[:10], 220))
        record.evaluated_at = frames
        record.scores = {name: scores[name] for name in SCORES if math.isfinite(scores[name])}
        variety = scores["diversity"] if len(seeds) > 1 else 0
        score = scores["on_target"] + scores["playable"] + scores["progress"] + DIVERSITY_WEIGHT * variety
        if is_best := score >= record.best_score:
            record.best_score, record.best_frames = score, frames
            self._best = checkpoints.weights_of(self._learner.network)
            self._write_best()
        log.info("Evaluation at frame %s: %s%s", f"{frames:,}", _summary(scores), " (best)" if is_best else "")

    def _save(self) -> None:
        record = self._record
        record.frames, record.seconds = self._learner.frames, time.monotonic() - self._clock_zero
        record.event_sizes = self._logs.sync()
        arrays = self._learner.save() | prefixed("best", self._best)
        write_checkpoint(self._checkpoints / LATEST, arrays, record.model_dump())

    def _keep(self) -> None:
        """The first weights, those after each multiple of keep_every, and the last."""
        learner, every = self._learner, self._settings.keep_every
        if every and (learner.frames % every < learner.frames_per_update or self.is_finished):
            weights = prefixed("policy", checkpoints.weights_of(learner.network))
            path = checkpoints.kept_path(self._checkpoints, learner.frames)
            write_checkpoint(path, weights, {"frames": learner.frames})

    def _write_best(self) -> None:
        record = {"frames": self._record.best_frames, "score": self._record.best_score}
        write_checkpoint(self._checkpoints / BEST, prefixed("policy", self._best), record)

    def _repair_checkpoints(self) -> None:
        """Make the folder agree with the checkpoint that was read: its best weights, and no bad file to rotate."""
        if self._resumed_from is None:
            return
        latest = self._checkpoints / LATEST
        with writing(self._checkpoints):
            if self._resumed_from != latest and latest.exists():
                latest.replace(latest.with_suffix(".damaged"))
            for frames, path in checkpoints.kept_checkpoints(self._checkpoints).items():
                if frames > self._learner.frames:
                    path.unlink()
            if self._best:
                self._write_best()
            else:
                (self._checkpoints / BEST).unlink(missing_ok=True)

    def _show(self) -> None:
        if self._viewer and time.monotonic() - self._shown_at > SECONDS_BETWEEN_SCENES:
            self._viewer.show(Scene(self._task, Snapshot.of(self._learner.env.engine, 0), self._task.game.name))
            self._shown_at = time.monotonic()


def _summary(scores: dict[str, float]) -> str:
    names = ("playable", "on_target", "progress", "diversity")
    known = [f"{name.replace('_', ' ')} {scores[name]:.2f}" for name in names if math.isfinite(scores[name])]
    return ", ".join(known) or "none has ended yet"
