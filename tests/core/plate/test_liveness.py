"""Heat and pulse on the simulated board, whose sensors jump and then creep."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from heatprint.methods import method_named
from heatprint.plate.liveness import weigh
from heatprint.plate.parameters import LivenessParameters
from heatprint.plate.replay import replay
from heatprint.plate.touch import find_touch
from heatprint.recognition.attempt import Attempt, judge
from heatprint.recognition.captures import Recording, Unsuitable
from heatprint.recognition.model import Model
from heatprint.recognition.sensor import extract_reference, sensor_for
from heatprint.simulation.board import Board
from heatprint.simulation.fakes import FAKES, PATTERNED_FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import PlateSettings, hand, record
from heatprint.simulation.pulse import PULSE_FAKES, PulseSettings

RISE = method_named("rise")
PEOPLE = [Person.random(seed) for seed in range(4)]
BOARD = PlateSettings(board=Board(), noise_c=0.02, pulse=PulseSettings())
FAST_BOARD = replace(BOARD, sensor_s=0.00024, scan_s=0.25)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def live(person, rng):
    return hand(person, Visit.random(rng, restlessness=0.6))


def cast(kind, person, rng):
    return (FAKES | PATTERNED_FAKES)[kind](person, Visit.random(rng, restlessness=0.6), rng)


def heat_only(recording):
    return Recording(recording.celsius, recording.seconds)


@pytest.fixture(scope="module")
def placements():
    rng = np.random.default_rng(0)
    return [[record(live(person, rng), rng, 2, BOARD) for _ in range(3)] for person in PEOPLE]


def enrolled(placements):
    references = [[RISE.extract(capture) for capture in own] for own in placements]
    model = Model.fit(RISE, references)
    return model, [model.template(own) for own in references]


@pytest.fixture(scope="module")
def with_pulse(placements):
    return enrolled(placements)


@pytest.fixture(scope="module")
def without_pulse(placements):
    return enrolled([map(heat_only, own) for own in placements])


def verdicts(site, make):
    model, templates = site
    return [judge(model, make(p), [own]) for p, own in zip(PEOPLE, templates, strict=True)]


def test_a_recording_with_no_scans_never_reaches_the_kernels(placements):
    sound, sensor = placements[0][0], sensor_for("plate")
    assert sensor.well_formed(sound)
    assert not sensor.well_formed(Recording(sound.celsius[:0], sound.seconds[:0]))


def test_a_boards_sensors_jump_part_of_the_way_and_then_creep(rng):
    found = find_touch(record(live(PEOPLE[0], rng), rng, 24, FAST_BOARD, touch_s=0.6))
    assert found.start_s == pytest.approx(0.6, abs=0.1)
    assert found.tied > 0.9 and 0.01 < found.response.creep_per_s < 0.08
    assert 0.3 < (found.readings.celsius.max() - found.room_c) / (34 - found.room_c) < 0.6


@pytest.mark.parametrize("queue", [False, True])
def test_owners_pass_on_heat_alone(without_pulse, rng, queue):
    def touch(person):
        earlier = live(Person.random(99), rng) if queue else None
        return heat_only(record(live(person, rng), rng, 3, BOARD, earlier=earlier))

    # These recordings hold no reading of the earlier heat, which costs a small site some owners.
    passed = sum(verdict.accepted for verdict in verdicts(without_pulse, touch))
    assert passed >= len(PEOPLE) - queue


def test_the_owners_heat_in_the_board_lets_no_stranger_in(without_pulse, rng):
    def follower(person):
        stranger = live(Person.random(int(rng.integers(100, 10**6))), rng)
        return heat_only(record(stranger, rng, 3, BOARD, earlier=live(person, rng)))

    assert max(verdict.score.points for verdict in verdicts(without_pulse, follower)) < 25


@pytest.mark.parametrize("scans", [2, 3])
def test_the_owners_print_in_the_board_is_not_alive(without_pulse, rng, scans):
    def print_of(person):
        owner = live(person, rng)
        nothing = replace(owner, contact=0 * owner.contact, cover=None)
        return heat_only(record(nothing, rng, scans, BOARD, touch_s=3, earlier=owner))

    assert "passed" not in {verdict.liveness for verdict in verdicts(without_pulse, print_of)}


@pytest.mark.parametrize("kind", ["gelatin", "cooled-gelatin"])
def test_heat_alone_refuses_a_cast_that_matches(without_pulse, rng, kind):
    found = verdicts(without_pulse, lambda p: heat_only(record(cast(kind, p, rng), rng, 2, BOARD)))
    assert {verdict.reason for verdict in found} <= {"not_live", "low_contrast"}  # if it is cool
    assert all(v.score.points > 30 and v.liveness_checks["pattern"] < 0 for v in found)


def test_evenly_warm_skin_passes_on_a_whole_touch_and_its_casts_do_not(rng):
    people = [replace(person, vessels_c=0.35) for person in PEOPLE]

    def touch(make, person):
        visit = replace(Visit.random(rng), uneven_contact=0.3)
        return record(make(person, visit), rng, 3, replace(BOARD, pulse=None))

    def gelatin(person, visit):
        return FAKES["gelatin"](person, visit, rng)

    model, templates = enrolled([[touch(hand, person) for _ in range(3)] for person in people])
    assert all(0.25 < template.mottling_c < 0.5 for template in model.open(templates))
    owners, casts = (
        sum(
            judge(model, touch(make, person), [own]).liveness == "passed"
            for person, own in 2 * [*zip(people, templates, strict=True)]
        )
        for make in (hand, gelatin)
    )
    assert owners >= 6 and casts == 0


def test_only_the_pulse_refuses_a_cast_in_the_owners_pattern(with_pulse, rng):
    found = verdicts(with_pulse, lambda p: record(cast("patterned-gelatin", p, rng), rng, 2, BOARD))
    assert not any(verdict.accepted for verdict in found)
    assert all(v.liveness_checks["pattern"] > 0 >= v.liveness_checks["pulse"] for v in found)


def test_heat_refuses_a_cast_with_a_live_fingertip_through_it(with_pulse, rng):
    holed = replace(cast("gelatin", PEOPLE[0], rng), light=PULSE_FAKES["fingertip"](rng))
    model, (template, *_) = with_pulse
    verdict = judge(model, record(holed, rng, 2, BOARD), [template])
    assert verdict.reason == "not_live" and verdict.liveness_checks["pulse"] > 5


def test_a_hand_enrolled_with_a_pulse_never_passes_without_one(with_pulse, placements):
    model, (template, *_) = with_pulse
    own = placements[0][0]
    silent = msgspec.structs.replace(own, pulse=np.empty((0, 2)), pulse_seconds=np.empty(0))
    earlier = msgspec.structs.replace(own, pulse_seconds=own.pulse_seconds - 30)
    reasons = [
        judge(model, one, [template]).reason for one in (own, heat_only(own), silent, earlier)
    ]
    assert reasons == [None, "no_pulse_sensor", "not_live", "not_live"]


def test_a_door_waits_for_the_pulse_and_no_longer(with_pulse, rng):
    model, (template, *_) = with_pulse
    attempt = Attempt(model, {"": [template]}, 30.0)
    shown = replay(record(live(PEOPLE[0], rng), rng, 20, FAST_BOARD, touch_s=0.5))
    seen, verdict = next((seen, found) for seen in shown if (found := attempt.look(seen)))
    assert verdict.accepted and verdict.liveness_margin >= 0
    assert 1.1 < seen.held_s < 3 and not seen.complete


def test_a_cast_cannot_be_enrolled(placements, rng):
    patterned = record(cast("patterned-gelatin", PEOPLE[0], rng), rng, 2, BOARD)
    even = record(cast("gelatin", PEOPLE[0], rng), rng)
    assert extract_reference(RISE, patterned) == Unsuitable("not_live")
    assert extract_reference(RISE, even) == Unsuitable("not_live")
    for own in placements[0][0], heat_only(placements[0][0]):
        assert not isinstance(extract_reference(RISE, own), Unsuitable)


@pytest.mark.parametrize("kind", ["gelatin", "cooled-silicone", "water-glove"])
def test_uneven_contact_does_not_get_a_cast_enrolled_without_a_pulse_sensor(rng, kind):
    for person in PEOPLE[:2]:
        visit = replace(Visit.random(rng), uneven_contact=0.25)
        things = FAKES[kind](person, visit, rng), hand(person, visit)
        fake, own = (record(one, rng, 3, replace(BOARD, pulse=None), 1.0) for one in things)
        assert extract_reference(RISE, fake) == Unsuitable("not_live")
        assert not isinstance(extract_reference(RISE, own), Unsuitable)


@pytest.mark.parametrize(
    ("checks", "early", "whole"),
    [
        ({"pattern": 3.0}, True, True),
        ({"pattern": 1.0}, False, True),
        ({"pattern": 0.0}, False, False),
        ({"pattern": 3.0, "pulse": 5.0}, True, True),
        ({"pattern": 20.0, "pulse": 3.0}, False, False),
        ({"pattern": -1.0, "pulse": 9.0}, False, True),
        ({"pattern": -5.0, "pulse": 9.0}, False, False),
    ],
)
def test_heat_and_pulse_are_weighed_together(checks, early, whole):
    passes = [weigh(checks, is_early, LivenessParameters()) >= 0 for is_early in (True, False)]
    assert passes == [early, whole]
