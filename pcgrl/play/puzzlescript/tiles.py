"""A script as the rules of one of our games, each of whose tiles is a symbol of its legend."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pcgrl.errors import InputError
from pcgrl.levels.formats.puzzlescript.source import fold
from pcgrl.play.puzzlescript.script import Script

Contents = frozenset[int]
"""The objects in a cell."""


class TiledScript(NamedTuple):
    script: Script
    contents: dict[str, Contents]
    """By tile name."""
    walls: list[str]
    """The terrain that shares the player's layer."""
    terrain: Sequence[str]

    def tiles_with(self, objects: Sequence[int]) -> list[str]:
        """The tiles that hold any of these."""
        return [name for name, held in self.contents.items() if not held.isdisjoint(objects)]

    @property
    def players(self) -> list[str]:
        return self.tiles_with(self.script.cast.meanings["player"].objects)

    @property
    def entities(self) -> list[str]:
        """The tiles that are not bare floor or other terrain, and hold no player."""
        others = {*self.terrain, *self.players}
        return [name for name in list(self.contents)[1:] if name not in others]


def contents_of(script: Script, symbol: str) -> Contents | None:
    """None if a level cannot have the symbol. Every cell has a background, so the only one goes without saying."""
    meaning, backgrounds = script.cast.meanings.get(fold(symbol)), script.cast.meanings["background"].objects
    if (
        meaning is None
        or meaning.joined_by == "or"
        or len(script.cast.layers_of(meaning.objects)) < len(meaning.objects)
    ):
        return None
    return frozenset(meaning.objects).difference(backgrounds if len(backgrounds) == 1 else ())


def blocking_objects(script: Script) -> set[int]:
    """Those that share a layer with the player."""
    cast, player = script.cast, script.cast.meanings["player"].objects
    return {index for index, layer in enumerate(cast.layers) if layer in cast.layers_of(player)} - set(player)


def tile_script(script: Script, symbols: Mapping[str, str], terrain: Sequence[str]) -> TiledScript:
    """`symbols` has each tile's, by its name."""
    contents = {}
    for name, symbol in symbols.items():
        if (held := contents_of(script, symbol)) is None:
            raise InputError(f"the game has no symbol {symbol!r:.20} that a level can hold, for the tile {name}.")
        contents[name] = held
    blocking = blocking_objects(script)
    return TiledScript(
        script, contents, [name for name in terrain if contents.get(name, frozenset()) & blocking], terrain
    )
