"""A study on disk while it is collected. It is whole after each step, so it can be resumed."""

import copy
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from heatprint.errors import BadInput, Conflict, HeatprintError, NotFound
from heatprint.evaluation.captures_table import plain_path, read_captures_table, usual_title
from heatprint.evaluation.study import CONSENT, REGISTER, TABLE, attack_by_place
from heatprint.readers.recordings import save_capture
from heatprint.recognition.captures import Capture, Kind
from heatprint.support.disk import files_under, write_private
from heatprint.support.tables import BYTE_ORDER_MARK, as_csv_rows
from heatprint.support.text import decode
from heatprint_edge.collection.register import USUAL_CONSENT, Register, Volunteer

_TITLES = ("file", "attack", "simulated")

# From the study's folder: VOLUNTEER/VISIT/N.npz or VOLUNTEER/attacks/KIND/N.npz.
File = PurePosixPath


class StudyFolder:
    """The folders say which captures there are, and which are attacks. The table follows them."""

    def __init__(self, path: Path, sensor: Kind) -> None:
        """Begin a study in an empty folder, or open one and finish whatever was cut short."""
        self.path = path
        if not (path / REGISTER).exists():
            if any(file != path / CONSENT for file in files_under(path)):
                raise BadInput(f"{path} is not empty, and is no study that was collected here")
            Register(1, sensor).save(path / REGISTER)
        self.register = Register.load(path / REGISTER)
        if self.register.sensor != sensor:
            raise BadInput(f"{path} is a study of a {self.register.sensor}, not of a {sensor}")
        if not (path / CONSENT).exists():
            write_private(path / CONSENT, USUAL_CONSENT.encode())
        self.consent = decode((path / CONSENT).read_bytes(), "cp1252").text.strip()
        self._tidy()

    @property
    def volunteers(self) -> list[str]:
        """Those who have not withdrawn."""
        return sorted(
            name for name, own in self.register.volunteers.items() if not own.withdrew_utc
        )

    def add_volunteer(self) -> str:
        """Record that somebody has agreed to the consent text, and return their pseudonym."""
        if not self.consent:
            raise Conflict(f"{CONSENT} is empty: write it, and start again")
        pseudonym, volunteer = self.register.unused_pseudonym(), Volunteer(self.consent, _now())
        self._change(lambda register: register.volunteers.update({pseudonym: volunteer}))
        return pseudonym

    def check_volunteer(self, pseudonym: str) -> None:
        if pseudonym not in self.volunteers:
            raise NotFound(f"the study has no volunteer {pseudonym!r}")

    def withdraw(self, pseudonym: str) -> None:
        """Delete their captures and the attacks on them. If cut short, it ends on resuming."""
        self.check_volunteer(pseudonym)
        self._change(
            lambda register: setattr(register.volunteers[pseudonym], "withdrew_utc", _now())
        )
        self._tidy()

    def files_in(self, folder: File | str) -> list[File]:
        """The captures at any depth below a volunteer's, a visit's or an attack's folder."""
        return list(self._files.get(str(folder), ()))

    def add(self, file: File, capture: Capture, simulated: bool) -> None:
        """Save a capture. Its row comes first, so that no crash can leave it without one."""
        try:
            self._write_table({file: simulated})
            (self.path / file).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            save_capture(self.path / file, capture, simulated)
        finally:
            self._tidy()

    def discard(self, file: File) -> None:
        """Delete a capture, and count that against its volunteer."""
        pseudonym = file.parts[0]
        count = self.register.volunteers[pseudonym].discarded + 1
        self._change(lambda register: setattr(register.volunteers[pseudonym], "discarded", count))
        (self.path / file).unlink()
        self._tidy()

    def _change(self, change: Callable[[Register], None]) -> None:
        """A change that cannot be written has not happened."""
        change(register := copy.deepcopy(self.register))
        register.save(self.path / REGISTER)
        self.register = register

    def _tidy(self) -> None:
        for pseudonym, volunteer in self.register.volunteers.items():
            if volunteer.withdrew_utc and (self.path / pseudonym).exists():
                shutil.rmtree(self.path / pseudonym)
        self._files: dict[str, list[File]] = {}
        for path in self.path.glob("[!.]*/**/[!.]*.npz"):
            file = File(path.relative_to(self.path))
            for folder in file.parents:
                self._files.setdefault(str(folder), []).append(file)
        self._write_table({})

    def _write_table(self, coming: dict[File, bool]) -> None:
        """A row for each capture, and for those that are coming. The user's own cells are kept."""
        titles, found = self._read_table()
        file_at, attack_at, simulated_at = map(titles.index, _TITLES)
        files = {plain_path(str(file)): file for file in [*self.files_in("."), *coming]}
        rows = {str(file): [""] * len(titles) for file in files.values()}
        for cells in found:
            name = str(files.get(plain_path(cells[file_at]), cells[file_at]))
            if (self.path / name).is_file():
                rows[name] = cells
        for file in files.values():
            cells = rows[str(file)]
            cells[file_at] = str(file)
            cells[attack_at] = cells[attack_at] or attack_by_place(file.parts)
            if file in coming:
                cells[simulated_at] = "yes" if coming[file] else "no"
        header = [title.replace(" ", "_") for title in titles]
        text = as_csv_rows([header, *(rows[name] for name in sorted(rows))])
        write_private(
            self.path / TABLE, (text if text.isascii() else BYTE_ORDER_MARK + text).encode()
        )

    def _read_table(self) -> tuple[list[str], list[list[str]]]:
        """Its titles and rows, with an empty column for each of `_TITLES` that it lacks."""
        if not (path := self.path / TABLE).exists():
            return list(_TITLES), []
        try:
            table = read_captures_table(path.read_bytes())
        except HeatprintError as error:
            raise BadInput(f"{path}: {error}; mend it, or delete it to get a new one") from error
        titles = [usual_title(title) for title in table.titles]
        lacking = [title for title in _TITLES if title not in titles]
        return titles + lacking, [row.cells + [""] * len(lacking) for row in table.rows]


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
