"""The studio words a reader's errors itself: with no flag, and no folder of the server's."""

import base64

import pytest

from pcgrl import InputError
from pcgrl.studio.messages import File
from pcgrl.studio.transfer import unpack
from tests.levels.samples import LEGENDS

MAP = '<map width="2" height="1" tilewidth="8" tileheight="8">{}<layer><data encoding="csv">{}</data></layer></map>'
NAMED = '<tileset firstgid="1"><tile id="0" type="empty"/></tileset>'


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.tmx", MAP.format('<tileset firstgid="1" source="art.tsx"/>', "1,1"), "art.tsx: there is no such.* Class"),
        ("a.tmx", MAP.format(NAMED, "1"), "line 1: layer '' has 1 cells"),
        ("a.txt", "@.\n.#\n", "fit zelda_ctrl and sokoban_ctrl. Pick its game first"),
        ("a.txt", "@KD\0", "is not a text file"),
        ("a.jsonl", '{"format_version": 2, "level": ["."]}', "Upgrade pcgrl"),
    ],
    ids=lambda value: value[-12:],
)
def test_an_error_names_the_file_alone(name, text, words):
    file = File.parse({"name": name, "data": base64.b64encode(text.encode()).decode()})
    with pytest.raises(InputError, match=f"^{name}.*{words}") as error:
        unpack([file], LEGENDS)
    assert "--" not in str(error.value) and "/" not in str(error.value)
