"""The memory that the steps of one solve use in turn.

Making arrays and counting references to them would take an eighth of a small solve. So each step
is a `leaf`, which counts none, and for that reason hands its slices only to other leaves.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import inner

_PADDING = 48  # of `lanes`, for loops that read ahead


class Workspace(NamedTuple):
    """But for `costs`, each row has a place for every point of both sets."""

    indices: np.ndarray
    wide: np.ndarray
    rough: np.ndarray
    reals: np.ndarray
    lanes: np.ndarray
    costs: np.ndarray


@inner
def workspace(sources: int, sinks: int) -> Workspace:
    nodes, costs = sources + sinks, np.empty(sources * sinks + 16, np.int32)
    return Workspace(
        np.empty((8, nodes), np.uint32),
        np.empty((2, nodes), np.int64),
        np.empty(nodes, np.int32),
        np.empty(nodes, np.float64),
        np.empty((2, nodes + _PADDING), np.float32),
        costs[-np.int64(costs.ctypes.data) % 64 // 4 :],  # from the start of a cache line
    )
