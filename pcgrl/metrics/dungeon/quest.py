"""What a game asks of its player, as far as a dungeon's plan goes: where to go, and which keys open which gates."""

from collections.abc import Sequence
from typing import NamedTuple

from pcgrl.metrics.metric import KeyAndGate, Metric
from pcgrl.play.rules.mechanics import Play

MAX_LOCKS = 8


class Quest(NamedTuple):
    stops: list[str]
    """The start, and then the tiles to reach. It is empty if the game has neither a route nor a `[play]` table."""
    walls: list[str]
    """Without the gates."""
    locks: list[KeyAndGate]


def quest_of(metrics: Sequence[Metric], play: Play | None) -> Quest:
    """From the `[play]` table, or else from the first route that a playable level needs, or else the first."""
    routes = sorted((each for each in metrics if each.kind == "route"), key=lambda each: each.playable is None)
    roles = [each.tile_roles() for each in (*routes[:1], *(each for each in metrics if each.kind == "lock"))]
    locks = list({lock.gate: lock for each in roles for lock in each.locks}.values())
    if play:
        stops, walls = [play.player, *play.exactly_one], play.walls
    else:
        stops, walls = (list(roles[0].stops), list(roles[0].walls or ())) if routes else ([], [])
    return Quest(stops, [wall for wall in walls if all(wall != lock.gate for lock in locks)], locks)
