"""A transport plan as a spanning tree, and the potentials that its arcs imply.

Nodes are the sources, then the sinks. Each arc has a row of bits that says which nodes hang below
it. So a subtree moves by one XOR for each arc that it leaves or joins, and its potentials change
in a few vector steps, where a walk through it would wait for one load after another.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import TOGGLED_WORDS, choose, toggle
from heatprint.kernels.transport.workspace import (
    SINK,
    SOURCE,
    Int,
    Record,
    Workspace,
    padded,
    squared_distance,
    words_for,
)

# Costs are integers, so that no pivot is made on a rounding error and the solver must end.
SPAN = 2.0**46  # the diagonal of the box around both sets
ROUGH_SHIFT = 23  # rough costs and potentials drop this many bits, and fit a vector's int32 lanes
_CLIP = 2**28  # 32 spans, in rough units


class Tree(NamedTuple):
    sources: int
    sinks: int
    arcs: np.ndarray
    nodes: np.ndarray  # each with its parent and the arc to it; the root has a made-up last arc
    below: np.ndarray  # the arcs' rows, the root's and a spare one
    row_words: int
    costs: np.ndarray  # rough ones, in a padded row for each source
    rough_potential: np.ndarray  # a sink's exceeds a source's by the cost of the arc between them
    scratch: np.ndarray  # room for two numbers a node


@leaf
def exact_cost(a: Record, b: Record) -> np.int64:
    return np.int64(np.sqrt(squared_distance(a, b)))


@leaf
def cost_index(tree: Tree, source: Int, sink: Int) -> np.uint64:
    return np.uint64(source * padded(tree.sinks) + sink)


@leaf
def word_of(tree: Tree, node: Int, arc: Int) -> np.uint64:
    """Where `below` keeps the bit for that pair."""
    return np.uint64(arc * tree.row_words + node // 32)


@leaf
def is_below(tree: Tree, node: Int, arc: Int) -> np.bool_:
    return np.bool_(tree.below[word_of(tree, node, arc)] & 1 << node % 32)


@leaf
def toggle_row(tree: Tree, arc: Int, other: Int) -> None:
    """XOR one arc's row with another's. Rows are mostly too short to be worth a loop."""
    start, other_start = arc * tree.row_words, other * tree.row_words
    toggle(tree.below, start, other_start)
    if tree.row_words > TOGGLED_WORDS:
        toggle(tree.below, start + TOGGLED_WORDS, other_start + TOGGLED_WORDS)
        for word in range(2 * TOGGLED_WORDS, tree.row_words, TOGGLED_WORDS):
            toggle(tree.below, start + word, other_start + word)


@leaf
def grow(arcs: np.ndarray, sources: int, sinks: int, work: Workspace) -> Tree:
    """The tree of a plan, with its rough potentials. Pivots will change the plan in place."""
    count, order = sources + sinks, work.order
    nodes, potential, words = work.nodes[:count], work.rough, words_for(count)
    tree = Tree(sources, sinks, arcs, nodes, work.bits, words, work.costs, potential, work.counts)
    _hang(tree, order)
    _mark_subtrees(tree, order)
    potential[order[count - 1]] = 0
    for k in range(count - 1):
        node = order[np.uint64(count - 2 - k)]
        ends = arcs[nodes[node].arc].ends
        cost = tree.costs[cost_index(tree, ends[SOURCE], ends[SINK])]
        rise = choose(node < sources, np.int32(-cost), cost)
        potential[node] = potential[nodes[node].parent] + rise
    return tree


@leaf
def _hang(tree: Tree, order: np.ndarray) -> None:
    """Find parents by plucking leaves, and list the nodes in `order`, children first.

    Meanwhile a node holds the XOR of its arcs and that of its neighbours. For a leaf, those are
    its one arc and its parent.
    """
    nodes, count, degree = tree.nodes, len(tree.nodes), tree.scratch
    for k in range(count):
        degree[k] = nodes[k].arc = nodes[k].parent = 0
    for arc in range(count - 1):
        ends = tree.arcs[arc].ends
        source, sink = ends[SOURCE], np.uint32(tree.sources + ends[SINK])
        _link(tree, source, sink, np.uint32(arc), 1)
        _link(tree, sink, source, np.uint32(arc), 1)
    leaves = 0
    for k in range(count):
        order[np.uint64(leaves)] = k
        leaves += degree[k] == 1
    for k in range(count - 1):
        child = order[k]
        parent = nodes[child].parent
        _link(tree, parent, child, nodes[child].arc, -1)
        order[np.uint64(leaves)] = parent
        leaves += degree[parent] == 1
    root = order[count - 1]
    nodes[root].parent, nodes[root].arc = root, count - 1


@leaf
def _link(tree: Tree, node: Int, neighbour: Int, arc: Int, change: int) -> None:
    """Give the node an arc, or take it away."""
    tree.scratch[node] += change
    tree.nodes[node].arc ^= arc
    tree.nodes[node].parent ^= neighbour


@leaf
def _mark_subtrees(tree: Tree, order: np.ndarray) -> None:
    nodes, count = tree.nodes, len(tree.nodes)
    for word in range(count * tree.row_words):
        tree.below[word] = 0
    for k in range(count):
        node = np.uint32(k)
        tree.below[word_of(tree, node, nodes[node].arc)] = 1 << node % 32
    for k in range(count - 1):
        child = nodes[order[k]]
        toggle_row(tree, nodes[child.parent].arc, child.arc)


@leaf
def settle(tree: Tree, x: np.ndarray, y: np.ndarray, potential: np.ndarray) -> None:
    """Work out the exact potentials: each is the rise from an ancestor, ever nearer the root."""
    count, ancestor = len(tree.nodes), tree.scratch
    root = np.uint32(0)
    for k in range(count):
        ancestor[k] = tree.nodes[k].parent
        if ancestor[k] == k:
            root, potential[k] = ancestor[k], 0
        else:
            ends = tree.arcs[tree.nodes[k].arc].ends
            cost = exact_cost(x[ends[SOURCE]], y[ends[SINK]])
            potential[k] = -cost if k < len(x) else cost
    climbing = count
    while climbing:
        climbing = 0
        for k in range(count):
            potential[k] += potential[ancestor[k]]
            ancestor[k] = above = ancestor[ancestor[k]]
            climbing += above != root
    roughen(tree, potential)


@leaf
def roughen(tree: Tree, potential: np.ndarray) -> None:
    for node in range(len(tree.nodes)):
        tree.rough_potential[node] = min(max(potential[node] >> ROUGH_SHIFT, -_CLIP), _CLIP)
