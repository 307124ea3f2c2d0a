"""The Earth Mover's Distance between weighted points in the plane, and exact search by it."""

from bisect import insort
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from heatprint.kernels.transport.bounds import BLOCKS, block_sums, vector_bounds
from heatprint.kernels.transport.checks import FAULTS, first_fault
from heatprint.kernels.transport.solve import solve

MAX_POINTS = 20_000  # a pair takes 4 bytes for each combination of points

# Over L even directions, a step's projections add up to at most 1 / sin(pi / 2L) of its length.
_LINES = 8
_ANGLES = np.pi * np.arange(_LINES) / _LINES
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) * np.sin(np.pi / (2 * _LINES))
_LENGTH = _LINES * BLOCKS
_NO_PLAN = np.empty((0, 3))

Weights = ArrayLike | None


class Plan(NamedTuple):
    """Move `masses[k]` from `x[sources[k]]` to `y[sinks[k]]`. The masses sum to 1."""

    sources: np.ndarray
    sinks: np.ndarray
    masses: np.ndarray
    distance: float


def emd(x: ArrayLike, y: ArrayLike, x_weights: Weights = None, y_weights: Weights = None) -> float:
    """The least mean Euclidean distance that the mass at x must travel to become that at y.

    Points are (n, 2), in any order. Weights are scaled to sum to 1, and are even by default.
    """
    return solve(*_checked(x, x_weights), *_checked(y, y_weights), np.inf, _NO_PLAN)


def transport_plan(
    x: ArrayLike, y: ArrayLike, x_weights: Weights = None, y_weights: Weights = None
) -> Plan:
    """The moves that `emd` is the cost of."""
    x, x_weights = _checked(x, x_weights)
    y, y_weights = _checked(y, y_weights)
    arcs = np.zeros((len(x) + len(y), 3))
    distance = solve(x, x_weights, y, y_weights, np.inf, arcs)
    sources, sinks, masses = arcs[arcs[:, 2] > 1e-13].T  # smaller ones are rounding
    return Plan(sources.astype(int), sinks.astype(int), masses, distance)


def bound_vector(points: ArrayLike, weights: Weights = None) -> np.ndarray:
    """256 float32 numbers. Two sets' EMD is at least the L1 distance between their vectors."""
    points, weights = _checked(points, weights)
    projections = _DIRECTIONS @ points.T
    return block_sums(projections, projections.argsort(), weights).astype(np.float32).ravel()


class EmdIndex:
    """Finds the same nearest sets as a loop over `emd` would, while solving few of them.

    `vectors` are the sets' stored `bound_vector`s. With them the index is ready at once, and
    takes from `point_sets` and `weights` only the sets that a search has to look at.
    """

    def __init__(
        self,
        point_sets: Sequence[ArrayLike] | np.ndarray,
        weights: Sequence[Weights] | np.ndarray | None = None,
        vectors: ArrayLike | None = None,
    ) -> None:
        self._points = point_sets
        self._weights = _one_each(weights, len(point_sets))
        if vectors is None:
            # Copies, since the vectors would go stale if the caller's arrays changed.
            sets = list(map(_checked, point_sets, self._weights))
            self._points, self._weights = [x for x, _ in sets], [w for _, w in sets]
            vectors = [bound_vector(*pair) for pair in sets]
        self.vectors = np.require(vectors, np.float32, ["C", "W"]).reshape(len(self), _LENGTH)

    def __len__(self) -> int:
        return len(self._points)

    def lower_bounds(self, x: ArrayLike, weights: Weights = None) -> np.ndarray:
        """For each set, a number that its distance to x is not below."""
        return vector_bounds(self.vectors, bound_vector(x, weights))

    def nearest(
        self, x: ArrayLike, weights: Weights = None, k: int = 5, *, within: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """Distances and indices of up to k sets, nearest first. Of equals, the earlier wins."""
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}")
        probe = _checked(x, weights)
        bounds = self.lower_bounds(*probe)
        best: list[tuple[float, int]] = []
        limit = float(within)
        for index in bounds.argsort():
            if bounds[index] > limit:
                break
            candidate = _checked(self._points[index], self._weights[index])
            distance = solve(*probe, *candidate, limit, _NO_PLAN)
            if distance <= limit:
                insort(best, (distance, index))
                del best[k:]
                limit = best[-1][0] if len(best) == k else limit
        return np.array([d for d, _ in best]), np.array([i for _, i in best], int)

    def nearest_many(
        self,
        point_sets: Sequence[ArrayLike] | np.ndarray,
        weights: Sequence[Weights] | np.ndarray | None = None,
        k: int = 5,
    ) -> tuple[np.ndarray, np.ndarray]:
        """`nearest` for each set, on all cores: distances and indices, one row a set."""
        count = len(point_sets)
        with ThreadPoolExecutor(cpu_count()) as pool:
            found = list(pool.map(self.nearest, point_sets, _one_each(weights, count), [k] * count))
        shape = count, min(k, len(self))
        distances = np.array([row for row, _ in found]).reshape(shape)
        return distances, np.array([row for _, row in found], int).reshape(shape)


def _one_each(
    weights: Sequence[Weights] | np.ndarray | None, count: int
) -> Sequence[Weights] | np.ndarray:
    if weights is not None and len(weights) != count:
        raise ValueError(f"{count} point sets, but {len(weights)} sets of weights")
    return [None] * count if weights is None else weights


def _checked(points: ArrayLike, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    # Always copied: the kernels are compiled for one layout, and another thread cannot alter it.
    points = np.array(points, np.float64, order="C")
    if points.size == 0:
        raise ValueError("a point set is empty")
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"points must have the shape (n, 2), not {points.shape}")
    if len(points) > MAX_POINTS:
        raise ValueError(f"a set may have {MAX_POINTS} points, not {len(points)}")
    weights = np.ones(len(points)) if weights is None else np.array(weights, np.float64)
    if weights.shape != (len(points),):
        raise ValueError(f"{len(points)} points, but weights of the shape {weights.shape}")
    if fault := first_fault(points, weights):
        raise ValueError(FAULTS[fault])
    return points, weights
