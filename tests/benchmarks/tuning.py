"""`heatprint tune` on sites that the defaults fit badly, checked on people whom it never saw."""

import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from harness import main

from heatprint.evaluation.door_figures import door_figures
from heatprint.evaluation.door_trials import (
    enrolled_hands,
    features_of,
    plan_enrollment,
    run_newcomer_trial,
)
from heatprint.evaluation.study import Study, StudyFile
from heatprint.methods import method_named
from heatprint.simulation import camera
from heatprint.simulation.camera import CameraSettings
from heatprint.simulation.hands import Visit
from heatprint.simulation.study import Cohort
from heatprint.tuning.trial import tune_study

PILOT_PEOPLE, REFERENCES, PROBES = 20, 3, 3
SEEDS = {"plate": 151, "live": 141}  # of people on whom no estimator was developed
TRIED_ATTACKS, UNTRIED_ATTACKS = ("silicone", "gelatin"), ("cooled-gelatin",)
COARSE = CameraSettings(rows=90, columns=120, mm_per_pixel=3.0, noise_c=0.12, blur_px=1.0)


class Pegless(Cohort):
    """A plate with a printed outline in place of the pegs: three times the play."""

    def _arrival(self, person, rng):
        who, how = super()._arrival(person, rng)
        return who, replace(how, shift_mm=3 * how.shift_mm, turn_deg=3 * how.turn_deg)


class Outdoors(Cohort):
    """People come in from the cold, or with a hot cup: three times the passing warmth."""

    def _arrival(self, person, rng):
        who, how = super()._arrival(person, rng)
        return who, replace(how, chill_c=2 * abs(how.chill_c), flush_c=3 * how.flush_c)


class InTheAir(Cohort):
    """A camera with no hand rest. Each finger droops by some 15 degrees, and swells by some 3%.

    Both stay the same throughout one visit, so an enrollment shows neither.
    """

    def capture(self, person, visit):
        day = np.random.default_rng([self.seed, person, max(visit, REFERENCES - 1), 5])
        rng = np.random.default_rng([self.seed, person, visit, 3])
        who, how = self._arrival(person, rng)
        girth = 1 + day.normal(0, 0.03) + day.normal(0, 0.02, (5, 1))
        lengths_mm = who.lengths_mm * np.cos(np.radians(day.normal(15, 8, 5)))
        who = replace(who, radii_mm=who.radii_mm * girth, lengths_mm=lengths_mm)
        return camera.live(who, how, rng, settings=CameraSettings(range_error=0.04))


class Workshop(Cohort):
    """A plate with a wrist stop and no pegs between the fingers, for people who hold warm tools.

    Fingers have four times the play, the hand twice, and passing warmth is twice as strong.
    """

    def _arrival(self, person, rng):
        who, how = super()._arrival(person, rng)
        usual_deg = Visit.random(rng, restlessness=0).digits_deg
        digits_deg = usual_deg + 4 * (how.digits_deg - usual_deg)
        return who, replace(
            how, digits_deg=digits_deg, shift_mm=2 * how.shift_mm, flush_c=2 * how.flush_c
        )


class Aslant(Cohort):
    """A camera that sees the hand at a slant, which differs by the day, as its distance does.

    The hand pitches by 25 ± 8 degrees and rolls by 15 ± 8, and its distance varies by 5%.
    """

    def capture(self, person, visit):
        day = np.random.default_rng([self.seed, person, max(visit, REFERENCES - 1), 5])
        rng = np.random.default_rng([self.seed, person, visit, 3])
        who, how = self._arrival(person, rng)
        across, along = np.cos(np.radians(day.normal([15, 25], 8))) * day.normal(1, 0.05)
        who = replace(
            who,
            bases_mm=who.bases_mm * [across, along],
            palm_mm=who.palm_mm * [across, along],
            radii_mm=who.radii_mm * across,
            bends_mm=who.bends_mm * across,
            lengths_mm=who.lengths_mm * along,
        )
        return camera.live(who, how, rng)


SITES = {
    "plate in a workshop": Workshop("plate"),
    "camera at a slant": Aslant("live"),
    "plate without pegs": Pegless("plate"),
    "camera, hand in the air": InTheAir("live"),
    "coarse camera with no hand rest": Cohort(
        "live", camera_settings=replace(COARSE, range_error=0.04)
    ),
    "plate at an outer door": Outdoors("plate"),
    "plate, everything 1.6 times as variable": Cohort("plate", restlessness=1.6),
}


@dataclass(frozen=True, eq=False)
class SimulatedStudy(Study):
    """A study that lies in memory. A capture's number is its `file`."""

    cohort: Cohort = None

    @classmethod
    def of(cls, cohort, people, attacks):
        files = []
        for person in (f"{number:03}" for number in range(people)):
            for number in range(REFERENCES + PROBES):
                visit = "first" if number < REFERENCES else "later"
                files.append(StudyFile(str(number), person, visit, simulated=True))
            files += [StudyFile(kind, person, "attacks", attack=kind) for kind in attacks]
        return cls(Path(), files, cohort=cohort)

    def capture(self, file):
        return _capture(self.cohort, file)


@cache
def _capture(cohort, file):
    if file.attack:
        return cohort.attack(int(file.person), file.attack)
    return cohort.capture(int(file.person), int(file.file))


def counts(before, after):
    def total(*rates):
        return f"{sum(r.errors for r in rates)} of {sum(r.tries for r in rates)}"

    return {
        "owners_refused": f"{total(before.frr)}, then {total(after.frr)}",
        "owners_not_live": before.bpcer and f"{total(before.bpcer)}, then {total(after.bpcer)}",
        "strangers_matched": f"{total(before.fmr)}, then {total(after.fmr)}",
        "attacks_let_in": f"{total(*before.iapar.values())}, then {total(*after.iapar.values())}",
    }


def on_fresh_people(cohort, tuning, newcomers, attacks):
    """A site of as many other people as the pilot had, and newcomers who are tried at it."""
    study = SimulatedStudy.of(cohort, PILOT_PEOPLE + newcomers, attacks)
    tried = {file.person for file in study.files if int(file.person) >= PILOT_PEOPLE}
    default = method_named(tuning.method)
    files = [file for file in study.files if file.person in tried or file.visit == "first"]
    features = {file: features_of(study, default, file) for file in files}
    hands = enrolled_hands(study, default, plan_enrollment(files), features)
    return [
        door_figures(run_newcomer_trial(study, method, hands, tried, features))
        for method in (default, tuning.tuned_method())
    ]


def site_figures(cohort, newcomers, seed):
    tried, untried = (TRIED_ATTACKS, UNTRIED_ATTACKS) if cohort.subject == "plate" else ((), ())
    pilot = SimulatedStudy.of(replace(cohort, seed=seed), PILOT_PEOPLE, tried)
    for file in pilot.files:
        pilot.capture(file)
    started_s = time.process_time()
    result = tune_study(pilot, threshold=30)
    figures = {
        "tuning_cpu_s": round(time.process_time() - started_s, 1),
        "objections": "; ".join(result.objections) or "none",
        "left_out": counts(result.before, result.after),
    }
    if newcomers:
        fresh = replace(cohort, seed=seed + 1)
        figures["fresh"] = counts(
            *on_fresh_people(fresh, result.tuning, newcomers, tried + untried)
        )
    _capture.cache_clear()
    return figures


def measure(quick):
    """Simulated: the defaults, then a tuning from 20 people with 3 references and 3 tries each."""
    names, newcomers = (["camera, hand in the air"], 10) if quick else (SITES, 30)
    return {"newcomers": newcomers} | {
        n: site_figures(SITES[n], newcomers, SEEDS[SITES[n].subject]) for n in names
    }


if __name__ == "__main__":
    main(measure)
