"""From a score to a likelihood ratio, no larger than a validation set can bear out."""

import msgspec
import numpy as np

from heatprint.errors import HeatprintError

LEAST_PEOPLE = 10
_FOLDS = 10


class Ratios(msgspec.Struct, frozen=True):
    """Turns a score into a likelihood ratio, by a straight line from score to log ratio.

    The ratio says how much more probable the score is if that person left the print than if a
    stranger did. It is kept between `lowest` and `highest`. `cllr` is the line's cost on people
    who were left out of its fit.
    """

    slope: float
    intercept: float
    lowest: float
    highest: float
    cllr: float
    people: int
    same_source: int
    different_source: int

    def of(self, score: float) -> float:
        bounded = np.clip(self.slope * score + self.intercept, *np.log([self.lowest, self.highest]))
        return float(f"{np.exp(bounded):.2g}")


def fit_ratios(scores: np.ndarray, owners: np.ndarray) -> Ratios:
    """Fit the line to a validation set, and refuse a set on which it does no better than chance.

    `scores` has a row for each print and a column for each person. `owners` gives the column of
    the person who really left each print.
    """
    people = len(set(owners))
    if people < LEAST_PEOPLE:
        raise HeatprintError(
            f"a validation set needs usable prints of {LEAST_PEOPLE} people, not {people}"
        )
    same = owners[:, None] == np.arange(scores.shape[1])
    held_out = _held_out(scores, same, owners)
    # More prints of the same hands are not more evidence. By the rule of three, n trials
    # without an error still leave room for a rate of 3 in n.
    highest = min(_upper_bound(held_out[same], held_out[~same]), people * (people - 1) / 2 / 3)
    lowest = 1 / min(_upper_bound(-held_out[~same], -held_out[same]), people / 3)
    bounded = held_out.clip(np.log(lowest), np.log(highest))
    cost = cllr(bounded[same], bounded[~same])
    slope, intercept = _line(scores, same)
    if cost >= 1 or slope <= 0:
        raise HeatprintError(f"the scores tell nothing on this validation set (Cllr {cost:.2f})")
    return Ratios(slope, intercept, lowest, highest, cost, people, len(owners), int((~same).sum()))


def cllr(same_source: np.ndarray, different_source: np.ndarray) -> float:
    """The cost of natural log ratios, in bits: 0 is perfect, and 1 is as good as saying nothing."""
    nats = np.logaddexp(0, -same_source).mean() + np.logaddexp(0, different_source).mean()
    return float(nats / (2 * np.log(2)))


def _held_out(scores: np.ndarray, same: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Each print's log ratios, from a line that saw nothing of its owner."""
    log_ratios = np.empty(scores.shape)
    for fold in np.array_split(np.unique(owners), _FOLDS):
        rows = np.isin(owners, fold)
        others = np.ix_(~rows, ~np.isin(np.arange(scores.shape[1]), fold))
        slope, intercept = _line(scores[others], same[others])
        log_ratios[rows] = slope * scores[rows] + intercept
    return log_ratios


def _line(scores: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """The slope and intercept of a logistic regression of "same source" on the score.

    With both classes weighted alike, its log odds are the log likelihood ratio.
    """
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression(class_weight="balanced").fit(scores.reshape(-1, 1), same.ravel())
    return float(fit.coef_.item()), float(fit.intercept_.item())


def _upper_bound(true: np.ndarray, false: np.ndarray) -> float:
    """The largest likelihood ratio that these log ratios bear out: the empirical bound, ELUB.

    It is the highest threshold at which acting on the ratios still costs less than ignoring them,
    even if one more true comparison and one more false one had been misleading.
    """
    odds = np.geomspace(1, len(false) + 1, 200)
    missed = (np.searchsorted(np.sort(true), np.log(odds)) + 1) / (len(true) + 1)
    misled = (len(false) - np.searchsorted(np.sort(false), np.log(odds)) + 1) / (len(false) + 1)
    worthwhile = np.logical_and.accumulate(missed + odds * misled <= 1)
    return float(odds[worthwhile].max(initial=1))
