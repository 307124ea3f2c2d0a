"""A study on disk: STUDY/<person>/<visit>/FILE, and what `captures.csv` says about each file."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from heatprint.errors import HeatprintError
from heatprint.readers import read_capture
from heatprint.readers.units import Unit
from heatprint.recognition.captures import Capture
from heatprint.recognition.sensor import sensor_for
from heatprint.support.disk import files_under
from heatprint.support.tables import Table, read_table

TABLE = "captures.csv"
ATTACKS = "attacks"  # a folder beside a person's visits, for fakes of their hand
MAX_PEOPLE = 2_000
MAX_FILES = 100_000

_ALIASES = {"gloved": "glove", "gloves": "glove", "age (s)": "age s"}
_ATTACK_TITLES = (
    r"(?:(?:kind|type) of |is )?(?:(?:presentation )?attack|spoof|fake|pai)s?"
    r"(?: ?(?:kind|type|species))?[?:]?(?: \(.*\))?"
)
_TITLES = ("file", "glove", "surface", "age s", "mm per pixel", "simulated", "attack")
_UNKNOWN = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "\N{EN DASH}", "\N{EM DASH}"}
_TRUE = {"yes", "y", "true", "1", "1.0", "x"}  # pandas writes 1.0 in a column that has gaps
_YES = _TRUE | {"glove", "gloved", "latex", "nitrile", "vinyl"}
_NO = {"", "no", "n", "false", "0", "0.0", "none", "bare"}
_BONA_FIDE = _UNKNOWN | _NO | {"bona fide", "bonafide", "genuine", "live", "real", "no attack"}
_SOME_ATTACK = "unspecified"


@dataclass(frozen=True)
class StudyFile:
    """One file of a study, with its owner, its visit, and what `captures.csv` says of it."""

    file: str  # from the study's folder
    person: str
    visit: str
    glove: bool = False
    surface: str = ""
    age_s: float | None = None
    mm_per_pixel: float | None = None
    simulated: bool = False
    attack: str = ""  # the kind of fake, whose victim is `person`; empty for their own hand

    @property
    def ending(self) -> str:
        return Path(self.file).suffix.lower()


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


def read_captures_table(data: bytes) -> Table:
    """The titles and rows of `captures.csv`, however a spreadsheet saved it."""
    return read_table(data, lambda titles: "file" in titles, "a column called 'file'")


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
    return attack_kind("".join(folders[1:2])) or _SOME_ATTACK


def _with_table(folder: Path, entries: list[StudyFile], attacks_only: bool) -> list[StudyFile]:
    for table in folder.iterdir():
        if table.name.lower() == TABLE:
            try:
                return _described(entries, table.read_bytes(), attacks_only)
            except HeatprintError as error:
                raise HeatprintError(f"{table}: {error}") from error
    return entries


def _in_order(parts: tuple[str, ...]) -> list[tuple[str, str]]:
    """Visit 2 comes before visit 10."""
    return [(re.sub(r"\d+", lambda run: run[0].zfill(20), p.casefold()), p) for p in parts]


def _described(entries: list[StudyFile], data: bytes, attacks_only: bool) -> list[StudyFile]:
    """The entries with what their rows say. `attacks_only` passes over every other row."""
    table = read_captures_table(data)
    titles = [usual_title(title) for title in table.titles]
    known = [title for title in titles if title in _TITLES]
    if len(known) > len(set(known)):
        raise HeatprintError("two columns have the same title")
    listed = {entry.file: entry for entry in entries}
    described = dict(listed)
    spellings = {plain_path(file): file for file in described}
    seen: dict[str, int] = {}
    for number, row in table.rows:
        cells = dict(zip(titles, row, strict=True))
        if attacks_only and not attack_kind(cells.get("attack", "")):
            continue
        try:
            file = cells["file"]
            file = file if file in described else spellings.get(plain_path(file), "")
            if not file:
                raise ValueError(f"the study has no file {cells['file']!r}")
            entry = _with_cells(listed[file], cells)
            if seen.setdefault(file, number) != number and entry != described[file]:
                raise ValueError(f"row {seen[file]} says otherwise about {file}")
        except ValueError as error:
            raise HeatprintError(f"row {number}: {error}") from error
        described[file] = entry
    return list(described.values())


def usual_title(title: str) -> str:
    """Other names for `attack` count too, since an attack that is overlooked passes for a hand."""
    return "attack" if re.fullmatch(_ATTACK_TITLES, title) else _ALIASES.get(title, title)


def plain_path(file: str) -> str:
    """The same for a path as Windows, macOS and Linux would write it."""
    return unicodedata.normalize("NFC", file).casefold().replace("\\", "/").removeprefix("./")


def _with_cells(entry: StudyFile, cells: dict[str, str]) -> StudyFile:
    return replace(
        entry,
        glove=_truth(cells, "glove"),
        surface=cells.get("surface", "").lower(),
        age_s=_number(cells.get("age s", ""), "age_s", "s", least=0),
        mm_per_pixel=_number(cells.get("mm per pixel", ""), "mm_per_pixel", "mm", least=1e-6),
        simulated=_truth(cells, "simulated"),
        attack=attack_kind(cells.get("attack", "")) or entry.attack,
    )


def attack_kind(cell: str) -> str:
    """The kind that a cell names, or nothing if it plainly means a real hand."""
    kind = " ".join(cell.lower().split())
    if re.sub(r"(?<=\w)[_-]", " ", kind) in _BONA_FIDE:
        return ""
    return _SOME_ATTACK if kind in _TRUE else kind


def _truth(cells: dict[str, str], title: str) -> bool:
    word = cells.get(title, "").lower()
    if word not in _YES | _NO:
        raise ValueError(f"{title} must be yes or no, not {cells[title]!r}")
    return word in _YES


def _number(cell: str, title: str, unit: str, least: float) -> float | None:
    if cell.lower() in _UNKNOWN:
        return None
    try:
        number = float(cell.removesuffix(unit).replace(",", "."))
    except ValueError:
        number = math.nan
    if not least <= number < 1e9:
        raise ValueError(f"{title} must be a positive number, not {cell!r}")
    return number
