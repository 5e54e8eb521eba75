"""Guessing which of a game's tiles each of someone's own tiles is. The designer sees the guesses, and corrects them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from pcgrl.levels.formats import Legend
from pcgrl.levels.formats.objects import character_named
from pcgrl.levels.sprites import sprite

DECORATION = ""
_COMPARED_PIXELS = 8
# By the names or looks of a game's tiles, the likeliest first: other words for them.
_SYNONYMS = {
    "player": "hero start spawn avatar character",
    "door exit flag goal": "door exit goal stairs finish end portal",
    "enemy bat goblin critter guard": "enemy enemies monster mob foe",
    "crate": "box block boulder",
    "coin gold treasure diamond": "coin gold treasure gem loot chest",
    "wall": "rock stone cliff brick solid collision collider collides obstacle fence tree water platform",
    "floor": "sand grass dirt path road carpet ground empty sky background",
}
_DECORATIVE = {"decor", "decoration", "deco", "prop", "detail", "shadow", "light", "torch", "flower", "note", "label"}


@dataclass(eq=False)
class Clues:
    words: Sequence[str] = ()
    """What the tile is called, the most telling first."""
    layer: str = ""
    count: int = 0
    on_edge: int = 0
    """How many of its cells lie on the map's edge."""
    picture: Image.Image | None = field(default=None, repr=False)
    lies_on_top: bool = False
    """Whether it is an object, or is painted above the lowest layer."""
    is_terrain: bool = False


def guess_tiles(tiles: Sequence[Clues], legend: Legend) -> list[str]:
    """The name of a tile for each, or DECORATION: by its words, or else by where it is used and how it looks."""
    wall, floor = legend.wall or legend.solid or legend.floor, legend.floor
    guesses = [_by_words(tile.words, legend) for tile in tiles]
    ground = [tile for tile in tiles if tile.is_terrain or (tile.count > 1 and not tile.lies_on_top)]
    named = {guess: tile for tile, guess in zip(tiles[::-1], guesses[::-1], strict=True) if tile in ground}
    usual_floor = named.get(floor) or max(ground, key=lambda tile: tile.count - 2 * tile.on_edge, default=None)
    others = [tile for tile in ground if tile is not usual_floor]
    usual_wall = named.get(wall) or max(others, key=lambda tile: (tile.on_edge, tile.count), default=None)

    def by_use(tile: Clues) -> str:
        if tile is usual_floor or tile is usual_wall:
            is_only_ring = tile is usual_floor and usual_wall is None and 2 * tile.on_edge > tile.count
            return wall if tile is usual_wall or is_only_ring else floor
        spare = [piece for piece in legend.pieces if piece not in guesses]
        if tile.count == 1 and spare and not tile.is_terrain and (tile.lies_on_top or not tile.on_edge):
            return min(spare, key=lambda piece: _difference(tile.picture, _sprite_of(piece, legend)))
        if tile.lies_on_top and not (tile.picture and _is_opaque(tile.picture)):
            return wall if 2 * tile.on_edge > tile.count else DECORATION
        if tile.picture and usual_floor and usual_wall and usual_floor.picture:
            to_floor, to_wall = (_difference(tile.picture, each.picture) for each in (usual_floor, usual_wall))
            return wall if to_wall < to_floor else floor
        return wall if tile.lies_on_top or 2 * tile.on_edge > tile.count else floor

    for at, tile in enumerate(tiles):
        # A lowest layer that is called Ground may well hold the walls too.
        by_layer = _by_words([tile.layer], legend) if tile.lies_on_top else None
        guesses[at] = next((each for each in (guesses[at], by_layer) if each is not None), None)
    for at, tile in enumerate(tiles):
        if guesses[at] is None:
            guesses[at] = by_use(tile)
    return [legend.name_of(guess) if guess else DECORATION for guess in guesses]


def _by_words(texts: Sequence[str], legend: Legend) -> str | None:
    """A tile's character, or DECORATION, or None if the words do not tell."""
    words = list(_words_in(texts))
    if named := next(filter(None, (character_named(word, legend) for word in words)), None):
        return named
    by_look = dict(zip(legend.looks[::-1], legend.characters[::-1], strict=True))
    for word in (word.lower().removesuffix("s") for word in words):
        if word in _DECORATIVE:
            return DECORATION
        # Seen from the side, ground is what the player stands on.
        if legend.wall is None and word in ("ground", "dirt", "grass", "sand") and legend.solid:
            return legend.solid
        for names, synonyms in _SYNONYMS.items():
            if word in (each.removesuffix("s") for each in synonyms.split()):
                found = (character_named(name, legend) or by_look.get(name) for name in names.split())
                if character := next(filter(None, found), None):
                    return character
    return None


def _words_in(texts: Sequence[str]) -> Iterator[str]:
    for text in filter(None, texts):
        yield text
        yield from re.findall("[A-Z]?[a-z]+|[A-Z]+", text[:100])


def _sprite_of(character: str, legend: Legend) -> Image.Image:
    return sprite(legend.looks[legend.characters.index(character)], 4 * _COMPARED_PIXELS)


def _is_opaque(picture: Image.Image) -> bool:
    return bool(np.asarray(picture)[..., 3].mean() > 240)


def _difference(one: Image.Image | None, other: Image.Image | None) -> float:
    if one is None or other is None:
        return float("inf")
    size = _COMPARED_PIXELS, _COMPARED_PIXELS
    first, second = (np.asarray(each.convert("RGBA").convert("RGBa").resize(size), float) for each in (one, other))
    return float(np.abs(first - second).mean())
