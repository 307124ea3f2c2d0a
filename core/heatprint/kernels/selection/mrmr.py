"""Greedy choice of features by minimum redundancy and maximum relevance (Peng, Long and Ding)."""

import numpy as np

from heatprint.kernels.jit import kernel, leaf


@kernel
def choose_features(
    low: np.ndarray, high: np.ndarray, relevance: np.ndarray, n_log_n: np.ndarray, count: int
) -> np.ndarray:
    """Each next feature has the most relevance, less its mean mutual information with the chosen.

    A feature has three states. `low` and `high` are (words, features), with a bit a sample, and
    `n_log_n[n]` is n log(n) / samples for every n up to the number of samples.
    """
    features, samples = len(relevance), len(n_log_n) - 1
    both = np.empty((4, features), np.uint32)
    own = np.empty((2, features), np.uint32)
    sums = np.empty((2, features), np.float64)
    concentration, redundancy = sums[0], sums[1]
    for k in range(features):
        lows = highs = 0
        for word in range(len(low)):
            lows, highs = lows + _ones(low[word, k]), highs + _ones(high[word, k])
        own[0, k], own[1, k], redundancy[k] = lows, highs, 0
        concentration[k] = n_log_n[lows] + n_log_n[highs] + n_log_n[samples - lows - highs]
    chosen = np.empty(count, np.int64)
    for step in range(count):
        best, most = 0, -np.inf
        for k in range(features):
            merit = relevance[k] - redundancy[k] / max(step, 1)
            if merit > most + 1e-12:  # ties are common, and go to the first
                best, most = k, merit
        chosen[step] = best
        _count_together(low, high, best, both)
        for k in range(features):
            joint = _joint_concentration(both, own, best, k, n_log_n)
            redundancy[k] += joint + n_log_n[samples] - concentration[best] - concentration[k]
        redundancy[best] = np.inf
    return chosen


@leaf
def _count_together(low: np.ndarray, high: np.ndarray, one: int, both: np.ndarray) -> None:
    for cell in range(4):
        first, second = low if cell < 2 else high, high if cell % 2 else low
        for k in range(low.shape[1]):
            both[cell, k] = 0
        for word in range(len(low)):
            bits = first[word, one]
            for k in range(low.shape[1]):
                both[cell, k] += _ones(bits & second[word, k])


@leaf
def _joint_concentration(
    both: np.ndarray, own: np.ndarray, a: int, b: int, n_log_n: np.ndarray
) -> float:
    """The sum over a 3 x 3 table of counts, whose middle row and column follow from the margins."""
    low_low, low_high, high_low, high_high = both[0, b], both[1, b], both[2, b], both[3, b]
    middle_low, middle_high = own[0, b] - low_low - high_low, own[1, b] - low_high - high_high
    middle = len(n_log_n) - 1 - np.int64(own[0, a] + own[1, a] + middle_low + middle_high)
    corners = n_log_n[low_low] + n_log_n[low_high] + n_log_n[high_low] + n_log_n[high_high]
    row = n_log_n[middle_low] + n_log_n[np.uint64(middle)] + n_log_n[middle_high]
    column = n_log_n[own[0, a] - low_low - low_high] + n_log_n[own[1, a] - high_low - high_high]
    return float(corners + row + column)


@leaf
def _ones(bits: np.uint64) -> int:
    """The compiler knows this loop, and makes it one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count
