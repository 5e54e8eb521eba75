"""The further metrics that a page may add to a game: those that `--target` would take by name."""

import inspect
import re
from collections.abc import Iterable
from contextlib import suppress

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.metrics.registry import KINDS


def measures_for(game: Game) -> list[dict[str, object]]:
    """Each one that fits the game and that its file does not list, with what it measures."""
    rules = re.findall(r"\[\s*([\w-]+)\s*\]", " ".join(game.play.rules)) if game.play else []
    names = [*game.askable_names, *KINDS, *(f"{kind}-{rule}" for rule in rules for kind in KINDS)]
    found, listed = [], {*game.metric_names, *game.optional_names}
    for name in dict.fromkeys(name for name in names if name not in listed):
        with suppress(InputError):
            measuring = game.measuring([name])
            metric = measuring.metrics[measuring.metric_index(name)]
            words = " ".join((inspect.getdoc(type(metric)) or "").split("\n\n")[0].replace("`", "").split())
            found.append({"name": name, "words": words, "isOfPlay": metric.can_be_unknown})
    return found


def addable(game: Game, names: Iterable[str]) -> list[str]:
    """Those of the names that can be added to the game. Its file may have changed since they were chosen."""
    found = list[str]()
    for name in dict.fromkeys(name for name in names if name not in (*game.metric_names, *game.optional_names)):
        with suppress(InputError):
            game.measuring([*game.optional_names, *found, name]).metric_index(name)
            found.append(name)
    return found
