"""What `captures.csv` says about each file of a study."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from heatprint.errors import HeatprintError
from heatprint.support.tables import Table, read_table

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
SOME_ATTACK = "unspecified"  # the kind of one that names none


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


def read_captures_table(data: bytes) -> Table:
    """The titles and rows of `captures.csv`, however a spreadsheet saved it."""
    return read_table(data, lambda titles: "file" in titles, "a column called 'file'")


def described(entries: list[StudyFile], data: bytes, attacks_only: bool) -> list[StudyFile]:
    """The entries with what their rows say. `attacks_only` passes over every other row."""
    table = read_captures_table(data)
    titles = [usual_title(title) for title in table.titles]
    known = [title for title in titles if title in _TITLES]
    if len(known) > len(set(known)):
        raise HeatprintError("two columns have the same title")
    listed = {entry.file: entry for entry in entries}
    found = dict(listed)
    spellings = {plain_path(file): file for file in found}
    seen: dict[str, int] = {}
    for number, row in table.rows:
        cells = dict(zip(titles, row, strict=True))
        if attacks_only and not attack_kind(cells.get("attack", "")):
            continue
        try:
            file = cells["file"]
            file = file if file in found else spellings.get(plain_path(file), "")
            if not file:
                raise ValueError(f"the study has no file {cells['file']!r}")
            entry = _with_cells(listed[file], cells)
            if seen.setdefault(file, number) != number and entry != found[file]:
                raise ValueError(f"row {seen[file]} says otherwise about {file}")
        except ValueError as error:
            raise HeatprintError(f"row {number}: {error}") from error
        found[file] = entry
    return list(found.values())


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
    return SOME_ATTACK if kind in _TRUE else kind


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
