"""N levels in arrays, stepped in one compiled call. Every adapter, trainer and evaluator sits on this."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.compiler import Program
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.functions import Functions
from pcgrl.envs.kernels import loss, observations, starts, tables
from pcgrl.envs.kernels.hints import refresh_hints
from pcgrl.envs.kernels.masks import mask_actions
from pcgrl.envs.kernels.platformer import make_strip
from pcgrl.envs.kernels.push import UNKNOWN, make_solver_space
from pcgrl.envs.kernels.step import step_episodes
from pcgrl.envs.kernels.tables import ALL_LAYERS
from pcgrl.envs.spaces import Observation, action_space, hint_planes, observation_bytes, observation_space
from pcgrl.envs.task import Task
from pcgrl.envs.tour import tour
from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.grid.flood import WORK_ROWS
from pcgrl.grid.jit import CACHE_FOLDER

MAX_BYTES = 8 << 30


class Step(NamedTuple):
    rewards: np.ndarray
    """(levels, metrics): each metric's fall in weighted distance to its target."""
    succeeded: np.ndarray
    timed_out: np.ndarray
    """The step or edit budget ran out short of the targets."""


def spawn_streams(seed: int | Sequence[int] | None, count: int) -> np.ndarray:
    """States for `count` unrelated random streams. The first few do not depend on `count`."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


def refuse_simulator(game: Game) -> None:
    if game.simulator:
        raise InputError(
            f"{game.name} is an outside simulator, which alone can measure its levels. "
            "It works with train, infer, evaluate, sweep and export."
        )


@cache
def _announce_compiling() -> None:
    if CACHE_FOLDER is None or not any(Path(step_episodes.stats.cache_path).glob("*.nbc")):  # type: ignore[attr-defined]
        again = "They are kept for next time" if CACHE_FOLDER else "Set XDG_CACHE_HOME to a folder that can keep them"
        logging.getLogger("pcgrl").info("Compiling the kernels, which takes about a minute. %s.", again)


class _View:
    """One of the engine's arrays as callers see it: live, and read-only."""

    def __init__(self, description: str) -> None:
        self.__doc__ = description

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, engine: "Engine", _owner: type | None = None) -> np.ndarray:
        view = vars(engine)[self._name] = getattr(engine.state, self._name).view()
        view.flags.writeable = False
        return view


class Engine:
    """Methods take `which`, an array of level numbers, or None for all. They never reset a level unasked."""

    simulates = False

    def __init__(self, task: Task, size: int, seed: int | None = None) -> None:
        if not self.simulates:
            refuse_simulator(task.game)
        self.task, self.size = task, size
        self.program = program = Program(task)
        self.functions = Functions(task.game, program.meter.metrics)
        self.observation_space, self.action_space = observation_space(task), action_space(task)
        self._action_shape, self._action_count = task.action_shape, task.action_count
        layout, metrics, layers = program.meter.layout, len(task.names), len(program.layers)
        planes = hint_planes(task, program)
        fields = program.field_count if planes else 0
        needed = size * (2 * task.area + layout.words * (8 * layers + 128 * fields) + observation_bytes(task))
        if size < 1 or needed > MAX_BYTES:
            raise InputError(
                f"Cannot hold {size} levels of {task.width}x{task.height} at once: "
                f"there must be at least one, in at most {MAX_BYTES >> 30} GB."
            )
        _announce_compiling()
        self.state = tables.State(
            grids=np.zeros((size, task.height, task.width), np.uint8),
            pinned=np.zeros((size, task.height, task.width), bool),
            shapes=np.zeros(size, np.int64),
            boards=np.zeros((size, layers, layout.words), np.uint64),
            counts=np.zeros((size, layers), np.int64),
            readings=np.zeros((size, metrics, tables.READING_COLUMNS), np.int64),
            targets=np.zeros((size, metrics, 2), np.int64),
            gaps=np.zeros((size, metrics), np.int64),
            start_gaps=np.zeros((size, metrics), np.int64),
            playable=np.zeros(size, bool),
            cursors=np.zeros((size, 2), np.int64),
            steps=np.zeros(size, np.int64),
            edits=np.zeros(size, np.int64),
            streams=spawn_streams(seed, size),
        )
        self.hints = tables.Hints(
            planes=np.array([(plane.field, plane.mode) for plane in planes], np.int64).reshape(-1, 2),
            fields=np.zeros((size, fields, layout.words * 64), np.uint16),
            stale_layers=np.full(size, ALL_LAYERS, np.int64),
        )
        solves = (program.meter.metrics[:, tables.KIND] == tables.PUSH_MOVES).any()
        strip = make_strip(layout if task.game.is_platformer else None)
        self.scratch = tables.Scratch(
            work=np.zeros((WORK_ROWS, layout.words), np.uint64),
            solver=make_solver_space(layout, task.solver_budget if solves else 0, len(strip)),
            distances=np.zeros(layout.words * 64, np.uint16),
            trials=np.zeros((len(task.game.tiles) + 1, metrics, tables.READING_COLUMNS), np.int64),
            # Mending may take back as many cells as an edit wrote, and one more.
            writes=np.zeros((task.area + 2 * max(program.rules.brushes.shape[1], 9), 3), np.int64),
            strip=strip,
            measurements=np.zeros(size, np.int64),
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
        return self.scratch.measurements

    @property
    def values(self) -> np.ndarray:
        """(levels, metrics), as a live view."""
        return self.state.readings[:, :, tables.VALUE]

    @property
    def unknown(self) -> np.ndarray:
        """(levels, metrics): where the solver ran out of budget, so that the value of 0 says nothing."""
        return self.state.readings[:, :, tables.OUTCOME] == UNKNOWN

    @cached_property
    def _tours(self) -> np.ndarray:
        tours = np.zeros((len(self.program.rules.shapes), self.task.height, self.task.width), np.int64)
        for moves, (width, height, *_) in zip(tours, self.program.rules.shapes, strict=True):
            moves[:height, :width] = tour(width, height)
        return tours

    @property
    def tile_shares(self) -> np.ndarray:
        """(tiles, 2): the low and high share of a start map, or -1 for a tile that takes what is left."""
        return self.program.draws.tile_shares

    def episodes(self, which: np.ndarray | None = None) -> Episodes:
        """A copy of these levels as they stand."""
        state, which = self.state, self._levels(which)
        arrays = (state.grids, self.values, state.targets, state.start_gaps, state.playable)
        counters = (state.steps, state.edits, self.measurements)
        return Episodes(*(array[which] for array in (*arrays, self.unknown.max(axis=1), *counters)))

    def set_streams(self, streams: Sequence[int] | np.ndarray) -> None:
        """Give each level the state of its own random stream."""
        self.state.streams[:] = streams

    def cap_steps(self, most: int) -> None:
        """Lower every step budget that is above this."""
        budgets = self.program.rules.shapes[:, tables.MAX_STEPS]
        np.minimum(budgets, most, out=budgets)

    def stagger_steps(self) -> None:
        """Use up an ever larger part of each level's step budget, so that they do not all start over at once."""
        budgets = self.program.rules.shapes[self.state.shapes, tables.MAX_STEPS]
        self.state.steps[:] = np.arange(self.size) * budgets // self.size

    def run_kernel(self, kernel: Callable[..., Any], level: int, *arguments: Any) -> Any:
        """Let a compiled search edit one level. It gets the engine's tables, then `level`, then `arguments`."""
        self.hints.stale_layers[level] = ALL_LAYERS
        result = kernel(self.program.meter, self.program.rules, self.state, self.scratch, level, *arguments)
        self.functions.raise_failure()
        return result

    def log_losses(self) -> np.ndarray:
        losses = np.empty(self.size)
        loss.log_losses(self.program.meter, self.program.rules, self.state, losses)
        return losses

    def seed(self, seed: int | None, which: np.ndarray | None = None) -> None:
        which = self._levels(which)
        self.state.streams[which] = spawn_streams(seed, self.size)[which]

    def reset(
        self,
        which: np.ndarray | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
    ) -> None:
        """Start new episodes. What is given, once for all or for each level, replaces what would be drawn."""
        which, program, state = self._levels(which), self.program, self.state
        starts.draw_maps(program.draws, program.rules, state, which, np.empty(len(self.task.game.tiles)))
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
        which, program, state = self._levels(which), self.program, self.state
        if grids is not None:
            state.grids[which] = grids
        if pinned is not None:
            state.pinned[which] = pinned
        from_start = np.zeros((len(which), len(self.task.names)), bool)
        starts.draw_targets(program.draws, state, which, from_start)
        for name, target in (targets or {}).items():
            metric = self.task.game.metric_index(name)
            state.targets[which, metric] = target
            from_start[:, metric] = False
        starts.begin_episodes(program.meter, program.rules, state, self.scratch, which, from_start)
        self.hints.stale_layers[which] = ALL_LAYERS
        self.functions.raise_failure()

    def step(self, actions: Any, which: np.ndarray | None = None) -> Step:
        which, program = self._levels(which), self.program
        actions = self._checked(actions, len(which))
        step = Step(
            np.zeros((len(which), len(self.task.names))), np.empty(len(which), bool), np.empty(len(which), bool)
        )
        stale = self.hints.stale_layers
        step_episodes(program.meter, program.rules, self.state, self.scratch, stale, which, actions, *step)
        self.functions.raise_failure()
        return step

    def observe(self, which: np.ndarray | None = None) -> Observation:
        """Fresh arrays, which later steps leave alone."""
        which, meter, rules = self._levels(which), self.program.meter, self.program.rules
        parts = {
            name: np.zeros((len(which), *(space.shape or ())), space.dtype)
            for name, space in self.observation_space.items()
        }
        if len(self.hints.planes):
            refresh_hints(meter, self.state, self.hints, self.scratch, which)
        observations.observe_view(meter, rules, self.state, self.hints, which, parts["view"])
        observations.observe_status(meter, rules, self.state, which, parts["status"])
        if "lookahead" in parts:
            observations.observe_lookahead(meter, rules, self.state, self.scratch, which, parts["lookahead"])
            self.functions.raise_failure()
        if "tour" in parts:
            x, y = self.state.cursors[which].T
            parts["tour"][np.arange(len(which)), self._tours[self.state.shapes[which], y, x]] = 1
        return parts

    def action_masks(self, which: np.ndarray | None = None) -> np.ndarray:
        """(levels, actions): False for an action that is sure to be wasted, such as placing a tile on itself.

        Skipping is always allowed. Where an action has several parts, their masks follow one another.
        """
        which = self._levels(which)
        masks = np.zeros((len(which), math.prod(self._action_shape), self._action_count), bool)
        mask_actions(self.program.meter, self.program.rules, self.state, self.scratch, which, masks)
        # An agent has to choose something, even on a map that is wholly pinned.
        masks |= ~masks.any(axis=2, keepdims=True)
        return masks.reshape(len(which), masks.shape[1] * masks.shape[2])

    def save(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.state._asdict().items()}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Raises ValueError for arrays that `save` cannot have made, since kernels would index by them unchecked."""
        state, task, program = self.state, self.task, self.program
        for name, array in state._asdict().items():
            if name not in saved or saved[name].shape != array.shape:
                raise ValueError(f"the levels' {name} do not fit the settings")
            array[:] = saved[name]
        cursors_fit = ((state.cursors >= 0) & (state.cursors < (task.width, task.height))).all()
        notes = state.readings[:, :, tables.NOTE :]
        notes_fit = ((notes >= -1) & (notes < 64 * (program.meter.layout.words - program.meter.layout.margin))).all()
        shapes_fit = 0 <= state.shapes.min() <= state.shapes.max() < len(program.rules.shapes)
        if not (shapes_fit and cursors_fit and notes_fit and state.grids.max() < len(task.game.tiles)):
            raise ValueError("the levels hold impossible values")
        from_start = np.zeros(state.gaps.shape, bool)
        starts.begin_episodes(program.meter, program.rules, state, self.scratch, self._everyone, from_start)
        self.functions.raise_failure()
        if not np.array_equal(self.values, saved["readings"][:, :, tables.VALUE]):
            raise ValueError("the levels' metrics do not match their tiles")
        for name in ("readings", "start_gaps", "cursors", "steps", "edits"):
            getattr(state, name)[:] = saved[name]
        self.hints.stale_layers[:] = ALL_LAYERS

    def _checked(self, actions: Any, count: int) -> np.ndarray:
        """As (levels, parts). Kernels check no bounds."""
        actions, shape = np.asarray(actions), (count, *self._action_shape)
        if actions.shape != shape or actions.dtype.kind not in "iu":
            raise InputError(
                f"Expected whole-number actions of shape {shape}, not {actions.dtype} of shape {actions.shape}."
            )
        if count and not 0 <= actions.min() <= actions.max() < self._action_count:
            raise InputError(f"Actions must be from 0 to {self._action_count - 1}.")
        return np.ascontiguousarray(actions if self._action_shape else actions[:, None], np.int64)

    def _levels(self, which: np.ndarray | None) -> np.ndarray:
        return self._everyone if which is None else self._everyone[which]
