"""Whole attempts at a camera door: a card, the camera's bytes, the cues and the decision."""

import numpy as np
import pytest

from heatprint.camera.replays import SeenPoses
from heatprint.camera.watch import CameraWatch
from heatprint.methods import BEST, method_named
from heatprint.recognition.model import Model
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.simulation.camera import LEPTON
from heatprint.simulation.camera_fakes import FAKES
from heatprint.simulation.hands import Person
from heatprint.simulation.moving_hands import owner
from heatprint.wire import video
from heatprint.wire.door_board import Prompt
from heatprint_edge.door.clock import Now
from heatprint_edge.door.entrance import Admit
from heatprint_edge.store.seen_poses import SeenPosesFile
from tests.edge.camera_doorway import Playback, arrival
from tests.edge.doorway import claimed_entrance

METHOD = method_named(BEST["camera"])
OWNER, STRANGER = Person.random(1), Person.random(2)
ROOM_C = 22.0


def held(make, person, seed):
    rng = np.random.default_rng(seed)
    return make(person, arrival(rng, ROOM_C), rng)


@pytest.fixture(scope="module")
def attempt():
    """What the entrance first does after the owner's card, and the frames that led to it."""
    references = [METHOD.extract(held(owner, OWNER, seed).film(0.3)) for seed in range(3)]
    model = Model.fit(METHOD, [references])

    def attempt(shown, seen=None, cue_seed=0):
        entrance, frames = claimed_entrance(model, model.template(references), 0.0), []
        watch = CameraWatch(LEPTON.mm_per_pixel, seen, np.random.default_rng(cue_seed).random)
        watch.step(np.full((LEPTON.rows, LEPTON.columns), ROOM_C), -1.0)
        for at_s in np.arange(0, 20, LEPTON.frame_s).tolist():
            frames.append(shown.frame(at_s, entrance.prompt == Prompt.CLOSE_HAND))
            frame_c = video.decode(video.encode(frames[-1]))
            presentation = watch.step(frame_c, at_s, entrance.attends_hand)
            if presentation and (effects := entrance.hand(presentation, Now(at_s, None))):
                return effects[0], frames
        raise AssertionError("no decision")

    return attempt


def test_the_owner_follows_the_lamp_and_is_admitted(attempt):
    admit, _ = attempt(held(owner, OWNER, 10))
    assert isinstance(admit, Admit)
    assert (admit.decision.person, admit.decision.liveness) == ("owner", "passed")
    assert admit.decision.score >= DEFAULT_THRESHOLD


def test_a_stranger_with_the_owners_card_does_not_match(attempt):
    decision, _ = attempt(held(owner, STRANGER, 10))
    assert (decision.outcome, decision.reason) == ("reject", "no_match")


def test_a_perfect_replica_matches_but_is_never_admitted(attempt):
    decision, _ = attempt(held(FAKES["heated-replica"], OWNER, 10))
    assert (decision.reason, decision.liveness) == ("not_live", "not_checked")
    assert decision.score >= DEFAULT_THRESHOLD


def test_a_film_is_refused_after_a_restart_even_if_the_cues_fall_just_as_they_did(
    attempt, tmp_path
):
    stored = SeenPosesFile(tmp_path)
    _, frames = attempt(held(owner, OWNER, 11), stored.seen)
    stored.save()
    with (tmp_path / "seen-poses").open("r+b") as file:
        file.write(b"a damaged block")
    film = Playback(frames, np.random.default_rng(0), noise_c=0.1)
    assert isinstance(attempt(film, SeenPoses())[0], Admit)
    decision, _ = attempt(film, SeenPosesFile(tmp_path).seen)
    assert (decision.reason, decision.liveness) == ("not_live", "failed")
    assert attempt(film, SeenPoses(), cue_seed=4)[0].liveness == "failed"


def test_no_pose_is_lost_between_the_small_file_and_the_large_one(tmp_path):
    poses = np.random.default_rng(0).integers(0, 255, (600, SeenPoses().poses.shape[1]), np.uint8)
    for run in np.split(poses, [1, 200, 251, 400]):
        stored = SeenPosesFile(tmp_path)
        for presentation in np.array_split(run, 3):
            for pose in presentation:
                stored.seen.add(pose)
            stored.save()
    assert np.array_equal(SeenPosesFile(tmp_path).seen.poses, poses)


def test_a_damaged_file_of_poses_is_reported_and_replaced(tmp_path, caplog):
    (tmp_path / "seen-poses").write_bytes(b"damaged")
    assert len(SeenPosesFile(tmp_path).seen.poses) == 0
    assert "earlier presentations are forgotten" in caplog.text
