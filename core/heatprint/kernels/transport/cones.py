"""Lower bounds from a guess at the probe's potentials.

Stand a cone of slope 1 on each probe point, with its tip at any height. The probe's mass starts at
the tips, and on its way to another set it gains no more height than the distance that it moves. So
the mean height of the lowest cone over that set, less that of the tips, is a lower bound.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import kernel, leaf

_ROUNDING = 1e-5  # of the largest number in a sum of a few float32
_ASCENTS = 16
_OVERSHOOT = 1.02
_MOMENTUM = np.float32(0.5)


class Frame(NamedTuple):
    """Points are float32 in here, measured from the probe's middle in units of its size."""

    x: float
    y: float
    unit: float


@kernel
def quick_bounds(
    probe: np.ndarray,
    frame: Frame,
    tips: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
) -> np.ndarray:
    """One bound for each row of `tips` and of `spans`, which says where its set lies."""
    bounds = np.empty(len(spans), np.float64)
    for k in range(len(spans)):
        start, end = spans[k, 0], spans[k, 1]
        other = framed(points[start:end], weights[start:end], frame)
        heights = np.empty(other.shape[1], np.float32)
        _rough_heights(probe, tips[k], other, heights)
        bounds[k] = (_mean(other, heights, -1) - _mean(probe, tips[k], 1)) * frame.unit
    return bounds


@kernel
def surely_beyond(
    probe: np.ndarray,
    frame: Frame,
    tips: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    limit: float,
) -> bool:
    """Move the tips, by subgradient ascent, until the bound passes the limit; or give up."""
    if limit == np.inf:
        return False
    other, goal = framed(points, weights, frame), limit / frame.unit
    count, places = probe.shape[1], other.shape[1]
    lengths = np.empty((count, places), np.float32)
    heights, lowest = np.empty(places, np.float32), np.empty(places, np.uint32)
    excess, rise = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        x, y, excess[i] = probe[0, i], probe[1, i], 0
        for j in range(places):
            dx, dy = other[0, j] - x, other[1, j] - y
            lengths[i, j] = np.sqrt(dx * dx + dy * dy)
    for _ in range(_ASCENTS):
        _lowest_cones(lengths, tips, heights, lowest)
        bound = _mean(other, heights, -1) - _mean(probe, tips, 1)
        if bound > goal:
            return True
        for i in range(count):
            excess[i] = _MOMENTUM * excess[i] - probe[2, i]
        for j in range(places):
            excess[lowest[j]] += other[2, j]
        step = np.float32((_OVERSHOOT * goal - bound) / _smoothed(probe, excess, rise))
        for i in range(count):
            tips[i] += step * rise[i]
    return False


@kernel
def framed(points: np.ndarray, weights: np.ndarray, frame: Frame) -> np.ndarray:
    """Three rows: x, y and each point's share of the mass."""
    rows = np.empty((3, len(points)), np.float32)
    total, scale = 0.0, 1 / frame.unit
    for weight in weights:
        total += weight
    for j in range(len(points)):
        rows[0, j], rows[1, j] = (points[j, 0] - frame.x) * scale, (points[j, 1] - frame.y) * scale
        rows[2, j] = weights[j] / total
    return rows


@leaf
def _rough_heights(
    probe: np.ndarray, tips: np.ndarray, other: np.ndarray, heights: np.ndarray
) -> None:
    for j in range(len(heights)):
        heights[j] = np.inf
    for first in range(0, len(tips), 4):  # four cones for each load and store of a height
        a, b = _cone(probe, tips, first), _cone(probe, tips, first + 1)
        c, d = _cone(probe, tips, first + 2), _cone(probe, tips, first + 3)
        for j in range(len(heights)):
            least = heights[j]
            for x, y, tip in (a, b, c, d):
                height = tip + _short_length(other[0, j] - x, other[1, j] - y)
                least = height if height < least else least
            heights[j] = least


@leaf
def _cone(probe: np.ndarray, tips: np.ndarray, i: int) -> tuple[np.float32, np.float32, np.float32]:
    i = min(i, len(tips) - 1)
    return probe[0, i], probe[1, i], tips[i]


@leaf
def _short_length(dx: np.float32, dy: np.float32) -> np.float32:
    """Never too long, and at most 6% short: halving a float's bits halves its exponent."""
    bits = np.float32(dx * dx + dy * dy).view(np.int32)
    return np.int32((bits >> 1) + 0x1FB5_04F0).view(np.float32)


@leaf
def _mean(rows: np.ndarray, heights: np.ndarray, caution: int) -> float:
    """Raised (1) or lowered (-1) by all that rounding could have done. It may be NaN."""
    total = size = 0.0
    for j in range(len(heights)):
        total += rows[2, j] * heights[j]
        size += rows[2, j] * (abs(heights[j]) + abs(rows[0, j]) + abs(rows[1, j]))
    return total + caution * _ROUNDING * (size + 1)


@leaf
def _lowest_cones(
    lengths: np.ndarray, tips: np.ndarray, heights: np.ndarray, lowest: np.ndarray
) -> None:
    for j in range(len(heights)):
        heights[j], lowest[j] = np.inf, 0
    for first in range(0, len(tips), 4):
        for j in range(len(heights)):
            least, cone = heights[j], lowest[j]
            for k in range(4):
                i = np.uint32(min(first + k, len(tips) - 1))
                height = tips[i] + lengths[i, j]
                least, cone = (height, i) if height < least else (least, cone)
            heights[j], lowest[j] = least, cone


@leaf
def _smoothed(probe: np.ndarray, excess: np.ndarray, rise: np.ndarray) -> float:
    """A cone that covers too much should rise with its neighbours. Returns the bound's slope."""
    for i in range(len(rise)):
        rise[i] = 0
    for k in range(len(rise)):
        x, y, share = probe[0, k], probe[1, k], excess[k]
        for i in range(len(rise)):
            dx, dy = probe[0, i] - x, probe[1, i] - y
            rise[i] -= share * (abs(dx) + abs(dy))
    slope = 1e-30
    for i in range(len(rise)):
        slope += excess[i] * rise[i]
    return slope
