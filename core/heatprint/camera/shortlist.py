"""Choosing, from very many shapes, the few that are worth comparing with a probe in full.

With one plain Gaussian for each hypothesis, the evidence is a quadratic form in the difference, so
a whole gallery takes one matrix product. What the probe shows poorly is folded into that matrix.
What a reference shows poorly is filled in beforehand, from the rest of that hand.
"""

import numpy as np

from heatprint.camera.evidence import (
    ORDINARY,
    SAME_PERSON,
    UNSEEN_MM2,
    Factors,
    Pairs,
    SiteVariation,
    covariance_of,
    of_hands,
)
from heatprint.camera.parameters import CameraParameters
from heatprint.kernels.misfit import outlier_correction

_POOR_MM2 = 1.0  # a reference's feature with less extra variance is taken as it is


class Shortlist:
    """A gallery's shapes, prepared once for any number of probes."""

    def __init__(self, shapes: Pairs, site: SiteVariation, parameters: CameraParameters) -> None:
        self._site, self._parameters = site, parameters
        self._prints = round(shapes.prints.mean())
        values = of_hands(shapes, parameters)
        self._mean = np.average(values, 0, 1 / (1 + np.minimum(shapes.extra_variances, UNSEEN_MM2)))
        among_people = self._covariance(site.between, self._prints, self._prints) / 2
        precision = np.linalg.inv(among_people)
        residuals = (values - self._mean) @ precision
        poor = np.where(shapes.extra_variances < _POOR_MM2, 0, shapes.extra_variances)
        outlier_correction(precision, residuals, poor, parameters.weighing.outlier_cost)
        self._filled = (residuals @ among_people).astype(np.float32)

    def likeliest(self, probe: Pairs, count: int) -> np.ndarray:
        """The indices of the `count` shapes that are most like the probe, in no order."""
        softness, prints = max(probe.softness[0], self._prints), probe.prints[0] + self._prints
        extra = np.diag(np.minimum(probe.extra_variances[0], UNSEEN_MM2))
        mated, non_mated = (
            np.linalg.inv(self._covariance(between, softness, prints) + extra)
            for between in (SAME_PERSON, self._site.between)
        )
        form = (mated - non_mated).astype(np.float32)
        own = (of_hands(probe, self._parameters)[0] - self._mean).astype(np.float32)
        misfits = np.einsum("ij,ij->i", self._filled @ form, self._filled)
        misfits -= self._filled @ (2 * form @ own)
        return np.argpartition(misfits, count)[:count]

    def _covariance(self, between: Factors, softness: int, prints: int) -> np.ndarray:
        within = self._site.within
        return covariance_of(within, between, ORDINARY, softness, prints, self._parameters)
