"""The multiscale solver: each level starts from the best plan of the level before."""

import numpy as np

from heatprint.kernels.jit import inner, kernel, leaf
from heatprint.kernels.transport.bounds import dual_bound
from heatprint.kernels.transport.levels import Pyramid, empty_pyramid, merge, span_of, split
from heatprint.kernels.transport.order import kd_order
from heatprint.kernels.transport.simplex import improve, rough_costs
from heatprint.kernels.transport.tree import SPAN, distance, grow, list_arcs

_FIRST_BOUNDED_LEVEL = 3


@kernel
def solve(
    x: np.ndarray,
    x_weights: np.ndarray,
    y: np.ndarray,
    y_weights: np.ndarray,
    limit: float,
    plan: np.ndarray,
) -> float:
    """The least cost of moving x to y; or infinity, as soon as it is sure to pass `limit`.

    If `plan` has rows, each arc is written to one: index in x, index in y, share of the mass.
    """
    x_order, y_order = kd_order(x, x_weights), kd_order(y, y_weights)
    left, top, diagonal = _box(x, x_order, y, y_order)
    # Masses are whole grains, but for one crumb added to each source and taken up by the last
    # sink. No flow is then ever zero, so every pivot gains and no plan comes round again.
    grain = 2 * len(x_order) + 2
    grains = min(2**52, 2**62 // grain)
    sources = _finest(x, x_weights, x_order, left, top, diagonal, grains, grain)
    sinks = _finest(y, y_weights, y_order, left, top, diagonal, grains, grain)
    for k in range(len(x_order)):
        sources.masses[k] += 1
    sinks.masses[len(y_order) - 1] += len(x_order)
    merge(sources)
    merge(sinks)

    arcs = len(x_order) + len(y_order) - 1
    ends, flows = np.empty((2, arcs), np.uint32), np.empty(arcs, np.int64)
    if not _descend(sources, sinks, limit / diagonal * SPAN, ends, flows):
        return np.inf
    cost = 0.0
    for arc in range(arcs):
        i, j = x_order[ends[0, arc]], y_order[ends[1, arc]]
        share = (flows[arc] + grain // 2) // grain / grains
        cost += share * np.hypot(x[i, 0] - y[j, 0], x[i, 1] - y[j, 1])
        if len(plan):
            plan[arc, 0], plan[arc, 1], plan[arc, 2] = i, j, share
    return cost


@inner
def _descend(
    sources: Pyramid, sinks: Pyramid, limit: float, ends: np.ndarray, flows: np.ndarray
) -> bool:
    """Leave the best plan in `ends` and `flows`, unless its cost turns out to pass `limit`."""
    finest = max(len(sources.starts), len(sinks.starts)) - 2
    all_x, all_y = sources.points[span_of(sources, finest)], sinks.points[span_of(sinks, finest)]
    all_costs = rough_costs(all_x, all_y)
    ends[0, 0] = ends[1, 0] = 0
    flows[0] = sources.masses[-1]
    y = sinks.points[-1:]
    for level in range(1, finest + 1):
        x = sources.points[span_of(sources, level)]
        if level < len(sources.starts) - 1:
            split(ends[0], ends[1], flows, x, sources.masses[span_of(sources, level)], y)
        y = sinks.points[span_of(sinks, level)]
        if level < len(sinks.starts) - 1:
            split(ends[1], ends[0], flows, y, sinks.masses[span_of(sinks, level)], x)
        if level < min(3, finest):
            continue
        tree = grow(ends, flows, x, y)
        improve(tree, all_costs if level == finest else rough_costs(x, y), x, y, level == finest)
        list_arcs(tree, len(x), ends, flows)
        if limit < SPAN and _FIRST_BOUNDED_LEVEL <= level < finest:
            potential = tree.rough_potential
            if dual_bound(x, potential, all_y, all_costs, sources.masses, sinks.masses) > limit:
                return False
    return True


@leaf
def _box(
    x: np.ndarray, x_order: np.ndarray, y: np.ndarray, y_order: np.ndarray
) -> tuple[float, float, float]:
    """The corner and the diagonal of the box around both sets."""
    left = top = np.inf
    right = bottom = -np.inf
    for points, order in ((x, x_order), (y, y_order)):
        for k in order:
            left, right = min(left, points[k, 0]), max(right, points[k, 0])
            top, bottom = min(top, points[k, 1]), max(bottom, points[k, 1])
    return left, top, np.hypot(right - left, bottom - top) or 1.0


@inner
def _finest(
    points: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    left: float,
    top: float,
    diagonal: float,
    grains: int,
    grain: int,
) -> Pyramid:
    """A pyramid whose finest level is filled, with at least one grain at every point."""
    pyramid = empty_pyramid(len(order))
    total = running = 0.0
    for index in order:
        total += weights[index]
    given = 0
    for k, index in enumerate(order):
        pyramid.points[k, 0] = (points[index, 0] - left) / diagonal * SPAN
        pyramid.points[k, 1] = (points[index, 1] - top) / diagonal * SPAN
        running += weights[index]
        due = int(running / total * (grains - len(order))) + k + 1
        pyramid.masses[k] = (due - given) * grain
        given = due
    return pyramid
