"""The plate's parameters, estimated from how owners differ from their templates on later visits.

Only what follows extraction is estimated, so that a gallery's stored rise maps stay good.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from heatprint.plate.casts import has_pattern, pattern_share
from heatprint.plate.comparison import all_modes
from heatprint.plate.deformation import pose_modes
from heatprint.plate.liveness import pattern_check, touch_checks
from heatprint.plate.merging import merge
from heatprint.plate.parameters import DeformationParameters, PlateParameters
from heatprint.plate.registration import Alignment, register
from heatprint.plate.ridge import Ridge
from heatprint.plate.rise import RiseMap
from heatprint.plate.template import PlateTemplate
from heatprint.recognition.safe_ranges import Range, held_within, with_numbers
from heatprint.tuning.volunteer import Volunteer

_MOST_PROBES = 60  # bounds the time; more would hardly change an estimate
_GENEROSITY = 1.5  # a spread is this many times what was measured, as the defaults are
_LEAST_MODES = 3.0  # that the readings must have determined, for a spread to be estimated
_STRAYING = 1.4  # times the default shift: from here up, an alignment begins with a search
_SEARCH_SIGMAS = 1.5  # of the estimated spreads
_LEAST_SHARES = 8  # of owners, and of attacks, to estimate from
_ATTACK_MARGIN = 0.5  # of evidence, between the threshold and the best attack that it stops
_NORMAL_IQR = 1.349  # in standard deviations


class _Claim(NamedTuple):
    probe: RiseMap
    template: PlateTemplate


def estimate(
    volunteers: Sequence[Volunteer[RiseMap]], defaults: PlateParameters, ranges: Mapping[str, Range]
) -> dict[str, float]:
    """The matcher's parameters first, since the liveness check starts from its alignment."""
    _, attacks = _claims(volunteers, defaults)
    stopped = [_heat_evidence(one, defaults) < defaults.liveness.heat_alone for one in attacks]
    numbers = held_within(ranges, _matcher(volunteers, defaults, ranges))
    if sum(stopped) < _LEAST_SHARES:
        return numbers
    parameters = with_numbers(defaults, numbers)
    owners, attacks = _claims(volunteers, parameters)
    return numbers | _liveness(owners, list(compress(attacks, stopped)), parameters, ranges)


def _claims(
    volunteers: Sequence[Volunteer[RiseMap]], parameters: PlateParameters
) -> tuple[list[_Claim], list[_Claim]]:
    """Owners' probes and attacks, each with the template that it claims."""
    owners, attacks = [], []
    for volunteer in volunteers:
        template = merge(volunteer.references, parameters)
        owners += [_Claim(probe, template) for probe in volunteer.probes]
        attacks += [_Claim(attack, template) for attack in volunteer.attacks]
    return owners, attacks


def _matcher(
    volunteers: Sequence[Volunteer[RiseMap]], defaults: PlateParameters, ranges: Mapping[str, Range]
) -> dict[str, float]:
    """Widen whatever owners show to be too narrow."""
    # An alignment that stops short would pass a movement off as every other kind of deformation.
    searching = "comparison.rounds", "comparison.search_sigmas"
    patient = with_numbers(defaults, {name: ranges[name].most for name in searching})
    owners, _ = _claims(volunteers, patient)
    step = math.ceil(len(owners) / _MOST_PROBES)
    alignments = [register(*owner, patient) for owner in owners[::step]]
    widening = {name: _GENEROSITY * shown for name, shown in _shown_spreads(alignments).items()}
    movement = max(by for name, by in widening.items() if name.endswith(("_mm", "_rad")))
    usual = asdict(defaults.deformation)
    return {f"deformation.{name}": usual[name] * by for name, by in widening.items()} | {
        "comparison.misfit": _GENEROSITY * float(np.median([*map(_misfit, alignments)])),
        "comparison.search_sigmas": _SEARCH_SIGMAS * (widening["shift_mm"] > _STRAYING),
        "comparison.rounds": math.ceil(defaults.comparison.rounds * movement**2),
    }


def _shown_spreads(alignments: Sequence[Alignment]) -> dict[str, float]:
    """How large each kind of deformation really is, as a multiple of its parameter.

    This is MacKay's estimate of a prior's variance: the squared amounts that were used, over the
    number of modes that the readings determined.
    """
    used: Counter[str] = Counter()
    determined: Counter[str] = Counter()
    for alignment in alignments:
        modes = all_modes(alignment)
        amounts, _ = alignment.explained_by(modes)
        weights = alignment.weights() / alignment.parameters.comparison.redundancy
        normal = Ridge.of(modes, weights, alignment.difference).normal
        known = 1 - np.diag(np.linalg.inv(normal + np.eye(len(normal))))
        for name in asdict(alignment.parameters.deformation):
            own = (all_modes(_without(name, alignment)) != modes).any(axis=1)
            used[name] += amounts[own] @ amounts[own]
            determined[name] += known[own].sum()
    return {
        name: math.sqrt(used[name] / count) if count >= _LEAST_MODES else 0.0
        for name, count in determined.items()
    }


def _without(name: str, alignment: Alignment) -> Alignment:
    """The alignment with one spread set to zero. The modes that change are those that it scales."""
    spreads: DeformationParameters = replace(alignment.parameters.deformation, **{name: 0.0})
    parameters = replace(alignment.parameters, deformation=spreads)
    return alignment._replace(parameters=parameters, pose_modes=pose_modes(spreads))


def _misfit(alignment: Alignment) -> float:
    """The root mean square of what no deformation explains, under the hand and at its edge."""
    _, residual = alignment.explained_by(all_modes(alignment))
    weights = alignment.weights() * (alignment.rise > 0.1) + 1e-9
    return math.sqrt(np.average(residual**2, weights=weights))


def _liveness(
    owners: Sequence[_Claim],
    stopped: Sequence[_Claim],
    parameters: PlateParameters,
    ranges: Mapping[str, Range],
) -> dict[str, float]:
    """Fit the owners' share of their pattern, and keep out every attack that was `stopped`."""
    shown = [
        pattern_share(probe, template, register(probe, template, parameters))
        for probe, template in owners
        if has_pattern(template, parameters)
    ]
    if len(shown) < _LEAST_SHARES:
        return {}
    shares, errors = np.array(shown).T
    low, middle, high = np.quantile(shares, [0.25, 0.5, 0.75])
    unexplained = max(((high - low) / _NORMAL_IQR) ** 2 - np.median(errors) ** 2, 0)
    fitted = held_within(
        ranges, {"liveness.owner_share": middle, "liveness.share_spread": math.sqrt(unexplained)}
    )
    usual, refitted = parameters.liveness, with_numbers(parameters, fitted)
    best = max(_heat_evidence(one, refitted) for one in stopped)
    more = max(best + _ATTACK_MARGIN - usual.heat_alone, 0)
    passed = sum(_heat_evidence(one, refitted) >= usual.heat_alone + more for one in owners)
    if passed < sum(_heat_evidence(one, parameters) >= usual.heat_alone for one in owners):
        return {}  # it would refuse more owners than it spares
    return fitted | {
        "liveness.heat_alone": usual.heat_alone + more,
        "liveness.heat_alone_early": usual.heat_alone_early + more,
    }


def _heat_evidence(claim: _Claim, parameters: PlateParameters) -> float:
    """The evidence of all the heat's checks, since any one of them may stop a fake."""
    checks = touch_checks(claim.probe, parameters)
    return sum((checks | pattern_check(*claim, checks, False, parameters)).values())
