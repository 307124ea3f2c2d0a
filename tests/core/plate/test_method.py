from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heatprint.errors import HeatprintError
from heatprint.kernels.plate.spline import KNOTS, sample
from heatprint.methods import method_named
from heatprint.plate.deformation import HOME_MM
from heatprint.plate.geometry import SENSORS, SHAPE
from heatprint.plate.merging import merge
from heatprint.plate.parameters import ComparisonParameters, PlateParameters, RiseParameters
from heatprint.plate.registration import register
from heatprint.plate.template import fit_knots
from heatprint.plate.touch import find_touch
from heatprint.recognition.attempt import Attempt, judge, warm_up
from heatprint.recognition.captures import Presentation, Recording, Unsuitable
from heatprint.recognition.model import Model, Template
from heatprint.simulation.fakes import FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import PlateSettings, hand, record

RISE = method_named("rise")
PEOPLE = 14
FAST = PlateSettings(sensor_s=0.00024, scan_s=0.25)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def touch(person, rng):
    return hand(Person.random(person), Visit.random(rng))


@pytest.fixture(scope="module")
def references():
    rng = np.random.default_rng(0)
    return [[RISE.extract(record(touch(p, rng), rng)) for _ in range(3)] for p in range(PEOPLE)]


@pytest.fixture(scope="module")
def site(references):
    """Each person's verdict on whatever recording `make(person)` gives."""
    model = Model.fit(RISE, references)
    templates = [model.template(own) for own in references]
    return lambda make: [judge(model, make(p), [templates[p]]) for p in range(PEOPLE)]


def passes(verdicts):
    return sum(verdict.accepted for verdict in verdicts)


def subset(recording, sensors):
    read = np.isin(np.arange(SENSORS), sensors).reshape(SHAPE)
    return Recording(np.where(read, recording.celsius, np.nan), recording.seconds)


def test_what_lay_beyond_the_plates_edge_at_enrollment_is_not_compared(rng):
    def placed(across_mm):
        visit = replace(Visit.random(rng, restlessness=0.3), shift_mm=np.array([across_mm, 0.0]))
        return RISE.extract(record(hand(Person.random(0), visit), rng))

    template = merge([placed(-2.0) for _ in range(3)], RISE.parameters)
    alignment = register(placed(2.0), template, RISE.parameters)
    unseen = alignment.points_mm[0] < -2
    assert unseen.sum() > 10 and not alignment.weights()[unseen].any()


@pytest.mark.parametrize("touch_s", [-0.5, 0.0, 0.6])
@pytest.mark.parametrize("lag_s", [2.0, 6.0])
def test_the_touch_and_the_lag_are_read_from_the_recording(rng, touch_s, lag_s):
    plate = replace(FAST, lag_s=lag_s, noise_c=0.08)
    found = find_touch(record(touch(0, rng), rng, 16, plate, touch_s))
    assert found.start_s == pytest.approx(touch_s, abs=0.15)
    assert 0.5 * lag_s < found.response.lag_s < 1.2 * lag_s  # cooling and leaks shorten it
    assert found.noise_c == pytest.approx(0.08, abs=0.03)
    assert found.warming and not found.leftover


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"touch_s": -2.0},
        {"scans": 3, "touch_s": 2.0},
        {"scans": 24},
        {"scans": 6, "settings": FAST},
        {"settings": PlateSettings(dead=60)},
        {"settings": PlateSettings(lag_s=5.0, gain=0.8)},
    ],
    ids=str,
)
def test_owners_pass_and_strangers_do_not(site, rng, how):
    assert passes(site(lambda p: record(touch(p, rng), rng, **how))) >= PEOPLE - 3
    assert passes(site(lambda p: record(touch(p + 100, rng), rng, **how))) == 0


@pytest.mark.parametrize("stuck_c", [0.0, 22.0, 45.0])
def test_stuck_sensors_are_left_out(site, rng, stuck_c):
    def faulty(person):
        recording = record(touch(person, rng), rng)
        recording.celsius.reshape(-1, SENSORS)[:, 5::67] = stuck_c
        return recording

    assert passes(site(faulty)) >= PEOPLE - 3


def test_offsets_are_learned_from_the_readings_before_the_touch(site, rng):
    def drifted(person):
        recording = record(replace(touch(person, rng), room_c=27.0), rng, 14, FAST, 1.5)
        return Recording(recording.celsius + rng.normal(0, 0.15, SHAPE), recording.seconds)

    verdicts = site(drifted)
    assert passes(verdicts) >= PEOPLE - 1
    # Owners would pass with these offsets left in, too, but at about 40 points.
    assert np.median([verdict.score.points for verdict in verdicts if verdict.score]) > 50
    assert passes(site(lambda p: drifted(p + 100))) == 0


@pytest.mark.parametrize("touch_s", [1.5, 0.0])
def test_offsets_as_wide_as_the_smallest_rise_are_learned_too(site, rng, touch_s):
    def drifted(person):
        recording = record(touch(person, rng), rng, 18, FAST, touch_s)
        return Recording(recording.celsius + rng.normal(0, 0.3, SHAPE), recording.seconds)

    assert passes(site(drifted)) >= PEOPLE - 3


def test_half_of_the_sensors_are_enough(site, rng):
    verdicts = site(lambda p: subset(record(touch(p, rng), rng), rng.permutation(SENSORS)[:550]))
    assert passes(verdicts) >= PEOPLE - 3


@pytest.mark.parametrize("sensors", [range(500, SENSORS), range(400), range(0, SENSORS, 12)])
def test_part_of_a_hand_gives_a_stranger_no_better_chance(site, rng, sensors):
    verdicts = site(lambda p: subset(record(touch(p + 100, rng), rng), sensors))
    assert max(verdict.score.points if verdict.score else 0 for verdict in verdicts) < 20


@pytest.mark.parametrize("how", [(2, PlateSettings(), 0), (3, PlateSettings(), 2), (12, FAST, 0)])
def test_the_owners_leftover_heat_lets_no_stranger_in(site, rng, how):
    def after_owner(person):
        return record(touch(person + 100, rng), rng, *how, earlier=touch(person, rng))

    assert passes(site(after_owner)) == 0


def test_a_strangers_leftover_heat_does_not_keep_the_owner_out(site, rng):
    def after_stranger(person):
        return record(touch(person, rng), rng, 14, FAST, 0.5, earlier=touch(person + 100, rng))

    assert passes(site(after_stranger)) >= PEOPLE - 4


def test_two_scans_of_a_warm_plate_invent_no_lag(rng):
    for person in range(8):
        found = find_touch(record(touch(person, rng), rng, earlier=touch(person + 100, rng)))
        assert found.response.lag_s < 8 and abs(found.start_s) < 2


@pytest.mark.parametrize("kind", FAKES)
def test_no_fake_gets_in(site, rng, kind):
    verdicts = site(lambda p: record(FAKES[kind](Person.random(p), Visit.random(rng), rng), rng))
    assert passes(verdicts) == 0
    # A cast at room temperature leaves nothing on the plate to check.
    expected = "not_checked" if kind == "room" else "failed"
    assert sum(verdict.liveness == expected for verdict in verdicts) >= PEOPLE - 2


def test_a_leftover_print_is_not_alive(site, rng):
    def print_of(person):
        owner = touch(person, rng)
        return record(replace(owner, contact=0 * owner.contact), rng, touch_s=3, earlier=owner)

    for verdict in site(print_of):
        assert not verdict.accepted and verdict.liveness != "passed"


def test_a_hand_as_warm_as_the_room_is_told_so(site, rng):
    verdicts = site(lambda p: record(replace(touch(p, rng), room_c=32.0), rng))
    reasons = {verdict.reason for verdict in verdicts if not verdict.accepted}
    assert "low_contrast" in reasons and reasons <= {"low_contrast", "no_hand"}


@pytest.mark.parametrize("room_c", [30.0, 33.0])
def test_a_faint_or_absent_hand_is_not_called_a_fake(site, rng, room_c):
    verdicts = site(lambda p: record(replace(touch(p, rng), room_c=room_c), rng))
    assert "failed" not in {verdict.liveness for verdict in verdicts}


def test_a_stranger_with_short_or_cool_fingers_is_not_told_to_warm_them(site, rng):
    def stranger(person):
        visit = replace(Visit.random(rng, room_c=22.0), chill_c=3.0)
        return record(hand(Person.random(person + 70), visit), rng, 2, PlateSettings(gain=0.8))

    assert sum(verdict.reason == "no_match" for verdict in site(stranger)) >= PEOPLE - 1


@pytest.mark.parametrize(("room_c", "gives_up"), [(22.0, True), (29.0, False)])
def test_a_door_gives_up_early_only_on_a_hand_that_it_sees_well(references, rng, room_c, gives_up):
    model = Model.fit(RISE, references[:1])
    attempt = Attempt(model, {"": [model.template(references[0])]}, 30.0)
    stranger = record(replace(touch(101, rng), room_c=room_c), rng, 6, FAST)
    verdict = attempt.look(Presentation(1, stranger, 1.5, complete=False, lifted=False, stage=2))
    assert (verdict is not None) == gives_up


@pytest.mark.parametrize("captures", [1, 3])
def test_one_enrolled_person_works_and_errs_toward_rejecting(references, rng, captures):
    model = Model.fit(RISE, [references[0][:captures]])
    template = model.template(references[0][:captures])
    owner = [judge(model, record(touch(0, rng), rng), [template]) for _ in range(10)]
    strangers = [judge(model, record(touch(p, rng), rng), [template]) for p in range(1, 40)]
    assert passes(owner) >= 2 * captures and passes(strangers) == 0
    assert {verdict.score.basis for verdict in owner} == {"prior"}


def test_captures_that_hardly_differ_tighten_the_prior_and_discordant_ones_leave_it(
    references, rng
):
    unmoved = touch(0, rng)
    steady = [RISE.extract(record(unmoved, rng)) for _ in range(3)]
    assert Model.fit(RISE, [steady]).calibration.prior.distances < RISE.prior.scaled(0.9).distances
    assert Model.fit(RISE, [[references[0][0], references[1][0]]]).calibration.prior == RISE.prior


def test_a_large_search_finds_whom_comparing_everyone_would(references, rng):
    model = Model.fit(RISE, references[:1])
    others = [RISE.extract(record(touch(p, rng), rng)) for p in range(200, 230)]
    crowd = [model.template([other]) for other in others] * 5
    templates = crowd + [model.template(own[:2]) for own in references]
    for person, (*_, probe) in enumerate(references):
        ((best, score),) = model.rank(probe, templates, 1)
        assert best == len(crowd) + person
        assert [score] == model.scores(probe, [templates[best]])


def test_remembering_changes_no_distance(references):
    def distances(method, people):
        basis = method.fit(people)
        return method.distances(basis, people[0][0], [method.template(basis, p) for p in people])

    remembering = RISE.for_refitting()
    for people in references, references[:3]:
        assert np.array_equal(distances(remembering, people), distances(RISE, people))


def test_a_model_keeps_the_parameters_that_it_was_made_with(references, rng):
    tuned = PlateParameters(
        rise=RiseParameters(least_contrast_c=30.0), comparison=ComparisonParameters(misfit=0.1)
    )
    usual = Model.fit(RISE, references[:1])
    model = Model(Model.fit(RISE.with_parameters(tuned), references[:1]).data)
    assert model.method.parameters == tuned and usual.method.parameters == PlateParameters()
    assert model.method.extract(record(touch(0, rng), rng)) == Unsuitable("low_contrast")
    before, after = (
        m.scores(references[1][0], [m.template(references[0])]) for m in (usual, model)
    )
    assert before != after


def test_a_damaged_template_or_one_of_another_model_is_an_error(references):
    one, other = Model.fit(RISE, references[:1]), Model.fit(RISE, references[:3])
    warm_up(one)
    with pytest.raises(HeatprintError, match="another model"):
        other.scores(references[0][0], [one.template(references[0])])
    with pytest.raises(HeatprintError, match="damaged"):
        one.scores(references[0][0], [Template(one.hash, b"junk")])


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    scans=st.integers(1, 4),
    read=st.sampled_from([0.0, 0.005, 0.05, 1.0]),
    spread_c=st.sampled_from([0.0, 0.1, 5.0, 1e6]),
    span_s=st.sampled_from([0.0, 1e-3, 9.0, 1e9]),
    ordered=st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_nonsense_is_never_accepted(references, seed, scans, read, spread_c, span_s, ordered):
    rng, shape = np.random.default_rng(seed), (scans, *SHAPE)
    celsius = np.where(rng.random(shape) < read, rng.normal(25, spread_c, shape), np.nan)
    seconds = rng.uniform(0, span_s, shape)
    recording = Recording(celsius, np.sort(seconds, axis=0) if ordered else seconds)
    model = Model.fit(RISE, references[:1])
    verdict = judge(model, recording, [model.template(references[0])])
    found = RISE.extract(recording)
    assert not verdict.accepted
    if isinstance(found, Unsuitable):
        assert (verdict.reason, verdict.score) == (found.reason, None)
    else:
        against_itself = judge(model, recording, [model.template([found])])
        assert np.isfinite([verdict.score.points, against_itself.score.points]).all()


@given(st.integers(0, 2**32))
@settings(max_examples=10)
def test_a_splines_slopes_are_those_of_its_heights(seed):
    knots = np.random.default_rng(seed).random((1, *KNOTS), np.float32)
    for axis, step_mm in enumerate(np.eye(2, dtype=np.float32)[:, :, None] / 20):
        ahead, behind = sample(knots, HOME_MM + step_mm)[0], sample(knots, HOME_MM - step_mm)[0]
        assert sample(knots, HOME_MM)[1 + axis] == pytest.approx(10 * (ahead - behind), abs=1e-3)


def test_a_fitted_spline_bridges_missing_points(rng):
    heights = np.sin(HOME_MM[0] / 15) * np.cos(HOME_MM[1] / 20)
    weights = 300.0 * (rng.random(SENSORS) < 0.7)
    fitted = sample(fit_knots(HOME_MM, heights, weights, 0.5)[None], HOME_MM)[0]
    assert np.median(np.abs(fitted - heights)[weights == 0]) < 0.02
