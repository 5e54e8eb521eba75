"""SLC: a collection of XSB boards in XML, with an element for each row."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pcgrl.levels.formats.format import Contents, Format, Source
from pcgrl.levels.formats.markup import LINE, xml_root
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel
from pcgrl.levels.formats.xsb import XSB
from pcgrl.levels.formats.xsb.board import read_board
from pcgrl.levels.formats.xsb.collection import is_board_row
from pcgrl.levels.level import Legend

_START = re.compile(r"\s*(<[?!].{0,2000}?)?<SokobanLevels\b", re.DOTALL)


def _parse(source: Source) -> Contents:
    boards = []
    for element in xml_root(source.path, source.text).iter():
        rows = [Line(int(row.attrib[LINE]), "".join(row.itertext()).rstrip()) for row in element.findall("L")]
        if element.tag == "Level" and not any(row.text for row in rows):
            raise BadFile(source.path, int(element.attrib[LINE]), "this <Level> has no rows, which are <L> elements.")
        if element.tag != "L":
            _refuse_stray_rows(source, element)
        if any(row.text for row in rows):
            boards.append((rows, element.get("Id", "")))

    def levels(legend: Legend, blank: str) -> Iterator[StoredLevel]:
        return (read_board(source.path, rows, title, legend, blank) for rows, title in boards)

    return Contents(levels)


def _refuse_stray_rows(source: Source, element: Element) -> None:
    own_text = "\n".join([element.text or "", *(child.tail or "" for child in element)])
    for text in map(str.strip, own_text.split("\n")):
        if text.strip("# ") and is_board_row(text, ""):
            cause = f"{text!r:.60} in <{element.tag:.40}> looks like a row, but rows must be <L> elements."
            raise BadFile(source.path, int(element.attrib[LINE]), cause)


SLC = Format(
    "slc",
    (".slc",),
    needs=XSB.needs,
    suits=XSB.suits,
    parse=_parse,
    recognises=lambda source: bool(_START.match(source.text)),
)
