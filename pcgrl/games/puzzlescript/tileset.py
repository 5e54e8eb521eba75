"""The tiles of a PuzzleScript game: one for each set of objects that its levels put in a cell."""

import re
import string
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from pcgrl.levels.cells import beside
from pcgrl.levels.formats.puzzlescript.source import Drawn
from pcgrl.play.puzzlescript.looks import look_of
from pcgrl.play.puzzlescript.script import Script
from pcgrl.play.puzzlescript.tiles import Contents, blocking_objects, contents_of

# A tile that mostly lies beside its like is terrain if no rule moves it, or if it covers this share of its levels.
TERRAIN_SHARE = 0.15
_SPARE_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


def symbols_in(script: Script, levels: Iterable[Drawn]) -> dict[Contents, str]:
    """What these levels' cells hold, the commonest first, each with the symbol that is most used for it."""
    symbols: dict[Contents, str] = {}
    for symbol, _ in Counter("".join(row for level in levels for row in level.rows)).most_common():
        symbols.setdefault(contents_of(script, symbol) or frozenset(), symbol)
    return symbols


def plain_name(words: Iterable[str], taken: Iterable[str], otherwise: str) -> str:
    """A name that a game file allows, and that is not taken."""
    name = "-".join(words)
    name = name[:32] if re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name, re.IGNORECASE | re.ASCII) else otherwise
    taken = set(taken)
    return next(
        each for each in (name, *(f"{name}-{number}" for number in range(2, len(taken) + 3))) if each not in taken
    )


def _characters_and_blank(symbols: Sequence[str], legend: Collection[str]) -> tuple[str, str]:
    """A tile's character is ASCII, so any other symbol gets a stand-in: if possible, one that the legend lacks."""
    free = sorted((one for one in _SPARE_CHARACTERS if one not in symbols), key=lambda one: one.lower() in legend)
    characters = "".join(symbol if "!" <= symbol <= "~" else free.pop(0) for symbol in symbols)
    return characters, next(one for one in ["?", "_", *free] if one not in characters)


class Tileset:
    """The floor comes first. `grids` are the levels, in tile ids."""

    def __init__(self, script: Script, levels: Sequence[Drawn]) -> None:
        self.script, cast = script, script.cast
        found, self._players = symbols_in(script, levels), set(cast.meanings["player"].objects)
        spare = [symbol for symbol in cast.meanings if len(symbol) == 1]
        # A game needs two tiles, even if its levels have just one.
        for symbol in spare:
            if len(found) < 2 and (contents := contents_of(script, symbol)) is not None:
                found.setdefault(contents, symbol)
        backgrounds, solid = set(cast.meanings["background"].objects), cast.layers_of(list(self._players))
        floor = min(found, key=lambda held: (not held <= backgrounds, any(cast.layers[one] in solid for one in held)))
        self.contents = [floor, *(held for held in found if held != floor)]
        self.symbols = [found[held] for held in self.contents]
        self.names: list[str] = []
        for held in self.contents:
            objects = sorted(held, key=cast.layers.__getitem__, reverse=True)
            self.names.append(
                plain_name([cast.objects[one].name for one in objects] or ["background"], self.names, "tile")
            )
        self.characters, self.blank = _characters_and_blank(self.symbols, cast.meanings)
        self.grids = [self._grid_of(level) for level in levels]
        self.is_terrain = [tile == 0 or self._is_terrain(tile) for tile in range(len(self.contents))]

    @property
    def walls(self) -> list[int]:
        blocking = blocking_objects(self.script)
        return [tile for tile, held in enumerate(self.contents) if self.is_terrain[tile] and held & blocking]

    def holding(self, objects: Iterable[int]) -> list[int]:
        """The tiles with any of these."""
        objects = set(objects)
        return [tile for tile, held in enumerate(self.contents) if held & objects]

    def tables(self) -> list[dict[str, Any]]:
        """The game file's `tiles`."""
        counts = np.bincount(np.concatenate(self.grids, axis=None), minlength=len(self.contents))
        background = self.script.cast.meanings["background"].objects
        tiles = []
        for tile, held in enumerate(self.contents):
            is_ground = tile == 0 or not held.isdisjoint(background)
            shown = {*held, background[0]} if is_ground and held.isdisjoint(background) else held
            most = max(int((grid == tile).sum()) for grid in self.grids)
            tiles.append(
                {
                    "name": self.names[tile],
                    "char": self.characters[tile],
                    "look": look_of(self.script, shown, fills_cell=is_ground),
                    "share": int(10_000 * counts[tile] / counts.sum()) / 10_000 if tile else None,
                    "piece": most == 1
                    and not self.is_terrain[tile]
                    and sum(tile in grid for grid in self.grids) * 2 > len(self.grids),
                    "terrain": self.is_terrain[tile],
                }
            )
        return tiles

    def _grid_of(self, level: Drawn) -> np.ndarray:
        ids = {
            one: self.contents.index(contents_of(self.script, one) or frozenset()) for one in set("".join(level.rows))
        }
        return np.array([[ids[symbol] for symbol in row] for row in level.rows], np.uint8)

    def _is_terrain(self, tile: int) -> bool:
        held, masks = self.contents[tile], [grid == tile for grid in self.grids if tile in grid]
        if held <= set(self.script.cast.meanings["background"].objects):
            return True
        cells = sum(int(mask.sum()) for mask in masks)
        is_joined = [2 * (mask & beside(mask)).sum() > mask.sum() for mask in masks]
        if held & self._players or 2 * sum(is_joined) <= len(masks):
            return False
        sides = [side for win in self.script.wins for side in (win.subject, win.on) if side]
        is_inert = held.isdisjoint(self.script.moving_objects) and all(held.isdisjoint(side.objects) for side in sides)
        return is_inert or cells >= TERRAIN_SHARE * sum(mask.size for mask in masks)
