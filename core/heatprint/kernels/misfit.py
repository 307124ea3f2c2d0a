"""How well differences between measures fit a Gaussian, when some are doubtful or plain wrong.

Adding variance to one measure changes a precision matrix by one outer product. Only the few
vectors of those products are kept, so no matrix is inverted, or even copied, for a pair of hands.
"""

import numpy as np

from heatprint.kernels.jit import kernel

_OUTLIER = 3.0  # standard deviations, given all the other measures
_MOST_OUTLIERS = 8


@kernel
def misfits(
    precisions: np.ndarray, pulls: np.ndarray, differences: np.ndarray, doubts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Under each of two models, each row's squared distance and the gain in its log determinant.

    `pulls` is `differences @ precisions`, and is used up. `doubts` is extra variance. The first
    model decides what is an outlier; the third result is how far those lay out, as a log ratio.
    """
    rows, count = differences.shape
    squares, gains, strays = np.zeros((2, rows)), np.zeros((2, rows)), np.zeros(rows)
    vectors = np.empty((2, count + _MOST_OUTLIERS, count))
    diagonals = np.empty((2, count))
    for row in range(rows):
        for model in range(2):
            for i in range(count):
                diagonals[model, i] = precisions[model, i, i]
        used = 0
        for step in range(count + _MOST_OUTLIERS):
            if step < count:
                i, doubt = step, doubts[row, step]
                if doubt == 0:
                    continue
            else:
                i, excess = _worst(pulls[0, row], diagonals[0])
                if excess <= 1:
                    break
                doubt = (excess * _OUTLIER**2 - 1) / diagonals[0, i]
                strays[row] += _OUTLIER**2 / 4 + np.log(excess)
            for model in range(2):
                gains[model, row] += _doubt(
                    precisions[model],
                    vectors[model],
                    used,
                    pulls[model, row],
                    diagonals[model],
                    i,
                    doubt,
                )
            used += 1
        for model in range(2):
            for i in range(count):
                squares[model, row] += pulls[model, row, i] * differences[row, i]
    return squares, gains, strays


@kernel
def _worst(pull: np.ndarray, diagonal: np.ndarray) -> tuple[int, float]:
    """The measure that the others predict worst, and its squared error as a share of the limit."""
    worst, most = 0, 0.0
    for i in range(len(pull)):
        if diagonal[i] > 1e-6 and pull[i] ** 2 > most * diagonal[i]:
            worst, most = i, pull[i] ** 2 / diagonal[i]
    return worst, most / _OUTLIER**2


@kernel
def _doubt(
    precision: np.ndarray,
    vectors: np.ndarray,
    used: int,
    pull: np.ndarray,
    diagonal: np.ndarray,
    i: int,
    doubt: float,
) -> float:
    """Add variance to measure i. The gain returned omits log(doubt), which both models share."""
    vector = vectors[used]
    for j in range(len(vector)):
        vector[j] = precision[i, j]
    for earlier in range(used):
        share = vectors[earlier, i]
        for j in range(len(vector)):
            vector[j] -= share * vectors[earlier, j]
    pivot = vector[i] + 1 / doubt
    scale = 1 / np.sqrt(pivot)
    step = pull[i] * scale
    for j in range(len(vector)):
        vector[j] *= scale
        pull[j] -= step * vector[j]
        diagonal[j] -= vector[j] ** 2
    return float(np.log(pivot))
