"""A plan's step from one level to the next finer."""

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import choose
from heatprint.kernels.transport.workspace import Record, Workspace, squared_distance


@leaf
def refine(
    arcs: np.ndarray,
    end: int,
    pairs: np.ndarray,
    finer: np.ndarray,
    others: np.ndarray,
    work: Workspace,
) -> None:
    """Move one end of every arc down from `pairs` to the finer level, adding an arc for each pair.

    The first point of a pair is filled from the arcs that prefer it most. One arc is shared
    between the two, and the rest go to the second, so the plan remains a tree.
    """
    own, other = np.uint64(end), np.uint64(1 - end)
    added = count = len(pairs) + len(others) - 1
    rooms, scales, buckets, starts = work.wide, work.across, work.rough, work.counts
    for k in range(len(pairs)):
        first, second = pairs[k].first, pairs[k].second
        rooms[k] = finer[first].mass * (first != second)
        width = _rough_distance(finer[first], finer[second]) + np.float32(1)
        scales[k] = np.float32(count / 2) / width
    for k in range(count + 1):
        starts[k] = 0
    for k in range(count):  # a rough order of preference will do, so it is a counting sort
        at, target = arcs[k].ends[own], others[arcs[k].ends[other]]
        a, b = finer[pairs[at].first], finer[pairs[at].second]
        loss = _rough_distance(a, target) - _rough_distance(b, target)
        buckets[k] = bucket = min(np.uint32(int(loss * scales[at]) + count // 2), np.uint32(count))
        starts[bucket] += 1
    total = 0
    for k in range(count + 1):
        total, starts[k] = total + starts[k], total
    for k in range(count):
        bucket = np.uint32(buckets[k])
        work.order[starts[bucket]] = k
        starts[bucket] += 1
    for k in range(count):
        arc, rest = arcs[work.order[k]], arcs[np.uint64(added)]
        at, flow = arc.ends[own], arc.flow
        first, second, room = pairs[at].first, pairs[at].second, rooms[at]
        fits = flow < room
        arc.ends[own], arc.flow = choose(fits, first, second), choose(fits, flow, flow - room)
        rooms[at] = max(room - flow, 0)
        rest.ends[own], rest.ends[other], rest.flow = first, arc.ends[other], room
        added += (flow >= room) & (room > 0)  # the rest is kept only if the arc is shared


@leaf
def _rough_distance(a: Record, b: Record) -> np.float32:
    return np.sqrt(np.float32(squared_distance(a, b)))  # type: ignore[no-any-return]
