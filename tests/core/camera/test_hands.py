"""Finding hands: in real samples, and in simulated scenes whose answer is known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heatprint.camera.anatomy import PALM_CENTRE_MM, PALM_RADIUS_MM
from heatprint.camera.hands import find_hands, hand_at, largest_hand
from heatprint.camera.sensor import CameraSensor
from heatprint.camera.stack import noise_of, stack
from heatprint.readers import read_capture
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.simulation import camera
from heatprint.simulation.hands import Person, Visit
from tests.core.reposing import outlines, picture

PERSON = Person.random(1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def visit(rng):
    return replace(Visit.random(rng, pegged=False), turn_deg=90.0)


@pytest.fixture
def image(visit, rng):
    return camera.live(PERSON, visit, rng).frames[0]


def palm_centre(hand):
    return hand.to_scene(np.array(PALM_CENTRE_MM))


def only_hand(image):
    (hand,) = find_hands(picture(image))
    return hand


def test_five_fingers_and_the_side_are_found_on_real_outlines(samples):
    found = [find_hands(picture(image)) for image in outlines(samples)]
    whole = [[(len(hand.fingers), hand.side) for hand in hands] == [(5, "left")] for hands in found]
    assert np.mean(whole) >= 0.97


def test_slender_fingers_are_not_taken_for_a_smaller_hand_that_lacks_one(samples):
    pared = [255 * (cv2.GaussianBlur(image, (0, 0), 1.6) > 205) for image in outlines(samples)[:26]]
    assert [len(only_hand(image).fingers) for image in pared] == [5] * 26


@pytest.mark.parametrize("name", ["01", "05", "09", "13", "17"])
def test_both_open_hands_are_found_among_real_sleeves_and_legs(samples, name):
    hands = find_hands(read_capture(samples / "thermal-hands" / f"{name}.png"))
    hands.sort(key=lambda hand: palm_centre(hand).real)
    assert [(hand.side, len(hand.fingers)) for hand in hands] == [("left", 5), ("right", 5)]


def test_a_real_hand_is_found_all_through_its_rewarming(samples):
    for path in sorted((samples / "cold-hand").glob("*.tif")):
        (hand,) = find_hands(read_capture(path))
        assert (hand.side, len(hand.fingers), hand.is_print) == ("left", 5, False), path.name


@pytest.mark.parametrize(
    "name",
    [
        "reported/false_hand_cables.jpg",
        "reported/arctic_palette.png",
        "files/flir_sc660_bird.jpg",
        "files/flir_zenmuse_xtr.jpg",
        "files/unit_typical.bmp",
    ],
)
def test_real_scenes_without_a_hand_hold_none(samples, name):
    assert not find_hands(read_capture(samples / name))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("thermal-hands/29.png", "no_fingers"),
        ("thermal-hands/32.png", "no_fingers"),
        ("thermal-small/open-0.jpg", "too_small"),
        ("files/flir_titled_cropped.csv", "no_fingers"),
    ],
)
def test_real_fists_coarse_frames_and_furniture_are_unsuitable(samples, name, reason):
    assert largest_hand(read_capture(samples / name)) == Unsuitable(reason)


@pytest.mark.parametrize("shape", [(1, 500), (500, 1), (5, 19_200)])
def test_a_strip_such_as_a_log_of_flattened_frames_holds_no_hand(shape):
    strip = np.random.default_rng(0).uniform(20, 35, (1, *shape)).astype(np.float32)
    assert largest_hand(Footage(strip, radiometric=True)) == Unsuitable("no_hand")


def test_an_empty_scene_and_a_print_on_foil_hold_no_hand(visit, rng):
    empty = camera.SimulatedCamera(rng).film(camera.empty_scene(22.0, rng))
    assert largest_hand(empty) == Unsuitable("no_hand")
    assert largest_hand(camera.trace(PERSON, visit, rng, "foil")) == Unsuitable("no_hand")


@pytest.mark.parametrize("zoom", [0.72, 3, 12])
def test_a_hand_is_measured_alike_at_any_size(image, zoom):
    hand = only_hand(cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
    tip = (np.array(only_hand(image).fingers["middle"]) + 0.5) * zoom - 0.5
    assert hand.fingers["middle"] == pytest.approx(tip, abs=0.5 * zoom)


def test_a_mirror_image_is_the_other_hand(image):
    assert (only_hand(image).side, only_hand(image[::-1]).side) == ("right", "left")


def test_a_black_hot_picture_is_read_too(image):
    for name, tip in only_hand(image).fingers.items():
        assert only_hand(-image).fingers[name] == pytest.approx(tip, abs=0.1)


def test_cold_fingertips_are_kept(image):
    warm, room_c = only_hand(image), np.median(image)
    rows, columns = np.indices(image.shape)
    reach = abs(columns + 1j * rows - palm_centre(warm)) / (PALM_RADIUS_MM * warm.px_per_mm)
    cold = only_hand(room_c + (image - room_c) * np.interp(reach, [1.2, 3], [1, 0.15]))
    for name, tip in warm.fingers.items():
        assert cold.fingers[name] == pytest.approx(tip, abs=1.0)


def test_a_hand_that_is_both_warmer_and_colder_than_its_halo_is_found(image):
    warm, room_c = only_hand(image), np.median(image)
    rows, columns = np.indices(image.shape)
    reach = abs(columns + 1j * rows - palm_centre(warm)) / (PALM_RADIUS_MM * warm.px_per_mm)
    rise_c = (image - room_c) * np.interp(reach, [0.8, 1.8], [0.3, -0.3])
    scene = room_c + rise_c + 0.6 * cv2.GaussianBlur(rise_c, (0, 0), 6)
    scene[-4:] = 0  # a black strip
    mixed = only_hand(scene + np.random.default_rng(0).normal(0, 0.04, image.shape))
    for name, tip in warm.fingers.items():
        assert mixed.fingers[name] == pytest.approx(tip, abs=1.0)


def test_two_hands_with_their_thumbs_touching_are_found_under_lettering(image):
    thumb_row = round(only_hand(image).fingers["thumb"][1])
    pair = np.vstack([image[thumb_row:][::-1], image[thumb_row:]])
    ink = cv2.putText(np.zeros(pair.shape, np.uint8), "Max 34.1", (40, 70), 0, 0.4, 1)
    hands = find_hands(picture(np.where(ink, 40, pair)))
    assert sorted((hand.side, len(hand.fingers)) for hand in hands) == [("left", 5), ("right", 5)]


def test_fingers_that_are_pressed_together_are_told_apart(visit, rng):
    closed = replace(visit, digits_deg=np.array([-45.0, 1.0, 0.0, -1.0, -2.0]))
    assert len(only_hand(camera.live(PERSON, closed, rng).frames[0]).fingers) == 5


def test_a_hand_is_followed_from_where_it_just_lay(image):
    before = only_hand(image)
    after = hand_at(np.roll(image, 4, axis=1), before.frame)
    assert after.frame.origin == pytest.approx(before.frame.origin + 4, abs=0.3)
    assert hand_at(np.full_like(image, 22), before.frame) is None


def test_a_print_is_told_from_a_hand(image, visit, rng):
    assert only_hand(camera.trace(PERSON, visit, rng).frames[0]).is_print
    assert not only_hand(image).is_print


def test_the_hand_that_warms_a_door_up_is_found():
    assert len(largest_hand(CameraSensor().warm_up_capture()).fingers) == 5


@pytest.mark.parametrize("reading_c", [np.nan, -273.15, 1e30])
def test_dead_pixels_do_not_move_the_hand(image, reading_c):
    clean = only_hand(image)
    image[::17, ::13] = reading_c
    for name, tip in only_hand(image).fingers.items():
        assert tip == pytest.approx(clean.fingers[name], abs=0.3)


def test_a_hotter_object_does_not_hide_the_hand(image):
    image[:25, -25:] = 80
    assert len(only_hand(image).fingers) == 5


def test_a_print_in_pieces_is_joined(visit, rng):
    light = camera.trace(PERSON, replace(visit, pressure=0.6), rng, age_s=1).frames[0]
    warm = (light > (light.max() + np.median(light)) / 2).astype(np.uint8)
    assert cv2.connectedComponents(warm)[0] > 5
    assert len(only_hand(light).fingers) == 5


def test_half_a_print_is_found_on_a_plain_surface():
    rng = np.random.default_rng(1)
    halves = [camera.trace(PERSON, Visit.random(rng, False), rng, visible=0.5) for _ in range(8)]
    assert sum(hand.is_print for half in halves for hand in find_hands(half)) >= 4


def test_the_larger_of_two_hands_is_taken(image):
    smaller = cv2.resize(image, None, fx=0.85, fy=0.85, interpolation=cv2.INTER_AREA)
    smaller = cv2.copyMakeBorder(smaller, 0, 18, 0, 24, cv2.BORDER_REPLICATE)
    for pair, row in ((image, smaller), 0), ((smaller, image), 1):
        assert palm_centre(largest_hand(picture(np.vstack(pair)))).imag // len(image) == row


def test_stacking_undoes_shake_and_leaves_out_other_scenes(visit, rng):
    handheld = camera.CameraSettings(shake_px=1.0, pattern_c=0)
    frames = camera.trace(PERSON, visit, rng, age_s=20, frames=16, settings=handheld).frames
    frames[3] = frames[3, ::-1].copy()
    stacked = stack(Footage(frames, radiometric=True))
    assert noise_of(stacked) < noise_of(frames[0]) / 3
    assert only_hand(stacked).blur_mm < 1.05 * only_hand(frames[0]).blur_mm


def test_each_stage_is_offered_to_a_recorder(image):
    stages = []
    find_hands(picture(image), stages.append)
    assert [stage.name for stage in stages] == ["scene", "warmth", "outline", "fingers"]
    assert list(stages[-1].marks) == ["thumb", "index", "middle", "ring", "little"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(
    shape=st.tuples(st.integers(1, 3), st.integers(1, 70), st.integers(1, 70)),
    spread=st.sampled_from([0, 1, 1e4]),
    unknown=st.sampled_from([0, 0.2, 1]),
)
def test_noise_of_any_shape_is_unsuitable(shape, spread, unknown):
    rng = np.random.default_rng(shape)
    frames = np.where(rng.random(shape) < unknown, np.nan, rng.normal(20, spread, shape))
    assert isinstance(largest_hand(Footage(frames.astype(np.float32), False)), Unsuitable)
