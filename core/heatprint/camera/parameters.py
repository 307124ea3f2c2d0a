"""Every tuning number of the default camera method, with its unit, meaning and source.

A model records the parameters that it was fitted with. Millimetres are those of the standard hand
in `anatomy.py`. Evidence is the natural logarithm of a likelihood ratio. The sources are:

- anatomy: round figures for adult hands;
- physics: follows from optics or from the conduction of heat;
- scans: fitted to the spreads of 88 scans of 28 real hands, pressed flat in free poses, which
  docs/camera-method.md lists;
- one real hand: chosen on the rewarming hand of docs/figures.md;
- simulator: chosen on simulated people and re-posed outlines, so real hands may need another value;
- design: a limit on time or a safety margin, which no data would change.
"""

import msgspec


class _Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True):
    pass


class Stacking(_Group, frozen=True):
    """How the frames of a film become one image."""

    # By then the noise is down to an eighth, and a print has begun to spread (physics).
    most_frames: int = 64
    # The longer side of the small copies on which frames are aligned (design).
    thumbnail_px: int = 80
    # The share of a scene's variance by which a frame of the same pose may differ (simulator).
    tremor_share: float = 0.01
    # How many frames of a moving hand are measured besides the hand at rest (design).
    other_poses: int = 3
    # No print fades enough in twice this many frames for that to show (design).
    least_end_frames: int = 16


class Finding(_Group, frozen=True):
    """What counts as a hand. The probabilities are the networks' own."""

    # From wrist to fingertip. A finger of a smaller hand is under five pixels wide (physics).
    least_length_px: float = 50.0
    # The detector's confidence at which a place is looked at. From the second it is also tried as
    # the other hand, and from the third as a rival for the largest (simulator).
    least_proposal: float = 0.12
    least_to_mirror: float = 0.2
    least_rival: float = 0.33
    # From this confidence on a coarse copy, finer ones are searched only if more hands are wanted.
    least_conclusive: float = 0.6
    # Knuckles as warm as the background make the detector aim at the wrist. If so sure a place
    # holds no hand, the place this much nearer the fingertips is tried (one real hand).
    hidden_knuckles_mm: float = 40.0
    # How many places are kept, and how many looks may fail, in one image (design).
    most_proposals: int = 12
    most_failures: int = 5
    # A hand that lies further than this from where its close-up meant it to gets another, and
    # perhaps a third (design).
    most_misplaced_mm: tuple[float, ...] = (7.0, 16.0)
    # The outliner's probability of a hand below which a place is dropped, and from which it is sure
    # (simulator).
    least_probability: float = 0.1
    sure_probability: float = 0.99
    # Less will do if it also gives its fingers the second probability, on average (simulator).
    sure_if_crisp: float = 0.93
    crisp_fingers: float = 0.76
    # How many digits' worth of edge must run in pairs a finger apart, if it is sure and if not.
    least_support: float = 1.0
    least_unsure_support: float = 3.2
    least_unsure_print_support: float = 2.4
    # With less support than this, the other hand is tried too, and may do better (simulator).
    whole_support: float = 3.2
    # The outliner doubts half a print. It is taken if it is this surely a print, has this much
    # support, and lies on a surface whose range is under this share of its contrast (simulator).
    part_print_probability: float = 0.97
    least_part_support: float = 1.2
    plain_share: float = 0.3
    # The share of the fingers' edge that the image itself must show (simulator).
    least_clear_share: float = 0.15
    # A print is blurred by at least this much, and its palm is at least this hollow (physics).
    least_print_blur_mm: float = 1.4
    least_print_hollowness: float = 0.15
    # A scene whose range is this many times its noise holds something, if no hand (simulator).
    stands_out_to_noise: float = 25.0


class Outlining(_Group, frozen=True):
    """How the edge is placed, and how far it may be out where it shows poorly (simulator)."""

    # The spread of the window that climbs toward the steepest slope, and its number of steps.
    window_mm: float = 2.0
    shifts: int = 3
    # A print's steepest slope is where the skin lifted off, and the outliner's guess is of the hand
    # that left it. Its edge is placed this share of the way from the guess to the slope.
    print_pull: float = 0.5
    # The probability of being hidden from which an edge is not measured.
    hidden_probability: float = 0.25
    # An edge that is this many times as steep as the background is half trusted.
    clear_slope_to_noise: float = 2.5
    # The scale of the error of a faint edge, and the error past which an edge counts as unseen.
    faint_mm: float = 1.2
    most_error_mm: float = 3.5
    # The error of a stretch that is far fainter than those before and after it, and the share by
    # which it may be fainter at no cost.
    dip_mm: float = 2.5
    free_dip_share: float = 0.2
    # The error of an edge that has other skin within this gap, since the two blur together.
    crowded_mm: float = 0.8
    clear_gap_mm: float = 3.0
    # A print is cut where this much of its edge lies on one line, with this much of the hand
    # beyond it. An edge within the margin of that line is not the hand's.
    least_cut_mm: float = 25.0
    least_lost_mm2: float = 60.0
    cut_margin_mm: float = 3.0
    # So is one whose fingers end on one line for this long, which round tips seldom do.
    least_flat_ends_mm: float = 24.0


class Sharpening(_Group, frozen=True):
    """How far the spread of an old print is undone (simulator)."""

    # The blur of a print a few seconds old, and the most that is undone.
    fresh_blur_mm: float = 2.6
    most_blur_mm: float = 6.0
    # From this blur, the outliner does better on the sharpened print than on the print itself.
    second_look_mm: float = 3.2
    # Detail is damped once less is left of it than this many times the noise over the contrast.
    noise_factor: float = 12.0


class Fading(_Group, frozen=True):
    """When and how far the end of a film shows what lies under a print (simulator)."""

    # The least correlation of the late picture with the early one, once that is dimmed and spread.
    least_likeness: float = 0.8
    # A print that keeps more of its warmth than this has not faded enough to be told apart.
    most_kept_share: float = 0.9
    # The variance of what flickers over that of what stays, for detail finer than the grain.
    damping: float = 0.35
    grain_mm: float = 8.0


class Tracing(_Group, frozen=True):
    """How each digit is followed along its own axis."""

    # Nearer the tip than this, a digit is rounding off (anatomy).
    cap_mm: int = 6
    # Width gained for each millimetre back from the tip (anatomy).
    taper: float = 0.065
    # The narrowest and the widest digit, as shares of the standard width (anatomy).
    width_shares: tuple[float, float] = (0.4, 1.55)
    # A digit that widens by more than this share has run into its neighbour (simulator).
    most_bulge_share: float = 0.21
    # How much a place with one free side counts toward the axis, against 1 for two (simulator).
    one_side_weight: float = 0.1


class Measuring(_Group, frozen=True):
    """When a feature is taken, and how far it is trusted."""

    # A digit that falls further short than this is bent, or its tip left no mark (anatomy).
    most_shortfall_mm: tuple[float, ...] = (28.0, 11.0, 11.0, 11.0, 14.0)
    # The share of its length that must show for a thumb's reach, and for a knuckle (simulator).
    thumb_support: float = 0.6
    knuckle_support: float = 0.5
    # A knuckle's extra variance is the mean of its finger's widths', with this for an unseen one.
    unseen_station_mm2: float = 4.0
    # A thumb at a smaller angle to the middle finger may hide the palm's edge (simulator).
    thumb_clear_deg: float = 27.0
    # Blur closes a gap between fingers that is narrower than this before its web (simulator).
    clear_gap_mm: float = 6.0
    # The variance of a web's height, for each square millimetre of that shortfall (simulator).
    narrow_gap_variance: float = 1.5
    # How far the fingers' landmarks, and all else, stray from the standard hand (simulator).
    landmark_variance_mm2: float = 4.0
    other_variance_mm2: float = 20.0


class Quality(_Group, frozen=True):
    """When a capture is too poor to compare, and when references are too alike (simulator)."""

    # A feature with this much extra error counts as half measured.
    half_worth_mm: float = 1.5
    # With a smaller share of its features measured, a hand could hardly reach the threshold.
    least_measured_share: float = 0.35
    # A print cannot be taken again, and even a part of one may rank its owner first.
    least_print_share: float = 0.15
    # If less of its edge than this shows, the cause is taken to be a lack of contrast.
    faint_clear_share: float = 0.6
    # Two captures are of one pose unless some gap between digits differs by this much (design).
    least_pose_change_deg: float = 3.0


class Condition(_Group, frozen=True):
    """One way that two captures may have been taken. Their difference is a mixture of these."""

    probability: float
    # Multiplies every spread within a hand.
    factor: float
    # Multiplies swelling, taper and flare besides, as when only one capture has a halo, is out of
    # focus, or ran off the end of the camera's range.
    edge_factor: float = 1.0
    # Whether a hand may have been seen at a slant.
    tilted: bool = False
    # Whether it can hold where either capture is a print.
    of_prints: bool = True
    # Whether a site's steady references can narrow it. They say nothing of other kinds of capture.
    narrows: bool = False


class WithinHand(_Group, frozen=True):
    """Standard deviations from capture to capture of one hand, by cause (scans)."""

    swelling_mm: float = 0.16  # of the whole edge, from pressure, a glove or blur
    size_share: float = 0.008  # from the distance to the camera
    tilt_share: float = 0.015  # by which a slant of ten degrees foreshortens it (physics)
    taper_mm: float = 0.15  # all digits wider at their bases and narrower at their tips
    flare_mm: float = 0.5  # of a finger's base, which its neighbours and its web push about
    width_mm: float = 0.26  # shared by nearby stations of one digit
    width_noise_mm: float = 0.15  # of each station alone
    curve_mm: float = 0.12
    reach_mm: float = 0.6
    knuckle_mm: float = 0.72
    web_stretch_mm: float = 0.8  # of all webs together, as the fingers spread
    valley_mm: float = 0.75
    palm_mm: float = 0.7
    palm_noise_mm: float = 0.36
    # The thumb lies on its side, rolls, and turns about two joints.
    thumb_width_factor: float = 1.6
    thumb_reach_factor: float = 3.0
    # Most pairs of captures agree better than those figures say, and a few far worse.
    conditions: tuple[Condition, ...] = (
        Condition(probability=0.1, factor=0.35, of_prints=False, narrows=True),  # as simulated
        Condition(probability=0.3, factor=0.72, narrows=True),
        Condition(probability=0.2, factor=0.72, edge_factor=2.0, tilted=True),
        Condition(probability=0.25, factor=1.0, edge_factor=2.5),
        Condition(probability=0.15, factor=2.0, tilted=True),
    )


class WithinPrint(_Group, frozen=True):
    """What a fresh print adds to those. Its edge follows the pressure on each pad (simulator)."""

    swelling_mm: float = 0.4
    taper_mm: float = 0.3
    width_mm: float = 0.5
    width_noise_mm: float = 0.3
    curve_mm: float = 0.2
    reach_mm: float = 0.3


class PrintOfHand(_Group, frozen=True):
    """How a print differs from the hand that left it (simulator).

    Flesh curves away toward the outline, so less of it touches than a camera sees, and least at the
    creases. Just where it lifts off depends on the pressure and on the relief of the skin.
    """

    shrinkage_mm: float = 0.33  # of the whole edge
    # What each station of a finger, and of the thumb, loses in width besides, from the tip down.
    finger_creases_mm: tuple[float, ...] = (0.05, 0.2, 0.45, 0.0, 0.15, 0.5, 0.15)
    thumb_creases_mm: tuple[float, ...] = (0.25, 0.25, 0.8, 0.3)
    # Standard deviations about that, which take the place of those within a print.
    swelling_mm: float = 0.19
    width_mm: float = 0.5
    relief_mm: float = 16.0  # the distance over which a width's error is shared
    curve_mm: float = 0.155
    reach_mm: float = 0.3
    knuckle_mm: float = 0.3
    valley_mm: float = 0.7
    palm_mm: float = 0.2
    # Each step of softness past the first multiplies those by one and this much more.
    softness_share: float = 0.35


class BetweenPeople(_Group, frozen=True):
    """Standard deviations from person to person, by cause (scans)."""

    size_share: float = 0.07
    stoutness_share: float = 0.06  # of all widths together
    stout_palm_mm: float = 1.2  # what the palm's edge gains with that
    breadth_share: float = 0.03  # across the knuckles
    finger_length_mm: float = 2.2  # of all digits together
    taper_mm: float = 0.3
    width_mm: float = 0.55
    curve_mm: float = 0.22
    reach_mm: float = 1.35
    knuckle_mm: float = 1.1
    valley_mm: float = 1.8
    palm_mm: float = 1.25
    thumb_width_factor: float = 1.35
    thumb_reach_factor: float = 1.8


class Weighing(_Group, frozen=True):
    """How differences between two hands become evidence, and then a distance (simulator)."""

    # The price of setting one wild feature aside: -2 log of the chance of such an error.
    outlier_cost: float = 8.0
    # Evidence lost for each feature that either side lacks, so that hiding fingers gains nothing.
    missing_cost: float = 0.07
    # The evidence from how unusual two hands are is half trusted at a site of this many people.
    # It has a limit, because two captures may be unusual only in how they were taken.
    rarity_people: float = 8.0
    most_rarity_evidence: float = 4.0
    # A hand is unlike a site's people if it has this much evidence for being from people at large.
    outsider_evidence: float = 2.0
    # A print against a hand is judged too kindly where people are alike, so it loses the first
    # amount. But the score scale asks far more than a true likelihood ratio needs for 1 stranger in
    # 100,000, so it earns the second, gradually between these two amounts of evidence.
    print_credit: tuple[float, float] = (-3.5, 2.0)
    credited_evidence: tuple[float, float] = (6.0, 11.5)
    # Lost by a live hand against an enrolled print. People's prints differ more than their hands
    # do, so a site that learnt from prints takes hands to be more distinctive than they are.
    hand_for_print_cost: float = 4.0
    # Evidence gained when the distance between the posed outlines falls by a factor of e.
    outline_weight: float = 2.0
    # That distance where it is as likely for one hand as for two, and where closer is only luck.
    neutral_emd_mm: float = 1.2
    least_emd_mm: float = 0.3
    # An outline is drawn with standard parts for those unseen. So its weight falls as this power
    # of the share of the features that both hands have.
    outline_share_power: float = 3.0
    # Hands that could not have this much evidence are not worth an exact EMD (design).
    hopeless_evidence: float = -12.0
    # The most evidence that a left hand can have for a right one (design).
    other_hand_evidence: float = -60.0
    # References of one person with less evidence for each other are kept apart.
    least_agreement: float = -6.0
    # Two ways of measuring one capture seldom give a larger misfit, and two captures seldom less.
    same_capture_misfit: float = 11.0
    # A moving hand is often bent or smeared. A frame of it is used only if its evidence for the
    # hand at rest is this share of what a perfect copy would have.
    least_pose_agreement: float = 0.4
    # The error of a feature that was seen well, by which references are weighted when they merge.
    usual_error_mm: float = 0.5
    # The root mean square curve of fingers, from featureless to real; the evidence withheld from
    # each while one person is enrolled; and the power of the head count that it falls by.
    curves_mm: tuple[float, ...] = (0.06, 0.12, 0.28)
    withheld_evidence: tuple[float, ...] = (50.0, 19.0, 4.0)
    withheld_decay: float = 0.65
    # How many shapes a search compares in full, besides ten for each place that it fills (design).
    shortlisted: int = 300


class Fitting(_Group, frozen=True):
    """How far a site's references may change the size of each cause of variation (simulator)."""

    # The prior standard deviation of the logarithm of each factor.
    prior_spread: float = 0.15
    # One session's captures agree too well. So a factor within a hand stays above the first, and
    # above the second divided by the square root of the head count.
    least_within_factor: float = 0.5
    small_site_factor: float = 2.2
    least_between_factor: float = 0.2
    # Of mated pairs, and of non-mated ones, to learn from (design).
    most_pairs: int = 300
    # The mean of fewer people's hands says too little, and would reveal them (design).
    least_people_for_mean: int = 8


class CameraParameters(_Group, frozen=True):
    stacking: Stacking = Stacking()
    finding: Finding = Finding()
    outlining: Outlining = Outlining()
    sharpening: Sharpening = Sharpening()
    fading: Fading = Fading()
    tracing: Tracing = Tracing()
    measuring: Measuring = Measuring()
    quality: Quality = Quality()
    within_hand: WithinHand = WithinHand()
    within_print: WithinPrint = WithinPrint()
    print_of_hand: PrintOfHand = PrintOfHand()
    between_people: BetweenPeople = BetweenPeople()
    weighing: Weighing = Weighing()
    fitting: Fitting = Fitting()

    def of_the_finder(self) -> tuple[_Group, ...]:
        """The groups that decide which hands are found, and how each is traced."""
        return self.stacking, self.finding, self.outlining, self.sharpening, self.tracing


DEFAULTS = CameraParameters()
