"""A weighted set at every coarseness, made by merging neighbours.

A level is an array of points, in order along the longer side of the box, whose diagonal is SPAN.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.branchless import DOUBLING, INDEX, LANES, choose, key
from heatprint.kernels.transport.tree import SPAN
from heatprint.kernels.transport.workspace import POINT, Record, Workspace, padded

_MOST_LEVELS = 64
_LAST_KEY = np.int32(2**31 - 1)


class Pyramid(NamedTuple):
    points: np.ndarray  # of all the levels, end to end, finest first
    starts: np.ndarray


class Box(NamedTuple):
    left: float
    top: float
    diagonal: float
    is_tall: bool


@leaf
def box_around(x: np.ndarray, x_weights: np.ndarray, y: np.ndarray, y_weights: np.ndarray) -> Box:
    left = top = np.inf
    right = bottom = -np.inf
    for points, weights in ((x, x_weights), (y, y_weights)):
        for k in range(len(points)):
            if weights[k] > 0:
                left, right = _widened(left, right, points[k, 0])
                top, bottom = _widened(top, bottom, points[k, 1])
    width, height = right - left, bottom - top
    return Box(left, top, np.hypot(width, height) or 1.0, height > width)


@leaf
def _widened(low: float, high: float, value: float) -> tuple[float, float]:
    return choose(value < low, value, low), choose(value > high, value, high)


@inner
def empty_pyramid(count: int) -> Pyramid:
    room = 4 * count + _MOST_LEVELS  # each level is nearly a third smaller, at least
    return Pyramid(np.empty(room, POINT), np.empty(_MOST_LEVELS, np.int64))


@leaf
def level_at(pyramid: Pyramid, height: int) -> slice:
    return slice(pyramid.starts[height], pyramid.starts[height + 1])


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
    """The points that have any weight, each with a grain or more. Returns their number."""
    keys, count, total = work.rough, 0, 0.0
    for index in range(len(points)):
        if weights[index] > 0:
            along = points[index, 1] - box.top if box.is_tall else points[index, 0] - box.left
            keys[count] = int(along / box.diagonal * 0xFFFF) * (INDEX + 1) + index
            count += 1
    _sort(keys, count, work.order)
    pyramid.starts[0], pyramid.starts[1] = 0, count
    for k in range(count):
        total += weights[work.order[k]]
    given, running = 0, 0.0
    for k in range(count):  # divided first, since SPAN over a tiny box overflows
        point = pyramid.points[k]
        point.first = index = work.order[k]
        point.x = (points[index, 0] - box.left) / box.diagonal * SPAN
        point.y = (points[index, 1] - box.top) / box.diagonal * SPAN
        running += weights[index]
        due = int(running / total * (grains - count)) + k + 1
        point.mass, given = (due - given) * grain, due
    return count


@leaf
def _sort(keys: np.ndarray, count: int, order: np.ndarray) -> None:
    """Sorts by counting the lower keys, which vectorises and costs little beside a cost matrix."""
    for k in range(LANES):
        keys[count + k] = _LAST_KEY
    for own in range(count):
        rank = np.int32(0)
        for k in range(padded(count)):
            rank = np.int32(rank + (keys[k] < keys[own]))
        order[rank] = keys[own] & INDEX


@leaf
def stack(pyramid: Pyramid, work: Workspace) -> int:
    """Add coarser levels until one is a single point. Returns its height."""
    height, starts = 0, pyramid.starts
    while starts[height + 1] - starts[height] > 1:
        finer = pyramid.points[level_at(pyramid, height)]
        height += 1
        made = _pair_up(finer, pyramid.points[starts[height] :], work.across, work.down)
        starts[height + 1] = starts[height] + made
    return height


@leaf
def _pair_up(finer: np.ndarray, merged: np.ndarray, across: np.ndarray, down: np.ndarray) -> int:
    """Sweep along the points, merging each with the nearest free one among the next few.

    A wide pair costs many pivots later, so a point far from any partner stays alone; but never
    two in a row, so that each level is nearly a third smaller, at least. Returns the number made.
    """
    count = len(finer)
    reach = LANES * min(1 + int(np.sqrt(count) / 12), 3)
    for k in range(count):
        across[k], down[k] = finer[k].x, finer[k].y
    for k in range(reach):
        across[np.uint64(count + k)] = down[np.uint64(count + k)] = np.inf
    made, usual, alone = 0, 0, True
    first = taken = 0  # bit k of `taken` is for the point k after the first
    while first < count:
        nearest = key(np.inf, 0)
        for start in range(1, reach, LANES):
            free = _nearest_free(across, down, first, start, np.int32(taken >> start))
            nearest = min(nearest, free)
        alone = not alone and nearest > usual + DOUBLING
        usual += min(nearest - usual, 4 * DOUBLING) // 4 if made else nearest
        ahead = (nearest & INDEX) * (not alone)
        _merge(finer, np.uint32(first), np.uint32(first + ahead), merged[made])
        made += 1
        taken |= 1 | 1 << ahead
        passed = trailing_zeros(~taken)
        first, taken = first + passed, taken >> passed
    return made


@leaf
def _nearest_free(
    across: np.ndarray, down: np.ndarray, first: int, start: int, taken: np.int32
) -> np.int32:
    """Its key, whose index says how far it is after the first."""
    x, y = across[np.uint64(first)], down[np.uint64(first)]
    nearest = _LAST_KEY
    for lane in range(LANES):
        other = np.uint64(first + start + lane)
        dx, dy = across[other] - x, down[other] - y
        found = key(dx * dx + dy * dy, start + lane)
        nearest = min(nearest, _LAST_KEY if np.int32(taken & 1 << lane) else found)
    return nearest


@leaf
def _merge(finer: np.ndarray, first: np.uint32, second: np.uint32, merged: Record) -> None:
    a, b = finer[first], finer[second]
    merged.first, merged.second = first, second
    merged.mass = a.mass + b.mass * (second != first)
    share = a.mass / merged.mass
    merged.x, merged.y = b.x + share * (a.x - b.x), b.y + share * (a.y - b.y)
