"""When a refreshed template counts, and which entries may refresh one."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from heatprint.methods import method_named
from heatprint.recognition import refresh
from heatprint.recognition.attempt import Attempt, Probe, refreshing_points, sure_points
from heatprint.recognition.captures import Presentation, Recording
from heatprint.recognition.model import Model
from heatprint.simulation import plate
from heatprint.simulation.board import Board
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.study import Cohort
from heatprint.support.packing import pack, unpack

METHOD, COHORT = method_named("rise"), Cohort("plate", restlessness=0.3)


def features(person, visits):
    return [METHOD.extract(COHORT.capture(person, visit)) for visit in visits]


@pytest.fixture(scope="module")
def model():
    return Model.fit(METHOD, [features(0, range(3))])


def with_refreshed(model, enrolled, person):
    refreshed = model.template(features(person, range(3))).body
    return msgspec.structs.replace(enrolled, refreshed=refreshed)


def test_even_a_wholly_poisoned_template_adds_nothing_and_cannot_be_chained(model):
    enrolled = model.template(features(0, range(3)))
    poisoned = with_refreshed(model, enrolled, 1)
    owner, impostor = (Probe(model, COHORT.capture(person, 5)) for person in (0, 1))
    for probe in owner, impostor:
        assert probe.verdict({"": [poisoned]}) == probe.verdict({"": [enrolled]})
    assert refreshing_points(impostor, poisoned) is None
    assert refreshing_points(owner, poisoned) >= refresh.SURE_POINTS


def test_a_hand_of_the_same_shape_with_other_skin_is_vetoed(model):
    owner, rng = Person.random(0), np.random.default_rng(0)
    vessels = replace(owner.vessels, phases=owner.vessels.phases + np.pi)
    touches = [
        plate.record(plate.hand(replace(owner, vessels=vessels), Visit.random(rng, True, 0.3)), rng)
        for _ in range(3)
    ]
    theirs = model.template([METHOD.extract(touch) for touch in touches[1:]])
    enrolled, probe = model.template(features(0, range(3))), Probe(model, touches[0], threshold=20)
    assert probe.verdict({"": [theirs]}).accepted
    assert probe.verdict({"": [enrolled]}).score.points > 20
    poisoned = msgspec.structs.replace(enrolled, refreshed=theirs.body)
    assert not probe.verdict({"": [poisoned]}).accepted


def test_a_near_miss_that_the_refreshed_template_is_sure_of_gets_in(model):
    rng = np.random.default_rng(0)
    thicker = replace(person := Person.random(0), radii_mm=1.2 * person.radii_mm)
    first, second = (
        plate.record(plate.hand(thicker, Visit.random(rng, True, 0.3)), rng) for _ in range(2)
    )
    template = refresh.template_of(model, features(0, range(3)), [METHOD.extract(first)])
    points = model.scores(METHOD.extract(second), [template])[0].points

    def accepted(template, threshold):
        return Probe(model, second, threshold).verdict({"": [template]}).accepted

    assert not accepted(refresh.as_enrolled(template), points + 1)
    assert accepted(template, points + 1)
    assert not accepted(template, points + refresh.NEAR_POINTS + 1)


def test_a_short_touch_refreshes_nothing(model):
    whole, template = COHORT.capture(0, 5), model.template(features(0, range(3)))
    short = Probe(model, Recording(whole.celsius[:1], whole.seconds[:1]))
    assert model.scores(short.features, [template])[0].points > refresh.SURE_POINTS
    assert sure_points(short, template) is None


@pytest.mark.parametrize(("refreshes", "accepted_at"), [(False, 1), (True, 2)])
def test_a_doubted_hand_is_kept_for_a_whole_touch_to_refresh_from(model, refreshes, accepted_at):
    whole, template = COHORT.capture(0, 5), model.template(features(0, range(3)))
    doubted = Recording(whole.celsius[:1], whole.seconds[:1])  # it cannot show any warming
    attempt = Attempt(model, {"": [template]}, 30.0, refreshes)
    looks = (
        attempt.look(Presentation(0, capture, 0.0, stage == 3, False, stage))
        for stage, capture in enumerate([doubted, whole, whole], start=1)
    )
    look, verdict = next((look, verdict) for look, verdict in enumerate(looks) if verdict)
    assert look == accepted_at and verdict.accepted


def test_a_whole_touch_of_a_board_may_refresh_though_it_was_read_before():
    rng = np.random.default_rng(0)
    board = plate.PlateSettings(board=Board(), sensor_s=0.00024, scan_s=0.25)
    touch = plate.record(plate.hand(Person.random(0), Visit.random(rng)), rng, 24, board, 1.5)
    assert METHOD.can_refresh(METHOD.extract(touch))


def test_a_reader_that_knows_no_refresh_gets_the_enrolled_template(model):
    class Earlier(msgspec.Struct, array_like=True):
        model_hash: str
        body: bytes

    references = features(0, range(3))
    template = refresh.template_of(model, references, features(0, [3]))
    assert template.refreshed
    assert unpack(pack(template), Earlier).body == model.template(references).body
