"""Drawing a game's objects with its own sprites."""

import re
from collections.abc import Iterable

from PIL import Image, ImageColor

from pcgrl.levels.sprite_files import embedded
from pcgrl.play.puzzlescript.objects import SPRITE_SIDE, Object
from pcgrl.play.puzzlescript.palettes import NAMES, PALETTES, USUAL_PALETTE
from pcgrl.play.puzzlescript.script import Script

_TRANSPARENT, _UNKNOWN_COLOUR = (0, 0, 0, 0), "#ff00ff"


def look_of(script: Script, objects: Iterable[int], fills_cell: bool = False) -> str:
    """The look of a cell with these objects. With `fills_cell`, the page's colour shows where they are transparent."""
    page = _colour(script, script.options.get("background_color", "#000000").lower()) if fills_cell else _TRANSPARENT
    picture = Image.new("RGBA", (SPRITE_SIDE, SPRITE_SIDE), (*page[:3], 255 * fills_cell))
    for index in sorted(objects, key=script.cast.layers.__getitem__):
        picture.alpha_composite(_sprite(script, script.cast.objects[index]))
    return embedded(picture)


def _sprite(script: Script, drawn: Object) -> Image.Image:
    picture, colours = Image.new("RGBA", (SPRITE_SIDE, SPRITE_SIDE)), [_colour(script, name) for name in drawn.colours]
    for y, row in enumerate(drawn.sprite or ["0" * SPRITE_SIDE] * SPRITE_SIDE):
        for x, digit in enumerate(row[:SPRITE_SIDE]):
            if digit != "." and int(digit) < len(colours):
                picture.putpixel((x, y), colours[int(digit)])
    return picture


def _colour(script: Script, name: str) -> tuple[int, ...]:
    chosen = script.options.get("color_palette", "").lower()
    by_number = {str(number): colours for number, colours in enumerate(PALETTES.values(), 1)}
    palette = (PALETTES | by_number).get(chosen, PALETTES[USUAL_PALETTE]).split()
    if name == "transparent":
        return _TRANSPARENT
    if (plain := name.replace("gray", "grey")) in NAMES:
        name = f"#{palette[NAMES.index(plain)]}"
    is_code = re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", name)
    return (*ImageColor.getrgb(name if is_code else _UNKNOWN_COLOUR), 255)[:4]
