"""A transport plan as a spanning tree, and the exchange of one of its arcs for another.

Nodes are the sources, then the sinks. Each node but the root stands for the arc to its parent.
A ring links the nodes in preorder, so a subtree is the stretch from its top to its `last`.
"""

from typing import Any, NamedTuple

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import choose
from heatprint.kernels.transport.workspace import Workspace

# Costs are integers, so that no pivot is made on a rounding error and the solver must end.
SPAN = 2.0**46  # the diagonal of the box around both sets
ROUGH_SHIFT = 23  # rough costs and potentials drop this many bits, and fit a vector's int32 lanes

Int = Any  # of any width; nodes are unsigned, which spares numba's test for a negative index


class Tree(NamedTuple):
    parent: np.ndarray
    size: np.ndarray  # of the node's subtree
    last: np.ndarray
    after: np.ndarray
    before: np.ndarray
    path: np.ndarray  # room for a list of nodes
    flow: np.ndarray  # toward the parent: positive for a source, negative for a sink
    potential: np.ndarray  # a sink's exceeds a source's by the cost of the arc between them
    rough_potential: np.ndarray


@leaf
def distance(points: np.ndarray, a: Int, others: np.ndarray, b: Int) -> float:
    dx, dy = points[a, 0] - others[b, 0], points[a, 1] - others[b, 1]
    return np.sqrt(dx * dx + dy * dy)  # type: ignore[no-any-return]


@leaf
def grow(
    ends: np.ndarray, flows: np.ndarray, x: np.ndarray, y: np.ndarray, work: Workspace
) -> Tree:
    """The tree of a plan, whose arc k carries `flows[k]` from x[ends[0, k]] to y[ends[1, k]]."""
    nodes, links = len(x) + len(y), work.indices
    tree = Tree(
        links[0, :nodes],
        links[1, :nodes],
        links[2, :nodes],
        links[3, :nodes],
        links[4, :nodes],
        links[5, :nodes],
        work.wide[0, :nodes],
        work.wide[1, :nodes],
        work.rough[:nodes],
    )
    _hang(tree, ends, flows, len(x), links[6, :nodes], links[7, :nodes])
    root = tree.path[-1]
    tree.parent[root] = root
    tree.potential[root] = tree.rough_potential[root] = 0
    _link(tree, tree.last[root], root)
    for k in range(nodes - 2, -1, -1):
        node = tree.path[k]
        parent = tree.parent[node]
        cost = np.int64(distance(x, min(node, parent), y, max(node, parent) - len(x)))
        _set_potential(tree, node, tree.potential[parent] + (cost if node > parent else -cost))
    return tree


@leaf
def _hang(
    tree: Tree,
    ends: np.ndarray,
    flows: np.ndarray,
    sources: Int,
    degree: np.ndarray,
    arcs: np.ndarray,
) -> None:
    """Find parents by plucking leaves, and list the nodes in `path`, children first.

    `arcs` holds the XOR of a node's arc numbers, which for a leaf is its one arc.
    """
    nodes = len(degree)
    for node in range(nodes):
        degree[node] = arcs[node] = 0
        tree.size[node], tree.last[node] = 1, node
    for arc in range(nodes - 1):
        for end in (ends[0, arc], np.uint32(sources + ends[1, arc])):
            degree[end] += 1
            arcs[end] ^= arc
    leaves = 0
    for node in range(nodes):
        tree.path[leaves] = node
        leaves += degree[node] == 1
    for k in range(nodes - 1):
        child = tree.path[k]
        arc = arcs[child]
        parent = np.uint32(ends[0, arc] + sources + ends[1, arc] - child)
        tree.parent[child], tree.flow[child] = parent, flows[arc] * (2 * (child < sources) - 1)
        tree.size[parent] += tree.size[child]
        _link(tree, tree.last[parent], child)
        tree.last[parent] = tree.last[child]
        arcs[parent] ^= arc
        degree[parent] -= 1
        tree.path[min(leaves, nodes - 1)] = parent
        leaves += degree[parent] == 1


@leaf
def list_arcs(tree: Tree, sources: Int, ends: np.ndarray, flows: np.ndarray) -> None:
    """The inverse of `grow`."""
    arc = 0
    for node, parent in enumerate(tree.parent):
        if node != parent:
            ends[0, arc], ends[1, arc] = min(node, parent), max(node, parent) - sources
            flows[arc] = abs(tree.flow[node])
            arc += 1


@leaf
def pivot(tree: Tree, source: Int, sink: Int, reduced_cost: Int) -> tuple[Int, Int]:
    """Send all that can be sent along a new arc. Returns the ends of the arc that ran dry."""
    steps, driest = _cycle(tree, source, sink)
    cut, side = _node_and_side(driest)
    flow, moved, above = tree.flow[cut], np.int64(tree.size[cut]), tree.parent[cut]
    below = cut  # the cycle's node under the cut, if there is one
    for k in range(steps):
        node, its_side = _node_and_side(tree.path[k])
        below = choose(tree.parent[node] == cut, node, below)
        tree.flow[node] -= its_side * side * flow
        tree.size[node] -= its_side * side * moved
    inside, outside = (source, sink) if side > 0 else (sink, source)
    _regraft(tree, np.uint32(inside), np.uint32(outside), cut, below, flow, moved)
    _shift_potentials(tree, np.uint32(inside), -side * reduced_cost)
    return min(cut, above), max(cut, above)


@leaf
def _cycle(tree: Tree, source: Int, sink: Int) -> tuple[Int, Int]:
    """List in `path` the arcs between the two: nodes, complemented on the sink's side.

    Returns their number, and the one with the least flow among those that would lose some.
    """
    left, right = np.uint32(source), np.uint32(sink)
    steps = driest = 0
    least = np.uint64(2**63)
    while left != right:
        # A smaller subtree cannot hold a larger one, so its top is not the shared ancestor.
        side = tree.size[right] < tree.size[left]
        node = choose(side, right, left)
        left, right = choose(side, left, tree.parent[left]), choose(side, tree.parent[right], right)
        mask = -np.int64(side)
        tree.path[np.uint32(steps)] = step = node ^ mask
        losing = np.uint64((tree.flow[node] ^ mask) - mask)
        driest = step if losing < least else driest
        least = min(least, losing)
        steps += 1
    return steps, driest


@leaf
def _node_and_side(step: Int) -> tuple[Int, Int]:
    """The side is 1 for the source's and -1 for the sink's."""
    mask = np.int64(np.int32(step)) >> 31
    return np.uint32(step ^ mask), mask | 1


@leaf
def _regraft(
    tree: Tree, inside: Int, outside: Int, cut: Int, below: Int, flow: Int, moved: Int
) -> None:
    """Take the subtree under `cut`, lift it by `inside`, and hang it under `outside`."""
    above, old_last = tree.parent[cut], tree.last[cut]
    gap_start, gap_end = tree.before[cut], tree.after[old_last]
    stem_was_last = (below != cut) & (tree.last[below] == old_last)
    new_last = choose(stem_was_last, tree.before[below], old_last)
    _lift(tree, inside, outside, cut, new_last, flow, moved)
    _link(tree, gap_start, gap_end)
    _replace_last(tree, above, old_last, gap_start)
    _link(tree, new_last, tree.after[outside])
    _link(tree, outside, inside)
    _replace_last(tree, outside, outside, new_last)


@leaf
def _lift(tree: Tree, node: Int, parent: Int, cut: Int, end: Int, flow: Int, moved: Int) -> None:
    """Reverse the stem from `node` up to `cut`. Each of its subtrees will stop at `end`.

    In the ring, each node of the stem brings what lay before and after its child on the stem.
    """
    tail = last = tree.last[node]
    before, after = tree.before[node], tree.after[last]
    size = moved
    while True:
        above = tree.parent[node]
        tree.parent[node], tree.last[node] = parent, end
        flow, tree.flow[node] = -tree.flow[node], flow
        # `pivot` took `moved` from these sizes, so each is now minus what lies above it.
        size, tree.size[node] = -np.int32(tree.size[node]), size
        if node == cut:
            return
        node, parent = above, node
        next_last = tree.last[node]
        more = next_last != last
        next_before, next_after = tree.before[node], tree.after[next_last]
        _link(tree, tail, node)
        _link(tree, before, after)
        tail = next_last if more else before
        before, after, last = next_before, next_after if more else after, next_last


@leaf
def _replace_last(tree: Tree, node: Int, old: Int, new: Int) -> None:
    while tree.last[node] == old and old != new:
        tree.last[node] = new
        node = tree.parent[node]


@leaf
def _shift_potentials(tree: Tree, top: Int, change: Int) -> None:
    """Only differences count, so shift the subtree or the rest, whichever is smaller."""
    front, back = top, tree.last[top]
    if 2 * tree.size[top] > len(tree.size):
        front, back, change = tree.after[back], tree.before[front], -change
    while True:  # from both ends at once: each step waits for a load
        _set_potential(tree, front, tree.potential[front] + change)
        if front == back:
            return
        _set_potential(tree, back, tree.potential[back] + change)
        front = tree.after[front]
        if front == back:
            return
        back = tree.before[back]


@leaf
def _set_potential(tree: Tree, node: Int, potential: Int) -> None:
    tree.potential[node], tree.rough_potential[node] = potential, potential >> ROUGH_SHIFT


@leaf
def _link(tree: Tree, first: Int, second: Int) -> None:
    tree.after[first], tree.before[second] = second, first
