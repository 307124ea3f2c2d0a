"""What a case's custody log says: which exhibits it has, what is known of each, and who did what.

Entries are never changed. A later note overrides an earlier one, so everything here is worked out
by reading the log in order.
"""

from collections.abc import Mapping, Sequence

import msgspec

from heatprint.errors import HeatprintError
from heatprint.readers.units import Unit
from heatprint_edge.kit.custody import CustodyEntry, Setting

_AFFECT_RESULTS = ("surface", "mm_per_pixel", "kelvin_per_count", "unit")


class Particulars(msgspec.Struct, frozen=True):
    """What the examiner states about a case or an exhibit. None keeps what was stated before."""

    examiner: str | None = None
    surface: str | None = None
    mm_per_pixel: float | None = None
    kelvin_per_count: float | None = None
    unit: Unit | None = None

    def given(self) -> dict[str, Setting]:
        return {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}


class Exhibit(msgspec.Struct, frozen=True):
    """A recording or an added file, with the particulars that apply to it."""

    file: str
    sha256: str
    origin: str  # camera, relay, file or simulated
    particulars: Particulars


class Paperwork:
    """The log's entries at one moment, and the questions that they answer."""

    def __init__(self, entries: Sequence[CustodyEntry]) -> None:
        self._entries = entries
        self._notes = _notes_in(entries)
        self.acquisitions = {  # the entry that made each file an exhibit
            str(entry.file): entry
            for entry in entries
            if entry.step in ("add", "capture", "recover")
        }
        self.withdrawals = {  # the reason for each file that was withdrawn
            str(entry.settings["exhibit"]): str(entry.settings["text"])
            for entry in entries
            if entry.step == "withdraw"
        }

    def particulars(self, *overrides: Mapping[str, Setting]) -> Particulars:
        """The particulars of the whole case, with each of `overrides` laid over them in turn."""
        return _merged(*self._notes.get(None, []), *overrides)

    def own_particulars(self, file: str) -> Particulars:
        """What was stated about this exhibit alone, which outranks the case's particulars."""
        return _merged(self.acquisitions[file].settings, *self._notes.get(file, []))

    def exhibits(self, overrides: Particulars | None = None) -> list[Exhibit]:
        """The exhibits that have not been withdrawn, in the order in which they were logged."""
        of_case, given = self.particulars().given(), overrides.given() if overrides else {}
        return [
            Exhibit(
                file,
                str(entry.sha256),
                str(entry.settings["origin"]),
                _merged(of_case, self.own_particulars(file).given(), given),
            )
            for file, entry in self.acquisitions.items()
            if file not in self.withdrawals
        ]

    def exhibit_with(self, sha256: str) -> str | None:
        """The file of the exhibit that has this hash, unless it has been withdrawn."""
        same = (file for file, entry in self.acquisitions.items() if entry.sha256 == sha256)
        return next((file for file in same if file not in self.withdrawals), None)

    def exhibit_file(self, number: int) -> str:
        """The file whose name starts with this number, which may be a recording that was lost."""
        for file in (entry.file for entry in self._entries if entry.file):
            if file.startswith(f"originals/{number:03}-"):
                if file in self.withdrawals:
                    raise HeatprintError(f"exhibit {number} has been withdrawn")
                return file
        raise HeatprintError(f"there is no exhibit {number} in this case")

    def examiner_of(self, entry: CustodyEntry) -> str:
        """Who took a step: the person whom it names, or else the case's examiner at that time.

        Paperwork may wait until the print is recorded, so if nobody had been named by then, it is
        the first examiner to be named afterwards.
        """
        place = self._entries.index(entry)
        before, after = _notes_in(self._entries[:place]), _notes_in(self._entries[place:])
        of_exhibit = after.get(entry.file, []) if entry.file else []
        for said in (
            entry.settings,
            *of_exhibit,
            *before.get(None, [])[::-1],
            *after.get(None, []),
        ):
            if name := said.get("examiner"):
                return str(name)
        return f"Not stated (logged in as {entry.examiner})"

    def outdated(self, examined: Exhibit, examination: CustodyEntry) -> list[str]:
        """The particulars that notes have changed since the exhibit was examined, by name."""
        later = _notes_in(self._entries[self._entries.index(examination) :])
        noted = _merged(*later.get(None, []), *later.get(examined.file, [])).given()
        now = self.particulars(self.own_particulars(examined.file).given())
        return [
            name
            for name in _AFFECT_RESULTS
            if name in noted and getattr(now, name) != getattr(examined.particulars, name)
        ]


def _notes_in(entries: Sequence[CustodyEntry]) -> dict[Setting, list[dict[str, Setting]]]:
    """What was noted about each exhibit's file, and under None, about the whole case."""
    notes: dict[Setting, list[dict[str, Setting]]] = {}
    for entry in entries:
        if entry.step in ("new", "note"):
            notes.setdefault(entry.settings.get("exhibit"), []).append(entry.settings)
    return notes


def _merged(*said: Mapping[str, Setting]) -> Particulars:
    return msgspec.convert({k: v for part in said for k, v in part.items()}, Particulars)
