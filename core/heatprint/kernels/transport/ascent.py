"""The bound of `dual_bound`, made nearly exact by subgradient ascent on the potentials.

The c-transform assigns each point of the other set to one point of the probe, its source. A source
that is assigned more mass than it holds has too low a potential, so that excess is the subgradient.
Each step is sized to reach a little above the best bound so far (Polyak's rule).

Potentials are int32 whose lowest bits hold their source's index, so that one vectorised minimum
finds both.
"""

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.branchless import add
from heatprint.kernels.transport.dual_potentials import center
from heatprint.kernels.transport.frame import Frame, clipped, framed

_SCALE = 2.0**28  # the longest way in a frame, added to the largest potential, is below 8
_ROUNDING = 1e-5  # of the frame's unit, for all that is done in float32
_ASCENTS = 18
_MOMENTUM = np.float32(0.5)
_FIRST_AIM = 0.28  # the first step aims at this share above the best bound
_AIM_DECAY = 0.82  # each later step aims at this much of the share before
_OVERSHOOT = 1.06  # and never at more than this times the goal
_LEARNING = np.float32(0.05)  # the share of each step that goes into the bias


@kernel
def separations(probe: np.ndarray) -> np.ndarray:
    """Roots of the distances between its points. With these, ascents take the fewest steps."""
    count = probe.shape[1]
    apart = np.empty((count, count), np.float32)
    for k in range(count):
        for i in range(count):
            apart[k, i] = np.sqrt(_length(probe, i, probe[0, k], probe[1, k]))
    return apart


@kernel
def ascend(
    probe: np.ndarray,
    frame: Frame,
    apart: np.ndarray,
    bias: np.ndarray,
    potentials: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    known: float,
    goal: float,
) -> float:
    """Raise the known bound by subgradient steps, until it is beyond the goal or they run out.

    Guesses for one probe tend to be wrong alike. So `bias` is added to the potentials, and it
    learns a little from each step.
    """
    other, count = framed(points, weights, frame), len(potentials)
    index_bits = np.int32(1)  # the bits that hold a probe point's index
    while index_bits < count - 1:
        index_bits = np.int32(2 * index_bits + 1)
    lengths = np.empty((len(points), count), np.int32)
    _fill_lengths(lengths, probe, other, index_bits)
    keys, lowest = np.empty(count, np.int32), np.empty(len(points), np.int32)
    excess, rise = np.empty(count, np.float32), np.empty(count, np.float32)
    best, margin = max(known, 0.0), _FIRST_AIM
    for i in range(count):
        excess[i], potentials[i] = 0, potentials[i] + bias[i]
    for _ in range(_ASCENTS):
        _find_lowest(lowest, lengths, potentials, keys, index_bits)
        gain = _mean_potential(other, lowest) - _mean_potential(probe, keys)
        bound = (gain / _SCALE - _ROUNDING) * frame.unit
        best = max(best, bound)
        if best > goal:
            break
        for i in range(count):
            excess[i] = _MOMENTUM * excess[i] - probe[2, i]
        for j in range(len(lowest)):
            excess[np.uint32(lowest[j] & index_bits)] += other[2, j]
        aim = min(best * (1 + margin), _OVERSHOOT * goal)
        step = np.float32((aim - bound) / frame.unit / _smoothed(apart, excess, rise))
        for i in range(count):
            potentials[i] += step * rise[i]
            bias[i] += _LEARNING * clipped(step * rise[i])
        margin *= _AIM_DECAY
    center(bias)
    return best


@leaf
def _fill_lengths(
    lengths: np.ndarray, probe: np.ndarray, other: np.ndarray, index_bits: np.int32
) -> None:
    for j in range(len(lengths)):
        x, y = other[0, j], other[1, j]
        for i in range(probe.shape[1]):
            lengths[j, i] = np.int32(_length(probe, i, x, y) * np.float32(_SCALE)) & ~index_bits


@leaf
def _find_lowest(
    lowest: np.ndarray,
    lengths: np.ndarray,
    potentials: np.ndarray,
    keys: np.ndarray,
    index_bits: np.int32,
) -> None:
    """The c-transform at each point, and its source. `keys` gets the probe's potentials."""
    for i in range(len(potentials)):
        keys[i] = np.int32(clipped(potentials[i]) * np.float32(_SCALE)) & ~index_bits | i
    for j in range(0, len(lowest), 2):  # two at a time, which share the loads and the loop's steps
        k = min(j + 1, len(lowest) - 1)
        least = next_least = np.int32(2**31 - 1)
        for i in range(len(potentials)):
            least = min(least, np.int32(keys[i] + lengths[j, i]))
            next_least = min(next_least, np.int32(keys[i] + lengths[k, i]))
        lowest[j], lowest[k] = least, next_least


@leaf
def _mean_potential(rows: np.ndarray, potentials: np.ndarray) -> float:
    total = 0.0
    for j in range(len(potentials)):
        total = add(total, np.float64(rows[2, j]) * potentials[j])
    return total


@leaf
def _length(probe: np.ndarray, i: int, x: np.float32, y: np.float32) -> np.float32:
    dx, dy = probe[0, i] - x, probe[1, i] - y
    return np.sqrt(dx * dx + dy * dy)  # type: ignore[no-any-return]


@leaf
def _smoothed(apart: np.ndarray, excess: np.ndarray, rise: np.ndarray) -> float:
    """Spread each source's excess over its neighbours, as `rise`. Returns the bound's slope."""
    for i in range(len(rise)):
        rise[i] = 0
    for k in range(0, len(rise), 4):  # the probe has whole groups; this spares most of the writes
        a, b, c, d = excess[k], excess[k + 1], excess[k + 2], excess[k + 3]
        for i in range(len(rise)):
            first = a * apart[k, i] + b * apart[k + 1, i]
            rise[i] -= first + (c * apart[k + 2, i] + d * apart[k + 3, i])
    slope = 1e-30
    for i in range(len(rise)):
        slope = add(slope, np.float64(excess[i] * rise[i]))
    return slope
