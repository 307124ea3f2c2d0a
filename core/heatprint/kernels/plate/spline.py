"""A smooth surface over the plate, as cubic B-splines: reading it, and fitting it to points."""

import numpy as np

from heatprint.kernels.jit import inner, kernel, leaf

# Staggered rows sample across the fingers twice as finely as along them.
KNOTS = (48, 52)
_ACROSS_MM, _ALONG_MM = 2.5, 5.0


@leaf
def _cell(x_mm: float, y_mm: float) -> tuple[int, int, float, float]:
    """The first of a point's 4 x 4 knots, and how far the point is into its cell."""
    across = min(max(x_mm / _ACROSS_MM + 2, 0.0), KNOTS[1] - 3.001)
    along = min(max(y_mm / _ALONG_MM + 1, 0.0), KNOTS[0] - 3.001)
    return int(along), int(across), along - int(along), across - int(across)


@leaf
def _weights(t: float) -> tuple[float, float, float, float]:
    s = 1 - t
    return s * s * s / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t * t * t / 6


@leaf
def _slopes(t: float) -> tuple[float, float, float, float]:
    s = 1 - t
    return -s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2


@leaf
def _bends(t: float) -> tuple[float, float, float, float]:
    return 1 - t, 3 * t - 2, 1 - 3 * t, t


@leaf
def _mix(weights: tuple[float, ...], values: tuple[float, ...]) -> float:
    return (weights[0] * values[0] + weights[1] * values[1]) + (
        weights[2] * values[2] + weights[3] * values[3]
    )


@leaf
def _row(knots: np.ndarray, i: int, j: int, across: tuple[float, ...]) -> float:
    return _mix(across, (knots[i, j], knots[i, j + 1], knots[i, j + 2], knots[i, j + 3]))


@leaf
def _rows(knots: np.ndarray, i: int, j: int, across: tuple[float, ...]) -> tuple[float, ...]:
    return (
        _row(knots, i, j, across),
        _row(knots, i + 1, j, across),
        _row(knots, i + 2, j, across),
        _row(knots, i + 3, j, across),
    )


@kernel
def sample(surfaces: np.ndarray, points_mm: np.ndarray) -> np.ndarray:
    """Rows: the first surface, its slopes in x and y, its Laplacian, and the other surfaces."""
    out, first = np.empty((3 + len(surfaces), points_mm.shape[1]), np.float32), surfaces[0]
    for n in range(points_mm.shape[1]):
        row, column, along, across = _cell(points_mm[0, n], points_mm[1, n])
        wide, tall = _weights(across), _weights(along)
        heights = _rows(first, row, column, wide)
        out[0, n] = _mix(tall, heights)
        out[1, n] = _mix(tall, _rows(first, row, column, _slopes(across))) / _ACROSS_MM
        out[2, n] = _mix(_slopes(along), heights) / _ALONG_MM
        out[3, n] = _mix(tall, _rows(first, row, column, _bends(across))) / _ACROSS_MM**2
        out[3, n] += _mix(_bends(along), heights) / _ALONG_MM**2
        for k in range(1, len(surfaces)):
            out[3 + k, n] = _mix(tall, _rows(surfaces[k], row, column, wide))
    return out


@leaf
def _spread(
    knots: np.ndarray, points_mm: np.ndarray, weights: np.ndarray, out: np.ndarray, read: bool
) -> None:
    """Add each weight, times the surface there if `read`, to the knots around its point."""
    for n in range(len(weights)):
        row, column, along, across = _cell(points_mm[0, n], points_mm[1, n])
        wide, tall = _weights(across), _weights(along)
        amount = weights[n] * (_mix(tall, _rows(knots, row, column, wide)) if read else 1.0)
        for i in range(4):
            for j in range(4):
                out[row + i, column + j] += amount * tall[i] * wide[j]


@inner
def _curvature(knots: np.ndarray) -> np.ndarray:
    out = np.empty(KNOTS)
    rows, columns = KNOTS
    for i in range(rows):
        for j in range(columns):
            across = knots[i, max(j - 1, 0)] + knots[i, min(j + 1, columns - 1)] - 2 * knots[i, j]
            along = knots[max(i - 1, 0), j] + knots[min(i + 1, rows - 1), j] - 2 * knots[i, j]
            out[i, j] = 4 * across + 0.6 * along
    return out


@kernel
def normal_product(
    knots: np.ndarray, points_mm: np.ndarray, weights: np.ndarray, stiffness: float
) -> np.ndarray:
    """The knots times the normal matrix of a weighted fit that also resists bending."""
    out = _curvature(_curvature(knots))
    for i in range(KNOTS[0]):
        for j in range(KNOTS[1]):
            out[i, j] *= stiffness
    _spread(knots, points_mm, weights, out, True)
    return out


@kernel
def spread(points_mm: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Each amount shared among the knots around its point."""
    out = np.zeros(KNOTS)
    _spread(out, points_mm, amounts, out, False)
    return out
