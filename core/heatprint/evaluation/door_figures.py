"""What a door trial comes to at one threshold, in the terms of ISO/IEC 19795-1 and 30107-3."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from heatprint.evaluation.door_trials import DoorTrial, Try
from heatprint.evaluation.rates import Rate, rate
from heatprint.recognition.scores import DEFAULT_THRESHOLD

_WANTED_FMR = 10 ** (-DEFAULT_THRESHOLD / 10)


class DoorFigures(NamedTuple):
    """A rate is None where the study holds nothing to measure it on."""

    threshold: float
    liveness_checked: bool  # for any try: still images and traces allow no check
    fmr: Rate | None  # strangers' comparisons that reached the threshold
    fnmr: Rate | None  # owners' comparisons that did not
    fta: Rate | None  # failures to acquire: owners' tries that showed too little of a hand
    fte: Rate | None  # failures to enroll: people with no usable reference
    bpcer: Rate | None  # owners' acquired tries that the liveness check did not pass
    frr: Rate | None  # owners' tries that were refused, for any of those reasons
    apcer: dict[str, Rate | None]  # by kind, the attacks that the liveness check passed
    iapar: dict[str, Rate | None]  # by kind, those that matched too, and so got in


def door_figures(trial: DoorTrial, threshold: float = DEFAULT_THRESHOLD) -> DoorFigures:
    """The rates at this threshold.

    If no owner's liveness could be checked, as in a study of still images, there is no BPCER or
    APCER, and a try that matches counts as accepted.
    """
    checked = any(one.liveness != "not_checked" for one in trial.owners or trial.attacks)
    compared = [one for one in trial.owners if one.points is not None and _acquired(one)]
    kinds = sorted({attack.file.attack for attack in trial.attacks})
    attacks = {kind: [one for one in trial.attacks if one.file.attack == kind] for kind in kinds}

    def matched(one: Try) -> bool:
        return one.points is not None and one.points >= threshold

    def accepted(one: Try) -> bool:
        return matched(one) and not one.reason and (live(one) or not checked)

    def live(one: Try) -> bool:
        return one.liveness == "passed"

    return DoorFigures(
        threshold,
        checked,
        fmr=rate((one.file.person, one.points >= threshold) for one in trial.strangers),
        fnmr=_rate(compared, lambda one: not matched(one)),
        fta=_rate(trial.owners, lambda one: not _acquired(one)),
        fte=rate((person, person not in trial.templates) for person in trial.enrollment.references),
        bpcer=_rate(compared, lambda one: not live(one)) if checked else None,
        frr=_rate(trial.owners, lambda one: not accepted(one)),
        apcer={kind: _rate(own, live) if checked else None for kind, own in attacks.items()},
        iapar={kind: _rate(own, accepted) for kind, own in attacks.items()},
    )


def recommended_threshold(trial: DoorTrial) -> float:
    """The lowest whole threshold that at most 1 in 1,000 of the strangers' comparisons reached.

    It is never below the default: a pilot has too few people to show that a lower one is safe.
    """
    highest = sorted((one.points for one in trial.strangers), reverse=True)
    first_refused = highest[int(_WANTED_FMR * len(highest))] if highest else 0
    return max(DEFAULT_THRESHOLD, math.floor(first_refused) + 1.0)


def _rate(tries: Sequence[Try], is_error: Callable[[Try], bool]) -> Rate | None:
    return rate((one.file.person, is_error(one)) for one in tries)


def _acquired(one: Try) -> bool:
    return one.reason == "not_enrolled" or (one.points is not None and one.reason != "low_contrast")
