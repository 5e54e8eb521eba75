"""Every format. A file is offered to them in this order."""

from pcgrl.levels.formats import csv_table, gvgai, jsonl, movingai, npz, numbers, png, slc, text, vglc, xsb
from pcgrl.levels.formats.ldtk import entries as ldtk
from pcgrl.levels.formats.puzzlescript import entries as puzzlescript
from pcgrl.levels.formats.tiled import entries as tiled

REGISTRY = {
    entry.name: entry
    for entry in (
        text.TXT,
        puzzlescript.PUZZLESCRIPT,
        jsonl.JSONL,
        csv_table.CSV,
        xsb.XSB,
        xsb.SOK,
        xsb.BOXOBAN,
        slc.SLC,
        gvgai.GVGAI,
        vglc.VGLC,
        movingai.MOVINGAI,
        numbers.NUMBER_TEXT,
        ldtk.LDTK,
        tiled.TMJ,
        tiled.TMX,
        png.PNG,
        npz.NPZ,
    )
}
FORMATS = tuple(name for name, entry in REGISTRY.items() if entry.encoder)
"""The names of the formats that can be written."""
BY_SUFFIX = {suffix: entry for entry in reversed(REGISTRY.values()) for suffix in entry.suffixes}
