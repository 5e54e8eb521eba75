"""A tile's look: a built-in sprite's name, a colour, an embedded picture, one that faces, or one on another."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.errors import InputError, unknown_name
from pcgrl.levels import palette
from pcgrl.levels.art import castle, city, mechanisms, park, side_on, top_down
from pcgrl.levels.art.pen import Pen

# Every game checks its looks as it loads, so Pillow is imported only where a picture is needed.
if TYPE_CHECKING:
    from PIL import Image

_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_CANVAS_PIXELS = 400
_SMALLEST_DRAWN = 6
_ON = " on "
FACING = " facing "
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PART = re.compile(r"(.*) part (\d+),(\d+) of (\d+)x(\d+)")


class Look(NamedTuple):
    draw: Callable[..., None]
    """Draws the sprite. It takes a pen and, if the look has variants, the variant."""
    colour: str
    """The colour that stands for the sprite in a terminal, and where a tile is too small to draw."""
    is_ground: bool = False
    """Whether the sprite fills its cell. Other sprites are drawn on some ground."""
    variants: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    """Chooses each cell's variant by its neighbours, from a mask of the tile's cells and a mask of all obstacles."""
    picture: "Image.Image | None" = None
    joins: tuple[str, ...] = ()
    """The looks that count as its own when its variants are chosen."""


_WAYS = ("road", "wired-road", "rail")
_LOOKS = {
    "floor": Look(top_down.floor, palette.FLOOR, is_ground=True),
    "wall": Look(top_down.wall, palette.WALL_FACE, is_ground=True),
    "grass": Look(top_down.grass, palette.GRASS, is_ground=True),
    "water": Look(top_down.water, palette.WATER, is_ground=True),
    "lava": Look(top_down.lava, palette.LAVA, is_ground=True),
    "player": Look(top_down.player, palette.BLUE),
    "key": Look(top_down.key, palette.ORANGE),
    "door": Look(top_down.door, palette.GREEN),
    "silver-key": Look(top_down.silver_key, "#a3aec0"),
    "silver-door": Look(top_down.silver_door, "#6f7b90"),
    "gold-key": Look(top_down.gold_key, palette.YELLOW),
    "gold-door": Look(top_down.gold_door, "#b07800"),
    "treasure": Look(top_down.treasure, palette.WOOD),
    "bat": Look(top_down.bat, palette.PURPLE),
    "scorpion": Look(top_down.scorpion, palette.VERMILION),
    "spider": Look(top_down.spider, palette.INK),
    "skull": Look(top_down.skull, "#7a1f2b"),
    "crate": Look(top_down.crate, palette.ORANGE),
    "goal": Look(top_down.goal, palette.GREEN),
    "tree": Look(top_down.tree, "#0b5d45"),
    "flag": Look(top_down.flag, palette.VERMILION),
    "potion": Look(top_down.potion, "#e8638c"),
    "goblin": Look(top_down.goblin, "#6dbb3c"),
    "ogre": Look(top_down.ogre, "#c8642a"),
    "ice": Look(mechanisms.ice, palette.ICE, is_ground=True),
    "rock": Look(mechanisms.rock, palette.ROCK),
    "switch": Look(mechanisms.switch, "#c9b020"),
    "gate": Look(mechanisms.gate, "#6b5d10"),
    "open-gate": Look(mechanisms.open_gate, "#efe3a0"),
    "teleporter": Look(mechanisms.teleporter, "#8a3fc0"),
    "red-key": Look(mechanisms.red_key, "#f0707f"),
    "red-door": Look(mechanisms.red_door, "#a81c30"),
    "blue-key": Look(mechanisms.blue_key, "#7fb8f0"),
    "blue-door": Look(mechanisms.blue_door, "#1c3fa8"),
    "arrow-left": Look(partial(mechanisms.arrow, dx=-1, dy=0), "#a5d8c4"),
    "arrow-right": Look(partial(mechanisms.arrow, dx=1, dy=0), "#a5d8c4"),
    "arrow-up": Look(partial(mechanisms.arrow, dx=0, dy=-1), "#a5d8c4"),
    "arrow-down": Look(partial(mechanisms.arrow, dx=0, dy=1), "#a5d8c4"),
    "carpet": Look(castle.carpet, castle.CARPET, is_ground=True),
    "wooden-door": Look(castle.wooden_door, "#c08a4a"),
    "pillar": Look(castle.pillar, castle.MARBLE),
    "bookshelf": Look(castle.bookshelf, castle.DARK_WOOD),
    "counter": Look(castle.counter, "#d9a866"),
    "merchant": Look(castle.merchant, palette.GREEN),
    "stairs": Look(castle.stairs, palette.INK),
    "sky": Look(side_on.sky, palette.AIR, is_ground=True, variants=side_on.sky_variants),
    "ground": Look(side_on.ground, palette.SOIL, is_ground=True, variants=side_on.ground_variants),
    "brick": Look(side_on.brick, palette.STONE, is_ground=True),
    "question": Look(side_on.question, palette.BLUE),
    "pipe": Look(side_on.pipe, palette.STEEL, variants=side_on.pipe_variants),
    "coin": Look(side_on.coin, palette.YELLOW),
    "critter": Look(side_on.critter, palette.PURPLE),
    "cave": Look(side_on.cave, palette.CAVE, is_ground=True),
    "spike": Look(side_on.spike, "#b0525a"),
    "diamond": Look(side_on.diamond, "#8fe8fa"),
    "ladder": Look(side_on.ladder, "#8792a5"),
    "rope": Look(side_on.rope, palette.WOOD),
    "ledge": Look(side_on.ledge, "#c98f4e"),
    "gold": Look(side_on.gold, palette.YELLOW),
    "guard": Look(side_on.guard, palette.RED),
    "runner": Look(side_on.runner, "#2f8fe0"),
    "road": Look(city.road, city.ASPHALT, is_ground=True, variants=city.way_variants, joins=_WAYS),
    "wired-road": Look(city.wired_road, "#6f6f55", is_ground=True, variants=city.way_variants, joins=_WAYS),
    "rail": Look(city.rail, palette.WOOD, is_ground=True, variants=city.way_variants, joins=_WAYS),
    "pylon": Look(city.pylon, palette.YELLOW),
    "rubble": Look(city.rubble, city.PAVEMENT),
    "houses": Look(city.houses, "#2e8b57"),
    "offices": Look(city.offices, palette.BLUE),
    "factory": Look(city.factory, palette.ORANGE),
    "police": Look(city.police, "#1c2f78"),
    "coal-plant": Look(city.coal_plant, palette.INK),
    "nuclear-plant": Look(city.nuclear_plant, palette.PURPLE),
    "path": Look(park.path, park.SAND, is_ground=True, variants=city.way_variants),
    "food-stall": Look(park.food_stall, palette.ORANGE),
    "drink-stall": Look(park.drink_stall, palette.SKY),
    "kiosk": Look(park.kiosk, "#0b5d45"),
    "first-aid": Look(park.first_aid, palette.GREEN),
    "shop": Look(park.shop, palette.PURPLE),
    "circus": Look(park.circus, palette.RED),
    "tower": Look(park.tower, palette.STEEL),
    "slide": Look(park.slide, palette.VERMILION),
    "crooked-house": Look(park.crooked_house, "#5a2346"),
    "cinema": Look(park.cinema, palette.INK),
    "motion-simulator": Look(park.motion_simulator, palette.BLUE),
    "twister": Look(park.twister, "#8a3fc0"),
    "flying-carpet": Look(park.flying_carpet, "#a81c30"),
    "boats": Look(park.boats, palette.WATER),
    "car-ride": Look(park.car_ride, city.ASPHALT),
    "log-flume": Look(park.log_flume, palette.WOOD),
    "roller-coaster": Look(park.roller_coaster, "#f0707f"),
}
LOOK_NAMES = tuple(_LOOKS)
OBSTACLE_LOOKS = ("wall", "water", "lava", "ground", "brick", *_WAYS, "path")
"""Grounds that no entity is taken to stand on."""


def _stacked(top: Look, bottom: Look) -> Look:
    """The look of a stack. The top sprite would hide the bottom one, so the bottom becomes a coloured frame."""

    def draw(pen: Pen) -> None:
        pen.box(bottom.colour, 1, 1, 99, 99, radius=22)
        pen.box(palette.FLOOR, 12, 12, 88, 88, radius=12)
        top.draw(pen.smaller(0.76))

    return Look(draw, bottom.colour)


def _facing(look: Look, way: str) -> Look:
    if way not in _DIRECTIONS:
        raise InputError(f"A look may be facing left, right, up or down, not {way[:40]!r}.")

    def draw(pen: Pen) -> None:
        look.draw(pen if look.is_ground else pen.smaller(0.78))
        mechanisms.pointer(pen, *_DIRECTIONS[way])

    return Look(draw, look.colour, look.is_ground)


def stacked_look(top: str, bottom: str) -> str:
    return f"{top}{_ON}{bottom}"


def part_look(look: str, x: int, y: int, width: int, height: int) -> str:
    """What one cell of a large tile shows. Only `sprite` takes such a look."""
    return f"{look} part {x},{y} of {width}x{height}"


def is_stacked(look: str) -> bool:
    return look.count(_ON) == 1


@lru_cache(maxsize=256)
def check_look(name: str) -> Look:
    if is_stacked(name):
        return _stacked(*map(check_look, name.split(_ON)))
    if FACING in name:
        plain, _, way = name.partition(FACING)
        return _facing(check_look(plain), way)
    if _COLOUR.fullmatch(name):
        return Look(lambda pen: pen.box(name, 0, 0, 100, 100), name, is_ground=True)
    if name.startswith("data:"):
        from pcgrl.levels.sprite_files import embedded_picture, is_opaque, mean_colour

        picture = embedded_picture(name)
        return Look(lambda pen: pen.picture(picture), mean_colour(picture), is_opaque(picture), picture=picture)
    if name not in _LOOKS:
        # There are too many to list them all.
        error = unknown_name("look", name[:60], get_close_matches(name[:60].lower(), _LOOKS, n=12, cutoff=0))
        raise InputError(f'{error} A look may also be a colour such as "#336699", or a picture\'s file.')
    return _LOOKS[name]


def backdrop(looks: Sequence[str]) -> str:
    """The default ground under a game's entities: its first ground that is not an obstacle."""
    return next((look for look in looks if check_look(look).is_ground and look not in OBSTACLE_LOOKS), "floor")


@lru_cache(maxsize=512)
def sprite(name: str, size: int, variant: int = 0) -> "Image.Image":
    """Draw a look in RGBA, `size` pixels a side."""
    from PIL import Image

    from pcgrl.levels.sprite_files import resized

    if part := _PART.fullmatch(name):
        x, y, width, height = map(int, part.groups()[1:])
        return _large_sprite(part[1], size, width, height).crop((x * size, y * size, (x + 1) * size, (y + 1) * size))
    look = check_look(name)
    if size < _SMALLEST_DRAWN:
        return Image.new("RGBA", (size, size), look.colour)
    if look.picture:
        return resized(look.picture, size)
    canvas = Image.new("RGBA", (max(size, _CANVAS_PIXELS),) * 2)
    if variant:
        look.draw(Pen(canvas), variant)
    else:
        look.draw(Pen(canvas))
    return canvas.resize((size, size), Image.Resampling.BOX)


@lru_cache(maxsize=16)
def _large_sprite(name: str, size: int, width: int, height: int) -> "Image.Image":
    """Ground is stretched over the rectangle. Any other sprite keeps its shape, and stands on its bottom edge."""
    side = size * max(width, height)
    square = sprite(name, side)
    if check_look(name).is_ground:
        return square.resize((width * size, height * size))
    figure = square.crop(square.getbbox()) if width != height else square
    figure.thumbnail((width * size, height * size))
    left = (figure.width - width * size) // 2
    return figure.crop((left, figure.height - height * size, left + width * size, figure.height))
