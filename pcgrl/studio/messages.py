"""What a page may send. The page keeps the level, and sends all of it each time, so the server can forget any tab."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Base64Bytes, Field, NonNegativeInt

from pcgrl.envs.settings import Targets
from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE
from pcgrl.games.game_file import MAX_METRICS
from pcgrl.levels.level import grid_from_rows
from pcgrl.validation import StrictModel

MAX_STUDIO_CELLS = 128 * 128
MAX_UPLOAD_BYTES = 8 * MEGABYTE
MAX_MESSAGE_BYTES = 2 * MAX_UPLOAD_BYTES
MAX_FILES = 2000
MAX_GALLERY_LEVELS, MAX_SHELF_CELLS = 2000, 1_000_000
"""The limits for one opened file, and so for a download."""
PAGE_LEVELS = 24
MAX_PACK = 100
MAX_STYLE_CELLS = 4 * MAX_STUDIO_CELLS
MAX_MOVES = 50_000
MAX_UNKNOWN_TILES = 200
FREE, PINNED = "0", "1"

Text = Annotated[str, Field(max_length=4096)]
Key = Annotated[str, Field(min_length=1, max_length=200)]
Area = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]
"""Its left, top, right and bottom cells."""
AS_OPENED = "as opened"


def check_size(rows: list[str]) -> None:
    if sum(map(len, rows)) > MAX_STUDIO_CELLS:
        raise InputError(
            f"The studio takes levels of up to {MAX_STUDIO_CELLS:,} cells, and this one is {len(rows[0])}x{len(rows)}. "
            "`pcgrl generate` makes larger ones."
        )


class Choice(StrictModel):
    generator: Text


class Opening(Choice):
    measures: dict[str, Annotated[list[Text], Field(max_length=MAX_METRICS)]] = Field(default_factory=dict)
    """By game: the metrics to add to it."""
    asked: list[Text] = Field(default_factory=list, max_length=2 * MAX_METRICS)
    """The metrics that the level in hand has targets for, which are added too."""


class StyleChoice(StrictModel):
    name: Text
    """The name of a shipped style, unless there are examples."""
    examples: list[list[str]] = Field(default_factory=list)


class CanvasState(Choice):
    rows: list[str]
    """The level. The game's blank marks a cell to fill from the seed's start map."""
    pins: list[str]
    """The cells to keep, which include all outside the area."""
    area: Annotated[Area, Field(strict=False)] | None = None
    targets: Targets
    """The targets that the user chose."""
    seed: int = Field(ge=0, lt=2**53)
    style: StyleChoice | None = None

    def pin_mask(self) -> np.ndarray:
        check_size(self.rows)
        if list(map(len, self.pins)) != list(map(len, self.rows)):
            raise InputError("The pins do not have the level's size.")
        return grid_from_rows(self.pins, FREE + PINNED).astype(bool)


class Edit(CanvasState):
    edits: int = Field(ge=0, le=MAX_STUDIO_CELLS)
    again: bool = False
    """Whether to start a new episode on a level that the generator has given up on."""


class Order(CanvasState):
    count: int = Field(8, ge=1, le=MAX_PACK)
    ramp: dict[str, Any] = Field(default_factory=dict)
    known: list[list[str]] = Field(default_factory=list, max_length=MAX_GALLERY_LEVELS)
    """Levels that the designer has already, of which none is to be made again."""


class Export(CanvasState):
    format: Literal["web", "native"]


class Origin(StrictModel):
    """Where an opened level came from."""

    source: Key
    file: Text
    place: int = Field(ge=0)


class Kept(StrictModel):
    rows: list[str]
    targets: Targets
    title: Text = ""
    origin: Origin | None = None


class Download(Choice):
    format: Text
    """A format's name, or AS_OPENED."""
    levels: list[Kept] = Field(min_length=1, max_length=MAX_GALLERY_LEVELS)
    name: Text = ""
    """The name of the file that the levels were opened from, if any."""
    source: Key | None = None
    is_whole: bool = False
    """Whether the levels are all those of their shelf."""


class AuditRequest(Choice):
    levels: list[Kept] = Field(max_length=MAX_GALLERY_LEVELS)
    order: Text
    """The metric that should not fall."""


class Cards(Choice):
    levels: list[list[str]] = Field(max_length=PAGE_LEVELS)


class PlayRequest(Choice):
    rows: list[str]
    moves: list[int] = Field(max_length=MAX_MOVES)
    """The moves from the start, each as its index among the player's moves."""
    soft_locks: bool = False


class File(StrictModel):
    name: Text
    data: Base64Bytes


class Upload(Choice):
    files: list[File] = Field(min_length=1, max_length=MAX_FILES)
    meanings: dict[str, Text] = Field(default_factory=dict, max_length=MAX_UNKNOWN_TILES)
    """By the key of a question about a file's own tiles: the name of the game's tile, or "" for decoration."""
    keeps_game: bool = False
    """Whether the files must be of the open game, as a style's examples must."""


class SourceFiles(StrictModel):
    """What a shelf was opened from, as it is stored."""

    files: list[File]
    meanings: dict[str, str]
    offered: dict[str, list[int]]
    """By file: the indices of its levels that became the shelf's cards."""


class Desk(StrictModel):
    id: Key
    writer: Key
    """It is new each time that a page loads."""
    earlier_writer: Key | None = None
    """The writer of the desk as the page read it."""
    state: str | None = None
    history: str | None = None
    """Each of these two is None if it has not changed."""


class Load(StrictModel):
    desk: Key | None = None


class Changes(StrictModel):
    store: Key | None
    revision: int = Field(ge=0, lt=2**53)
    """The page has every record up to this revision of that store."""
    records: dict[Key, str | None]
    desk: Desk
