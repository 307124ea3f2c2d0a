"""An order of points in which each aligned block of 2, 4, 8... is a cell of a k-d tree."""

import numpy as np

from heatprint.kernels.jit import inner, leaf


@inner
def kd_order(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The indices of the points that have any weight."""
    order = np.empty(len(points), np.uint32)
    count = 0
    for index in range(len(points)):
        order[count] = index
        count += weights[index] > 0
    order = order[:count]
    keys = np.empty(count, np.float64)
    half = 1
    while 2 * half < count:
        half *= 2
    while half > 1:
        for start in range(0, count - half, 2 * half):
            cell = order[start : start + 2 * half]
            axis = _longer_axis(points, cell)
            for k in range(len(cell)):
                keys[k] = points[cell[k], axis]
            _select(keys, cell, half)
        half //= 2
    return order


@leaf
def _longer_axis(points: np.ndarray, cell: np.ndarray) -> int:
    sum_x = sum_y = excess = 0.0
    for index in cell:
        x = points[index, 0] - points[cell[0], 0]
        y = points[index, 1] - points[cell[0], 1]
        sum_x += x
        sum_y += y
        excess += y * y - x * x
    return 1 if excess * len(cell) > sum_y * sum_y - sum_x * sum_x else 0


@leaf
def _select(keys: np.ndarray, cell: np.ndarray, count: int) -> None:
    """Bring the `count` lowest keys to the front: quickselect, with no branch to mispredict."""
    low, high = 0, len(cell) - 1
    while low < high:
        _swap(keys, cell, (low + high) // 2, high)
        pivot = keys[high]
        split = low
        for k in range(low, high):
            # Equal keys go to either side in turn, or a run of them would take quadratic time.
            lower = (keys[k] < pivot) | ((keys[k] == pivot) & (k & 1 == 1))
            _swap(keys, cell, k, split)
            split += lower
        _swap(keys, cell, split, high)
        if split >= count:
            high = split - 1 if split > count else low
        else:
            low = split + 1 if split + 1 < count else high


@leaf
def _swap(keys: np.ndarray, cell: np.ndarray, first: int, second: int) -> None:
    a, b = np.uint32(first), np.uint32(second)
    keys[a], keys[b] = keys[b], keys[a]
    cell[a], cell[b] = cell[b], cell[a]
