"""A weighted set at every coarseness, made by merging neighbours."""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.branchless import DOUBLING, INDEX, key
from heatprint.kernels.transport.tree import SPAN


class Level(NamedTuple):
    points: np.ndarray  # in order along the longer side of the box, whose diagonal is SPAN
    masses: np.ndarray
    children: np.ndarray  # (n, 2) points of the finer level; the same one twice if it stayed alone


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
def finest(points: np.ndarray, weights: np.ndarray, box: Box, grains: int, grain: int) -> Level:
    """The points that have any weight, each with a grain or more. Children are their indices."""
    order = _sweep_order(points, weights, box)
    count = len(order)
    level = Level(np.empty((count, 2)), np.empty(count, np.int64), np.empty((count, 2), np.uint32))
    total = running = 0.0
    for index in order:
        total += weights[index]
    given = 0
    for k, index in enumerate(order):
        level.points[k, 0] = (points[index, 0] - box.left) / box.diagonal * SPAN
        level.points[k, 1] = (points[index, 1] - box.top) / box.diagonal * SPAN
        level.children[k, 0] = index
        running += weights[index]
        due = int(running / total * (grains - count)) + k + 1
        level.masses[k] = (due - given) * grain
        given = due
    return level


@inner
def _sweep_order(points: np.ndarray, weights: np.ndarray, box: Box) -> np.ndarray:
    """Sorts by counting the lower keys, which vectorises and costs little beside a cost matrix."""
    keys = np.empty(len(points), np.int32)
    start = box.top if box.long_axis else box.left
    count = 0
    for index in range(len(points)):
        if weights[index] > 0:
            along = (points[index, box.long_axis] - start) / box.diagonal
            keys[count] = int(along * 0xFFFF) * (INDEX + 1) + index
            count += 1
    order = np.empty(count, np.uint32)
    for own in keys[:count]:
        rank = np.int32(0)
        for k in range(count):
            rank = np.int32(rank + (keys[k] < own))
        order[rank] = own & INDEX
    return order


@inner
def coarser(level: Level) -> Level:
    points, masses, _ = level
    children = _pairs(points)
    merged = Level(np.empty((len(children), 2)), np.empty(len(children), np.int64), children)
    for k in range(len(children)):
        first, second = children[k, 0], children[k, 1]
        merged.masses[k] = masses[first] + (masses[second] if second != first else 0)
        share = masses[first] / merged.masses[k]
        for axis in range(2):
            step = points[first, axis] - points[second, axis]
            merged.points[k, axis] = points[second, axis] + share * step
    return merged


@inner
def _pairs(points: np.ndarray) -> np.ndarray:
    """Sweep along the points, pairing each with the nearest free one among the next few.

    A wide pair costs many pivots later, so a point far from any partner stays alone; but never
    two in a row, so that each level is a third smaller at least.
    """
    count = len(points)
    reach = 16 * (1 + int(np.sqrt(count) / 12))
    free = np.empty((2, count + reach), np.float32)  # x is infinite for a point that is taken
    for k in range(count):
        free[0, k], free[1, k] = points[k, 0], points[k, 1]
    for k in range(count, count + reach):
        free[0, k] = free[1, k] = np.inf
    pairs = np.empty((count, 2), np.uint32)
    made, usual, alone = 0, 0, True
    for first in range(count):
        if free[0, first] == np.inf:
            continue
        nearest = key(np.inf, first)
        for step in range(reach):
            other = np.uint64(first + 1 + step)
            dx, dy = free[0, other] - free[0, first], free[1, other] - free[1, first]
            nearest = min(nearest, key(dx * dx + dy * dy, other))
        alone = not alone and nearest > usual + DOUBLING
        usual += min(nearest - usual, 4 * DOUBLING) // 4 if made else nearest
        second = first if alone else nearest & INDEX
        pairs[made, 0], pairs[made, 1] = first, second
        free[0, second] = np.inf
        made += 1
    return pairs[:made]
