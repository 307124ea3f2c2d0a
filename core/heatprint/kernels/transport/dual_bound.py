"""A lower bound on the distance, from the dual of the transport problem.

Give each point x of the probe any number u(x), its potential. Give each point y of the other set
the potential v(y), the least of u(x) + |x - y| over all x; this is called the c-transform of u.
Then v(y) - u(x) never exceeds |x - y|, so whatever the plan, its cost is at least the mean of v
less the mean of u. The better the guess at u, the closer that bound is to the distance.
"""

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.branchless import add, prefetch
from heatprint.kernels.transport.frame import STEPS, STRETCH, Frame, in_steps, rough_length
from heatprint.kernels.transport.vicinity import Vicinity, c_transform_floor, fill_bytes

_ROUNDING = 2.4  # in steps: of both points' places, and of a length


@kernel
def quick_bounds(
    probe: Vicinity,
    shares: np.ndarray,
    frame: Frame,
    potentials: np.ndarray,
    bias: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    goal: float,
) -> np.ndarray:
    """A bound for each set that `spans` marks out, from its row of `potentials` plus `bias`.

    A bound that is not beyond the goal gets a second c-transform, back onto the probe. That can
    only lower the probe's potentials, and so only raise the bound. All of it is done in int16,
    which puts the most numbers into one vector instruction.
    """
    most, flat, scale = 0, points.reshape(-1), 1 / frame.unit
    for row in range(len(spans)):
        most = max(most, spans[row, 1] - spans[row, 0])
    bounds, coarse = np.empty(len(spans), np.float64), np.empty(len(shares), np.uint8)
    own, others = np.empty(len(shares), np.int16), np.empty(most, np.int16)
    across, down = np.empty(most, np.int16), np.empty(most, np.int16)
    offsets = np.empty((2, most), np.float32)
    for row in range(len(spans)):
        start, end, ahead = spans[row, 0], spans[row, 1], spans[min(row + 1, len(spans) - 1), 0]
        for i in range(len(own)):
            own[i] = in_steps(potentials[row, i] + bias[i])
        lowest = fill_bytes(coarse, own)
        places = flat[2 * start : 2 * end]
        for j in range(end - start):  # apart from the next loop, whose vectors hold twice as many
            offsets[0, j] = (places[2 * j] - frame.x) * scale
            offsets[1, j] = (places[2 * j + 1] - frame.y) * scale
        for j in range(end - start):
            across[j], down[j] = in_steps(offsets[0, j]), in_steps(offsets[1, j])
        for j in range(0, end - start, 4):  # a cache line holds four points
            prefetch(points.ctypes.data + 16 * (ahead + j))
            prefetch(weights.ctypes.data + 8 * (ahead + j))
        for j in range(end - start):
            others[j] = c_transform_floor(probe, own, coarse, lowest, across[j], down[j])
        others_mean = _mean(others, weights[start:end])
        bounds[row] = _bound(others_mean - _mean(own, shares), frame)
        if bounds[row] <= goal:
            for i in range(len(own)):
                own[i] = _back(across, down, others[: end - start], probe.across[i], probe.down[i])
            bounds[row] = _bound(others_mean - _mean(own, shares), frame)
    return bounds


@leaf
def _mean(potentials: np.ndarray, weights: np.ndarray) -> float:
    total = weighted = 0.0
    for j in range(len(weights)):
        total, weighted = add(total, weights[j]), add(weighted, weights[j] * potentials[j])
    return weighted / total


@leaf
def _bound(gain: float, frame: Frame) -> float:
    return float((gain / STRETCH - _ROUNDING) / STEPS * frame.unit)


@leaf
def _back(
    across: np.ndarray, down: np.ndarray, potentials: np.ndarray, x: np.int16, y: np.int16
) -> np.int16:
    """The most, over the other set, by which a point's potential exceeds its distance to (x, y)."""
    most = np.int16(-(2**15))
    for j in range(len(potentials)):
        length = rough_length(np.int16(across[j] - x), np.int16(down[j] - y))
        most = max(most, np.int16(potentials[j] - length))
    return most
