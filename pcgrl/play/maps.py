"""The different maps that a search of one level meets. Each is stored once, as the cells that differ from the start.

A machine that changes its map keeps it on a board, and gives the solver the map's number as part of a state.
"""

from typing import NamedTuple, Protocol

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.grid.rng import scramble
from pcgrl.play.solver import FIRST_SLOTS, first_slot, slots_for
from pcgrl.play.state_graph import LOOKUP_WORK
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work

NO_MAP = -1
# The changed cells that there is room for: usually for each map, and for each cell of the level.
CHANGES_PER_MAP, CHANGES_PER_CELL = 12, 64
# A board's first registers: the map's hash, how many of its cells differ from the start, and how many are in `log`.
HASH, DIFFERING, LOGGED = range(3)
# The columns of `MapStore.maps`. From TALLIES on there is one for each of the board's tallies.
MAP_HASH, FIRST_CHANGE, CHANGE_COUNT, TALLIES = range(4)
# The entries of `MapStore.counts`: the maps stored, the slots in use, and the number of the map that the board holds.
MAP_COUNT, SLOT_COUNT, ON_BOARD = range(3)


class Board(Protocol):
    """The fields that the store reads of a machine's board."""

    @property
    def cells(self) -> np.ndarray: ...
    @property
    def start(self) -> np.ndarray: ...
    @property
    def log(self) -> np.ndarray:
        """(cells, 2): each cell that the last move has changed, and what it held."""

    @property
    def is_logged(self) -> np.ndarray: ...
    @property
    def registers(self) -> np.ndarray: ...
    @property
    def tallies(self) -> np.ndarray:
        """Any counts that are to be stored with each map."""

    @property
    def poll(self) -> np.ndarray: ...


class MapStore(NamedTuple):
    maps: np.ndarray
    """A row for each map. Its index is the map's number, and the start's is 0."""
    changes: np.ndarray
    """(any number, 2): a cell and its tiles. Each map has one run of these."""
    slots: np.ndarray
    """A hash table of the maps' numbers plus 1. The part of it that is in use doubles as it fills."""
    counts: np.ndarray
    moves: int


def make_store(most_maps: int, board: Board, moves: int, changes_per_map: int = CHANGES_PER_MAP) -> MapStore:
    return MapStore(
        maps=np.zeros((most_maps, TALLIES + len(board.tallies)), np.int64),
        changes=np.zeros((changes_per_map * most_maps + CHANGES_PER_CELL * len(board.cells), 2), np.uint32),
        slots=np.zeros(slots_for(most_maps), np.int32),
        counts=np.zeros(3, np.int64),
        moves=moves,
    )


@kernel
def cell_hash(cell: int, held: int) -> int:
    """A map's hash is the XOR of this over its changes, for both what a cell held and what it holds."""
    return int64(scramble(np.uint64(cell) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(held)))


@kernel
def changes_end(store: MapStore, number: int) -> int:
    return store.maps[number, FIRST_CHANGE] + store.maps[number, CHANGE_COUNT]


@kernel
def bytes_needed(store: MapStore) -> int:
    """The memory in use, with the hash table's growth if one more state's moves could make it double."""
    count, slots = store.counts[MAP_COUNT], store.counts[SLOT_COUNT]
    if 2 * (count + store.moves) > slots:
        slots *= 2
    of_changes = changes_end(store, count - 1) * store.changes.strides[0]
    return count * store.maps.strides[0] + slots * store.slots.strides[0] + of_changes


@kernel
def _rehash(store: MapStore, slots: int, poll: np.ndarray) -> None:
    store.counts[SLOT_COUNT] = slots
    clear(store.slots[:slots])
    for number in range(store.counts[MAP_COUNT]):
        slot = first_slot(store.maps[number, MAP_HASH], slots)
        while store.slots[slot]:
            slot = (slot + 1) & (slots - 1)
        store.slots[slot] = number + 1
        count_work(poll, LOOKUP_WORK)


@kernel
def reset_store(store: MapStore, board: Board) -> None:
    """Forget every map. The board holds the start, which becomes map 0."""
    store.counts[MAP_COUNT], store.counts[ON_BOARD] = 1, 0
    clear(store.maps[0])
    for census in range(len(board.tallies)):
        store.maps[0, TALLIES + census] = board.tallies[census]
    _rehash(store, int64(FIRST_SLOTS), board.poll)


@kernel
def load_registers(store: MapStore, board: Board, number: int) -> None:
    board.registers[HASH], board.registers[DIFFERING] = store.maps[number, MAP_HASH], store.maps[number, CHANGE_COUNT]
    for census in range(len(board.tallies)):
        board.tallies[census] = store.maps[number, TALLIES + census]


@kernel
def _matches_board(store: MapStore, board: Board, number: int) -> bool:
    row = store.maps[number]
    if row[MAP_HASH] != board.registers[HASH] or row[CHANGE_COUNT] != board.registers[DIFFERING]:
        return False
    for index in range(row[FIRST_CHANGE], row[FIRST_CHANGE] + row[CHANGE_COUNT]):
        if board.cells[store.changes[index, 0]] != store.changes[index, 1]:
            return False
    return True


@kernel
def store_map(store: MapStore, board: Board) -> int:
    """The number of the map that the last turn made of the loaded one. NO_MAP if it is new and there is no room."""
    maps, changes, slots = store.maps, store.changes, store.counts[SLOT_COUNT]
    slot = first_slot(board.registers[HASH], slots)
    while store.slots[slot]:
        if _matches_board(store, board, int64(store.slots[slot]) - 1):
            return int64(store.slots[slot]) - 1
        slot = (slot + 1) & (slots - 1)
    number, loaded = store.counts[MAP_COUNT], store.counts[ON_BOARD]
    end = changes_end(store, number - 1)
    if number == len(maps) or end + board.registers[DIFFERING] > len(changes):
        return NO_MAP
    store.counts[MAP_COUNT], store.slots[slot] = number + 1, number + 1
    maps[number, MAP_HASH], maps[number, CHANGE_COUNT] = board.registers[HASH], board.registers[DIFFERING]
    maps[number, FIRST_CHANGE] = end
    for census in range(len(board.tallies)):
        maps[number, TALLIES + census] = board.tallies[census]
    # Its changes are those of the loaded map that the turn left alone, and those of the turn.
    for index in range(maps[loaded, FIRST_CHANGE], changes_end(store, loaded)):
        if not board.is_logged[changes[index, 0]]:
            changes[end, 0], changes[end, 1], end = changes[index, 0], changes[index, 1], end + 1
    for entry in range(board.registers[LOGGED]):
        cell = board.log[entry, 0]
        if board.cells[cell] != board.start[cell]:
            changes[end, 0], changes[end, 1], end = cell, board.cells[cell], end + 1
    if 2 * (number + 1) > slots:
        _rehash(store, 2 * slots, board.poll)
    return number
