"""Pieces that pinned walls shut in. The generator could only move all the others in there, and wall up the rest."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import cells_of, reached
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.moves.kinds import InReach
from pcgrl.metrics.moves.play_metric import PlayMetric
from pcgrl.play.rules.syntax import Place

_HERE = Place(0, 0, 0)


class _Walk(NamedTuple):
    """A playable level has a walk between the `stops`, which enters none of the `walls`."""

    stops: Sequence[str]
    walls: Sequence[str]
    teleporters: Collection[str] = ()


def shut_in(game: Game, grid: np.ndarray, pins: np.ndarray) -> str | None:
    """Says which pinned piece is in a sealed room, if one is. Cells of `grid` below 0 are blank."""
    level = JudgedLevel(grid, game.with_stacks().tile_names, {})
    for stops, walls, teleporters in _walks(game):
        passable = ~(pins & level.holding(walls)) | level.holding(stops)
        may_lead_out = ~pins | level.holding(list(teleporters)) if teleporters else np.zeros_like(pins)
        for stop in stops:
            unseen = pins & level.holding([stop])
            while unseen.any():
                unseen &= ~(room := reached(passable, cells_of(unseen)[:1]))
                outside = [other for other in stops if not (room & level.holding([other])).any()]
                if outside and 2 * room.sum() <= passable.sum() and not (room & may_lead_out).any():
                    return (
                        f"The pinned walls shut the {stop} in, away from the {outside[0]}. "
                        f"Open the room, or put the {outside[0]} inside."
                    )
    return None


def _walks(game: Game) -> Iterator[_Walk]:
    for metric in game.metrics:
        if metric.playable == "solved" and (walls := metric.tile_roles().walls):
            if not isinstance(metric, PlayMetric):
                yield _Walk(metric.tile_roles().single, walls)
            elif walk := _walk_by_rules(metric):
                yield walk


def _walk_by_rules(metric: PlayMetric) -> _Walk | None:
    """None if the player may dig or leap, or may win by what happens in another room."""
    mechanics = metric.shared.mechanics
    effects = [effect for rule in mechanics.book.rules for effect in rule.effects]
    digs = any(effect.verb in ("clear", "becomes") and effect.place != _HERE for effect in effects)
    leaps = any(effect.verb == "go" and sum(map(abs, effect.place)) > 1 for effect in effects)
    if digs or leaps or mechanics.play.objects:
        return None
    gates = {name for effect in effects if effect.verb in ("every", "swap") for name in (*effect.names, effect.target)}
    # Of several kinds of tile, a level need not have each.
    sought = metric.tiles if isinstance(metric, InReach) and len(metric.tiles) == 1 else []
    return _Walk(
        [*mechanics.singles, *sought],
        [wall for wall in mechanics.play.walls if wall not in gates],
        {name for effect in effects if effect.verb == "go to next" for name in effect.names},
    )
