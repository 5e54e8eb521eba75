"""The training loop: update, log, evaluate, save."""

import json
import logging
import math
import time
from contextlib import ExitStack, suppress

import numpy as np
from pydantic import BaseModel
from stable_baselines3.common.callbacks import BaseCallback

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, PcgrlError
from pcgrl.eval.mosaics import levels_sheet
from pcgrl.eval.scenes import Snapshot, SnapshotView
from pcgrl.eval.scores import mean_scores
from pcgrl.eval.viewer import Viewer
from pcgrl.games import plugins
from pcgrl.generators.global_state import seeded_globals
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.interrupts import interrupted_by
from pcgrl.policies.agents import policy_agent
from pcgrl.policies.hint_predictor import PredictorModule
from pcgrl.progress import Progress
from pcgrl.runs.best_checkpoint import Merit, is_better
from pcgrl.runs.checkpoints import Arrays, Checkpoint, prefixed, without_prefix
from pcgrl.runs.folder import RUNS, RunFolder
from pcgrl.runs.settings import SCORES, has_reached
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line
from pcgrl.stop_request import Stopped, StopRequest
from pcgrl.training.callbacks import Callbacks
from pcgrl.training.datasets import Demonstrations
from pcgrl.training.hint_teaching import teach_hints
from pcgrl.training.imitation import clone
from pcgrl.training.learner import Learner
from pcgrl.training.logs import RunLogs

EVAL_SEED = 1_000_003
# On large maps, whole episodes would take longer than the training between two evaluations.
MAX_EVAL_STEPS = 10_000
SECONDS_BETWEEN_SCENES = 0.15

log = logging.getLogger("pcgrl")


class TrainingRecord(BaseModel):
    """The progress of training, which a checkpoint stores as JSON beside its arrays."""

    frames: int = 0
    seconds: float = 0
    evaluated_at: int = 0
    best_frames: int = 0
    best_score: float = -1
    best_cost: float | None = None
    """These two are the best checkpoint's `Merit`."""
    top_score: float = -1
    scores: dict[str, float] = {}
    """The scores of the last evaluation."""
    event_sizes: dict[str, int] = {}


class TrainingLoop:
    """Takes a learner from its folder's last checkpoint to the end of its schedule."""

    def __init__(
        self, folder: RunFolder, spec: RunSpec, learner: Learner, stop: StopRequest, callbacks: list[BaseCallback]
    ) -> None:
        """Restores `learner` from the folder's checkpoint, if it has one. Writes nothing."""
        self._folder, self._settings, self._task = folder, spec.settings, spec.task
        self._learner, self._stop, self._callbacks = learner, stop, Callbacks(callbacks, self._show)
        self._eval_task = headline_task(self._task).changed(max_steps=min(self._task.max_steps, MAX_EVAL_STEPS))
        mix = learner.env.engine.task
        self._mix_task = mix if mix.max_steps <= MAX_EVAL_STEPS else mix.changed(max_steps=MAX_EVAL_STEPS)
        self._record = TrainingRecord()
        self._best: Arrays = {}
        self._resumed_from: Checkpoint | None = None
        # The state after the last whole update or evaluation. An interrupt can come halfway through the next.
        self._unsaved: tuple[Arrays, TrainingRecord] | None = None
        self._viewer: Viewer | None = None
        self._shown_at = 0.0
        if folder.has_checkpoint:
            self._resumed_from = checkpoint = folder.checkpoints.read_latest()
            try:
                learner.restore(checkpoint.arrays)
                self._record = TrainingRecord.model_validate(checkpoint.record)
            except (ValueError, KeyError, RuntimeError) as error:
                raise InputError(f"Cannot resume from {checkpoint.path}: {str(error).rstrip('.')}.") from None
            self._best = without_prefix("best", checkpoint.arrays)
        self._saved_at = self._record.frames

    @property
    def is_finished(self) -> bool:
        return self._has_reached_score or self._has_evaluated(self._learner.total_frames)

    @property
    def _has_reached_score(self) -> bool:
        return self._has_evaluated(0) and has_reached(self._record.scores, self._settings.stop_at)

    def _has_evaluated(self, least_frames: float) -> bool:
        return self._record.evaluated_at == self._learner.frames >= least_frames

    def run(
        self, progress: bool, render: bool, demonstrations: Demonstrations | None, pause_at: float = math.inf
    ) -> None:
        """Clone any `demonstrations` if the run is new. Then train to the end, or to an evaluation past `pause_at`."""
        learner, path = self._learner, self._folder.path
        if self._resumed_from:
            self._folder.checkpoints.rewind(self._resumed_from, has_best=bool(self._best))
            self._save_best()
        if self._has_reached_score:
            log.info("%s has already reached its score. A higher --stop-at trains it on.", path)
            return
        if self.is_finished:
            log.info("%s already has %s frames. A larger --frames extends it.", path, f"{learner.frames:,}")
            return
        total = math.ceil(learner.total_frames / learner.frames_per_update) * learner.frames_per_update
        log.info(
            "%s %s: from frame %s to %s, in updates of %s, on %s with %d thread(s).",
            "Resuming" if self._resumed_from else "Training",
            path,
            *(f"{frames:,}" for frames in (learner.frames, total, learner.frames_per_update)),
            learner.model.device,
            self._settings.threads,
        )
        self._logs = RunLogs(self._folder, learner.frames, self._record.event_sizes)
        self._clock_zero = time.monotonic() - self._record.seconds
        if not self._resumed_from:
            self._logs.text("settings", 0, json.dumps(self._settings.model_dump(mode="json"), indent=2))
            for module in learner.network.modules():
                if isinstance(module, PredictorModule) and not self._settings.init_from:
                    teach_hints(module, self._task.game, self._settings.seed, self._stop)
            if demonstrations:
                clone(learner.network, demonstrations, self._settings, self._stop, progress)
            self._remember()
            self._save()
        with ExitStack() as stack:
            bar = stack.enter_context(Progress("Training", progress or render, learner.frames / total))
            # A stop in the middle of an update saves the one before it.
            stack.enter_context(interrupted_by(self._stop.check))
            self._viewer = stack.enter_context(Viewer(bar.show_below)) if render else None
            try:
                self._callbacks.begin(learner, self._folder.events)
                while not self._evaluate_and_save(pause_at):
                    self._stop.check()
                    details = self._update()
                    bar.update(learner.frames / total, details)
                self._callbacks.on_training_end()
                self._callbacks.dump()
            except Stopped:
                self._save()
                raise Stopped(f"Stopped and saved at frame {self._saved_at:,}. {self._how_to_resume()}") from None
            except BaseException:
                # What ended training matters more than that it could not be saved.
                with suppress(PcgrlError):
                    self._save()
                raise
        self._report_end()

    def _evaluate_and_save(self, pause_at: float) -> bool:
        """Evaluate and save, if either is due. Returns whether training ends here."""
        learner, settings = self._learner, self._settings
        if self._is_due(self._record.evaluated_at, settings.eval_every):
            self._evaluate()
        # The first weights, those after each multiple of keep_every, and the last.
        every = settings.keep_every
        if every and (learner.frames % every < learner.frames_per_update or self.is_finished):
            self._folder.checkpoints.keep(learner.network.weights(), learner.frames)
        is_over = self.is_finished or self._has_evaluated(pause_at) or self._callbacks.wants_to_stop
        if self._is_due(self._saved_at, settings.checkpoint_every) or is_over:
            self._save()
        return is_over

    def _is_due(self, last: int, every: int | None) -> bool:
        frames = self._learner.frames
        return frames > last and (frames >= self._learner.total_frames or frames // (every or 1) > last // (every or 1))

    def _update(self) -> str:
        learner, started = self._learner, time.monotonic()
        learner.collect(self._callbacks)
        self._callbacks.dump()
        statistics = learner.learn()
        self._callbacks.exclude_recorded()
        # The scores have a loss too.
        statistics["ppo_loss"] = statistics.pop("loss")
        rate = learner.frames_per_update / (time.monotonic() - started)
        scores = self._scores_on_training_mix() | {"reward_per_step": learner.reward_per_step}
        timing = {"seconds": time.monotonic() - self._clock_zero, "fps": rate}
        self._logs.row(
            self._folder.training_log,
            learner.frames,
            {"time": timing, "rollout": scores, "train": dict(sorted(statistics.items()))},
        )
        self._remember()
        return f"{learner.frames:,} frames, {rate:,.0f}/s. Last evaluation: {_summary(self._record.scores)}"

    def _scores_on_training_mix(self) -> dict[str, float]:
        """Of fresh episodes, played by the weights as they stand. They are NaN unless an evaluation is due.

        Training's own episodes would not do: with hundreds at once, each spans the weights of many updates.
        """
        if self._is_due(self._record.evaluated_at, self._settings.eval_every):
            return mean_scores(self._play(self._mix_task), self._mix_task)
        return mean_scores(self._learner.env.engine.episodes(np.arange(0)), self._mix_task)

    def _play(self, task: Task) -> Episodes:
        seeds = level_seeds(EVAL_SEED, self._settings.eval_episodes or 1)
        # A plugin's network may draw numbers, which must not move training's own streams.
        with seeded_globals(EVAL_SEED):
            return roll_out(task, policy_agent(self._learner.network), seeds, watch=self._stop.check)

    def _evaluate(self) -> None:
        task, record, frames = self._eval_task, self._record, self._learner.frames
        episodes = self._play(task)
        scores = mean_scores(episodes, task) | {"measurements": float(episodes.measurements.mean())}
        self._logs.row(
            self._folder.evaluation_log,
            frames,
            {"eval_time": {"seconds": time.monotonic() - self._clock_zero}, "eval": scores},
        )
        self._logs.image("eval/levels", frames, levels_sheet(task, episodes.grids[:10], 220))
        record.evaluated_at = frames
        record.scores = {name: scores[name] for name in SCORES if math.isfinite(scores[name])}
        merit, best = Merit.of(scores), Merit(record.best_score, record.best_cost)
        is_best = is_better(merit, best, record.top_score, len(episodes.grids))
        record.top_score = max(record.top_score, merit.score)
        if is_best:
            record.best_score, record.best_cost, record.best_frames = *merit, frames
            self._best = self._learner.network.weights()
            self._save_best()
        self._remember()
        # Among equal scores, this is what decides the best.
        summary = f"{_summary(scores)}, {scores['measurements']:,.0f} measurements a level"
        log.info("Evaluation at frame %s: %s%s", f"{frames:,}", summary, " (best)" if is_best else "")

    def _remember(self) -> None:
        """Copy the state after a whole update or evaluation, for `_save` to write."""
        record = self._record
        record.frames, record.seconds = self._learner.frames, time.monotonic() - self._clock_zero
        record.event_sizes = self._folder.events.sizes()
        self._unsaved = self._learner.save() | prefixed("best", self._best), record.model_copy()

    def _save(self) -> None:
        if self._unsaved:
            arrays, record = self._unsaved
            self._logs.sync()
            self._folder.checkpoints.save_latest(arrays, record.model_dump())
            self._unsaved, self._saved_at = None, record.frames

    def _save_best(self) -> None:
        if self._best:
            self._folder.checkpoints.save_best(self._best, self._record.best_frames, self._record.best_score)

    def _report_end(self) -> None:
        frames, record = f"{self._learner.frames:,}", self._record
        if not self.is_finished:
            if self._callbacks.wants_to_stop:
                log.info("A callback stopped training, which is saved at frame %s. %s", frames, self._how_to_resume())
            else:
                log.info("Paused at frame %s.", frames)
            return
        if self._has_reached_score:
            log.info("That reaches --stop-at, so training ends here.")
        path = self._folder.path
        which = [] if path.resolve().parent == RUNS.resolve() else ["--run", path]
        log.info(
            "Trained %s frames in %.0f s, in all; the best were at frame %s. Next: %s, %s",
            frames,
            record.seconds,
            f"{record.best_frames:,}",
            _command("infer", "--render", *which),
            _command("evaluate", *which),
        )

    def _how_to_resume(self) -> str:
        return f"The same command resumes, as does `{_command('train', '--run', self._folder.path)}`."

    def _show(self) -> None:
        if self._viewer and time.monotonic() - self._shown_at > SECONDS_BETWEEN_SCENES:
            self._viewer.show(SnapshotView(self._task, Snapshot.of(self._learner.env.engine, 0), self._task.game.name))
            self._shown_at = time.monotonic()


def _command(*words: object) -> str:
    """A pcgrl command with the plugins that this one was given."""
    return command_line("pcgrl", *words, *(word for plugin in plugins.listed() for word in ("--plugin", plugin)))


def _summary(scores: dict[str, float]) -> str:
    names = ("playable", "on_target", "progress", "diversity")
    known = [
        f"{name.replace('_', ' ')} {scores[name]:.2f}" for name in names if math.isfinite(scores.get(name, math.nan))
    ]
    return ", ".join(known) or "none yet"
