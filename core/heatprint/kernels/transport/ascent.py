"""The bound of `cones`, made nearly exact by moving the tips.

Heights are int32 whose lowest bits name their cone, so one vectorised minimum finds both.
"""

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.branchless import add
from heatprint.kernels.transport.cones import Frame, clipped, framed, mean_height
from heatprint.kernels.transport.tips import center

_SCALE = 2.0**28  # the longest way in a frame, added to the highest tip, is below 8
_ROUNDING = 1e-5  # of the frame's unit, for all that is done in float32
_ASCENTS = 18
_MOMENTUM = np.float32(0.5)
_HOPE, _FADING = 0.28, 0.82  # each step aims at this share above the best bound, ever less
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
    tips: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    known: float,
    goal: float,
) -> float:
    """Raise the known bound by subgradient steps, until it is beyond the goal or they run out.

    Guesses for one probe tend to be wrong alike. So `bias` is added to the tips, and it learns
    a little from each step.
    """
    other, count = framed(points, weights, frame), len(tips)
    names = np.int32(1)  # the bits that name a cone
    while names < count - 1:
        names = np.int32(2 * names + 1)
    lengths = np.empty((len(points), count), np.int32)
    _fill_lengths(lengths, probe, other, names)
    keys, lowest = np.empty(count, np.int32), np.empty(len(points), np.int32)
    excess, rise = np.empty(count, np.float32), np.empty(count, np.float32)
    best, hope = max(known, 0.0), _HOPE
    for i in range(count):
        excess[i], tips[i] = 0, tips[i] + bias[i]
    for _ in range(_ASCENTS):
        _find_lowest(lowest, lengths, tips, keys, names)
        gain = mean_height(other, lowest) - mean_height(probe, keys)
        bound = (gain / _SCALE - _ROUNDING) * frame.unit
        best = max(best, bound)
        if best > goal:
            break
        for i in range(count):
            excess[i] = _MOMENTUM * excess[i] - probe[2, i]
        for j in range(len(lowest)):
            excess[np.uint32(lowest[j] & names)] += other[2, j]
        aim = min(best * (1 + hope), _OVERSHOOT * goal)
        step = np.float32((aim - bound) / frame.unit / _smoothed(apart, excess, rise))
        for i in range(count):
            tips[i] += step * rise[i]
            bias[i] += _LEARNING * clipped(step * rise[i])
        hope *= _FADING
    center(bias)
    return best


@leaf
def _fill_lengths(
    lengths: np.ndarray, probe: np.ndarray, other: np.ndarray, names: np.int32
) -> None:
    for j in range(len(lengths)):
        x, y = other[0, j], other[1, j]
        for i in range(probe.shape[1]):
            lengths[j, i] = np.int32(_length(probe, i, x, y) * np.float32(_SCALE)) & ~names


@leaf
def _find_lowest(
    lowest: np.ndarray, lengths: np.ndarray, tips: np.ndarray, keys: np.ndarray, names: np.int32
) -> None:
    """The height and name of the lowest cone over each point. `keys` gets those of the tips."""
    for i in range(len(tips)):
        keys[i] = np.int32(clipped(tips[i]) * np.float32(_SCALE)) & ~names | i
    for j in range(len(lowest)):
        least = np.int32(2**31 - 1)
        for i in range(len(tips)):
            least = min(least, np.int32(keys[i] + lengths[j, i]))
        lowest[j] = least


@leaf
def _length(probe: np.ndarray, i: int, x: np.float32, y: np.float32) -> np.float32:
    dx, dy = probe[0, i] - x, probe[1, i] - y
    return np.sqrt(dx * dx + dy * dy)  # type: ignore[no-any-return]


@leaf
def _smoothed(apart: np.ndarray, excess: np.ndarray, rise: np.ndarray) -> float:
    """A cone that covers too much should rise with its neighbours. Returns the bound's slope."""
    slope = 1e-30
    for k in range(len(rise)):
        total = np.float32(0)
        for i in range(len(rise)):
            total = add(total, apart[k, i] * excess[i])
        rise[k] = -total
        slope -= excess[k] * total
    return slope
