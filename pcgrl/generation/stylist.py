"""Making a level in a style, and what to fall back to when its examples are too few for that."""

import math
from collections.abc import Generator, Iterator
from functools import cached_property, partial
from itertools import product

import numpy as np

from pcgrl.envs.engine import Engine, spawn_streams
from pcgrl.envs.styled.blocks import LARGEST_BLOCK, settle_terrain
from pcgrl.envs.styled.engine import GUARD_PRICES, HOPELESS_SHARE, StyledEngine
from pcgrl.envs.styled.style_state import window_side
from pcgrl.envs.styled.tables import BARRED, Prices
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Judge, Repairer
from pcgrl.generation.sketch import Sketch
from pcgrl.generation.style_check import StyleCheck
from pcgrl.generators.block_annealing import STRIDE, UNLIMITED, Tolerance, block_cycle, cool_blocks

# In windows that differ from the examples' shares.
TERRAIN_PRICES, TERRAIN_TEMPERATURE = Prices(mismatch=1.0, foreign=8.0, island=12.0, stray_cell=0.3, lack=16.0), 3.0
# In the units of the log loss.
AIMING_PRICES = GUARD_PRICES._replace(lack=2.0)
# The terrain is cooled for this many draws a cell. If it is still in pieces, it gets up to this many more.
SETTLING_DRAWS, JOINING_DRAWS = 1.0, 6.0
TERRAIN_TRIES, TARGET_TRIES, WANDERING_STEPS = 3, 2, 100
# The search for the targets ends after this many coolings in a row that come no nearer, or this many in all.
PATIENCE, MOST_COOLINGS = 3, 30
# Smaller windows have no style.
SMALLEST_WINDOW = 3
# Moving what is out of reach may put something else there. After this many rounds, the level is given up.
MOST_ROUNDS = 8
# Before a size is refused: the drawings that are tried, and on a map with a side shorter than this, the whole levels.
TRIAL_DRAWINGS, CRAMPED_SIDE, TRIAL_LEVELS = 2, 8, 4

MISPLACED_THINGS = "things where the examples have none, as the targets could not be met otherwise"
LARGER_EXAMPLES = "Give larger or more examples, or ask for a smaller size."
AMISS = "things out of reach, or not placed as the examples' are"

MENDING_PRICES = Prices(foreign=0.3, misplaced=0.3, change=0.02, gaps=1.0)
MENDING_PATIENCE, MENDED_BLOCK, LEANING_TO_DRAWING = 8, 7, 30


class Stylist:
    """A `Search` under the windows of a style. With `draws_afresh`, it keeps only the pinned cells that it is given."""

    largest_block = LARGEST_BLOCK

    def __init__(self, task: Task, draws_afresh: bool, least_goal: Goal | None = None) -> None:
        """`task` is a `repair_task` that has a style. `prepare` refuses a size at which `least_goal` is hopeless."""
        assert task.style
        self._task, self._style, self._draws_afresh = task, task.style, draws_afresh
        self._least_goal = least_goal
        self._side, self._engines = window_side(task, task.style), dict[int, StyledEngine]()
        self.engine: Engine = self._engine_of(self._side)
        self.fallbacks: tuple[str, ...] = ()
        self._is_met, self._cycle = False, block_cycle(task)
        self._check = StyleCheck(task)

    def accepts(self, engine: Engine, level: int, goal: Goal) -> bool:
        return (
            isinstance(engine, StyledEngine)
            and goal.is_met_by(engine.values[level])
            and not any((*engine.foreign_windows(level), engine.misplaced_things(level), engine.spare_islands(level)))
            and self._is_novel(engine, level)
            and not self._terrain_fault(engine, level)
            and not self._check.has_barred_tile(engine.grids[level], engine.pinned[level], goal)
        )

    def has_met(self, goal: Goal) -> bool:
        return self._is_met

    def repair(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """Windows get smaller until the map can be drawn, and then once more if the targets stay out of reach."""
        self._is_met, self.fallbacks, nearest = False, (), None
        side, failures, reason = self._side, 0, f"fill {self._task.width}x{self._task.height}"
        smallest = SMALLEST_WINDOW
        while failures < TARGET_TRIES or (failures == TARGET_TRIES and side >= smallest):
            self.engine = engine = self._begin(side, grid, pinned, goal, (failures, seed))
            if self._draws_afresh or failures or side < self._side or not self._is_sound(engine):
                is_sound = yield from self._draw_terrain(engine)
                if not is_sound and side > smallest and not failures:
                    side -= 1
                    continue
                # Near copies with the larger windows are better than this.
                if self._terrain_fault(engine) and side < self._side and not failures:
                    side = smallest = side + 1
                    continue
                engine.furnish(goal.ranges)
            self._is_met = (yield from self._aim(engine, goal)) and not self._terrain_fault(engine)
            if self._is_met:
                smaller = [f"{side}x{side} windows, as the examples' {side + 1}x{side + 1} ones could not {reason}"]
                self.fallbacks = (*(smaller if side < self._side else ()), *self._flaws(engine))
                return
            nearest, failures = nearest or (side, engine.grids[0].copy()), failures + 1
            if failures == TARGET_TRIES:
                side, reason = side - 1, "meet the targets"
        assert nearest
        self.engine = engine = self._begin(*nearest, pinned, goal, (0, seed))
        if fault := self._terrain_fault(engine):
            self.fallbacks = (fault,)
        elif goal.is_met_by(engine.values[0]) and self._check.has_barred_tile(engine.grids[0], pinned, goal):
            self.fallbacks = (AMISS,)

    def improve(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        side = self.engine.style_state.styling.windows.side if isinstance(self.engine, StyledEngine) else self._side
        engine = self._begin(side, grid, pinned, goal, (0, seed))
        fault, was_novel = self._terrain_fault(engine), self._is_novel(engine)
        is_met = yield from self._cool(engine, goal, self._cycle, _no_worse(engine), AIMING_PRICES)
        self._is_met = is_met and self._terrain_fault(engine) in (None, fault) and self._is_novel(engine) >= was_novel

    def mend(self, sketch: Sketch, start: np.ndarray, goal: Goal, seed: int, accept: Judge) -> Iterator[None]:
        """As `Repairer.mend`, with no more foreign windows than the drawing has. Failing that, with any."""
        engine, unpinned = self._engine_of(self._side), np.zeros_like(sketch.drawn)
        accept = self._check.for_repairs(sketch, goal, accept)
        leanings, best, idle, self.fallbacks = engine.style_state.leanings.copy(), None, 0, ()
        rows, columns = np.nonzero(sketch.drawn)
        drawn_kinds = self._style.terrain.of(sketch.over(start))[rows, columns]
        engine.style_state.drawing[:] = sketch.tiles
        engine.style_state.leanings[rows + 1, columns + 1, drawn_kinds] *= LEANING_TO_DRAWING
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
            engine.style_state.drawing[:], engine.style_state.leanings[:] = -1, leanings
        if best is None:
            self.fallbacks = ("changes that are out of style, as none in style met the targets",)
            yield from self._plain.mend(sketch, start, goal, seed, accept)

    def prepare(self, mending: bool) -> None:
        """Raises InputError if the examples give no level of this size."""
        task, (width, height) = self._task, self._style.size
        engine = self._engine_of(min(self._side, SMALLEST_WINDOW))
        engine.seed(0)
        engine.reset(grids=np.full((task.height, task.width), self._style.terrain.floor, np.uint8))
        engine.draw_terrain(0, HOPELESS_SHARE * task.area)
        if engine.foreign_windows(0)[0] > HOPELESS_SHARE * task.area and self.largest_block:
            raise InputError(
                f"The examples ({width}x{height}) are too small or too few to fill a {task.width}x{task.height} level: "
                f"their windows do not fit together over that much. {LARGER_EXAMPLES}"
            )
        engine.furnish({})
        engine.run_kernel(settle_terrain, 0, engine.laid_style_state, TERRAIN_PRICES, 0.0, 0, False)
        next(cool_blocks(engine, 0, 1, Tolerance()), None)
        # A level that is already drawn shows that its size will do.
        if self._least_goal and not mending:
            self._try_size(self._least_goal)

    def _try_size(self, goal: Goal) -> None:
        """Raises InputError if a few drawings all fail or, on a cramped map, a few whole levels do."""
        task, (width, height) = self._task, self._style.size
        refusal = f"The examples ({width}x{height}) give no {task.width}x{task.height} level"
        is_cramped = min(task.width, task.height) < CRAMPED_SIDE and 2 * task.area < width * height
        is_smaller = task.width < width or task.height < height
        advice = "Ask for a larger size, or give examples of about this one." if is_smaller else LARGER_EXAMPLES
        grid = np.full((task.height, task.width), self._style.terrain.floor, np.uint8)
        unpinned = np.zeros(grid.shape, bool)

        # Smaller windows follow the examples loosely, which is no way to copy a floor that is in pieces.
        if self._has_widened_regions(goal) and not self._style.constraints.has_mainlands:
            engine = self._begin(self._side, grid, unpinned, goal, (0, 0))
            _drain(self._draw_terrain(engine))
            if not self._is_sound(engine):
                raise InputError(
                    f"{refusal}: they are too small to fill it with something new. And as most of their own floor is "
                    "sealed off, a looser likeness would be all sealed pockets. Give larger or better joined examples."
                )

        fault, sides = None, range(min(self._side, SMALLEST_WINDOW), self._side + 1)
        for seed, side in product(range(TRIAL_DRAWINGS), sides):
            engine = self._begin(side, grid, unpinned, goal, (0, seed))
            engine.draw_terrain(0, is_wanting=partial(self._shortage, engine))
            if self._terrain_fault(engine):
                _drain(self._draw_terrain(engine))
            if not (fault := self._terrain_fault(engine)):
                break
        if fault:
            raise InputError(f"{refusal}: at that size, their patterns leave {fault}. {advice}")

        if not is_cramped:
            return
        for seed in range(TRIAL_LEVELS):
            _drain(self.repair(grid, unpinned, goal, seed))
            if self._is_met:
                return
        missed = [name for name, gap in zip(goal.ranges, goal.gaps(self.engine.values[0]), strict=True) if gap]
        wanted = f"the game's own target for {' and '.join(missed)}" if missed else "one in their style"
        raise InputError(f"{refusal}: they leave too little room for {wanted}. {advice}")

    def _has_widened_regions(self, goal: Goal) -> bool:
        """Whether the game wants its floor in one piece, and that has given way to the examples."""
        return any(
            metric.kind == "regions" and own == (1, 1) and goal.targets.get(metric.name, own) != own
            for metric, own in zip(self._task.game.metrics, self._task.fixed_targets, strict=True)
        )

    def _with_things_restored(self, sketch: Sketch, best: np.ndarray, accept: Judge) -> np.ndarray:
        """The search moves things idly, and seldom moves one back. That leaves the terrain as it is."""
        terrain, changed = self._style.terrain, sketch.differs_from(best)
        plain = terrain.tiles[terrain.of(best)]
        restored = np.where(changed, np.where(terrain.of(sketch.tiles) == terrain.of(best), sketch.tiles, plain), best)
        parts = [changed, *((best == tile) | (sketch.tiles == tile) for tile in np.flatnonzero(terrain.is_entity))]
        for part in parts:
            trimmed = np.where(part, restored, best).astype(np.uint8)
            best = trimmed if not np.array_equal(trimmed, best) and accept(trimmed) else best
        return best

    @cached_property
    def _plain(self) -> Repairer:
        return Repairer(self._task.changed(like=None, window=None, representation="narrow"))

    def _engine_of(self, side: int) -> StyledEngine:
        if side not in self._engines:
            self._engines[side] = StyledEngine(self._task.changed(window=side), 1, places_formations=True)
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
        area, style_state = engine.task.area, engine.laid_style_state
        settling, joining = (max(STRIDE, int(draws * area)) for draws in (SETTLING_DRAWS, JOINING_DRAWS))
        for _ in range(TERRAIN_TRIES):
            engine.draw_terrain(0, is_wanting=partial(self._shortage, engine))
            for drawn in range(0, settling + joining, STRIDE):
                yield
                # Once it has cooled, the examples' shares give way to whatever makes it whole.
                beyond = max(0, drawn - settling) / joining
                fading = (1 - beyond) ** 4
                prices = TERRAIN_PRICES._replace(mismatch=fading, lack=fading * TERRAIN_PRICES.lack)
                temperature = TERRAIN_TEMPERATURE * (0.5 if beyond else 1 - drawn / settling)
                if (
                    engine.run_kernel(settle_terrain, 0, style_state, prices, temperature, STRIDE, beyond > 0)
                    and beyond
                ):
                    break
                # Foreign windows that have lasted this long are there to stay.
                if beyond > 0.1 and not engine.spare_islands(0):
                    break
            if self._is_sound(engine):
                return True
        return bool(self._terrain_fault(engine)) and (yield from self._wander(engine))

    def _wander(self, engine: StyledEngine) -> Generator[None, None, bool]:
        """Redraw blocks with no regard for the examples' shares, until the terrain `_is_sound`.

        On a map with room for half a statue by those shares, they favour having none.
        """
        prices, draws = TERRAIN_PRICES._replace(mismatch=0.0), max(1, engine.task.area // WANDERING_STEPS)
        for _ in range(WANDERING_STEPS):
            engine.run_kernel(settle_terrain, 0, engine.laid_style_state, prices, TERRAIN_TEMPERATURE / 2, draws, False)
            if self._is_sound(engine):
                return True
            yield
        return False

    def _is_sound(self, engine: StyledEngine) -> bool:
        """Pins may leave islands and foreign windows that nothing can mend, and so may a map's size at its edge."""
        is_joined = not engine.spare_islands(0) or engine.pinned[0].any()
        is_whole = not engine.foreign_windows(0)[0] and bool(is_joined)
        return is_whole and self._is_novel(engine) and not self._terrain_fault(engine)

    def _terrain_fault(self, engine: StyledEngine, level: int = 0) -> str | None:
        kinds = engine.terrain_of(level)
        return self._check.terrain_fault(engine.grids[level], kinds, engine.pinned[level], engine.targets[level])

    def _shortage(self, engine: StyledEngine) -> str | None:
        return self._check.shortage(engine.grids[0], engine.terrain_of(0), engine.pinned[0], engine.targets[0])

    def _is_novel(self, engine: StyledEngine, level: int = 0) -> bool:
        return self._check.is_novel(engine.grids[level], engine.pinned[level])

    def _aim(self, engine: StyledEngine, goal: Goal, may_misplace: bool = True) -> Generator[None, None, bool]:
        """Meet the targets with every thing on a site of its own kind, or failing that, anywhere on its ground."""
        # A level that has some of every kind of terrain keeps it, if it can.
        has_every_kind = (engine.style_state.amounts[0] >= engine.style_state.styling.least).all()
        strict = _no_worse(engine)._replace(misplaced=0, lack=0.0 if has_every_kind else math.inf)
        stages, was_novel = [(strict, AIMING_PRICES)], self._is_novel(engine)
        if may_misplace and (engine.style_state.styling.sites.placed or has_every_kind):
            stages.append((strict._replace(misplaced=UNLIMITED, lack=math.inf), AIMING_PRICES._replace(misplaced=0.02)))
        for tolerance, prices in stages:
            if (yield from self._cool(engine, goal, MOST_COOLINGS * self._cycle, tolerance, prices, PATIENCE)):
                return not was_novel or self._is_novel(engine)
        return False

    def _cool(
        self,
        engine: StyledEngine,
        goal: Goal,
        draws: int,
        tolerance: Tolerance,
        prices: Prices,
        patience: int = UNLIMITED,
    ) -> Generator[None, None, bool]:
        """Meet the goal, bar whatever is then amiss from its cell, and go on until nothing is.

        Finding what is in reach costs far too much to do for every edit.
        """
        style_state, grid, pinned, terrain = engine.style_state, engine.grids[0], engine.pinned[0], self._style.terrain
        misread = np.zeros_like(style_state.barred)
        try:
            for _ in range(MOST_ROUNDS):
                # If only things have to move, the terrain, and so the reach, had best stay as it is.
                is_met = False
                if style_state.flaws[0, BARRED] and terrain.is_entity[grid[style_state.barred >> grid & 1 > 0]].all():
                    is_met = yield from cool_blocks(engine, 0, self._cycle, tolerance, prices, 0)
                if not is_met:
                    is_met = yield from cool_blocks(engine, 0, draws, tolerance, prices, self.largest_block, patience)
                if not is_met:
                    return False
                # A level holds no ground under a thing, so that must be what pictures and maps will infer.
                misread[(terrain.of(grid) != engine.terrain_of(0)) & ~pinned] = style_state.styling.things
                style_state.barred[:] = self._check.barred_tiles(grid, pinned, goal) | misread
                engine.measure_style(None)
                if not style_state.flaws[0, BARRED]:
                    return True
                yield
            return False
        finally:
            style_state.barred[:], style_state.flaws[0, BARRED] = 0, 0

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
        if not self._is_novel(engine):
            yield "terrain that is nearly an example's, as they allow little else"


def _no_worse(engine: StyledEngine) -> Tolerance:
    return Tolerance(sum(engine.foreign_windows(0)[:2]), engine.spare_islands(0), engine.misplaced_things(0))


def _drain(work: Iterator[object]) -> None:
    for _ in work:
        pass
