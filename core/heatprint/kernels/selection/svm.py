"""Soft-margin support vector machines by sequential minimal optimisation."""

import numpy as np

from heatprint.kernels.jit import kernel, leaf

_TOLERANCE = 1e-3  # libsvm's own
_MOST_STEPS = 10_000_000


@kernel
def train_each(gram: np.ndarray, members: np.ndarray, penalty: float) -> np.ndarray:
    """One machine for each row of `members`, which marks its positive samples.

    A row of the result holds a coefficient for each sample, and then the bias.
    """
    machines = np.empty((len(members), len(gram) + 1), np.float64)
    work = np.empty((3, len(gram)), np.float64)
    for k in range(len(members)):
        _train(gram, members[k], penalty, machines[k], work[0], work[1], work[2])
    return machines


@leaf
def _train(
    gram: np.ndarray,
    positive: np.ndarray,
    penalty: float,
    machine: np.ndarray,
    shortfall: np.ndarray,
    floor: np.ndarray,
    ceiling: np.ndarray,
) -> None:
    """Keep moving weight from a sample that scores too high to the one that scores too low."""
    for k in range(len(gram)):
        machine[k], shortfall[k] = 0, 1 if positive[k] else -1
        floor[k], ceiling[k] = (0.0, penalty) if positive[k] else (-penalty, 0.0)
    for _ in range(_MOST_STEPS):
        up, highest, lowest = 0, -np.inf, np.inf
        for k in range(len(gram)):
            if machine[k] < ceiling[k] and shortfall[k] > highest:
                up, highest = k, shortfall[k]
            lowest = min(lowest, shortfall[k] if machine[k] > floor[k] else np.inf)
        if highest - lowest < _TOLERANCE:
            machine[-1] = (highest + lowest) / 2
            return
        down, best_gain, step = 0, 0.0, 0.0
        for k in range(len(gram)):
            if machine[k] > floor[k] and shortfall[k] < highest:
                slope = highest - shortfall[k]
                curvature = max(gram[up, up] + gram[k, k] - 2 * gram[up, k], 1e-12)
                if slope * slope > best_gain * curvature:
                    down, best_gain, step = k, slope * slope / curvature, slope / curvature
        step = min(step, ceiling[up] - machine[up], machine[down] - floor[down])
        machine[up] += step
        machine[down] -= step
        for k in range(len(gram)):
            shortfall[k] -= step * (gram[up, k] - gram[down, k])
    raise RuntimeError("the support vector machine did not converge")
