"""How much one hand varies at a camera, estimated across visits.

A site's own fit sees only enrollments, whose captures are minutes apart. A pilot also shows what
changes from day to day, such as the distance at which a hand is held. How much people differ is
left to the site's fit, which has more of them.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from heatprint.camera.evidence import SAME_PERSON, SiteVariation, log_likelihoods, paired
from heatprint.camera.parameters import CameraParameters
from heatprint.camera.shapes import Shape, as_rows
from heatprint.recognition.safe_ranges import Range, numbers_in, with_numbers
from heatprint.transport import emd
from heatprint.tuning.volunteer import Volunteer

_MOST_PAIRS = 150  # of each kind, which bounds the time
_PRIOR_SPREAD = 0.4  # of the logarithm of the factor by which a parameter changes
_STEPS = (2.0, 1.4, 1.2)

_Couple = tuple[Shape, Shape]


def estimate(
    volunteers: Sequence[Volunteer[Shape]], defaults: CameraParameters, ranges: Mapping[str, Range]
) -> dict[str, float]:
    """The spreads within a hand, and how far apart one hand's outlines may lie."""
    mated = _sample(
        [(probe, own) for one in volunteers for probe in one.probes for own in one.references]
    )
    non_mated = _sample(
        [
            (probe, other.references[0])
            for one in volunteers
            for probe in one.probes[:1]
            for other in volunteers
            if other is not one
        ]
    )
    if not (mated and non_mated):
        return {}
    return _spreads(mated, defaults, ranges) | {
        # Halfway between owners and strangers, an outline speaks for neither.
        "weighing.neutral_emd_mm": float(np.sqrt(_usual_emd_mm(mated) * _usual_emd_mm(non_mated))),
        # A site's enrollments agree too well, and must not narrow what the visits showed.
        "fitting.least_within_factor": 1.0,
    }


def _sample(couples: Sequence[_Couple]) -> list[_Couple]:
    alike = [(a, b) for a, b in couples if a.left == b.left]
    return [alike[k] for k in np.random.default_rng(0).permutation(len(alike))[:_MOST_PAIRS]]


def _usual_emd_mm(couples: Sequence[_Couple]) -> float:
    return float(np.median([emd(a.points, b.points) for a, b in couples]))


def _spreads(
    mated: Sequence[_Couple], defaults: CameraParameters, ranges: Mapping[str, Range]
) -> dict[str, float]:
    """The most probable, by coordinate ascent under a prior that is centred on the defaults."""
    pairs = paired(as_rows([a for a, _ in mated]), as_rows([b for _, b in mated]), defaults)
    # Two prints differ by what two hands do and more, and a study of prints cannot part the two.
    group = "within_print" if (pairs.prints == 2).sum() > len(mated) / 2 else "within_hand"
    usual = {
        name: value
        for name, value in numbers_in(getattr(defaults, group), group)
        if name in ranges and value
    }

    def log_posterior(spreads: dict[str, float]) -> float:
        tried = with_numbers(defaults, spreads)
        likelihoods = log_likelihoods(pairs, SiteVariation().within, SAME_PERSON, tried)
        surprise = np.log([spreads[name] / usual[name] for name in usual]) / _PRIOR_SPREAD
        return float(likelihoods.sum() - surprise @ surprise / 2)

    spreads, best = dict(usual), log_posterior(usual)
    for step in _STEPS:
        for name in usual:
            for change in (step, 1 / step):
                while (spread := ranges[name].nearest(spreads[name] * change)) != spreads[name]:
                    if (tried := log_posterior(spreads | {name: spread})) <= best:
                        break
                    spreads[name], best = spread, tried
    return spreads
