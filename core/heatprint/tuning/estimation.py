"""From volunteers to a tuned method: its parameters, and then the prior that rests on them."""

from collections.abc import Sequence
from pkgutil import resolve_name

import numpy as np

from heatprint.recognition.model import AnyMethod, Features
from heatprint.recognition.safe_ranges import PRIOR_TIMES, held_within, safe_ranges, with_numbers
from heatprint.recognition.scores import NonMatedQuantiles, fit_calibration
from heatprint.tuning.volunteer import Volunteer

_ESTIMATORS = {  # of each kind of sensor's default method
    "plate": "heatprint.tuning.plate:estimate",
    "camera": "heatprint.tuning.camera:estimate",
}
_MOST_PEOPLE = 40  # bounds the time, which grows as the square
_PROBES_A_STRANGER = 4


def tuned(method: AnyMethod, volunteers: Sequence[Volunteer[Features]]) -> AnyMethod:
    """A copy of the method, with what these people show in place of its defaults."""
    chosen = np.random.default_rng(0).permutation(len(volunteers))[:_MOST_PEOPLE]
    volunteers = [volunteers[index] for index in chosen]
    ranges = safe_ranges(method)
    numbers = resolve_name(_ESTIMATORS[method.kind])(volunteers, method.parameters, ranges)
    parameters = with_numbers(method.parameters, held_within(ranges, numbers))
    return method.tuned(parameters, _prior(method.with_parameters(parameters), volunteers))


def _prior(method: AnyMethod, volunteers: Sequence[Volunteer[Features]]) -> NonMatedQuantiles:
    """The 95% bound on how near strangers come, in a gallery of one person or of them all."""
    method, hands = method.for_refitting(), [one.references for one in volunteers]
    bounds = []
    probes = [[*one.references, *one.probes][-_PROBES_A_STRANGER:] for one in volunteers]
    for basis in method.fit(hands[:1]), method.fit(hands):
        templates = [method.template(basis, references) for references in hands]
        pairs, distances = [], []
        for stranger, own in enumerate(probes):
            others = [owner for owner in range(len(hands)) if owner != stranger]
            for probe in own:
                pairs += [(stranger, owner) for owner in others]
                distances += list(method.distances(basis, probe, [templates[k] for k in others]))
        calibration = fit_calibration(method.prior, np.array(pairs), np.array(distances))
        bounds.append((calibration.bound or method.prior).distances)
    safe = np.outer(PRIOR_TIMES, method.prior.distances)
    half, tenth, hundredth, thousandth = np.min(bounds, axis=0).clip(*safe).tolist()
    return NonMatedQuantiles((half, tenth, hundredth, thousandth))
