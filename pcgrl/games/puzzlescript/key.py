"""A game's key `puzzlescript`. People give a file's name there, and it is stored as this table."""

import codecs
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from pcgrl.errors import InputError
from pcgrl.files import ENCODINGS
from pcgrl.validation import Name, StrictModel

if TYPE_CHECKING:
    from pcgrl.play.puzzlescript.tiles import TiledScript

_CODECS = (*ENCODINGS, "ascii", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


class ScriptKey(StrictModel):
    text: str
    encoding: str
    symbols: dict[Name, str] = Field(min_length=2)
    """By tile: the symbol of the game's legend that it stands for."""

    def rules(self, terrain: list[str]) -> "TiledScript":
        """Imported only here, so that other games need not load the language."""
        from pcgrl.play.puzzlescript.script import read_script
        from pcgrl.play.puzzlescript.tiles import tile_script

        return tile_script(read_script(self.text), self.symbols, terrain)

    def characters_by_symbol(self, characters: dict[str, str]) -> dict[str, str]:
        """Every symbol that stands for one of the tiles, whose `characters` are given by name. Their own come first."""
        from pcgrl.play.puzzlescript.tiles import contents_of

        rules = self.rules([])
        by_contents = {contents: characters[name] for name, contents in rules.contents.items()}
        symbols = [*self.symbols.values(), *(name for name in rules.script.cast.meanings if len(name) == 1)]
        held = {symbol: contents_of(rules.script, symbol) for symbol in symbols}
        return {symbol: by_contents[contents] for symbol, contents in held.items() if contents in by_contents}

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        if name not in [codecs.lookup(known).name for known in _CODECS]:
            raise InputError(f"{name!r:.40} is no encoding that pcgrl reads.")
        return name


def askable_metrics(rules: "TiledScript") -> list[dict[str, Any]]:
    """The metrics that are measured only when they are asked for, since each takes a search of its own."""
    tiles = [name for name in list(rules.contents)[1:] if name not in rules.players]
    lines = [rule.line.number for rule in rules.script.written_rules]
    return [
        {"name": "soft-locks", "kind": "soft-locks", "control_range": [0, 20]},
        *({"name": f"needs-{name}"[:40], "kind": "needed", "tiles": [name]} for name in tiles),
        *({"name": f"needs-rule-{line}", "kind": "needed", "rules": [line]} for line in lines),
    ]
