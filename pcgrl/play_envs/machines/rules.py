"""Playing by the rules' machine: a game's own `[play]` table, or the rules that a kind of metric gives."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.grid.bitboard import clear, copy
from pcgrl.metrics.machines import RoleRules
from pcgrl.play.maps import LOGGED
from pcgrl.play.rules import machine
from pcgrl.play.rules.assembler import assemble
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.machine import RulesProgram, begin, play_turn
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play.status import LOST
from pcgrl.play_envs.machines.machine import GOAL_MARK, START, START_MARK, Board, Machine
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.runtime.polling import new_poll

# A state is the board's cells, and then these.
_PLAYER, _COUNTERS = -2, -1
_LARGEST = 255


class _Layout(NamedTuple):
    """How a grid becomes a board, and a board an observation. Arrays by `cell` are indexed by a grid's value."""

    width: int
    height: int
    first_cell: int
    stride: int
    bits_by_cell: np.ndarray
    singles_by_cell: np.ndarray
    """A bit for each thing that a level needs one of. The lowest is the player's."""
    all_singles: int
    first_counters: int
    grounds_by_cell: np.ndarray
    """A bit for each plane that shows the cell whatever happens."""
    plane_bits: np.ndarray
    """For each plane but the counters': the bits of the board that it shows."""
    player_plane: int
    counter_fields: np.ndarray
    """(counters, 2): a shift and a mask."""


class _Cell(NamedTuple):
    """What one value of a grid stands for."""

    held: Collection[str]
    """The tiles of the rules, with the player's."""
    grounds: Collection[str] = ()


class RulesMachine(Machine):
    def __init__(self, game: Game, rules: Mechanics | RoleRules) -> None:
        super().__init__(game)
        if isinstance(rules, Mechanics):
            self._mechanics, player = rules, rules.play.player
            self._cells = {tile: _Cell(rules.parts[name]) for tile, name in enumerate(game.legend.tile_names)}
            self._shown_as: Mapping[str, str] = {name: name for name in game.tile_names}
        else:
            self._mechanics, player = rules.mechanics(), (*rules.player, "player position")[0]
            self._cells, self._shown_as = _cells_by_role(game, rules), rules.shown_as
            self.needs_path = not rules.player
        play = self._mechanics.play
        self._tile_planes = list(dict.fromkeys([*game.tile_names, player, *self._shown_as.values()]))
        self.action_names, self.player_plane = list(play.moves), self._tile_planes.index(player)
        self.goal_planes = [at for at in range(len(game.tiles), len(self._tile_planes)) if at != self.player_plane]
        self.plane_names = [*self._tile_planes, *play.counters]
        self.highest = [1] * len(self._tile_planes) + [min(_LARGEST, one.highest) for one in play.counters.values()]

    def board(self, width: int, height: int, grids: np.ndarray, planes: np.ndarray) -> Board:
        mechanics, encoding = self._mechanics, Encoding(self._mechanics, width, height)
        bits, singles, grounds = np.zeros((3, 256), np.int64)
        for value, cell in self._cells.items():
            bits[value] = encoding.bits(cell.held)
            singles[value] = sum(1 << at for at, name in enumerate(mechanics.singles) if name in cell.held)
            grounds[value] = sum(1 << self._tile_planes.index(name) for name in cell.grounds)
        shown = [[name for name, plane in self._shown_as.items() if plane == each] for each in self._tile_planes]
        layout = _Layout(
            width=width,
            height=height,
            first_cell=encoding.cell_at(0, 0),
            stride=encoding.stride,
            bits_by_cell=bits,
            singles_by_cell=singles,
            all_singles=(1 << len(mechanics.singles)) - 1,
            first_counters=encoding.first_counters,
            grounds_by_cell=grounds,
            plane_bits=np.array([encoding.bits(names) for names in shown], np.int64),
            player_plane=self.player_plane or 0,
            counter_fields=np.array([*map(encoding.counter_field, mechanics.play.counters)], np.int64).reshape(-1, 2),
        )
        program = assemble(encoding, mechanics.book, mechanics.play.moves)
        board, states = encoding.make_board(program, new_poll()), np.zeros((len(grids), encoding.size + 2), np.int64)
        return Board(_play.bind(0, START, program, board, layout, states, grids, planes), states)


def _cells_by_role(game: Game, rules: RoleRules) -> dict[int, _Cell]:
    """Whatever an observation shows by its role stands on floor."""
    legend, cells = game.legend, {}
    parts = [[name] for name in game.tile_names] + [[one.top, one.bottom] for one in game.stacks]
    above_ground = {*rules.player, *(tile for role in rules.shown_as for tile in rules.roles[role])}
    for tile, name in enumerate(legend.tile_names):
        held = [role for role, names in (*rules.roles.items(), ("player", rules.player)) if name in names]
        grounds = [part for part in parts[tile] if part not in above_ground] or [legend.name_of(legend.floor)]
        cells[tile] = _Cell(held, grounds)
        if not rules.player:
            cells[tile | START_MARK] = _Cell([*held, "player"], grounds)
            cells[tile | GOAL_MARK] = _Cell([*held, "goal"], grounds)
    return cells


@kernel
def _put_level(board: machine.Board, layout: _Layout, grid: np.ndarray, state: np.ndarray) -> bool:
    """Returns whether it has exactly one of each thing that it needs one of."""
    seen, twice = 0, 0
    for y in range(layout.height):
        for x in range(layout.width):
            cell, singles = layout.first_cell + y * layout.stride + x, layout.singles_by_cell[grid[y, x]]
            board.start[cell] = layout.bits_by_cell[grid[y, x]]
            twice, seen = twice | seen & singles, seen | singles
            if singles & 1:
                state[_PLAYER] = cell
    state[_COUNTERS] = layout.first_counters
    return seen == layout.all_singles and twice == 0


@kernel
def _observe_cell(layout: _Layout, grid: np.ndarray, state: np.ndarray, planes: np.ndarray, cell: int) -> None:
    y, x = (cell - layout.first_cell) // layout.stride, (cell - layout.first_cell) % layout.stride
    shown, fields, grounds = len(layout.plane_bits), layout.counter_fields, layout.grounds_by_cell[grid[y, x]]
    for plane in range(shown):
        planes[y, x, plane] = (state[cell] & layout.plane_bits[plane] | grounds >> plane & 1) != 0
    planes[y, x, layout.player_plane] = cell == state[_PLAYER]
    for counter in range(len(fields)):
        count = state[_COUNTERS] >> fields[counter, 0] & fields[counter, 1]
        planes[y, x, shown + counter] = min(_LARGEST, count)


@entry_point
def _play(
    env: int,
    move: int,
    program: RulesProgram,
    board: machine.Board,
    layout: _Layout,
    states: np.ndarray,
    grids: np.ndarray,
    planes: np.ndarray,
) -> int:
    state, is_start = states[env], move == START
    if is_start:
        clear(planes[env])
        if not _put_level(board, layout, grids[env], state):
            return LOST
        # The move after the last runs no rule, and only tests for a win or a loss.
        move = len(program.entries) - 1
        copy(board.start, state)
    else:
        copy(state[:_PLAYER], board.start)
    begin(program, board)
    player, counters = state[_PLAYER], state[_COUNTERS]
    status, state[_PLAYER], state[_COUNTERS] = play_turn(program, board, move, player, counters)
    # Most moves change a few cells, and the rest of the observation stands from the last one.
    for entry in range(board.registers[LOGGED]):
        cell = board.log[entry, 0]
        state[cell] = board.cells[cell]
        _observe_cell(layout, grids[env], state, planes[env], cell)
    _observe_cell(layout, grids[env], state, planes[env], player)
    _observe_cell(layout, grids[env], state, planes[env], state[_PLAYER])
    if is_start or counters != state[_COUNTERS]:
        for y in range(layout.height):
            for x in range(layout.width):
                _observe_cell(layout, grids[env], state, planes[env], layout.first_cell + y * layout.stride + x)
    return int64(status)
