"""Making a level in a style, and what to fall back to when its examples are too few for that."""

from collections.abc import Generator, Iterator
from functools import cached_property

import numpy as np

from pcgrl.envs.engine import Engine, spawn_streams
from pcgrl.envs.styled.blocks import LARGEST_BLOCK, settle_terrain
from pcgrl.envs.styled.easel import window_side
from pcgrl.envs.styled.engine import GUARD_PRICES, HOPELESS_SHARE, StyledEngine
from pcgrl.envs.styled.steps import furnish_level
from pcgrl.envs.styled.tables import Prices
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Judge, Repairer
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.block_annealing import STRIDE, UNLIMITED, Tolerance, block_cycle, cool_blocks

# In windows that differ from the examples' shares.
TERRAIN_PRICES, TERRAIN_TEMPERATURE = Prices(mismatch=1.0, foreign=8.0, island=12.0, stray_cell=0.3), 3.0
# The terrain is cooled for this many draws a cell. If it is still in pieces, it gets up to this many more.
SETTLING_DRAWS, JOINING_DRAWS = 1.0, 6.0
TERRAIN_TRIES, TARGET_TRIES = 3, 2
# The search for the targets ends after this many coolings in a row that come no nearer, or this many in all.
PATIENCE, MOST_COOLINGS = 3, 30
# A level that is nearer than this to an example is a copy. A sparse style, such as one that is mostly sky, asks less.
LEAST_NOVELTY = 0.1
# Smaller windows have no style.
SMALLEST_WINDOW = 3

MISPLACED_THINGS = "things where the examples have none, as the targets could not be met otherwise"

MENDING_PRICES = Prices(foreign=0.3, misplaced=0.3, change=0.02, gaps=1.0)
MENDING_PATIENCE, MENDED_BLOCK, LEANING_TO_DRAWING = 8, 7, 30


class Stylist:
    """A `Search` under the windows of a style. With `draws_afresh`, it keeps only the pinned cells that it is given."""

    largest_block = LARGEST_BLOCK

    def __init__(self, task: Task, draws_afresh: bool) -> None:
        """`task` is a `repair_task` that has a style."""
        assert task.style
        self._task, self._style, self._draws_afresh = task, task.style, draws_afresh
        self._side, self._engines = window_side(task, task.style), dict[int, StyledEngine]()
        self.engine: Engine = self._engine_of(self._side)
        self.fallbacks: tuple[str, ...] = ()
        self._is_met, self._cycle = False, block_cycle(task)
        counts = task.style.kind_counts
        self._least_novelty = min(LEAST_NOVELTY, 0.8 * (1 - counts.max() / counts.sum()))

    def accepts(self, engine: Engine, level: int, goal: Goal) -> bool:
        return (
            isinstance(engine, StyledEngine)
            and goal.is_met_by(engine.values[level])
            and not any((*engine.foreign_windows(level), engine.misplaced_things(level), engine.spare_islands(level)))
            and self._is_novel(engine.grids[level], engine.pinned[level])
        )

    def has_met(self, goal: Goal) -> bool:
        return self._is_met

    def repair(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """Windows get smaller until the map can be drawn, and then once more if the targets stay out of reach."""
        self._is_met, self.fallbacks, nearest = False, (), None
        side, failures, reason = self._side, 0, f"fill {self._task.width}x{self._task.height}"
        while failures < TARGET_TRIES or (failures == TARGET_TRIES and side >= SMALLEST_WINDOW):
            self.engine = engine = self._begin(side, grid, pinned, goal, (failures, seed))
            if self._draws_afresh or failures or side < self._side or not self._is_sound(engine):
                if not (yield from self._draw_terrain(engine)) and side > SMALLEST_WINDOW and not failures:
                    side -= 1
                    continue
                engine.run_kernel(furnish_level, 0, engine.laid_easel)
                engine.retarget(targets=goal.ranges)
            self._is_met = yield from self._aim(engine)
            if self._is_met:
                smaller = [f"{side}x{side} windows, as the examples' {side + 1}x{side + 1} ones could not {reason}"]
                self.fallbacks = (*smaller[: side < self._side], *self._flaws(engine))
                return
            nearest, failures = nearest or (side, engine.grids[0].copy()), failures + 1
            if failures == TARGET_TRIES:
                side, reason = side - 1, "meet the targets"
        assert nearest
        self.engine = self._begin(*nearest, pinned, goal, (0, seed))

    def improve(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        side = self.engine.easel.styling.windows.side if isinstance(self.engine, StyledEngine) else self._side
        engine = self._begin(side, grid, pinned, goal, (0, seed))
        self._is_met = yield from cool_blocks(
            engine, 0, self._cycle, _no_worse(engine), GUARD_PRICES, self.largest_block
        )

    def mend(self, sketch: Sketch, start: np.ndarray, goal: Goal, seed: int, accept: Judge) -> Iterator[None]:
        """As `Repairer.mend`, with no more foreign windows than the drawing has. Failing that, with any."""
        engine, unpinned = self._engine_of(self._side), np.zeros_like(sketch.drawn)
        leanings, best, idle, self.fallbacks = engine.easel.leanings.copy(), None, 0, ()
        rows, columns = np.nonzero(sketch.drawn)
        drawn_kinds = self._style.terrain.of(sketch.tiles[rows, columns])
        engine.easel.drawing[:] = sketch.tiles
        engine.easel.leanings[rows + 1, columns + 1, drawn_kinds] *= LEANING_TO_DRAWING
        try:
            self.engine = self._begin(self._side, start, unpinned, goal, (0, seed))
            tolerance = _no_worse(engine)._replace(islands=UNLIMITED)
            while idle < MENDING_PATIENCE and tolerance.changes >= sketch.is_complete:
                engine.retarget(grids=start if idle % 2 or best is None else best, targets=goal.ranges)
                idle += 1
                draws = self._cycle * (2 if best is None else 1)
                found = yield from cool_blocks(engine, 0, draws, tolerance, MENDING_PRICES, MENDED_BLOCK)
                if found and accept(grid := engine.grids[0].copy()):
                    best, idle = self._with_things_restored(sketch, grid, accept), 0
                    tolerance = tolerance._replace(changes=int(sketch.differs_from(best).sum()) - 1)
        finally:
            engine.easel.drawing[:], engine.easel.leanings[:] = -1, leanings
        if best is None:
            self.fallbacks = ("changes that are out of style, as none in style met the targets",)
            yield from self._plain.mend(sketch, start, goal, seed, accept)

    def prepare(self, mending: bool) -> None:
        """Raises InputError if even the smallest windows cannot fill a map of this size."""
        engine, task = self._engine_of(min(self._side, SMALLEST_WINDOW)), self._task
        engine.seed(0)
        engine.reset(grids=np.zeros((task.height, task.width), np.uint8))
        engine.draw_terrain(0, HOPELESS_SHARE * task.area)
        engine.run_kernel(furnish_level, 0, engine.laid_easel)
        engine.retarget()
        if engine.foreign_windows(0)[0] > HOPELESS_SHARE * task.area and self.largest_block:
            width, height = self._style.size
            raise InputError(
                f"The examples ({width}x{height}) are too small or too few to fill a {task.width}x{task.height} level: "
                "their windows do not fit together over that much. Give larger or more examples, or a smaller size."
            )
        engine.run_kernel(settle_terrain, 0, engine.laid_easel, TERRAIN_PRICES, 0.0, 0, False)
        next(cool_blocks(engine, 0, 1, Tolerance()), None)

    def _with_things_restored(self, sketch: Sketch, best: np.ndarray, accept: Judge) -> np.ndarray:
        """The search moves things idly, and seldom moves one back. That leaves the terrain as it is."""
        terrain, changed = self._style.terrain, sketch.differs_from(best)
        plain = terrain.tiles[terrain.of(best)]
        restored = np.where(changed, np.where(terrain.of(sketch.tiles) == terrain.of(best), sketch.tiles, plain), best)
        parts = [changed, *((best == tile) | (sketch.tiles == tile) for tile in np.flatnonzero(terrain.is_thing))]
        for part in parts:
            trimmed = np.where(part, restored, best).astype(np.uint8)
            best = trimmed if not np.array_equal(trimmed, best) and accept(trimmed) else best
        return best

    @cached_property
    def _plain(self) -> Repairer:
        return Repairer(self._task.changed(like=None, window=None, representation="narrow"))

    def _engine_of(self, side: int) -> StyledEngine:
        if side not in self._engines:
            self._engines[side] = StyledEngine(self._task.changed(window=side), 1)
        return self._engines[side]

    def _begin(
        self, side: int, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: tuple[int, int]
    ) -> StyledEngine:
        engine = self._engine_of(side)
        engine.reset(grids=grid, pinned=pinned, targets=goal.ranges)
        engine.set_streams(spawn_streams((9, side, *seed), 1))
        return engine

    def _draw_terrain(self, engine: StyledEngine) -> Generator[None, None, bool]:
        """Returns whether it `_is_sound`."""
        area, easel = engine.task.area, engine.laid_easel
        settling, joining = (max(STRIDE, int(draws * area)) for draws in (SETTLING_DRAWS, JOINING_DRAWS))
        for _ in range(TERRAIN_TRIES):
            engine.draw_terrain(0)
            for drawn in range(0, settling + joining, STRIDE):
                yield
                # Once it has cooled, the examples' shares give way to whatever makes it whole.
                beyond = max(0, drawn - settling) / joining
                prices = TERRAIN_PRICES._replace(mismatch=(1 - beyond) ** 4)
                temperature = TERRAIN_TEMPERATURE * (0.5 if beyond else 1 - drawn / settling)
                if engine.run_kernel(settle_terrain, 0, easel, prices, temperature, STRIDE, beyond > 0) and beyond:
                    break
                # Foreign windows that have lasted this long are there to stay.
                if beyond > 0.1 and not engine.spare_islands(0):
                    break
            if self._is_sound(engine):
                return True
        return False

    def _is_sound(self, engine: StyledEngine) -> bool:
        """Pins may leave islands and foreign windows that nothing can mend, and so may a map's size at its edge."""
        is_joined = not engine.spare_islands(0) or engine.pinned[0].any()
        return (
            not engine.foreign_windows(0)[0] and bool(is_joined) and self._is_novel(engine.grids[0], engine.pinned[0])
        )

    def _is_novel(self, grid: np.ndarray, pinned: np.ndarray) -> bool:
        novelty = None if pinned.any() else self._style.yardstick.novelty(grid)
        return novelty is None or novelty >= self._least_novelty

    def _aim(self, engine: StyledEngine) -> Generator[None, None, bool]:
        """Meet the targets with every thing on a site of its own kind, or failing that, anywhere."""
        strict, was_novel = _no_worse(engine)._replace(misplaced=0), self._is_novel(engine.grids[0], engine.pinned[0])
        loose = strict._replace(misplaced=UNLIMITED), GUARD_PRICES._replace(misplaced=0.02)
        for tolerance, prices in [(strict, GUARD_PRICES), loose][: 1 + bool(engine.easel.styling.sites.placed)]:
            draws = MOST_COOLINGS * self._cycle
            if (yield from cool_blocks(engine, 0, draws, tolerance, prices, self.largest_block, PATIENCE)):
                return not was_novel or self._is_novel(engine.grids[0], engine.pinned[0])
        return False

    def _flaws(self, engine: StyledEngine) -> Iterator[str]:
        inside, at_edge, at_pins = engine.foreign_windows(0)
        size = f"{self._task.width}x{self._task.height}"
        if inside:
            yield f"windows that no example has, as theirs could not fill {size}"
        if at_edge and engine.pinned[0].any():
            yield "an edge that no example has, as theirs do not fit around the cells that were drawn"
        elif at_edge:
            yield f"an edge that no example has, as theirs do not fit {size}. A size a cell or two off may"
        if at_pins:
            yield "windows that no example has, at the cells that were drawn"
        if engine.misplaced_things(0):
            yield MISPLACED_THINGS
        if not self._is_novel(engine.grids[0], engine.pinned[0]):
            yield "terrain that is nearly an example's, as they allow little else"


def _no_worse(engine: StyledEngine) -> Tolerance:
    return Tolerance(sum(engine.foreign_windows(0)[:2]), engine.spare_islands(0), engine.misplaced_things(0))
