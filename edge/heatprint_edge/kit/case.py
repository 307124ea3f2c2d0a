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

from heatprint import __version__
from heatprint.errors import HeatprintError
from heatprint.support.disk import locked, sync_folder, write_private
from heatprint_edge.kit.custody import CustodyEntry, Setting, Step, loggable, read_log
from heatprint_edge.kit.paperwork import Paperwork, Particulars

LOG, HEAD, REPORT = "custody.jsonl", "custody.head", "report.html"
_DRAFT = ".draft"
_FOLDERS = ("originals", "results")
_EMPTY_SHA256 = hashlib.sha256().hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Case:
    """Every change goes through the custody log, under a lock that other processes respect."""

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

    def entries(self, *steps: Step) -> list[CustodyEntry]:
        """The log's entries for these steps, or all of them, oldest first."""
        return [e for e in read_log(self._read(LOG))[0] if not steps or e.step in steps]

    def paperwork(self) -> Paperwork:
        return Paperwork(self.entries())

    def log(
        self, step: Step, settings: Mapping[str, Setting], file: str | None = None
    ) -> CustodyEntry:
        """Log a step, with the hash of the file in the case that it has finished, if any."""
        with locked(self.folder):
            return self._append(step, settings, file, self.folder / file if file else None)

    def keep(
        self, step: Step, settings: Mapping[str, Setting], name: str, data: bytes
    ) -> CustodyEntry:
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
            write_private(self.folder / _DRAFT, b"")
            self._append("start", settings, file, None)
            self._place_draft()
            stream = (self.folder / file).open("ab")
            fcntl.flock(stream, fcntl.LOCK_EX)
            return file, stream

    def recover(self) -> list[str]:
        """Hash and log the recordings that a power cut left open, exactly as they lie."""
        recovered = []
        with locked(self.folder):
            self._place_draft()
            for file, entry in self._files().items():
                if entry.step != "start" or not (self.folder / file).is_file():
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

    def require_intact(self) -> list[str]:
        """Refuse a case that has changed, and return what is wrong with its withdrawn exhibits.

        No result rests on those, so one lost recording need not stop the rest of a case.
        """
        problems = self.problems()
        withdrawn = tuple(f"{file}: " for file in self.paperwork().withdrawals)
        if grave := [problem for problem in problems if not problem.startswith(withdrawn)]:
            raise HeatprintError(f"the case fails its check: {'; '.join(grave[:3])}")
        return problems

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
            if not (self.folder / file).is_file():
                yield f"{file}: missing"
            elif sha256 and sha256_of(self.folder / file) != sha256:
                yield f"{file}: changed"
        for path in sorted(path for name in _FOLDERS for path in self.folder.glob(f"{name}/[!.]*")):
            if (file := f"{path.parent.name}/{path.name}") not in expected:
                yield f"{file}: not in the custody log"

    def _place_draft(self) -> None:
        """Give the draft its name if the log's last entry is about it, and otherwise delete it.

        A new file is written as a draft, logged, and then renamed. So after a power cut, a case
        has both the file and its entry, or neither.
        """
        if not (draft := self.folder / _DRAFT).exists():
            return
        for last in self.entries()[-1:]:
            place = self.folder / str(last.file)
            logged = _EMPTY_SHA256 if last.step == "start" else last.sha256
            if logged == sha256_of(draft) and not place.exists():
                draft.rename(place)
                sync_folder(place.parent)
        draft.unlink(missing_ok=True)

    def _files(self) -> dict[str, CustodyEntry]:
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
    ) -> CustodyEntry:
        examiner = self._examiner or self.paperwork().particulars().examiner or getpass.getuser()
        entry = CustodyEntry(
            previous=self._head(self.entries()),
            step=step,
            recorded_utc=datetime.now(UTC),
            examiner=loggable(examiner),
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

    def _head(self, entries: list[CustodyEntry]) -> str:
        """The last hash written. A power cut may leave its file one step behind the log."""
        head = self._read(HEAD).strip().decode(errors="replace")
        return entries[-1].hash if entries and head == entries[-1].previous else head

    def _read(self, name: str) -> bytes:
        path = self.folder / name
        return path.read_bytes() if path.exists() else b""
