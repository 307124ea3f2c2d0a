"""Applying a fitted subspace: a map's place in it, and the nearest reference of each person."""

import numpy as np

from heatprint.kernels.jit import kernel


@kernel
def project(values: np.ndarray, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """`(values - mean) @ axes`."""
    place = np.empty(axes.shape[1], np.float32)
    for axis in range(len(place)):
        place[axis] = 0
    for k in range(len(values)):
        excess = values[k] - mean[k]
        for axis in range(len(place)):
            place[axis] += excess * axes[k, axis]
    return place


@kernel
def nearest_of_each(probe: np.ndarray, references: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The least Euclidean distance within each run of `counts[k]` references."""
    distances = np.empty(len(counts), np.float64)
    row = 0
    for person in range(len(counts)):
        least = np.inf
        for _ in range(counts[person]):
            square = 0.0
            for axis in range(len(probe)):
                square += (probe[axis] - references[row, axis]) ** 2
            least = min(least, square)
            row += 1
        distances[person] = np.sqrt(least)
    return distances
