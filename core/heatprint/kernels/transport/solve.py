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
from heatprint.kernels.transport.tree import SPAN, grow
from heatprint.kernels.transport.workspace import (
    ARC,
    SINK,
    SOURCE,
    Workspace,
    squared_distance,
    workspace,
)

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
    sources, sinks = xs.points, ys.points
    source_count = lay_finest(xs, x, x_weights, box, grains, grain, work)
    sink_count = lay_finest(ys, y, y_weights, box, grains, grain, work)
    for k in range(source_count):
        sources[k].mass += 1
    sinks[sink_count - 1].mass += source_count

    count = source_count + sink_count - 1
    arcs = np.empty(count + 1, ARC)  # `refine` writes one arc ahead
    _descend(xs, ys, arcs, work)
    cost = 0.0
    for k in range(count):
        source, sink = sources[arcs[k].ends[SOURCE]], sinks[arcs[k].ends[SINK]]
        share = np.rint(arcs[k].flow * (1 / grain)) * (1 / grains)
        cost += share * np.sqrt(squared_distance(source, sink))
        if len(plan):
            plan[k, 0], plan[k, 1], plan[k, 2] = source.first, sink.first, share
    return cost / SPAN * box.diagonal


@leaf
def _descend(xs: Pyramid, ys: Pyramid, arcs: np.ndarray, work: Workspace) -> None:
    """Leave the best plan in `arcs`."""
    x_height, y_height = stack(xs, work), stack(ys, work)
    x, y = xs.points[level_at(xs, x_height)], ys.points[level_at(ys, y_height)]
    arcs[0].ends[SOURCE] = arcs[0].ends[SINK] = 0
    arcs[0].flow = x[0].mass
    while x_height or y_height:
        if x_height:
            x_height -= 1
            pairs, x = x, xs.points[level_at(xs, x_height)]
            refine(arcs, SOURCE, pairs, x, y, work)
        if y_height:
            y_height -= 1
            pairs, y = y, ys.points[level_at(ys, y_height)]
            refine(arcs, SINK, pairs, y, x, work)
        last = x_height + y_height == 0
        if not last and len(x) + len(y) <= _FEW:
            continue
        fill_costs(x, y, work)
        tree = grow(arcs, len(x), len(y), work)
        improve(tree, last)
        if last:
            finish(tree, x, y, work.wide)
