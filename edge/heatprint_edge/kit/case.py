"""A case: a folder of originals and results that are written once, and the log that names them."""

import fcntl
import getpass
import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import msgspec

from heatprint import __version__
from heatprint.disk import locked, sync_folder, write_private
from heatprint.errors import HeatprintError
from heatprint_edge.kit.custody import Entry, Setting, Step, loggable, read_log

LOG, HEAD, REPORT = "custody.jsonl", "custody.head", "report.html"
_DRAFT = ".draft"
_FOLDERS = ("originals", "results")


class Particulars(msgspec.Struct, frozen=True):
    """What the examiner says. None leaves a matter to whatever was said before."""

    examiner: str | None = None
    surface: str | None = None
    mm_per_pixel: float | None = None
    kelvin_per_count: float | None = None

    def given(self) -> dict[str, Setting]:
        return {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}


def _merged(*said: Mapping[str, Setting]) -> Particulars:
    return msgspec.convert({k: v for part in said for k, v in part.items()}, Particulars)


class Exhibit(msgspec.Struct, frozen=True):
    file: str
    sha256: str
    origin: str  # camera, relay, file or simulated
    particulars: Particulars


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Case:
    def __init__(self, folder: Path, examiner: str | None = None) -> None:
        """`examiner` is whoever takes the coming steps, if not the case's own."""
        if not any((folder / name).exists() for name in (LOG, HEAD, *_FOLDERS)):
            raise HeatprintError(f"{folder} is not a case: start one with `heatprint kit new`")
        self.folder, self._examiner = folder, examiner

    @classmethod
    def create(cls, folder: Path, particulars: Particulars) -> "Case":
        if folder.exists() and any(folder.iterdir()):
            raise HeatprintError(f"{folder} is not empty; `heatprint kit note` adds to a case")
        for path in (folder, *(folder / name for name in _FOLDERS)):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        sync_folder(folder.absolute().parent)
        case = cls(folder, particulars.examiner)
        case.log("new", {"case": case.name, **particulars.given()})
        return case

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def entries(self, *steps: Step) -> list[Entry]:
        return [e for e in read_log(self._read(LOG))[0] if not steps or e.step in steps]

    def particulars(self, *later: Mapping[str, Setting]) -> Particulars:
        """The case's own, as last noted, overridden by each of `later` in turn."""
        return _merged(*self._notes().get(None, []), *later)

    def exhibits(self, overrides: Particulars | None = None) -> list[Exhibit]:
        given = overrides.given() if overrides else {}
        own, notes, exhibits = self.particulars().given(), self._notes(), []
        for entry in self.entries("add", "capture", "recover"):
            said = _merged(own, entry.settings, *notes.get(entry.file, []), given)
            origin = str(entry.settings["origin"])
            exhibits.append(Exhibit(str(entry.file), str(entry.sha256), origin, said))
        return exhibits

    def exhibit_file(self, number: int) -> str:
        for exhibit in self.exhibits():
            if exhibit.file.startswith(f"originals/{number:03}-"):
                return exhibit.file
        raise HeatprintError(f"there is no exhibit {number} in {self.folder / 'originals'}")

    def log(self, step: Step, settings: Mapping[str, Setting], file: str | None = None) -> Entry:
        with locked(self.folder):
            return self._append(step, settings, file, self.folder / file if file else None)

    def keep(self, step: Step, settings: Mapping[str, Setting], name: str, data: bytes) -> Entry:
        """Put a new file into the case, under a name such as "results/report.html"."""
        with locked(self.folder):
            write_private(self.folder / _DRAFT, data)
            entry = self._append(step, settings, self._numbered(name), self.folder / _DRAFT)
            self._place_draft()
            return entry

    def start(self, settings: Mapping[str, Setting]) -> tuple[str, BinaryIO]:
        """Open a new recording, which stays locked for as long as its process writes to it."""
        with locked(self.folder):
            file = self._numbered("originals/recording.tape")
            self._append("start", settings, file, None)
            stream = (self.folder / file).open("xb")
            fcntl.flock(stream, fcntl.LOCK_EX)
            sync_folder(self.folder / "originals")
            return file, stream

    def recover(self) -> list[str]:
        """Hash and log the recordings that a power cut left open, exactly as they lie."""
        recovered = []
        with locked(self.folder):
            self._place_draft()
            for file, entry in self._files().items():
                if entry.step != "start" or not (self.folder / file).exists():
                    continue
                with (self.folder / file).open("rb") as stream, suppress(BlockingIOError):
                    fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._append("recover", entry.settings, file, self.folder / file)
                    recovered.append(file)
        return recovered

    def problems(self) -> list[str]:
        """Whatever has changed since it was logged."""
        with locked(self.folder):
            return [*self._log_problems(), *self._file_problems()]

    def require_intact(self) -> None:
        if problems := self.problems():
            raise HeatprintError(f"the case fails its check: {'; '.join(problems[:3])}")

    def _log_problems(self) -> list[str]:
        entries, problems = read_log(self._read(LOG))
        if not entries or self._head(entries) != entries[-1].hash:
            problems.append(f"its last entries were removed, or {HEAD} was changed")
        return [f"{LOG}: {problem}" for problem in problems]

    def _file_problems(self) -> Iterator[str]:
        expected = {file: entry.sha256 for file, entry in self._files().items()}
        if (reports := self.entries("report")) and (self.folder / REPORT).exists():
            expected[REPORT] = reports[-1].sha256
        for file, sha256 in expected.items():
            if sha256 and not (self.folder / file).is_file():
                yield f"{file}: missing"
            elif sha256 and sha256_of(self.folder / file) != sha256:
                yield f"{file}: changed"
        for path in sorted(path for name in _FOLDERS for path in self.folder.glob(f"{name}/[!.]*")):
            if (file := f"{path.parent.name}/{path.name}") not in expected:
                yield f"{file}: not in the custody log"

    def _place_draft(self) -> None:
        """A file takes its name only once it is logged, so a power cut leaves both or neither."""
        if not (draft := self.folder / _DRAFT).exists():
            return
        for last in self.entries()[-1:]:
            place = self.folder / str(last.file)
            if last.sha256 == sha256_of(draft) and not place.exists():
                draft.rename(place)
                sync_folder(place.parent)
        draft.unlink(missing_ok=True)

    def _notes(self) -> dict[Setting, list[dict[str, Setting]]]:
        """What was said of each exhibit's file, and under None, of the whole case."""
        notes: dict[Setting, list[dict[str, Setting]]] = {}
        for entry in self.entries("new", "note"):
            notes.setdefault(entry.settings.get("exhibit"), []).append(entry.settings)
        return notes

    def _files(self) -> dict[str, Entry]:
        return {entry.file: entry for entry in self.entries() if entry.file}

    def _numbered(self, name: str) -> str:
        """A name that was never used here, and that any file system takes."""
        folder, _, leaf = name.partition("/")
        used = [*self._files(), *(f"{folder}/{p.name}" for p in (self.folder / folder).iterdir())]
        numbers = [int(found[1]) for file in used if (found := re.match(rf"{folder}/(\d+)-", file))]
        plain = re.sub(r"[^\w.-]", "_", leaf)[-60:]
        return f"{folder}/{max(numbers, default=0) + 1:03}-{plain}"

    def _append(
        self, step: Step, settings: Mapping[str, Setting], file: str | None, content: Path | None
    ) -> Entry:
        entry = Entry(
            previous=self._head(self.entries()),
            step=step,
            recorded_utc=datetime.now(UTC),
            examiner=loggable(self._examiner or self.particulars().examiner or getpass.getuser()),
            version=__version__,
            settings={name: loggable(value) for name, value in settings.items()},
            file=file,
            sha256=sha256_of(content) if content else None,
        ).sealed()
        if content:
            content.chmod(0o400)
        write_private(self.folder / LOG, self._read(LOG) + entry.line())
        write_private(self.folder / HEAD, f"{entry.hash}\n".encode())
        return entry

    def _head(self, entries: list[Entry]) -> str:
        """The last hash written. A power cut may leave its file one step behind the log."""
        head = self._read(HEAD).strip().decode(errors="replace")
        return entries[-1].hash if entries and head == entries[-1].previous else head

    def _read(self, name: str) -> bytes:
        path = self.folder / name
        return path.read_bytes() if path.exists() else b""
