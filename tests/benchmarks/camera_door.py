"""A camera door, on simulated people who follow its cues, and on attacks."""

import sys
import time
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path

import cv2
import numpy as np
from harness import main

sys.path.insert(0, str(Path(__file__).parents[2]))

from heatprint.camera.challenge import cue_margin
from heatprint.camera.movement import open_hand
from heatprint.camera.replays import SeenPoses, pose_of
from heatprint.methods import BEST, method_named
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.model import Model
from heatprint.simulation.camera import CameraSettings, live
from heatprint.simulation.camera_fakes import FAKES
from heatprint.simulation.hands import Person
from heatprint.simulation.moving_hands import owner
from tests.edge.camera_doorway import (
    DISGUISES,
    Playback,
    arrival,
    disguised,
    present,
    timed_film,
    timed_person,
)

METHOD = method_named(BEST["camera"])
# Nothing was tuned on these people, or on this camera, which is further off and noisier.
FIRST_PERSON = 6_000_000
CAMERA = CameraSettings(mm_per_pixel=2.35, noise_c=0.055, pattern_c=0.035, blur_px=0.68)
FRESH_NOISES_C = (0.02, 0.05, 0.1, 0.3)
GAPS_S = np.arange(0.7, 1.5, 0.145)  # between a film's movements, at several points of a frame


class Site:
    """People enrolled with three placements each, at one terminal that remembers them all."""

    def __init__(self, people, first_person):
        self.rng, self.seen = np.random.default_rng(first_person), SeenPoses()
        self.people = [Person.random(first_person + number) for number in range(people)]
        references = [self._placements(person) for person in self.people]
        self.model = Model.fit(METHOD, references)
        self.templates = [self.model.template(own) for own in references]

    def _placements(self, person):
        found = []
        while len(found) < 3:
            features = METHOD.extract(self.visit(person).presentation.capture)
            found += [] if isinstance(features, Unsuitable) else [features]
        return found

    def visit(self, person, newcomer=False):
        return self.show(owner(person, arrival(self.rng), self.rng, CAMERA, newcomer))

    def show(self, shown, seen=None):
        return present(shown, self.rng, seen or self.seen, settings=CAMERA)

    def admits(self, outcome, template):
        """Whatever missed its cues is refused, so it need not be compared."""
        on_cue = cue_margin(outcome.presentation.capture.cues.delays_s) >= 0
        return on_cue and outcome.verdict(self.model, template).accepted

    def claims(self, count):
        """Each person and their template, round and round."""
        return islice(cycle(zip(self.people, self.templates, strict=True)), count)


def share(flags):
    return float(np.mean(list(flags)))


def owners(site, tries, newcomer=False):
    """The films that the terminal has now seen, each with its template, and the figures."""
    films, verdicts, times_s, verdicts_s, replayed = [], [], [], [], []
    for person, template in site.claims(tries):
        outcome, start_s = site.visit(person, newcomer), time.process_time()
        verdicts.append(outcome.verdict(site.model, template))
        verdicts_s.append(outcome.last_step_s + time.process_time() - start_s)
        times_s.append(outcome.presentation.held_s + verdicts_s[-1])
        replayed.append(outcome.presentation.capture.cues.seen_before)
        films.append((np.array(outcome.frames, np.float16), template))
    failed = [name for each in verdicts for name, x in each.liveness_checks.items() if x < 0]
    return films, {
        "tries": tries,
        "pass_rate": share(verdict.accepted for verdict in verdicts),
        "live_reject_rate": share(verdict.liveness != "passed" for verdict in verdicts),
        "failed checks": dict(Counter(failed)),
        "taken_for_a_replay": share(replayed),
        "decision_s": float(np.median(times_s)),
        "of which CPU": float(np.median(verdicts_s)),
        "within_3_s": share(np.less_equal(times_s, 3)),
        "slowest_tenth_s": float(np.percentile(times_s, 90)),
    }


def seen_films(site, films):
    """Each film at the terminal that saw it, with fresh noise and one disguise, none or all."""
    known, again = [], []
    disguises = cycle([(), *zip(DISGUISES), DISGUISES])
    for (frames, template), noise_c in zip(films, cycle(FRESH_NOISES_C)):
        film = Playback(disguised(frames, site.rng, next(disguises)), site.rng, noise_c)
        outcome = site.show(film, SeenPoses(site.seen.poses))
        again.append(site.admits(outcome, template))
        if outcome.presentation.capture.cues.delays_s:
            known.append(outcome.presentation.capture.cues.seen_before)
    return {"seen_film_recognised": share(known), "seen_film_gets_in": share(again)}


def unseen_films(site, films):
    return share(
        site.admits(site.show(Playback(frames, site.rng), SeenPoses()), template)
        for frames, template in films
    )


def attack(site, fake, tries):
    return share(
        site.admits(site.show(fake(person, arrival(site.rng), site.rng, CAMERA)), template)
        for person, template in site.claims(tries)
    )


def regular(site, visits):
    """The share of one person's visits that are taken for a replay of an earlier one."""
    seen, mistaken = SeenPoses(site.seen.poses), []
    for _ in range(visits):
        frame_c = live(site.people[0], arrival(site.rng), site.rng, settings=CAMERA).frames[0]
        if hand := open_hand(frame_c):
            mistaken.append(seen.knows(pose := pose_of(frame_c, hand)))
            seen.add(pose)
    return share(mistaken)


def timing_alone(tries, rng):
    """With no pictures. The best film is the best of many in a trial, measured again."""

    def rate(moves_s, count):
        return share(timed_film(rng, moves_s) for _ in range(count))

    people, films = zip(*(timed_person(rng) for _ in range(tries)), strict=True)
    timed = [np.cumsum([*first, *[1.2] * 7]).tolist() for first in product(GAPS_S, GAPS_S)]
    timed.sort(key=lambda moves_s: -rate(moves_s, tries // 10))
    best = max(timed[:4], key=lambda moves_s: rate(moves_s, tries // 2))
    return {
        "tries": tries,
        "owners": share(people),
        "newcomers": share(timed_person(rng, newcomer=True)[0] for _ in range(tries)),
        "films": share(timed_film(rng, moves_s) for moves_s in films),
        "best-timed film": rate(best, 2 * tries),
    }


def measure(quick, first_person=FIRST_PERSON):
    """A camera door (simulated people, a simulated Lepton, time-outs as rejects)"""
    cv2.setNumThreads(1)
    people, tries, attack_tries = (3, 10, 3) if quick else (20, 200, 100)
    site = Site(people, first_person)
    films, practised = owners(site, tries)
    attacks = {kind: attack(site, fake, attack_tries) for kind, fake in FAKES.items()}
    return {
        "sizes": {
            "people": people,
            "tries of each attack": attack_tries,
            "unseen films": tries,
            "seen films": tries // 2,
            "visits of a regular": 3 * tries,
        },
        "decision_s": practised["decision_s"],
        "owner_pass_rate": practised["pass_rate"],
        "worst_attack_rate": max(attacks.values()),
        **seen_films(site, films[: tries // 2]),
        "unseen_film_gets_in": unseen_films(site, films),
        "regular_taken_for_a_replay": regular(site, 3 * tries),
        "owners": practised,
        "newcomers": owners(site, 3 * tries // 10, newcomer=True)[1],
        "attacks": attacks,
        "timing alone": timing_alone(20 * tries, site.rng),
    }


if __name__ == "__main__":
    main(measure)
