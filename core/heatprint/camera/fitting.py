"""Learning from a site's references how much its hands vary, and what its usual hand is like."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from heatprint.camera.evidence import (
    SAME_PERSON,
    Factors,
    Pairs,
    SiteVariation,
    log_likelihoods,
    of_hands,
    paired,
)
from heatprint.camera.parameters import CameraParameters
from heatprint.camera.shapes import Shape, as_rows

_SEARCH_STEPS = (1.8, 1.35, 1.15)


def fit_site_variation(
    people: Sequence[Sequence[Shape]], parameters: CameraParameters
) -> SiteVariation:
    """The most probable factors: those within a hand first, and then those between people."""
    fitting, usual = parameters.fitting, SiteVariation()
    mated = _coupled(
        [(a, b) for shapes in people for a, b in pairwise(shapes) if a.left == b.left], parameters
    )
    non_mated = _coupled([(these[0], those[-1]) for these, those in pairwise(people)], parameters)
    steadiest = fitting.small_site_factor / np.sqrt(max(len(people), 1))
    within = _most_probable(
        lambda factors: log_likelihoods(mated, factors, SAME_PERSON, parameters),
        usual.within,
        float(np.clip(steadiest, fitting.least_within_factor, 1)),
        parameters,
    )
    between = _most_probable(
        lambda factors: log_likelihoods(non_mated, within, factors, parameters),
        usual.between,
        fitting.least_between_factor,
        parameters,
    )
    return SiteVariation(within, between, len(people), _mean_hand(people, parameters))


def _coupled(couples: list[tuple[Shape, Shape]], parameters: CameraParameters) -> Pairs:
    couples = couples[: parameters.fitting.most_pairs]
    return paired(as_rows([a for a, _ in couples]), as_rows([b for _, b in couples]), parameters)


def _mean_hand(people: Sequence[Sequence[Shape]], parameters: CameraParameters) -> Factors:
    """Each feature's mean over people. One that hardly anyone shows stays near the standard."""
    if len(people) < parameters.fitting.least_people_for_mean:
        return ()
    rows = as_rows([shape for shapes in people for shape in shapes])
    counts = [len(shapes) for shapes in people]
    weights = 1 / (1 + rows.extra_variances) / np.repeat(counts, counts)[:, None]
    means = (weights * of_hands(rows, parameters)).sum(axis=0) / (weights.sum(axis=0) + 0.1)
    return tuple(means.round(4).tolist())


def _most_probable(
    likelihoods: Callable[[Factors], np.ndarray],
    factors: Factors,
    least: float,
    parameters: CameraParameters,
) -> Factors:
    """Coordinate descent, by ever smaller steps, under a log-normal prior centred on 1."""

    @cache
    def total(factors: Factors) -> float:
        prior = (np.log(factors) / parameters.fitting.prior_spread) ** 2
        return float(prior.sum() / 2 - likelihoods(factors).sum())

    for step in _SEARCH_STEPS:
        for i in range(len(factors)):
            tries = (max(factors[i] * change, least) for change in (1, step, 1 / step))
            factors = min(((*factors[:i], new, *factors[i + 1 :]) for new in tries), key=total)
    return factors
