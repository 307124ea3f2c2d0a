"""A weighted set at every coarseness, made by merging neighbours."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.branchless import DOUBLING, INDEX, key
from heatprint.kernels.transport.tree import SPAN
from heatprint.kernels.transport.workspace import Workspace

_LANES = 16
_MOST_LEVELS = 64


class Level(NamedTuple):
    points: np.ndarray  # in order along the longer side of the box, whose diagonal is SPAN
    masses: np.ndarray
    children: np.ndarray  # (n, 2) points of the finer level; the same one twice if it stayed alone


class Pyramid(NamedTuple):
    levels: Level  # all of them, end to end, finest first
    starts: np.ndarray


class Box(NamedTuple):
    left: float
    top: float
    diagonal: float
    long_axis: int


@leaf
def box_around(x: np.ndarray, x_weights: np.ndarray, y: np.ndarray, y_weights: np.ndarray) -> Box:
    left = top = np.inf
    right = bottom = -np.inf
    for points, weights in ((x, x_weights), (y, y_weights)):
        for k in range(len(points)):
            if weights[k] > 0:
                left, right = min(left, points[k, 0]), max(right, points[k, 0])
                top, bottom = min(top, points[k, 1]), max(bottom, points[k, 1])
    width, height = right - left, bottom - top
    return Box(left, top, np.hypot(width, height) or 1.0, int(height > width))


@inner
def empty_pyramid(count: int) -> Pyramid:
    room = 4 * count + _MOST_LEVELS  # each level is nearly a third smaller, at least
    levels = Level(np.empty((room, 2)), np.empty(room, np.int64), np.empty((room, 2), np.uint32))
    return Pyramid(levels, np.empty(_MOST_LEVELS, np.int64))


@leaf
def level_at(pyramid: Pyramid, height: int) -> Level:
    start, end = pyramid.starts[height], pyramid.starts[height + 1]
    points, masses, children = pyramid.levels
    return Level(points[start:end], masses[start:end], children[start:end])


@leaf
def lay_finest(
    pyramid: Pyramid,
    points: np.ndarray,
    weights: np.ndarray,
    box: Box,
    grains: int,
    grain: int,
    work: Workspace,
) -> int:
    """The points that have any weight, each with a grain or more. Children are their indices."""
    count = _sweep_order(points, weights, box, work.rough, work.indices[0])
    order, level = work.indices[0, :count], pyramid.levels
    pyramid.starts[0], pyramid.starts[1] = 0, count
    total = running = 0.0
    for index in order:
        total += weights[index]
    given = 0
    for k, index in enumerate(order):  # divided first, since SPAN over a tiny box overflows
        level.points[k, 0] = (points[index, 0] - box.left) / box.diagonal * SPAN
        level.points[k, 1] = (points[index, 1] - box.top) / box.diagonal * SPAN
        level.children[k, 0] = index
        running += weights[index]
        due = int(running / total * (grains - count)) + k + 1
        level.masses[k] = (due - given) * grain
        given = due
    return count


@leaf
def _sweep_order(
    points: np.ndarray, weights: np.ndarray, box: Box, keys: np.ndarray, order: np.ndarray
) -> int:
    """Sorts by counting the lower keys, which vectorises and costs little beside a cost matrix."""
    start = box.top if box.long_axis else box.left
    count = 0
    for index in range(len(points)):
        if weights[index] > 0:
            along = (points[index, box.long_axis] - start) / box.diagonal
            keys[count] = int(along * 0xFFFF) * (INDEX + 1) + index
            count += 1
    for own in keys[:count]:
        rank = np.int32(0)
        for k in range(count):
            rank = np.int32(rank + (keys[k] < own))
        order[rank] = own & INDEX
    return count


@leaf
def stack(pyramid: Pyramid, work: Workspace) -> int:
    """Add coarser levels until one is a single point. Returns its height."""
    height, starts = 0, pyramid.starts
    while starts[height + 1] - starts[height] > 1:
        finer = level_at(pyramid, height)
        height += 1
        made = _pair_up(finer.points, pyramid.levels.children[starts[height] :], work.lanes)
        starts[height + 1] = starts[height] + made
        _merge(finer, level_at(pyramid, height))
    return height


@leaf
def _merge(finer: Level, merged: Level) -> None:
    points, masses, children = finer.points, finer.masses, merged.children
    for k in range(len(children)):
        first, second = children[k, 0], children[k, 1]
        merged.masses[k] = masses[first] + (masses[second] if second != first else 0)
        share = masses[first] / merged.masses[k]
        for axis in range(2):
            step = points[first, axis] - points[second, axis]
            merged.points[k, axis] = points[second, axis] + share * step


@leaf
def _pair_up(points: np.ndarray, pairs: np.ndarray, lanes: np.ndarray) -> int:
    """Sweep along the points, pairing each with the nearest free one among the next few.

    A wide pair costs many pivots later, so a point far from any partner stays alone; but never
    two in a row, so that each level is nearly a third smaller, at least. Returns the number made.
    """
    count = len(points)
    reach = _LANES * min(1 + int(np.sqrt(count) / 12), 3)
    for k in range(count):
        lanes[0, k], lanes[1, k] = points[k, 0], points[k, 1]
    for k in range(count, count + reach):
        lanes[0, k] = lanes[1, k] = np.inf
    made, usual, alone = 0, 0, True
    first = taken = 0  # bit k of `taken` is for the point k after the first
    while first < count:
        nearest = key(np.inf, 0)
        for start in range(1, reach, _LANES):
            nearest = min(nearest, _nearest_free(lanes, first, start, np.int32(taken >> start)))
        alone = not alone and nearest > usual + DOUBLING
        usual += min(nearest - usual, 4 * DOUBLING) // 4 if made else nearest
        ahead = (nearest & INDEX) * (not alone)
        pairs[made, 0], pairs[made, 1] = first, first + ahead
        made += 1
        taken |= 1 | 1 << ahead
        passed = trailing_zeros(~taken)
        first, taken = first + passed, taken >> passed
    return made


@leaf
def _nearest_free(lanes: np.ndarray, first: int, start: int, taken: np.int32) -> np.int32:
    """Its key, whose index says how far it is after the first."""
    x, y = lanes[0, np.uint64(first)], lanes[1, np.uint64(first)]
    nearest = none = np.int32(2**31 - 1)
    for lane in range(_LANES):
        other = np.uint64(first + start + lane)
        dx, dy = lanes[0, other] - x, lanes[1, other] - y
        found = key(dx * dx + dy * dy, start + lane)
        nearest = min(nearest, none if np.int32(taken & 1 << lane) else found)
    return nearest
