"""The heat's evidence that a touch is its owner's living hand, and not a cast of it.

A cast copies where a hand touches, but not its pattern of warm and cool skin. So the difference
between probe and template is fitted with that pattern, to find what share of it the probe shows:
about 1 for the owner, and 0 for a cast. The fit also holds all that could imitate or hide the
pattern, such as pressure, cold fingers and passing warm patches, and these widen the share's error.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.plate.spline import sample
from heatprint.plate.deformation import (
    COOLED_PARTS,
    FINE_PATCHES,
    HOME_MM,
    PRESSURE_PATCHES,
    WARMTH_PATCHES,
)
from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.parameters import LivenessParameters, PlateParameters
from heatprint.plate.registration import Alignment, register, skin_contrast_c
from heatprint.plate.ridge import Ridge
from heatprint.plate.rise import RiseMap
from heatprint.plate.skin import pattern_strength
from heatprint.plate.template import PlateTemplate

_ALONG = (POSITIONS_MM[:, 1] / 100 - 1).astype(np.float32)


class PatternShare(NamedTuple):
    share: float
    error: float


def pattern_evidence(
    probe: RiseMap,
    template: PlateTemplate,
    parameters: PlateParameters,
    early: bool = False,
    mottled: bool = False,
) -> float:
    """The log-likelihood ratio of the owner's hand to a cast, from two normal shares.

    If much of the pattern may be contact, an `early` look on heat alone finds nothing in the hand's
    favour. The whole touch can then be asked for its mottling too. Once it has shown that it is
    `mottled`, it is no evenly warm cast, and less of the pattern is asked of it.
    """
    tuning, strength_c = parameters.liveness, _strength_c(template, parameters)
    if strength_c < tuning.weakest_pattern_c:
        return 0.0
    share, error = pattern_share(probe, template, register(probe, template, parameters))
    of_cast = _cast_share(probe, template, strength_c, mottled and not early, tuning)
    variance = error**2 + tuning.share_spread**2
    evidence = float((share - of_cast) ** 2 - (share - tuning.owner_share) ** 2) / (2 * variance)
    must_wait = early and not probe.pulse_sensor and of_cast > tuning.early_cast_share
    return float(min(evidence, 0.0) if must_wait else evidence)


def _cast_share(
    probe: RiseMap,
    template: PlateTemplate,
    strength_c: float,
    mottled: bool,
    tuning: LivenessParameters,
) -> float:
    """The share of the template's pattern that a cast would show, because it is really contact.

    More contact slips into a pattern on a board, where it hardly changes a sensor's speed, and the
    more evenly warm the owner's skin, the larger its share. Whatever is stronger than skin's own
    pattern could be must be contact too.
    """
    known_c = template.mottling_c
    mottling_c = tuning.mottling_per_strength * strength_c if known_c is None else known_c
    on_board = float(np.interp(mottling_c, tuning.board_mottlings_c, tuning.board_cast_shares))
    if mottled:
        on_board = min(on_board, tuning.mottled_cast_share)
    if not template.knows_creep:
        on_board = max(on_board, tuning.old_cast_share)
    free = 0.0 if template.on_a_board else probe.free or 0.0  # a hot cast can make a board seem so
    share = on_board + free * (tuning.free_cast_share - on_board)
    too_strong = 1 - (tuning.strongest_pattern_c / strength_c) ** 2
    return min(max(share, too_strong), tuning.owner_share)


def has_pattern(template: PlateTemplate, parameters: PlateParameters) -> bool:
    """Whether a template's warmth is as uneven as skin's. One made from a cast is not."""
    return _strength_c(template, parameters) >= parameters.liveness.weakest_pattern_c


def _strength_c(template: PlateTemplate, parameters: PlateParameters) -> float:
    rise, *_, skin = sample(template.knots, HOME_MM)
    return skin_contrast_c(template.room_c, parameters) * pattern_strength(rise, skin)


def pattern_share(probe: RiseMap, template: PlateTemplate, alignment: Alignment) -> PatternShare:
    """Fit rise and growth together, so that a change of pressure is not taken for one of warmth."""
    tuning, redundancy = alignment.parameters.liveness, alignment.parameters.comparison.redundancy
    skin = alignment.expected * alignment.amplification * alignment.skin
    warmth, contact = np.vstack([skin, _warmth_modes(alignment)]), _contact_modes(alignment)
    curve = _curve_modes(alignment)
    steep = (alignment.slopes**2).sum(axis=0)  # where the least misplacement swamps the pattern
    misfit = np.sqrt(tuning.rise_misfit**2 + tuning.misplacement_mm**2 * steep)
    of_rise = Ridge.of(
        np.vstack([warmth, contact * (1 - 0.15 * (alignment.mean_age + alignment.age))]),
        alignment.weights(misfit) / redundancy,
        alignment.difference,
    )
    leverage = (probe.growth_precision * alignment.gain) ** 2 * template.seen
    of_growth = Ridge.of(
        np.vstack([contact / -tuning.rise_per_growth, curve]),
        leverage / (1 + leverage * (tuning.growth_misfit**2 + steep)) / redundancy,
        probe.growth / alignment.gain - alignment.growth,
    )
    after, before = (0, len(curve)), (len(warmth), 0)
    normal = np.pad(of_rise.normal.astype(float), after) + np.pad(of_growth.normal, before)
    target = np.pad(of_rise.target, after) + np.pad(of_growth.target, before)
    # The pattern's amount has no prior, and all the others are integrated out.
    taken = Ridge(normal[1:, 1:], normal[1:, 0]).amounts()
    precision = max(normal[0, 0] - taken @ normal[1:, 0], 1e-6)
    return PatternShare(1 + (target[0] - taken @ target[1:]) / precision, precision**-0.5)


def _warmth_modes(alignment: Alignment) -> np.ndarray:
    """What moves the rise and not its growth, in a hand and in a cast alike."""
    thin = 1 - smoothed(alignment.rise, 6)  # thin parts cool first
    tuning = alignment.parameters.liveness
    cooled = tuning.cooled_parts * np.vstack([COOLED_PARTS, thin])
    passing = tuning.passing_patch_c / alignment.skin_contrast_c * FINE_PATCHES
    amplified = alignment.amplification * np.vstack([cooled, passing])
    gains = np.vstack([alignment.pose_modes.warmths, amplified])
    timing, leftover = alignment.timing_modes(), alignment.leftover_modes()
    return np.vstack([alignment.expected * gains, *timing, *leftover])


def _contact_modes(alignment: Alignment) -> np.ndarray:
    """Pressure changes the contact most where it is poor, and there the growth is highest."""
    usual = float(np.average(alignment.growth, weights=(alignment.rise > 0.6) + 1e-6))
    yielding = alignment.expected * (1 + 40 * smoothed(alignment.growth - usual)).clip(0.2, 4)
    partial, patchy = alignment.partial_contact, alignment.parameters.liveness.contact_patches
    patches = [0.3 * partial * PRESSURE_PATCHES, patchy * yielding * WARMTH_PATCHES]
    return np.vstack([0.1 * partial, 0.1 * yielding, *patches])


def _curve_modes(alignment: Alignment) -> np.ndarray:
    """What another lag, leak or moment of touch would add to the growth."""
    timing = alignment.expected * np.array([np.ones_like(_ALONG), alignment.age, _ALONG, _ALONG**2])
    shapes = alignment.laplacian, 0.3 * alignment.growth, 0.1 * alignment.partial_contact
    return np.vstack([0.1 * timing, *shapes])
