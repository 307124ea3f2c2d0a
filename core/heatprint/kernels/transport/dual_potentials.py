"""A guess at the probe's potentials, for `dual_bound`.

The best potentials rise with slope 1 in the direction in which the mass moves. Along each line of
`slices`, the two sets' bound vectors show which way each block of mass moves. So each line gives a
piecewise linear ramp, and a point's potential is the sum of the ramps at that point.

In the tables here, the sets of a batch run along the last axis, so each step serves many at once.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.branchless import add, prefetch
from heatprint.kernels.transport.frame import Frame, clipped
from heatprint.kernels.transport.slices import BLOCKS

_AT_ONCE = 16  # sets, whose tables fit the fastest cache
_FULL_MOVE = 0.85  # a block that moves this share of the mean gets a slope of 1
_STEEPEST = np.float32(0.85)  # any steeper, and points far away would decide the c-transform


class Ramps(NamedTuple):
    """Where the probe lies along each line. Blocks are numbered as in its bound vector."""

    vector: np.ndarray
    edges: np.ndarray  # where each block starts, in the frame
    blocks: np.ndarray  # (point, line): the point's block
    depths: np.ndarray  # (point, line): how far into that block it is


@kernel
def ramps_of(probe: np.ndarray, frame: Frame, vector: np.ndarray, lines: np.ndarray) -> Ramps:
    shape = probe.shape[1], len(lines)
    edges = np.empty(len(vector), np.float32)
    blocks, depths = np.empty(shape, np.uint32), np.empty(shape, np.float32)
    for line in range(len(lines)):
        first, across, down = line * BLOCKS, lines[line, 0], lines[line, 1]
        for k in range(first, first + BLOCKS):
            edge = (vector[max(k - 1, first)] + vector[k]) * (BLOCKS / 2)
            edges[k] = clipped((edge - across * frame.x - down * frame.y) / frame.unit)
        for i in range(probe.shape[1]):
            along, block = np.float32(across * probe[0, i] + down * probe[1, i]), first
            for k in range(1, BLOCKS):
                block += edges[np.uint64(first + k)] < along
            blocks[i, line], depths[i, line] = block, along - edges[block]
    return Ramps(vector, edges, blocks, depths)


@kernel
def guess_potentials(ramps: Ramps, vectors: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """One row for each set of the batch."""
    slopes = np.empty((len(ramps.vector), _AT_ONCE), np.float32)
    starts, scratch = np.empty(slopes.shape, np.float32), np.empty(_AT_ONCE, np.float32)
    potentials = np.empty((len(batch), len(ramps.blocks)), np.float32)
    for first in range(0, len(batch), _AT_ONCE):
        _fill_slopes(slopes, ramps.vector, vectors, batch[first:], scratch)
        _fill_starts(starts, slopes, ramps.edges)
        _fill_potentials(potentials[first : first + _AT_ONCE], starts, slopes, ramps, scratch)
    return potentials


@leaf
def _fill_slopes(
    slopes: np.ndarray, own: np.ndarray, vectors: np.ndarray, batch: np.ndarray, scales: np.ndarray
) -> None:
    for row in range(_AT_ONCE):
        ahead = batch[min(row + 3, len(batch) - 1)]
        for k in range(0, len(own), 16):  # a cache line holds 16 numbers
            prefetch(vectors.ctypes.data + 4 * (ahead * len(own) + k))
        other, total = vectors[batch[min(row, len(batch) - 1)]], np.float32(1e-34)
        for k in range(len(own)):
            total = add(total, abs(other[k] - own[k]))
        scales[row] = np.float32(len(own) / _FULL_MOVE) / total
        for k in range(len(own)):
            slopes[k, row] = other[k]
    for k, place in enumerate(own):
        for row in range(_AT_ONCE):
            slopes[k, row] = min(max((slopes[k, row] - place) * scales[row], -_STEEPEST), _STEEPEST)


@leaf
def _fill_starts(starts: np.ndarray, slopes: np.ndarray, edges: np.ndarray) -> None:
    """The ramp's value where each block starts."""
    for first in range(0, len(edges), BLOCKS):
        for row in range(_AT_ONCE):
            starts[first, row] = 0
        for k in range(first + 1, first + BLOCKS):
            width = edges[k] - edges[k - 1]
            for row in range(_AT_ONCE):
                starts[k, row] = starts[k - 1, row] + width * slopes[k - 1, row]


@leaf
def _fill_potentials(
    potentials: np.ndarray, starts: np.ndarray, slopes: np.ndarray, ramps: Ramps, sums: np.ndarray
) -> None:
    for i in range(len(ramps.blocks)):
        for row in range(_AT_ONCE):
            sums[row] = 0
        for line in range(0, ramps.blocks.shape[1], 2):
            k, depth = ramps.blocks[i, line], ramps.depths[i, line]
            m, next_depth = ramps.blocks[i, line + 1], ramps.depths[i, line + 1]
            for row in range(_AT_ONCE):
                first = starts[k, row] + depth * slopes[k, row]
                sums[row] += first + (starts[m, row] + next_depth * slopes[m, row])
        for row in range(len(potentials)):
            potentials[row, i] = sums[row]
    for row in range(len(potentials)):
        center(potentials[row])


@leaf
def center(potentials: np.ndarray) -> None:
    total = np.float32(0)
    for i in range(len(potentials)):
        total = add(total, potentials[i])
    for i in range(len(potentials)):
        potentials[i] -= total / np.float32(len(potentials))
