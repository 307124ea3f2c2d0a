"""From a distance to a score: -10 log10 of the estimated false-match rate."""

from typing import Literal

import msgspec
import numpy as np

DEFAULT_THRESHOLD = 30.0

ScoreBasis = Literal["prior", "site"]


class Curve(msgspec.Struct, frozen=True):
    """The distances that 1 stranger in 2, in 10, in 100 and in 1,000 comes within."""

    distances: tuple[float, float, float, float]

    def score(self, distance: float) -> float:
        return float(np.interp(-distance, [-d for d in (*self.distances, 0)], [3, 10, 20, 30, 60]))


class Score(msgspec.Struct, frozen=True):
    points: float
    basis: ScoreBasis


def search_cost(people: int) -> float:
    """The extra points that keep a search's false-accept rate at that of a single claim."""
    return float(10 * np.log10(max(people, 1)))
