"""A smooth surface over the plate, as cubic B-splines: reading it, and fitting it to points."""

import numpy as np

from heatprint.kernels.jit import inner, kernel, leaf

# Staggered rows sample across the fingers twice as finely as along them.
KNOTS = (48, 52)
_ACROSS_MM, _ALONG_MM = 2.5, 5.0

Four = tuple[float, float, float, float]


@inner
def _cells(points_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first of each point's 4 x 4 knots, and how far along and across its cell the point is."""
    count = points_mm.shape[1]
    firsts, alongs, acrosses = np.empty(count, np.int32), np.empty(count), np.empty(count)
    for n in range(count):
        across = min(max(points_mm[0, n] / _ACROSS_MM + 2, 0.0), KNOTS[1] - 3.001)
        along = min(max(points_mm[1, n] / _ALONG_MM + 1, 0.0), KNOTS[0] - 3.001)
        firsts[n] = int(along) * KNOTS[1] + int(across)
        alongs[n], acrosses[n] = along - int(along), across - int(across)
    return firsts, alongs, acrosses


@leaf
def _weights(t: float) -> Four:
    s, sixth = 1 - t, 1 / 6
    return s**3 * sixth, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t**3 * sixth


@leaf
def _slopes(t: float) -> Four:
    s = 1 - t
    return -s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2


@leaf
def _bends(t: float) -> Four:
    return 1 - t, 3 * t - 2, 1 - 3 * t, t


@leaf
def _mix(weights: Four, values: Four) -> float:
    return (weights[0] * values[0] + weights[1] * values[1]) + (
        weights[2] * values[2] + weights[3] * values[3]
    )


@leaf
def _knot(first: int, row: int, column: int) -> np.uint64:
    """Unsigned, or numba would test at every use whether it counts from the end."""
    return np.uint64(first + row * KNOTS[1] + column)


@leaf
def _column(knots: np.ndarray, first: int, j: int, along: Four) -> float:
    a, b, c, d = _knot(first, 0, j), _knot(first, 1, j), _knot(first, 2, j), _knot(first, 3, j)
    return _mix(along, (knots[a], knots[b], knots[c], knots[d]))


@leaf
def _columns(knots: np.ndarray, first: int, along: Four) -> Four:
    return (
        _column(knots, first, 0, along),
        _column(knots, first, 1, along),
        _column(knots, first, 2, along),
        _column(knots, first, 3, along),
    )


@inner
def _read(surface: np.ndarray, cells: tuple[np.ndarray, ...], out: np.ndarray) -> None:
    (firsts, alongs, acrosses), knots = cells, surface.reshape(-1)
    for n in range(len(out)):
        out[n] = _mix(_weights(acrosses[n]), _columns(knots, firsts[n], _weights(alongs[n])))


@kernel
def sample(surfaces: np.ndarray, points_mm: np.ndarray) -> np.ndarray:
    """Rows: the first surface, its slopes in x and y, its Laplacian, and the other surfaces."""
    firsts, alongs, acrosses = cells = _cells(points_mm)
    out = np.empty((3 + len(surfaces), len(firsts)), np.float32)
    knots = surfaces[0].reshape(-1)
    for n in range(len(firsts)):
        first, along, across = firsts[n], alongs[n], acrosses[n]
        wide, tall = _weights(across), _weights(along)
        columns = _columns(knots, first, tall)
        out[0, n] = _mix(wide, columns)
        out[1, n] = _mix(_slopes(across), columns) * (1 / _ACROSS_MM)
        out[2, n] = _mix(wide, _columns(knots, first, _slopes(along))) * (1 / _ALONG_MM)
        bend = _mix(wide, _columns(knots, first, _bends(along))) * _ALONG_MM**-2
        out[3, n] = bend + _mix(_bends(across), columns) * _ACROSS_MM**-2
    for k in range(1, len(surfaces)):
        _read(surfaces[k], cells, out[3 + k])
    return out


@kernel
def heights(surfaces: np.ndarray, points_mm: np.ndarray) -> np.ndarray:
    """Each surface at points of its own."""
    out = np.empty((len(surfaces), points_mm.shape[2]), np.float32)
    for k in range(len(surfaces)):
        _read(surfaces[k], _cells(points_mm[k]), out[k])
    return out


@inner
def _spread(
    knots: np.ndarray, points_mm: np.ndarray, weights: np.ndarray, out: np.ndarray, read: bool
) -> None:
    """Add each weight, times the surface there if `read`, to the knots around its point."""
    firsts, alongs, acrosses = _cells(points_mm)
    knots, out = knots.reshape(-1), out.reshape(-1)
    for n in range(len(weights)):
        first, wide, tall = firsts[n], _weights(acrosses[n]), _weights(alongs[n])
        amount = weights[n] * (_mix(wide, _columns(knots, first, tall)) if read else 1.0)
        for i in range(4):
            for j in range(4):
                out[_knot(first, i, j)] += amount * tall[i] * wide[j]


@inner
def _curvature(knots: np.ndarray, scale: float) -> np.ndarray:
    out = np.empty(KNOTS)
    rows, columns = KNOTS
    for i in range(rows):
        above, below = max(i - 1, 0), min(i + 1, rows - 1)
        for j in range(columns):
            out[i, j] = scale * 0.6 * (knots[above, j] + knots[below, j] - 2 * knots[i, j])
        for j in range(columns - 1):
            out[i, j] += scale * 4 * (knots[i, j + 1] - knots[i, j])
        for j in range(columns - 1):
            out[i, j + 1] -= scale * 4 * (knots[i, j + 1] - knots[i, j])
    return out


@kernel
def normal_product(
    knots: np.ndarray, points_mm: np.ndarray, weights: np.ndarray, stiffness: float
) -> np.ndarray:
    """The knots times the normal matrix of a weighted fit that also resists bending."""
    out = _curvature(_curvature(knots, 1.0), stiffness)
    _spread(knots, points_mm, weights, out, True)
    return out


@kernel
def spread(points_mm: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Each amount shared among the knots around its point."""
    out = np.zeros(KNOTS)
    _spread(out, points_mm, amounts, out, False)
    return out
