"""A small undirected graph in arrays, as adjacency lists. Two nodes are joined at most once."""

from typing import NamedTuple

import numpy as np

from pcgrl.runtime.jit import int64, kernel

NO_NODE = NO_LINK = -1
NODES, LINKS = range(2)
NODE = np.dtype([(name, np.int32) for name in ("first_link", "degree", "is_kept", "is_pruned", "is_seen")])
# Each edge is a link from each of its ends. `label` is the caller's own.
LINK = np.dtype([(name, np.int32) for name in ("other", "next", "label")])


class Graph(NamedTuple):
    sizes: np.ndarray
    """(2,): the NODES and LINKS that are in use."""
    nodes: np.ndarray
    links: np.ndarray
    stack: np.ndarray


def new_graph(nodes: int, edges: int) -> Graph:
    return Graph(np.zeros(2, np.int64), np.zeros(nodes, NODE), np.zeros(2 * edges, LINK), np.zeros(nodes, np.int32))


@kernel
def add_node(graph: Graph) -> int:
    number = graph.sizes[NODES]
    node = graph.nodes[number]
    node.first_link, node.degree, node.is_kept, node.is_pruned = NO_LINK, 0, 0, 0
    graph.sizes[NODES] += 1
    return number


@kernel
def _add_link(graph: Graph, start: int, end: int, label: int) -> None:
    link, node = graph.links[graph.sizes[LINKS]], graph.nodes[start]
    link.other, link.next, link.label = end, node.first_link, label
    node.first_link, node.degree = graph.sizes[LINKS], node.degree + 1
    graph.sizes[LINKS] += 1


@kernel
def join(graph: Graph, first: int, second: int, label: int) -> bool:
    """Returns whether the edge is new."""
    if graph.nodes[first].degree > graph.nodes[second].degree:
        first, second = second, first
    link = graph.nodes[first].first_link
    while link != NO_LINK:
        if graph.links[link].other == second:
            return False
        link = graph.links[link].next
    _add_link(graph, first, second, label)
    _add_link(graph, second, first, label)
    return True


@kernel
def count_components(graph: Graph) -> int:
    nodes, components = graph.nodes, 0
    for node in range(graph.sizes[NODES]):
        nodes[node].is_seen = 0
    for root in range(graph.sizes[NODES]):
        if nodes[root].is_seen:
            continue
        components, waiting = components + 1, 1
        graph.stack[0], nodes[root].is_seen = root, 1
        while waiting:
            waiting -= 1
            link = nodes[graph.stack[waiting]].first_link
            while link != NO_LINK:
                other, link = graph.links[link].other, graph.links[link].next
                if not nodes[other].is_seen:
                    graph.stack[waiting], nodes[other].is_seen = other, 1
                    waiting += 1
    return components


@kernel
def count_cycles(graph: Graph) -> int:
    """The independent ones: the cyclomatic number."""
    return graph.sizes[LINKS] // 2 - graph.sizes[NODES] + count_components(graph)


@kernel
def prune(graph: Graph) -> None:
    """Mark each leaf that is not `is_kept` as pruned, until none is left. A `degree` leaves out pruned neighbours."""
    nodes = graph.nodes
    for first in range(graph.sizes[NODES]):
        leaf = int64(first)
        while leaf != NO_NODE and nodes[leaf].degree <= 1 and not (nodes[leaf].is_kept or nodes[leaf].is_pruned):
            link, nodes[leaf].is_pruned, leaf = nodes[leaf].first_link, 1, NO_NODE
            while link != NO_LINK:
                other, link = graph.links[link].other, graph.links[link].next
                if not nodes[other].is_pruned:
                    nodes[other].degree -= 1
                    leaf = int64(other)
