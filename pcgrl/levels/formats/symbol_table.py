"""A game's tiles in the symbols of another tool's format, as the game's file gives them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from pcgrl.levels.formats.format import SAMPLED_LINES, Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.stored import Line, StoredLevel, with_wall
from pcgrl.levels.formats.text import as_lines
from pcgrl.levels.level import Legend


class SymbolTable:
    """Translates between a game's characters and a format's symbols. A tile that has no symbol keeps its character.

    Symbols given together, such as "<>", are a block of that width. A tile's first block is its top row, and its last
    is every other row.
    """

    def __init__(self, legend: Legend, format: str) -> None:
        self._legend, table = legend, legend.symbols.get(format, {})
        self.meanings = {symbol: character for symbols, character in table.items() for symbol in symbols}
        """The game's character for each symbol that is read."""
        self._written = {ours: [key for key in table if table[key] == ours] or [ours] for ours in legend.characters}
        kept = [ours for ours in legend.characters if ours not in table.values()]
        self.is_usable = bool(table) and self.meanings.keys().isdisjoint([*kept, legend.blank])
        self.meanings |= {ours: ours for ours in kept}
        self.symbols = "".join(self.meanings)

    def fits_better(self, lines: Sequence[Line], blank: str) -> bool:
        """Whether more of the lines are written in these symbols than in the game's own characters."""
        theirs, ours = (
            sum(not line.text.strip(" \t" + marks + blank) for line in lines[:SAMPLED_LINES])
            for marks in (self.symbols, self._legend.characters)
        )
        return theirs > ours

    def decoded(self, levels: Iterable[StoredLevel]) -> Iterable[StoredLevel]:
        ours = str.maketrans(self.meanings)
        return (replace(level, rows=[row.translate(ours) for row in level.rows]) for level in levels)

    def encoded(self, rows: Sequence[str]) -> list[str]:
        """Spell rows in the format's symbols. Blocks start from the left, and the last of a run may be cut short."""

        def spelt(run: re.Match[str], above: str) -> str:
            written = self._written[run[1]]
            top = written[0]
            body = written[-1] if len(top) > 1 else top
            blocks = (body if tile == run[1] else top for tile in above[run.start() : run.end()])
            return "".join(block[x % len(block)] for x, block in enumerate(blocks))

        pairs = zip(rows, [" " * len(rows[0]), *rows], strict=False)
        return ["".join(spelt(run, above) for run in re.finditer(r"(.)\1*", row)) for row, above in pairs]


def symbol_format(
    name: str,
    needs: str,
    read: Callable[[Source, Legend, str], Iterable[StoredLevel]],
    is_dialect: Callable[[Source, Legend, str], bool],
    *,
    has_outer_wall: bool,
) -> Format:
    """The format of .txt files that hold one level each, in the symbols of a game's table `symbols.<name>`."""

    def encoder(to: Destination) -> Encoder:
        table, wall = SymbolTable(to.legend, name), to.legend.wall if has_outer_wall else None
        return Encoder(lambda level, _: as_lines(table.encoded(with_wall(level.rows, wall))))

    return Format(
        name,
        (".txt",),
        needs=f"the tiles of {needs}, given in symbols.{name}",
        suits=lambda legend: SymbolTable(legend, name).is_usable,
        parse=lambda source: Contents(partial(read, source)),
        is_dialect=is_dialect,
        encoder=encoder,
    )
