"""A transport plan as a spanning tree, and the potentials that its arcs imply.

Nodes are the sources, then the sinks. Each arc has a row of bits that says which nodes hang below
it. So a subtree moves by one XOR for each arc that it leaves or joins, and its potentials change
in a few vector steps, where a walk through it would wait for one load after another.
"""

from typing import Any, NamedTuple

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import ROW_WORDS, choose, toggle
from heatprint.kernels.transport.workspace import Workspace, pages_for

# Costs are integers, so that no pivot is made on a rounding error and the solver must end.
SPAN = 2.0**46  # the diagonal of the box around both sets
ROUGH_SHIFT = 23  # rough costs and potentials drop this many bits, and fit a vector's int32 lanes

Int = Any  # of any width; nodes are unsigned, which spares numba's test for a negative index


class Tree(NamedTuple):
    ends: np.ndarray  # arc k carries `flows[k]` from x[ends[0, k]] to y[ends[1, k]]
    flows: np.ndarray
    below: np.ndarray  # for each page of 256 nodes, the arcs' rows, the root's and a spare one
    parent: np.ndarray
    arc: np.ndarray  # from a node to its parent; the root's has the next number after the real ones
    potential: np.ndarray  # a sink's exceeds a source's by the cost of the arc between them
    rough_potential: np.ndarray
    scratch: np.ndarray  # room for two numbers a node


@leaf
def distance(points: np.ndarray, a: Int, others: np.ndarray, b: Int) -> float:
    dx, dy = points[a, 0] - others[b, 0], points[a, 1] - others[b, 1]
    return np.sqrt(dx * dx + dy * dy)  # type: ignore[no-any-return]


@leaf
def word_of(node: Int, arc: Int) -> tuple[Int, Int]:
    """Where `below` keeps the bit for that pair."""
    return np.uint64(node // (32 * ROW_WORDS)), np.uint64(arc * ROW_WORDS + node // 32 % ROW_WORDS)


@leaf
def is_below(tree: Tree, node: Int, arc: Int) -> np.bool_:
    return np.bool_(tree.below[word_of(node, arc)] & 1 << node % 32)


@leaf
def grow(ends: np.ndarray, flows: np.ndarray, costs: np.ndarray, work: Workspace) -> Tree:
    """The tree of a plan, with its rough potentials. Pivots will change the plan in place."""
    nodes, links = sum(costs.shape), work.indices
    pages, words = pages_for(nodes), (nodes + 1) * ROW_WORDS
    below = work.bits[: pages * words].reshape(pages, words)
    tree = Tree(ends, flows, below, links[0, :nodes], links[1], work.wide, work.rough, links[2])
    order = links[3, :nodes]
    _hang(tree, len(costs), order)
    _mark_subtrees(tree, order)
    tree.rough_potential[order[-1]] = 0
    for k in range(nodes - 2, -1, -1):
        node = order[k]
        cost = costs[ends[0, tree.arc[node]], ends[1, tree.arc[node]]]
        rise = choose(node < len(costs), np.int32(-cost), cost)
        tree.rough_potential[node] = tree.rough_potential[tree.parent[node]] + rise
    return tree


@leaf
def _hang(tree: Tree, sources: Int, order: np.ndarray) -> None:
    """Find parents by plucking leaves, and list the nodes in `order`, children first.

    Meanwhile `arc` holds the XOR of a node's arc numbers, which for a leaf is its one arc.
    """
    nodes, ends, degree = len(order), tree.ends, tree.scratch
    for node in range(nodes):
        degree[node] = tree.arc[node] = 0
    for arc in range(nodes - 1):
        for end in (ends[0, arc], np.uint32(sources + ends[1, arc])):
            degree[end] += 1
            tree.arc[end] ^= arc
    leaves = 0
    for node in range(nodes):
        order[leaves] = node
        leaves += degree[node] == 1
    for k in range(nodes - 1):
        child = order[k]
        arc = tree.arc[child]
        tree.parent[child] = parent = np.uint32(ends[0, arc] + sources + ends[1, arc] - child)
        tree.arc[parent] ^= arc
        degree[parent] -= 1
        order[min(leaves, nodes - 1)] = parent
        leaves += degree[parent] == 1
    root = order[-1]
    tree.parent[root], tree.arc[root] = root, nodes - 1


@leaf
def _mark_subtrees(tree: Tree, order: np.ndarray) -> None:
    for page in tree.below:
        for word in range(len(page)):
            page[word] = 0
    for node in range(len(order)):
        tree.below[word_of(node, tree.arc[node])] = 1 << node % 32
    for page in tree.below:
        for child in order[:-1]:
            toggle(page, tree.arc[tree.parent[child]], tree.arc[child])


@leaf
def settle(tree: Tree, x: np.ndarray, y: np.ndarray) -> None:
    """Work out the exact potentials: each is the rise from an ancestor, ever nearer the root."""
    nodes, ancestor, potential = len(tree.parent), tree.scratch, tree.potential
    root = np.uint32(0)
    for node in range(nodes):
        arc, ancestor[node] = tree.arc[node], tree.parent[node]
        if ancestor[node] == node:
            root, potential[node] = ancestor[node], 0
        else:
            cost = np.int64(distance(x, tree.ends[0, arc], y, tree.ends[1, arc]))
            potential[node] = -cost if node < len(x) else cost
    climbing = True
    while climbing:
        climbing = False
        for node in range(nodes):
            potential[node] += potential[ancestor[node]]
            ancestor[node] = above = ancestor[ancestor[node]]
            climbing |= above != root
    roughen(tree)


@leaf
def roughen(tree: Tree) -> None:
    for node in range(len(tree.parent)):
        tree.rough_potential[node] = tree.potential[node] >> ROUGH_SHIFT
