"""A lower bound from a guess at the probe's potentials.

Stand a cone of slope 1 on each probe point, with its tip at any height. The probe's mass starts at
the tips, and on its way to another set it gains no more height than the distance that it moves. So
the mean height of the lowest cone over that set, less that of the tips, is a lower bound.
"""

from typing import Any, NamedTuple

import numpy as np

from heatprint.kernels.jit import inner, kernel, leaf
from heatprint.kernels.transport.branchless import add, prefetch

_EDGE = 1.5  # a point farther out is pulled in to here, which shortens its way to the probe
_STEPS = 6000  # to a unit: the longest way, added to a tip as high as the edge, still fits an int16
_STRETCH = np.hypot(7 / 8, 1 / 2)  # the most by which `_rough_length` is too long
_ROUNDING = 2.4  # in steps: of both points' places, and of a length


class Frame(NamedTuple):
    """In here, points are measured from this middle in this unit. The probe lies within 1 of it."""

    x: float
    y: float
    unit: float


@kernel
def framed(points: np.ndarray, weights: np.ndarray, frame: Frame) -> np.ndarray:
    """Three rows: x, y and each point's share of the mass."""
    rows = np.empty((3, len(points)), np.float32)
    flat, total, scale = points.reshape(-1), 0.0, 1 / frame.unit  # flat, so the loop vectorises
    for j in range(len(points)):
        total = add(total, weights[j])
    for j in range(len(points)):
        rows[0, j] = clipped((flat[2 * j] - frame.x) * scale)
        rows[1, j] = clipped((flat[2 * j + 1] - frame.y) * scale)
        rows[2, j] = weights[j] / total
    return rows


@kernel
def quick_bounds(
    probe: np.ndarray,
    frame: Frame,
    tips: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    goal: float,
) -> np.ndarray:
    """A bound for each set that `spans` marks out, from its row of `tips`. int16 fills most lanes.

    If that is not beyond the goal, each cone is let down until it touches one of the heights.
    """
    bounds = np.empty(len(spans), np.float64)
    cones = _in_steps(probe)
    for row in range(len(spans)):
        start, end, ahead = spans[row, 0], spans[row, 1], spans[min(row + 1, len(spans) - 1), 0]
        other = framed(points[start:end], weights[start:end], frame)
        places = _in_steps(other)
        for i in range(probe.shape[1]):
            cones[2, i] = _steps(clipped(tips[row, i]))
        for j in range(end - start):
            prefetch(points.ctypes.data + points.strides[0] * (ahead + j))
            prefetch(weights.ctypes.data + weights.strides[0] * (ahead + j))
            places[2, j] = -_lowest(cones, places[0, j], places[1, j])
        height = -mean_height(other, places[2])
        bounds[row] = _bound(height - mean_height(probe, cones[2]), frame)
        if bounds[row] <= goal:
            for i in range(probe.shape[1]):  # the same search, upside down
                cones[2, i] = -_lowest(places, cones[0, i], cones[1, i])
            bounds[row] = _bound(height - mean_height(probe, cones[2]), frame)
    return bounds


@leaf
def mean_height(rows: np.ndarray, heights: np.ndarray) -> float:
    total = 0.0
    for j in range(len(heights)):
        total = add(total, np.float64(rows[2, j]) * heights[j])
    return total


@leaf
def clipped(value: Any) -> np.float32:
    """To the edge of the frame. Never NaN."""
    near, edge = np.float32(value), np.float32(_EDGE)
    near = near if near < edge else edge
    return near if near > -edge else -edge


@inner
def _in_steps(rows: np.ndarray) -> np.ndarray:
    """Three rows: x, y and room for a height."""
    places = np.empty(rows.shape, np.int16)
    for j in range(rows.shape[1]):
        places[0, j], places[1, j] = _steps(rows[0, j]), _steps(rows[1, j])
    return places


@leaf
def _steps(value: np.float32) -> np.int16:
    return np.int16(np.int32(np.rint(value * np.float32(_STEPS))))


@leaf
def _bound(gain: float, frame: Frame) -> float:
    return float((gain / _STRETCH - _ROUNDING) / _STEPS * frame.unit)


@leaf
def _lowest(cones: np.ndarray, x: np.int16, y: np.int16) -> np.int16:
    least = np.int16(2**15 - 1)
    for i in range(cones.shape[1]):
        length = _rough_length(np.int16(cones[0, i] - x), np.int16(cones[1, i] - y))
        least = min(least, np.int16(cones[2, i] + length))
    return least


@leaf
def _rough_length(dx: np.int16, dy: np.int16) -> np.int16:
    """The longest projection on 12 directions, which is within 4%."""
    across, down = np.int16(abs(dx)), np.int16(abs(dy))
    long, short = max(across, down), min(across, down)
    return max(long, np.int16(np.int16(long - (long >> 3)) + (short >> 1)))
