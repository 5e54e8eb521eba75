"""The base class of metrics: the keys that every kind has, and all that the rest of pcgrl may ask of one.

A *kind* is a subclass, such as `regions` or `route`. A game file makes metrics of these kinds, and gives them names.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from pcgrl.errors import InputError
from pcgrl.levels.level import MAX_SIDE
from pcgrl.metrics.formula import Formula, Span, evaluate_span, size_names
from pcgrl.metrics.judged_level import JudgedLevel, in_words
from pcgrl.metrics.kernels import HintField, KernelContext, MetricKernels
from pcgrl.metrics.limits import Drawing, Limits, Obstacle
from pcgrl.metrics.machines import CourseRules, RoleRules
from pcgrl.metrics.paths.reach import walking_reach
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.targets import BOUNDLESS, MAX_WEIGHT, Target
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.validation import Name, Share, StrictModel, known_names, naming_key

if TYPE_CHECKING:
    from pcgrl.play.puzzlescript.tiles import TiledScript

GameRules: TypeAlias = "Mechanics | TiledScript"
"""A game's `[play]` table, or its PuzzleScript."""

# The values of `Metric.solution_is`. A game whose metrics have several solutions shows the last in this order.
NO_SOLUTION, LONGEST_WALK, PATH, MOVES = range(4)
# Far more moves than the shortest solution of an ordinary puzzle has.
MOST_MOVES_PER_CELL = 10

_NAMES_TILES = "names tiles"
Tiles = Annotated[list[str], _NAMES_TILES]
"""The type of a key that lists tiles. `check` checks their names, and `with_stacks` adds the stacks that hold them."""
Weight = Annotated[float, Field(ge=0, le=MAX_WEIGHT)]
Priority = Annotated[float, Field(gt=0, le=MAX_WEIGHT)]


class PaperSettings(StrictModel):
    """The target and weight that `--preset paper` uses in place of the metric's own."""

    target: Formula | Span | None = None
    weight: Weight | None = None


class GameContext(NamedTuple):
    """What a metric may know of its game, at one size of map."""

    width: int
    height: int
    tile_names: Sequence[str]
    groups: Mapping[str, Sequence[str]]
    earlier: Mapping[str, "Metric"]
    """The metrics before this one, by name."""
    tile_sides: Mapping[str, tuple[int, int]]
    """Each tile's width and height."""
    characters: str
    blank: str


class KeyAndGate(NamedTuple):
    key: str
    gate: str


class TileRoles(NamedTuple):
    """The roles that tiles have for one metric. Each is a list of tile names."""

    counted: Sequence[str] = ()
    """Its value is the number of these."""
    needed: Sequence[str] = ()
    """Its value is 0 in a level that has none of these."""
    single: Sequence[str] = ()
    """It can only measure a level with exactly one of each of these. No stack may hold them."""
    walls: Sequence[str] | None = None
    """These block the way. None if the metric does not move through the level."""
    deadly: Sequence[str] = ()
    player: Sequence[str] = ()
    """Play starts on one of these."""
    to_reach: Sequence[str] = ()
    """Its value is the percentage of these that the player can reach."""
    visited: Sequence[str] = ()
    """It measures how the player's moves pass over these, which may be terrain."""
    stops: Sequence[str] = ()
    """Its solution visits these in order."""
    doors: Sequence[str] = ()
    """These part one room from the next."""
    locks: Sequence[KeyAndGate] = ()


class PushParts(NamedTuple):
    """The tiles of a Sokoban puzzle."""

    player: list[str]
    crates: list[str]
    goals: list[str]
    walls: list[str]


class Metric(StrictModel):
    """A subclass declares `kind` and its own keys, and implements `kernels`. Its docstring is shown to users."""

    if TYPE_CHECKING:
        # Each kind declares it as a Literal.
        kind: str = ""

    name: Name
    target: Formula | Span | None = None
    """The fixed target. Formulas may use `top`, the upper bound, and `unlimited`."""
    from_start: bool = False
    """The fixed target is added to the metric's value on the start map."""
    weight: Weight = 1
    priority: Priority = 1
    """Multiplies the weight in the log loss, which training and lookahead use. Scores ignore it."""
    priority_without_swaps: Priority | None = None
    """Replaces `priority` where moving a piece takes two edits. A gain must outweigh the count broken meanwhile."""
    linear: bool = False
    """The log loss adds the gap itself, not its logarithm. One edit hardly changes the logarithm of a wide gap."""
    bounds: Span = (0, "unlimited")
    control_range: Span | None = None
    """The part of the bounds that generators reach. Training and evaluation draw targets from it."""
    fixed_share: Share = 0.1
    """As a control, the share of episodes in which the metric keeps its fixed target."""
    playable: Annotated[int, Field(ge=0)] | Literal["solved"] | Span | None = None
    """What a playable level needs of this metric: a value, a range, or that its search succeeds."""
    fault: str | None = Field(None, min_length=1, max_length=300)
    """What is wrong with a level that fails `playable`, in a designer's words. `{value}` stands for its value."""
    paper: PaperSettings | None = None
    lifts: list[str] = Field(default_factory=list)
    """The metrics whose fixed targets no longer hold once this one is asked for."""
    observed: bool = True
    """Whether observations show it."""

    searches: ClassVar[bool] = False
    """Whether it searches for a solution, and so can be required to be "solved". See `SolvableMetric`."""
    can_be_unknown: ClassVar[bool] = False
    """Whether it comes from a solver that has a budget."""
    solution_is: ClassVar[int] = NO_SOLUTION
    is_fewest_moves: ClassVar[bool] = False
    """Whether its value is the fewest moves that win on its `machine`, and else 0."""
    is_side_on: ClassVar[bool] = False
    """Its levels are seen from the side, and have no wall around them."""
    measured_by: ClassVar[Literal["kernel", "python", "simulator"]] = "kernel"
    largest_map: ClassVar[tuple[int, int]] = (MAX_SIDE, MAX_SIDE)
    """The width and height of the largest level that it can measure."""
    gives_way_to_examples: ClassVar[bool] = True
    """Whether its fixed target may be widened when a style's examples miss it."""
    simulates: ClassVar[bool] = False
    """Its value comes from a simulation with chance in it, so it is slow to measure, and any edit may move it."""
    counts_regions: ClassVar[bool] = False
    """Its value is the number of connected areas."""
    puzzle_measure: ClassVar[Literal["pushes", "unused-floor", "other"] | None] = None
    """What it measures of a push puzzle, if anything. The Sokoban search meets targets for these."""

    # ---- The game file

    @classmethod
    def fitted_keys(cls, word: str, metrics: Sequence["Metric"]) -> dict[str, Any] | None:
        """Its keys when it is asked for as its kind and then this word, if any. None if it knows no such word."""
        return None if word else {}

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        """A (key, tile name) pair for each tile that its keys name."""
        return [(key, name) for key, names in self._tile_lists().items() for name in names]

    def tile_roles(self) -> TileRoles:
        return TileRoles(walls=getattr(self, "walls", None))

    def push_parts(self) -> PushParts | None:
        """None unless it solves a Sokoban puzzle."""
        return None

    def counts_strays(self) -> bool:
        """Whether its value is the number of cells that hold part of a broken large tile."""
        return False

    def takes_for_outside(self, tile: str) -> bool:
        """Whether a level measures the same when it is padded with this tile."""
        return tile in (self.tile_roles().walls or ())

    def with_stacks(self, widened: Callable[[list[str]], list[str]]) -> Self:
        """A copy that counts each stack as both of its tiles. `widened` adds the stacks to a list of tile names."""
        return self.model_copy(update={key: widened(names) for key, names in self._tile_lists().items()})

    def take_rules(self, rules: "GameRules | None", metrics: Sequence["Metric"]) -> None:
        """Called first, with the game's rules of play if it has any, and the game's metrics but for optional ones."""

    def check(self, game: GameContext) -> None:
        """Raise InputError, starting with the key at fault, if it does not fit its game."""
        for key, name in self.named_tiles():
            with naming_key(key):
                known_names("tile", [name], game.tile_names)

    def ceiling(self, area: int) -> int:
        """No level of this area can have a higher value."""
        return area

    def largest_excess(self, area: int, solver_budget: int) -> int:
        """The cap on the gap of a value that is above its target. An unknown value's gap is larger than this.

        A solver's answer is bounded only by its budget. A gap of tens of thousands would drown every other reward, so
        the length of a solution has a lower cap.
        """
        ceiling = self.ceiling(area)
        if ceiling < BOUNDLESS or not self.can_be_unknown:
            return ceiling
        if self.solution_is == MOVES:
            return MOST_MOVES_PER_CELL * area
        return solver_budget

    # ---- Measuring

    def kernels(self, context: KernelContext) -> MetricKernels:
        """Its kernels, with their arguments and scratch memory, for one engine."""
        raise NotImplementedError

    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder | None:
        """How to find the cells that the player can get to. By default the player walks, if the metric has walls."""
        roles = self.tile_roles()
        return None if roles.walls is None else walking_reach(tile_names, roles.walls, roles.player, width, height)

    def hint_fields(self) -> list[HintField]:
        """The fields that its `fill_hints` kernel fills, in order."""
        return []

    def shown_output(self) -> tuple[str, str] | None:
        """If its value is just a further output of an earlier metric: that metric's name, and the output's."""
        return None

    # ---- What is possible. Requests are refused on these answers, so each has to be certain.

    def needed_values(self, width: int, height: int) -> Target | None:
        """The value or range in `playable`, at this size. None if it has neither."""
        if self.playable is None or self.playable == "solved":
            return None
        if isinstance(self.playable, int):
            return self.playable, self.playable
        ceiling = self.ceiling(width * height)
        names = size_names(width, height) | {"unlimited": ceiling}
        names["top"] = min(evaluate_span(self.bounds, names)[1], ceiling)
        low, high = evaluate_span(self.playable, names)
        return max(low, 0), min(high, ceiling)

    def playable_range(self, game: GameContext) -> Target:
        """The values that it can have in a playable level."""
        return self.needed_values(game.width, game.height) or (0, self.ceiling(game.width * game.height))

    def obstacle(self, limits: Limits) -> Obstacle | None:
        """Why no level of this size can have the metric in its range."""
        return None

    def sketch_obstacle(self, allowed: Target, sketch: Drawing) -> str | None:
        """Why no way to fill the blanks puts the metric in this range. See `Impossible.reason` for the wording."""
        return None

    # ---- A finished level

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        """Why the level fails `playable`, in a designer's words. Empty if it passes."""
        needed = self.needed_values(*level.size)
        if needed is None or needed[0] <= value <= needed[1]:
            return []
        return [f"{self.name} is {value}, and must be {in_words(needed, self.ceiling(level.tiles.size))}"]

    def make_player(self, level: PlayedLevel) -> Player | None:
        """Plays this level move by move, solved or not. None if the kind has no moves, or the level lacks a piece."""
        return None

    def machine(self) -> "GameRules | RoleRules | CourseRules | None":
        """How the playing envs play it, by the same rules as `make_player`. None if the kind has no moves."""
        return None

    def _tile_lists(self) -> dict[str, list[str]]:
        """The keys of the type `Tiles`, where they are not empty."""
        return {
            key: getattr(self, key)
            for key, field in type(self).model_fields.items()
            if (_NAMES_TILES in field.metadata or field.annotation == Tiles | None) and getattr(self, key)
        }

    @field_validator("playable", mode="before")
    @classmethod
    def _check_playable_value(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and [type(end) in (int, str) for end in value] == [True, True]:
            if type(value[0]) is str or value[0] != value[1]:
                return tuple(value)
            value = value[0]
        if value not in (None, "solved") and not (type(value) is int and 0 <= value <= BOUNDLESS):
            raise InputError(
                f'write "solved", or the whole number that the metric must have, from 0 to {BOUNDLESS:,}, '
                f'or a range such as [1, "unlimited"], not {value!r:.40}.'
            )
        return value

    @model_validator(mode="after")
    def _check_playable(self) -> Self:
        if self.playable == "solved" and not self.searches:
            raise InputError('playable: this kind of metric has no search to be "solved". Give the value it needs.')
        return self


def is_sought(tile: str, metrics: Iterable[Metric]) -> bool:
    """Whether a metric counts or looks for the tile, and none takes it for a wall.

    That the player's moves pass over a tile, such as ice or a ladder, does not count.
    """
    metrics = [metric for metric in metrics if tile not in metric.tile_roles().visited]
    keys = {key for metric in metrics for key, name in metric.named_tiles() if name == tile}
    return "walls" not in keys and bool(keys & {"tiles", "stops", "source", "versus", "key", "gate"})
