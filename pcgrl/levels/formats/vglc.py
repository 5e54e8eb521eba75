"""The levels of the Video Game Level Corpus: text, often with several symbols for one of our tiles."""

from collections.abc import Iterable

from pcgrl.levels.formats import text
from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.stored import StoredLevel
from pcgrl.levels.formats.symbol_table import SymbolTable, symbol_format
from pcgrl.levels.level import Legend


def _agreeing(legend: Legend) -> str:
    """The game's own characters, which may be mixed in, unless one of them is the corpus's symbol for another tile."""
    meanings = SymbolTable(legend, "vglc").meanings
    return legend.characters if all(meanings.get(ours, ours) == ours for ours in legend.characters) else ""


def _is_dialect(source: Source, legend: Legend, blank: str) -> bool:
    return bool(_agreeing(legend)) or SymbolTable(legend, "vglc").fits_better(source.lines, blank)


def _read(source: Source, legend: Legend, blank: str) -> Iterable[StoredLevel]:
    table = SymbolTable(legend, "vglc")
    symbols = "".join(dict.fromkeys(_agreeing(legend) + table.symbols + blank))
    return table.decoded(text.read(source.path, source.lines, symbols, legend.name))


VGLC = symbol_format("vglc", "one in that corpus", _read, _is_dialect, has_outer_wall=False)
