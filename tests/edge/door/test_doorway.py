"""The plate's watch and the attempt, through the real driver on the emulator's own clock."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from heatprint.methods import method_named
from heatprint.plate.geometry import POSITIONS_MM
from heatprint.recognition.model import Model
from heatprint.simulation.board import Board
from heatprint.simulation.fakes import FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import PlateSettings, hand, record
from tests.edge.doorway import FAST_PLATE, PAPER_PLATE, Doorway, UnwiredPlate, accepted, doorway

RISE = method_named("rise")
SLOW_TO_COOL = PlateSettings(lag_s=6.0, cooling_s=40.0, leak_per_s=0.015)
OWNER, STRANGER = Person.random(1), Person.random(2)


@pytest.fixture(params=[PAPER_PLATE, FAST_PLATE], ids=["4 ms", "fast"])
def door(request):
    with doorway(request.param) as door:
        yield door


@pytest.fixture
def touch():
    rng = np.random.default_rng(0)
    return lambda person: hand(person, Visit.random(rng))


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    things = (hand(Person.random(person), Visit.random(rng)) for person in range(10, 40))
    return Model.fit(RISE, [[RISE.extract(record(thing, rng))] for thing in things])


@pytest.fixture(scope="module")
def template_on(model):
    """The owner's template from a plate with these settings, which is enrolled only once."""

    @cache
    def enrolled(settings):
        rng = np.random.default_rng(1)
        with doorway(settings) as door:
            captures = [door.capture(hand(OWNER, Visit.random(rng))) for _ in range(3)]
        return model.template(list(map(RISE.extract, captures)))

    return enrolled


@pytest.fixture
def attempt(door, model, template_on):
    template = template_on(door.emulator.simulated.settings)
    door.wait(door.round_s)
    return lambda thing: door.attempt(thing, model, [template])[0]


def test_a_touch_is_one_presentation_from_landing_to_lift(door, touch):
    assert door.wait(30.0) == [] and door.watch.cool
    door.emulator.touch(touch(OWNER))
    held = door.wait(12.0)
    door.emulator.lift()
    seen = held + door.wait(30.0)
    assert {presentation.number for presentation in seen} == {1}
    assert [presentation.lifted for presentation in seen] == [False] * (len(seen) - 1) + [True]
    assert held[-1].complete and held[-1].cool and held[-1].stage == 3
    assert seen[-1].held_s == pytest.approx(12.0, abs=0.7)


def test_a_board_that_a_queue_has_warmed_shows_no_hand_as_it_cools():
    plate = UnwiredPlate(replace(FAST_PLATE, board=Board()), seed=0)
    door = Doorway(plate, plate)
    for _ in range(3):
        plate.touch(FAKES["metal"](OWNER, Visit.random(rng := np.random.default_rng(0)), rng))
        plate.jump(30.0)
        door.wait(1.0)
        plate.lift()
        door.wait(2.0)
        assert door.wait(20.0) == []


@pytest.mark.parametrize("door", [PAPER_PLATE, FAST_PLATE, SLOW_TO_COOL], indirect=True)
def test_each_hand_in_a_queue_is_a_presentation_of_its_own(door, touch):
    for number, hold_s in enumerate([3.0, 10.0, 1.5, 6.0], start=1):
        door.emulator.touch(touch(Person.random(number)))
        held = door.wait(hold_s)
        door.emulator.lift()
        seen = held + door.wait(3.0)
        assert {presentation.number for presentation in seen} == {number} and seen[-1].lifted


def test_a_plate_is_not_cool_straight_after_a_hand(door, touch):
    door.capture(touch(OWNER))
    door.wait(3.0)
    assert not door.watch.cool
    door.emulator.touch(touch(OWNER))
    assert not door.wait(3.0)[-1].cool


def test_the_owner_is_let_in_before_the_hand_is_complete(door, attempt, touch):
    results = [(attempt(touch(OWNER)), door.rest())[0] for _ in range(5)]
    assert sum(map(accepted, results)) >= 4
    assert min(seconds for _, seconds in results) < (
        3 if door.emulator.simulated.settings == PAPER_PLATE else 1
    )


def test_the_owners_heat_serves_neither_a_stranger_nor_an_empty_plate(door, attempt, touch):
    for follower in touch(STRANGER), None:
        attempt(touch(OWNER))
        door.wait(3.0)
        assert not accepted(attempt(follower))
        door.rest()


def test_a_warm_cast_of_the_owner_matches_and_is_refused(attempt):
    rng = np.random.default_rng(0)
    decision, _ = attempt(FAKES["water-glove"](OWNER, Visit.random(rng, restlessness=0.3), rng))
    assert (decision.outcome, decision.liveness) == ("reject", "failed")
    assert decision.score > 23


@pytest.mark.parametrize("door", [PAPER_PLATE], indirect=True)
def test_drift_of_the_room_and_the_sensors_is_followed_while_idle(door, attempt, touch):
    plate = door.emulator.simulated
    drift_c = np.random.default_rng(0).normal(POSITIONS_MM[:, 1] / 200, 0.4)
    for _ in range(20):
        plate.offsets_c += drift_c / 20
        plate.room_c -= 0.2
        assert door.wait(30.0) == []
    door.wait(200.0)
    assert sum(accepted((attempt(touch(OWNER)), door.rest())[0]) for _ in range(3)) >= 2
