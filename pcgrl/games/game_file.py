"""The keys of a game file, each checked by itself."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, model_validator

from pcgrl.games.suites import Suite
from pcgrl.games.symbols import Symbols
from pcgrl.levels.level import MAX_STRIP_WIDTH
from pcgrl.levels.sprites import check_look
from pcgrl.metrics.formula import Formula, Span
from pcgrl.metrics.metric import Context, Metric
from pcgrl.metrics.moves.play import Play
from pcgrl.metrics.registry import parse_metric
from pcgrl.validation import CHARACTER, ENV_ID, Name, Share, StrictModel

MAX_STAMP_SIDE = 16
MAX_METRICS = 32

Side = Annotated[int, Field(ge=1, le=MAX_STRIP_WIDTH)]
Character = Annotated[str, Field(pattern=CHARACTER)]
Look = Annotated[str, AfterValidator(lambda look: check_look(look) and look)]
AnyMetric = Annotated[SerializeAsAny[Metric], BeforeValidator(parse_metric)]


class Tile(StrictModel):
    name: Name
    char: Character
    look: Look
    """A sprite's name, or a colour such as "#336699". A file's path has become its picture by now."""
    share: Share | tuple[Share, Share] | None = None
    """Of a start map. A pair is drawn from for each episode; tiles without one split what is left."""
    piece: bool = False
    """A level has only a few of these, such as its player. With `swaps`, one action moves it."""
    terrain: bool | None = Field(None, exclude_if=lambda terrain: terrain is None)
    """Whether a style learns it as terrain, or as a thing that stands on the floor. See `styles.terrain`."""


class Stack(StrictModel):
    """Two tiles in one cell, such as a crate on a target. Levels may hold one, but no agent places it."""

    char: Character
    top: str
    bottom: str

    @property
    def name(self) -> str:
        return f"{self.top}-on-{self.bottom}"


class Stamp(StrictModel):
    """Several cells that one action paints, with their top left at the cursor."""

    rows: list[Annotated[str, Field(min_length=1, max_length=MAX_STAMP_SIDE)]] = Field(
        min_length=1, max_length=MAX_STAMP_SIDE
    )
    """Tiles' characters, or the game's blank for a cell that it leaves alone."""
    y: Formula | Span = (0, "height")
    """The rows in which the cursor may be."""


class GameFile(StrictModel):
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
    sweep: Literal["reading", "scattered"] = "reading"
    """The order in which narrow visits the cells. In reading order, what it adds gathers where it starts."""
    simulator: str | None = Field(None, pattern=ENV_ID)
    """The id of a Gymnasium env. It has no colon, after which Gymnasium would import a module."""
    controls: list[str] = Field(default_factory=list)
    """The default controls, with the headline one last."""
    tiles: list[Tile] = Field(min_length=2, max_length=32)
    stacks: list[Stack] = Field(default_factory=list, max_length=8)
    groups: dict[Name, list[str]] = Field(default_factory=dict, max_length=64)
    """Names for sets of tiles, which patterns may use."""
    stamps: list[Stamp] = Field(default_factory=list, max_length=32)
    blank: Character = "?"
    """Marks the cells that a sketch leaves open. A game that has "?" as a tile names another."""
    symbols: Symbols = Field(default_factory=dict)
    """For each of other tools' formats, the tile that each of its symbols stands for."""
    play: Play | None = Field(default=None, exclude_if=lambda play: play is None)
    """How its levels are played, for the kinds of metric that follow from that."""
    metrics: list[AnyMetric] = Field(min_length=1, max_length=MAX_METRICS)
    optional_metrics: list[AnyMetric] = Field(default_factory=list, exclude_if=lambda metrics: not metrics)
    """Finished levels have these too. An engine has only those that were asked for, which then also end `metrics`."""
    suites: dict[Name, Suite] = Field(default_factory=dict, max_length=32, exclude_if=lambda suites: not suites)
    """Named terms for `evaluate --suite`."""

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
    def optional_names(self) -> list[str]:
        return [metric.name for metric in self.optional_metrics]

    @property
    def usual_metrics(self) -> list[Metric]:
        """Without the optional ones that were asked for."""
        optional = self.optional_names
        return [metric for metric in self.metrics if metric.name not in optional]

    @property
    def every_metric(self) -> list[Metric]:
        """Those of a finished level."""
        return self.usual_metrics + self.optional_metrics

    @property
    def largest_map(self) -> tuple[int, int]:
        """Width and height. A kind that has a limit of its own sets it for the game."""
        own = [metric.largest_map for metric in self.every_metric if metric.largest_map != Metric.largest_map]
        widths, heights = zip(*own or [Metric.largest_map], strict=True)
        return min(widths), min(heights)

    def context_of(self, index: int, width: int, height: int) -> Context:
        """What the metric with this number may know of the game."""
        earlier = {metric.name: metric for metric in self.metrics[:index]}
        return Context(width, height, self.tile_names, self.groups, earlier)

    @model_validator(mode="before")
    @classmethod
    def _fill_for_simulator(cls, values: Any) -> Any:
        """A simulator need not have a map."""
        if isinstance(values, dict) and values.get("simulator") and "tiles" not in values:
            tiles = [{"name": "empty", "char": ".", "look": "floor"}, {"name": "solid", "char": "#", "look": "wall"}]
            return {"width": 1, "height": 1, "max_steps": 200, "tiles": tiles} | values
        return values
