"""A batch seen as an RL env sees it: through actions, observations and drawn targets.

Every adapter, trainer and evaluator sits on this. It steps all its levels in one compiled call.
"""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pcgrl.envs.calls import Calls, Step
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.kernels.masks import mask_actions
from pcgrl.envs.kernels.reports import MetricInfo, fill_info, fill_losses
from pcgrl.envs.kernels.tables import MAX_STEPS
from pcgrl.envs.observation_parts import Observation, hint_planes, observation_bytes
from pcgrl.envs.task import Task
from pcgrl.envs.view import BatchView
from pcgrl.errors import InputError
from pcgrl.runtime.jit import Bound, compiling_together
from pcgrl.search.batch import Batch, spawn_streams
from pcgrl.search.driver import Driver
from pcgrl.search.problem import refuse_simulator
from pcgrl.search.tables import NO_CAP, OUTCOME, VALUE

if TYPE_CHECKING:
    from gymnasium import spaces

MAX_BYTES = 8 << 30
# The arrays that a checkpoint holds, of the batch and of the view.
_SAVED = ("grids", "pinned", "boards", "counts", "readings", "targets", "gaps", "playable", "steps", "edits", "streams")

log = logging.getLogger("pcgrl")


class _ReadOnly:
    """One of the batch's arrays as callers see it: live, and read-only."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, engine: "Engine", _owner: type | None = None) -> np.ndarray:
        view = vars(engine)[self._name] = engine._arrays[self._name].view()
        view.flags.writeable = False
        return view


class Engine:
    """Methods take `which`, an array of level numbers, or None for all. They never reset a level unasked."""

    simulates = False
    # `BatchTable` and `EnvTable` describe these.
    grids, pinned, targets, gaps, playable = _ReadOnly(), _ReadOnly(), _ReadOnly(), _ReadOnly(), _ReadOnly()
    cursors, steps, edits = _ReadOnly(), _ReadOnly(), _ReadOnly()

    def __init__(self, task: Task, size: int, seed: int | None = None, batch: Batch | None = None) -> None:
        """It makes a batch of its own, unless it is given one of the task's problem."""
        if not self.simulates:
            refuse_simulator(task.game)
        self.task, self.size, self._action_count = task, size, task.action_count
        if batch is None:
            _check_memory(task, size)
            with compiling_together():
                batch = Batch(task.problem, size, task.gap_rule())
            batch.streams[:] = spawn_streams(seed, size)
        self.batch, self.view = batch, BatchView(task, batch)
        self._everyone = np.arange(size, dtype=np.int64)

    @cached_property
    def observation_space(self) -> "spaces.Dict":
        # Imported only here, since a compiled policy needs no Gymnasium.
        from pcgrl.envs.spaces import observation_space

        return observation_space(self.task)

    @cached_property
    def action_space(self) -> "spaces.Space":
        from pcgrl.envs.spaces import action_space

        return action_space(self.task)

    @property
    def measurements(self) -> np.ndarray:
        """(levels,): the edits whose metrics were worked out in this episode: made, taken back, or only looked at."""
        return self.batch.measurements

    @property
    def tile_counts(self) -> np.ndarray:
        """(levels, tiles), as a live view."""
        return self.batch.counts[:, : len(self.task.game.tiles)]

    @property
    def values(self) -> np.ndarray:
        """(levels, metrics), as a copy. Where the solver ran out of budget, it holds UNKNOWN_VALUE."""
        return self.batch.values

    def episodes(self, which: np.ndarray | None = None) -> Episodes:
        """A copy of these levels as they stand."""
        batch, which = self.batch, self._levels(which)
        arrays = (batch.grids, batch.values, batch.targets, self.view.start_gaps, batch.playable)
        counters = (batch.steps, batch.edits, batch.measurements)
        return Episodes(*(array[which] for array in (*arrays, batch.unknown.max(axis=1), *counters)))

    def log_losses(self) -> np.ndarray:
        """(levels,): the loss that training pays."""
        losses, call = self._losses
        call()
        return losses.copy()

    def metric_info(self) -> MetricInfo:
        """It holds until the next call."""
        info, call = self._info
        call()
        return info

    def set_streams(self, streams: Sequence[int] | np.ndarray) -> None:
        """Give each level the state of its own random stream."""
        self.batch.streams[:] = streams

    def seed(self, seed: int | None, which: np.ndarray | None = None) -> None:
        which = self._levels(which)
        self.batch.streams[which] = spawn_streams(seed, self.size)[which]

    def cap_steps(self, most: int) -> None:
        """Lower every step budget that is above this."""
        budgets = self.view.shapes[:, MAX_STEPS]
        np.minimum(budgets, most, out=budgets)

    def stagger_steps(self) -> None:
        """Use up an ever larger part of each level's step budget, so that they do not all start over at once."""
        budgets = self.view.shapes[self.view.shape_numbers, MAX_STEPS]
        self.batch.steps[:] = np.arange(self.size) * budgets // self.size

    def reset(
        self,
        which: np.ndarray | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
    ) -> None:
        """Start new episodes. What is given, once for all or for each level, replaces what would be drawn."""
        calls, batch = self._calls(which), self.batch
        batch.most_measurements[0] = NO_CAP
        calls.draw_maps()
        if self.task.style and grids is None and self.task.start_maps is None:
            # Random pins fall on the map that is drawn here, and not on the noise before it.
            pins, batch.pinned[calls.which] = batch.pinned[calls.which], False
            batch.targets[calls.which] = self.task.fixed_targets
            for level in calls.which.tolist():
                self._draw_in_style.run(range(level, level + 1))
            batch.pinned[calls.which] = pins
        self.retarget(which, targets, grids=grids, pinned=pinned)

    def retarget(
        self,
        which: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
    ) -> None:
        """Draw new targets and renew the budgets. The cursors stay, and so do the maps and pins unless given."""
        calls, batch = self._calls(which), self.batch
        which, starter = calls.which, calls.starter
        if grids is not None:
            batch.grids[which] = grids
        if pinned is not None:
            batch.pinned[which] = pinned
        starter.draw_targets()
        for name, target in (targets or {}).items():
            metric = self.task.game.metric_index(name)
            batch.targets[which, metric] = target
            starter.from_start[:, metric] = False
        starter.begin_episodes()
        batch.metrics.raise_failure()

    def step(self, actions: Any, which: np.ndarray | None = None) -> Step:
        stepper = self._calls(which).stepper
        stepper.actions[:] = self._checked(actions, len(stepper.actions))
        stepper.call()
        self.batch.metrics.raise_failure()
        rewards, succeeded, timed_out = stepper.step
        return Step(rewards.copy(), succeeded.copy(), timed_out.copy())

    def observe(self, which: np.ndarray | None = None) -> Observation:
        """Fresh arrays, which later steps leave alone."""
        observer = self._calls(which).observer
        for call in observer.calls:
            call()
        self.batch.metrics.raise_failure()
        return {name: part.copy() for name, part in observer.parts.items()} if which is None else observer.parts

    def action_masks(self, which: np.ndarray | None = None) -> np.ndarray:
        """(levels, actions): False for an action that is sure to be wasted, such as placing a tile on itself.

        Skipping is always allowed. Where an action has several parts, their masks follow one another.
        """
        which = self._levels(which)
        masks = np.zeros((len(which), math.prod(self.view.action_shape), self._action_count), bool)
        mask_actions(self.batch.table, self.view.table, which, masks)
        # An agent has to choose something, even on a map that is wholly pinned.
        masks |= ~masks.any(axis=2, keepdims=True)
        return masks.reshape(len(which), masks.shape[1] * masks.shape[2])

    def save(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self._arrays.items()}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Go on from saved levels. Each is measured again, and goes by that if its metric has changed meanwhile.

        Raises ValueError for arrays that `save` cannot have made, since kernels would index by them unchecked.
        """
        batch, view, task = self.batch, self.view, self.task
        for name, array in self._arrays.items():
            if name not in saved or saved[name].shape != array.shape:
                raise ValueError(f"the levels' {name} do not fit the settings")
            array[:] = saved[name]
        cursors_fit = ((view.cursors >= 0) & (view.cursors < (task.width, task.height))).all()
        shapes_fit = 0 <= view.shape_numbers.min() <= view.shape_numbers.max() < len(view.shapes)
        if not (shapes_fit and cursors_fit and batch.grids.max() < len(task.game.tiles)):
            raise ValueError("the levels hold impossible values")
        starter = self._calls(None).starter
        starter.from_start[:] = False
        starter.begin_episodes()
        batch.metrics.raise_failure()
        # An output that a fresh measurement need not repeat is a cell, such as an end of one of several longest paths.
        layout, kept = batch.metrics.layout, saved["readings"]
        may_differ = (kept >= -1) & (kept < 64 * (layout.words - layout.margin))
        may_differ[:, :, [VALUE, OUTCOME]] = False
        still_holds = ((kept == batch.readings) | may_differ).all(axis=(1, 2))
        batch.readings[still_holds] = kept[still_holds]
        if changed := int((~still_holds).sum()):
            log.warning("%d of the saved levels measure differently now, and go on with their new metrics.", changed)
        for name in self._arrays.keys() & {"start_gaps", "cursors", "visits", "steps", "edits"}:
            self._arrays[name][:] = saved[name]

    def __getstate__(self) -> dict[str, Any]:
        """Without the views and what is bound, whose copies would no longer follow the arrays."""
        derived = [name for name, member in vars(Engine).items() if isinstance(member, _ReadOnly | cached_property)]
        return {name: value for name, value in vars(self).items() if name not in derived}

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        """By their names in a checkpoint."""
        view = self.view
        own = {"shapes": view.shape_numbers, "cursors": view.cursors, "start_gaps": view.start_gaps}
        visits = {"visits": view.visits} if self.task.settings.revisits else {}
        return {name: getattr(self.batch, name) for name in _SAVED} | own | visits

    @cached_property
    def _calls_on_all(self) -> Calls:
        """They are kept, so what they write is copied for callers."""
        return Calls(self.view, self._everyone)

    @cached_property
    def _losses(self) -> tuple[np.ndarray, Bound]:
        losses = np.zeros(self.size)
        return losses, fill_losses.bind(self.batch.table, self.view.training_loss, losses)

    @cached_property
    def _info(self) -> tuple[MetricInfo, Bound]:
        size, metrics = self.batch.gaps.shape
        info = MetricInfo(np.zeros((metrics, size), np.int64), np.zeros((size, metrics)), np.zeros(size, bool))
        return info, fill_info.bind(self.batch.table, info)

    @cached_property
    def _draw_in_style(self) -> Driver:
        from pcgrl.search.stages.terrain import draw_start_in_style

        with compiling_together():
            return self.batch.driver(draw_start_in_style(self.batch))

    def _calls(self, which: np.ndarray | None) -> Calls:
        return self._calls_on_all if which is None else Calls(self.view, self._levels(which))

    def _checked(self, actions: Any, count: int) -> np.ndarray:
        """As (levels, parts). Kernels check no bounds."""
        actions, shape = np.asarray(actions), (count, *self.view.action_shape)
        if actions.shape != shape or actions.dtype.kind not in "iu":
            raise InputError(
                f"Expected whole-number actions of shape {shape}, not {actions.dtype} of shape {actions.shape}."
            )
        actions = np.ascontiguousarray(actions if self.view.action_shape else actions[:, None], np.int64)
        # Without its sign, a negative number is a huge one.
        if np.count_nonzero(actions.view(np.uint64) >= self._action_count):
            raise InputError(f"Actions must be from 0 to {self._action_count - 1}.")
        return actions

    def _levels(self, which: np.ndarray | None) -> np.ndarray:
        return self._everyone if which is None else self._everyone[which]


def _check_memory(task: Task, size: int) -> None:
    fields = sum(len(metric.hint_fields()) for metric in task.game.metrics) if hint_planes(task) else 0
    # For each cell: its tile and its pin, a bit in each layer, and two bytes in each field of hints.
    layers = len(task.game.tiles) + len(task.names)
    needed = size * (task.area * (2 + layers / 8 + 2 * fields) + observation_bytes(task))
    if size < 1 or needed > MAX_BYTES:
        raise InputError(
            f"Cannot hold {size} levels of {task.width}x{task.height} at once: "
            f"there must be at least one, in at most {MAX_BYTES >> 30} GB."
        )
