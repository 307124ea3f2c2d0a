"""From a distance to a score: -10 log10 of the estimated false-match rate."""

import math
from statistics import NormalDist
from typing import Literal

import msgspec
import numpy as np

DEFAULT_THRESHOLD = 30.0

ScoreBasis = Literal["prior", "site"]

_RATES = np.array([0.5, 0.1, 0.01, 0.001])
_POINTS = -10 * np.log10(_RATES)
_DEVIATES = np.array([NormalDist().inv_cdf(rate) for rate in _RATES])
_TRUSTED_POINTS = 60.0
_MARGIN_POINTS = 3.0  # an estimate is too kind half of the time
_PEOPLE_TO_LOOSEN = 10  # resampling fewer says too little about those who were not enrolled
_PAIRS_IN_TAIL = 4  # so that one pair of lookalikes does not set the scale
_RESAMPLES = 200


class Curve(msgspec.Struct, frozen=True):
    """The distances that 1 stranger in 2, in 10, in 100 and in 1,000 comes within."""

    distances: tuple[float, float, float, float]

    def scaled(self, factor: float) -> "Curve":
        half, tenth, hundredth, thousandth = (factor * distance for distance in self.distances)
        return Curve((half, tenth, hundredth, thousandth))

    def score(self, distance: float) -> float:
        """Past the last of them the rate falls as a power of the distance; real tails fall faster.

        Past one in a million it grows only as a logarithm.
        """
        logs, log = np.log(self.distances), math.log(max(distance, 1e-12))
        if log >= logs[0]:
            return float(_POINTS[0] * math.exp(4 * (logs[0] - log)))
        if log >= logs[-1]:
            return float(np.interp(-log, -logs, _POINTS))
        decade = max(logs[-2] - logs[-1], (logs[-3] - logs[-1]) / 2.5)
        points = float(_POINTS[-1] + 10 * (logs[-1] - log) / decade)
        return min(points, _TRUSTED_POINTS + 10 * math.log1p(max(points - _TRUSTED_POINTS, 0) / 10))


class Score(msgspec.Struct, frozen=True):
    points: float
    basis: ScoreBasis


class Scale(msgspec.Struct, frozen=True):
    """The site's own data tightens the prior at once, and loosens it up to its 95% bound."""

    prior: Curve
    estimate: Curve | None = None
    bound: Curve | None = None

    def score(self, distance: float) -> Score:
        prior = points = self.prior.score(distance)
        if self.estimate:
            estimate = self.estimate.score(distance)
            points = min(points, max(estimate - _MARGIN_POINTS, estimate / 2))
        if self.bound:
            points = max(points, self.bound.score(distance))
        return Score(points, "prior" if points == prior else "site")


def fit_scale(prior: Curve, pairs: np.ndarray, distances: np.ndarray) -> Scale:
    """From strangers' distances. `pairs` is (n, 2): whose probe, and whose template."""
    if not len(distances) or not (apart := ~_same_hand(prior, pairs, distances)).any():
        return Scale(prior)
    order = np.flatnonzero(apart)[np.argsort(distances[apart])]
    pairs, logs = pairs[order], np.log(np.maximum(distances[order], 1e-12))
    distinct = len(np.unique(np.sort(pairs, axis=1), axis=0))
    estimate = _quantiles(prior, logs, np.ones(len(logs)), distinct)
    people = int(pairs.max()) + 1
    if people < _PEOPLE_TO_LOOSEN:
        return Scale(prior, _curve(estimate))
    draws = np.random.default_rng(0).multinomial(people, np.ones(people) / people, _RESAMPLES)
    resampled = [_quantiles(prior, logs, draw[pairs].prod(axis=1), distinct) for draw in draws]
    return Scale(prior, _curve(estimate), _curve(np.quantile(resampled, 0.05, axis=0)))


def search_cost(people: float) -> float:
    """The extra points that keep a search's false-accept rate at that of a single claim."""
    return 10 * math.log10(max(people, 1))


def _same_hand(prior: Curve, pairs: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Which distances are from one hand under two names, as when an installer tries a door.

    Such pairs are few, match outright, and stand well apart from all the others. If the prior is
    merely too loose for the site, close pairs shade into the rest, and they count.
    """
    _, pair = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)
    typical = np.bincount(pair, distances) / np.bincount(pair)
    closest = np.append(np.sort(typical), np.inf)[: pairs.max() + 2]
    apart = (closest[:-1] < 1.1 * prior.distances[-1]) & (closest[1:] > 1.25 * closest[:-1])
    return np.asarray(typical[pair] <= closest[:-1].max(initial=0, where=apart))


def _quantiles(prior: Curve, logs: np.ndarray, weights: np.ndarray, pairs: int) -> np.ndarray:
    """As counted where enough pairs of people support them, and along a normal tail beyond."""
    shares = np.cumsum(weights + 1e-9)
    deepest = min(max(_PAIRS_IN_TAIL / pairs, 0.002), 0.2)
    anchors = [deepest, min(10 * deepest, 0.6)]
    *counted, low, high = logs[np.searchsorted(shares, shares[-1] * np.append(_RATES, anchors))]
    low_deviate, high_deviate = map(NormalDist().inv_cdf, anchors)
    own = (high - low) / (high_deviate - low_deviate)
    usual = math.log(prior.distances[1] / prior.distances[3]) / (_DEVIATES[1] - _DEVIATES[3])
    slope = (pairs * own + 20 * usual) / (pairs + 20)
    return np.asarray(np.where(deepest <= _RATES, counted, low + slope * (_DEVIATES - low_deviate)))


def _curve(logs: np.ndarray) -> Curve:
    for k in range(1, len(logs)):
        logs[k] = min(logs[k], logs[k - 1] - 0.02)  # ties would make the scale infinitely steep
    half, tenth, hundredth, thousandth = np.exp(logs).tolist()
    return Curve((half, tenth, hundredth, thousandth))
