"""Lower bounds on the cost of transport, for passing over sets that cannot be among the nearest."""

import numpy as np

from heatprint.kernels.jit import inner, kernel
from heatprint.kernels.transport.simplex import SLACK, rough_costs
from heatprint.kernels.transport.tree import ROUGH_SHIFT

BLOCKS = 32


@kernel
def block_sums(projections: np.ndarray, orders: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cut each sorted projection into blocks of equal mass, and integrate it over each."""
    sums = np.empty((len(projections), BLOCKS), np.float64)
    total = 0.0
    for weight in weights:
        total += weight
    for line in range(len(projections)):
        block, room, area = 0, 1 / BLOCKS, 0.0
        for point in orders[line]:
            mass, position = weights[point] / total, projections[line, point]
            while mass > room and block < BLOCKS - 1:
                sums[line, block] = area + room * position
                mass -= room
                block, room, area = block + 1, 1 / BLOCKS, 0.0
            area += mass * position
            room -= mass
        sums[line, block] = area
    return sums


@kernel
def vector_bounds(vectors: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Each row's L1 distance to the probe, less all that float32 rounding could have added."""
    size = 0.0
    for value in probe:
        size += abs(value)
    bounds = np.empty(len(vectors), np.float64)
    lanes = np.empty(BLOCKS, np.float32)  # a single running sum would not be vectorised
    for row in range(len(vectors)):
        for lane in range(BLOCKS):
            lanes[lane] = 0
        for line in range(len(probe) // BLOCKS):
            for lane in range(BLOCKS):
                k = np.uint64(line * BLOCKS + lane)
                lanes[lane] += abs(vectors[row, k] - probe[k])
        total = 0.0
        for lane in range(BLOCKS):
            total += lanes[lane]
        bounds[row] = total * (1 - 1e-5) - 1e-6 * size - 1e-40
    return bounds


@inner
def dual_bound(
    coarse_x: np.ndarray,
    coarse_potential: np.ndarray,
    y: np.ndarray,
    costs: np.ndarray,
    supplies: np.ndarray,
    demands: np.ndarray,
) -> float:
    """Spread a coarse solution's potentials to every point, and make them feasible.

    Any feasible potentials bound the cost from below, and these are nearly the best ones.
    """
    potential = np.empty(len(costs) + len(y), np.int32)
    at_source, at_sink = potential[: len(costs)], potential[len(costs) :]
    _cheapest_arrivals(rough_costs(coarse_x, y), coarse_potential, at_sink)
    for i in range(len(costs)):
        highest = np.int32(-(2**30))
        for j in range(len(y)):
            highest = max(highest, np.int32(at_sink[j] - costs[i, j]))
        at_source[i] = highest
    _cheapest_arrivals(costs, at_source, at_sink)
    value = mass = 0.0
    for j in range(len(y)):
        value += at_sink[j] * float(demands[j])
        mass += demands[j]
    for i in range(len(costs)):
        value -= at_source[i] * float(supplies[i])
    return (value / mass - SLACK) * 2.0**ROUGH_SHIFT


@inner
def _cheapest_arrivals(costs: np.ndarray, at_source: np.ndarray, at_sink: np.ndarray) -> None:
    for j in range(len(at_sink)):
        at_sink[j] = 2**30
    for i in range(len(costs)):
        start = at_source[i]
        for j in range(len(at_sink)):
            at_sink[j] = min(at_sink[j], np.int32(start + costs[i, j]))
