"""The different maps that a search of one level meets. Each is stored once, as the cells that differ from the start."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.play.rules.machine import DIFFERING, HASH, LOGGED, Board, forget_log
from pcgrl.play.solver import FIRST_SLOTS, first_slot, slots_for
from pcgrl.play.state_graph import LOOKUP_WORK
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work

NO_MAP = -1
# The changed cells that there is room for: for each map, and for each cell of the level.
CHANGES_PER_MAP, CHANGES_PER_CELL = 12, 64
# The columns of `MapStore.maps`. From TALLIES on there is one for each of the board's tallies.
MAP_HASH, FIRST_CHANGE, CHANGE_COUNT, TALLIES = range(4)
# The entries of `MapStore.counts`: the maps stored, the slots in use, and the number of the map that the board holds.
MAP_COUNT, SLOT_COUNT, ON_BOARD = range(3)


class MapStore(NamedTuple):
    maps: np.ndarray
    """A row for each map. Its index is the map's number, and the start's is 0."""
    changes: np.ndarray
    """(any number, 2): a cell and its tiles. Each map has one run of these."""
    slots: np.ndarray
    """A hash table of the maps' numbers plus 1. The part of it that is in use doubles as it fills."""
    counts: np.ndarray
    moves: int


def make_store(most_maps: int, board: Board, moves: int) -> MapStore:
    return MapStore(
        maps=np.zeros((most_maps, TALLIES + len(board.tallies)), np.int64),
        changes=np.zeros((CHANGES_PER_MAP * most_maps + CHANGES_PER_CELL * len(board.cells), 2), np.uint32),
        slots=np.zeros(slots_for(most_maps), np.int32),
        counts=np.zeros(3, np.int64),
        moves=moves,
    )


@kernel
def _changes_end(store: MapStore, number: int) -> int:
    return store.maps[number, FIRST_CHANGE] + store.maps[number, CHANGE_COUNT]


@kernel
def bytes_needed(store: MapStore) -> int:
    """The memory in use, with the hash table's growth if one more state's moves could make it double."""
    count, slots = store.counts[MAP_COUNT], store.counts[SLOT_COUNT]
    if 2 * (count + store.moves) > slots:
        slots *= 2
    of_changes = _changes_end(store, count - 1) * store.changes.strides[0]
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
def _load_registers(store: MapStore, board: Board, number: int) -> None:
    board.registers[HASH], board.registers[DIFFERING] = store.maps[number, MAP_HASH], store.maps[number, CHANGE_COUNT]
    for census in range(len(board.tallies)):
        board.tallies[census] = store.maps[number, TALLIES + census]


@kernel
def load_map(store: MapStore, board: Board, number: int) -> None:
    """Put a map on the board, in place of the one that is there."""
    changes, old = store.changes, store.counts[ON_BOARD]
    for index in range(store.maps[old, FIRST_CHANGE], _changes_end(store, old)):
        board.cells[changes[index, 0]] = board.start[changes[index, 0]]
    for index in range(store.maps[number, FIRST_CHANGE], _changes_end(store, number)):
        board.cells[changes[index, 0]] = changes[index, 1]
    store.counts[ON_BOARD] = number
    _load_registers(store, board, number)


@kernel
def undo_turn(store: MapStore, board: Board) -> None:
    """Take back the last turn's changes, so that the board holds the loaded map again."""
    forget_log(board, True)
    _load_registers(store, board, store.counts[ON_BOARD])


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
    end = _changes_end(store, number - 1)
    if number == len(maps) or end + board.registers[DIFFERING] > len(changes):
        return NO_MAP
    store.counts[MAP_COUNT], store.slots[slot] = number + 1, number + 1
    maps[number, MAP_HASH], maps[number, CHANGE_COUNT] = board.registers[HASH], board.registers[DIFFERING]
    maps[number, FIRST_CHANGE] = end
    for census in range(len(board.tallies)):
        maps[number, TALLIES + census] = board.tallies[census]
    # Its changes are those of the loaded map that the turn left alone, and those of the turn.
    for index in range(maps[loaded, FIRST_CHANGE], _changes_end(store, loaded)):
        if not board.is_logged[changes[index, 0]]:
            changes[end, 0], changes[end, 1], end = changes[index, 0], changes[index, 1], end + 1
    for entry in range(board.registers[LOGGED]):
        cell = board.log[entry, 0]
        if board.cells[cell] != board.start[cell]:
            changes[end, 0], changes[end, 1], end = cell, board.cells[cell], end + 1
    if 2 * (number + 1) > slots:
        _rehash(store, 2 * slots, board.poll)
    return number
