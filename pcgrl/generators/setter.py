"""The search that sets push puzzles: it grows a compact room around a solution, and never lets go of having one."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine, spawn_streams
from pcgrl.envs.task import Task
from pcgrl.generators.annealing import DRAWS_PER_TRY, Annealing, cooling_cycle, draws_between_pauses, edit_odds
from pcgrl.generators.setter_annealer import Cooling, set_puzzle
from pcgrl.generators.setter_edits import ADD, CRATE, GOAL, NO_TILE, PLAYER, REMOVE, WALL, PuzzleEditState
from pcgrl.grid.bitboard import make_layout
from pcgrl.metrics.push.kinds import PushMoves
from pcgrl.metrics.push.solution_measures import SolutionMeasure, UnusedFloor
from pcgrl.metrics.targets import UNLIMITED, Target


class _Stage(NamedTuple):
    tries: int
    temperature: float
    effort_cost: float
    flaw_cost: float
    allowed_flaws: int


# Each is less choosy than the one before. The first aims at one point of each range, so that levels spread over it.
STAGES = (
    _Stage(tries=6000, temperature=0.27, effort_cost=0.35, flaw_cost=0.35, allowed_flaws=0),
    _Stage(tries=6000, temperature=0.13, effort_cost=0.2, flaw_cost=0.2, allowed_flaws=1),
    _Stage(tries=12000, temperature=0.28, effort_cost=0.1, flaw_cost=0.25, allowed_flaws=2),
    _Stage(tries=12000, temperature=0.2, effort_cost=0.05, flaw_cost=0.1, allowed_flaws=4),
    _Stage(tries=6000, temperature=0.1, effort_cost=0.05, flaw_cost=0.0, allowed_flaws=UNLIMITED),
)
FIRST_ROOM_SIDE = 4
PUSHES_PER_CRATE = 2
# The share of levels in which a crate should start on a goal, if the game has a tile for that.
STACKED_SHARE = 0.25


class Setter:
    """Works on the one level of an engine whose game has a measure of a puzzle's solution."""

    def __init__(self, engine: Engine, stride: int | None = None) -> None:
        """`stride` is the number of draws between two pauses."""
        self._engine, task = engine, engine.task
        self._measures = [metric for metric in task.game.metrics if isinstance(metric, SolutionMeasure)]
        self._solved_by = task.game.metric_index(self._measures[0].of)
        rules = task.game.metrics[self._solved_by]
        assert isinstance(rules, PushMoves)
        self._crate_counts = [
            metric.name for metric in task.game.metrics if set(metric.tile_roles().counted) == set(rules.crates)
        ]
        self._stride, self._odds = stride or draws_between_pauses(task), edit_odds(engine)
        self._puzzle = puzzle = engine.arguments_of(self._solved_by)
        self._floor = task.game.legend.characters.index(task.game.legend.floor)
        self._edit_state = PuzzleEditState(
            floor=puzzle.floor,
            parts=np.array([puzzle.player, puzzle.crates, puzzle.goals], np.int64),
            changes=_tile_changes(task, rules, self._floor),
            walked=np.zeros(make_layout(task.width, task.height).words, np.uint64),
            # An edit writes a cell once at most, or is a few writes.
            writes=np.zeros((task.area + 4, 3), np.int64),
            written=np.zeros(1, np.int64),
        )

    def set(self, ranges: Mapping[str, Target], asked: Collection[str], seed: int) -> Iterator[object]:
        """Edit the engine's level until it lies in `ranges`, or the tries are spent. Yields where it can be paused."""
        engine, rng, streams = self._engine, np.random.default_rng((7, seed)), spawn_streams((2, 0, seed), 1)
        is_free = not engine.pinned[0].any()
        if is_free and not self._is_puzzle():
            engine.retarget(grids=self._first_room(rng), targets=ranges)
        if not self._is_puzzle():
            # Around pinned cells, the usual search first finds any puzzle at all.
            free = {metric.name: (0, UNLIMITED) for metric in self._measures}
            engine.retarget(targets={**ranges, **free, self._measures[0].of: (1, UNLIMITED)})
            yield from Annealing(cooling_cycle(engine.task), self._stride).edit(engine, streams)
        dislikes_unused = not any(isinstance(metric, UnusedFloor) and metric.name in asked for metric in self._measures)
        goal = self._edit_state.changes[GOAL, ADD, self._floor]
        wants_stack = rng.random() < STACKED_SHARE and self._edit_state.changes[CRATE, ADD, goal] != NO_TILE
        tastes = int(dislikes_unused), int(wants_stack)
        for stage in STAGES if self._is_puzzle() else ():
            engine.retarget(targets=self._aims(ranges, asked, rng) if stage is STAGES[0] else ranges)
            terms = (self._odds, self._puzzle, self._edit_state, Cooling(self._solved_by, *stage, *tastes))
            for _ in range(0, DRAWS_PER_TRY * stage.tries, self._stride):
                if engine.run_kernel(set_puzzle, 0, streams, *terms, self._stride):
                    break
                yield None
            if engine.steps[0] < stage.tries and not engine.gaps[0].any():
                break
        if is_free:
            engine.retarget(grids=self._centred(engine.grids[0]), targets=ranges)
        yield None

    def compile(self) -> None:
        """Have its kernel compiled, by a search of no draws."""
        cooling = Cooling(self._solved_by, *STAGES[0], 0, 0)
        self._engine.reset(grids=np.full_like(self._engine.grids[0], self._floor))
        self._puzzle.winner[0] = -1
        terms = (self._odds, self._puzzle, self._edit_state, cooling, 0)
        self._engine.run_kernel(set_puzzle, 0, np.zeros(1, np.uint64), *terms)

    def _is_puzzle(self) -> bool:
        return bool(self._engine.values[0, self._solved_by] > 0)

    def _aims(
        self, ranges: Mapping[str, Target], asked: Collection[str], rng: np.random.Generator
    ) -> dict[str, Target]:
        """The ranges, with one value drawn for the crates, and one for the count of pushes that was asked for."""
        task, aims = self._engine.task, dict(ranges)
        counts = [one.name for one in self._measures if one.name in asked and not isinstance(one, UnusedFloor)]
        # Values that were drawn apart for two counts of pushes might contradict each other.
        for name in (*counts * (len(counts) == 1), *self._crate_counts):
            (low, high), (least, most) = ranges[name], task.control_ranges[task.game.metric_index(name)]
            if name in self._crate_counts:
                most = min([most, *(aims[count][1] // PUSHES_PER_CRATE for count in counts)])
            high = max(low, min(high, most))
            aim = int(rng.integers(min(max(low, least), high), high + 1))
            aims[name] = aim, aim
        return aims

    def _first_room(self, rng: np.random.Generator) -> np.ndarray:
        """A small room in the middle of the map, solved by one push. A map too small for that is left as it is."""
        grid, added = self._engine.grids[0], self._edit_state.changes[:, ADD, self._floor]
        is_turned = grid.shape[1] < 3 or (grid.shape[0] >= 3 and rng.random() < 0.5)
        rows, columns = grid.shape[::-1] if is_turned else grid.shape
        if columns < 3 or NO_TILE in added:
            return grid
        whole = np.full((rows, columns), added[WALL], np.uint8)
        height, width = min(rows, FIRST_ROOM_SIDE - 1), min(columns, FIRST_ROOM_SIDE)
        room = whole[(rows - height) // 2 :, (columns - width) // 2 :][:height, :width]
        room[:] = self._floor
        room[rng.integers(height), :: rng.choice((-1, 1))][:3] = added[[PLAYER, CRATE, GOAL]]
        return whole.T if is_turned else whole

    def _centred(self, grid: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(grid != self._edit_state.changes[WALL, ADD, self._floor])
        if not len(rows):
            return grid
        shift = [
            int((side - 1 - at.max() - at.min()) / 2) for side, at in zip(grid.shape, (rows, columns), strict=True)
        ]
        return np.roll(grid, shift, (0, 1))


def _tile_changes(task: Task, rules: PushMoves, floor: int) -> np.ndarray:
    """As `PuzzleEditState.changes`. A game with its stacks as tiles has a tile for two parts together."""
    roles = (rules.player, rules.crates, rules.goals, rules.walls)
    held = [frozenset(role for role, tiles in enumerate(roles) if name in tiles) for name in task.game.tile_names]
    held[floor], changes = frozenset(), np.full((len(roles), 2, len(held)), NO_TILE, np.int64)
    for tile, has in enumerate(held):
        # Any other tile, such as a coin, is left to the usual search's edits.
        for role in range(len(roles)) if has or tile == floor else ():
            after = has ^ {role}
            if after in held:
                changes[role, REMOVE if role in has else ADD, tile] = held.index(after) if after else floor
    changes[np.isin(changes, task.banned_tiles)] = NO_TILE
    return changes
