"""The multiscale solver: each level starts from the best plan of the level before."""

import numpy as np

from heatprint.kernels.jit import inner, kernel
from heatprint.kernels.transport.pyramid import Level, box_around, coarser, finest
from heatprint.kernels.transport.refine import refine
from heatprint.kernels.transport.simplex import improve, rough_costs
from heatprint.kernels.transport.tree import SPAN, distance, grow, list_arcs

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
    sources = finest(x, x_weights, box, grains, grain)
    sinks = finest(y, y_weights, box, grains, grain)
    for k in range(len(sources.masses)):
        sources.masses[k] += 1
    sinks.masses[-1] += len(sources.masses)

    arcs = len(sources.masses) + len(sinks.masses) - 1
    ends, flows = np.empty((2, arcs), np.uint32), np.empty(arcs, np.int64)
    _descend(sources, sinks, ends, flows)
    cost = 0.0
    for arc in range(arcs):
        i, j = ends[0, arc], ends[1, arc]
        share = (flows[arc] + grain // 2) // grain / grains
        cost += share * distance(sources.points, i, sinks.points, j)
        if len(plan):
            plan[arc, 0], plan[arc, 1] = sources.children[i, 0], sinks.children[j, 0]
            plan[arc, 2] = share
    return cost / SPAN * box.diagonal


@inner
def _descend(sources: Level, sinks: Level, ends: np.ndarray, flows: np.ndarray) -> None:
    """Leave the best plan in `ends` and `flows`."""
    xs, ys = [sources], [sinks]
    for levels in (xs, ys):
        while len(levels[-1].points) > 1:
            levels.append(coarser(levels[-1]))
    x, y = xs.pop(), ys.pop()
    ends[0, 0] = ends[1, 0] = 0
    flows[0] = x.masses[0]
    while xs or ys:
        if xs:
            refine(ends[0], ends[1], flows, x.children, xs[-1], y.points)
            x = xs.pop()
        if ys:
            refine(ends[1], ends[0], flows, y.children, ys[-1], x.points)
            y = ys.pop()
        last = len(xs) + len(ys) == 0
        if not last and len(x.points) + len(y.points) <= _FEW:
            continue
        tree = grow(ends, flows, x.points, y.points)
        improve(tree, rough_costs(x.points, y.points), x.points, y.points, last)
        list_arcs(tree, len(x.points), ends, flows)
