"""Small numbers for the bounds: places near the probe in float32, or in steps that fit an int16."""

from typing import Any, NamedTuple

import numpy as np

from heatprint.kernels.jit import kernel, leaf
from heatprint.kernels.transport.branchless import add

EDGE = 1.5  # a point farther out is pulled in to here, which shortens its way to the probe
STEPS = 6000  # to a unit: the longest way, added to the largest potential, still fits an int16
STRETCH = np.hypot(7 / 8, 1 / 2)  # the most by which `rough_length` is too long


class Frame(NamedTuple):
    """In here, points are measured from this middle in this unit. The probe lies within 1 of it."""

    x: float
    y: float
    unit: float


@kernel
def framed(points: np.ndarray, weights: np.ndarray, frame: Frame) -> np.ndarray:
    """Three rows: x, y and each point's share of the mass."""
    rows = np.empty((3, len(points)), np.float32)
    flat, total, scale = points.reshape(-1), 0.0, 1 / frame.unit  # flat, so the loop vectorises
    for j in range(len(points)):
        total = add(total, weights[j])
    for j in range(len(points)):
        rows[0, j] = clipped((flat[2 * j] - frame.x) * scale)
        rows[1, j] = clipped((flat[2 * j + 1] - frame.y) * scale)
        rows[2, j] = weights[j] / total
    return rows


@leaf
def clipped(value: Any) -> np.float32:
    """To the edge of the frame. Never NaN."""
    near, edge = np.float32(value), np.float32(EDGE)
    near = near if near < edge else edge
    return near if near > -edge else -edge


@leaf
def in_steps(value: Any) -> np.int16:
    return np.int16(np.int32(np.rint(clipped(value) * np.float32(STEPS))))


@leaf
def rough_length(dx: np.int16, dy: np.int16) -> np.int16:
    """The longest projection on 12 directions, which is within 4%."""
    across, down = np.int16(abs(dx)), np.int16(abs(dy))
    long, short = max(across, down), min(across, down)
    return max(long, np.int16(np.int16(long - (long >> 3)) + (short >> 1)))
