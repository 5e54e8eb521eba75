"""The legends that a level is tried with when nobody has said which game it is of."""

from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.levels.level import Legend


def builtin_legends() -> list[Legend]:
    """Games with controls come first, and so are preferred to others that have the same tiles."""
    games = sorted(map(load_game, builtin_game_names()), key=lambda game: not game.controls)
    return [game.legend for game in games]
