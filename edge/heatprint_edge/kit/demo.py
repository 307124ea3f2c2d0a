"""A simulated scene, worked through to a report with the kit's own commands."""

import shlex
from contextlib import chdir
from pathlib import Path

import click
import numpy as np

from heatprint.cli import main
from heatprint.cli.output import say
from heatprint.readers.recordings import save_capture
from heatprint.simulation.camera import trace
from heatprint.simulation.hands import Person, Visit
from heatprint_edge.kit.case import REPORT

_PEOPLE = 8
_REFERENCES = 3
_STEPS = {
    f"The lab enrolls the prints of {_PEOPLE} people.": "enroll --gallery gallery people",
    "At the scene, the kit records a print that person-0 left 10 s ago.": (
        "kit capture case --source simulated --seconds 4"
    ),
    "The paperwork comes afterwards.": (
        "kit note case 'Kitchen table' --examiner Demo --surface plastic"
    ),
    "Another camera saw the gloved print of person-3, a stranger's, and one that had faded.": (
        "kit add case gloved.npz stranger.npz faded.npz"
    ),
    "Each is examined.": "kit examine case --gallery gallery --top 3",
    "Nothing has changed since it was recorded.": "kit check case",
    "The report is one file.": "kit report case",
}


def field_demo(folder: Path) -> None:
    """Leaves a gallery and a case in `folder`, which must be empty."""
    say(f"Every hand and print here is simulated. Working in {folder}")
    _simulate(folder, np.random.default_rng(1))
    with chdir(folder):
        for story, command in _STEPS.items():
            click.secho(f"\n{story}", bold=True)
            click.secho(f"$ heatprint {command}", dim=True)
            main(shlex.split(command), standalone_mode=False)
    say(f"\nOpen {(folder / 'case' / REPORT).resolve()} in a browser.")


def _simulate(folder: Path, rng: np.random.Generator) -> None:
    for number in range(_PEOPLE):
        (own := folder / "people" / f"person-{number}").mkdir(parents=True)
        for visit in range(_REFERENCES):
            reference = trace(Person.random(number), Visit.random(rng, pegged=False), rng)
            save_capture(own / f"{visit}.npz", reference)
    for name, number, age_s in [("gloved", 3, 15), ("stranger", _PEOPLE, 20), ("faded", 5, 500)]:
        person, placing = Person.random(number), Visit.random(rng, pegged=False)
        left = trace(person, placing, rng, age_s=age_s, glove=name == "gloved", frames=18)
        save_capture(folder / f"{name}.npz", left)
