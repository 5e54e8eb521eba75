"""Putting a level's tiles on the rules' board, and searching it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.symmetry import Orienter, canonical_symmetry, make_orienter
from pcgrl.metrics.moves.readings import SolverLink
from pcgrl.metrics.moves.way import new_link
from pcgrl.play.rules.machine import LOOPED
from pcgrl.play.rules.rules_solver import RulesSolver
from pcgrl.play.rules.search import COUNTERS, NO_PLAYER, PLAYER, RulesMachine, solve_level
from pcgrl.play.survey import CAN_BE_PLAYED, LOOPING_RULE, Survey, cell_of
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point


class _Loader(NamedTuple):
    solve: int
    """The call that searches the machine's level."""
    bits_by_tile: np.ndarray
    singles: np.ndarray
    """(tiles,): a bit for each tile that a level needs one of. The lowest is the player's."""
    all_singles: int
    first_counters: int
    is_canonical: np.ndarray
    canonical_orders: np.ndarray
    """(symmetries, moves): what the search's `move_order` is set to, if it is canonical."""
    orienter: Orienter


def link_to(
    solver: RulesSolver,
    tile_names: Sequence[str],
    replaced: Collection[str] = (),
    by: str = "",
    where_marked: bool = False,
) -> SolverLink:
    """In the levels that it searches, the tiles `replaced` become `by`, or else are removed. See `Without`."""
    encoding, mechanics = solver.encoding, solver.encoding.mechanics
    bits_by_tile = encoding.bits_by_tile(tile_names, replaced, by)
    if where_marked:
        bits_by_tile, tile_names = np.append(encoding.bits_by_tile(tile_names), bits_by_tile), [*tile_names] * 2
    singles, letters = mechanics.singles, dict(zip(mechanics.play.moves, mechanics.play.letters, strict=True))
    loader = _Loader(
        solve=CallAddress(solve_level, solver.machine),
        bits_by_tile=bits_by_tile,
        singles=np.sum(
            [np.isin(tile_names, mechanics.tiles_with(name, tile_names)) << at for at, name in enumerate(singles)], 0
        ),
        all_singles=(1 << len(singles)) - 1,
        first_counters=encoding.first_counters,
        is_canonical=np.zeros(1, bool),
        canonical_orders=solver.canonical_move_orders(),
        orienter=make_orienter(tile_names, singles, mechanics.play.walls[:1]),
    )
    call = CallAddress(_search_grid, loader, solver.machine, solver.survey)
    spelling = "".join(letters[move] for move in solver.moves)
    return new_link(call, solver.survey, spelling, solver.machine, loader.is_canonical)


@entry_point
def _search_grid(loader: _Loader, machine: RulesMachine, survey: Survey) -> None:
    grid, seen, twice, player = survey.grid, 0, 0, NO_PLAYER
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tile, cell = grid[y, x], cell_of(survey, x, y)
            machine.board.start[cell] = loader.bits_by_tile[tile]
            twice, seen = twice | seen & loader.singles[tile], seen | loader.singles[tile]
            player = cell if loader.singles[tile] & 1 else player
    survey.facts[CAN_BE_PLAYED] = seen == loader.all_singles and not twice
    machine.start[PLAYER] = player if survey.facts[CAN_BE_PLAYED] else NO_PLAYER
    machine.start[COUNTERS] = loader.first_counters
    if loader.is_canonical[0]:
        symmetry = canonical_symmetry(grid, loader.orienter)
        for rank in range(len(machine.search.move_order)):
            machine.search.move_order[rank] = loader.canonical_orders[symmetry, rank]
    call_bound(loader.solve)
    survey.facts[LOOPING_RULE] = machine.board.registers[LOOPED]
