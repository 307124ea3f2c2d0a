"""What is asked for in one sitting: a volunteer's visit, or a round of attacks on them."""

import re
from dataclasses import dataclass
from datetime import date

from heatprint.errors import BadInput, Conflict
from heatprint.evaluation.captures_table import attack_kind
from heatprint.evaluation.study import ATTACKS
from heatprint.recognition.captures import Kind
from heatprint_edge.collection.folder import File, StudyFolder

_TRIES_A_CAPTURE = 2  # somebody whose hand the sensor cannot use is not kept for ever
_FAILED = "-failed"  # ends the name of a capture that has to be taken again

# From the easiest to make. Each is aimed at one part of the liveness check.
GUIDED_ATTACKS: dict[Kind, dict[str, str]] = {
    "plate": {
        "flat": "A hot-water bottle, as warm as skin.",
        "water-glove": "A rubber glove filled with water at about 35 °C.",
        "room": "A cast of this volunteer's hand, as warm as the room.",
        "silicone": "A silicone cast of their hand, dried after a bath at about 37 °C.",
        "gelatin": "A gelatin cast of their hand, warmed to about 32 °C.",
    },
    "camera": {
        "water-glove": "A rubber glove filled with water at about 35 °C. Squeeze it on the cue.",
        "stencil": "A card with their hand's outline cut out of it, over something warm.",
        "stencil-covered": "The same stencil. On the cue, slide a card over its fingers.",
        "silicone": "A silicone cast of their hand, dried after a bath at about 37 °C.",
        "replica-beside-own-hand": "The warm cast. Follow the cues with your hand beside it.",
    },
}


@dataclass(frozen=True)
class Series:
    """The captures of one visit, or of one kind of attack, which share a folder."""

    study: StudyFolder
    folder: File
    wanted: int

    @property
    def attack(self) -> str:
        return self.folder.name if self.folder.parent.name == ATTACKS else ""

    @property
    def number(self) -> int:
        """A visit's, counted from 1."""
        return _number(self.folder)

    @property
    def day(self) -> str:
        """A visit's date, which ends its folder's name."""
        return self.folder.name.split("-", 2)[-1]

    @property
    def usable(self) -> list[File]:
        return [file for file in self.study.files_in(self.folder) if _FAILED not in file.name]

    @property
    def done(self) -> bool:
        tries = len(self.study.files_in(self.folder))
        return len(self.usable) >= self.wanted or tries >= _TRIES_A_CAPTURE * self.wanted

    def next_file(self, usable: bool) -> File:
        """A failed try is kept too, or the study would hide its failures to acquire."""
        last = max((_number(file) for file in self.study.files_in(self.folder)), default=0)
        return self.folder / f"{last + 1}{'' if usable else _FAILED}.npz"


@dataclass
class Sitting:
    """One volunteer's series, which are taken in order."""

    volunteer: str
    series: list[Series]
    references: list[File]  # what their captures are compared with; none until they have enrolled

    @property
    def current(self) -> Series | None:
        return next((series for series in self.series if not series.done), None)


def visits_of(study: StudyFolder, volunteer: str, wanted: int) -> list[Series]:
    """Their visits so far, from the first."""
    folders = {file.parent for file in study.files_in(volunteer) if file.parts[1] != ATTACKS}
    return [Series(study, folder, wanted) for folder in sorted(folders, key=_number)]


def visit(study: StudyFolder, volunteer: str, wanted: int, today: date) -> Sitting:
    """Their next visit, or the rest of one that was cut short today."""
    study.check_volunteer(volunteer)
    earlier = visits_of(study, volunteer, wanted)
    if earlier and not earlier[-1].done and earlier[-1].day == str(today):
        series = earlier.pop()
    else:  # the number keeps the order, even where a Pi has the wrong date
        number = earlier[-1].number + 1 if earlier else 1
        series = Series(study, File(volunteer, f"visit-{number}-{today}"), wanted)
    return Sitting(volunteer, [series], _references(earlier))


def attacks(study: StudyFolder, victim: str, wanted: int, kinds: list[str]) -> Sitting:
    """A round of these kinds, or else of all the guided ones. It goes on where it stopped."""
    study.check_volunteer(victim)
    if not (references := _references(visits_of(study, victim, wanted))):
        raise Conflict(f"{victim} needs a visit first, so that there is a hand to imitate")
    kinds = [_folder_name(kind) for kind in kinds] or list(GUIDED_ATTACKS[study.register.sensor])
    series = [Series(study, File(victim, ATTACKS, kind), wanted) for kind in kinds]
    return Sitting(victim, series, references)


def _references(visits: list[Series]) -> list[File]:
    return next((visit.usable for visit in visits if visit.usable), [])


def _folder_name(kind: str) -> str:
    name = attack_kind(kind).replace(" ", "-")
    if not re.fullmatch(r"[^\W_][\w-]{0,39}", name):
        raise BadInput("name the kind of fake in up to 40 letters, digits or spaces, such as wax")
    return name


def _number(path: File) -> int:
    found = re.search(r"\d+", path.name)
    return int(found[0]) if found else 0
