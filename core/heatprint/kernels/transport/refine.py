"""A plan's step from one level to the next finer."""

import numpy as np

from heatprint.kernels.jit import inner
from heatprint.kernels.transport.pyramid import Level
from heatprint.kernels.transport.tree import distance


@inner
def refine(
    own: np.ndarray,
    other: np.ndarray,
    flows: np.ndarray,
    children: np.ndarray,
    finer: Level,
    other_points: np.ndarray,
) -> None:
    """Move one end of every arc down to the finer level, which adds an arc for each pair.

    The first point of a pair is filled from the arcs that prefer it most. One arc is shared
    between the two, and the rest go to the second, so the plan remains a tree.
    """
    arcs = len(children) + len(other_points) - 1
    preference = np.empty(arcs + 1, np.float64)
    preference[arcs] = -np.inf  # ends every list
    following = np.empty(arcs + len(children), np.uint32)  # a list for each pair; heads come last
    for pair in range(len(children)):
        following[arcs + pair] = arcs
    for arc in range(arcs):
        to_first = distance(finer.points, children[own[arc], 0], other_points, other[arc])
        to_second = distance(finer.points, children[own[arc], 1], other_points, other[arc])
        preference[arc] = to_second - to_first
    for arc in range(arcs):
        link = np.uint32(arcs + own[arc])
        own[arc] = children[own[arc], 1]
        while preference[following[link]] > preference[arc]:
            link = following[link]
        following[arc], following[link] = following[link], arc
    added = arcs
    for pair in range(len(children)):
        first = children[pair, 0]
        if first == children[pair, 1]:
            continue
        room = finer.masses[first]
        arc = following[arcs + pair]
        while flows[arc] < room:
            room -= flows[arc]
            own[arc] = first
            arc = following[arc]
        flows[arc] -= room
        own[added], other[added], flows[added] = first, other[arc], room
        added += 1
