"""The movement of the fingers, and the timing of the cues."""

import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace

from heatprint.camera.challenge import Challenge, cue_margin
from heatprint.camera.liveness import signs_of_life
from heatprint.camera.movement import find_movement
from heatprint.camera.skin import failed_skin_checks, unfit_to_enroll
from heatprint.methods import BEST, method_named
from heatprint.readers import read_capture
from heatprint.recognition.attempt import judge
from heatprint.recognition.captures import CueRecord, Footage, Unsuitable
from heatprint.recognition.model import Model
from heatprint.recognition.sensor import extract_reference, sensor_for
from heatprint.simulation.camera import SimulatedCamera, live_scene, trace
from heatprint.simulation.camera_fakes import FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.moving_hands import Performer, closing_hand
from tests.edge.camera_doorway import timed_film, timed_person

METHOD = method_named(BEST["camera"])
FINGERS = np.arange(5) > 0


def filmed(make, person=0, seed=0):
    rng = np.random.default_rng(seed)
    return make(Person.random(person), Visit.random(rng, pegged=False), rng).film(1.2, [0.1])


def closing(curl):
    return lambda person, visit, rng: Performer(closing_hand(person, visit, rng, curl), rng)


def liveness(footage):
    return signs_of_life(find_movement(footage), footage.cues).liveness


@pytest.fixture(scope="module")
def fist():
    return filmed(closing(1.0))


def test_fingers_may_curl_or_come_together_and_may_close_or_open(fist):
    assert liveness(fist) == liveness(filmed(closing(0.0))) == "passed"
    assert liveness(replace(fist, frames=fist.frames[::-1])) == "passed"


def test_fingers_that_only_curl_pass_by_their_round_tips():
    def seen(curl):
        person = Person.random(3)
        person = dataclasses.replace(person, lengths_mm=person.lengths_mm * (1 - curl * FINGERS))
        rng = np.random.default_rng(3)
        scene = live_scene(person, Visit.random(rng, pegged=False), rng)
        return SimulatedCamera(rng).frame(scene, 0)

    assert liveness(Footage(np.array([*map(seen, (0, 0, 0.2, 0.4))]), True)) == "passed"


def test_a_movement_needs_no_temperatures(fist):
    gains = np.linspace(10, 14, len(fist.frames), dtype="f4")[:, None, None]
    assert liveness(Footage(((fist.frames - 20) * gains).round(), radiometric=False)) == "passed"


def test_a_picture_a_still_film_and_one_odd_frame_are_not_checked(fist):
    for kept in ([0], [0, 1, 2, 3], [0, 1, -1, 2, 3]):
        assert liveness(Footage(fist.frames[kept], radiometric=True)) == "not_checked"


@pytest.mark.parametrize("kind", FAKES)
def test_nothing_rigid_shows_a_movement(kind):
    assert liveness(filmed(FAKES[kind])) == "not_checked"


def test_noise_is_no_movement_in_a_replica_that_hardly_stands_out():
    rng = np.random.default_rng(0)
    scene_c = live_scene(Person.random(0), Visit.random(rng, pegged=False), rng)(0)
    faint_c = 22 + 0.02 * (scene_c - 22)
    assert liveness(SimulatedCamera(rng).film(lambda _: faint_c, 8)) == "not_checked"


def test_real_hands_that_close_pass_and_before_they_do_are_not_checked(samples):
    files = sorted((samples / "thermal-hands").glob("*.png"))
    frames = np.concatenate([read_capture(file).frames for file in files])
    for side in (frames[..., :160], frames[..., 160:]):
        assert liveness(Footage(side, radiometric=False)) == "passed"
    assert liveness(Footage(frames[:5], radiometric=False)) == "not_checked"


def test_the_hand_that_moves_must_be_the_one_that_matches(fist):
    other = filmed(closing(1.0), person=1)
    references = [METHOD.extract(fist)]
    model = Model.fit(METHOD, [references])
    assert judge(model, fist, [model.template(references)]).liveness == "passed"
    spliced = Footage(np.concatenate([fist.frames[:3], other.frames]), True, None, 2.2)
    assert not judge(model, spliced, [model.template(references)]).accepted


def judged(footage, owner):
    references = [METHOD.extract(owner)]
    model = Model.fit(METHOD, [references])
    return judge(model, footage, [model.template(references)])


def test_an_evenly_warm_replica_is_rejected_with_its_score_and_cannot_be_enrolled(fist):
    replica = filmed(FAKES["silicone"])
    for footage in (replica, replace(replica, frames=replica.frames[:1], seconds=None)):
        verdict = judged(footage, fist)
        assert (verdict.reason, verdict.liveness) == ("not_live", "failed")
        assert verdict.score and verdict.liveness_checks["unevenness"] == verdict.liveness_margin
        assert extract_reference(METHOD, footage) == Unsuitable("not_live")


@pytest.mark.parametrize("warmer_c", [-25, 20])
def test_what_is_far_from_a_hands_temperature_fails_though_it_moves(fist, warmer_c):
    verdict = judged(replace(fist, frames=fist.frames + warmer_c), fist)
    assert verdict.liveness == "failed"
    assert verdict.liveness_checks["temperature"] < 0 < verdict.liveness_checks["movement"]


def test_a_cut_out_that_cools_fails(fist):
    seconds = np.arange(9, dtype="f4") / 9
    frames = 22 + (fist.frames[0] - 22) * np.exp(-seconds / 6)[:, None, None]
    assert failed_skin_checks(Footage(frames, True, seconds)) == ["cooling"]


def test_a_frozen_or_looped_film_fails_but_may_be_enrolled_and_a_shutters_pause_is_no_fault(fist):
    for kept in ([0] * 6, [0, 1, 2] * 2):
        footage = Footage(fist.frames[kept], True, None, 2.2)
        assert failed_skin_checks(footage) == ["frozen"]
        assert not unfit_to_enroll(footage)
    assert failed_skin_checks(Footage(fist.frames[[0, 1, 1, 1, 2]], True)) == []


def test_a_film_of_a_print_fails_but_may_be_enrolled():
    rng = np.random.default_rng(0)
    left = trace(Person.random(0), Visit.random(rng, pegged=False), rng, frames=9)
    assert "cooling" in failed_skin_checks(left)
    assert not unfit_to_enroll(left)


def test_a_picture_on_a_warm_pad_fails(fist):
    frames = 32 + (fist.frames[:4] - 22) / 4
    frames[..., :20] = frames[..., -20:] = 22
    assert "warm_sheet" in failed_skin_checks(Footage(frames, True))


def test_unknown_and_dead_pixels_hide_no_movement(fist):
    chance = np.random.default_rng(0).random(fist.frames.shape[1:])
    frames = np.where(chance < 0.03, np.nan, np.where(chance > 0.99, 0, fist.frames))
    verdict = judged(replace(fist, frames=frames), fist)
    assert (verdict.accepted, verdict.liveness) == (True, "passed")


def test_a_still_owner_a_hand_beyond_the_cameras_range_and_a_cold_print_are_not_fakes(fist):
    still, rng = fist.frames[:2], np.random.default_rng(0)
    left = trace(Person.random(0), Visit.random(rng, pegged=False), rng)
    for frames in (still, np.minimum(still, 28), left.frames - 20):
        assert judged(Footage(frames, True, None, 2.2), fist).score
        assert failed_skin_checks(Footage(frames, radiometric=True)) == []
    assert judged(Footage(still, True, None, 2.2), fist).liveness == "not_checked"


def test_real_hands_are_skin_however_cold(samples):
    assert failed_skin_checks(read_capture(samples / "files" / "flir_hand.csq")) == []
    for number in (1, 3, 25, 39):
        grey = read_capture(samples / "cold-hand" / f"{number:02}.tif").frames[:, :-5]
        assert failed_skin_checks(Footage(18.4 + 16 * grey / 255, True), moved=True) == []


def test_a_scale_that_is_not_a_length_never_reaches_the_kernels(fist):
    for scale in (np.nan, np.inf, -1.0):
        assert not sensor_for("camera").well_formed(replace(fist, mm_per_pixel=scale))


def test_the_checks_are_named_and_the_weakest_decides(fist):
    signs = signs_of_life(find_movement(fist), CueRecord((0.5, -0.3), seen_before=False))
    assert signs.checks["movement"] > 0 > signs.checks["on_cue"] == signs.margin
    assert signs.liveness == "failed"


def test_people_keep_time_and_films_of_them_seldom_do():
    rng = np.random.default_rng(0)
    passed, films = zip(*(timed_person(rng, n % 3 == 0) for n in range(300)), strict=True)
    assert np.mean(passed) > 0.97
    assert np.mean([timed_film(rng, moves_s) for moves_s in films]) < 0.05


def test_holding_frames_back_does_not_choose_the_moment_of_a_cue():
    challenge = Challenge(0.0, lambda: 0.2)
    challenge.step(2.0, frame_s=2.0)
    challenge.respond(2.5, closed=True, now_s=2.5)
    assert challenge.delays_s[0] > 2


def test_somebody_who_is_slow_but_steady_only_needs_more_cues():
    assert cue_margin([0.9] * 2) < 0 < cue_margin([0.9] * 6)
