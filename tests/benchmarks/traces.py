"""The field kit's error rates and speed. Every print is simulated."""

import subprocess
import sys
import tempfile
import time

import numpy as np
from harness import main

from heatprint.camera.surfaces import SURFACES
from heatprint.captures import Unsuitable
from heatprint.gallery import Gallery
from heatprint.methods import BEST, method_named
from heatprint.simulation.camera import live, trace
from heatprint.simulation.hands import Person, Visit
from heatprint_edge.kit.fading import Age, age_of

FIRST_SEED = 1_000_000  # nothing was tuned on people from here up
METHOD = method_named(BEST["camera"])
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


def enrolled(people, rng):
    """Three stills of each bare, live hand."""
    references = {}
    for seed in range(FIRST_SEED, FIRST_SEED + people):
        stills = (live(Person.random(seed), Visit.random(rng, pegged=False), rng) for _ in range(3))
        found = [each for each in map(METHOD.extract, stills) if not isinstance(each, Unsuitable)]
        references |= {str(seed): found} if found else {}
    return Gallery.from_references(METHOD, references)


def search(gallery, seed, conditions, rng, frames):
    """One print against the gallery, and against the gallery as it would be without its owner."""
    footage = trace(
        Person.random(seed), Visit.random(rng, pegged=False), rng, frames=frames, **conditions
    )
    probe = METHOD.extract(footage)
    ranked = [] if isinstance(probe, Unsuitable) else gallery.rank(probe, 2)
    strangers = [score.points for person, score in ranked if person != str(seed)]
    needed = gallery.needed_score
    first = bool(ranked) and ranked[0][0] == str(seed)
    age = age_of(footage, conditions["surface"]) if ranked else None
    return {
        "unsuitable": not ranked,
        "rank_1": first,
        "right_candidate": first and ranked[0][1].points >= needed,
        "false_candidate": bool(ranked) and strangers[0] >= needed,
        "age_given": isinstance(age, Age),
        "age_missed": isinstance(age, Age) and not age.low_s <= conditions["age_s"] <= age.high_s,
    }


def percentages(searches):
    """Each is a share of all prints, the unsuitable ones included."""
    return {f"{key}_pct": 100 * np.mean([each[key] for each in searches]) for key in searches[0]}


def seconds_to_first_frame():
    """From the command's start, including the time that the simulator takes to make a scene."""
    with tempfile.TemporaryDirectory() as case:
        command = [sys.executable, "-m", "heatprint", "kit", "capture", case, "--source=simulated"]
        started_s = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as kit:
            assert kit.stderr.readline() == b"Recording.\n"
            taken_s = time.perf_counter() - started_s
            kit.terminate()
            kit.communicate()
    return taken_s


def measure(quick):
    """The field kit on simulated prints: on plastic, 15 s old, bare and whole, unless stated."""
    people, prints, frames = (20, 10, 9) if quick else (100, 100, 18)
    rng = np.random.default_rng(FIRST_SEED)
    gallery = enrolled(people, rng)
    figures = {"people": len(gallery), "prints_a_condition": prints, "frames_a_print": frames}
    for name, conditions in CONDITIONS.items():
        seeds = range(FIRST_SEED, FIRST_SEED + prints)
        searches = [search(gallery, seed, USUAL | conditions, rng, frames) for seed in seeds]
        figures[name] = percentages(searches)
    return figures | {"first_frame_s": seconds_to_first_frame()}


if __name__ == "__main__":
    main(measure)
