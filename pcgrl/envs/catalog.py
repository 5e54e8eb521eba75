"""Finding games by name."""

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


@cache
def load_game(name: str) -> Game:
    if name not in builtin_game_names():
        raise unknown_name("game", name, builtin_game_names())
    path = _BUILTIN / f"{name}.toml"
    return parse_game(read_table(path), path)


def parse_game(table: object, source: object) -> Game:
    if not isinstance(table, dict):
        raise InputError(f"{source} is damaged: it holds no game.")
    check_format_version(table.get("format_version"), GAME_FORMAT_VERSION, source)
    return Game.parse(table, source)
