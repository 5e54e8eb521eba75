"""The kind of metric that counts a room which the designer drew."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from pcgrl.errors import InputError
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.metric import GameContext, Metric
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.runtime.jit import kernel

MAX_PREFAB_SIDE = 32
ANY_TILE = -1


class Images(NamedTuple):
    """The ways round in which a drawing may lie."""

    tiles: np.ndarray
    """(images, side, side): tile ids or ANY_TILE, from the top left."""
    sizes: np.ndarray
    """(images, 2): width and height."""


@kernel
def lies_at(images: Images, image: int, grid: np.ndarray, left: int, top: int) -> bool:
    for y in range(images.sizes[image, 1]):
        for x in range(images.sizes[image, 0]):
            tile = images.tiles[image, y, x]
            if tile != ANY_TILE and tile != grid[top + y, left + x]:
                return False
    return True


@kernel
def count_copies(images: Images, grid: np.ndarray) -> int:
    count = 0
    for image in range(len(images.sizes)):
        for top in range(grid.shape[0] - images.sizes[image, 1] + 1):
            for left in range(grid.shape[1] - images.sizes[image, 0] + 1):
                count += lies_at(images, image, grid, left, top)
    return count


@kernel
def _measure(level: Probe, images: Images, _before: Reading) -> Reading:
    return Reading(count_copies(images, level.grid), SOLVED)


def _rows(drawing: Any) -> Any:
    return drawing.split() if isinstance(drawing, str) else drawing


class Prefab(Metric):
    """How many times the drawing in `rows` appears whole. The game's blank stands for any tile.

    It is up to 32x32. With `turns`, it may also be turned and mirrored.
    """

    gives_way_to_examples = False

    kind: Literal["prefab"]
    rows: Annotated[list[str], BeforeValidator(_rows)] = Field(min_length=1)
    turns: bool = False

    def check(self, game: GameContext) -> None:
        width, height = len(self.rows[0]), len(self.rows)
        if uneven := [number for number, row in enumerate(self.rows, 1) if len(row) != width]:
            raise InputError(f"rows: row {uneven[0]} has another length than the first. Fill it out with {game.blank}.")
        if max(width, height) > MAX_PREFAB_SIDE:
            raise InputError(f"rows: the drawing is {width}x{height}, and a side may have {MAX_PREFAB_SIDE} cells.")
        if unknown := sorted(set("".join(self.rows)) - {*game.characters, game.blank}):
            raise InputError(f"rows: no tile has the character {unknown[0]!r}. The game's are {game.characters}")
        if set("".join(self.rows)) <= {game.blank}:
            raise InputError("rows: every cell is blank. Draw the room in the game's characters.")

    def images(self, characters: str) -> Images:
        drawn = np.array([[characters.find(character) for character in row] for row in self.rows], np.int64)
        turned = [np.rot90(side, turn) for side in (drawn, drawn.T) for turn in range(4)] if self.turns else [drawn]
        drawings, side = list({(image.shape, image.tobytes()): image for image in turned}.values()), max(drawn.shape)
        tiles = np.full((len(drawings), side, side), ANY_TILE, np.int64)
        for own, drawing in zip(tiles, drawings, strict=True):
            own[: drawing.shape[0], : drawing.shape[1]] = drawing
        return Images(tiles, np.array([drawing.shape[::-1] for drawing in drawings], np.int64))

    def obstacle(self, limits: Limits) -> Obstacle | None:
        width, height, wanted = len(self.rows[0]), len(self.rows), limits.ranges[self.name][0]
        sizes = [(width, height), (height, width)] if self.turns else [(width, height)]
        if wanted and not any(across <= limits.width and down <= limits.height for across, down in sizes):
            return Obstacle([self.name], f"the drawing is {width}x{height}")
        return None

    def kernels(self, context: KernelContext) -> MetricKernels:
        context.watch_every_tile()
        return MetricKernels(_measure, self.images(context.characters))
