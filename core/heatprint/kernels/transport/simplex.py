"""The network simplex: bring in arcs that lower the cost until none does.

Rough int32 costs find the candidates, many lanes at a time, and exact costs decide on each. Rough
reduced costs wrap around past 1,024 spans. That cannot hide an unfinished plan: along the tree
they change by two spans at most, so on the way to one that wrapped lies a negative that did not.
"""

import numpy as np

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.tree import ROUGH_SHIFT, Tree, distance, pivot

SLACK = 4  # how far a rough reduced cost can be from the exact one
_NOISE = 32  # a gain below 5e-13 of the span only chases the rounding of costs that tie
_IN_TREE = 2**30  # added to the rough cost of the tree's own arcs, to keep them out of sight
_BLOCK = 8  # sources priced for each pivot


@inner
def rough_costs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    costs = np.empty((len(x), len(y)), np.int32)
    lanes = np.empty((2, len(y)), np.float32)
    unit = 0.5**ROUGH_SHIFT
    for j in range(len(y)):
        lanes[0, j], lanes[1, j] = y[j, 0] * unit, y[j, 1] * unit
    for i in range(len(x)):
        across, down = np.float32(x[i, 0] * unit), np.float32(x[i, 1] * unit)
        for j in range(len(y)):
            dx, dy = lanes[0, j] - across, lanes[1, j] - down
            costs[i, j] = np.int32(np.sqrt(dx * dx + dy * dy))
    return costs


@leaf
def improve(tree: Tree, costs: np.ndarray, x: np.ndarray, y: np.ndarray, exact: bool) -> None:
    """Pivot until rough costs show no gain; then, if `exact`, until there is none."""
    sources, sinks = costs.shape
    for node in tree.preorder[1:]:
        parent = tree.parent[node]
        costs[min(node, parent), max(node, parent) - sources] += _IN_TREE
    pivots_left = 1000 * (sources + sinks)
    for block in (_BLOCK, 1):
        start = quiet = 0
        while quiet < sources:
            stop = min(start + block, sources)
            source, lowest = _best_source(tree, costs, start, stop)
            quiet += stop - start
            start = stop if stop < sources else 0
            if block == 1 and lowest < SLACK:
                sink = _exact_best_sink(tree, costs, x, y, source)
            elif lowest < -SLACK:
                sink = _sink_at(tree, costs, source, lowest)
            else:
                continue
            reduced = _reduced_cost(tree, x, y, source, sink)
            if reduced < -_NOISE:
                dry_source, dry_sink = pivot(tree, source, sources + sink, reduced)
                costs[source, sink] += _IN_TREE
                costs[dry_source, dry_sink - sources] -= _IN_TREE
                quiet = 0
                pivots_left -= 1
                if pivots_left == 0:
                    raise RuntimeError("the transport solver ran out of pivots")
        if not exact:
            break


@leaf
def _rough_reduced_cost(tree: Tree, costs: np.ndarray, source: int, sink: int) -> np.int32:
    row, column = np.uint64(source), np.uint64(sink)
    rise = tree.rough_potential[np.uint64(len(costs)) + column] - tree.rough_potential[row]
    return np.int32(costs[row, column] - rise)  # numba widens, which would halve the lanes


@leaf
def _reduced_cost(tree: Tree, x: np.ndarray, y: np.ndarray, source: int, sink: int) -> int:
    rise: int = tree.potential[len(x) + sink] - tree.potential[source]
    return int(distance(x, source, y, sink)) - rise


@leaf
def _best_source(tree: Tree, costs: np.ndarray, start: int, stop: int) -> tuple[int, np.int32]:
    best, lowest = start, np.int32(SLACK)
    for source in range(start, stop):
        low = np.int32(SLACK)
        for sink in range(costs.shape[1]):
            low = min(low, _rough_reduced_cost(tree, costs, source, sink))
        best = source if low < lowest else best
        lowest = min(lowest, low)
    return best, lowest


@leaf
def _sink_at(tree: Tree, costs: np.ndarray, source: int, lowest: np.int32) -> int:
    found = np.int32(0)
    for sink in range(costs.shape[1]):
        hit = _rough_reduced_cost(tree, costs, source, sink) == lowest
        found = max(found, np.int32(sink) if hit else np.int32(0))
    return np.int64(found)


@leaf
def _exact_best_sink(
    tree: Tree, costs: np.ndarray, x: np.ndarray, y: np.ndarray, source: int
) -> int:
    best, lowest = 0, 0
    for sink in range(len(y)):
        if _rough_reduced_cost(tree, costs, source, sink) < SLACK:
            reduced = _reduced_cost(tree, x, y, source, sink)
            if reduced < lowest:
                best, lowest = sink, reduced
    return best
