"""A hand's template: smooth surfaces over the plate, which can be read between the sensors."""

from collections.abc import Sequence

import msgspec
import numpy as np

from heatprint.kernels.plate.spline import normal_product, spread
from heatprint.plate.geometry import SENSORS

_STEPS = np.array([64, 256, 256], np.float32)[:, None, None]  # to a unit of each surface
_ROUNDS = 10  # of conjugate gradients, by which the fit has settled


class PlateTemplate(msgspec.Struct, frozen=True, eq=False):
    """Three cubic B-spline surfaces, each stored as a grid of knots of one byte."""

    stored: np.ndarray  # int8 spline knots: the rise, its growth, and the skin's relative warmth
    seen_bits: np.ndarray  # the sensors at or beside which a reference had a reading
    room_c: float
    pulse_sensor: bool = False  # whether it was enrolled with one, and so is never let in without
    knows_creep: bool = False  # 0.2.0 took every plate for one of free sensors
    on_a_board: bool = False  # whether every reference may have come from one
    mottling_c: float | None = None  # of the references, if any of them could show it

    @classmethod
    def of(
        cls, knots: Sequence[np.ndarray], seen: np.ndarray, room_c: float, **flags: bool
    ) -> "PlateTemplate":
        stored = np.rint(knots * _STEPS).clip(-127, 127).astype(np.int8)
        return cls(stored, np.packbits(seen), room_c, **flags)

    @staticmethod
    def rises(templates: Sequence["PlateTemplate"], age: float) -> np.ndarray:
        """The knots of each one's rise, at that age of the touch."""
        stored = np.array([template.stored[:2] for template in templates], np.float32)
        return np.asarray(stored[:, 0] / _STEPS[0] + stored[:, 1] * (age / _STEPS[1]))

    @property
    def knots(self) -> np.ndarray:
        return np.asarray(self.stored / _STEPS)

    @property
    def seen(self) -> np.ndarray:
        return np.unpackbits(self.seen_bits, count=SENSORS)


def fit_knots(
    points_mm: np.ndarray, values: np.ndarray, weights: np.ndarray, stiffness: float
) -> np.ndarray:
    """The knots that minimise weighted squared error plus `stiffness` times squared curvature.

    The curvature term bridges gaps smoothly. The normal equations are too large to form, so they
    are solved by conjugate gradients, starting from the local mean and scaled by their diagonal.
    """
    weights = weights.astype(float)
    target, density = spread(points_mm, weights * values), spread(points_mm, weights)
    knots = target / (density + 0.1)
    scale = 1 / (0.4 * density + 60 * stiffness)  # roughly 1 / the diagonal
    residual = target - normal_product(knots, points_mm, weights, stiffness)
    step = scale * residual
    size = np.vdot(residual, step) + 1e-30
    for _ in range(_ROUNDS):
        image = normal_product(step, points_mm, weights, stiffness)
        length = size / (np.vdot(step, image) + 1e-30)
        knots += length * step
        residual -= length * image
        size, last = np.vdot(residual, scale * residual) + 1e-30, size
        step = scale * residual + size / last * step
    return np.asarray(knots, np.float32)
