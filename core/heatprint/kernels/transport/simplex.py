"""The network simplex: bring in arcs that lower the cost until none does.

Rough int32 costs go nearly all of the way, many lanes at a time, and exact costs finish. Rough
potentials may wrap around meanwhile, which can only waste pivots. For the finish they are clipped
instead. That cannot hide an unfinished plan: along the tree they change by one span at most, so on
the way to one that was clipped lies an arc that gains, between two that were not.
"""

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import INDEX, LANES, key
from heatprint.kernels.transport.pivot import pivot
from heatprint.kernels.transport.tree import (
    ROUGH_SHIFT,
    Tree,
    cost_index,
    exact_cost,
    roughen,
    settle,
)
from heatprint.kernels.transport.workspace import SINK, SOURCE, Workspace, padded

SLACK = 5  # how far a rough reduced cost can be from the exact one
_ROUGH_UNIT = 0.5**ROUGH_SHIFT
_NOISE = 32  # a gain below 5e-13 of the span only chases the rounding of costs that tie
_HIDDEN = 2**30

Block = tuple[int, int, int, int]  # the sources that are priced for one pivot


@leaf
def fill_costs(x: np.ndarray, y: np.ndarray, work: Workspace) -> None:
    across, down, width = work.across, work.down, padded(len(y))
    for j in range(width):
        point = y[min(j, len(y) - 1)]
        across[j], down[j] = point.x * _ROUGH_UNIT, point.y * _ROUGH_UNIT
    for i in range(len(x)):
        own_across, own_down = np.float32(x[i].x * _ROUGH_UNIT), np.float32(x[i].y * _ROUGH_UNIT)
        for j in range(width):
            dx, dy = across[j] - own_across, down[j] - own_down
            work.costs[np.uint64(i * width + j)] = np.int32(np.sqrt(dx * dx + dy * dy))


@leaf
def improve(tree: Tree, thorough: bool) -> None:
    """Pivot until rough costs show no gain or, if not `thorough`, until gains grow scarce."""
    turns = _turns(tree)
    patience = turns if thorough else turns // 6 + 1  # the next level mends what is left
    for k in range(LANES):  # so that the padding gains nothing
        tree.rough_potential[len(tree.nodes) + k] = -_HIDDEN
    turn = quiet = sink = 0
    block = _block(tree, turn, turns)
    for _ in range(1000 * len(tree.nodes)):  # past that, `finish` does the rest
        source, reduced = _best_source(tree, block, sink)
        turn = turn + 1 if turn + 1 < turns else 0
        block = _block(tree, turn, turns)
        best = _best_sink(tree, block)  # before the pivot, so the processor works on both at once
        if reduced < -SLACK:
            pivot(tree, source, sink, tree.rough_potential, reduced)
            quiet = 0
        elif (quiet := quiet + 1) > patience:
            return
        sink = min(int(best & INDEX), tree.sinks - 1)


@leaf
def finish(tree: Tree, x: np.ndarray, y: np.ndarray, potential: np.ndarray) -> None:
    """Pivot until exact costs show no gain. `potential` is room for the exact potentials."""
    settle(tree, x, y, potential)
    for k in range(len(tree.nodes) - 1):  # these gain nothing, yet would put every row in doubt
        ends = tree.arcs[k].ends
        tree.costs[cost_index(tree, ends[SOURCE], ends[SINK])] += _HIDDEN
    pivots_left, turns = 1000 * len(tree.nodes), _turns(tree)
    turn = quiet = 0
    while quiet < turns:
        block = _block(tree, turn, turns)
        turn, quiet = turn + 1 if turn + 1 < turns else 0, quiet + 1
        if _best_sink(tree, block) <= INDEX:
            continue
        for source in block:
            sink, reduced = _exactly_best(tree, x, y, potential, source)
            if reduced < -_NOISE:
                dry_source, dry_sink = pivot(tree, source, sink, potential, reduced)
                roughen(tree, potential)
                tree.costs[cost_index(tree, source, sink)] += _HIDDEN
                tree.costs[cost_index(tree, dry_source, dry_sink)] -= _HIDDEN
                quiet, pivots_left = 0, pivots_left - 1
        if pivots_left <= 0:
            raise RuntimeError("the transport solver ran out of pivots")


@leaf
def _turns(tree: Tree) -> int:
    """The number of blocks."""
    return (tree.sources + 3) // 4


@leaf
def _block(tree: Tree, turn: int, turns: int) -> Block:
    """Four sources that lie far apart, since gains come in clusters."""
    last = tree.sources - 1
    return turn, min(turn + turns, last), min(turn + 2 * turns, last), min(turn + 3 * turns, last)


@leaf
def _best_sink(tree: Tree, block: Block) -> np.int32:
    """The key of the sink that may gain most from the block. At most INDEX if none may gain."""
    best = np.int32(0)
    for sink in range(padded(tree.sinks)):
        first = min(_arrival(tree, block[0], sink), _arrival(tree, block[1], sink))
        second = min(_arrival(tree, block[2], sink), _arrival(tree, block[3], sink))
        gain = np.int32(_present(tree, sink) - min(first, second) + SLACK)
        best = max(best, key(gain, sink))
    return best


@leaf
def _best_source(tree: Tree, block: Block, sink: int) -> tuple[int, np.int32]:
    """The source of the block whose arc to the sink has the least reduced cost, and that cost."""
    first = min(_ranked(tree, block[0], sink), _ranked(tree, block[1], sink))
    second = min(_ranked(tree, block[2], sink), _ranked(tree, block[3], sink))
    return min(first, second) & INDEX, np.int32(min(first, second) >> 16)


@leaf
def _ranked(tree: Tree, source: int, sink: int) -> int:
    """An arc's reduced cost, with its source in the lowest bits."""
    return np.int64(_roughly_reduced(tree, source, sink)) << 16 | source  # type: ignore[return-value]


@leaf
def _exactly_best(
    tree: Tree, x: np.ndarray, y: np.ndarray, potential: np.ndarray, source: int
) -> tuple[int, int]:
    """The sink whose arc from `source` gains most, or -1; and its reduced cost."""
    best, lowest = -1, 0
    for sink in range(len(y)):
        if _roughly_reduced(tree, source, sink) < SLACK:
            rise = potential[len(x) + sink] - potential[source]
            reduced = exact_cost(x[source], y[sink]) - rise
            if reduced < lowest:
                best, lowest = sink, reduced
    return best, lowest


@leaf
def _roughly_reduced(tree: Tree, source: int, sink: int) -> np.int32:
    return np.int32(_arrival(tree, source, sink) - _present(tree, sink))


@leaf
def _arrival(tree: Tree, source: int, sink: int) -> np.int32:
    """The rough potential that the sink would have by this arc."""
    cost = tree.costs[cost_index(tree, source, sink)]
    return np.int32(tree.rough_potential[np.uint64(source)] + cost)  # or numba would widen it


@leaf
def _present(tree: Tree, sink: int) -> np.int32:
    return tree.rough_potential[np.uint64(tree.sources + sink)]  # type: ignore[no-any-return]
