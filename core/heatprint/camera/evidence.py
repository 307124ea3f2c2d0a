"""What two sets of measures say: the log of how much likelier they are from one hand than two.

Only differences count, so it does not matter how far a site's people are from the standard hand.
A measure that either side lacks counts a little against, so that hiding fingers gains nothing.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from heatprint.camera.gauges import DIGIT, IS_WIDTH, KIND
from heatprint.camera.variation import ALWAYS, BETWEEN, SWELLING, WITHIN
from heatprint.kernels.misfit import excuses

# The ways in which a capture goes wrong: one measure, one digit's whole width, or the whole edge.
_FAULTS = np.column_stack(
    [np.eye(len(KIND)), *(IS_WIDTH & (digit == DIGIT) for digit in range(5)), SWELLING]
)
_FAULT_COST = 8.0  # -2 log of the chance of each
_PRINT_CREDIT = 3.0  # with fewer measures that count, strangers reach this much less by luck
_MISSING_COST = 0.1
_NOTHING_BETWEEN = (0.0,) * len(BETWEEN)
_PRIOR_SPREAD = 0.15  # of the logarithm of an adjustment
_CURVES_MM = (0.12, 0.28)  # featureless, and as real fingers are
_WITHHELD = (19.0, 4.0)  # from each of those, while only one person is enrolled

Sizes = tuple[float, ...]


class Pairs(NamedTuple):
    """A row for each pair of hands. One hand alone is its difference from the standard one."""

    differences: np.ndarray
    doubts: np.ndarray  # the variance beyond the usual, of both sides
    softness: np.ndarray  # of the softer side


class Spreads(msgspec.Struct, frozen=True):
    """How large each cause of variation is at a site, as a multiple of the usual."""

    within: Sizes = (1.0,) * len(WITHIN)
    between: Sizes = (1.0,) * len(BETWEEN)
    people: int = 0  # how many this was learnt from


def weigh(pairs: Pairs, spreads: Spreads) -> np.ndarray:
    one, faults = _costs(pairs, spreads.within, _NOTHING_BETWEEN)
    two, _ = _costs(pairs, spreads.within, spreads.between)
    # Faults are held against one hand only, or a gross mismatch would favour neither side.
    ratio = (two - one - _FAULT_COST * faults) / 2
    missing = np.isinf(pairs.doubts).sum(axis=1)
    return np.asarray(ratio + _PRINT_CREDIT * (pairs.softness > 0) - _MISSING_COST * missing)


def caution(probe_values: np.ndarray, spreads: Spreads) -> float:
    """Evidence to withhold while few people have shown how much hands differ at this site.

    The usual spreads assume that fingers show knobs and curves of their own. An outline that shows
    none would agree with any stranger's on having none, so far more is withheld from it.
    """
    curves_mm = np.sqrt(np.mean(probe_values[KIND == "curve"] ** 2))
    withheld = np.interp(curves_mm, _CURVES_MM, _WITHHELD)
    return float(withheld / max(spreads.people, 1) ** 0.65)


def learn_spreads(same: Pairs, different: Pairs, people: int) -> Spreads:
    usual = Spreads()
    # One session's captures agree too well, and a few people's say little about the next person's.
    steadiest = float(np.clip(2.2 / np.sqrt(max(people, 1)), 0.5, 1))
    within = _likeliest(
        lambda sizes: _costs(same, sizes, _NOTHING_BETWEEN), usual.within, steadiest
    )
    between = _likeliest(lambda sizes: _costs(different, within, sizes), usual.between, 0.2)
    return Spreads(within, between, people)


def _likeliest(
    costs: Callable[[Sizes], tuple[np.ndarray, np.ndarray]], sizes: Sizes, least: float
) -> Sizes:
    """Each size in turn, by ever smaller steps, for as far as the data outweigh the prior."""

    def total(sizes: Sizes) -> float:
        fit, faults = costs(sizes)
        surprise = (np.log(sizes) / _PRIOR_SPREAD) ** 2
        return float(fit.sum() + _FAULT_COST * faults.sum() + surprise.sum())

    for step in (1.8, 1.35, 1.15):
        for i in range(len(sizes)):
            tries = (max(sizes[i] * factor, least) for factor in (1, step, 1 / step))
            sizes = min(((*sizes[:i], size, *sizes[i + 1 :]) for size in tries), key=total)
    return sizes


def _costs(pairs: Pairs, within: Sizes, between: Sizes) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's -2 log likelihood with its faults excused, and the number of those."""
    costs, faults = np.zeros((2, len(pairs.softness)))
    for softness in set(pairs.softness.tolist()):
        rows = pairs.softness == softness
        pulling, precision, log_determinant = _gaussian(within, between, softness)
        differences = pairs.differences[rows]
        pulls = differences @ pulling
        squares = np.einsum("ij,ij->i", pulls[:, : len(KIND)], differences)
        changes, faults[rows] = excuses(precision, pulls, pairs.doubts[rows], _FAULT_COST)
        costs[rows] = log_determinant + squares + changes
    return costs, faults


@lru_cache(maxsize=16)
def _gaussian(within: Sizes, between: Sizes, softness: int) -> tuple[np.ndarray, np.ndarray, float]:
    sizes = np.array([*within[:-1], within[-1] * softness, *between])
    causes = np.tensordot(sizes**2, np.concatenate([WITHIN, BETWEEN]), 1)
    covariance = 2 * (ALWAYS + causes)  # a difference has that of both sides
    pulling = np.linalg.solve(covariance, _FAULTS)
    return pulling, _FAULTS.T @ pulling, float(np.linalg.slogdet(covariance).logabsdet)
