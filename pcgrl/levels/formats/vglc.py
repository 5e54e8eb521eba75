"""The levels of the Video Game Level Corpus: text, often with several symbols for one of our tiles."""

from collections.abc import Iterable
from functools import partial

from pcgrl.levels.formats import text
from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.spelling import Spelling
from pcgrl.levels.formats.stored import StoredLevel
from pcgrl.levels.level import Legend


def _agreeing(legend: Legend) -> str:
    """The game's own characters, which may be mixed in, unless one of them is the corpus's symbol for another tile."""
    meanings = Spelling(legend, "vglc").meanings
    return legend.characters if all(meanings.get(ours, ours) == ours for ours in legend.characters) else ""


def _is_dialect(source: Source, legend: Legend, blank: str) -> bool:
    return bool(_agreeing(legend)) or Spelling(legend, "vglc").fits_better(source.lines, blank)


def _read(source: Source, legend: Legend, blank: str) -> Iterable[StoredLevel]:
    spelling = Spelling(legend, "vglc")
    symbols = "".join(dict.fromkeys(_agreeing(legend) + spelling.symbols + blank))
    return spelling.decoded(text.read(source.path, source.lines, symbols, legend.name))


def _encoder(to: Destination) -> Encoder:
    spelling = Spelling(to.legend, "vglc")
    return Encoder(lambda level, _: text.as_lines(spelling.encoded(level.rows)))


VGLC = Format(
    "vglc",
    (".txt",),
    needs="the tiles of one in that corpus, given in symbols.vglc",
    suits=lambda legend: Spelling(legend, "vglc").is_usable,
    symbols_by="char",
    parse=lambda source: Contents(partial(_read, source)),
    is_dialect=_is_dialect,
    encoder=_encoder,
)
