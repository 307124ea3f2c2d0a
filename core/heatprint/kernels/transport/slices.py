"""A lower bound from projections on lines, where transport is a matter of sorting."""

import numpy as np

from heatprint.kernels.jit import kernel
from heatprint.kernels.transport.branchless import add

BLOCKS = 32


@kernel
def block_sums(projections: np.ndarray, orders: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cut each sorted projection into blocks of equal mass, and integrate it over each."""
    sums = np.empty((len(projections), BLOCKS), np.float64)
    total = 0.0
    for weight in weights:
        total += weight
    for line in range(len(projections)):
        block, room, area = 0, 1 / BLOCKS, 0.0
        for point in orders[line]:
            mass, position = weights[point] / total, projections[line, point]
            while mass > room and block < BLOCKS - 1:
                sums[line, block] = area + room * position
                mass -= room
                block, room, area = block + 1, 1 / BLOCKS, 0.0
            area += mass * position
            room -= mass
        sums[line, block] = area
    return sums


@kernel
def vector_bounds(vectors: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Each row's L1 distance to the probe, less all that float32 rounding could have added."""
    size = 0.0
    for value in probe:
        size += abs(value)
    bounds = np.empty(len(vectors), np.float64)
    for row in range(len(vectors)):
        total = np.float32(0)
        for k in range(len(probe)):
            total = add(total, abs(vectors[row, k] - probe[k]))
        bounds[row] = total * (1 - 2e-5) - 1e-6 * size - 1e-40
    return bounds
