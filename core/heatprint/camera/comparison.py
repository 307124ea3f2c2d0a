"""One probe against many shapes: the evidence of their features, and that of their outlines."""

from collections.abc import Sequence

import numpy as np

from heatprint.camera.evidence import (
    Pairs,
    SiteVariation,
    as_for_probe,
    feature_evidence,
    paired,
    rarity_evidence,
    withheld_evidence,
)
from heatprint.camera.parameters import CameraParameters
from heatprint.camera.shapes import Shape, as_rows
from heatprint.transport import EmdIndex, emd


class Comparison:
    """A probe against some shapes, with the slow part, the exact EMD, left until it is asked for.

    `ceilings` is the most evidence that each shape could have, from a lower bound on its EMD.
    `rows` must be `as_rows(shapes)`, which a search works out only once.
    """

    def __init__(
        self,
        probe: Shape,
        shapes: Sequence[Shape],
        rows: Pairs,
        site: SiteVariation,
        parameters: CameraParameters,
    ) -> None:
        self._probe, self._shapes, self._weighing = probe, shapes, parameters.weighing
        own = as_rows([probe])
        site, pairs = as_for_probe(site, own, parameters), paired(own, rows, parameters)
        self._of_features = (
            feature_evidence(pairs, site, parameters)
            + rarity_evidence(own, rows, site, parameters)
            - withheld_evidence(probe.values, probe.softness > 0, site, self._weighing)
            - self._weighing.hand_for_print_cost * (own.prints < rows.prints)
        )
        shares = np.isfinite(pairs.extra_variances).mean(axis=1)
        self._weights = self._weighing.outline_weight * shares**self._weighing.outline_share_power
        index = EmdIndex([s.points for s in shapes], vectors=[s.bounds for s in shapes])
        closest = self._closeness(index.lower_bounds(probe.points))
        self.ceilings: np.ndarray = self._of_features + self._weights * closest

    def evidence(self, k: int) -> float:
        """The evidence for shape `k`, or just its ceiling if even that is far from a match."""
        if self.ceilings[k] < self._weighing.hopeless_evidence:
            return float(self.ceilings[k])
        emd_mm = emd(self._probe.points, self._shapes[k].points)
        return float(self._of_features[k] + self._weights[k] * self._closeness(emd_mm))

    def _closeness(self, emd_mm: np.ndarray | float) -> np.ndarray:
        weighing = self._weighing
        return np.log(weighing.neutral_emd_mm / np.maximum(emd_mm, weighing.least_emd_mm))
