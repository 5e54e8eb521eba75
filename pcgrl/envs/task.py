"""An env's settings, worked out: the problem that it poses, and how its episodes are played."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.envs.settings import EnvSettings
from pcgrl.errors import InputError
from pcgrl.games.catalog import load_game, parse_game
from pcgrl.games.game import Game
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.targets import BOUNDLESS, GapRule, Target
from pcgrl.migrations.datasets import migrate_env_keywords
from pcgrl.search.problem import Problem
from pcgrl.styles.examples import read_examples
from pcgrl.styles.style import style_of

if TYPE_CHECKING:
    from pcgrl.envs.simulators import Interface

MAX_WIDE_LOOKAHEAD_CELLS = 2048
SHAPE_SHARES = (0.5, 0.625, 0.75, 0.875, 1)
# The settings that say how an agent sees and edits a level, and not which levels it is given.
AGENTS_SETTINGS = (
    *("representation", "observation", "lookahead_loss", "crop_size", "swaps", "stamps", "back_and_forth"),
    *("revisits", "guard", "guard_temperature", "lenient_guard", "weights", "max_steps", "change_percentage"),
)


class Task:
    """Raises InputError if the settings do not fit the game. Per-metric lists are in the game's order."""

    def __init__(
        self, settings: EnvSettings, game: Game | Problem | None = None, *, max_edits: int | None = None
    ) -> None:
        """A `Problem` replaces all that the settings say of one, and `max_edits` their `change_percentage`."""
        if isinstance(game, Problem):
            self.problem = problem = game
        else:
            self.problem = problem = _problem_of(settings, game or load_game(settings.game))
            if problem.style:
                settings = settings.model_copy(update={"like": problem.style.rows, "window": problem.window})
        self.settings, self._given_max_edits = settings, max_edits
        self.game = game = problem.game
        self.style = problem.style
        self.width, self.height, self.area = problem.width, problem.height, problem.area
        self.names, self.ceilings = problem.names, problem.ceilings

        self.editing = REPRESENTATIONS[settings.representation]
        self.has_cursor = self.editing.has_cursor
        self.has_hints = settings.observation in ("hints", "lookahead")
        self._check_settings()
        self.swapped_tiles = game.pieces if settings.swaps else []
        self.stamps = game.stamps if settings.stamps and not self.style else []
        self.crop_size = settings.crop_size or game.crop_size
        self.start_maps = np.stack(list(map(problem.check_map, settings.start_maps))) if settings.start_maps else None
        self.pinned = None if settings.pinned is None else problem.check_pins(settings.pinned)

        steps = max(1, problem.number(game.max_steps))
        self.max_steps = settings.max_steps or self.editing.step_budget(steps, self.area)
        self.max_edits = max_edits
        if max_edits is None and settings.change_percentage is not None:
            self.max_edits = max(1, math.floor(settings.change_percentage * self.area + 1e-9))

        for name in (*settings.weights, *settings.control_ranges):
            game.metric_index(name)
        self.weights = np.array([settings.weights.get(metric.name, metric.weight) for metric in game.metrics], float)
        self.log_weights = self.weights * [
            metric.priority if settings.swaps else metric.priority_without_swaps or metric.priority
            for metric in game.metrics
        ]
        self.lifted = game.lifted_by(_asked_in(settings))
        """The metrics whose fixed targets have given way to others that were asked for."""
        self.controls = self.check_controls(settings.controls)
        ranges, held = problem.check_targets(settings.control_ranges), problem.check_targets(settings.targets)
        self.control_ranges: list[Target] = []
        self.fixed_targets: list[Target] = []
        for index, name in enumerate(self.names):
            own = problem.playable_ranges[index] if name in self.lifted else problem.fixed_targets[index]
            self.fixed_targets.append(held.get(name, own))
            self.control_ranges.append(ranges.get(name, problem.control_ranges[index]))
            if name in self.controls and name not in held and self.control_ranges[-1][1] >= BOUNDLESS:
                raise InputError(f"As a control, {name} needs a range to draw from: --control-range {name}=1..20.")

    @property
    def simulator_interface(self) -> "Interface":
        # Imported only here, since making levels of a tile game needs no Gymnasium.
        from pcgrl.envs.simulators import interface_of

        return interface_of(str(self.game.simulator))

    @property
    def edit_count(self) -> int:
        """Of the edits at the cursor: tiles, swaps, stamps, and then a cast's blocks, or a style's."""
        brushes = len(self.stamps) + len(self.game.tiles) * self.editing.casts + len(self.editing.redrawn_sides)
        return len(self.game.tiles) + len(self.swapped_tiles) + brushes

    @property
    def action_shape(self) -> tuple[int, ...]:
        """() for one choice, or (parts,) for several."""
        if self.game.simulator:
            return self.simulator_interface.action_shape
        return self.editing.action_shape(self.area)

    @property
    def action_count(self) -> int:
        """Of each choice."""
        if self.game.simulator:
            return self.simulator_interface.action_count
        if self.settings.representation == "wide":
            return self.area * len(self.game.tiles)
        return self.editing.candidates or self.editing.other_actions + self.edit_count

    def changed(self, **changes: Any) -> "Task":
        """The same game under other settings. An optional metric that they add is not observed, so agents still fit."""
        values = {name: getattr(self.settings, name) for name in EnvSettings.model_fields}
        if changes.get("guard") is False:
            values |= {"guard_temperature": None, "lenient_guard": False}
        settings = EnvSettings.parse(values | changes)
        game = self.game.measuring({*_asked_in(settings), *settings.weights}, observed=False)
        lifted = game.lifted_by(settings.targets) - game.lifted_by(self.settings.targets)
        if lifted and "controls" not in changes:
            settings = settings.model_copy(update={"controls": [name for name in self.controls if name not in lifted]})
        return Task(settings, game, max_edits=None if "change_percentage" in changes else self._given_max_edits)

    def for_scoring(self, **changes: Any) -> "Task":
        """As `changed`, without the variety that only training wants: random pins, shapes, and ranges as targets."""
        return self.changed(pin_share=0, vary_shape=False, range_share=0, fixed_share=0, **changes)

    def applied_to(self, problem: Problem) -> "Task":
        """This task's way of seeing and editing, on a problem whose starts and targets come from elsewhere."""
        own = {name: getattr(self.settings, name) for name in AGENTS_SETTINGS}
        return Task(EnvSettings.model_construct(**own, controls=[]), problem)

    def measuring(self, names: Collection[str]) -> "Task":
        """The same task, which also measures these optional metrics, without observing them."""
        return Task(self.settings, self.game.measuring(names, observed=False), max_edits=self._given_max_edits)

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
        ceilings = np.array([metric.ceiling(smallest_area) for metric in self.game.metrics])
        return self.problem.gap_rule._replace(ceilings=ceilings)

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

    def check_learnable(self) -> None:
        """A game that only says what is playable can be checked and generated, but gives training no reward."""
        metrics = zip(self.names, self.fixed_targets, self.ceilings, self.weights, strict=True)
        if not any(weight and (name in self.controls or target != (0, most)) for name, target, most, weight in metrics):
            raise InputError(
                f"No metric of {self.game.name} has a `target`, so there is nothing to learn. "
                "Give one, or name `controls`."
            )

    def _check_settings(self) -> None:
        settings = self.settings
        if self.editing.candidates and (settings.swaps or settings.stamps or settings.back_and_forth):
            raise InputError("swaps, stamps and back_and_forth need a cursor. In a style, add --representation blocks.")
        if (settings.swaps or settings.stamps) and not self.editing.edits_at_cursor:
            raise InputError(f"Swaps and stamps are edits at a cursor, which {settings.representation} does not make.")
        if settings.observation == "map" and not self.editing.edits_at_cursor:
            raise InputError(f"The observation map is for edits at a cursor, which {settings.representation} lacks.")
        for name in ("guard_temperature", "lenient_guard"):
            if getattr(settings, name) and not settings.guard:
                raise InputError(f"{name} loosens the guard, which is off. Turn the guard on, or leave it out.")
        if settings.back_and_forth and self.editing.cursor != "sweeps":
            raise InputError(f"back_and_forth turns a sweeping cursor round, and {settings.representation} has none.")
        if settings.revisits and self.editing.cursor != "sweeps":
            raise InputError(f"revisits sends a sweeping cursor back, and {settings.representation} has none.")
        if settings.vary_shape and (settings.start_maps or settings.pinned):
            raise InputError("Given start maps and pins have one shape, so they cannot go with vary_shape.")
        if settings.observation == "lookahead" and not self.has_cursor and self.area > MAX_WIDE_LOOKAHEAD_CELLS:
            raise InputError(
                f"Without a cursor, lookahead measures every edit on every step, so it takes maps of up to "
                f"{MAX_WIDE_LOOKAHEAD_CELLS:,} cells. For {self.width}x{self.height}, train with --observation hints."
            )


def task_from_keywords(keywords: Mapping[str, Any]) -> Task:
    """From those of `gymnasium.make`. The game may also be a stored copy of one, as in a dataset's env spec."""
    keywords = migrate_env_keywords(keywords)
    if not isinstance(keywords.get("game"), dict):
        return Task(EnvSettings.parse(keywords))
    game = parse_game(keywords["game"], "game")
    return Task(EnvSettings.parse({**keywords, "game": game.name}), game)


def _problem_of(settings: EnvSettings, game: Game) -> Problem:
    game = game.measuring({*_asked_in(settings), *settings.weights})
    if game.simulator:
        _check_simulator_settings(settings, game)
    like: Any = settings.like
    window, style, needs_style = settings.window, None, REPRESENTATIONS[settings.representation].needs_style
    if needs_style and like is None and game.examples:
        like, window = game.examples, window or game.window
    if like is None and (needs_style or window):
        raise InputError("Blocks are redrawn under the windows of a style, so give examples with --like.")
    width, height = game.width, game.height
    if like is not None:
        if not needs_style:
            raise InputError(
                f"A style is edited by proposals or in blocks, so --like cannot go with {settings.representation}."
            )
        if settings.observation == "lookahead" or settings.vary_shape:
            raise InputError(f"--like cannot go with {'vary_shape' if settings.vary_shape else 'lookahead'}.")
        style = style_of(game, read_examples(like, game))
        width, height = style.size
    if settings.start_maps:
        height, width = grid_from_rows(settings.start_maps[0], game.characters).shape
    width, height = settings.width or width, settings.height or height
    return Problem(game, width, height, style, window, settings.rules, settings.solver_budget)


def _asked_in(settings: EnvSettings) -> set[str]:
    return {*settings.targets, *settings.control_ranges, *(settings.controls or ())}


def _check_simulator_settings(settings: EnvSettings, game: Game) -> None:
    usual = {"representation": "narrow", "observation": "tiles", "width": game.width, "height": game.height}
    edits = ("swaps", "stamps", "guard", "back_and_forth", "revisits", "change_percentage")
    for name in (*usual, *edits, "vary_shape", "start_maps", "pinned", "pin_share"):
        if (value := getattr(settings, name)) and value != usual.get(name):
            raise InputError(
                f"{game.name} is a simulator with its own actions and observations, so it takes no {name}."
            )
