"""The camera method: re-posed real outlines, and speed on simulated hands."""

import json
import os
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from click.testing import CliRunner
from harness import main

sys.path.insert(0, str(Path(__file__).parents[2]))

from heatprint.camera.parameters import CameraParameters, Weighing
from heatprint.camera.variation import covariances
from heatprint.cli import main as heatprint
from heatprint.gallery import Gallery
from heatprint.methods import method_named
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.methods.posed_hemd import Shape, Shapes
from heatprint.recognition.model import Model
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.simulation import camera
from heatprint.simulation.hands import Person, Visit
from tests.core.reposing import MM_PER_PIXEL, Puppet, outlines, picture

SAMPLES = Path(os.environ.get("HEATPRINT_SAMPLES", Path(__file__).parents[3] / "shared/samples"))
FIRST_PERSON = 3_000_000  # nothing was tuned on these people
GALLERY_SIZE, SCANNED_PEOPLE = 30, 28
POSED = method_named("posed-hemd")


def visits(count, rng):
    return [(Person.random(FIRST_PERSON + i), Visit.random(rng, False)) for i in range(count)]


def usable(method, captures):
    found = map(method.extract, captures)
    return [features for features in found if not isinstance(features, Unsuitable)]


def rank_one(name, people, mm_per_pixel):
    """Each person's last two images are probes. One that is unsuitable counts as wrong."""
    method, right = method_named(name), 0
    people = [[picture(image, mm_per_pixel) for image in images] for images in people]
    for start in range(0, len(people), GALLERY_SIZE):
        group = {str(i): images for i, images in enumerate(people[start : start + GALLERY_SIZE])}
        references = {person: usable(method, images[:-2]) for person, images in group.items()}
        gallery = Gallery.from_references(method, {p: own for p, own in references.items() if own})
        for person, images in group.items():
            right += sum(gallery.rank(p, 1)[0][0] == person for p in usable(method, images[-2:]))
    return right / (2 * len(people))


def reposed(images, roughness, rng):
    """Rank-1 among 30 people who have one, two or three references."""
    puppets = [Puppet(image, rng) for image in images]
    people = [[p.pose(rng, roughness) for _ in range(3 + i % 3)] for i, p in enumerate(puppets)]
    return {
        "posed-hemd": rank_one("posed-hemd", people, MM_PER_PIXEL),
        "posed-hemd, scale unknown": rank_one("posed-hemd", people, None),
        "hemd": rank_one("hemd", people, MM_PER_PIXEL),
    }


def command(*words):
    done = CliRunner().invoke(heatprint, [*map(str, words), "--json"], catch_exceptions=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def scanned(images, rng):
    """Grey pictures of pressed hands with no scale, through the commands, at sites of 28 people.

    Each person has two or three references and one probe, which claims to be everyone in turn.
    """
    first, owners, strangers = [], [], []
    for start in range(0, len(images) - SCANNED_PEOPLE + 1, SCANNED_PEOPLE):
        people = [f"person-{i}" for i in range(SCANNED_PEOPLE)]
        probes = [f"{person}.png" for person in people]
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for i, person in enumerate(people):
                puppet = Puppet(images[start + i], rng)
                Path("people", person).mkdir(parents=True)
                for file in probes[i], *(f"people/{person}/{k}.png" for k in range(2 + i % 2)):
                    cv2.imwrite(file, puppet.scan(rng))
            command("enroll", "--gallery=gallery", "people")
            for line in command("identify", "--gallery=gallery", *probes):
                named = [f"{each['person']}.png" for each in line["candidates"]]
                first.append(named[:1] == [line["file"]])
            claims = [f"--as={person}" for person in people]
            for line in command("verify", "--gallery=gallery", *claims, *probes):
                is_owner = line["file"] == f"{line['person']}.png"
                (owners if is_owner else strangers).append(line["outcome"] == "accept")
    return {
        "probes": len(first),
        "rank-1": float(np.mean(first)),
        "owners passing": float(np.mean(owners)),
        "strangers passing": f"{sum(strangers)} of {len(strangers)}",
    }


def real_strangers_accepted(images, size):
    """Each run of `size` real outlines is enrolled in turn, and all the others claim each."""
    shapes, accepted = usable(POSED, map(picture, images)), []
    for start in range(0, len(shapes) - size + 1, size):
        people = [[shape] for shape in shapes[start : start + size]]
        model = Model.fit(POSED, people)
        templates = [model.template(references) for references in people]
        for stranger in shapes[:start] + shapes[start + size :]:
            accepted += [s.points >= DEFAULT_THRESHOLD for s in model.scores(stranger, templates)]
    return {"rate": float(np.mean(accepted)), "tries": len(accepted)}


def median_ms(work, items):
    times_s = []
    for item in items:
        start_s = time.process_time()
        work(item)
        times_s.append(time.process_time() - start_s)
    return float(1000 * np.median(times_s))


def speed(rng):
    hands = [camera.live(*visit, rng) for visit in visits(30, rng)]
    prints = [camera.trace(*visit, rng) for visit in visits(30, rng)]
    shapes = usable(POSED, hands)
    model = Model.fit(POSED, [[shape] for shape in shapes])

    def enroll(footage):
        return model.template([POSED.extract(footage)])

    return {
        "live image to template": median_ms(enroll, hands),
        "print to template": median_ms(enroll, prints),
    }


def crowd(shapes, count, rng):
    """Hands that vary as these do and a little more. Their images would take minutes to make."""
    values = np.array([shape.values for shape in shapes])
    among = np.cov(values.T) + 0.1 * covariances(POSED.parameters).between.sum(axis=0)
    drawn = rng.multivariate_normal(values.mean(axis=0), among, count, method="eigh")
    return [
        Shape.of(False, 0, own * np.isfinite(like.extra_variances), like.extra_variances)
        for own, like in zip(drawn, rng.choice(shapes, count), strict=True)
    ]


def search(count, people, rng):
    """How long a search takes, and how often its shortlist changes who comes first."""
    enrolled = visits(people, rng)
    shapes = usable(POSED, (camera.live(*visit, rng) for visit in enrolled))
    basis = POSED.fit([[shape] for shape in shapes])
    templates = [Shapes([shape]) for shape in shapes + crowd(shapes, count - len(shapes), rng)]
    exhaustive = POSED.with_parameters(CameraParameters(weighing=Weighing(shortlisted=count)))
    brief, full = (method.searcher(basis, templates) for method in (POSED, exhaustive))
    tenfold, figures = POSED.searcher(basis, 10 * templates), {"people": count}
    kinds = {"hands": camera.live, "prints": partial(camera.trace, age_s=15, visible=0.9)}
    for name, kind in kinds.items():
        probes = usable(POSED, (kind(each, Visit.random(rng, False), rng) for each, _ in enrolled))
        changed = sum(brief(probe, 5)[0][0] != full(probe, 5)[0][0] for probe in probes)
        figures[name] = {
            "first place changed": f"{changed} of {len(probes)}",
            "CPU ms": median_ms(partial(brief, top=5), probes),
            "CPU ms, ten times the people": median_ms(partial(tenfold, top=5), probes),
        }
    return figures


def measure(quick):
    """The camera method: re-posed real outlines, and speed on simulated hands."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng(FIRST_PERSON)
    figures = {
        "sizes": {},
        "CPU ms": speed(rng),
        "search": search(1000 if quick else 10_000, 10 if quick else 40, rng),
    }
    if SAMPLES.is_dir():
        images = outlines(SAMPLES)[-30 if quick else -180 :]
        figures["sizes"]["real outlines"] = len(images)
        figures["re-posed outlines, rank-1"] = reposed(images, 1.0, rng)
        figures["outlines drawn as scans"] = scanned(images, rng)
        if not quick:
            figures["the same, twice as distorted"] = reposed(images, 2.0, rng)
        figures["real outlines accepted as another"] = {
            f"{size} enrolled": real_strangers_accepted(images, size) for size in (1, 3, 25)
        }
    return figures


if __name__ == "__main__":
    main(measure)
