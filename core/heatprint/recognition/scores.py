"""Score calibration: from a distance to -10 log10 of the estimated false-match rate.

A non-mated comparison is one between two different people. The share of them that come within a
distance is the false-match rate at that distance, so their quantiles are all that a score needs.
A method brings quantiles from simulation, the prior, and a site's own people correct them.
"""

import math
from statistics import NormalDist
from typing import Literal

import msgspec
import numpy as np

DEFAULT_THRESHOLD = 30.0
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 20.0, 100.0  # at a door; 20 is one false match in 100

ScoreBasis = Literal["prior", "site"]

_RATES = np.array([0.5, 0.1, 0.01, 0.001])
_POINTS = -10 * np.log10(_RATES)
_DEVIATES = np.array([NormalDist().inv_cdf(rate) for rate in _RATES])
_TRUSTED_POINTS = 60.0
_MARGIN_POINTS = 3.0  # an estimate is too kind half of the time
_PEOPLE_TO_LOOSEN = 10  # resampling fewer says too little about those who were not enrolled
_PAIRS_IN_TAIL = 4  # so that one pair of lookalikes does not set every score
_RESAMPLES = 200
_LEAST_DISTANCE = 1e-12  # keeps logarithms finite
_POWER_BEYOND_MEDIAN = 4  # how fast points fall to 0 for distances that most strangers beat
_LEAST_LOG_STEP = 0.02  # between quantiles: ties would make the score infinitely steep
_PRIOR_SLOPE_PAIRS = 20  # the prior's tail slope weighs as much as this many pairs of people
_COUNTED_RATES = (0.002, 0.2)  # the deepest rate that is counted lies between these
_TAIL_SHARE = 0.3  # of the distances, at most, give the tail's slope: the rest spread more widely
_KEPT_LEAD = 0.25
_SAME_HAND_WITHIN = 1.1  # times the prior's 1-in-1,000 distance
_SAME_HAND_GAP = 1.25  # and the next pair is at least this many times as far


class NonMatedQuantiles(msgspec.Struct, frozen=True):
    """The distances that 1 stranger in 2, in 10, in 100 and in 1,000 comes within."""

    distances: tuple[float, float, float, float]

    def scaled(self, factor: float) -> "NonMatedQuantiles":
        half, tenth, hundredth, thousandth = (factor * distance for distance in self.distances)
        return NonMatedQuantiles((half, tenth, hundredth, thousandth))

    def score(self, distance: float) -> float:
        """The points for a distance, interpolated between the quantiles on logarithmic axes.

        Nearer than the last quantile there is no data. The rate is then taken to fall as a power of
        the distance, which is cautious because real tails fall faster. Past one in a million the
        points grow only as a logarithm, so that they stay finite and in order.
        """
        logs, log = np.log(self.distances), math.log(max(distance, _LEAST_DISTANCE))
        if log >= logs[0]:
            return float(_POINTS[0] * math.exp(_POWER_BEYOND_MEDIAN * (logs[0] - log)))
        if log >= logs[-1]:
            return float(np.interp(-log, -logs, _POINTS))
        decade = max(logs[-2] - logs[-1], (logs[-3] - logs[-1]) / 2.5)
        points = float(_POINTS[-1] + 10 * (logs[-1] - log) / decade)
        return min(points, _TRUSTED_POINTS + 10 * math.log1p(max(points - _TRUSTED_POINTS, 0) / 10))


class Score(msgspec.Struct, frozen=True):
    """30 points is a false-match rate of 1 in 1,000. `basis` says whose quantiles gave it."""

    points: float
    basis: ScoreBasis


class ScoreCalibration(msgspec.Struct, frozen=True):
    """Turns distances into scores, from the prior and from what the site's own people show.

    The site's `estimate` can only lower a score, and does so at once. A score rises above the
    prior's only as far as `bound`, the estimate's 95% confidence bound, allows.
    """

    prior: NonMatedQuantiles
    estimate: NonMatedQuantiles | None = None
    bound: NonMatedQuantiles | None = None
    margin_points: float = 0.0  # that a tuning takes off every score

    def score(self, distance: float) -> Score:
        prior = points = self.prior.score(distance)
        if self.estimate:
            estimate = self.estimate.score(distance)
            points = min(points, max(estimate - _MARGIN_POINTS, estimate / 2))
        if self.bound:
            points = max(points, self.bound.score(distance))
        return Score(max(points - self.margin_points, 0.0), "prior" if points == prior else "site")

    def no_looser_than(self, loosest: NonMatedQuantiles | None) -> "ScoreCalibration":
        """The same, with each quantile of the bound held within that of `loosest`."""
        if not self.bound or not loosest:
            return self
        half, tenth, hundredth, thousandth = map(min, self.bound.distances, loosest.distances)
        bound = NonMatedQuantiles((half, tenth, hundredth, thousandth))
        return msgspec.structs.replace(self, bound=bound)


def fit_calibration(
    prior: NonMatedQuantiles, pairs: np.ndarray, distances: np.ndarray
) -> ScoreCalibration:
    """Fit to non-mated distances. `pairs` is (n, 2): whose probe, and whose template.

    Comparisons that share a person are not independent, so the confidence bound comes from
    resampling people and not distances.
    """
    if not len(distances) or not (apart := ~_same_hand(prior, pairs, distances)).any():
        return ScoreCalibration(prior)
    order = np.flatnonzero(apart)[np.argsort(distances[apart])]
    pairs, logs = pairs[order], np.log(np.maximum(distances[order], _LEAST_DISTANCE))
    distinct = len(np.unique(np.sort(pairs, axis=1), axis=0))
    estimate = _quantiles(prior, logs, np.ones(len(logs)), distinct)
    people = int(pairs.max()) + 1
    if people < _PEOPLE_TO_LOOSEN:
        return ScoreCalibration(prior, _from_logs(estimate))
    draws = np.random.default_rng(0).multinomial(people, np.ones(people) / people, _RESAMPLES)
    resampled = [_quantiles(prior, logs, draw[pairs].prod(axis=1), distinct) for draw in draws]
    return ScoreCalibration(
        prior, _from_logs(estimate), _from_logs(np.quantile(resampled, 0.05, axis=0))
    )


def search_cost(people: float) -> float:
    """The extra points that keep a search's false-accept rate at that of a single claim."""
    return 10 * math.log10(max(people, 1))


def _same_hand(prior: NonMatedQuantiles, pairs: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Which distances are from one hand under two names, as when an installer tries a door.

    Such pairs are few, match outright, and stand well apart from all the others. If the prior is
    merely too loose for the site, close pairs shade into the rest, and they count.
    """
    _, pair = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)
    typical = np.bincount(pair, distances) / np.bincount(pair)
    closest = np.append(np.sort(typical), np.inf)[: pairs.max() + 2]
    apart = closest[:-1] < _SAME_HAND_WITHIN * prior.distances[-1]
    apart &= closest[1:] > _SAME_HAND_GAP * closest[:-1]
    return np.asarray(typical[pair] <= closest[:-1].max(initial=0, where=apart))


def _quantiles(
    prior: NonMatedQuantiles, logs: np.ndarray, weights: np.ndarray, pairs: int
) -> np.ndarray:
    """The logarithms of the four quantiles, from sorted log distances and their weights.

    A quantile is counted where enough pairs of people support it. Rarer ones are extrapolated along
    a normal tail, whose slope is a blend of the site's and the prior's. Strangers who differ very
    widely make that slope far too steep. So if even the nearest of them stay further off than the
    prior says, the tail keeps a part of that lead.
    """
    shares = np.cumsum(weights + 1e-9)
    deepest = float(np.clip(_PAIRS_IN_TAIL / pairs, *_COUNTED_RATES))
    anchors = [deepest, min(10 * deepest, deepest + _TAIL_SHARE)]
    *counted, low, high = logs[np.searchsorted(shares, shares[-1] * np.append(_RATES, anchors))]
    low_deviate, high_deviate = map(NormalDist().inv_cdf, anchors)
    own = (high - low) / (high_deviate - low_deviate)
    usual = math.log(prior.distances[1] / prior.distances[3]) / (_DEVIATES[1] - _DEVIATES[3])
    slope = (pairs * own + _PRIOR_SLOPE_PAIRS * usual) / (pairs + _PRIOR_SLOPE_PAIRS)
    tail, of_prior = low + slope * (_DEVIATES - low_deviate), np.log(prior.distances)
    if (lead := low - np.interp(-low_deviate, -_DEVIATES, of_prior)) > 0:
        tail = np.maximum(tail, of_prior + _KEPT_LEAD * lead)
    return np.asarray(np.where(deepest <= _RATES, counted, tail))


def _from_logs(logs: np.ndarray) -> NonMatedQuantiles:
    for k in range(1, len(logs)):
        logs[k] = min(logs[k], logs[k - 1] - _LEAST_LOG_STEP)
    half, tenth, hundredth, thousandth = np.exp(logs).tolist()
    return NonMatedQuantiles((half, tenth, hundredth, thousandth))
