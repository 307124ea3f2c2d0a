"""A rough comparison of one probe with many templates, to say which deserve the full one.

It is registration turned round. The ways of play are taken from the probe instead of from each
template, so that one solved system serves them all, and only the most telling sensors take part.
"""

from collections.abc import Sequence

import numpy as np

from heatprint.kernels.plate.spline import heights
from heatprint.plate.geometry import SENSORS, smoothed
from heatprint.plate.merging import merged
from heatprint.plate.play import FLUSHES, MOVES_MM, WARMTHS
from heatprint.plate.registration import HOME_MM, MISFIT, MOVES, POSES, register, ridge, ways_of
from heatprint.plate.rise import RiseMap
from heatprint.plate.surface import Surface

_SENSORS = 450
_ROUNDS = 2
_BATCH = 64  # templates, whose knots then stay in the processor's cache


def shortlist(probe: RiseMap, templates: Sequence[Surface], count: int) -> np.ndarray:
    """The indices of the templates that are most like the probe, in rising order of index."""
    rough = _Rough(probe)
    batches = (templates[start : start + _BATCH] for start in range(0, len(templates), _BATCH))
    misfits = np.concatenate([rough.misfits(batch) for batch in batches])
    return np.sort(np.argsort(misfits)[:count])


class _Rough:
    def __init__(self, probe: RiseMap) -> None:
        laid = register(probe, merged(probe))
        weights = laid.weights(MISFIT)
        near_hand = smoothed(laid.rise, 2).clip(0, 0.3)
        scattered = 0.3 + np.random.default_rng(0).random(SENSORS)
        used = np.sort(np.argsort(weights * near_hand * scattered)[-_SENSORS:])
        self._era, self._weights = laid.era, weights[used]
        self._rise = (laid.expected + laid.difference - laid.growth * laid.age)[used]
        self._home_mm, self._warmths = HOME_MM.take(used, axis=1), WARMTHS[:, used]
        self._moves_mm = MOVES_MM[:, :, used].reshape(MOVES, -1)
        self._ways = ways_of(laid, 0.15 * laid.expected * FLUSHES)[:, used]
        self._to_amounts = self._solved(self._ways)
        self._to_pose = self._solved(self._ways[: -len(FLUSHES)])[:, :POSES]

    def misfits(self, templates: Sequence[Surface]) -> np.ndarray:
        knots = Surface.rises(templates, self._era)
        poses = np.zeros((len(knots), POSES), np.float32)
        for _ in range(_ROUNDS + 1):
            points_mm = self._home_mm + (poses[:, :MOVES] @ self._moves_mm).reshape(
                len(knots), 2, -1
            )
            gains = np.exp((poses[:, MOVES:] @ self._warmths).clip(-3, 3))
            expected = gains * heights(knots, points_mm)
            differences = self._rise - expected + poses @ self._ways[:POSES]
            poses = differences @ self._to_pose
        amounts = differences @ self._to_amounts
        residuals = differences - amounts @ self._ways
        unexplained = residuals**2 @ self._weights + 1.5 * (amounts**2).sum(axis=1)
        fainter = np.minimum(expected**2 @ self._weights, self._rise**2 @ self._weights)
        return np.asarray(unexplained / (fainter * _sharpness(knots) + 1e-6))

    def _solved(self, ways: np.ndarray) -> np.ndarray:
        """The matrix that takes any differences to the amounts of these ways."""
        return ridge(ways, self._weights, np.eye(_SENSORS, dtype=np.float32)).amounts().T


def _sharpness(knots: np.ndarray) -> np.ndarray:
    """Across the fingers, where most of a hand's outline lies."""
    flat = knots.reshape(len(knots), -1)
    steps = np.diff(flat)
    return np.asarray(np.vecdot(steps, steps) / (np.vecdot(flat, flat) + 1e-6))
