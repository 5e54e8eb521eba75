"""The generators that come with the package."""

from pathlib import Path

from pcgrl.games.catalog import DATA, has_builtin_rules
from pcgrl.games.game import Game

SHIPPED = DATA / "policies"


def shipped_generator(game: Game) -> Path | None:
    """The folder of this game's generator. A user's game with the name of one of ours, but other rules, has none."""
    folder = SHIPPED / game.name
    return folder if has_builtin_rules(game) and folder.is_dir() else None
