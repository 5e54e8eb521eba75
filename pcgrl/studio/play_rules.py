"""A game's rules of play, read off the metric whose solution is drawn."""

from collections.abc import Sequence
from typing import Any

from pcgrl.envs.vocabulary import Count, Diameter, Platformer, PushMoves, Route
from pcgrl.games.game import Game


def single_tiles(game: Game) -> set[str]:
    """Those of which a playable level has exactly one."""
    counts = [metric for metric in game.metrics if isinstance(metric, Count) and metric.playable == 1]
    return {metric.tiles[0] for metric in counts if len(metric.tiles) == 1}


def rules_of(game: Game) -> dict[str, Any]:
    """With tiles as characters. Of the kind "watch" if the keyboard cannot play it."""
    legend, full = game.legend, game.with_stacks()

    def characters(names: Sequence[str]) -> str:
        return "".join(legend.characters_by_name[name] for name in names)

    for metric in reversed(full.metrics):
        if isinstance(metric, Route):
            legs = [
                {"name": stop, "stop": characters([stop]), "walls": characters(metric.walls_of(leg))}
                for leg, stop in enumerate(metric.stops[1:])
            ]
            return {"kind": "route", "player": characters(metric.stops[:1]), "legs": legs}
        if isinstance(metric, PushMoves):
            parts = {key: characters(getattr(metric, key)) for key in ("player", "crates", "goals", "walls")}
            return {"kind": "push", "crateName": metric.crates[0], "goalName": metric.goals[0]} | parts
        if isinstance(metric, Diameter):
            return {"kind": "walk", "walls": characters(metric.walls)}
        if isinstance(metric, Platformer):
            break
    return {"kind": "watch"}
