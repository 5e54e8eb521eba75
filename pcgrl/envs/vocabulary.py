"""The kinds of metric that a game file can use. Each docstring's first line is what `pcgrl games` shows."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from pcgrl.errors import InputError
from pcgrl.metrics.formula import Formula, Span
from pcgrl.validation import NAME, StrictModel

MAX_STOPS = 8
MAX_PATTERN_SIDE = 64
# The ceiling of a metric that the map's size does not bound.
BOUNDLESS = 10**8
ANY_TILE, NOT = "*", "!"
# The keys that list tiles, and so take in the stacks of those tiles.
TILE_LISTS = ("tiles", "versus", "walls", "player", "crates", "goals", "floor", "legacy_floor")

Name = Annotated[str, Field(pattern=NAME)]
Share = Annotated[float, Field(ge=0, le=1)]


class Published(StrictModel):
    """What `--preset paper` uses in place of the metric's own."""

    target: Formula | Span | None = None
    weight: float | None = Field(None, ge=0)


class BaseMetric(StrictModel):
    searches: ClassVar[bool] = False
    """Whether it can be solved or not."""

    name: Name
    target: Formula | Span | None = None
    """The fixed target. Formulas may use `top`, the upper bound, and `unlimited`."""
    from_start: bool = False
    """The fixed target is added to the metric's value on the start map."""
    weight: float = Field(1, ge=0)
    priority: float = Field(1, gt=0)
    """Multiplies the weight in the log loss, which training and lookahead use. Scores ignore it."""
    priority_without_swaps: float | None = Field(None, gt=0)
    """Moving a piece then takes two edits, and the first costs a count's weight, which a gain here must outweigh."""
    linear: bool = False
    """The log loss takes the gap itself. Where gaps run into hundreds, their logarithm hardly notices one edit."""
    bounds: Span = (0, "unlimited")
    control_range: Span | None = None
    """The part of the bounds that generators reach. Training and evaluation draw targets from it."""
    fixed_share: Share = 0.1
    """As a control, the share of episodes in which the metric keeps its fixed target."""
    playable: Annotated[int, Field(ge=0)] | Literal["solved"] | None = None
    """What a playable level needs of this metric: a value, or that its search succeeds."""
    paper: Published | None = None

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        """Each tile that it names, after the key that does."""
        for key, value in self:
            if key in (*TILE_LISTS, "stops", "source") and value:
                yield from ((key, name) for name in ([value] if isinstance(value, str) else value))

    def ceiling(self, area: int) -> int:
        """No level of this area can have a higher value."""
        return area

    @field_validator("playable", mode="before")
    @classmethod
    def _check_playable_value(cls, value: Any) -> Any:
        if value not in (None, "solved") and type(value) is not int:
            raise InputError(f'write "solved", or the whole number that the metric must have, not {value!r:.40}.')
        return value

    @model_validator(mode="after")
    def _check_playable(self) -> Self:
        if self.playable == "solved" and not self.searches:
            raise InputError('playable: this kind of metric has no search to be "solved". Give the value it needs.')
        return self


class Count(BaseMetric):
    """How many cells hold one of `tiles`."""

    kind: Literal["count"]
    tiles: list[str]


class Difference(BaseMetric):
    """How far the count of `tiles` is from that of `versus`."""

    kind: Literal["difference"]
    tiles: list[str]
    versus: list[str]


class Regions(BaseMetric):
    """How many connected areas the `walls` leave."""

    kind: Literal["regions"]
    walls: list[str]

    def ceiling(self, area: int) -> int:
        return (area + 1) // 2


class LargestRegion(BaseMetric):
    """The cells in the largest connected area that the `walls` leave."""

    kind: Literal["largest-region"]
    walls: list[str]


class Diameter(BaseMetric):
    """The greatest distance between two connected cells."""

    kind: Literal["diameter"]
    walls: list[str]

    def ceiling(self, area: int) -> int:
        return area - 1


class DeadEnds(BaseMetric):
    """The open cells that have exactly one open neighbour."""

    kind: Literal["dead-ends"]
    walls: list[str]


class _FromSource(BaseMetric):
    searches = True

    source: str
    tiles: list[str]
    walls: list[str]

    @model_validator(mode="after")
    def _check_sought(self) -> Self:
        if both := [name for name in self.tiles if name in self.walls]:
            raise InputError(f"tiles: {both[0]!r} is in `walls` too, so no walk could enter it. Keep it in one list.")
        return self


class Nearest(_FromSource):
    """Steps from the only `source` to the closest of `tiles` in reach, else 0."""

    kind: Literal["nearest"]

    def ceiling(self, area: int) -> int:
        return area - 1


class Reach(_FromSource):
    """The percentage of `tiles` that a walk from the only `source` reaches."""

    kind: Literal["reach"]

    def ceiling(self, area: int) -> int:
        return 100


class Route(BaseMetric):
    """The fewest steps through `stops` in order, else 0."""

    searches = True

    kind: Literal["route"]
    stops: list[str] = Field(min_length=2, max_length=MAX_STOPS)
    walls: list[str]
    """A leg may end on one of these, but never passes through."""
    leg_walls: list[list[str]] | None = None
    """For each leg, further walls of its own."""

    @field_validator("leg_walls", mode="before")
    @classmethod
    def _check_nesting(cls, value: Any) -> Any:
        if isinstance(value, list) and any(isinstance(names, str) for names in value):
            raise InputError('give a list of tiles for each leg, as in [["gate"], []].')
        return value

    def walls_of(self, leg: int) -> list[str]:
        return self.walls + (self.leg_walls[leg] if self.leg_walls else [])

    def named_tiles(self) -> Iterable[tuple[str, str]]:
        return [*super().named_tiles(), *(("leg_walls", name) for names in self.leg_walls or () for name in names)]

    def ceiling(self, area: int) -> int:
        return (len(self.stops) - 1) * (area - 1)

    @model_validator(mode="after")
    def _check_legs(self) -> Self:
        if self.leg_walls is not None and len(self.leg_walls) != len(self.stops) - 1:
            raise InputError(f"leg_walls: give a list for each of the {len(self.stops) - 1} legs. One may be [].")
        if any(stop == after for stop, after in zip(self.stops, self.stops[1:], strict=False)):
            raise InputError("stops: a stop cannot follow itself. Take one of the two out.")
        return self


class Symmetry(BaseMetric):
    """The percentage of cells that match their image in the `mirror`."""

    kind: Literal["symmetry"]
    mirror: Literal["left-right", "top-bottom", "half-turn"] = "left-right"
    tiles: list[str] | None = None
    """If given, two cells match when both or neither hold one of these."""

    def ceiling(self, area: int) -> int:
        return 100


class Noise(BaseMetric):
    """The pairs of neighbours that hold different tiles."""

    kind: Literal["noise"]

    def ceiling(self, area: int) -> int:
        return 2 * area


class Drop(BaseMetric):
    """How far all `tiles` together would fall to the `floor`."""

    kind: Literal["drop"]
    tiles: list[str]
    floor: list[str]
    legacy_floor: list[str] | None = None

    def ceiling(self, area: int) -> int:
        return BOUNDLESS


class BrokenRuns(BaseMetric):
    """The `tiles` in horizontal runs of another `length`."""

    kind: Literal["broken-runs"]
    tiles: list[str]
    length: int = Field(2, ge=1, le=1024)


class Pattern(StrictModel):
    rows: list[str] = Field(min_length=1, max_length=MAX_PATTERN_SIDE)
    """Cells, separated by spaces: a tile or a group, `!` and one of those for any other tile, or `*` for any."""
    x: Formula | Span = (0, "width")
    y: Formula | Span = (0, "height")
    """Where its top left cell may lie."""
    worth: int = Field(1, ge=1, le=100)

    @property
    def cells(self) -> list[list[str]]:
        return [row.split() for row in self.rows]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if len({len(row) for row in self.cells}) > 1 or not 1 <= len(self.cells[0]) <= MAX_PATTERN_SIDE:
            raise InputError(f"rows: give every row the same number of cells, from 1 to {MAX_PATTERN_SIDE}.")
        if all(cell == ANY_TILE for row in self.cells for cell in row):
            raise InputError("rows: name a tile in at least one cell.")
        return self


class Patterns(BaseMetric):
    """The places at which one of the `patterns` fits."""

    kind: Literal["patterns"]
    patterns: list[Pattern] = Field(min_length=1, max_length=64)

    def ceiling(self, area: int) -> int:
        return min(BOUNDLESS, area * sum(pattern.worth for pattern in self.patterns))


class PushMoves(BaseMetric):
    """The fewest moves in which the `player` pushes all `crates` onto `goals`, else 0."""

    searches = True

    kind: Literal["push-moves"]
    player: list[str]
    crates: list[str]
    goals: list[str]
    walls: list[str]

    def ceiling(self, area: int) -> int:
        # Solutions can be exponentially long, but no solver budget reaches this.
        return BOUNDLESS


class PushDistance(BaseMetric):
    """0 if the push-moves metric `of` is solved, else more."""

    kind: Literal["push-distance"]
    of: str


class Platformer(BaseMetric):
    """The fewest steps in which a runner and jumper crosses the level, else 0."""

    searches = True

    kind: Literal["platformer"]
    walls: list[str]

    def ceiling(self, area: int) -> int:
        return BOUNDLESS


class PlatformerFigure(BaseMetric):
    """On the route of the platformer `of`: its take-offs, its longest run without one, or the columns left."""

    kind: Literal["jumps", "longest-run", "columns-left"]
    of: str

    def ceiling(self, area: int) -> int:
        # The route takes in a few columns on each side of the map.
        return area + 6


class Function(BaseMetric):
    """What a registered Python `function` returns, times `scale`."""

    kind: Literal["function"]
    function: Name
    scale: int = Field(1, ge=1, le=10**6)

    def ceiling(self, area: int) -> int:
        return BOUNDLESS


class Reported(BaseMetric):
    """What the game's simulator reports under this name, plus `offset`, times `scale`."""

    kind: Literal["reported"]
    scale: float = Field(1, gt=0)
    offset: float = 0

    def ceiling(self, area: int) -> int:
        return BOUNDLESS


Metric = (
    Count
    | Difference
    | Regions
    | LargestRegion
    | Diameter
    | DeadEnds
    | Nearest
    | Reach
    | Route
    | Symmetry
    | Noise
    | Drop
    | BrokenRuns
    | Patterns
    | PushMoves
    | PushDistance
    | Platformer
    | PlatformerFigure
    | Function
    | Reported
)
