"""A game as data: the validated form of its TOML file."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pcgrl.envs.formula import Formula
from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.level import MAX_SIDE, Legend
from pcgrl.levels.sprites import check_look, stacked_look
from pcgrl.validation import StrictModel

GAME_FORMAT_VERSION = 1
MAX_STOPS = 8

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Span = tuple[Formula, Formula]
Character = Annotated[str, Field(pattern=r"^[!-~]$")]

# The keys of metrics that list tiles.
_TILE_LISTS = ("tiles", "versus", "walls", "player", "crates", "goals")


class Tile(StrictModel):
    name: Name
    char: Character
    look: str
    """A sprite's name, or a colour such as "#336699"."""
    share: Share | tuple[Share, Share] | None = None
    """Of a start map. A pair is drawn from for each episode; tiles without one split what is left."""
    piece: bool = False
    """A level has only a few of these, such as its player. With `swaps`, one action moves it."""

    @model_validator(mode="after")
    def _check_look(self) -> Self:
        check_look(self.look)
        return self


class Stack(StrictModel):
    """Two tiles in one cell, such as a crate on a target. Levels may hold one, but generators never place it."""

    char: Character
    top: str
    bottom: str

    @property
    def name(self) -> str:
        return f"{self.top}-on-{self.bottom}"


class BaseMetric(StrictModel):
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
    bounds: Span = (0, "unlimited")
    control_range: Span | None = None
    """The part of the bounds that generators reach. Training and evaluation draw targets from it."""
    fixed_share: Share = 0.1
    """As a control, the share of episodes in which the metric keeps its fixed target."""
    playable: int | Literal["solved"] | None = None
    """What a playable level needs of this metric: a value, or that its search succeeds."""

    def tile_names(self) -> Iterable[str]:
        return ()

    def ceiling(self, area: int) -> int:
        """No level of this area can have a higher value."""
        return area


class Count(BaseMetric):
    kind: Literal["count"]
    tiles: list[str]

    def tile_names(self) -> Iterable[str]:
        return self.tiles


class Difference(BaseMetric):
    kind: Literal["difference"]
    tiles: list[str]
    versus: list[str]

    def tile_names(self) -> Iterable[str]:
        return [*self.tiles, *self.versus]


class Regions(BaseMetric):
    kind: Literal["regions"]
    walls: list[str]

    def tile_names(self) -> Iterable[str]:
        return self.walls

    def ceiling(self, area: int) -> int:
        return (area + 1) // 2


class Diameter(BaseMetric):
    kind: Literal["diameter"]
    walls: list[str]

    def tile_names(self) -> Iterable[str]:
        return self.walls

    def ceiling(self, area: int) -> int:
        return area - 1


class Nearest(BaseMetric):
    kind: Literal["nearest"]
    source: str
    tiles: list[str]
    walls: list[str]

    def tile_names(self) -> Iterable[str]:
        return [self.source, *self.tiles, *self.walls]

    def ceiling(self, area: int) -> int:
        return area - 1


class Route(BaseMetric):
    kind: Literal["route"]
    stops: list[str] = Field(min_length=2, max_length=MAX_STOPS)
    walls: list[str]
    """A leg may end on one of these, but never passes through."""

    def tile_names(self) -> Iterable[str]:
        return [*self.stops, *self.walls]

    def ceiling(self, area: int) -> int:
        return (len(self.stops) - 1) * (area - 1)


class PushMoves(BaseMetric):
    kind: Literal["push-moves"]
    player: list[str]
    crates: list[str]
    goals: list[str]
    walls: list[str]

    def tile_names(self) -> Iterable[str]:
        return [*self.player, *self.crates, *self.goals, *self.walls]

    def ceiling(self, area: int) -> int:
        # Solutions can be exponentially long, so this is only a number that no solver budget reaches.
        return 10**8


class PushDistance(BaseMetric):
    kind: Literal["push-distance"]
    of: str
    """An earlier push-moves metric."""


Metric = Count | Difference | Regions | Diameter | Nearest | Route | PushMoves | PushDistance


class Game(StrictModel):
    format_version: int
    name: Name
    description: str = ""
    width: Side
    height: Side
    max_steps: Formula = "9 * area"
    solver_budget: Formula = "min(2000 * area, 500000)"
    crop_size: int = Field(5, ge=1)
    frames: int = Field(5_000_000, ge=1)
    """How long narrow and turtle train by default."""
    search_temperature: float = Field(0.1, ge=0)
    """Where the search baseline's cooling starts."""
    controls: list[str] = Field(default_factory=list)
    """The default controls, with the headline one last."""
    tiles: list[Tile] = Field(min_length=2, max_length=32)
    stacks: list[Stack] = Field(default_factory=list, max_length=8)
    blank: Character = "?"
    """Marks the cells that a sketch leaves open. A game that has "?" as a tile names another."""
    metrics: list[Annotated[Metric, Field(discriminator="kind")]] = Field(min_length=1, max_length=32)

    @property
    def characters(self) -> str:
        return "".join(tile.char for tile in self.tiles)

    @property
    def looks(self) -> list[str]:
        return [tile.look for tile in self.tiles]

    @property
    def tile_names(self) -> list[str]:
        return [tile.name for tile in self.tiles]

    @property
    def metric_names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    @property
    def pieces(self) -> list[int]:
        return [index for index, tile in enumerate(self.tiles) if tile.piece]

    @property
    def legend(self) -> Legend:
        full, characters = self.with_stacks(), {tile.name: tile.char for tile in self.tiles}
        blocking = [metric.walls for metric in self.metrics if hasattr(metric, "walls")]
        terrain = [tile for tile in self.tiles if not tile.piece]
        walls = [tile.char for tile in terrain if blocking and all(tile.name in names for names in blocking)]
        floors = [tile.char for tile in terrain if tile.char not in walls and check_look(tile.look).is_ground]
        return Legend(
            name=self.name,
            tile_names=tuple(full.tile_names),
            characters=full.characters,
            looks=tuple(full.looks),
            stacks=tuple(stack.char + characters[stack.top] + characters[stack.bottom] for stack in self.stacks),
            wall=walls[0] if walls else None,
            floor=floors[0] if floors else self.tiles[0].char,
            blank=self.blank,
        )

    def with_stacks(self) -> "Game":
        """The game with its stacks as further tiles, each of which its metrics take for both of its parts."""
        if not self.stacks:
            return self
        looks = {tile.name: tile.look for tile in self.tiles}
        tiles = [
            Tile.model_construct(
                name=stack.name, char=stack.char, look=stacked_look(looks[stack.top], looks[stack.bottom]), share=0.0
            )
            for stack in self.stacks
        ]

        def widened(names: list[str]) -> list[str]:
            return names + [stack.name for stack in self.stacks if stack.top in names or stack.bottom in names]

        metrics = [
            metric.model_copy(update={key: widened(names) for key, names in metric if key in _TILE_LISTS})
            for metric in self.metrics
        ]
        return self.model_copy(update={"tiles": self.tiles + tiles, "stacks": [], "metrics": metrics})

    def metric_index(self, name: str) -> int:
        if name not in self.metric_names:
            raise unknown_name(f"{self.name} metric", name, self.metric_names)
        return self.metric_names.index(name)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        groups = {
            "tile name": self.tile_names + [stack.name for stack in self.stacks],
            "character": [*self.characters, *(stack.char for stack in self.stacks)],
            "metric name": self.metric_names,
        }
        for kind, names in groups.items():
            name, uses = Counter(names).most_common(1)[0]
            if uses > 1:
                raise InputError(f"The {kind} {name!r} is used twice.")
        if self.blank in groups["character"]:
            raise InputError(
                f"{self.blank!r} is a tile, so it cannot mark a sketch's open cells. Set `blank` to another."
            )
        for name in self.controls:
            self.metric_index(name)
        for index, metric in enumerate(self.metrics):
            for name in metric.tile_names():
                if name not in self.tile_names:
                    raise unknown_name(f"tile in metric {metric.name}:", name, self.tile_names)
            solvers = [earlier.name for earlier in self.metrics[:index] if isinstance(earlier, PushMoves)]
            if isinstance(metric, PushDistance) and metric.of not in solvers:
                raise InputError(f"Metric {metric.name}: `of` must name an earlier push-moves metric.")
        return self

    @model_validator(mode="after")
    def _check_stacks(self) -> Self:
        for stack in self.stacks:
            parts = {stack.top, stack.bottom}
            for name in sorted(parts - set(self.tile_names)):
                raise unknown_name(f"tile in stack {stack.char}:", name, self.tile_names)
            if len(parts) == 1:
                raise InputError(f"Stack {stack.char}: top and bottom must be different tiles.")
            for metric in self.metrics:
                if parts & {getattr(metric, "source", None), *getattr(metric, "stops", ())}:
                    raise InputError(f"Stack {stack.char}: a source or stop of metric {metric.name} cannot be stacked.")
        return self
