"""A game's rules of play, as the page needs them."""

from collections.abc import Sequence
from typing import Any

from pcgrl.games.game import Game


def single_tiles(game: Game) -> set[str]:
    """Those of which a playable level has exactly one."""
    counted = [metric.counted_tiles() for metric in game.metrics if metric.playable == 1]
    return {tiles[0] for tiles in counted if len(tiles) == 1}


def rules_of(game: Game) -> dict[str, Any]:
    """Those of the metric whose solution is drawn."""
    by_name, index = game.legend.characters_by_name, game.solution_metric

    def characters(names: Sequence[str]) -> str:
        return "".join(by_name[name] for name in names)

    return {"kind": "watch"} if index is None else game.with_stacks().metrics[index].play_rules(characters)
