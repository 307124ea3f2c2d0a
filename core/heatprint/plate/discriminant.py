"""What a site's own people say about which misfits matter: a regularised PCA+LDA of residuals."""

import msgspec
import numpy as np

from heatprint.plate.geometry import SENSORS, smoothed

_DIRECTIONS = 12


class Discriminant(msgspec.Struct, frozen=True, eq=False):
    scales: np.ndarray  # for each sensor: how much more strangers differ there than owners do
    damped: np.ndarray  # (directions, SENSORS) in which owners vary the most

    def energy(self, residuals: np.ndarray) -> np.ndarray:
        scaled = residuals * self.scales
        return np.asarray((scaled**2).sum(axis=-1) - ((scaled @ self.damped.T) ** 2).sum(axis=-1))


NEUTRAL = Discriminant(np.ones(SENSORS, np.float32), np.zeros((0, SENSORS), np.float32))


def fit_discriminant(owners: np.ndarray, strangers: np.ndarray) -> Discriminant:
    """From residuals, one a row. A typical stranger's energy is kept, so the prior holds."""
    if len(owners) < 2 * _DIRECTIONS:
        return NEUTRAL
    within, between = (smoothed((rows**2).mean(axis=0), 2) for rows in (owners, strangers))
    floor = 0.3 * within.mean() + 1e-9
    fisher = np.maximum(1 / (within + floor) - 1 / (between + floor), 0) + 1e-9
    scales = np.sqrt(fisher / fisher.mean() + 0.2)  # no sensor is ever ignored
    _, spreads, directions = np.linalg.svd(owners * scales, full_matrices=False)
    damping = 1 - ((spreads[_DIRECTIONS] + 1e-9) / (spreads[:_DIRECTIONS] + 1e-9)) ** 2
    damped = (np.sqrt(damping)[:, None] * directions[:_DIRECTIONS]).astype(np.float32)
    after = Discriminant(scales, damped).energy(strangers)
    scales *= np.sqrt(np.median((NEUTRAL.energy(strangers) + 1e-9) / (after + 1e-9)))
    return Discriminant(scales.astype(np.float32), damped)
