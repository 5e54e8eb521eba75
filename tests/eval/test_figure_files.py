import re

from matplotlib.figure import Figure

from pcgrl.eval.figure_files import figure_files


def drawn(text):
    figure = Figure((3, 2))
    axes = figure.subplots()
    axes.set_title(text)
    axes.xaxis.set_major_formatter(lambda *_: text)
    return figure_files("plot", figure)


def test_a_pdf_embeds_truetype_fonts_and_no_time():
    files = drawn("path-length")
    assert list(files) == ["plot.png", "plot.pdf"] and files["plot.png"].startswith(b"\x89PNG")
    assert b"/FontFile2" in files["plot.pdf"] and b"/Type3" not in files["plot.pdf"]
    assert not re.search(rb"/(Creation|Mod)Date", files["plot.pdf"])
    assert drawn("path-length") == files


def test_dollars_are_drawn_as_dollars():
    # As mathtext the first would not parse, and the second would be set in italics.
    for text in (r"$\nothing_$", "$x$"):
        assert b"Oblique" not in drawn(text)["plot.pdf"]
