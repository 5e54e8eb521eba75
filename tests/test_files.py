"""Text as editors save it."""

import codecs
from pathlib import Path

import pytest

from pcgrl.files import MEGABYTE, FileError, read_text

LEVEL = "#####\n#@$.#\n#####\n"
TEXTS = [
    "",
    LEVEL,
    f"; Café\n{LEVEL}",
    f"; Größe\n{LEVEL}",
    f"{LEVEL}; é",
    f"; “Five” — €5\n{LEVEL}",
    "§.§\n.@.\n",
    "+AGE-+AGE-\n~{..~}\n",
    "." * 300_000 + "\n; é\n",
]


def read(data):
    Path("a.txt").write_bytes(data)
    return read_text(Path("a.txt"), MEGABYTE * 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_small_and_nearly_ascii_files_read_back(encoding, line_end):
    for text in TEXTS:
        assert read(text.replace("\n", line_end).encode(encoding)) == text, text[:30]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("█.█\n░@.\n".encode(), "█.█\n░@.\n"),
        (codecs.BOM_UTF16_BE + "; é\n@".encode("utf-16-be"), "; é\n@"),
        (b"@KD\r\n\x1a", "@KD\n"),
        ("a\n".encode("utf-8-sig") * 2, "a\na\n"),
    ],
)
def test_other_savings(data, text):
    assert read(data) == text


def test_a_title_in_another_code_page_leaves_the_level_whole():
    for title, encoding in (("倉庫番、その一", "shift_jis"), ("Уровень", "cp1251"), ("Für", "cp850")):
        assert read(f"; {title}\n{LEVEL}".encode(encoding)).partition("\n")[2] == LEVEL


@pytest.mark.parametrize("data", [LEVEL.encode("utf-16-le"), b"\x89PNG\r\n\x1a\n\0\0", b"." * 1000 + b"\0"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(FileError, match=r"a\.txt is not a text file.*Save it as UTF-8"):
        read(data)
