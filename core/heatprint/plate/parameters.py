"""The plate method's tuning numbers, in the order in which a capture meets them.

A model records the values that it was made with. A name ends in its unit. A number with no unit is
a share, or is in units of the rise, which is 0 beside the hand and near 1 under it. Each comment
ends with the number's source:

- physics: it follows from heat flow, anatomy or statistics, and should hold on any plate;
- paper: Czajka and Bulwan give it;
- real pulses: it was chosen on recordings of real fingertips;
- simulator: it was chosen on simulated hands, and real ones may want another.

Numbers that fix the meaning of stored maps and templates are not here, since they cannot be tuned.
"""

import msgspec

_Weights = tuple[float, ...]


class _Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class TouchParameters(_Group, frozen=True):
    """For finding the touch in a recording."""

    longest_s: float = 10.0  # later readings only blur the map (simulator)
    least_sensors: int = 8  # that must warm: fewer is a fingertip, or faulty sensors (physics)
    least_rise_c: float = 0.3  # three times the plate's relative accuracy (paper)
    least_rise_sigmas: float = 6.0  # the same against the noise, so chance never does it (physics)
    least_noise_c: float = 0.02  # no plate is taken to be quieter (physics)
    stuck_range_c: float = 0.25  # a stuck sensor moves less than this (simulator)
    stuck_apart_c: float = 1.5  # and lies this far from its neighbours (simulator)
    usual_lags_s: tuple[float, float] = (0.45, 4.0)  # on a board, and hanging free (physics)
    usual_creep: float = 0.03  # in one time constant, as a share of the height (physics)
    greatest_tied_reach: float = 0.7  # of the way to the skin, for a sensor on a board (physics)
    later_tied_reach: float = 0.8  # the same by a third scan, in a queue (physics)
    skin_c: float = 33.5  # a palm's usual temperature (physics)
    steepest_creep_per_s: float = 0.035  # that a board keeps up for a whole touch (physics)
    jump_s: float = 0.5  # by when a sensor on a board is well on its way (physics)
    longest_lag_s: float = 7.0  # a slower climb is the creep of a board (physics)
    tied_lag_s: float = 1.4  # only a sensor that a board holds is quicker than this (physics)
    curve_error: float = 0.025  # of the fitted curve, as a share of its height (simulator)
    warming_share: float = 0.7  # of the warm sensors climb, if the touch is one hand (simulator)


class LeftoverParameters(_Group, frozen=True):
    """For predicting what becomes of the heat that an earlier hand left."""

    cooling_per_s: float = 0.03  # to the air, until readings say more (simulator)
    leak_per_s: float = 0.02  # to each neighbour, likewise (simulator)
    board_cooling_per_s: float = 0.01  # a laminate loses its heat far more slowly (physics)
    board_unread_error: float = 4.0  # as `unread_error`, but on a board (simulator)
    touched_creep: float = 0.15  # of the hand's usual creep: less is partly bare (simulator)
    doubtful_s: float = 0.1  # so near the touch, a sensor may be touched already (simulator)
    error: float = 0.015  # of the prediction, as a share of it (simulator)
    unread_error: float = 1.5  # at an unread sensor, in its neighbours' spread (simulator)


class RiseParameters(_Group, frozen=True):
    """For turning readings into a rise map, and judging whether the map is usable."""

    landing_s: float = 0.03  # the parts of a hand do not land together (simulator)
    jump_error: float = 0.3  # sensors on a board jump at unequal speeds (physics)
    full_contact_quantile: float = 0.92  # of the readings: it stands for full contact (simulator)
    firm_rise: float = 0.9  # of skin that lies flat on a sensor (simulator)
    amplified_share: float = 0.6  # of the hand, whose warmth earlier heat amplifies (simulator)
    least_error: float = 0.01  # of one reading, from unequal sensors (simulator)
    touched_rise: float = 0.4  # above this, a sensor is under the hand (simulator)
    least_touched: int = 30  # sensors: fewer is not a hand (physics)
    tied_reach: float = 0.35  # of a free sensor's climb, that one on a board shows (physics)
    least_contrast_c: float = 1.5  # above the room, at a free sensor: less is no map (simulator)
    least_fingers_c: float = 0.7  # the same for the fingers alone (simulator)
    clear_contrast_c: float = 5.0  # below this an owner may score as a stranger does (simulator)
    clear_fingers_c: float = 2.0  # the same for the fingers alone (simulator)
    ample_fingers_c: float = 4.0  # below this an owner may fall a little short (simulator)


class TemplateParameters(_Group, frozen=True):
    """For fitting smooth surfaces through a hand's references. Stiffness resists bending."""

    rise_stiffness: float = 0.5  # against weights of about 300 a reading (simulator)
    growth_stiffness: float = 4.0  # higher, because the growth is noisier (simulator)
    growth_misfit: float = 0.02  # between two touches at a sensor, beyond noise (simulator)
    skin_stiffness: float = 1.0  # (simulator)
    rounds: int = 2  # of aligning the references to their own mean (simulator)


class DeformationParameters(_Group, frozen=True):
    """How one hand differs from itself between visits, as generous standard deviations."""

    shift_mm: float = 4.0  # of the whole hand against the pegs (simulator)
    turn_rad: float = 0.04  # likewise (simulator)
    spread_mm: float = 3.0  # of one fingertip, sideways (simulator)
    thumb_mm: float = 5.4  # of the thumb, sideways (simulator)
    warmth: float = 0.5  # of the whole hand, as the logarithm of a gain (simulator)
    finger_warmth: float = 0.25  # the same, growing evenly toward the tips (simulator)
    tip_warmth: float = 0.15  # the same, mostly at the tips (simulator)
    patch_warmth: float = 0.15  # of a passing warm or cool patch, as a gain (simulator)
    fine_warmth: float = 0.25  # of a small patch, where earlier heat amplifies it (simulator)
    skin_pattern: float = 0.5  # of the strength of the owner's own pattern (simulator)
    pressure: float = 0.4  # times the rise where skin half touches (simulator)
    hollows: float = 1.5  # how far pressure fills a hollow, as a share of its depth (simulator)
    room: float = 0.03  # the rise that a misjudged room temperature adds (simulator)


class ComparisonParameters(_Group, frozen=True):
    """For aligning a template with a probe, and measuring what is left."""

    misfit: float = 0.06  # between two touches of one hand at a sensor, beyond noise (simulator)
    cleft_misfit: float = 3.0  # times that, added beside the thumb (simulator)
    redundancy: float = 3.0  # neighbours share errors: this many say one thing (simulator)
    skin_c: float = 34.0  # a palm's usual temperature (physics)
    rounds: int = 3  # of Gauss-Newton (simulator)
    search_sigmas: float = 0.0  # how far to look for a first pose; pegs need none (simulator)
    deformation_cost: float = 1.5  # of one standard deviation of a mode, squared (simulator)
    noise_discount: float = 0.5  # only half, so that overrated noise admits nobody (simulator)
    sharpness_power: float = 0.85  # how much closer a blurred map must fit (simulator)
    usual_edges: float = 0.88  # of a template's edge energy: less is blurred (simulator)
    covered_share: float = 0.33  # of the sensors near an outline must be read (simulator)
    usual_floor: float = 0.028  # template to nearest reference, as for the prior (simulator)
    floors: tuple[float, ...] = (0.7, 0.9, 1.44)  # as shares of the usual (simulator)
    prior_factors: tuple[float, ...] = (0.7, 0.98, 1.2)  # that each of those calls for (simulator)
    discordant_floor: float = 1.7  # times the usual: above this, references disagree (simulator)


class DiscriminantParameters(_Group, frozen=True):
    """For learning from a site's people which residuals matter."""

    directions: int = 12  # in which owners vary most, and which are damped (simulator)
    variance_floor: float = 0.3  # as a share of the owners' mean variance (simulator)
    least_weight: float = 0.2  # against a mean of 1, so that no sensor is ignored (simulator)


class LivenessParameters(_Group, frozen=True):
    """For telling a living hand from a cast."""

    least_unevenness: float = 0.012  # of the rise inside a hand; a slab has less (simulator)
    rise_per_growth: float = 2.3  # how contact moves them, on 1 - exp(-kt) near kt = 1 (physics)
    rises_per_growth: tuple[float, float] = (1.0, 6.0)  # its range, free to board (physics)
    least_mottling_c: float = 0.25  # a cast shows about 0.1, and skin 0.5 (simulator)
    mottling_doubt_c: float = 0.38  # not judged if noise alone may show this much (simulator)
    rise_misfit: float = 0.03  # between two touches, well inside the hand (simulator)
    growth_misfit: float = 0.01  # likewise (simulator)
    misplacement_mm: float = 4.0  # generous, so that the outline says nothing (simulator)
    contact_patches: float = 0.25  # how much pressure varies the contact (simulator)
    cooled_parts: float = 0.1  # how much cooler fingers or a thumb may be, as a gain (physics)
    passing_patch_c: float = 0.65  # of warmth that is there today and not tomorrow (simulator)
    weakest_pattern_c: float = 0.27  # less is what an evenly warm cast leaves (simulator)
    strongest_pattern_c: float = 0.85  # the standard deviation of a palm's warmth (physics)
    owner_share: float = 0.9  # of their template's pattern that an owner shows (simulator)
    free_cast_share: float = -0.1  # that a cast shows, at sensors that hang free (simulator)
    board_mottlings_c: tuple[float, ...] = (0.3, 0.4, 0.5)  # of an owner's skin (simulator)
    board_cast_shares: tuple[float, ...] = (0.7, 0.4, 0.1)  # on a board, for each (simulator)
    mottling_per_strength: float = 0.8  # of a pattern, if no reference showed it (simulator)
    mottled_cast_share: float = 0.3  # at most, for a whole touch that is mottled (simulator)
    early_cast_share: float = 0.42  # above this, heat alone waits for the whole touch (simulator)
    old_cast_share: float = 0.4  # on a board, against a template made by 0.2.0 (simulator)
    share_spread: float = 0.1  # of each of those, beyond the fit's own error (simulator)
    # Evidence is the natural logarithm of a likelihood ratio, of a living hand to a fake.
    heat_alone: float = 0.7  # needed of a whole touch, with no pulse sensor (simulator)
    heat_alone_early: float = 2.0  # and of part of one, which is one of many chances (simulator)
    heat_and_pulse: float = 5.1  # needed of the two together (simulator)
    most_from_heat: float = 0.5  # toward that, since a cast can be heated in a pattern (simulator)


class PulseParameters(_Group, frozen=True):
    """For judging whether the light at the pulse sensor shows a beating heart."""

    dimmest_cover: float = 0.15  # of the brightest level: less is a bare sensor (physics)
    lifted_share: float = 0.6  # of a cover's own level: less is a lift (physics)
    landed_per_s: float = 0.6  # the light changes faster only in landing or lifting (physics)
    bridged_gap_s: float = 0.11  # a longer gap could hide the rise of a beat (physics)
    longest_gap_s: float = 1.0  # and a longer one than this, a change of hands (physics)
    shortest_s: float = 1.1  # less may hold only one beat (physics)
    longest_s: float = 8.0  # over which a heart keeps near one rate (physics)
    jolt: float = 2.5  # times the steepness of a usual beat (real pulses)
    blood_red_share: float = 0.57  # a beat's relative depth in red, against infrared (physics)
    blood_red_spread: float = 0.15  # with people's oxygen, skin and pressure (physics)
    movement_red_spread: float = 0.05  # around 1, for a thing that is not tinted (physics)
    odd_colour_log_density: float = -7.0  # of a fake that also has the right form (physics)
    least_log_ratio: float = -6.0  # some live fingers miss the sensor, or show no pulse (physics)
    most_log_ratio: float = 9.0  # no more can be borne out by the touches that were tried (physics)
    # Each check's weights, in the order of `pulse.evidence.check_inputs`. They are fitted
    # by tests/benchmarks/pulse_weights.py (real pulses, against simulated fakes).
    signal_weights: _Weights = (
        -0.4, -2.9, -0.4, -0.3, -0.2, 4.4, -1.2, 0.0, 0.0,
        -9.4, -0.4, -1.3, 1.0, 2.0, 0.6, -0.8, -2.9,
    )  # fmt: skip
    rhythm_weights: _Weights = (
        -0.3, -0.9, 3.7, 1.7, 0.2, 2.1, 0.1, 0.2, 0.1,
        0.6, -5.9, -2.8, -1.8, 0.6, 2.5, -4.7, -2.2,
    )  # fmt: skip
    shape_weights: _Weights = (
        -0.1, -0.5, 4.6, -0.8, 1.8, 1.6, -0.1, 0.4, 0.7,
        3.0, -0.4, 1.0, -3.8, 1.2, 0.8, -1.2, -3.5,
    )  # fmt: skip
    edges_weights: _Weights = (
        0.2, -1.7, -6.0, 2.0, -1.2, -4.3, 1.7, -0.2, 0.3,
        -3.9, 1.0, 2.3, -5.0, 1.3, 2.1, 13.4, -1.2,
    )  # fmt: skip


class PlateParameters(_Group, frozen=True):
    touch: TouchParameters = TouchParameters()
    leftover: LeftoverParameters = LeftoverParameters()
    rise: RiseParameters = RiseParameters()
    template: TemplateParameters = TemplateParameters()
    deformation: DeformationParameters = DeformationParameters()
    comparison: ComparisonParameters = ComparisonParameters()
    discriminant: DiscriminantParameters = DiscriminantParameters()
    liveness: LivenessParameters = LivenessParameters()
    pulse: PulseParameters = PulseParameters()
