"""What `explain` says and draws for hands whose fault is known."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from heatprint import Gallery
from heatprint.cli import main
from heatprint.explanation import explain
from heatprint.plate.geometry import POSITIONS_MM
from heatprint.readers import read_capture
from heatprint.readers.recordings import save_capture
from heatprint.recognition.advice import CAUSES, refusal_sentences
from heatprint.recognition.captures import CueRecord, Footage
from heatprint.simulation import camera, plate
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.study import Cohort

PLATE, CAMERA = Cohort("plate"), Cohort("live")


def enrolled(cohort, method=None):
    gallery = Gallery(method)
    gallery.enroll("ada", [cohort.capture(0, visit) for visit in range(3)])
    return gallery


@pytest.fixture(scope="module")
def on_plate():
    return enrolled(PLATE)


@pytest.fixture(scope="module")
def at_camera():
    return enrolled(CAMERA)


def words(gallery, capture):
    verdict, sentences, png = explain(gallery.model, capture, [gallery.template_of("ada")])
    assert verdict.reason == gallery.verify("ada", capture).reason
    assert cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR).std() > 10
    return " ".join(sentences)


def touch(lifted=False, **changes):
    rng = np.random.default_rng(1)
    hand = plate.hand(Person.random(0), replace(Visit.random(rng), **changes))
    hand.contact[lifted & (POSITIONS_MM[:, 0] > 72) & (POSITIONS_MM[:, 1] < 70)] = 0
    return plate.record(hand, rng, 2)


def test_an_owner_gets_no_advice(on_plate):
    assert words(on_plate, touch()).endswith("is needed. It passed the liveness check.")


def test_lifted_fingers_are_named(on_plate):
    said = words(on_plate, touch(lifted=True))
    assert "at the finger" in said
    assert CAUSES["not_flat"] in said


def test_a_hand_off_the_pegs_is_told_so(on_plate):
    assert CAUSES["off_the_pegs"] in words(on_plate, touch(shift_mm=np.array([9.0, 12.0])))


def test_a_cast_names_the_check_that_stopped_it(on_plate):
    assert "The mottling check refused it" in words(on_plate, PLATE.attack(0, "silicone"))


def test_a_camera_names_the_finger_that_differs(at_camera):
    rng, ada = np.random.default_rng(2), Person.random(0)
    longer = replace(ada, lengths_mm=ada.lengths_mm + np.array([0, 0, 0, 9, 0]))
    footage = camera.live(longer, Visit.random(rng, pegged=False), rng)
    sentences = explain(at_camera.model, footage, [at_camera.template_of("ada")], 99).sentences
    assert "at the ring finger (longer)" in sentences[1]


def test_the_other_hand_and_no_hand_are_explained(at_camera):
    frames = CAMERA.capture(0, 4).frames
    assert CAUSES["other_hand"] in words(at_camera, Footage(frames[..., ::-1].copy(), True))
    assert words(at_camera, Footage(0 * frames, True)) == "Refused. No hand was seen."


def test_a_hand_that_a_door_asked_to_move_and_did_not_is_refused(at_camera):
    frames = CAMERA.capture(0, 4).frames
    assert words(at_camera, Footage(frames, True)).startswith("Accepted. The hand matched")
    said = words(at_camera, Footage(frames, True, cues=CueRecord((), False)))
    assert said.startswith("Refused. The hand matched")
    assert "the fingers did not move" in said and "treat it as an attack" in said


def test_the_title_of_a_picture_says_that_its_hand_is_simulated(at_camera):
    frames, templates = CAMERA.capture(0, 4).frames, [at_camera.template_of("ada")]
    real, simulated = (
        cv2.imdecode(np.frombuffer(explain(at_camera.model, each, templates).png, np.uint8), 1)
        for each in (Footage(frames, True), Footage(frames, True, simulated=True))
    )
    rows = np.flatnonzero((real != simulated).any(axis=(1, 2)))
    assert len(rows) and rows.max() < 50


def test_a_papers_method_is_explained_without_places():
    assert "differed" not in words(enrolled(CAMERA, "hemd"), CAMERA.capture(1, 0))


def test_a_real_hand_near_the_temperature_of_its_table_is_told_to_warm_up(samples):
    gallery = Gallery()
    gallery.enroll("ada", samples / "cold-hand/37.tif", samples / "cold-hand/39.tif")
    assert "Warm" in words(gallery, read_capture(samples / "cold-hand/25.tif"))


def test_a_record_without_its_capture_still_tells_something():
    near = " ".join(refusal_sentences("no_match", 24.3, "passed"))
    assert "1 stranger in 300" in near
    assert "near miss" in near
    assert "right person" in refusal_sentences("no_match", 1.0, "passed")[-1]
    assert refusal_sentences("unknown_card", None, "not_checked") == []


def test_the_command_replaces_only_its_own_picture(on_plate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    on_plate.save("g")
    save_capture(tmp_path / "probe.npz", PLATE.capture(1, 0))
    cv2.imwrite("hand.png", np.zeros((9, 9), np.uint8))
    command = ["explain", "--gallery", "g", "--as", "ada", "--json", "probe.npz"]
    for _ in range(2):
        line = json.loads(CliRunner().invoke(main, command).stdout)
        assert (line["reason"], line["picture"]) == ("no_match", "explanation.png")
    assert "never replaced" in CliRunner().invoke(main, [*command, "--out", "hand.png"]).output
