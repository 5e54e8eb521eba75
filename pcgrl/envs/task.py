"""A game and its settings, with every default and formula worked out for the map's size."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.envs.settings import MAX_SOLVER_BUDGET, EnvSettings
from pcgrl.envs.simulators import interface_of
from pcgrl.errors import InputError
from pcgrl.games.catalog import load_game, parse_game
from pcgrl.games.checks import check_size
from pcgrl.games.game import Game
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.formula import Formula, Span, evaluate_formula, evaluate_span, size_names
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.targets import BOUNDLESS, GapRule, Target, format_target, parse_targets
from pcgrl.migrations.datasets import migrate_env_keywords
from pcgrl.styles.examples import read_examples
from pcgrl.styles.style import Style, style_of

MAX_WIDE_LOOKAHEAD_CELLS = 2048
SHAPE_SHARES = (0.5, 0.625, 0.75, 0.875, 1)


class Task:
    """Raises InputError if the settings do not fit the game. Per-metric lists are in the game's order."""

    def __init__(
        self, settings: EnvSettings, game: Game | None = None, *, is_judge: bool = False, banned: str = ""
    ) -> None:
        self.settings = settings
        self.is_judge = is_judge
        """Levels may then also be played in ways that envs leave out, since a policy would learn to lean on them."""
        asked = _asked_in(settings)
        self.game = game = (game or load_game(settings.game)).measuring({*asked, *settings.weights})
        self.banned = banned
        """The characters of tiles that no start map holds and no edit places. It is no setting, so runs lack it."""
        self.banned_tiles = [tile for tile, character in enumerate(game.characters) if character in banned]
        self.lifted = game.lifted_by(asked)
        """The metrics whose fixed targets have given way to others that were asked for."""
        self.names = game.metric_names
        self.editing = REPRESENTATIONS[settings.representation]
        self.has_cursor = self.editing.has_cursor
        if (settings.swaps or settings.stamps) and not self.editing.edits_at_cursor:
            raise InputError(f"Swaps and stamps are edits at a cursor, which {settings.representation} does not make.")
        if settings.guard_temperature and not settings.guard:
            raise InputError("guard_temperature loosens the guard, which is off. Turn the guard on, or leave it out.")
        if settings.back_and_forth and self.editing.cursor != "sweeps":
            raise InputError(f"back_and_forth turns a sweeping cursor round, and {settings.representation} has none.")
        if game.simulator:
            _check_simulator_settings(settings, game)
        if settings.vary_shape and (settings.start_maps or settings.pinned):
            raise InputError("Given start maps and pins have one shape, so they cannot go with vary_shape.")
        if settings.representation == "blocks" and settings.like is None and game.examples:
            settings = settings.model_copy(update={"like": game.examples, "window": settings.window or game.window})
        self.style = _style_of(settings, game)
        if self.style:
            self.settings = settings = settings.model_copy(update={"like": self.style.rows})
        self.swapped_tiles = game.pieces if settings.swaps else []
        self.stamps = game.stamps if settings.stamps and not self.style else []

        given = grid_from_rows(settings.start_maps[0], game.characters).shape if settings.start_maps else None
        height, width = given or (self.style.size[::-1] if self.style else (game.height, game.width))
        self.width, self.height = settings.width or width, settings.height or height
        check_size(game, self.width, self.height)
        self.area = self.width * self.height
        if settings.observation == "lookahead" and not self.has_cursor and self.area > MAX_WIDE_LOOKAHEAD_CELLS:
            raise InputError(
                f"Without a cursor, lookahead measures every edit on every step, so it takes maps of up to "
                f"{MAX_WIDE_LOOKAHEAD_CELLS:,} cells. For {self.width}x{self.height}, train with --observation hints."
            )
        self.start_maps = (
            np.stack([self.check_map(rows) for rows in settings.start_maps]) if settings.start_maps else None
        )
        self.pinned = None if settings.pinned is None else self.check_pins(settings.pinned)

        steps = max(1, self._number(game.max_steps))
        self.max_steps = settings.max_steps or self.editing.step_budget(steps, self.area)
        share = settings.change_percentage
        self.max_edits = None if share is None else max(1, math.floor(share * self.area + 1e-9))
        self.solver_budget = settings.solver_budget or min(MAX_SOLVER_BUDGET, max(1, self._number(game.solver_budget)))
        self.crop_size = settings.crop_size or game.crop_size

        for name in (*settings.weights, *settings.control_ranges):
            game.metric_index(name)
        self.weights = np.array([settings.weights.get(metric.name, metric.weight) for metric in game.metrics], float)
        self.log_weights = self.weights * [
            metric.priority if settings.swaps else metric.priority_without_swaps or metric.priority
            for metric in game.metrics
        ]
        self.ceilings = [metric.ceiling(self.area) for metric in game.metrics]
        self.bounds = [self._span(metric, metric.bounds) for metric in game.metrics]
        self.controls = self.check_controls(settings.controls)
        ranges, held = self.check_targets(settings.control_ranges), self.check_targets(settings.targets)
        self.control_ranges: list[Target] = []
        self.fixed_targets: list[Target] = []
        for metric, bounds in zip(game.metrics, self.bounds, strict=True):
            usual = self._span(metric, metric.control_range or metric.bounds, top=bounds[1])
            fixed = self._span(metric, (0, "unlimited") if metric.target is None else metric.target, top=bounds[1])
            if metric.name in self.lifted:
                fixed = metric.playable_range(game.context_of(len(self.fixed_targets), self.width, self.height))
            self.control_ranges.append(ranges.get(metric.name, usual))
            self.fixed_targets.append(held.get(metric.name, fixed))
            if metric.name in self.controls and metric.name not in held and self.control_ranges[-1][1] >= BOUNDLESS:
                raise InputError(
                    f"As a control, {metric.name} needs a range to draw from: --control-range {metric.name}=1..20."
                )

    @property
    def edit_count(self) -> int:
        """Of the edits at the cursor: tiles, swaps, stamps, and then a cast's blocks, or a style's."""
        brushes = len(self.stamps) + len(self.game.tiles) * self.editing.casts + len(self.editing.redrawn_sides)
        return len(self.game.tiles) + len(self.swapped_tiles) + brushes

    @property
    def action_shape(self) -> tuple[int, ...]:
        """() for one choice, or (parts,) for several."""
        if self.game.simulator:
            return interface_of(self.game.simulator).action_shape
        return self.editing.action_shape(self.area)

    @property
    def action_count(self) -> int:
        """Of each choice."""
        if self.game.simulator:
            return interface_of(self.game.simulator).action_count
        if self.settings.representation == "wide":
            return self.area * len(self.game.tiles)
        return self.editing.other_actions + self.edit_count

    def changed(self, **changes: Any) -> "Task":
        """The same game under other settings. An optional metric that they add is not observed, so agents still fit."""
        values = {name: getattr(self.settings, name) for name in EnvSettings.model_fields}
        if changes.get("guard") is False:
            values["guard_temperature"] = None
        settings = EnvSettings.parse(values | changes)
        game = self.game.measuring({*_asked_in(settings), *settings.weights}, observed=False)
        lifted = game.lifted_by(settings.targets) - game.lifted_by(self.settings.targets)
        if lifted and "controls" not in changes:
            settings = settings.model_copy(update={"controls": [name for name in self.controls if name not in lifted]})
        return Task(settings, game, is_judge=self.is_judge, banned=self.banned)

    def measuring(self, names: Collection[str]) -> "Task":
        """The same task, which also measures these optional metrics, without observing them."""
        game = self.game.measuring(names, observed=False)
        return Task(self.settings, game, is_judge=self.is_judge, banned=self.banned)

    def shapes(self) -> list["Task"]:
        """The task at each size that its episodes may have."""
        if not self.settings.vary_shape:
            return [self]
        widths, heights = ({math.ceil(side * share) for share in SHAPE_SHARES} for side in (self.width, self.height))
        return [self.changed(width=w, height=h, vary_shape=False) for w in sorted(widths) for h in sorted(heights)]

    def gap_rule(self, smallest_area: int | None = None) -> GapRule:
        """For levels of the task's size, or of any from `smallest_area` up to it."""
        if smallest_area is None:
            share = min(SHAPE_SHARES) if self.settings.vary_shape else 1
            smallest_area = math.ceil(self.width * share) * math.ceil(self.height * share)
        return GapRule(
            ceilings=np.array([metric.ceiling(smallest_area) for metric in self.game.metrics]),
            largest_excesses=np.array(
                [metric.largest_excess(self.area, self.solver_budget) for metric in self.game.metrics]
            ),
        )

    def check_controls(self, names: Sequence[str] | None) -> list[str]:
        usual = [name for name in self.game.controls if name not in self.lifted]
        groups = {"DEFAULT": usual, "NONE": [], "ALL": self.names}
        if names is None:
            return usual
        if len(names) == 1 and names[0].upper() in groups:
            return list(groups[names[0].upper()])
        if alone := [name for name in names if name.upper() in groups]:
            raise InputError(f"Give {alone[0]} alone, or the names of metrics.")
        return [self.names[index] for index in sorted({self.game.metric_index(name) for name in names})]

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

    def span(self, name: str, span: Formula | Span) -> Target:
        """A range as a game file writes it, worked out for this metric at this size."""
        index = self.game.metric_index(name)
        return self._span(self.game.metrics[index], span, top=self.bounds[index][1])

    def describe_target(self, name: str, target: Target) -> str:
        return format_target(target, self.ceilings[self.game.metric_index(name)])

    def check_learnable(self) -> None:
        """A game that only says what is playable can be checked and generated, but gives training no reward."""
        metrics = zip(self.names, self.fixed_targets, self.ceilings, self.weights, strict=True)
        if not any(weight and (name in self.controls or target != (0, most)) for name, target, most, weight in metrics):
            raise InputError(
                f"No metric of {self.game.name} has a `target`, so there is nothing to learn. "
                "Give one, or name `controls`."
            )

    def _number(self, formula: Formula) -> int:
        return evaluate_formula(formula, size_names(self.width, self.height))

    def _span(self, metric: Metric, span: Formula | Span, **names: int) -> Target:
        """On a map too small for the game's own figures, they shrink to what the metric can take."""
        ceiling = metric.ceiling(self.area)
        ends = evaluate_span(span, size_names(self.width, self.height) | {"unlimited": ceiling} | names)
        low, high = (min(ceiling, max(0, end)) for end in ends)
        return low, max(low, high)


def task_from_keywords(keywords: Mapping[str, Any]) -> Task:
    """From those of `gymnasium.make`. The game may also be a stored copy of one, as in a dataset's env spec."""
    keywords = migrate_env_keywords(keywords)
    if not isinstance(keywords.get("game"), dict):
        return Task(EnvSettings.parse(keywords))
    game = parse_game(keywords["game"], "game")
    return Task(EnvSettings.parse({**keywords, "game": game.name}), game)


def _style_of(settings: EnvSettings, game: Game) -> Style | None:
    if settings.like is None:
        if settings.representation == "blocks" or settings.window:
            raise InputError(
                "Blocks are redrawn under the windows of a style, so give examples with --like (in Python, like=)."
            )
        return None
    if settings.representation != "blocks":
        raise InputError(f"A style is edited in blocks, so --like cannot go with {settings.representation}.")
    if settings.observation == "lookahead" or settings.vary_shape:
        raise InputError(f"--like cannot go with {'vary_shape' if settings.vary_shape else 'lookahead'}.")
    return style_of(game, read_examples(settings.like, game))


def _asked_in(settings: EnvSettings) -> set[str]:
    return {*settings.targets, *settings.control_ranges, *(settings.controls or ())}


def _check_simulator_settings(settings: EnvSettings, game: Game) -> None:
    usual = {"representation": "narrow", "observation": "tiles", "width": game.width, "height": game.height}
    edits = ("swaps", "stamps", "guard", "back_and_forth", "change_percentage")
    for name in (*usual, *edits, "vary_shape", "start_maps", "pinned", "pin_share"):
        if (value := getattr(settings, name)) and value != usual.get(name):
            raise InputError(
                f"{game.name} is a simulator with its own actions and observations, so it takes no {name}."
            )
