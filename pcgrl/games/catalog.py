"""Finding games: by name, in a file, or in the copy that a run keeps."""

import os
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import DATA, MAX_TABLE_BYTES, as_path, parse_table, read_shipped_table, read_text
from pcgrl.games import plugins
from pcgrl.games.game import Game
from pcgrl.levels.sprites import FACING
from pcgrl.migrations.games import migrate_game
from pcgrl.validation import NAME, naming_key, warn_once

_BUILTIN = DATA / "envs"
_PUBLISHED_NAMES = {"micropolis": "city_ctrl", "micropolisenv": "city_ctrl", "rct": "park_ctrl"}

GameLike = str | os.PathLike[str]


def builtin_game_names() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.toml"))


def is_builtin(game: Game) -> bool:
    """Whether it equals the built-in game of its name, so that the name is enough to store."""
    if game.name not in builtin_game_names():
        return False
    # Suites come from the built-in in any case, and a fault's words change no result.
    ignored: Any = {"suites": True, "metrics": {"__all__": {"fault"}}}
    return _builtin(game.name).model_dump(exclude=ignored) == game.model_dump(exclude=ignored)


def has_builtin_rules(game: Game) -> bool:
    """Whether it plays as the built-in game of its name. Unlike for `is_builtin`, looks and texts may differ."""
    return game.name in builtin_game_names() and not game.differences_from(_builtin(game.name))


def game_names() -> list[str]:
    """The built-in games, then those that are registered or installed."""
    return list(dict.fromkeys([*builtin_game_names(), *plugins.names(plugins.GAMES)]))


def usual_name(name: str) -> str:
    """Our game for a published task's name, such as `RCT`. Any other name, and a user's game or file, stays."""
    ours = _PUBLISHED_NAMES.get(name.lower().removesuffix("-v0").removesuffix("_ctrl"))
    if ours is None or name in game_names() or os.path.lexists(name):
        return name
    warn_once(
        f"{name} is {ours} here. That is pcgrl's own simulation of a finished layout, not the published engine, "
        "so scores cannot be compared: see docs/games.md."
    )
    return ours


def load_game(name: GameLike) -> Game:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"A game is given by its name or its file, not {name!r:.60}.")
    name = usual_name(os.fspath(name))
    if name in builtin_game_names():
        return _builtin(name)
    if (found := plugins.find(plugins.GAMES, name)) is not None:
        game = found if isinstance(found, Game) else game_from(found, f"The game {name}")
        if game.name != name:
            raise InputError(f"The entry point {name} gives a game called {game.name}. Make the two names agree.")
        return game
    if os.path.lexists(name):
        return _read_game(Path(name))
    if Path(name).suffix or os.sep in name:
        raise InputError(f"There is no game file {name}. `pcgrl games new NAME` writes one to start from.")
    if Path(f"{name}.toml").is_file():
        raise InputError(f"Unknown game {name!r}. For the file here, give its whole name: {name}.toml")
    raise InputError(f"{unknown_name('game', name, game_names())} For a game of your own, give its file.")


def game_from(source: Any, description: str) -> Game:
    """The game in a file, or in a mapping with the keys of one."""
    if isinstance(source, Mapping):
        return _authored(dict(source), Path(), description)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{description} should be the path of a game file, or a dict of its keys.")
    return _read_game(as_path(source, description))


def parse_game(table: object, source: object) -> Game:
    """The game in a stored table, which is complete and refers to no other file."""
    if not isinstance(table, dict):
        raise InputError(f"{source} is damaged: it holds no game.")
    return Game.parse(migrate_game(table, source, _is_copy_of_builtin), source)


def _is_copy_of_builtin(table: dict[str, Any]) -> bool:
    try:
        game = Game.parse(table)
    except InputError:
        return False
    return game.metrics == game.usual_metrics and has_builtin_rules(game)


@cache
def _builtin(name: str) -> Game:
    path = _BUILTIN / f"{name}.toml"
    return Game.parse(read_shipped_table(path), path)


def _read_game(path: Path) -> Game:
    path = path / "settings.json" if path.is_dir() else path
    text = read_text(path, MAX_TABLE_BYTES)
    table = {"puzzlescript": path.name} if is_script(text) else parse_table(text, path)
    if "settings" in table:
        return _shared(parse_game(table.get("game"), path))
    game = _authored({"name": name_for(path) if "puzzlescript" in table else path.stem} | table, path.parent, path)
    if game.name in builtin_game_names() and not has_builtin_rules(game):
        # Levels and runs are known by their game's name, so under this one they would be judged by the wrong rules.
        is_free = re.fullmatch(NAME, path.stem) and path.stem not in builtin_game_names()
        name = path.stem if is_free else f"my_{game.name}"
        warn_once(f"{path} has other rules than the built-in {game.name}, so it goes by {name}. Set its `name`.")
        game = game.model_copy(update={"name": name})
    game = _shared(game)
    vars(game)["is_users_file"] = True
    return game


def name_for(script: Path) -> str:
    """A PuzzleScript game goes by its file's name, as far as a game's name allows."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", script.stem).strip("_-")[:32] or "puzzle"
    return f"my_{name}" if name in builtin_game_names() else name


def is_script(text: str) -> bool:
    """Imported only here, since it brings every level format."""
    if text.lstrip().startswith("{") or re.search(r"^\s*(\[\[metrics\]\]|tiles\s*=\s*\[)", text, re.MULTILINE):
        return False
    from pcgrl.levels.formats.puzzlescript.source import is_puzzlescript

    return is_puzzlescript(text)


def _shared(game: Game) -> Game:
    """One object for all equal games. Measuring keeps its engines by a game's identity, and can then reuse them."""
    return _slot_for(game.model_dump_json()).setdefault("game", game)


@lru_cache(maxsize=16)
def _slot_for(_text: str) -> dict[str, Game]:
    return {}


def _authored(table: dict[str, Any], folder: Path, source: object) -> Game:
    """The game in a table that a person wrote. Its sprite files are read in, and it may lack a format version."""
    if isinstance(table.get("puzzlescript"), str):
        from pcgrl.games.puzzlescript.reading import with_script

        table = with_script(table, folder / table["puzzlescript"], source)
    tiles = table.get("tiles")
    if isinstance(tiles, list):
        table = table | {"tiles": [_with_picture(tile, folder, source) for tile in tiles]}
    return parse_game({"format_version": 1} | table, source)


def _with_picture(tile: Any, folder: Path, source: object) -> Any:
    look = tile.get("look") if isinstance(tile, dict) else None
    if not isinstance(look, str) or look.startswith("data:") or not Path(look).suffix:
        return tile
    # Imported only here, since it brings Pillow.
    from pcgrl.levels.sprite_files import look_from_file

    file, *facing = re.split(f"({FACING}\\w+)$", look)
    with naming_key(f"{source}: tiles[{tile.get('name')}].look"):
        return tile | {"look": look_from_file(folder / file) + "".join(facing)}
