"""Sokoban as rules, for the measures that need more of a puzzle than its own solvers tell."""

from dataclasses import replace

from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.metric import PushParts
from pcgrl.metrics.moves.by_rules.way import ByRules
from pcgrl.metrics.moves.readings import SolverLink
from pcgrl.metrics.moves.way import Without
from pcgrl.play.rules.mechanics import Play, read_play

_PLAY = Play(
    player="player",
    walls=["wall"],
    objects=["crate"],
    rules=["push ahead", "go ahead"],
    win=["every crate is on goal and every goal is under crate"],
)
_STACKS = {f"{top}-on-goal": (top, "goal") for top in ("player", "crate")}


class ByPushing(ByRules):
    def __init__(self, parts: PushParts) -> None:
        super().__init__(read_play(_PLAY, ["floor", "wall", "player", "crate", "goal"], {}, _STACKS))
        self.identity, self.parts = repr(parts), [*parts.crates, *parts.goals]
        self._roles = {"wall": parts.walls, "player": parts.player, "crate": parts.crates, "goal": parts.goals}

    def link(self, context: KernelContext, is_exhaustive: bool, heeds_wins: bool, without: Without) -> SolverLink:
        tiles = [role for name in without.tiles for role in self._own_name(name).split("-on-")]
        own = replace(context, tile_names=[*map(self._own_name, context.tile_names)])
        instead = without.instead and self._own_name(without.instead)
        return super().link(own, is_exhaustive, heeds_wins, without._replace(tiles=tiles, instead=instead))

    def _own_name(self, tile: str) -> str:
        """What the rules call one of the game's tiles or stacks."""
        roles = [role for role, names in self._roles.items() if not {tile, *tile.split("-on-")}.isdisjoint(names)]
        return f"{roles[0]}-on-goal" if roles[1:] == ["goal"] and roles[0] != "wall" else [*roles, "floor"][0]
