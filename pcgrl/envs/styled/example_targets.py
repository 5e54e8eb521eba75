"""What examples say about targets: which of the game's own must give way, and how long a level should be."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from pcgrl.envs.measurement import SOLVER_BUDGETS, describe_level
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.games.catalog import builtin_game_names
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target
from pcgrl.styles.style import Style
from pcgrl.styles.terrain import Terrain

MOST_MEASURED = 12
# Levels vary about the examples' values, so a widened target reaches this much further.
LEEWAY = 1.25


class ExampleTargets:
    """Measures a few of the examples, spread evenly over them. `task` has the size that is asked for."""

    def __init__(self, task: Task, examples: list[np.ndarray], is_thing: np.ndarray) -> None:
        self._task, game = task, task.game
        chosen = [examples[at] for at in np.unique(np.linspace(0, len(examples) - 1, MOST_MEASURED).astype(int))]
        self._measured = list(_measured(task, chosen))
        things = {name for name, flag in zip(game.legend.tile_names, is_thing, strict=True) if flag}
        # A plan without its pieces has no path and no enemies, which says nothing of its style.
        is_bare = not any(set(game.pieces) <= set(grid.ravel().tolist()) and is_thing[grid].any() for grid in chosen)
        self._can_only_rise = {
            metric.name
            for metric in game.metrics
            if is_bare and (metric.shown_output() or any(name in things for _, name in metric.named_tiles()))
        }

    def widened(self, required: Mapping[str, Target], asked: Collection[str]) -> dict[str, Target]:
        """As `missed`, for a built-in game. The targets in a user's own game file never give way."""
        is_builtin = self._task.game.name in builtin_game_names() and not self._task.game.is_users_file
        return self.missed(required, asked) if is_builtin else {}

    def missed(self, required: Mapping[str, Target], asked: Collection[str]) -> dict[str, Target]:
        """Those of the game's own targets that most examples miss, stretched to take in the middle half of them."""
        wider = {}
        for name in required.keys() - set(asked):
            index, (low, high) = self._task.names.index(name), required[name]
            found = [(task.fixed_targets[index], values[name]) for task, values in self._measured if name in values]
            above = sum(value > most for (_, most), value in found)
            below = sum(value < least for (least, _), value in found) * (name not in self._can_only_rise)
            metric = self._task.game.metrics[index]
            if (
                2 * (above + below) > len(found)
                and metric.gives_way_to_examples
                and not isinstance(metric.playable, int)
            ):
                least, most = self._middle(name)
                high = min(self._task.ceilings[index], max(high, math.ceil(most * LEEWAY))) if above else high
                wider[name] = min(low, round(least / LEEWAY)) if below else low, high
        return {name: wider[name] for name in required if wider.get(name, required[name]) != required[name]}

    def usual_length(self) -> int | None:
        """The headline of the shorter examples, if it is the length of a solution."""
        name = self._task.game.headline
        is_length = self._task.game.metrics[self._task.names.index(name)].solution_is
        return int(self._middle(name)[0]) if is_length and any(name in each for _, each in self._measured) else None

    def _middle(self, name: str) -> tuple[float, float]:
        """A count grows with the map and a distance need not, so each end takes whichever goes further."""
        found = [(values[name], self._task.area / task.area) for task, values in self._measured if name in values]
        lows, highs = ([value * end(1, scale) for value, scale in found] for end in (min, max))
        return float(np.quantile(lows, 0.25, method="lower")), float(np.quantile(highs, 0.75, method="higher"))


def _measured(task: Task, grids: list[np.ndarray]) -> Iterator[tuple[Task, dict[str, int]]]:
    """The game's task at each one's size, and the metrics that are known. A few may be too large for the game."""
    for grid in grids:
        try:
            sized = Task(
                task.settings.parse({"width": grid.shape[1], "height": grid.shape[0], "controls": []}), task.game
            )
        except InputError:
            continue
        level = describe_level(task.game, grid, solver_budgets=SOLVER_BUDGETS[:1])
        # The 0 of a level with no solution is no length.
        unsolved = {metric.name for metric in task.game.metrics if metric.solution_is and not level.playable}
        yield (
            sized,
            {name: value for name, value in level.metrics.items() if value is not None and name not in unsolved},
        )


def refuse_missing_terrain(task: Task, style: Style, required: Mapping[str, Target]) -> None:
    """A style draws only the terrain that its examples have."""
    most_open, pieces = max(int(style.terrain.is_open[kinds].sum()) for kinds in style.kinds), len(task.game.pieces)
    if most_open < pieces:
        raise InputError(
            f"The examples are too small: none has more than {most_open} open cell(s), and a level has {pieces} pieces."
        )
    for name, target in required.items():
        counted = [
            task.game.tile_names.index(tile) for tile in task.game.metrics[task.names.index(name)].tile_roles().needed
        ]
        if (
            counted
            and target[0] > 0
            and not (style.terrain.is_entity[counted] | (style.tile_counts[counted] > 0)).any()
        ):
            wanted, tile = f"{name}={task.describe_target(name, target)}", task.game.tiles[counted[0]]
            reason = f"no example has any {tile.name} to learn from. Draw some "
            if style.rows == task.game.examples:
                reason += "in the game file's `examples`, or delete `examples` and `window` to have no style"
            else:
                reason += "in one of the examples"
            raise Impossible(task.width, task.height, wanted, reason, None)


def refuse_unfurnishable(task: Task, terrain: Terrain, plan: np.ndarray, required: Mapping[str, Target]) -> None:
    """Furnishing places only things, so the plan must have the terrain that the targets count or need."""
    game, faults = task.game, []
    for name, (low, high) in required.items():
        metric = game.metrics[task.names.index(name)]
        names = metric.tile_roles().needed
        tiles = [game.tile_names.index(tile) for tile in names]
        # Things cover some of the ground.
        if not tiles or terrain.is_entity[tiles].any() or terrain.is_ground[terrain.kinds[tiles]].any():
            continue
        count = int(np.isin(plan, tiles).sum())
        is_missed = not low <= count <= high if metric.tile_roles().counted else count == 0 < low
        if is_missed:
            wanted = f"{name}={task.describe_target(name, (low, high))}"
            faults.append(f"it has {count} {' or '.join(names)} tile(s) for {wanted}")
    if faults:
        raise InputError(
            f"The plan cannot be furnished: {'; '.join(faults)}. Those tiles are terrain, as walls and their art are, "
            "and --furnish leaves terrain as it is. Draw them in the plan, give another --target, or leave out "
            f"--furnish and mark the cells that may change with {game.blank}."
        )


def refuse_unformable_counts(task: Task, style: Style, required: Mapping[str, Target]) -> None:
    """Things that come only in formations, such as coins in rows of 3 and 4, cannot be had in every number."""
    for name, (low, high) in required.items():
        names = task.game.metrics[task.names.index(name)].tile_roles().counted
        counted = [task.game.tile_names.index(tile) for tile in names]
        if not counted or not style.terrain.in_formation[counted].all():
            continue
        sizes = {sum(tile in counted for _, _, tile in formation) for formation in style.constraints.formations} - {0}
        totals = {0}
        for total in range(min(high, low + min(sizes)) + 1):
            if any(total - size in totals for size in sizes):
                totals.add(total)
        if not any(low <= total <= high for total in totals):
            groups = " or ".join(map(str, sorted(sizes)))
            reason = f"the examples have their {' and '.join(names)} tiles only in groups of {groups}"
            raise Impossible(task.width, task.height, f"{name}={task.describe_target(name, (low, high))}", reason, None)
