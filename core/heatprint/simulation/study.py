"""Simulated people who come back again and again, and their captures as a study on disk."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.readers.recordings import save_capture
from heatprint.recognition.captures import Capture, Recording
from heatprint.simulation import camera, camera_fakes, fakes, moving_hands, plate
from heatprint.simulation.hands import Person, Visit
from heatprint.support.processes import results_of

Subject = Literal["plate", "live", "trace"]

MAX_PEOPLE = 10_000
_FILES_FOR_ALL_CORES = 100
_PLATE_FAKES = fakes.FAKES | fakes.PATTERNED_FAKES


@dataclass(frozen=True)
class Cohort:
    """The same numbers always give the same capture. Cohorts of different seeds share nobody."""

    subject: Subject
    seed: int = 0
    scans: int = 2
    surface: str = "plastic"
    age_s: float = 5.0
    variety: float = 1.0
    restlessness: float = 1.0
    plate_settings: plate.PlateSettings = field(default_factory=plate.PlateSettings)
    camera_settings: camera.CameraSettings = camera.LEPTON
    moving: bool = False  # whether a bare live hand is filmed as it closes and opens

    def capture(self, person: int, visit: int, glove: bool = False) -> Capture:
        rng = np.random.default_rng([self.seed, person, visit, 3])
        who, how = self._arrival(person, rng)
        if self.subject == "plate":
            return self._on_the_plate(plate.hand(who, how), rng)
        settings = self.camera_settings
        if self.subject == "live" and self.moving and not glove:
            return moving_hands.owner(who, how, rng, settings=settings).film()
        if self.subject == "live":
            return camera.live(who, how, rng, glove=glove, settings=settings)
        return camera.trace(who, how, rng, self.surface, self.age_s, glove, settings=settings)

    @property
    def attack_kinds(self) -> list[str]:
        """The fakes that can be presented to this sensor. Nobody presents a trace."""
        kinds = {"plate": [*_PLATE_FAKES], "live": [*camera_fakes.FAKES], "trace": []}
        return kinds[self.subject]

    def attack(self, victim: int, kind: str, number: int = 0) -> Capture:
        """A fake of this person's hand. Each `number` is made and presented anew."""
        rng = np.random.default_rng([self.seed, victim, number, 4, *kind.encode()])
        who, how = self._arrival(victim, rng)
        if self.subject == "plate":
            return self._on_the_plate(_PLATE_FAKES[kind](who, how, rng), rng)
        return camera_fakes.FAKES[kind](who, how, rng).film()

    def _arrival(self, person: int, rng: np.random.Generator) -> tuple[Person, Visit]:
        who = Person.random(self.seed * MAX_PEOPLE + person, self.variety)
        return who, Visit.random(rng, self.subject == "plate", self.restlessness)

    def _on_the_plate(self, thing: plate.Thing, rng: np.random.Generator) -> Recording:
        return plate.record(thing, rng, self.scans, self.plate_settings, plate_seed=self.seed)


def write_study(
    folder: Path, cohort: Cohort, people: int, bare: int, gloved: int, attacks: Sequence[str] = ()
) -> Iterator[str]:
    """Write each person's bare visits, their gloved ones, and one attack of each of these kinds.

    A visit holds one capture. Yields each file.
    """
    if folder.exists() and any(folder.iterdir()):
        raise HeatprintError(f"{folder} is not empty")
    folder.mkdir(parents=True, exist_ok=True)
    left_on = (cohort.surface, cohort.age_s) if cohort.subject == "trace" else ("", "")
    jobs, rows = [], []
    for person, visit in np.ndindex(people, bare + gloved):
        name = f"{_name('person', person, people)}/{_name('visit', visit, bare + gloved)}"
        name += f"/{cohort.subject}.npz"
        jobs.append(partial(_save, folder / name, cohort.capture, person, visit, visit >= bare))
        rows.append([name, "yes" if visit >= bare else "no", *left_on, "yes", ""])
    for person, kind in product(range(people), attacks):
        name = f"{_name('person', person, people)}/attacks/{kind}.npz"
        jobs.append(partial(_save, folder / name, cohort.attack, person, kind))
        rows.append([name, "no", *left_on, "yes", kind])
    # Row by row, so that a study cut short names no file that it lacks.
    with (folder / "captures.csv").open("w", newline="", buffering=1) as file:
        table = csv.writer(file)
        table.writerow(["file", "glove", "surface", "age_s", "simulated", "attack"])
        for row, _ in zip(rows, results_of(jobs, len(jobs) >= _FILES_FOR_ALL_CORES), strict=True):
            table.writerow(row)
            yield row[0]


def _name(word: str, number: int, count: int) -> str:
    return f"{word}-{number + 1:0{len(str(count))}}"


def _save(path: Path, simulate: Callable[..., Capture], *which: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save_capture(path, simulate(*which), simulated=True)
