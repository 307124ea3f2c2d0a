"""The Earth Mover's Distance between weighted points in the plane, and exact search by it."""

from bisect import insort
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from heapq import heappop, heappush
from os import cpu_count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from heatprint.kernels.transport.ascent import ascend, separations
from heatprint.kernels.transport.checks import FAULTS, first_fault
from heatprint.kernels.transport.dual_bound import quick_bounds
from heatprint.kernels.transport.dual_potentials import Ramps, guess_potentials, ramps_of
from heatprint.kernels.transport.frame import Frame, framed
from heatprint.kernels.transport.slices import BLOCKS, block_sums, vector_bounds
from heatprint.kernels.transport.solve import solve
from heatprint.kernels.transport.vicinity import GROUP, Vicinity, vicinity_of

MAX_POINTS = 20_000  # a pair takes about 4.5 bytes for each combination of points

# Over L even directions, a step's projections add up to at most 1 / sin(pi / 2L) of its length.
_LINES = 8
_ANGLES = np.pi * np.arange(_LINES) / _LINES
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) * np.sin(np.pi / (2 * _LINES))
_LENGTH = _LINES * BLOCKS
_FIRST_BATCH, _LARGEST_BATCH = 32, 512  # sets screened at once: few while the goal falls fast
_PROMISING = 0.9  # a bound below this share of the goal may well lower it
_SHORTFALL = 1.03  # a distance is seldom more than this times the bound where its ascent ended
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
    return solve(*_checked(x, x_weights), *_checked(y, y_weights), _NO_PLAN)


def transport_plan(
    x: ArrayLike, y: ArrayLike, x_weights: Weights = None, y_weights: Weights = None
) -> Plan:
    """The moves that `emd` is the cost of."""
    x, x_weights = _checked(x, x_weights)
    y, y_weights = _checked(y, y_weights)
    arcs = np.zeros((len(x) + len(y), 3))
    distance = solve(x, x_weights, y, y_weights, arcs)
    sources, sinks, masses = arcs[arcs[:, 2] > 1e-13].T  # smaller ones are rounding
    return Plan(sources.astype(int), sinks.astype(int), masses, distance)


def bound_vector(points: ArrayLike, weights: Weights = None) -> np.ndarray:
    """256 float32 numbers. Two sets' EMD is at least the L1 distance between their vectors."""
    points, weights = _checked(points, weights)
    projections = _DIRECTIONS @ points.T
    return block_sums(projections, projections.argsort(), weights).astype(np.float32).ravel()


class Query:
    """A weighted set that is ready to be sought in many indexes, by one thread at a time.

    Preparing a set takes longer than searching a few dozen others for it.
    """

    def __init__(self, x: ArrayLike, weights: Weights = None) -> None:
        self.points, self.weights = _checked(x, weights)
        self.vector = bound_vector(self.points, self.weights)
        self._tables: _Tables | None = None

    def tables(self, least_distance: float) -> "_Tables":
        """Made for the first search. They give true bounds for any other, if looser ones."""
        if self._tables is None:
            frame = _frame(self.points, self.weights, least_distance)
            x, shares = _in_groups(self.points, self.weights / self.weights.sum())
            rows = framed(x, shares, frame)
            ramps = ramps_of(rows, frame, self.vector, _DIRECTIONS)
            self._tables = _Tables(frame, shares, rows, vicinity_of(rows), ramps, separations(rows))
        return self._tables


class _Tables(NamedTuple):
    """What the bounds need to know of a query."""

    frame: Frame
    shares: np.ndarray
    framed: np.ndarray
    vicinity: Vicinity
    ramps: Ramps
    apart: np.ndarray


class EmdIndex:
    """Finds the same nearest sets as a loop over `emd` would, while solving few of them.

    `vectors` are the sets' stored `bound_vector`s. With them the index is ready at once, and
    does not read the sets before its first search.
    """

    def __init__(
        self,
        point_sets: Sequence[ArrayLike] | np.ndarray,
        weights: Sequence[Weights] | np.ndarray | None = None,
        vectors: ArrayLike | None = None,
    ) -> None:
        self._given = point_sets, _one_each(weights, len(point_sets))
        if vectors is None:
            vectors = [bound_vector(*self._sets.one(index)) for index in range(len(point_sets))]
        self.vectors = np.require(vectors, np.float32, ["C", "W"]).reshape(len(point_sets), _LENGTH)

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def _sets(self) -> "_Sets":
        point_sets, weights = self._given
        is_stack = isinstance(point_sets, np.ndarray) and point_sets.ndim == 3 and len(point_sets)
        if is_stack and all(own is None for own in weights):
            return _Sets.of_stack(np.asarray(point_sets))
        return _Sets.of(list(map(_checked, point_sets, weights)))

    def lower_bounds(self, x: ArrayLike, weights: Weights = None) -> np.ndarray:
        """For each set, a number that its distance to x is not below."""
        return vector_bounds(self.vectors, bound_vector(x, weights))

    def nearest(
        self, x: ArrayLike, weights: Weights = None, k: int = 5, *, within: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """Distances and indices of up to k sets, nearest first. Of equals, the earlier wins."""
        return self.nearest_to(Query(x, weights), k, within)

    def nearest_to(self, query: Query, k: int, within: float) -> tuple[np.ndarray, np.ndarray]:
        """`nearest`, for a set that has been prepared."""
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}")
        best = _Search(self._sets, self.vectors, query, k).run(float(within)) if len(self) else []
        return np.array([distance for distance, _ in best]), np.array([i for _, i in best], int)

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


class _Sets(NamedTuple):
    points: np.ndarray
    weights: np.ndarray
    spans: np.ndarray  # each set's start and end

    @classmethod
    def of(cls, sets: list[tuple[np.ndarray, np.ndarray]]) -> "_Sets":
        ends = np.cumsum([0, *(len(points) for points, _ in sets)])
        points, weights = zip((np.empty((0, 2)), np.empty(0)), *sets, strict=True)
        return cls(np.concatenate(points), np.concatenate(weights), np.c_[ends[:-1], ends[1:]])

    @classmethod
    def of_stack(cls, stack: np.ndarray) -> "_Sets":
        """Even sets of one size, checked in one pass: one by one takes longer than a search."""
        size = len(_checked(stack[0], None)[0])
        points = np.array(stack, np.float64, order="C").reshape(-1, 2)
        weights, starts = np.ones(len(points)), np.arange(0, len(points), size)
        if fault := first_fault(points, weights):
            raise ValueError(FAULTS[fault])
        return cls(points, weights, np.c_[starts, starts + size])

    def one(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        start, end = self.spans[index].tolist()
        return self.points[start:end], self.weights[start:end]


class _Search:
    """One search for the k nearest sets, which solves as few transport problems as it can.

    A set must get past three lower bounds on its distance, each tighter and slower than the last,
    before it is solved exactly. The bounds are compared with a goal, a guess at the k-th distance,
    so that few sets are solved only to be displaced. No set is dropped on that guess: if it was too
    low, the search goes on with a higher one.
    """

    def __init__(self, sets: _Sets, vectors: np.ndarray, query: Query, k: int) -> None:
        self._sets, self._vectors, self._k = sets, vectors, k
        self._probe = query.points, query.weights
        self._bounds = vector_bounds(vectors, query.vector)  # the best so far; NaN once solved
        self._tables = query.tables(self._bounds.min())
        self._bias = np.zeros(len(self._tables.shares), np.float32)
        self._goal = np.inf
        # A heap of bound, index and potentials.
        self._waiting: list[tuple[float, int, np.ndarray]] = []
        self._near: list[tuple[float, int]] = []  # bound and index, sorted

    def run(self, limit: float) -> list[tuple[float, int]]:
        best: list[tuple[float, int]] = []
        while True:
            self._sift(limit)
            for bound, index in self._near:
                if bound > limit:
                    break
                self._bounds[index] = np.nan
                if (distance := solve(*self._probe, *self._sets.one(index), _NO_PLAN)) <= limit:
                    insort(best, (distance, index))
                    del best[self._k :]
                    limit = best[-1][0] if len(best) == self._k else limit
            if not self._goal < limit:
                return best

    def _sift(self, goal: float) -> None:
        """Find the sets that no bound puts beyond the goal, and lower it as they turn up."""
        self._goal, self._waiting, self._near = goal, [], []
        order = np.flatnonzero(self._bounds <= goal)
        order = order[self._bounds[order].argsort()]
        size = _FIRST_BATCH
        while True:
            batch, order, size = order[:size], order[size:], min(2 * size, _LARGEST_BATCH)
            if not len(batch := batch[self._bounds[batch] <= self._goal]):
                break
            self._screen(batch)
            self._ascend(_PROMISING)  # the rest can wait for a lower goal
        self._ascend(1.0)

    def _screen(self, batch: np.ndarray) -> None:
        potentials = guess_potentials(self._tables.ramps, self._vectors, batch)
        sets = self._sets._replace(spans=self._sets.spans[batch])
        probe = self._tables.vicinity, self._tables.shares, self._tables.frame
        quick = quick_bounds(*probe, potentials, self._bias, *sets, self._goal)
        self._bounds[batch] = bounds = np.maximum(self._bounds[batch], quick)
        left = bounds <= self._goal
        for entry in zip(
            bounds[left].tolist(), batch[left].tolist(), potentials[left], strict=True
        ):
            heappush(self._waiting, entry)

    def _ascend(self, share: float) -> None:
        """Tighten each waiting bound that is within that share of the goal."""
        probe = self._tables.framed, self._tables.frame, self._tables.apart, self._bias
        while self._waiting and self._waiting[0][0] <= share * self._goal:
            bound, index, potentials = heappop(self._waiting)
            other = self._sets.one(index)
            self._bounds[index] = bound = ascend(*probe, potentials, *other, bound, self._goal)
            if bound <= self._goal:
                insort(self._near, (bound, index))
                if len(self._near) >= self._k:
                    self._goal = min(self._goal, _SHORTFALL * self._near[self._k - 1][0])


def _in_groups(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same set in compact groups. Weightless copies of points fill the last one."""
    count = -(-len(points) // GROUP) * GROUP
    rows = np.column_stack([points, weights])[np.arange(count) % len(points)]
    rows[len(points) :, 2] = 0
    _split(rows)
    return rows[:, :2].copy(), rows[:, 2].copy()


def _split(rows: np.ndarray) -> None:
    """Sort them into the leaves of a k-d tree, by halving each part across its longer side."""
    if len(rows) > GROUP:
        width, height, _ = rows.max(axis=0) - rows.min(axis=0)
        rows[:] = rows[rows[:, int(height > width)].argsort()]
        cut = len(rows) // GROUP // 2 * GROUP
        _split(rows[:cut])
        _split(rows[cut:])


def _frame(x: np.ndarray, weights: np.ndarray, least_distance: float) -> Frame:
    """Large enough for the probe, and for most of the sets nearest to it."""
    middle = weights / weights.sum() @ x
    unit = np.abs(x - middle).max() + max(1e-300, least_distance)
    return Frame(float(middle[0]), float(middle[1]), float(unit))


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
