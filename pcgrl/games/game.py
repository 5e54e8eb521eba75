"""A game as data: the validated form of its TOML file."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pcgrl.envs.vocabulary import ANY_TILE, NOT, TILE_LISTS, Metric, Name, Platformer, Route, Share
from pcgrl.errors import unknown_name
from pcgrl.games.checks import check_game
from pcgrl.games.suites import Suite
from pcgrl.games.symbols import Symbols, symbols_in_characters
from pcgrl.levels.level import MAX_STRIP_WIDTH, Legend
from pcgrl.levels.sprites import check_look, stacked_look
from pcgrl.metrics.formula import Formula, Span
from pcgrl.validation import CHARACTER, ENV_ID, StrictModel

GAME_FORMAT_VERSION = 1
MAX_STAMP_SIDE = 16

Side = Annotated[int, Field(ge=1, le=MAX_STRIP_WIDTH)]
Character = Annotated[str, Field(pattern=CHARACTER)]
Look = Annotated[str, AfterValidator(lambda look: check_look(look) and look)]


class Tile(StrictModel):
    name: Name
    char: Character
    look: Look
    """A sprite's name, or a colour such as "#336699". A file's path has become its picture by now."""
    share: Share | tuple[Share, Share] | None = None
    """Of a start map. A pair is drawn from for each episode; tiles without one split what is left."""
    piece: bool = False
    """A level has only a few of these, such as its player. With `swaps`, one action moves it."""


class Stack(StrictModel):
    """Two tiles in one cell, such as a crate on a target. Levels may hold one, but generators never place it."""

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
    metrics: list[Annotated[Metric, Field(discriminator="kind")]] = Field(min_length=1, max_length=32)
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
    def pieces(self) -> list[int]:
        return [index for index, tile in enumerate(self.tiles) if tile.piece]

    @property
    def is_platformer(self) -> bool:
        return any(isinstance(metric, Platformer) for metric in self.metrics)

    @property
    def headline(self) -> str:
        """The metric to caption a level with: the last control, or else the last with a target."""
        with_targets = [metric.name for metric in self.metrics if metric.target is not None]
        return (self.controls or with_targets or self.metric_names)[-1]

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
            wall=walls[0] if walls and not self.is_platformer else None,
            floor=floors[0] if floors else self.tiles[0].char,
            blank=self.blank,
            pieces="".join(tile.char for tile in self.tiles if tile.piece),
            symbols=symbols_in_characters(self),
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

        metrics = []
        for metric in self.metrics:
            update: dict[str, Any] = {key: widened(names) for key, names in metric if key in TILE_LISTS and names}
            if isinstance(metric, Route) and metric.leg_walls:
                update["leg_walls"] = list(map(widened, metric.leg_walls))
            metrics.append(metric.model_copy(update=update))
        groups = {name: [name] for name in self.tile_names} | self.groups
        groups = {name: widened(names) for name, names in groups.items()}
        return self.model_copy(update={"tiles": self.tiles + tiles, "stacks": [], "metrics": metrics, "groups": groups})

    def as_published(self) -> "Game":
        """With the targets and weights of the `paper` tables, and narrow's plain sweep."""
        metrics = [
            metric.model_copy(update=metric.paper.model_dump(exclude_none=True)) if metric.paper else metric
            for metric in self.metrics
        ]
        return self.model_copy(update={"metrics": metrics, "sweep": "reading"})

    def metric_index(self, name: str) -> int:
        if name not in self.metric_names:
            raise unknown_name(f"{self.name} metric", name, self.metric_names)
        return self.metric_names.index(name)

    def differences_from(self, other: "Game") -> list[str]:
        """The keys that differ and matter to a trained run. Looks, words and defaults of commands do not."""
        cosmetic: Any = {
            "description": True,
            "frames": True,
            "suites": True,
            "search_temperature": True,
            "symbols": True,
            "tiles": {"__all__": {"look"}},
        }
        mine, theirs = (game.model_dump(exclude=cosmetic) for game in (self, other))
        return [key for key in mine if mine[key] != theirs[key]]

    def matching(self, cell: str) -> set[str]:
        """The tiles that a cell of a pattern stands for."""
        name = cell.removeprefix(NOT)
        named = set(self.tile_names if name == ANY_TILE else self.groups.get(name, [name]))
        return named if name == cell else set(self.tile_names) - named

    @model_validator(mode="before")
    @classmethod
    def _fill_for_simulator(cls, values: Any) -> Any:
        """A simulator need not have a map."""
        if isinstance(values, dict) and values.get("simulator") and "tiles" not in values:
            tiles = [{"name": "empty", "char": ".", "look": "floor"}, {"name": "solid", "char": "#", "look": "wall"}]
            return {"width": 1, "height": 1, "max_steps": 200, "tiles": tiles} | values
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_game(self)
        return self
