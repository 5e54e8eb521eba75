"""N levels in arrays, stepped in one compiled call. Every adapter, trainer and evaluator sits on this."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.envs.calls import Calls, LaidTables, Step
from pcgrl.envs.episode_tables import draws_of, setup_of
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.kernels import starts, tables
from pcgrl.envs.kernels.masks import mask_actions
from pcgrl.envs.kernels.reports import Report
from pcgrl.envs.kernels.traces import trace_solution
from pcgrl.envs.metric_table import MetricTable
from pcgrl.envs.spaces import Observation, action_space, hint_planes, observation_bytes, observation_space
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.grid.flood import WORK_ROWS
from pcgrl.metrics.probe import ALL_LAYERS, READING_COLUMNS, SOLVED, UNKNOWN, new_effort
from pcgrl.metrics.targets import UNKNOWN_VALUE
from pcgrl.metrics.trace import Solution, new_trace, solution_from
from pcgrl.runtime.arguments import LaidOut

MAX_BYTES = 8 << 30

log = logging.getLogger("pcgrl")


def spawn_streams(seed: int | Sequence[int] | None, count: int) -> np.ndarray:
    """States for `count` unrelated random streams. The first few do not depend on `count`."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


def refuse_simulator(game: Game) -> None:
    if game.simulator:
        raise InputError(
            f"{game.name} is an outside simulator, which alone can measure its levels. "
            "It works with train, infer, evaluate, sweep and export."
        )


class _View:
    """One of the engine's arrays as callers see it: live, and read-only."""

    def __init__(self, description: str) -> None:
        self.__doc__ = description

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, engine: "Engine", _owner: type | None = None) -> np.ndarray:
        view = vars(engine)[self._name] = getattr(engine._state, self._name).view()
        view.flags.writeable = False
        return view


class Engine:
    """Methods take `which`, an array of level numbers, or None for all. They never reset a level unasked."""

    simulates = False

    def __init__(self, task: Task, size: int, seed: int | None = None) -> None:
        if not self.simulates:
            refuse_simulator(task.game)
        self.task, self.size = task, size
        self._metrics, shapes = MetricTable(task), task.shapes()
        self._setup, self._draws = setup_of(task, shapes), draws_of(task, shapes)
        self.observation_space, self.action_space = observation_space(task), action_space(task)
        self._action_shape, self._action_count = task.action_shape, task.action_count
        layout, metrics, layers = self._metrics.meter.layout, len(task.names), self._metrics.layer_count
        planes = hint_planes(task)
        fields = int(self._metrics.first_fields[-1]) if planes else 0
        needed = size * (2 * task.area + layout.words * (8 * layers + 128 * fields) + observation_bytes(task))
        if size < 1 or needed > MAX_BYTES:
            raise InputError(
                f"Cannot hold {size} levels of {task.width}x{task.height} at once: "
                f"there must be at least one, in at most {MAX_BYTES >> 30} GB."
            )
        self._state = tables.State(
            grids=np.zeros((size, task.height, task.width), np.uint8),
            pinned=np.zeros((size, task.height, task.width), bool),
            shapes=np.zeros(size, np.int64),
            boards=np.zeros((size, layers, layout.words), np.uint64),
            counts=np.zeros((size, layers), np.int64),
            readings=np.zeros((size, metrics, READING_COLUMNS), np.int64),
            targets=np.zeros((size, metrics, 2), np.int64),
            gaps=np.zeros((size, metrics), np.int64),
            start_gaps=np.zeros((size, metrics), np.int64),
            playable=np.zeros(size, bool),
            cursors=np.zeros((size, 2), np.int64),
            steps=np.zeros(size, np.int64),
            edits=np.zeros(size, np.int64),
            streams=spawn_streams(seed, size),
        )
        self._hints = tables.Hints(
            planes=np.array([(plane.field, plane.mode) for plane in planes], np.int64).reshape(-1, 2),
            fields=np.zeros((size, fields, layout.words * 64), np.uint16),
            stale_layers=np.full(size, ALL_LAYERS, np.int64),
        )
        self._scratch = tables.Scratch(
            work=np.zeros((WORK_ROWS, layout.words), np.uint64),
            trials=np.zeros((len(task.game.tiles) + 1, metrics, READING_COLUMNS), np.int64),
            # Mending may take back as many cells as an edit wrote, and one more.
            writes=np.zeros((task.area + 2 * max(self._setup.brushes.shape[1], 9), 3), np.int64),
            measurements=np.zeros(size, np.int64),
            effort=new_effort(),
        )
        self._everyone = np.arange(size, dtype=np.int64)

    grids = _View("(levels, height, width): tile ids.")
    pinned = _View("(levels, height, width): the cells that no action changes.")
    cursors = _View("(levels, 2): x and y.")
    targets = _View("(levels, metrics, 2): low and high.")
    gaps = _View("(levels, metrics): how far each metric must rise to meet its target; negative if it must fall.")
    playable = _View("(levels,)")
    steps = _View("(levels,): the steps taken in this episode.")
    edits = _View("(levels,): the cells changed in this episode.")

    @property
    def measurements(self) -> np.ndarray:
        """(levels,): the edits whose metrics were worked out in this episode: made, taken back, or only looked at."""
        return self._scratch.measurements

    @property
    def tile_counts(self) -> np.ndarray:
        """(levels, tiles), as a live view."""
        return self._state.counts[:, : len(self.task.game.tiles)]

    @property
    def values(self) -> np.ndarray:
        """(levels, metrics), as a copy. Where the solver ran out of budget, it holds UNKNOWN_VALUE."""
        return np.where(self.unknown, UNKNOWN_VALUE, self._state.readings[:, :, tables.VALUE])

    @property
    def unknown(self) -> np.ndarray:
        """(levels, metrics): where the solver ran out of budget."""
        return self._state.readings[:, :, tables.OUTCOME] == UNKNOWN

    @property
    def tile_shares(self) -> np.ndarray:
        """(tiles, 2): the low and high share of a start map, or -1 for a tile that takes what is left."""
        return self._draws.tile_shares

    def episodes(self, which: np.ndarray | None = None) -> Episodes:
        """A copy of these levels as they stand."""
        state, which = self._state, self._levels(which)
        arrays = (state.grids, self.values, state.targets, state.start_gaps, state.playable)
        counters = (state.steps, state.edits, self.measurements)
        return Episodes(*(array[which] for array in (*arrays, self.unknown.max(axis=1), *counters)))

    def readings(self, level: int) -> list[Any]:
        """For each metric: its value, its outcome, and the other outputs that its kind names."""
        return list(map(self._metrics.reading, range(len(self.task.names)), self._state.readings[level].tolist()))

    def solution(self, level: int, metric: int) -> Solution:
        """Of a level that this metric has solved, and which was the last to be measured afresh."""
        laid, address, capacity = self._laid, self._metrics.trace_address(metric), 4 * self.task.area
        while True:
            trace = new_trace(capacity)
            laid_trace = LaidOut(trace)
            trace_solution(laid.meter, laid.state, laid.scratch, level, metric, address, laid_trace.address)
            if trace.sizes.max() <= capacity:
                return solution_from(*trace)
            capacity = int(trace.sizes.max())

    def returned_solution(self, level: int, metric: int) -> Solution | None:
        """The one that a user's function gives for a level, if the metric is such a function and it gives one."""
        solve = self._metrics.plans[metric].solve
        return solve(self.grids[level]) if solve and self.readings(level)[metric].outcome == SOLVED else None

    def arguments_of(self, metric: int) -> Any:
        """Those of a metric's kernels, with its scratch memory, for a compiled generator that knows its kind."""
        return self._metrics.plans[metric].arguments

    def set_streams(self, streams: Sequence[int] | np.ndarray) -> None:
        """Give each level the state of its own random stream."""
        self._state.streams[:] = streams

    def cap_steps(self, most: int) -> None:
        """Lower every step budget that is above this."""
        budgets = self._setup.shapes[:, tables.MAX_STEPS]
        np.minimum(budgets, most, out=budgets)

    def stagger_steps(self) -> None:
        """Use up an ever larger part of each level's step budget, so that they do not all start over at once."""
        budgets = self._setup.shapes[self._state.shapes, tables.MAX_STEPS]
        self._state.steps[:] = np.arange(self.size) * budgets // self.size

    def run_kernel(self, kernel: Callable[..., Any], level: int, *arguments: Any) -> Any:
        """Let a compiled generator edit a level. It gets the engine's tables, then `level`, then `arguments`."""
        self._hints.stale_layers[level] = ALL_LAYERS
        result = kernel(*self._laid.usual, level, *arguments)
        self._metrics.raise_failure()
        return result

    def log_losses(self) -> np.ndarray:
        losses, call = self._calls_on_all.log_losses
        call()
        return losses.copy()

    def report(self) -> Report:
        """It holds until the next call."""
        report, call = self._calls_on_all.report
        call()
        return report

    def seed(self, seed: int | None, which: np.ndarray | None = None) -> None:
        which = self._levels(which)
        self._state.streams[which] = spawn_streams(seed, self.size)[which]

    def reset(
        self,
        which: np.ndarray | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
    ) -> None:
        """Start new episodes. What is given, once for all or for each level, replaces what would be drawn."""
        self._calls(which).draw_maps()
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
        calls, state = self._calls(which), self._state
        which, starter = calls.which, calls.starter
        if grids is not None:
            state.grids[which] = grids
        if pinned is not None:
            state.pinned[which] = pinned
        starter.draw_targets()
        for name, target in (targets or {}).items():
            metric = self.task.game.metric_index(name)
            state.targets[which, metric] = target
            starter.from_start[:, metric] = False
        starter.begin_episodes()
        self._hints.stale_layers[which] = ALL_LAYERS
        self._metrics.raise_failure()

    def step(self, actions: Any, which: np.ndarray | None = None) -> Step:
        stepper = self._calls(which).stepper
        stepper.actions[:] = self._checked(actions, len(stepper.actions))
        stepper.call()
        self._metrics.raise_failure()
        rewards, succeeded, timed_out = stepper.step
        return Step(rewards.copy(), succeeded.copy(), timed_out.copy())

    def observe(self, which: np.ndarray | None = None) -> Observation:
        """Fresh arrays, which later steps leave alone."""
        observer = self._calls(which).observer
        for call in observer.calls:
            call()
        self._metrics.raise_failure()
        return {name: part.copy() for name, part in observer.parts.items()} if which is None else observer.parts

    def bind(self, which: np.ndarray) -> Calls:
        """These levels' calls, with arrays of their own. A kernel that `run_kernel` runs may make them too."""
        return Calls(self._laid, self._levels(which), self.observation_space, self._action_shape)

    def action_masks(self, which: np.ndarray | None = None) -> np.ndarray:
        """(levels, actions): False for an action that is sure to be wasted, such as placing a tile on itself.

        Skipping is always allowed. Where an action has several parts, their masks follow one another.
        """
        which = self._levels(which)
        masks = np.zeros((len(which), math.prod(self._action_shape), self._action_count), bool)
        mask_actions(*self._laid.usual, which, masks)
        # An agent has to choose something, even on a map that is wholly pinned.
        masks |= ~masks.any(axis=2, keepdims=True)
        return masks.reshape(len(which), masks.shape[1] * masks.shape[2])

    def save(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self._state._asdict().items()}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Go on from saved levels. Each is measured again, and goes by that if its metric has changed meanwhile.

        Raises ValueError for arrays that `save` cannot have made, since kernels would index by them unchecked.
        """
        state, task = self._state, self.task
        for name, array in state._asdict().items():
            if name not in saved or saved[name].shape != array.shape:
                raise ValueError(f"the levels' {name} do not fit the settings")
            array[:] = saved[name]
        cursors_fit = ((state.cursors >= 0) & (state.cursors < (task.width, task.height))).all()
        shapes_fit = 0 <= state.shapes.min() <= state.shapes.max() < len(self._setup.shapes)
        if not (shapes_fit and cursors_fit and state.grids.max() < len(task.game.tiles)):
            raise ValueError("the levels hold impossible values")
        from_start = np.zeros(state.gaps.shape, bool)
        starts.begin_episodes(*self._laid.usual, self._everyone, from_start)
        self._metrics.raise_failure()
        # An output that a fresh measurement need not repeat is a cell, such as an end of one of several longest paths.
        layout, kept = self._metrics.meter.layout, saved["readings"]
        may_differ = (kept >= -1) & (kept < 64 * (layout.words - layout.margin))
        may_differ[:, :, [tables.VALUE, tables.OUTCOME]] = False
        still_holds = ((kept == state.readings) | may_differ).all(axis=(1, 2))
        state.readings[still_holds] = kept[still_holds]
        if changed := int((~still_holds).sum()):
            log.warning("%d of the saved levels measure differently now, and go on with their new metrics.", changed)
        for name in ("start_gaps", "cursors", "steps", "edits"):
            getattr(state, name)[:] = saved[name]
        self._hints.stale_layers[:] = ALL_LAYERS

    def __getstate__(self) -> dict[str, Any]:
        """Without the views and what is laid out or bound, whose copies would no longer follow the arrays."""
        derived = _View | cached_property
        members = vars(Engine) | vars(type(self))
        return {name: value for name, value in vars(self).items() if not isinstance(members.get(name), derived)}

    @cached_property
    def _laid(self) -> LaidTables:
        return LaidTables(self._metrics, self._setup, self._state, self._scratch, self._draws, self._hints)

    @cached_property
    def _calls_on_all(self) -> Calls:
        """They are kept, so what they write is copied for callers."""
        return self.bind(self._everyone)

    def _calls(self, which: np.ndarray | None) -> Calls:
        return self._calls_on_all if which is None else self.bind(which)

    def _checked(self, actions: Any, count: int) -> np.ndarray:
        """As (levels, parts). Kernels check no bounds."""
        actions, shape = np.asarray(actions), (count, *self._action_shape)
        if actions.shape != shape or actions.dtype.kind not in "iu":
            raise InputError(
                f"Expected whole-number actions of shape {shape}, not {actions.dtype} of shape {actions.shape}."
            )
        actions = np.ascontiguousarray(actions if self._action_shape else actions[:, None], np.int64)
        # Without its sign, a negative number is a huge one.
        if np.count_nonzero(actions.view(np.uint64) >= self._action_count):
            raise InputError(f"Actions must be from 0 to {self._action_count - 1}.")
        return actions

    def _levels(self, which: np.ndarray | None) -> np.ndarray:
        return self._everyone if which is None else self._everyone[which]
