"""Finding games by name."""

import os
from functools import cache
from pathlib import Path

from pcgrl.envs.game import GAME_FORMAT_VERSION, Game
from pcgrl.errors import InputError, unknown_name
from pcgrl.files import read_table
from pcgrl.validation import check_format_version

_PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries the checkout's envs/ and policies/ in pcgrl/data.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
_BUILTIN = DATA / "envs"


def builtin_game_names() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.toml"))


def load_game(name: str | os.PathLike[str]) -> Game:
    """A game by its name, from its file, or the copy that a run keeps."""
    name = os.fspath(name)
    if name in builtin_game_names():
        return _builtin(name)
    if not os.path.lexists(name):
        raise unknown_name("game", name, builtin_game_names())
    table = read_table(Path(name))
    return parse_game(table["game"] if "settings" in table else table, name)


@cache
def _builtin(name: str) -> Game:
    path = _BUILTIN / f"{name}.toml"
    return parse_game(read_table(path), path)


def parse_game(table: object, source: object) -> Game:
    if not isinstance(table, dict):
        raise InputError(f"{source} is damaged: it holds no game.")
    check_format_version(table.get("format_version"), GAME_FORMAT_VERSION, source)
    return Game.parse(table, source)
