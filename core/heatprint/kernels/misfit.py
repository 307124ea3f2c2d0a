"""How a Gaussian's misfit changes when some directions are given extra variance.

Adding variance in one direction changes a precision matrix by one outer product (the
Sherman-Morrison formula). Only the few vectors of those products are kept, so no matrix is
inverted, or even copied, for a pair of hands.
"""

import numpy as np

from heatprint.kernels.jit import kernel, leaf

_MOST_OUTLIERS = 5


@kernel
def outlier_correction(
    precision: np.ndarray, residuals: np.ndarray, extra_variances: np.ndarray, least_gain: float
) -> tuple[np.ndarray, np.ndarray]:
    """What each row's cost, -2 log likelihood, changes by, and how many outliers it has.

    `precision` is between the directions in which variance can be added. `residuals` holds the
    weighted residuals, which are the differences times the precision, and is brought up to date.
    `extra_variances` is added to the first directions; its logarithms are left out of the cost,
    since they are the same under any precision. Then the worst direction is taken for an outlier,
    and given the variance that explains it best, for as long as that gains `least_gain`.
    """
    count = len(precision)
    changes, outliers = np.zeros(len(residuals)), np.zeros(len(residuals))
    vectors = np.empty((count + _MOST_OUTLIERS, count))
    residual, diagonal, column = np.empty(count), np.empty(count), np.empty(count)
    for row in range(len(residuals)):
        for j in range(count):
            residual[j], diagonal[j] = residuals[row, j], precision[j, j]
        used = 0
        for i in range(extra_variances.shape[1]):
            variance = extra_variances[row, i]
            if variance > 0:
                _column(precision, vectors, used, i, column)
                changes[row] += _add_variance(
                    column, vectors, used, residual, diagonal, i, variance
                )
                used += 1
        for _ in range(_MOST_OUTLIERS):
            i, square = _worst(residual, diagonal)
            if square - 1 - np.log(square) < least_gain:
                break
            variance = (square - 1) / diagonal[i]  # the variance that makes this error likeliest
            _column(precision, vectors, used, i, column)
            changes[row] += _add_variance(column, vectors, used, residual, diagonal, i, variance)
            changes[row] += np.log(variance)
            outliers[row] += 1
            used += 1
        for j in range(count):
            residuals[row, j] = residual[j]
    return changes, outliers


@leaf
def _worst(residual: np.ndarray, diagonal: np.ndarray) -> tuple[int, float]:
    """The direction that the rest predict worst, and its squared error in standard deviations."""
    worst, most = 0, 1.0
    for i in range(len(residual)):
        if residual[i] ** 2 > most * diagonal[i] and diagonal[i] > 1e-6:
            worst, most = i, residual[i] ** 2 / diagonal[i]
    return worst, most


@leaf
def _column(
    precision: np.ndarray, vectors: np.ndarray, used: int, i: int, column: np.ndarray
) -> None:
    """Write column `i` of the precision as it stands, after the first `used` changes.

    Taking four changes at a time saves three in four of the writes, which is where the time goes.
    """
    for j in range(len(column)):
        column[j] = precision[i, j]
    for four in range(used // 4):
        k = 4 * four
        a, b, c, d = vectors[k, i], vectors[k + 1, i], vectors[k + 2, i], vectors[k + 3, i]
        for j in range(len(column)):
            first = a * vectors[k, j] + b * vectors[k + 1, j]
            column[j] -= first + (c * vectors[k + 2, j] + d * vectors[k + 3, j])
    for left_over in range(used % 4):
        k = used - 1 - left_over
        share = vectors[k, i]
        for j in range(len(column)):
            column[j] -= share * vectors[k, j]


@leaf
def _add_variance(
    column: np.ndarray,
    vectors: np.ndarray,
    used: int,
    residual: np.ndarray,
    diagonal: np.ndarray,
    i: int,
    variance: float,
) -> float:
    """Update the residuals and the diagonal for more variance in direction `i`; give the cost."""
    pivot = column[i] + 1 / variance
    scale = 1 / np.sqrt(pivot)
    step = residual[i] * scale
    for j in range(len(column)):
        value = column[j] * scale
        vectors[used, j] = value
        residual[j] -= step * value
        diagonal[j] -= value * value
    return float(np.log(pivot) - step**2)
