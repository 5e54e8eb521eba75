"""Sokoban as rules, for the measures that need more of a puzzle than its own solvers tell."""

from dataclasses import replace

from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.machines import RoleRules
from pcgrl.metrics.moves.by_rules.way import ByRules
from pcgrl.metrics.moves.readings import SolverLink
from pcgrl.metrics.moves.way import Without

_STACKS = {f"{top}-on-goal": (top, "goal") for top in ("player", "crate")}


class ByPushing(ByRules):
    def __init__(self, rules: RoleRules) -> None:
        super().__init__(rules.mechanics(_STACKS))
        self._roles = {role: rules.roles.get(role, rules.player) for role in ("wall", "player", "crate", "goal")}
        self.identity, self.parts = repr(self._roles), [*rules.roles["crate"], *rules.roles["goal"]]

    def link(self, context: KernelContext, is_exhaustive: bool, heeds_wins: bool, without: Without) -> SolverLink:
        tiles = [role for name in without.tiles for role in self._own_name(name).split("-on-")]
        own = replace(context, tile_names=[*map(self._own_name, context.tile_names)])
        instead = without.instead and self._own_name(without.instead)
        return super().link(own, is_exhaustive, heeds_wins, without._replace(tiles=tiles, instead=instead))

    def _own_name(self, tile: str) -> str:
        """What the rules call one of the game's tiles or stacks."""
        roles = [role for role, names in self._roles.items() if not {tile, *tile.split("-on-")}.isdisjoint(names)]
        return f"{roles[0]}-on-goal" if roles[1:] == ["goal"] and roles[0] != "wall" else [*roles, "floor"][0]
