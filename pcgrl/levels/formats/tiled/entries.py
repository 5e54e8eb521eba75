"""Tiled's entries in the registry."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.markup import first_json_value
from pcgrl.levels.formats.tiled.encoder import TiledEncoder
from pcgrl.levels.formats.tiled.models import MAX_BYTES
from pcgrl.levels.formats.tiled.reader import TiledMap
from pcgrl.levels.level import Level

_XML_START = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|map\b)")


def _parse(source: Source) -> Contents:
    found = TiledMap(source)
    return Contents(found.read, found.game)


def _encoder(encode: Callable[[TiledEncoder, Level, int], str], to: Destination) -> Encoder:
    maps = TiledEncoder(to)
    return Encoder(partial(encode, maps), maps.companions, unwritable=maps.unwritable)


TMX = Format(
    "tmx",
    (".tmx",),
    parse=_parse,
    keeps_cells=True,
    carries_details=True,
    max_bytes=MAX_BYTES,
    recognises=lambda source: bool(_XML_START.match(source.text)),
    encoder=partial(_encoder, TiledEncoder.tmx),
)
TMJ = replace(
    TMX,
    name="tmj",
    suffixes=(".tmj",),
    if_asked=(".json",),
    recognises=lambda source: isinstance(first_json_value(source.path, source.text), dict),
    encoder=partial(_encoder, TiledEncoder.tmj),
)
