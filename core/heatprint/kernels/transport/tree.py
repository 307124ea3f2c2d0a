"""A transport plan as a spanning tree, and the exchange of one of its arcs for another.

Nodes are the sources, then the sinks. Each node but the root stands for the arc to its parent.
Nodes are also kept in preorder, where a subtree is a slice.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import inner, leaf

# Costs are integers, so that no pivot is made on a rounding error and the solver must end.
SPAN = 2.0**46  # the diagonal of the box around both sets
ROUGH_SHIFT = 25  # rough costs and potentials drop this many bits, and fit a vector's int32 lanes


class Tree(NamedTuple):
    parent: np.ndarray
    flow: np.ndarray  # always from source to sink, and never zero
    size: np.ndarray  # of the node's subtree
    place: np.ndarray  # of the node in `preorder`
    preorder: np.ndarray
    spare: np.ndarray
    potential: np.ndarray  # a sink's exceeds a source's by the cost of the arc between them
    rough_potential: np.ndarray


@leaf
def distance(points: np.ndarray, a: int, others: np.ndarray, b: int) -> float:
    dx, dy = points[a, 0] - others[b, 0], points[a, 1] - others[b, 1]
    return np.sqrt(dx * dx + dy * dy)  # type: ignore[no-any-return]


@inner
def grow(ends: np.ndarray, flows: np.ndarray, x: np.ndarray, y: np.ndarray) -> Tree:
    """The tree of a plan, whose arc k carries `flows[k]` from x[ends[0, k]] to y[ends[1, k]]."""
    nodes = len(x) + len(y)
    links = np.empty((7, nodes), np.uint32)
    wide = np.empty((2, nodes), np.int64)
    rough = np.empty(nodes, np.int32)
    tree = Tree(links[0], wide[0], links[1], links[2], links[3], links[4], wide[1], rough)
    _hang(tree, ends, flows, len(x), links[5], links[6])
    _number(tree, x, y)
    return tree


@leaf
def _hang(
    tree: Tree,
    ends: np.ndarray,
    flows: np.ndarray,
    sources: int,
    degree: np.ndarray,
    arcs: np.ndarray,
) -> None:
    """Find parents by plucking leaves, and list the nodes in `spare`, children first.

    `arcs` holds the XOR of a node's arc numbers, which for a leaf is its one arc.
    """
    nodes = len(degree)
    for node in range(nodes):
        degree[node] = arcs[node] = 0
        tree.size[node] = 1
    for arc in range(nodes - 1):
        for node in (np.int64(ends[0, arc]), sources + ends[1, arc]):
            degree[node] += 1
            arcs[node] ^= arc
    leaves = 0
    for node in range(nodes):
        tree.spare[leaves] = node
        leaves += degree[node] == 1
    for k in range(nodes - 1):
        node = tree.spare[k]
        arc = arcs[node]
        parent = ends[0, arc] + sources + ends[1, arc] - np.int64(node)
        tree.parent[node] = parent
        tree.flow[node] = flows[arc]
        tree.size[parent] += tree.size[node]
        arcs[parent] ^= arc
        degree[parent] -= 1
        if degree[parent] == 1:
            tree.spare[leaves] = parent
            leaves += 1


@leaf
def _number(tree: Tree, x: np.ndarray, y: np.ndarray) -> None:
    """Give each node its potential and its place, parents first."""
    root = tree.spare[-1]
    tree.parent[root] = root
    tree.potential[root] = tree.rough_potential[root] = 0
    # Until all its children are placed, a node's place is the last free one in its slice.
    tree.place[root] = len(tree.spare) - 1
    for k in range(len(tree.spare) - 2, -1, -1):
        node = tree.spare[k]
        parent = tree.parent[node]
        cost = np.int64(distance(x, min(node, parent), y, max(node, parent) - len(x)))
        tree.potential[node] = tree.potential[parent] + (cost if node > parent else -cost)
        tree.rough_potential[node] = tree.potential[node] >> ROUGH_SHIFT
        tree.place[node] = tree.place[parent]
        tree.place[parent] -= tree.size[node]
    for node in range(len(tree.place)):
        tree.preorder[tree.place[node]] = node


@leaf
def list_arcs(tree: Tree, sources: int, ends: np.ndarray, flows: np.ndarray) -> None:
    """The inverse of `grow`."""
    for arc in range(len(tree.preorder) - 1):
        node = tree.preorder[arc + 1]
        ends[0, arc] = min(node, tree.parent[node])
        ends[1, arc] = max(node, tree.parent[node]) - sources
        flows[arc] = tree.flow[node]


@leaf
def pivot(tree: Tree, source: int, sink: int, reduced_cost: int) -> tuple[int, int]:
    """Send all that can be sent along a new arc. Returns the ends of the arc that ran dry."""
    source_top, source_cut, source_flow = _climb(tree, source, sink)
    _, sink_cut, sink_flow = _climb(tree, sink, source)
    flow = min(source_flow, sink_flow)
    if source_flow < sink_flow:
        inside, outside, cut, change = source, sink, source_cut, -reduced_cost
    else:
        inside, outside, cut, change = sink, source, sink_cut, reduced_cost
    above = np.int64(tree.parent[cut])
    moved = np.int64(tree.size[cut])
    _push(tree, outside, source_top, flow, moved)
    _push(tree, inside, source_top, flow, -moved)
    _regraft(tree, inside, outside, cut, flow, moved, change)
    return min(cut, above), max(cut, above)


@leaf
def _climb(tree: Tree, start: int, other: int) -> tuple[int, int, int]:
    """The ancestor shared with `other`; on the way, the arc that would run dry and its flow."""
    target = tree.place[other]
    node = cut = np.uint32(start)
    least = 2**63 - 1
    # Arcs alternate in direction, so only every second one loses flow.
    while np.uint32(target - tree.place[node]) >= tree.size[node]:
        flow = tree.flow[node]
        cut = node if flow < least else cut
        least = min(least, flow)
        node = tree.parent[node]
        if np.uint32(target - tree.place[node]) < tree.size[node]:
            break
        node = tree.parent[node]
    return np.int64(node), np.int64(cut), least


@leaf
def _push(tree: Tree, start: int, top: int, flow: int, growth: int) -> None:
    node = np.uint32(start)
    while node != top:
        tree.flow[node] -= flow
        tree.size[node] += growth
        flow = -flow
        node = tree.parent[node]


@leaf
def _regraft(
    tree: Tree, inside: int, outside: int, cut: int, flow: int, moved: int, change: int
) -> None:
    """Take the subtree under `cut`, lift it by `inside`, and hang it under `outside`."""
    old = np.int64(tree.place[cut])
    node, parent = inside, outside
    start = stop = np.int64(tree.place[inside])
    filled = 0
    while True:
        # Each node of the stem brings its old subtree, less the part already taken.
        first = np.int64(tree.place[node])
        last = first + np.int32(tree.size[node] + moved)
        tree.size[node] = moved - filled
        filled = _take(tree, first, start, filled)
        filled = _take(tree, stop, last, filled)
        start, stop = first, last
        above = np.int64(tree.parent[node])
        tree.parent[node] = parent
        flow, tree.flow[node] = tree.flow[node], flow
        if node == cut:
            break
        node, parent = above, node
    new = _make_room(tree, old, np.int64(tree.place[outside]) + 1, moved)
    for k in range(moved):
        member = tree.spare[k]
        _put(tree, member, new + k)
        tree.potential[member] += change
        tree.rough_potential[member] = tree.potential[member] >> ROUGH_SHIFT


@leaf
def _take(tree: Tree, start: int, stop: int, filled: int) -> int:
    for k in range(start, stop):
        tree.spare[np.uint32(filled)] = tree.preorder[np.uint32(k)]
        filled += 1
    return filled


@leaf
def _make_room(tree: Tree, old: int, before: int, moved: int) -> int:
    """Shift the gap of `moved` places at `old` to just before `before`, and say where it is."""
    if before <= old:
        for k in range(old - 1, before - 1, -1):
            _put(tree, tree.preorder[np.uint32(k)], k + moved)
        return before
    for k in range(old + moved, before):
        _put(tree, tree.preorder[np.uint32(k)], k - moved)
    return before - moved


@leaf
def _put(tree: Tree, node: int, place: int) -> None:
    tree.preorder[np.uint32(place)] = node
    tree.place[node] = place
