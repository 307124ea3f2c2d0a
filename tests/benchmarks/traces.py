"""The field kit's error rates and speed. Every print is simulated."""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import msgspec
import numpy as np
from harness import main

from heatprint.camera.parameters import CameraParameters, Stacking
from heatprint.camera.surfaces import SURFACES
from heatprint.gallery import Gallery
from heatprint.methods import BEST, method_named
from heatprint.readers.recordings import save_capture
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.simulation.camera import LEPTON, SimulatedCamera, live, trace, trace_scene
from heatprint.simulation.hands import Person, Visit
from heatprint.support.packing import pack
from heatprint_edge.kit.fading import AgeInterval, age_of

FIRST_SEED = 1_000_000  # nothing was tuned on people from here up
METHOD = method_named(BEST["camera"])
KIT = [sys.executable, "-m", "heatprint", "kit"]
USUAL = {"surface": "plastic", "age_s": 15, "glove": False, "visible": 1.0}
CONDITIONS = {
    **{f"age {age_s} s": {"age_s": age_s} for age_s in (5, 15, 30, 60, 120, 180, 240)},
    **{
        f"{surface}, {age_s} s": {"surface": surface, "age_s": age_s}
        for surface in SURFACES
        for age_s in (15, 60)
        if surface not in ("plastic", "foil")
    },
    **{f"glove, {age_s} s": {"glove": True, "age_s": age_s} for age_s in (15, 60)},
    **{f"{share:.0%} visible": {"visible": share} for share in (0.9, 0.75, 0.5)},
}
FILM_S = 60
WATCHED = ("age 60 s", "age 120 s")


def filmed(kind, seed, rng, **conditions):
    return kind(Person.random(seed), Visit.random(rng, pegged=False), rng, **conditions)


def watched(seed, rng, **conditions):
    """A long recording. Only its ends are ever stacked, so its middle is left out."""
    scene = trace_scene(Person.random(seed), Visit.random(rng, pegged=False), rng, **conditions)
    sensor, end_s = SimulatedCamera(rng), np.arange(Stacking().most_frames) * LEPTON.frame_s
    seconds = np.concatenate([end_s, FILM_S - end_s[::-1]])
    images = np.array([sensor.frame(scene, moment_s) for moment_s in seconds])
    return Footage(images, True, seconds, LEPTON.mm_per_pixel, simulated=True)


def fading_gain(gallery, prints, conditions, rng):
    """The same long recordings against live hands, with their fading used and not."""
    unused = METHOD.with_parameters(CameraParameters(Stacking(least_end_frames=10**6)))
    methods, outcomes = {"unused": unused, "used": METHOD}, {"unused": [], "used": []}
    for seed in range(FIRST_SEED, FIRST_SEED + prints):
        film = watched(seed, rng, **conditions)
        for name, method in methods.items():
            outcomes[name].append(search(gallery, method.extract(film), str(seed)))
    return {f"fading {name}": percentages(each) for name, each in outcomes.items()}


def enrolled(kind, people, rng):
    """Three stills of each bare hand: live, or its print on plastic 5 s after it left."""
    references = {}
    for seed in range(FIRST_SEED, FIRST_SEED + people):
        features = (METHOD.extract(filmed(kind, seed, rng)) for _ in range(3))
        found = [each for each in features if not isinstance(each, Unsuitable)]
        references |= {str(seed): found} if found else {}
    return Gallery.from_references(METHOD, references)


def search(gallery, probe, owner):
    """A false candidate is whoever would be named if the owner were not in the gallery."""
    ranked = [] if isinstance(probe, Unsuitable) else gallery.rank(probe, 2)
    named = [person for person, score in ranked if score.points >= gallery.needed_score]
    return {
        "rank_1": bool(ranked) and ranked[0][0] == owner,
        "right_candidate": named[:1] == [owner],
        "false_candidate": bool(set(named) - {owner}),
    }


def examined(galleries, seed, conditions, rng):
    footage = filmed(trace, seed, rng, **conditions)
    probe = METHOD.extract(footage)
    unsuitable = isinstance(probe, Unsuitable)
    age = None if unsuitable else age_of(footage, conditions["surface"])
    outcomes = {
        "unsuitable": unsuitable,
        "age_given": isinstance(age, AgeInterval),
        "age_missed": isinstance(age, AgeInterval)
        and not age.low_s <= conditions["age_s"] <= age.high_s,
    }
    for name, gallery in galleries.items():
        outcomes |= {f"{name}_{k}": v for k, v in search(gallery, probe, str(seed)).items()}
    return outcomes


def percentages(prints):
    """Each is a share of all prints, the unsuitable ones included."""
    return {f"{key}_pct": float(100 * np.mean([each[key] for each in prints])) for key in prints[0]}


def seconds_to_first_frame():
    """From the command's start, including the time that the simulator takes to make a scene."""
    with tempfile.TemporaryDirectory() as case:
        command = [*KIT, "capture", case, "--source=simulated"]
        started_s = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as kit:
            assert kit.stderr.readline() == b"Recording.\n"
            taken_s = time.perf_counter() - started_s
            kit.terminate()
            kit.communicate()
    return taken_s


def casework(gallery, exhibits, prints, rng):
    """Whole commands, on a gallery that is made large by giving its people many names."""
    people, references = list(gallery.templates), gallery.references()
    copies = {f"copy-{n}": people[n % len(people)] for n in range(prints // 3)}
    large = Gallery._holding(
        msgspec.structs.replace(
            gallery._contents,
            templates={name: gallery.templates[person] for name, person in copies.items()},
            references=msgspec.Raw(pack({name: references[who] for name, who in copies.items()})),
        )
    )
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        large.save(Path("gallery"))
        files = [Path(f"{number}.npz") for number in range(exhibits)]
        for number, file in enumerate(files):
            save_capture(file, filmed(trace, FIRST_SEED + number, rng))
        figures = {"exhibits": exhibits, "prints": prints}
        steps = {"add": files, "examine": ["--gallery=gallery"], "report": [], "check": []}
        for step, words in steps.items():
            started_s = time.perf_counter()
            subprocess.run([*KIT, step, "case", *words], capture_output=True, check=True)
            figures[f"{step}_s"] = time.perf_counter() - started_s
        return figures | {"report_mib": Path("case/report.html").stat().st_size / 2**20}


def measure(quick):
    """The field kit on simulated prints: on plastic, 15 s old, bare and whole, unless stated.

    Each is searched for in a gallery of people's prints, and in one of their live hands.
    """
    people, prints, frames = (20, 5, 9) if quick else (100, 100, 18)
    rng = np.random.default_rng(FIRST_SEED)
    galleries = {"prints": enrolled(trace, people, rng), "hands": enrolled(live, people, rng)}
    figures = {"people": people, "prints_a_condition": prints, "frames_a_print": frames}
    for name, conditions in CONDITIONS.items():
        seeds = range(FIRST_SEED, FIRST_SEED + prints)
        conditions = USUAL | conditions | {"frames": frames}
        figures[name] = percentages([examined(galleries, seed, conditions, rng) for seed in seeds])
    for name in WATCHED[: 1 if quick else None]:
        conditions = USUAL | CONDITIONS[name]
        figures[f"{name}, filmed"] = fading_gain(galleries["hands"], prints, conditions, rng)
    sizes = {"usual": (10, 1000)} if quick else {"usual": (30, 10_000), "ten times": (300, 100_000)}
    for name, size in sizes.items():
        figures[f"casework, {name}"] = casework(galleries["prints"], *size, rng)
    return figures | {"first_frame_s": seconds_to_first_frame()}


if __name__ == "__main__":
    main(measure)
