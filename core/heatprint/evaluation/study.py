"""A study on disk: STUDY/<person>/<visit>/FILE, with an optional `captures.csv`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from heatprint.errors import HeatprintError
from heatprint.evaluation.captures_table import SOME_ATTACK, attack_kind, described
from heatprint.evaluation.captures_table import StudyFile as StudyFile
from heatprint.readers import read_capture
from heatprint.readers.units import Unit
from heatprint.recognition.captures import Capture
from heatprint.recognition.sensor import sensor_for
from heatprint.support.disk import files_under

TABLE, REGISTER, CONSENT = "captures.csv", "volunteers.json", "consent.txt"
PAPERWORK = (TABLE, REGISTER, CONSENT)  # the files that may lie beside a study's people
ATTACKS = "attacks"  # a folder beside a person's visits, for fakes of their hand
MAX_PEOPLE = 2_000
MAX_FILES = 100_000


@dataclass(frozen=True)
class Study:
    """A study's files, and how to read them. The options are those of `read_capture`."""

    folder: Path
    files: list[StudyFile]
    mm_per_pixel: float | None = None
    kelvin_per_count: float | None = None
    unit: Unit | None = None
    notes: Mapping[StudyFile, Any] = field(default_factory=dict)  # the sensor's, of files once read

    def capture(self, file: StudyFile) -> Capture:
        scale = file.mm_per_pixel or self.mm_per_pixel
        read = read_capture(self.folder / file.file, scale, self.kelvin_per_count, self.unit)
        capture: Capture = sensor_for(read.kind).prepared(read, self.notes.get(file))
        return capture

    def only(self, files: Iterable[StudyFile]) -> "Study":
        """The study of just these files, which is quicker to send to another process."""
        files = list(files)
        return replace(self, files=files, notes={file: self.notes.get(file) for file in files})


def list_study(folder: Path) -> list[StudyFile]:
    """By person, then by visit. A file that lies beside a person's visits is a visit of its own."""
    entries = _listed(folder)
    people = len({entry.person for entry in entries})
    if people < 2:
        raise HeatprintError(f"{folder} needs two people or more, as <person>/<visit>/FILE")
    if people > MAX_PEOPLE or len(entries) > MAX_FILES:
        raise HeatprintError(f"a study may have {MAX_PEOPLE:,} people and {MAX_FILES:,} files")
    return _with_table(folder, entries, attacks_only=False)


def attacks_in(folder: Path) -> set[Path]:
    """The files in the folder that are attacks, which must never be enrolled."""
    entries = _with_table(folder, _listed(folder), attacks_only=True)
    return {folder / entry.file for entry in entries if entry.attack}


def _listed(folder: Path) -> list[StudyFile]:
    files = sorted((path.relative_to(folder).parts for path in files_under(folder)), key=_in_order)
    return [
        StudyFile("/".join(parts), parts[0], parts[1], attack=attack_by_place(parts))
        for parts in files
        if len(parts) > 1
    ]


def attack_by_place(parts: tuple[str, ...]) -> str:
    """The kind of a file at <person>/attacks/<kind>/FILE, and nothing for one in a visit.

    A study may lose its table or some of its rows, and a fake must not then enroll its victim.
    """
    _, *folders, _ = parts
    if not folders or folders[0].lower() != ATTACKS:
        return ""
    return attack_kind("".join(folders[1:2])) or SOME_ATTACK


def _with_table(folder: Path, entries: list[StudyFile], attacks_only: bool) -> list[StudyFile]:
    for table in folder.iterdir():
        if table.name.lower() == TABLE:
            try:
                return described(entries, table.read_bytes(), attacks_only)
            except HeatprintError as error:
                raise HeatprintError(f"{table}: {error}") from error
    return entries


def _in_order(parts: tuple[str, ...]) -> list[tuple[str, str]]:
    """Visit 2 comes before visit 10."""
    return [(re.sub(r"\d+", lambda run: run[0].zfill(20), p.casefold()), p) for p in parts]
