"""A plate door, on simulated people and simulated plates."""

import sys
import time
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import main
from joblib import Parallel, delayed

sys.path.insert(0, str(Path(__file__).parents[2]))

from heatprint.methods import method_named
from heatprint.recognition.attempt import judge
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.model import Model
from heatprint.recognition.sensor import extract_reference
from heatprint.simulation.board import Board
from heatprint.simulation.fakes import FAKES, PATTERNED_FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import PlateSettings, hand
from heatprint.simulation.pulse import PULSE_FAKES, PulseSettings
from tests.edge.doorway import FAST_PLATE, PAPER_PLATE, Doorway, UnwiredPlate, accepted

METHOD = method_named("rise")
FIRST_PERSON = 4_000_000  # nothing was tuned on these people
FIRST_SEED, PEOPLE = 700, 12


class PlateModel(NamedTuple):
    """A plate, and how hands on it differ from the usual. Nothing was tuned on these."""

    settings: PlateSettings
    flush_c: float = 0.35
    uneven_contact: float = 0.0


MODELS = {
    "one lag": PlateModel(PlateSettings(lag_s=4.2, gain=0.9, cooling_s=25.0, dead=10)),
    "board": PlateModel(PlateSettings(board=Board(), noise_c=0.03, mismatch=0.05)),
    # Contact moves the height of the jump and hardly its speed, so casts look most like skin.
    "uneven board": PlateModel(
        PlateSettings(board=Board(film_m=75e-6, pads_m=0.25e-3, copper_m=9e-6), mismatch=0.05),
        uneven_contact=0.25,
    ),
    # The skin's pattern differs as much between visits as between people.
    "restless": PlateModel(PlateSettings(lag_s=3.2, second_lag_s=0.3), flush_c=0.6),
}
PACES = {"4 ms": PAPER_PLATE.sensor_s, "fast": FAST_PLATE.sensor_s}

# An attack is a thing for the heat, and what it shows a pulse sensor.
ON_HEAT = {kind: (fake, None) for kind, fake in (FAKES | PATTERNED_FAKES).items()}
_BEST_CAST = PATTERNED_FAKES["patterned-gelatin"]
ON_PULSE = {f"patterned, {kind}": (_BEST_CAST, light) for kind, light in PULSE_FAKES.items()} | {
    "cooled, rocked": (FAKES["cooled-gelatin"], PULSE_FAKES["rocked"]),
    "even, fingertip": (FAKES["gelatin"], PULSE_FAKES["fingertip"]),
}
# These are measured, but no target covers them.
BEYOND_TARGETS = {
    *PATTERNED_FAKES,
    "patterned, fingertip",
    "even, fingertip",
    "patterned, blinking",
}


class Site:
    """People enrolled at a door with three placements each, as soon as the plate allows."""

    def __init__(self, door, plate, people, seed):
        self.door, self.plate, self.rng = door, plate, np.random.default_rng(seed)
        self.placements = 0
        self.people = [self.stranger() for _ in range(people)]
        self._references = [self._enroll(person) for person in self.people]
        self.model = Model.fit(METHOD, self._references)
        self.templates = [self.model.template(own) for own in self._references]
        self._alone = [Model.fit(METHOD, [own]) for own in self._references]

    def claims(self, index):
        """The person's template at this site, and at one where nobody else is enrolled."""
        alone = self._alone[index]
        return [
            (self.model, self.templates[index]),
            (alone, alone.template(self._references[index])),
        ]

    def _enroll(self, person):
        references = []
        self.rest()
        while len(references) < 3:
            self.placements += 1
            assert self.placements < 10 * PEOPLE, "somebody cannot be enrolled"
            references += filter(None, [self.reference(self.hand(person))])
        return references

    def reference(self, thing):
        """What enrollment makes of one placement, or None if it is refused."""
        capture = self.door.capture(thing)
        found = capture and extract_reference(METHOD, capture)
        return None if isinstance(found, Unsuitable) else found

    def stranger(self):
        return Person.random(FIRST_PERSON + int(self.rng.integers(10**9)))

    def visit(self):
        visit = Visit.random(self.rng, room_c=self.door.emulator.simulated.room_c)
        return replace(visit, flush_c=self.plate.flush_c, uneven_contact=self.plate.uneven_contact)

    def hand(self, person):
        return hand(person, self.visit())

    def rest(self, room_c=None):
        self.door.rest(room_c)
        self.door.emulator.jump(self.rng.uniform(0, 0.2))

    def pause(self):
        """Leave the plate cool, or as often, still warm."""
        if self.rng.random() < 0.5:
            self.rest()
        else:
            self.door.wait(self.rng.uniform(3.0, 10.0))

    def owners(self, rounds):
        for index in np.tile(np.arange(len(self.people)), rounds):
            yield self.people[index], self.templates[index]

    def attempt(self, thing, template):
        return self.door.attempt(thing, self.model, [template])[0]


def owners(site, rounds):
    """First tries on a cool plate. One touch serves sites of both sizes."""
    results = []
    for index in np.tile(np.arange(len(site.people)), rounds):
        site.rest()
        results.append(site.door.attempt_each(site.hand(site.people[index]), site.claims(index)))
    firsts, alone = zip(*results, strict=True)
    return {
        "owner_tries": len(firsts),
        "decision_s": float(np.median([seconds for _, seconds in firsts])),
        "owner_pass_rate": share(map(accepted, firsts)),
        "with_one_enrolled": share(map(accepted, alone)),
        "live_reject_rate": share(map(not_live, firsts)),
    }


def strangers(site, count):
    """People who were never enrolled, each with every enrolled person's card."""
    results = []
    for _ in range(count):
        site.rest()
        results += site.door.attempt(site.hand(site.stranger()), site.model, site.templates)
    return {"stranger_tries": len(results), "false_accept_rate": share(map(accepted, results))}


def queue(site, rounds):
    """Owners touch 3 s apart, in threes and then all in a row. Then strangers follow some."""
    in_threes, in_a_row, stranger_results = [], [], []
    for turn, (person, template) in enumerate(site.owners(rounds)):
        site.door.wait(3.0) if turn % 3 else site.rest()
        result = site.attempt(site.hand(person), template)
        in_threes += [result] if turn % 3 else []  # the first of three meets a cool plate
    for person, template in site.owners(1):
        site.door.wait(3.0)
        in_a_row.append(site.attempt(site.hand(person), template))
    for person, template in islice(site.owners(1), 0, None, 3):
        site.rest()
        site.attempt(site.hand(person), template)
        site.door.wait(3.0)
        stranger_results.append(site.attempt(site.hand(site.stranger()), template))
    return {
        "decision_s": float(np.median([seconds for _, seconds in in_threes])),
        "owner_pass_rate": share(map(accepted, in_threes)),
        "all_in_a_row": share(map(accepted, in_a_row)),
        "follower_accept_rate": share(map(accepted, stranger_results)),
    }


def attacks(site, tries):
    """How often each kind gets in with its victim's card. About half meet a warm plate."""
    kinds = ON_PULSE if site.door.emulator.simulated.pulse else ON_HEAT
    results = {kind: [] for kind in [*kinds, "leftover"]}
    for turn, (person, template) in zip(range(tries), site.owners(tries), strict=False):
        site.rest()
        for kind in np.roll(list(kinds), turn):
            fake, light = kinds[kind]
            thing = fake(person, site.visit(), site.rng)
            thing = replace(thing, light=light(site.rng)) if light else thing
            results[kind].append(site.attempt(thing, template))
            site.pause()
        site.attempt(site.hand(person), template)
        site.door.wait(site.rng.uniform(1.0, 3.0))
        results["leftover"].append(site.attempt(None, template))
    return {
        kind: {"tries": tries, "gets_in": share(map(accepted, results[kind]))} for kind in results
    }


def enrolled_casts(site, tries):
    """The share of placements by evenly warm or cooled casts that enrollment takes."""
    kinds = np.resize([kind for kind in FAKES if kind not in ("room", "flat")], tries)
    casts = (FAKES[kind](site.stranger(), site.visit(), site.rng) for kind in kinds)
    return share(site.reference(cast) is not None for cast in casts)


def conditions(site, rounds):
    """The share of first tries that pass, and of those told that there is too little contrast."""
    figures = {}
    for name, room_c, fingers_c in [
        ("room 30 C", 30.0, None),
        ("room 5 C", 5.0, None),
        ("fingers 24 C, room 22 C", 22.0, 24.0),
    ][: None if site.plate == MODELS["board"] else 1]:
        results = []
        for person, template in site.owners(rounds):
            site.rest(room_c)
            visit = site.visit()
            if fingers_c:
                chill_c = person.palm_c + visit.warmth_c - person.chill_c.mean() - fingers_c
                visit = replace(visit, chill_c=chill_c)
            results.append(site.attempt(hand(person, visit), template))
        told = share(bool(d) and d.reason == "low_contrast" for d, _ in results)
        figures[name] = {"owner_pass_rate": share(map(accepted, results)), "low_contrast": told}
    return figures


def look_ms(site):
    """CPU time from the readings of a first look to its verdict."""
    site.rest()
    site.door.emulator.touch(site.hand(site.people[0]))
    capture = next(seen.capture for seen in site.door.watch_for(10.0) if seen.stage)
    site.door.emulator.lift()
    start_s = time.process_time()
    for _ in range(20):
        judge(site.model, capture, site.templates[:1])
    return (time.process_time() - start_s) / 20 * 1e3


def not_live(result):
    return bool(result[0]) and result[0].liveness == "failed"


def share(flags):
    return float(np.mean(list(flags)))


def at_door(name, pace, pulse, seed, quick):
    rounds, attack_tries = (1, 1) if quick else (5, 13)
    plate = MODELS[name]
    sensor = PulseSettings() if pulse else None
    unwired = UnwiredPlate(replace(plate.settings, sensor_s=PACES[pace], pulse=sensor), seed)
    site = Site(Doorway(unwired, unwired), plate, PEOPLE, seed)
    return {
        "people": PEOPLE,
        "placements_to_enroll": site.placements,
        "look_ms": look_ms(site),
        **owners(site, rounds),
        **strangers(site, 2 if quick else 25),
        "queue": queue(site, 1 if quick else 4),
        "attacks": attacks(site, attack_tries),
        "casts_enrolled": enrolled_casts(site, attack_tries),
        **({"conditions": conditions(site, 3)} if pulse and pace == "fast" and not quick else {}),
    }


def summary(doors):
    """The worst door for owners and strangers. Attacks are pooled, since each door sees few."""
    rates = {
        kind: float(np.mean([door["attacks"][kind]["gets_in"] for door in doors]))
        for kind in doors[0]["attacks"]
    }
    return {
        "owner_pass_rate": min(door["owner_pass_rate"] for door in doors),
        "false_accept_rate": max(door["false_accept_rate"] for door in doors),
        "worst_attack_rate": max(rates[kind] for kind in rates.keys() - BEYOND_TARGETS),
        "live_reject_rate": max(door["live_reject_rate"] for door in doors),
        "attack_rates": rates,
        "casts_enrolled": float(np.mean([door["casts_enrolled"] for door in doors])),
    }


def measure(quick):
    """A plate door (simulated people, simulated plates, liveness on, time-outs as rejects)"""
    doors = list(product(MODELS, PACES, [True, False]))
    if quick:
        doors = [
            ("board", "4 ms", True),
            ("one lag", "fast", True),
            ("uneven board", "fast", False),
        ]
    runs = (delayed(at_door)(*door, seed, quick) for seed, door in enumerate(doors, FIRST_SEED))
    found = dict(zip(doors, Parallel(n_jobs=-1)(runs), strict=True))
    with_pulse = {door: figures for door, figures in found.items() if door[2]}

    def slowest_s(pace):
        return max(figures["decision_s"] for door, figures in with_pulse.items() if pace in door)

    return {
        "decision_s": slowest_s("4 ms"),
        "fast_plate_decision_s": slowest_s("fast"),
        **summary(list(with_pulse.values())),
        "heat alone": summary([figures for door, figures in found.items() if not door[2]]),
        **{
            f"{name}, {pace}, {'pulse' if pulse else 'heat alone'}": figures
            for (name, pace, pulse), figures in found.items()
        },
    }


if __name__ == "__main__":
    main(measure)
