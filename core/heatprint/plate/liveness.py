"""Whether a touch is a living hand's: the checks, and how heat and pulse are weighed together.

Each check gives evidence: the natural logarithm of how much likelier what it saw is from a living
hand than from a fake. So 0 says nothing, and the evidence of independent checks adds up.

| Check        | What it asks                                                          |
|--------------|-----------------------------------------------------------------------|
| `warming`    | Does the whole hand warm the plate, as an old print does not?         |
| `unevenness` | Is it more than one even slab?                                        |
| `mottling`   | Is it warmer in some places than its contact explains?                |
| `pattern`    | Does it show the owner's pattern of warm and cool skin?               |
| `pulse`      | Does the light at the pulse sensor beat as blood does?                |
"""

import numpy as np

from heatprint.plate.casts import pattern_evidence
from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.mottling import mottling_c
from heatprint.plate.parameters import LivenessParameters, PlateParameters
from heatprint.plate.pulse.evidence import pulse_evidence
from heatprint.plate.readings import PulseSamples
from heatprint.plate.rise import RiseMap
from heatprint.plate.template import PlateTemplate
from heatprint.recognition.captures import Recording

RULED_OUT = -20.0  # the evidence of a check that nothing else can make up for
_LEAST_DEEP_SENSORS = 60  # with fewer well inside the hand, its unevenness cannot be measured
_PULSE_LEAD_S = 0.5  # of samples from before the touch, whose moment is known no better
_PULSE_STEP_S = 0.5
_AMPLE_PULSE = 7.0  # evidence beyond which looking for more only costs time

Checks = dict[str, float]


def touch_checks(probe: RiseMap, parameters: PlateParameters) -> Checks:
    """What can be asked of any hand, whoever's it is. These checks can only rule a touch out.

    Mottling is asked for only where no pulse sensor can vouch for a hand that is evenly warm.
    """
    tuning = parameters.liveness
    passed = {"warming": probe.warming, "unevenness": _unevenness(probe) > tuning.least_unevenness}
    if not probe.pulse_sensor and (found_c := mottling_c(probe, parameters)) is not None:
        passed["mottling"] = found_c >= tuning.least_mottling_c
    return {name: 0.0 if ok else RULED_OUT for name, ok in passed.items()}


def pattern_check(
    probe: RiseMap,
    template: PlateTemplate,
    earlier: Checks,
    early: bool,
    parameters: PlateParameters,
) -> Checks:
    """`earlier` are the results of `touch_checks`."""
    mottled = earlier.get("mottling", RULED_OUT) > RULED_OUT
    evidence = pattern_evidence(probe, template, parameters, early, mottled)
    return {"pattern": max(evidence, RULED_OUT)}


def pulse_check(
    recording: Recording, probe: RiseMap, early: bool, parameters: PlateParameters
) -> Checks:
    """The pulse during this touch, or no check at all if the plate has no pulse sensor.

    A door asks as the samples come in, and stops at the first good answer. So a whole touch is
    given the best that it was at any moment.
    """
    if recording.pulse is None or recording.pulse_seconds is None:
        return {}
    samples = PulseSamples(recording.pulse, recording.pulse_seconds)
    start_s, end_s = probe.touched_s
    found = []
    for until_s in np.arange(end_s, start_s, -_PULSE_STEP_S):
        stretch = samples.between(start_s - _PULSE_LEAD_S, until_s)
        found.append(pulse_evidence(*stretch, parameters.pulse).log_ratio)
        if early or found[-1] >= _AMPLE_PULSE:
            break
    return {"pulse": max(filter(None, found), default=0.0)}  # 0 is from too short a stretch


def weigh(checks: Checks, early: bool, parameters: LivenessParameters) -> float:
    """How far the evidence is above what is needed. A touch is live if this is 0 or more.

    With a pulse sensor, heat can add little, because a cast can be heated in its owner's pattern.
    But it can take away as much as it likes, because the pulse may be another person's finger. An
    `early` look sees part of a touch and can wait, so it accepts only what nothing contradicts.
    """
    heat = sum(evidence for name, evidence in checks.items() if name != "pulse")
    if "pulse" in checks:
        margin = checks["pulse"] + min(heat, parameters.most_from_heat) - parameters.heat_and_pulse
        return min(margin, heat) if early and heat < 0 else margin
    if "pattern" not in checks:
        return heat
    return heat - (parameters.heat_alone_early if early else parameters.heat_alone)


def _unevenness(probe: RiseMap) -> float:
    """The typical departure of the rise from a smooth trend, well inside the hand."""
    weights = np.minimum(probe.precision.astype(np.float32) / 20, 1) ** 2
    density = smoothed(weights, 2)
    rise = smoothed(weights * probe.rise, 2) / (density + 1e-6)
    deep = (smoothed((rise > 0.6).astype(float), 3) > 0.97) & (density > 0.2)
    if deep.sum() < _LEAST_DEEP_SENSORS:
        return np.inf
    trends = np.vander(POSITIONS_MM[deep, 1] / 100 - 1, 3)
    return float(np.median(np.abs(rise[deep] - trends @ np.linalg.lstsq(trends, rise[deep])[0])))
