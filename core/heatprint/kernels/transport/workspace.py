"""The memory that the steps of one solve use in turn.

Making arrays and counting references to them would take an eighth of a small solve. So each step
is a `leaf`, which counts none, and for that reason hands its slices only to other leaves.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.branchless import ROW_WORDS

_PADDING = 48  # for loops that run past the last point, to fill their vectors


class Workspace(NamedTuple):
    """But for `bits` and `costs`, each row has a place for every point of both sets."""

    indices: np.ndarray  # two places
    wide: np.ndarray
    rough: np.ndarray
    reals: np.ndarray
    lanes: np.ndarray
    bits: np.ndarray
    costs: np.ndarray


@inner
def workspace(sources: int, sinks: int) -> Workspace:
    nodes = sources + sinks
    room = nodes + _PADDING
    return Workspace(
        np.empty((4, 2 * room), np.uint32),
        np.empty(room, np.int64),
        _from_a_cache_line(room),
        np.empty(room, np.float64),
        np.empty((2, room), np.float32),
        _from_a_cache_line(pages_for(nodes) * (nodes + 1) * ROW_WORDS),
        _from_a_cache_line(sources * sinks),
    )


@leaf
def pages_for(nodes: int) -> int:
    return -(-nodes // (32 * ROW_WORDS))


@inner
def _from_a_cache_line(count: int) -> np.ndarray:
    numbers = np.empty(count + 16, np.int32)
    return numbers[-np.int64(numbers.ctypes.data) % 64 // 4 :]
