"""Which of the probe's points lie near each cell of a grid over the frame.

A c-transform at some place is nearly always decided by a point close by. So the probe's points
come in compact groups, and distances are worked out only to the three nearest groups. For the other
points, a table has the least distance from the cell, rounded down to a byte. That can only lower
the result, so a bound that rests on it stays true.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.branchless import add_bytes
from heatprint.kernels.transport.frame import EDGE, STEPS, in_steps, rough_length

GROUP = 8  # points, which fill the narrowest vector
_NEAR = 3  # groups
_CELL = 256  # steps
_BYTE_SHIFT = 6  # a byte counts in 64 steps
_CORNER = int(EDGE * STEPS)
_CELLS = 2 * _CORNER // _CELL + 1  # along each side
_FARTHEST = np.uint8(255)
_UNSEEN = 1  # no group starts here


class Vicinity(NamedTuple):
    across: np.ndarray  # the probe's points, in steps
    down: np.ndarray
    near: np.ndarray  # for each cell, where its nearest groups start
    far: np.ndarray  # (cell, point)


@kernel
def vicinity_of(probe: np.ndarray) -> Vicinity:
    """The probe must consist of whole groups. A cell is surveyed when it is first needed."""
    count = probe.shape[1]
    across, down = np.empty(count, np.int16), np.empty(count, np.int16)
    for i in range(count):
        across[i], down[i] = in_steps(probe[0, i]), in_steps(probe[1, i])
    near = np.full((_CELLS**2, _NEAR), _UNSEEN, np.uint16)
    return Vicinity(across, down, near, np.empty((_CELLS**2, count), np.uint8))


@leaf
def fill_bytes(coarse: np.ndarray, potentials: np.ndarray) -> np.int16:
    """Each potential's rise above the lowest, which is returned."""
    lowest = np.int16(2**15 - 1)
    for i in range(len(potentials)):
        lowest = min(lowest, potentials[i])
    for i in range(len(potentials)):
        coarse[i] = _as_byte(np.int16(potentials[i] - lowest))
    return lowest


@leaf
def c_transform_floor(
    probe: Vicinity,
    potentials: np.ndarray,
    coarse: np.ndarray,
    lowest: np.int16,
    x: np.int16,
    y: np.int16,
) -> np.int16:
    """At most the c-transform at (x, y), and most often equal to it."""
    column, row = np.uint16(x + _CORNER) // _CELL, np.uint16(y + _CORNER) // _CELL
    cell = np.uint64(column * _CELLS + row)
    if probe.near[cell, 0] == _UNSEEN:
        _survey(probe, cell, _middle(column), _middle(row))
    a, b, c = probe.near[cell, 0], probe.near[cell, 1], probe.near[cell, 2]
    near, far = np.int16(2**15 - 1), _FARTHEST
    for k in range(GROUP):
        first = min(_via(probe, potentials, a + k, x, y), _via(probe, potentials, b + k, x, y))
        near = min(near, min(first, _via(probe, potentials, c + k, x, y)))
    half = len(coarse) // 2
    for i in range(half):  # two at a time, or the loop's own steps would take half of the time
        other = np.uint64(half + i)
        far = min(far, add_bytes(coarse[i], probe.far[cell, i]))
        far = min(far, add_bytes(coarse[other], probe.far[cell, other]))
    return min(near, np.int16(lowest + (far << _BYTE_SHIFT)))


@leaf
def _survey(probe: Vicinity, cell: np.uint64, x: np.int16, y: np.int16) -> None:
    """Fill in the tables for the cell with this middle."""
    far = probe.far[cell]
    for i in range(len(far)):
        far[i] = _as_byte(rough_length(_gap(probe.across[i], x), _gap(probe.down[i], y)))
    for rank in range(_NEAR):
        nearest = np.int32(2**31 - 1)
        for i in range(len(far)):
            nearest = min(nearest, np.int32(far[i] << 16 | i))
        probe.near[cell, rank] = start = (nearest & 0xFFFF) // GROUP * GROUP
        for k in range(GROUP):
            far[np.uint64(start + k)] = _FARTHEST


@leaf
def _via(probe: Vicinity, potentials: np.ndarray, i: int, x: np.int16, y: np.int16) -> np.int16:
    at = np.uint64(i)
    length = rough_length(np.int16(probe.across[at] - x), np.int16(probe.down[at] - y))
    return np.int16(potentials[at] + length)


@leaf
def _as_byte(steps: np.int16) -> np.uint8:
    return np.uint8(min(np.int16(steps >> _BYTE_SHIFT), np.int16(_FARTHEST)))


@leaf
def _middle(column: np.uint16) -> np.int16:
    return np.int16(column * _CELL + _CELL // 2 - _CORNER)


@leaf
def _gap(place: np.int16, middle: np.int16) -> np.int16:
    """From a cell to a place, along one axis."""
    return max(np.int16(np.int16(abs(np.int16(place - middle))) - _CELL // 2), np.int16(0))
