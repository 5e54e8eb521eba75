"""The picture of a game's tiles that goes beside an editor's files, where the user gives no art."""

from pcgrl.levels.level import Legend
from pcgrl.levels.pictures import png_bytes, sprite_strip, tile_strip

TILE_PIXELS = 32


def tileset_name(legend: Legend) -> str:
    return f"{legend.name}_tiles.png"


def tileset_picture(legend: Legend) -> bytes:
    return png_bytes(tile_strip(legend.looks, TILE_PIXELS))


def sprites_picture(legend: Legend) -> bytes:
    """The tileset with no ground behind its entities."""
    return png_bytes(sprite_strip(legend.looks, TILE_PIXELS))
