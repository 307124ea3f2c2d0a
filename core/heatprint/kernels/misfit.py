"""How much better differences fit a Gaussian once their doubtful and outlying parts are excused.

Adding variance in one direction changes a precision matrix by one outer product. Only the few
vectors of those products are kept, so no matrix is inverted, or even copied, for a pair of hands.
"""

import numpy as np

from heatprint.kernels.jit import kernel

_MOST_OUTLIERS = 5


@kernel
def excuses(
    precision: np.ndarray, pulls: np.ndarray, doubts: np.ndarray, least_gain: float
) -> tuple[np.ndarray, np.ndarray]:
    """What each row's cost, -2 log likelihood, changes by, and how many outliers it has.

    `precision` is between the directions in which variance can be added, and `pulls` is the
    differences' product with it, which is used up. `doubts` is the variance to add in the first
    directions. The logarithms of those are left out, since they are the same under any precision.
    """
    count = len(precision)
    changes, outliers = np.zeros(len(pulls)), np.zeros(len(pulls))
    vectors = np.empty((count + _MOST_OUTLIERS, count))
    usual = np.diag(precision)
    for row, pull in enumerate(pulls):
        diagonal, used = usual.copy(), 0
        for i, doubt in enumerate(doubts[row]):
            if doubt > 0:
                changes[row] += _widen(precision, vectors, used, pull, diagonal, i, doubt)
                used += 1
        for _ in range(_MOST_OUTLIERS):
            i, square = _worst(pull, diagonal)
            if square - 1 - np.log(square) < least_gain:
                break
            doubt = (square - 1) / diagonal[i]  # the variance that makes this error likeliest
            changes[row] += _widen(precision, vectors, used, pull, diagonal, i, doubt)
            changes[row] += np.log(doubt)
            outliers[row] += 1
            used += 1
    return changes, outliers


@kernel
def _worst(pull: np.ndarray, diagonal: np.ndarray) -> tuple[int, float]:
    """The direction that the rest predict worst, and its squared error in standard deviations."""
    worst, most = 0, 1.0
    for i in range(len(pull)):
        if pull[i] ** 2 > most * diagonal[i] and diagonal[i] > 1e-6:
            worst, most = i, pull[i] ** 2 / diagonal[i]
    return worst, most


@kernel
def _widen(
    precision: np.ndarray,
    vectors: np.ndarray,
    used: int,
    pull: np.ndarray,
    diagonal: np.ndarray,
    i: int,
    doubt: float,
) -> float:
    vector = vectors[used]
    for j in range(len(vector)):
        vector[j] = precision[i, j]
    for earlier in vectors[:used]:
        share = earlier[i]
        for j in range(len(vector)):
            vector[j] -= share * earlier[j]
    pivot = vector[i] + 1 / doubt
    scale = 1 / np.sqrt(pivot)
    step = pull[i] * scale
    for j in range(len(vector)):
        vector[j] *= scale
        pull[j] -= step * vector[j]
        diagonal[j] -= vector[j] ** 2
    return float(np.log(pivot) - step**2)
