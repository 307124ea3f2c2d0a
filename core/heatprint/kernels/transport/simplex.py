"""The network simplex: bring in arcs that lower the cost until none does.

Rough int32 costs go nearly all of the way, many lanes at a time, and exact costs finish. Rough
reduced costs wrap around past 256 spans. That cannot hide an unfinished plan: along the tree
they change by two spans at most, so on the way to one that wrapped lies a negative that did not.
"""

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import INDEX, key
from heatprint.kernels.transport.pivot import pivot
from heatprint.kernels.transport.tree import ROUGH_SHIFT, Tree, distance, roughen, settle

SLACK = 5  # how far a rough reduced cost can be from the exact one
_NOISE = 32  # a gain below 5e-13 of the span only chases the rounding of costs that tie
_HIDDEN = 2**30
_BLOCK = 4  # sources priced for each pivot; far apart, since gains come in clusters


@leaf
def fill_costs(costs: np.ndarray, x: np.ndarray, y: np.ndarray, lanes: np.ndarray) -> None:
    unit = 0.5**ROUGH_SHIFT
    for j in range(len(y)):
        lanes[0, j], lanes[1, j] = y[j, 0] * unit, y[j, 1] * unit
    for i in range(len(x)):
        across, down = np.float32(x[i, 0] * unit), np.float32(x[i, 1] * unit)
        for j in range(len(y)):
            dx, dy = lanes[0, j] - across, lanes[1, j] - down
            costs[i, j] = np.int32(np.sqrt(dx * dx + dy * dy))


@leaf
def improve(tree: Tree, costs: np.ndarray, thorough: bool) -> None:
    """Pivot until rough costs show no gain or, if not `thorough`, until gains grow scarce."""
    sources = len(costs)
    turns = (sources + _BLOCK - 1) // _BLOCK
    patience = turns if thorough else turns // 3 + 1  # the next level mends what is left
    turn = quiet = 0
    for _ in range(1000 * len(tree.parent)):  # past that, `finish` does the rest
        source, sink, reduced = _roughly_best(tree, costs, turn, turns)
        turn = turn + 1 if turn + 1 < turns else 0
        if sink >= 0:
            pivot(tree, source, sink, sources, tree.rough_potential, reduced)
            quiet = 0
        elif (quiet := quiet + 1) == patience:
            return


@leaf
def finish(tree: Tree, costs: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """Pivot until exact costs show no gain."""
    settle(tree, x, y)
    for arc in range(len(tree.parent) - 1):  # these gain nothing, yet would put every row in doubt
        costs[tree.ends[0, arc], tree.ends[1, arc]] += _HIDDEN
    pivots_left = 1000 * len(tree.parent)
    source = quiet = 0
    while quiet < len(x):
        sink, reduced = _exactly_best(tree, costs, x, y, source)
        quiet += 1
        if reduced < -_NOISE:
            dry_source, dry_sink = pivot(tree, source, sink, len(x), tree.potential, reduced)
            roughen(tree)
            costs[source, sink] += _HIDDEN
            costs[dry_source, dry_sink] -= _HIDDEN
            quiet, pivots_left = 0, pivots_left - 1
            if pivots_left == 0:
                raise RuntimeError("the transport solver ran out of pivots")
        source = source + 1 if source + 1 < len(x) else 0


@leaf
def _roughly_best(
    tree: Tree, costs: np.ndarray, start: int, stride: int
) -> tuple[int, int, np.int32]:
    """The best arc of a block of sources, and its reduced cost. Its sink is -1 if none gains."""
    sources, sinks = costs.shape
    best = np.int32(0)
    for sink in range(sinks):
        cheapest = np.int32(2**31 - 1)
        for k in range(_BLOCK):
            cheapest = min(
                cheapest, _arrival(tree, costs, min(start + k * stride, sources - 1), sink)
            )
        gain = np.int32(tree.rough_potential[np.uint64(sources + sink)] - cheapest)
        best = max(best, key(gain, sink))
    if best <= key(SLACK, INDEX):
        return start, -1, np.int32(0)
    sink = int(best & INDEX)
    lowest, present = 2**62, tree.rough_potential[np.uint64(sources + sink)]
    for k in range(_BLOCK):
        source = min(start + k * stride, sources - 1)
        reduced = np.int32(_arrival(tree, costs, source, sink) - present)
        lowest = min(lowest, int(np.int64(reduced)) << 16 | source)
    return lowest & INDEX, sink, np.int32(lowest >> 16)


@leaf
def _exactly_best(
    tree: Tree, costs: np.ndarray, x: np.ndarray, y: np.ndarray, source: int
) -> tuple[int, int]:
    """The sink whose arc from `source` gains most, or -1; and its reduced cost."""
    doubtful = False
    for sink in range(len(y)):
        doubtful |= _may_gain(tree, costs, source, sink)
    best, lowest = -1, 0
    for sink in range(len(y) if doubtful else 0):
        if _may_gain(tree, costs, source, sink):
            reduced = _reduced_cost(tree, x, y, source, sink)
            if reduced < lowest:
                best, lowest = sink, reduced
    return best, lowest


@leaf
def _arrival(tree: Tree, costs: np.ndarray, source: int, sink: int) -> np.int32:
    """The rough potential that the sink would have by this arc."""
    # Unsigned indices spare numba's test for negative ones, and the cast undoes its widening.
    row, column = np.uint64(source), np.uint64(sink)
    return np.int32(tree.rough_potential[row] + costs[row, column])


@leaf
def _may_gain(tree: Tree, costs: np.ndarray, source: int, sink: int) -> bool:
    present = tree.rough_potential[np.uint64(len(costs) + sink)]
    return bool(np.int32(_arrival(tree, costs, source, sink) - present) < np.int32(SLACK))


@leaf
def _reduced_cost(tree: Tree, x: np.ndarray, y: np.ndarray, source: int, sink: int) -> int:
    rise: int = tree.potential[len(x) + sink] - tree.potential[source]
    return int(distance(x, source, y, sink)) - rise
