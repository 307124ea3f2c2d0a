"""The multiscale solver: each level starts from the best plan of the level before."""

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.pyramid import (
    Pyramid,
    box_around,
    empty_pyramid,
    lay_finest,
    level_at,
    stack,
)
from heatprint.kernels.transport.refine import refine
from heatprint.kernels.transport.simplex import fill_costs, finish, improve
from heatprint.kernels.transport.tree import SPAN, distance, grow
from heatprint.kernels.transport.workspace import Workspace, workspace

_FEW = 12  # levels with no more points than this, sets together, are too crude to be worth solving


@kernel
def solve(
    x: np.ndarray,
    x_weights: np.ndarray,
    y: np.ndarray,
    y_weights: np.ndarray,
    plan: np.ndarray,
) -> float:
    """The least cost of moving x to y.

    If `plan` has rows, each arc is written to one: index in x, index in y, share of the mass.
    """
    box = box_around(x, x_weights, y, y_weights)
    # Masses are whole grains, but for one crumb added to each source and taken up by the last
    # sink. No flow is then ever zero, so every pivot gains and no plan comes round again.
    grain = 2 * len(x) + 2
    grains = min(2**52, 2**61 // grain)
    xs, ys, work = empty_pyramid(len(x)), empty_pyramid(len(y)), workspace(len(x), len(y))
    sources, sinks = xs.levels, ys.levels
    source_count = lay_finest(xs, x, x_weights, box, grains, grain, work)
    sink_count = lay_finest(ys, y, y_weights, box, grains, grain, work)
    for k in range(source_count):
        sources.masses[k] += 1
    sinks.masses[sink_count - 1] += source_count

    arcs = source_count + sink_count - 1
    spare = 1  # `refine` writes one arc ahead
    ends, flows = np.empty((2, arcs + spare), np.uint32), np.empty(arcs + spare, np.int64)
    _descend(xs, ys, ends, flows, work)
    cost = 0.0
    for arc in range(arcs):
        i, j = ends[0, arc], ends[1, arc]
        share = np.rint(flows[arc] * (1 / grain)) * (1 / grains)
        cost += share * distance(sources.points, i, sinks.points, j)
        if len(plan):
            plan[arc, 0], plan[arc, 1] = sources.children[i, 0], sinks.children[j, 0]
            plan[arc, 2] = share
    return cost / SPAN * box.diagonal


@leaf
def _descend(
    xs: Pyramid, ys: Pyramid, ends: np.ndarray, flows: np.ndarray, work: Workspace
) -> None:
    """Leave the best plan in `ends` and `flows`."""
    x_height, y_height = stack(xs, work), stack(ys, work)
    x, y = level_at(xs, x_height), level_at(ys, y_height)
    ends[0, 0] = ends[1, 0] = 0
    flows[0] = x.masses[0]
    while x_height or y_height:
        if x_height:
            x_height -= 1
            children, x = x.children, level_at(xs, x_height)
            refine(ends[0], ends[1], flows, children, x, y.points, work)
        if y_height:
            y_height -= 1
            children, y = y.children, level_at(ys, y_height)
            refine(ends[1], ends[0], flows, children, y, x.points, work)
        last, sources, sinks = x_height + y_height == 0, len(x.points), len(y.points)
        if not last and sources + sinks <= _FEW:
            continue
        costs = work.costs[: sources * sinks].reshape(sources, sinks)
        fill_costs(costs, x.points, y.points, work.lanes)
        tree = grow(ends, flows, costs, work)
        improve(tree, costs, last)
        if last:
            finish(tree, costs, x.points, y.points)
