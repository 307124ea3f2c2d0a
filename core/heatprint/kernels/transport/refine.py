"""A plan's step from one level to the next finer."""

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import choose
from heatprint.kernels.transport.pyramid import Level
from heatprint.kernels.transport.tree import distance
from heatprint.kernels.transport.workspace import Workspace


@leaf
def refine(
    own: np.ndarray,
    other: np.ndarray,
    flows: np.ndarray,
    children: np.ndarray,
    finer: Level,
    other_points: np.ndarray,
    work: Workspace,
) -> None:
    """Move one end of every arc down to the finer level, which adds an arc for each pair.

    The first point of a pair is filled from the arcs that prefer it most. One arc is shared
    between the two, and the rest go to the second, so the plan remains a tree.
    """
    added = arcs = len(children) + len(other_points) - 1
    rooms = work.wide
    for pair in range(len(children)):
        first, second = children[pair, 0], children[pair, 1]
        rooms[pair] = finer.masses[first] * (first != second)
    order = work.indices[0, :arcs]
    _sort_by_preference(order, own, other, children, finer.points, other_points, work)
    for arc in order:
        pair, flow = own[arc], flows[arc]
        first, second, room = children[pair, 0], children[pair, 1], rooms[pair]
        fits, shared = flow < room, (flow >= room) & (room > 0)
        own[arc], flows[arc] = choose(fits, first, second), flow - room * (not fits)
        rooms[pair] = max(room - flow, 0)
        own[added], other[added], flows[added] = first, other[arc], room  # kept only if shared
        added += shared


@leaf
def _sort_by_preference(
    order: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    children: np.ndarray,
    points: np.ndarray,
    other_points: np.ndarray,
    work: Workspace,
) -> None:
    """Arcs that gain most from their pair's first point come first. A rough order will do."""
    arcs, scales, buckets, starts = len(order), work.reals, work.indices[1], work.indices[2]
    for pair in range(len(children)):
        scales[pair] = 0.5 / (distance(points, children[pair, 0], points, children[pair, 1]) + 1)
    for k in range(arcs + 1):
        starts[k] = 0
    for arc in range(arcs):
        to_first = distance(points, children[own[arc], 0], other_points, other[arc])
        to_second = distance(points, children[own[arc], 1], other_points, other[arc])
        loss = (to_first - to_second) * scales[own[arc]] + 0.5  # between 0 and 1
        buckets[arc] = bucket = np.uint32(min(int(loss * arcs), arcs))
        starts[bucket] += 1
    total = 0
    for k in range(arcs + 1):
        total, starts[k] = total + starts[k], total
    for arc in range(arcs):
        order[starts[buckets[arc]]] = arc
        starts[buckets[arc]] += 1
