"""Gymnasium ids: `<game>-<representation>-v0`."""

from typing import get_args

import gymnasium

from pcgrl.envs.catalog import builtin_game_names
from pcgrl.envs.settings import Representation


def register_builtin_games() -> None:
    for game in builtin_game_names():
        for representation in get_args(Representation):
            gymnasium.register(
                f"{game}-{representation}-v0",
                entry_point="pcgrl.envs.gym_env:LevelEnv",
                vector_entry_point="pcgrl.envs.gym_env:LevelVectorEnv",
                kwargs={"game": game, "representation": representation},
            )
