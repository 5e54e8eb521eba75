"""The positions that both searches have reached, and the queues of those that they have yet to expand."""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import ZERO
from pcgrl.grid.rng import scramble
from pcgrl.runtime.jit import int64, kernel

NO_NODE = 0
RANKINGS = 2
"""A position waits in one queue of each ranking."""
# Columns of a node. Then each ranking has a key, and the two links of a pairing heap.
PARENT, PLAYER, WAY, IS_EXPANDED, DETOURS, FIRST_RANKING = range(6)
KEY, CHILD, SIBLING, RANKING_COLUMNS = range(4)


class NodeStore(NamedTuple):
    crates: np.ndarray
    """(nodes, words): a bit for each cell. Node 0 is not used."""
    nodes: np.ndarray
    table: np.ndarray
    """A hash table of nodes."""
    size: np.ndarray
    """(1,): the next node."""


def make_node_store(cells: int, most_bytes: int) -> NodeStore:
    """Its memory is only touched as it fills."""
    words, columns = -(-cells // 64), FIRST_RANKING + RANKINGS * RANKING_COLUMNS
    most = most_bytes // (8 * words + 4 * columns + 12)
    table = np.zeros(1 << (most * 3 // 2).bit_length(), np.int32)
    return NodeStore(
        np.zeros((most, words), np.uint64), np.zeros((most, columns), np.int32), table, np.ones(1, np.int64)
    )


@kernel
def find_or_add(store: NodeStore, player: int) -> int:
    """The node of the position whose crates are in the next node's row. It is that node, if the position is new."""
    new, table = store.size[0], store.table
    crates, mixed = store.crates[new], scramble(np.uint64(player))
    for word in crates:
        mixed = scramble(mixed ^ word)
    slot = int64(mixed >> np.uint64(32)) & (len(table) - 1)
    while table[slot] != NO_NODE:
        old, differences = int64(table[slot]), ZERO
        for index in range(len(crates)):
            differences |= crates[index] ^ store.crates[old, index]
        if differences == ZERO and store.nodes[old, PLAYER] == player:
            return old
        slot = (slot + 1) & (len(table) - 1)
    table[slot], store.nodes[new, PLAYER], store.size[0] = new, player, new + 1
    return new


@kernel
def _meld(nodes: np.ndarray, at: int, one: int, other: int) -> int:
    """Join two heaps, whose columns start at `at`, and return the new top. On a tie, `other` comes first."""
    if one == NO_NODE or other == NO_NODE:
        return one + other
    if nodes[other, at + KEY] <= nodes[one, at + KEY]:
        one, other = other, one
    nodes[other, at + SIBLING], nodes[one, at + CHILD] = nodes[one, at + CHILD], other
    return one


@kernel
def push_node(store: NodeStore, ranking: int, top: int, node: int, key: int) -> int:
    """Add a node to the heap with this top, and return its new top."""
    at = FIRST_RANKING + ranking * RANKING_COLUMNS
    store.nodes[node, at + KEY] = key
    return _meld(store.nodes, at, top, node)


@kernel
def pop_node(store: NodeStore, ranking: int, top: int) -> int:
    """Remove the top of a heap, and return its new top."""
    nodes, at = store.nodes, FIRST_RANKING + ranking * RANKING_COLUMNS
    child, pairs, rest = int64(nodes[top, at + CHILD]), NO_NODE, NO_NODE
    while child != NO_NODE:
        second = int64(nodes[child, at + SIBLING])
        third = int64(nodes[second, at + SIBLING])
        pair = _meld(nodes, at, second, child)
        nodes[pair, at + SIBLING] = pairs
        pairs, child = pair, third
    while pairs != NO_NODE:
        pair, pairs = pairs, int64(nodes[pairs, at + SIBLING])
        rest = _meld(nodes, at, rest, pair)
    return rest
