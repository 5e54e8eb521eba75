"""Making games and metrics known. A game's Gymnasium ids are `<game>-<representation>-v0` and `<game>-play-v0`."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.errors import InputError
from pcgrl.games import plugins
from pcgrl.games.catalog import GameLike, builtin_game_names, game_from
from pcgrl.validation import NAME, PATTERNS_IN_WORDS

Function = TypeVar("Function", bound=Callable[..., Any])


def register_game(game: GameLike | Mapping[str, Any]) -> str:
    """Make a game file, or a dict of its keys, known by its name here and to Gymnasium. Returns the name."""
    parsed = game_from(game, "The game")
    if parsed.name in builtin_game_names():
        raise InputError(f"{parsed.name} is a built-in game. Give yours another `name`.")
    plugins.register(plugins.GAMES, parsed.name, parsed)
    _register_ids(parsed.name)
    return parsed.name


def register_metric(name: str) -> Callable[[Function], Function]:
    """A decorator. A game file then uses the function with `kind = "function"` and `function = "<name>"`.

    It gets a level as a (height, width) uint8 array of tile numbers, and returns a number of 0 or more.
    """
    if not isinstance(name, str) or not re.fullmatch(NAME, name):
        raise InputError(f'Write @pcgrl.register_metric("name"), with a name of {PATTERNS_IN_WORDS[NAME]}.')

    def decorate(function: Function) -> Function:
        plugins.register(plugins.METRICS, name, function)
        return function

    return decorate


def register_known_games() -> None:
    """Register the ids of the built-in games, and of those that installed packages offer."""
    for game in [*builtin_game_names(), *plugins.installed(plugins.GAMES)]:
        if re.fullmatch(NAME, game):
            _register_ids(game)


def _register_ids(game: str) -> None:
    # Not imported at the top, since importing Gymnasium is what calls `register_known_games`.
    import gymnasium

    for representation, editing in REPRESENTATIONS.items():
        # One that needs examples has no id of its own: pass `like` to narrow's.
        if not editing.needs_style and (name := f"{game}-{representation}-v0") not in gymnasium.registry:
            gymnasium.register(
                name,
                entry_point="pcgrl.envs.gym_env:LevelEnv",
                vector_entry_point="pcgrl.envs.gym_env:LevelVectorEnv",
                kwargs={"game": game, "representation": representation},
            )
    # Whether a game can be played is found out when the env is made, so that no game need be read here.
    if (name := f"{game}-play-v0") not in gymnasium.registry:
        gymnasium.register(
            name,
            entry_point="pcgrl.play_envs.gym_env:PlayEnv",
            vector_entry_point="pcgrl.play_envs.gym_env:PlayVectorEnv",
            kwargs={"game": game},
        )
