"""Tiled's entries in the registry. The reader and encoder are imported on first use, to keep start-up quick."""

import re
from dataclasses import replace
from functools import partial

from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.markup import first_json_value
from pcgrl.levels.formats.tiled.models import MAX_TILED_BYTES

_XML_START = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|map\b)")


def _parse(source: Source) -> Contents:
    from pcgrl.levels.formats.tiled.reader import TiledMap

    found = TiledMap(source)
    return Contents(found.read, [found.game])


def _encoder(to: Destination, *, as_xml: bool) -> Encoder:
    from pcgrl.levels.formats.tiled.encoder import TiledEncoder

    maps = TiledEncoder(to)
    return Encoder(maps.tmx if as_xml else maps.tmj, maps.companions, unwritable=maps.unwritable)


TMX = Format(
    "tmx",
    (".tmx",),
    parse=_parse,
    keeps_cells=True,
    carries_details=True,
    max_bytes=MAX_TILED_BYTES,
    recognises=lambda source: bool(_XML_START.match(source.text)),
    encoder=partial(_encoder, as_xml=True),
)
TMJ = replace(
    TMX,
    name="tmj",
    suffixes=(".tmj",),
    if_asked=(".json",),
    recognises=lambda source: isinstance(first_json_value(source.path, source.text), dict),
    encoder=partial(_encoder, as_xml=False),
)
