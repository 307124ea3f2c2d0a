"""Evidence that two sets of features are of one hand: the log of a likelihood ratio.

The difference between two captures is taken to be Gaussian. If they are of one hand, its covariance
is twice that within a hand; if of two, twice that within and between hands together. The ratio of
those two densities is the evidence. It does not depend on how far a site's people are from the
standard hand. Their sum adds a little, once the site's mean hand is known: it is harder to agree
by chance on an unusual hand than on an ordinary one.

Real captures have longer tails than a Gaussian, in two ways. A whole capture may be poor, so each
density is a mixture of Gaussians, narrow and wide. And single features may be wild, so a few
may be set aside as outliers, each at a fixed price.
A feature that was seen poorly carries an extra variance, infinite if it was not seen.
"""

from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from heatprint.camera.features import DIGIT, IS_WIDTH, KIND
from heatprint.camera.parameters import CameraParameters, Condition, Weighing
from heatprint.camera.variation import (
    BETWEEN_CAUSES,
    SWELLING,
    WITHIN_CAUSES,
    covariances,
    print_offsets,
)
from heatprint.kernels.misfit import outlier_correction

# A column for each way that a capture goes wrong: one feature, one digit's width, the whole edge.
_OUTLIER_DIRECTIONS = np.column_stack(
    [np.eye(len(KIND)), *(IS_WIDTH & (digit == DIGIT) for digit in range(5)), SWELLING]
)
UNSEEN_MM2 = 1e6  # stands in for an infinite variance, where a matrix must stay finite
SAME_PERSON = (0.0,) * BETWEEN_CAUSES
ORDINARY = Condition(probability=1.0, factor=1.0, narrows=True)

Factors = tuple[float, ...]


class Pairs(NamedTuple):
    """A row for each pair of hands. A single hand is held as a pair with the standard hand."""

    differences: np.ndarray
    extra_variances: np.ndarray  # of both sides together
    softness: np.ndarray  # of the softer side: 0 for a hand, 1 and up for a print
    prints: np.ndarray  # how many of the sides are prints


class SiteVariation(msgspec.Struct, frozen=True):
    """How large each cause of variation is at a site, as a multiple of what the parameters say."""

    within: Factors = (1.0,) * WITHIN_CAUSES
    between: Factors = (1.0,) * BETWEEN_CAUSES
    people: int = 0  # how many this was learnt from
    mean: tuple[float, ...] = ()  # of each feature, if they were enough


def of_hands(shapes: Pairs, parameters: CameraParameters) -> np.ndarray:
    """The features of single captures, with what a print lacks of its hand put back."""
    offsets = np.outer(shapes.prints, print_offsets(parameters.print_of_hand))
    return np.asarray(shapes.differences - offsets)


def paired(a: Pairs, b: Pairs, parameters: CameraParameters) -> Pairs:
    """Row by row, or one hand against many, allowing for what a print lacks of its hand."""
    return Pairs(
        of_hands(a, parameters) - of_hands(b, parameters),
        a.extra_variances + b.extra_variances,
        np.maximum(a.softness, b.softness),
        a.prints + b.prints,
    )


def as_for_probe(site: SiteVariation, probe: Pairs, parameters: CameraParameters) -> SiteVariation:
    """The variation to judge a probe by: the site's, unless it is unlike all the site's hands.

    Where a site's people are alike, agreement says little, because a stranger is probably alike
    too. That does not hold for a hand that none of them resembles, so people at large are assumed.
    """
    at_large = _not_narrowed(site.between)
    if not site.mean or at_large == site.between:
        return site
    # One hand about the mean has half the variance of a difference.
    as_pair = 2**0.5 * (of_hands(probe, parameters) - site.mean), 2 * probe.extra_variances
    own = Pairs(*as_pair, probe.softness, 2 * probe.prints)
    (among_them,), (among_all,) = (
        log_likelihoods(own, site.within, between, parameters)
        for between in (site.between, at_large)
    )
    is_outsider = among_all - among_them > parameters.weighing.outsider_evidence
    return msgspec.structs.replace(site, between=at_large) if is_outsider else site


def _not_narrowed(factors: Factors) -> Factors:
    return tuple(max(factor, 1.0) for factor in factors)


def feature_evidence(pairs: Pairs, site: SiteVariation, parameters: CameraParameters) -> np.ndarray:
    """For each pair, the log of how much likelier its difference is from one hand than from two."""
    weighing = parameters.weighing
    # Outliers are held against one hand only, or a gross mismatch would favour neither side.
    mated = log_likelihoods(pairs, site.within, SAME_PERSON, parameters)
    non_mated = log_likelihoods(pairs, site.within, site.between, parameters, priced=False)
    missing = np.isinf(pairs.extra_variances).sum(axis=1)
    evidence = mated - non_mated - weighing.missing_cost * missing
    credit = np.interp(evidence, weighing.credited_evidence, weighing.print_credit)
    return np.asarray(evidence + credit * (pairs.prints == 1))


def rarity_evidence(
    a: Pairs, b: Pairs, site: SiteVariation, parameters: CameraParameters
) -> np.ndarray:
    """For each pair, the log of how much likelier its sum is from one hand than from two.

    The peculiarities of two people partly cancel, where one person's count double. So the sum for
    one hand has twice the variance between people. The error of the mean adds to both.
    """
    pairs, weighing = paired(a, b, parameters), parameters.weighing
    if not site.mean:
        return np.zeros(len(pairs.prints))
    sums = of_hands(a, parameters) + of_hands(b, parameters) - 2 * np.array(site.mean)
    mated, non_mated = (
        _log_likelihoods(
            pairs._replace(differences=sums),
            site.within,
            tuple(factor * (times + 2 / site.people) ** 0.5 for factor in site.between),
            ORDINARY,
            parameters,
        )
        for times in (2, 1)
    )
    trust = site.people / (site.people + weighing.rarity_people)
    return np.asarray(np.minimum(trust * (mated - non_mated), weighing.most_rarity_evidence))


def withheld_evidence(
    probe_values: np.ndarray, is_print: bool, site: SiteVariation, weighing: Weighing
) -> float:
    """Evidence to withhold while few people have shown how much hands differ at this site.

    The parameters assume that fingers show knobs and curves of their own. An outline that shows
    none would agree with any stranger's on having none, so far more is withheld from it.
    """
    curves_mm = np.sqrt(np.mean(probe_values[KIND == "curve"] ** 2))
    if is_print:  # its curves are mostly its own errors, so small ones are no such sign
        curves_mm = max(curves_mm, weighing.curves_mm[1])
    withheld = np.interp(curves_mm, weighing.curves_mm, weighing.withheld_evidence)
    return float(withheld / max(site.people, 1) ** weighing.withheld_decay)


def misfit(pairs: Pairs, parameters: CameraParameters) -> np.ndarray:
    """The log of how much less likely each difference is than none at all, for one hand."""
    perfect, actual = (
        _log_likelihoods(each, SiteVariation().within, SAME_PERSON, ORDINARY, parameters)
        for each in (pairs._replace(differences=np.zeros_like(pairs.differences)), pairs)
    )
    return np.asarray(perfect - actual)


def log_likelihoods(
    pairs: Pairs,
    within: Factors,
    between: Factors,
    parameters: CameraParameters,
    priced: bool = True,
) -> np.ndarray:
    """Each pair's log density under the mixture, with its outliers set aside, up to a constant."""
    conditions = parameters.within_hand.conditions
    logs = [_log_likelihoods(pairs, within, between, c, parameters, priced) for c in conditions]
    return np.asarray(np.logaddexp.reduce(logs))


def _log_likelihoods(
    pairs: Pairs,
    within: Factors,
    between: Factors,
    condition: Condition,
    parameters: CameraParameters,
    priced: bool = True,
) -> np.ndarray:
    """Each pair's log density under one condition of the mixture, times that one's probability."""
    price, logs = parameters.weighing.outlier_cost, np.full(len(pairs.softness), -np.inf)
    if not condition.narrows:  # however steady a site's references are, a probe may not be
        within = _not_narrowed(within)
    for softness, prints in set(zip(pairs.softness.tolist(), pairs.prints.tolist(), strict=True)):
        if prints and not condition.of_prints:
            continue
        rows = (pairs.softness == softness) & (pairs.prints == prints)
        weights, precision, log_determinant = _gaussian(
            within, between, condition, softness, prints, parameters
        )
        differences, extra_variances = pairs.differences[rows], pairs.extra_variances[rows]
        residuals = differences @ weights
        costs = np.einsum("ij,ij->i", residuals[:, : len(KIND)], differences)
        corrections, outliers = outlier_correction(precision, residuals, extra_variances, price)
        costs += log_determinant + corrections + priced * price * outliers
        logs[rows] = np.log(condition.probability) - costs / 2
    return logs


@lru_cache(maxsize=128)
def _gaussian(
    within: Factors,
    between: Factors,
    condition: Condition,
    softness: int,
    prints: int,
    parameters: CameraParameters,
) -> tuple[np.ndarray, np.ndarray, float]:
    """For a difference's covariance C and the outlier directions D: C⁻¹D, DᵀC⁻¹D and log |C|."""
    covariance = covariance_of(within, between, condition, softness, prints, parameters)
    weights = np.linalg.solve(covariance, _OUTLIER_DIRECTIONS)
    return weights, _OUTLIER_DIRECTIONS.T @ weights, float(np.linalg.slogdet(covariance).logabsdet)


def covariance_of(
    within: Factors,
    between: Factors,
    condition: Condition,
    softness: int,
    prints: int,
    parameters: CameraParameters,
) -> np.ndarray:
    """The covariance of the difference between two captures, of which `prints` are prints."""
    causes = covariances(parameters)
    factors = np.array([*within[:-1], within[-1] * softness * (prints == 2)])
    of_capture = causes.always + np.tensordot(factors**2, causes.within, 1)
    of_capture += (condition.edge_factor**2 - 1) * causes.edge
    of_people = np.tensordot(np.square(between), causes.between, 1)
    covariance = 2 * (condition.factor**2 * of_capture + of_people)
    covariance += (2 - prints) * condition.tilted * causes.tilt
    if prints == 1:
        blurring = 1 + parameters.print_of_hand.softness_share * (softness - 1)
        covariance += (max(condition.factor, 1) * blurring) ** 2 * causes.contact
    return np.asarray(covariance)
