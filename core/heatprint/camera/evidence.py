"""What two sets of measures say: the log of how much likelier they are from one hand than two.

Only differences count, so it does not matter how far a site's people are from the standard hand.
A measure that either side lacks says nothing, for or against.
"""

import numpy as np

from heatprint.camera.gauges import BETWEEN, MISPLACEMENT, WITHIN
from heatprint.kernels.misfit import misfits

# Some captures are rougher all over than others, which Student's t allows for.
_FREEDOM = 20.0
_MISPLACED = MISPLACEMENT.T @ np.diag([5.0, 5.0, 0.1, 0.1]) ** 2 @ MISPLACEMENT


class Scales:
    def __init__(self, within: np.ndarray = WITHIN) -> None:
        same = 2 * within + _MISPLACED
        covariances = np.array([same, same + 2 * BETWEEN])
        self._precisions = np.linalg.inv(covariances)
        self._log_determinants = np.linalg.slogdet(covariances).logabsdet[:, None]

    def weigh(self, differences: np.ndarray, doubts: np.ndarray) -> np.ndarray:
        """The evidence in each row. `doubts` is the variance beyond the usual, of both sides."""
        differences, doubts = differences.astype(float), doubts.astype(float)
        pulls = differences @ self._precisions
        squares, gains, strays = misfits(self._precisions, pulls, differences, doubts)
        seen = np.isfinite(doubts).sum(axis=1)
        costs = (_FREEDOM + seen) * np.log1p(squares / _FREEDOM) + gains + self._log_determinants
        return np.asarray((costs[1] - costs[0]) / 2 - strays)
