"""A Matplotlib figure as the files that a paper needs: a PNG and a PDF."""

import io

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

LEAST_DPI = 150
FORMATS = ("png", "pdf")
CREATOR = "pcgrl"
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": CREATOR},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
}
# Publishers refuse Matplotlib's default Type 3 fonts, so embed TrueType (Type 42).
_SETTINGS = {"pdf.fonttype": 42, "pdf.use14corefonts": False, "text.parse_math": False, "text.usetex": False}


def figure_names(name: str) -> list[str]:
    """The names of a figure's files."""
    return [f"{name}.{ending}" for ending in FORMATS]


def figure_files(name: str, figure: Figure) -> dict[str, bytes]:
    """The contents of `name`.png and `name`.pdf, by file name. The same figure always gives the same bytes.

    All text is drawn as written, never as mathtext, so a logarithmic axis needs a plain formatter.
    The files are cut, or widened, to what is drawn.
    """
    # The settings cover only text that is made while saving, such as more ticks.
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    files = {}
    with rc_context(_SETTINGS):  # type: ignore[arg-type]
        # Laying out is the slow part, so it is done once for both files.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)
        dpi, box = max(LEAST_DPI, figure.dpi), figure.get_tightbbox().padded(0.06)
        for file_name, ending in zip(figure_names(name), FORMATS, strict=True):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=ending, dpi=dpi, bbox_inches=box, metadata=_METADATA[ending])
            files[file_name] = buffer.getvalue()
    return files
