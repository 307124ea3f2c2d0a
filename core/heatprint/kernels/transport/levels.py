"""A weighted set at every coarseness, and a plan's step from one level to the next finer."""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.tree import distance


class Pyramid(NamedTuple):
    """Level 0 is one point. Point k of a level stands for points 2k and 2k + 1 of the next."""

    points: np.ndarray
    masses: np.ndarray
    starts: np.ndarray  # level l is [starts[l + 1], starts[l]): the finest comes first


@inner
def empty_pyramid(count: int) -> Pyramid:
    depth = 0
    while 1 << depth < count:
        depth += 1
    starts = np.empty(depth + 2, np.int64)
    starts[depth + 1] = 0
    for level in range(depth, -1, -1):
        starts[level] = starts[level + 1] + count
        count = (count + 1) // 2
    return Pyramid(np.empty((starts[0], 2), np.float64), np.empty(starts[0], np.int64), starts)


@leaf
def merge(pyramid: Pyramid) -> None:
    """Fill the coarser levels from the finest."""
    points, masses, starts = pyramid
    for level in range(len(starts) - 2, 0, -1):
        merged = starts[level]
        for first in range(starts[level + 1], starts[level], 2):
            second = min(first + 1, starts[level] - 1)
            masses[merged] = masses[first] + (masses[second] if second > first else 0)
            share = masses[first] / masses[merged]
            for axis in range(2):
                step = points[first, axis] - points[second, axis]
                points[merged, axis] = points[second, axis] + share * step
            merged += 1


@leaf
def span_of(pyramid: Pyramid, level: int) -> slice:
    """Where a level lies. Past the finest level, it is the finest again."""
    level = min(level, len(pyramid.starts) - 2)
    return slice(pyramid.starts[level + 1], pyramid.starts[level])


@inner
def split(
    own: np.ndarray,
    other: np.ndarray,
    flows: np.ndarray,
    points: np.ndarray,
    masses: np.ndarray,
    other_points: np.ndarray,
) -> None:
    """Move one end of every arc down to the finer `points`, which adds an arc for each pair.

    The first point of a pair is filled from the arcs that prefer it most. One arc is shared
    between the two, and the rest go to the second, so the plan remains a tree.
    """
    pairs = (len(points) + 1) // 2
    arcs = pairs + len(other_points) - 1
    preference = np.empty(arcs, np.float64)
    following = np.empty(arcs + pairs, np.int64)  # a sorted list for each pair; heads come last
    for pair in range(pairs):
        following[arcs + pair] = -1
    for arc in range(arcs):
        first = 2 * np.int64(own[arc])
        own[arc] = min(first + 1, len(points) - 1)
        to_second = distance(points, own[arc], other_points, other[arc])
        preference[arc] = to_second - distance(points, first, other_points, other[arc])
        link = arcs + first // 2
        while following[link] >= 0 and preference[following[link]] > preference[arc]:
            link = following[link]
        following[arc], following[link] = following[link], arc
    for pair in range(len(points) // 2):
        room = masses[2 * pair]
        arc = following[arcs + pair]
        while flows[arc] < room:
            room -= flows[arc]
            own[arc] = 2 * pair
            arc = following[arc]
        flows[arc] -= room
        own[arcs + pair], other[arcs + pair], flows[arcs + pair] = 2 * pair, other[arc], room
