"""The hand finder and the camera method on the real thermal samples, which are read in place."""

import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from harness import main

sys.path.insert(0, str(Path(__file__).parents[2]))

from heatprint.camera.hands import find_hands
from heatprint.gallery import Gallery
from heatprint.methods import method_named
from heatprint.readers import read_capture
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.simulation import camera
from heatprint.simulation.hands import Person, Visit
from tests.core.reposing import outlines, picture

SAMPLES = Path(os.environ.get("HEATPRINT_SAMPLES", Path(__file__).parents[3] / "shared/samples"))
POSED = method_named("posed-hemd")
OTHER_PEOPLE = 27
# Frames of the 20 to enroll from: spread over the rewarming, and all from its start or its end.
ENROLLED = {"spread": [(0, 9, 18), (1, 10, 19), (2, 8, 17)], "alike": [(0, 1, 2), (17, 18, 19)]}
WITHOUT_A_HAND = [
    *("files/flir_ax8.jpg", "files/flir_hummingbird.seq", "files/flir_one.jpg"),
    *("files/flir_sc660_bird.jpg", "files/flir_t420.fff", "files/flir_titled_cropped.csv"),
    *("files/flir_zenmuse_xtr.jpg", "files/flirpy_radiometric16.tiff", "files/optris_pi450.csv"),
    *("files/unit_typical.bmp", "reported/false_hand_cables.jpg", "reported/arctic_palette.png"),
]


def first_frames(paths):
    captures = (read_capture(SAMPLES / path) for path in paths)
    return [Footage(capture.frames[:1], capture.radiometric) for capture in captures]


def simulated_hand(person, rng):
    return camera.live(Person.random(person), Visit.random(rng, False), rng)


def identified(frames, others, enrollments):
    """The hand is enrolled among the others, and each remaining frame is a probe."""
    shapes, first, passed = list(map(POSED.extract, frames)), [], []
    for enrolled in enrollments:
        gallery = Gallery.from_references(POSED, others | {"own": [shapes[i] for i in enrolled]})
        for probe in (shape for i, shape in enumerate(shapes) if i not in enrolled):
            usable = not isinstance(probe, Unsuitable)
            first.append(usable and gallery.rank(probe, 1)[0][0] == "own")
            scores = gallery.model.scores(probe, [gallery.templates["own"]]) if usable else []
            passed.append(any(score.points >= DEFAULT_THRESHOLD for score in scores))
    return {"tries": len(first), "rank_1": float(np.mean(first)), "pass": float(np.mean(passed))}


def cpu_ms(frames):
    """The least of three runs for each frame, since other work only ever adds to it."""

    def once(footage):
        start_s = time.process_time()
        POSED.extract(footage)
        return 1000 * (time.process_time() - start_s)

    times_ms = [min(once(footage) for _ in range(3)) for footage in frames]
    return {"median": float(np.median(times_ms)), "slowest": max(times_ms)}


def measure(quick):
    """Finding and matching real thermal hands. There is one size, so `--quick` changes nothing."""
    if not SAMPLES.is_dir():
        return {"not measured": "set HEATPRINT_SAMPLES"}
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    cold = first_frames(sorted(SAMPLES.glob("cold-hand/*.tif")))
    pairs = first_frames(f"thermal-hands/{number:02}.png" for number in (1, 5, 9, 13, 17))
    empty = first_frames(WITHOUT_A_HAND)
    clean = [simulated_hand(i, rng) for i in range(5)]
    silhouettes = outlines(SAMPLES)[-OTHER_PEOPLE:]
    others = {str(i): [POSED.extract(picture(image))] for i, image in enumerate(silhouettes)}
    simulated = {
        str(i): [POSED.extract(simulated_hand(i, rng)) for _ in range(3)]
        for i in range(OTHER_PEOPLE)
    }
    return {
        "sizes": {"cold frames": len(cold), "two-hand frames": len(pairs), "scenes": len(empty)},
        **{
            f"cold hand among {who}, {name} references": identified(cold, people, enrollments)
            for who, people in {"outlines": others, "simulated people": simulated}.items()
            for name, enrollments in ENROLLED.items()
        },
        "frames with both hands found": sum(len(find_hands(each)) == 2 for each in pairs),
        "scenes with a false hand": sum(bool(find_hands(each)) for each in empty),
        "CPU ms, clean simulated image": cpu_ms(clean),
        "CPU ms, cold hand": cpu_ms(cold),
        "CPU ms, two hands": cpu_ms(pairs),
        "CPU ms, no hand, 640 wide": cpu_ms([e for e in empty if e.frames.shape[2] == 640]),
    }


if __name__ == "__main__":
    main(measure)
