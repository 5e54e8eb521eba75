"""The kind of level to make: a game, a size, and perhaps a style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.checks import check_size
from pcgrl.games.game import Game
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.formula import Formula, Span, evaluate_formula, evaluate_span, size_names
from pcgrl.metrics.targets import GapRule, Target, format_target, parse_targets
from pcgrl.styles.style import Style

MAX_SOLVER_BUDGET = 50_000_000
USUAL_WINDOW = 4


@dataclass(frozen=True, eq=False)
class Problem:
    """A game at one size, with its formulas evaluated. Lists and arrays have an entry for each metric, in order.

    For example, `Problem(load_game("zelda_ctrl"), 16, 16)`. `dataclasses.replace` makes a variant.
    """

    game: Game
    width: int
    height: int
    style: Style | None = None
    window: int | None = None
    """The side of the style's windows, if it is not the usual one."""
    rules: str = "exact"
    """Or "legacy", to measure as the published code does."""
    given_solver_budget: int | None = None
    """In place of the game's own."""
    banned: str = ""
    """The characters of the tiles that no start map holds and no edit places."""
    is_judge: bool = False
    """For verifying levels. It allows the ways of playing that training forbids, since a policy would exploit them."""

    def __post_init__(self) -> None:
        check_size(self.game, self.width, self.height)
        if self.style and self.game.legend.large:
            raise InputError(f"{self.game.name} has tiles that are larger than a cell, which a style cannot draw.")

    @property
    def area(self) -> int:
        return self.width * self.height

    @cached_property
    def names(self) -> list[str]:
        return self.game.metric_names

    @cached_property
    def banned_tiles(self) -> list[int]:
        return [tile for tile, character in enumerate(self.game.characters) if character in self.banned]

    @cached_property
    def solver_budget(self) -> int:
        return self.given_solver_budget or min(MAX_SOLVER_BUDGET, max(1, self.number(self.game.solver_budget)))

    @property
    def window_side(self) -> int:
        """No larger than the map, nor than the examples, so that some windows lie wholly inside both."""
        assert self.style
        return max(2, min(self.window or USUAL_WINDOW, self.style.shortest_side, self.width, self.height))

    @cached_property
    def weights(self) -> np.ndarray:
        """The game's own, except that a weight of 0 counts as 1: a level has to meet every target that it is given."""
        return np.array([metric.weight or 1 for metric in self.game.metrics], float)

    @cached_property
    def ceilings(self) -> list[int]:
        return [metric.ceiling(self.area) for metric in self.game.metrics]

    @cached_property
    def bounds(self) -> list[Target]:
        return [self._range(index, metric.bounds) for index, metric in enumerate(self.game.metrics)]

    @cached_property
    def control_ranges(self) -> list[Target]:
        """The values that generators usually reach."""
        return [self.span(metric.name, metric.control_range or metric.bounds) for metric in self.game.metrics]

    @cached_property
    def fixed_targets(self) -> list[Target]:
        """The game's own. A metric that has none allows every value."""
        return [
            self.span(metric.name, (0, "unlimited") if metric.target is None else metric.target)
            for metric in self.game.metrics
        ]

    @cached_property
    def playable_ranges(self) -> list[Target]:
        """The values that each metric can have in a playable level."""
        return [
            metric.playable_range(self.game.context_of(index, self.width, self.height))
            for index, metric in enumerate(self.game.metrics)
        ]

    @cached_property
    def gap_rule(self) -> GapRule:
        excesses = [metric.largest_excess(self.area, self.solver_budget) for metric in self.game.metrics]
        return GapRule(np.array(self.ceilings), np.array(excesses))

    def number(self, formula: Formula) -> int:
        return evaluate_formula(formula, size_names(self.width, self.height))

    def span(self, name: str, span: Formula | Span) -> Target:
        """A range as a game file writes it, worked out for this metric."""
        index = self.game.metric_index(name)
        return self._range(index, span, top=self.bounds[index][1])

    def describe_target(self, name: str, target: Target) -> str:
        return format_target(target, self.ceilings[self.game.metric_index(name)])

    def check_targets(self, targets: Mapping[str, Any] | Sequence[str]) -> dict[str, Target]:
        """Parsed, and cut to the values that the metric can take. One that no level can meet is refused."""
        checked = {}
        for name, (low, high) in parse_targets(targets).items():
            ceiling = self.ceilings[self.game.metric_index(name)]
            if low > ceiling or high < 0:
                raise InputError(
                    f"No {self.width}x{self.height} level can have {name}={format_target((low, high))}: "
                    f"it always lies within 0..{ceiling}."
                )
            checked[name] = (max(low, 0), min(high, ceiling))
        return checked

    def check_map(self, rows: Sequence[str]) -> np.ndarray:
        grid = grid_from_rows(rows, self.game.characters)
        if grid.shape != (self.height, self.width):
            raise InputError(
                f"A start map is {grid.shape[1]}x{grid.shape[0]}, but the env is {self.width}x{self.height}."
            )
        return grid

    def check_pins(self, mask: Any) -> np.ndarray:
        pins = np.array(mask, dtype=object)
        if pins.shape != (self.height, self.width) or not np.isin(pins, (0, 1)).all():
            raise InputError(f"pinned must be a mask of {self.height} rows, each of {self.width} true or false values.")
        return pins.astype(bool)

    def _range(self, index: int, span: Formula | Span, **names: int) -> Target:
        """On a map too small for the game's own figures, they shrink to what the metric can take."""
        ceiling = self.ceilings[index]
        ends = evaluate_span(span, size_names(self.width, self.height) | {"unlimited": ceiling} | names)
        low, high = (min(ceiling, max(0, end)) for end in ends)
        return low, max(low, high)


def refuse_simulator(game: Game) -> None:
    if game.simulator:
        raise InputError(
            f"{game.name} is an outside simulator, which alone can measure its levels. "
            "It works with train, infer, evaluate, sweep and export."
        )
