"""A door's own copy of the gallery: encrypted on disk, and read one member at a time."""

import math
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint.model import Model
from heatprint.packing import pack, unpack
from heatprint.sealing import BrokenSeal
from heatprint.site import Member, Rules
from heatprint.wire.messages import Position, Setup, Tombstone, Update
from heatprint_edge.sync import age, database
from heatprint_edge.sync.shelf import Shelf

T = TypeVar("T")

FILE_NAME = "replica.db"


class Replica:
    """One thread applies updates, tends and closes; any other may read meanwhile.

    Hold `steady` while reading a member and the model, so that they are of one revision.
    A file that cannot be read looks empty and infinitely old, so the door denies.
    """

    def __init__(self, folder: Path, key: bytes, now: Callable[[], age.Moment] = age.now) -> None:
        self.position = Position()
        self.setup = Setup()
        self.fault: str | None = None  # why changes are not reaching the disk
        self.healed = False  # whether a damaged file had to be emptied
        self.steady = threading.RLock()
        self._path = folder / FILE_NAME
        self._key = key
        self._now = now
        self._reader: Shelf | None = None
        self._writer: Shelf | None = None
        self._age: age.Age | None = None
        self._age_saved_s = -math.inf
        self._model: Model | None = None
        self._barred: set[str] = set()  # out, although the disk could not be told
        self._damaged = False
        self._discarded = False  # the file must go, and is never opened again
        with self._surviving():
            self._open()
        self._heal()

    @property
    def rules(self) -> Rules:
        return self.setup.rules

    @property
    def age_s(self) -> float:
        """Powered-on time since the gallery was known to be current; infinite if it never was."""
        known = self._age
        return known.by(self._now()) if known and not self._damaged else math.inf

    @property
    def model(self) -> Model | None:
        with self.steady:
            if self._model is None and (data := self._read(lambda shelf: shelf.get("model"))):
                self._model = Model(data)
            return self._model

    def __len__(self) -> int:
        return self._read(Shelf.count) or 0

    def members(self) -> list[Member]:
        return list(self._allowed(Shelf.everyone))

    def member(self, person: str) -> Member | None:
        return next(self._allowed(lambda shelf: shelf.with_id(person)), None)

    def by_card(self, card: int) -> Member | None:
        return next(self._allowed(lambda shelf: shelf.with_handle(card)), None)

    def by_typed_id(self, typed: str) -> Member | None:
        """The member whose typed id, or duress id, this is."""
        return next(self._allowed(lambda shelf: shelf.with_handle(typed)), None)

    def handed_back(self) -> list[Tombstone]:
        """Tombstones from before a restore that the host has not issued again."""
        return self._read(lambda shelf: shelf.tombstones_before(self.position.buried.epoch)) or []

    def apply(self, update: Update) -> bool:
        """Store an update, and say whether that was possible."""
        if update.buried < self.position.buried:
            raise HeatprintError("the host offered an older revision than this terminal holds")
        page = update.page
        if (page or update.buried != self.position.buried) and not self._store(update):
            leaving = [stone.about for stone in update.tombstones]
            self._barred.update(leaving, page.removed if page else ())
            return False
        if not (update.more_tombstones or update.held or (page and page.cursor)):
            was_s, self._age, self._barred = self.age_s, age.Age(0.0, self._now()), set()
            if was_s > age.SAVE_EVERY_S:
                self._save_age()
        return True

    def tend(self) -> None:
        """Call this often: it keeps the age on disk, and replaces a damaged file."""
        self._heal()
        if self._now().uptime_s - self._age_saved_s >= age.SAVE_EVERY_S / 2:
            self._save_age()

    def clear(self) -> None:
        """Forget everything, so that the door denies until a host has sent it all again."""
        with self.steady, self._surviving():
            self.close()
            self.position, self.setup, self._age, self._model = Position(), Setup(), None, None
            self._damaged, self._discarded, self.fault = False, True, None
            self._open()

    def close(self) -> None:
        with self.steady:
            for shelf in filter(None, (self._reader, self._writer)):
                shelf.sql.close()
            self._reader = self._writer = None

    def _open(self) -> Shelf:
        with self.steady:
            self.close()
            if self._discarded:
                database.remove(self._path)
                self._discarded = False
            self._reader = Shelf(self._path, self._key)
            if state := self._reader.get("state"):
                self.position, self.setup = unpack(state, tuple[Position, Setup])
            if known := self._reader.get("age"):
                self._age = unpack(known, age.Age)
            self._writer = Shelf(self._path, self._key)
            return self._writer

    def _store(self, update: Update) -> bool:
        with self._surviving():
            writer = self._writer or self._open()
            with writer.sql:
                self._commit(writer, update)
            writer.scrub()
            self.fault = None
            return True
        return False

    def _commit(self, writer: Shelf, update: Update) -> None:
        page, setup = update.page, self.setup
        position = replace(self.position, buried=update.buried, proof=update.proof)
        writer.bury(update.tombstones, update.buried.epoch)
        if page:
            writer.stage(page)
            position = replace(position, cursor=page.cursor)
        if page and not page.cursor:
            writer.promote(page)
            position, setup = replace(position, revision=page.revision), page.setup
        writer.put("state", pack((position, setup)))
        with self.steady:  # readers wait for the commit alone, however large the transfer was
            writer.sql.commit()
            self.position, self.setup = position, setup
            if page and page.whole and not page.cursor:
                self._model = None

    def _save_age(self) -> None:
        now = self._now()
        self._age_saved_s = now.uptime_s
        with self._surviving():
            writer = self._writer or self._open()
            if self._age:
                with writer.sql:
                    writer.put("age", pack(age.Age(self._age.by(now), now)))
            writer.scrub()  # in case the last one was cut short

    def _heal(self) -> None:
        if self._damaged:
            self.healed = True
            self.clear()

    def _allowed(self, query: Callable[[Shelf], list[Member]]) -> Iterator[Member]:
        return (member for member in self._read(query) or () if member.person not in self._barred)

    def _read(self, query: Callable[[Shelf], T]) -> T | None:
        with self.steady, self._surviving():
            return query(self._reader) if self._reader else None
        return None

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, BrokenSeal) as error:
            self.fault = f"cannot use {self._path}: {error}"
            self._damaged |= isinstance(error, BrokenSeal) or database.is_damage(error)
