"""The records that the solver works on, and the memory that the steps of one solve use in turn.

Making arrays and counting references to them would take an eighth of a small solve. So each step
is a `leaf`, which counts none, and for that reason hands its slices only to other leaves.
"""

from typing import Any, NamedTuple

import numpy as np

from heatprint.kernels.jit import inner, leaf
from heatprint.kernels.transport.branchless import LANES, TOGGLED_WORDS

Int = Any  # of any width; indices are unsigned, which spares numba's test for a negative one
Record = Any

# `first` and `second` are the points of the finer level that were merged into this one. They are
# the same if that point stayed alone. On the finest level, `first` is the caller's own index.
POINT = np.dtype([("x", "f8"), ("y", "f8"), ("mass", "i8"), ("first", "u4"), ("second", "u4")])
ARC = np.dtype([("ends", "u4", 2), ("flow", "i8")])
SOURCE, SINK = 0, 1  # an arc's ends
NODE = np.dtype([("parent", "u4"), ("arc", "u4")])

_PADDING = 48  # for loops that run past the last point, to fill their vectors


class Workspace(NamedTuple):
    """But for `bits` and `costs`, each has a place for every point of both sets."""

    nodes: np.ndarray
    order: np.ndarray
    counts: np.ndarray  # two places
    wide: np.ndarray
    rough: np.ndarray
    across: np.ndarray
    down: np.ndarray
    bits: np.ndarray
    costs: np.ndarray


@inner
def workspace(sources: int, sinks: int) -> Workspace:
    nodes = sources + sinks
    room = nodes + _PADDING
    return Workspace(
        np.empty(room, NODE),
        np.empty(room, np.uint32),
        np.empty(2 * room, np.uint32),
        np.empty(room, np.int64),
        _from_a_cache_line(room),
        np.empty(room, np.float32),
        np.empty(room, np.float32),
        _from_a_cache_line((nodes + 1) * words_for(nodes)),
        _from_a_cache_line(sources * padded(sinks)),
    )


@leaf
def words_for(nodes: int) -> int:
    """Of 32 bits, in a row that has a bit for each node."""
    return -(-nodes // (32 * TOGGLED_WORDS)) * TOGGLED_WORDS


@leaf
def padded(count: int) -> int:
    """Rounded up to whole vectors, which spares a loop the slow steps at its end."""
    return (count + LANES - 1) & -LANES


@leaf
def squared_distance(a: Record, b: Record) -> Any:
    dx, dy = a.x - b.x, a.y - b.y
    return dx * dx + dy * dy


@inner
def _from_a_cache_line(count: int) -> np.ndarray:
    numbers = np.empty(count + 16, np.int32)
    return numbers[-np.int64(numbers.ctypes.data) % 64 // 4 :]
