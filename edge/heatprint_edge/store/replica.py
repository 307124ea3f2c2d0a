"""A door's own copy of the gallery: encrypted on disk, and read one member at a time."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint.recognition.model import Model
from heatprint.support.packing import Format, pack, unpack
from heatprint.support.sealing import BrokenSeal, seal, unseal
from heatprint.wire.access_rules import Member, Rules
from heatprint.wire.messages import DoorOrders, Position, Revision, Setup, Tombstone, Update
from heatprint_edge.store import age, database
from heatprint_edge.store.mirrored import MirroredFile
from heatprint_edge.store.replica_store import ReplicaStore
from heatprint_edge.store.validity import (
    Validity,
    is_complete,
    is_self_contained,
    with_narrowed_rules,
    with_withdrawals,
)

T = TypeVar("T")

_DATABASE_NAME = "replica.db"
_VALIDITY_NAME = "replica.validity"
_VALIDITY = Format("gallery validity", 1, Validity)
_VALIDITY_ROOM_BYTES = 256 << 10  # for the rules, and some thousands of barred people
_CHECK_STEP_EVERY_S = 5.0
_CHECK_AGAIN_AFTER_S = 60.0


def delete(folder: Path) -> None:
    """Remove a replica that is not open."""
    (folder / _VALIDITY_NAME).unlink(missing_ok=True)
    database.remove(folder / _DATABASE_NAME)


class Replica:
    """The door's members, rules and model, as the host last sent them.

    One thread calls `apply`, `tend` and `close`; any other may read meanwhile. Hold the lock
    `steady` while reading a member and the model, so that they are of one revision. A file that
    cannot be read looks empty and infinitely old, so the door denies.
    """

    def __init__(self, folder: Path, key: bytes, now: Callable[[], age.Moment] = age.now) -> None:
        self.position = Position()
        self.setup = Setup()
        self.healed = False  # whether a damaged file had to be emptied
        self.steady = threading.RLock()
        self._path = folder / _DATABASE_NAME
        self._key = key
        self._now = now
        self._reader: ReplicaStore | None = None
        self._writer: ReplicaStore | None = None
        self._database_fault: str | None = None
        self._validity = Validity()
        self._validity_file = MirroredFile(folder / _VALIDITY_NAME, _VALIDITY_ROOM_BYTES)
        self._validity_fault: str | None = None
        self._validity_saved_s = -math.inf
        self._saved_orders = DoorOrders()
        self._model: Model | None = None
        self._checking: Iterator[None] | None = None
        self._check_due_s = -math.inf
        self._damaged = False
        self._discarded = False  # the file must go, and is never opened again
        with self._surviving_faults():
            self._open()
        self._check_and_heal()

    @property
    def fault(self) -> str | None:
        """Why changes are not reaching the disk, if they are not."""
        return self._database_fault or self._validity_fault

    @property
    def rules(self) -> Rules:
        return self._validity.rules or self.setup.rules

    @property
    def orders(self) -> DoorOrders:
        return self._validity.orders

    @property
    def orders_are_saved(self) -> bool:
        """Whether the door's orders are on the disk, and so would still hold after a restart."""
        return self._saved_orders == self.orders

    @property
    def age_s(self) -> float:
        """Powered-on time since the gallery was known to be current; infinite if it never was."""
        known = self._validity.age
        return known.by(self._now()) if known and self._reader and not self._damaged else math.inf

    @property
    def model(self) -> Model | None:
        with self.steady:
            if self._model is None and (data := self._read(lambda store: store.get("model"))):
                self._model = Model(data)
            return self._model

    def __len__(self) -> int:
        return self._read(ReplicaStore.count) or 0

    def members(self) -> list[Member]:
        return list(self._allowed(ReplicaStore.everyone))

    def members_after(self, person: str, limit: int) -> list[Member]:
        """The next members by rising id."""
        return list(self._allowed(lambda store: store.after(person, limit)))

    def member(self, person: str) -> Member | None:
        return next(self._allowed(lambda store: store.with_id(person)), None)

    def by_card(self, card: int) -> Member | None:
        return next(self._allowed(lambda store: store.with_credential(card)), None)

    def by_typed_id(self, typed: str) -> Member | None:
        """The member whose typed id, or duress id, this is."""
        return next(self._allowed(lambda store: store.with_credential(typed)), None)

    def handed_back(self) -> list[Tombstone]:
        """Tombstones from before a restore that the host has not issued again."""
        return self._read(lambda store: store.tombstones_before(self.position.buried.epoch)) or []

    def apply(self, update: Update) -> bool:
        """Store an update from the host, and say whether that was possible.

        Whatever access it withdraws is withdrawn even if the disk refuses the update.
        """
        if update.buried < self.position.buried:
            raise HeatprintError("the host offered an older revision than this terminal holds")
        if update.orders is not None:
            self._take_orders(update.orders)
        before, was_s = self._validity, self.age_s
        if not is_self_contained(update):
            self._validity = self._read(partial(with_narrowed_rules, before, update)) or before
        has_news = update.page or update.buried != self.position.buried
        # After a fault, storing even no news shows whether the disk is back.
        stored = self._store(update) if has_news or self._database_fault else True
        with self.steady:
            self._validity = replace(self._validity_after(update, stored), orders=before.orders)
        restricted = _restrictions(self._validity) != _restrictions(before)
        renewed = was_s > self.age_s + age.SAVE_EVERY_S
        if restricted or renewed or (stored and update.tombstones) or not self.orders_are_saved:
            self._save_validity()
        if not stored and (not self._reader or (restricted and self._validity_fault)):
            self._validity_file.void()  # after a restart, then, nobody passes without the host
        return stored

    def tend(self) -> None:
        """Call this often: it keeps the age on disk, and finds and replaces a damaged file."""
        if self._now().uptime_s - self._validity_saved_s >= age.SAVE_EVERY_S / 2:
            with self._surviving_faults():
                (self._writer or self._open()).scrub()  # in case the last one was cut short
            if self._writer:
                self._save_validity()
        self._check_and_heal()

    def clear(self) -> None:
        """Forget everything, so that the door denies until a host has sent it all again."""
        with self.steady, self._surviving_faults():
            self.close()
            self.position, self.setup, self._model = Position(), Setup(), None
            self._validity, self._damaged, self._discarded = Validity(), False, True
            self._database_fault = self._validity_fault = None
            self._saved_orders = self.orders
            self._open()

    def close(self) -> None:
        with self.steady:
            for store in filter(None, (self._reader, self._writer)):
                store.sql.close()
            self._reader = self._writer = self._checking = None

    def _open(self) -> ReplicaStore:
        with self.steady:
            self.close()
            if self._discarded:
                delete(self._path.parent)
                self._discarded = False
            database.check_header(self._path)
            self._reader = ReplicaStore(self._path, self._key)
            if state := self._reader.get("state"):
                self.position, self.setup = unpack(state, tuple[Position, Setup])
            self._validity = self._load_validity(self._reader)
            self._saved_orders = self.orders
            if self.position.buried < self._validity.buried:
                raise database.Damaged("it has gone back to an earlier state")
            self._writer = ReplicaStore(self._path, self._key)
            self._database_fault = None
            return self._writer

    def _load_validity(self, store: ReplicaStore) -> Validity:
        try:
            return _VALIDITY.load(unseal(self._key, self._validity_file.read(), _VALIDITY_NAME))
        except FileNotFoundError:
            known = store.get("age")  # where 0.2.0 kept it, until the first update that is stored
            return Validity(unpack(known, age.Age) if known else None)
        except (HeatprintError, OSError):
            return Validity()

    def _take_orders(self, orders: DoorOrders) -> None:
        """Save the door's orders first, and in the validity file, which a full disk still takes."""
        with self.steady:
            self._validity = replace(self._validity, orders=orders)
        self._save_validity()
        if not self.orders_are_saved:
            self._validity_file.void()  # so that a restart does not bring back the earlier ones

    def _validity_after(self, update: Update, stored: bool) -> Validity:
        has_gallery = self.position.revision != Revision()
        current = age.Age(0.0, self._now()) if has_gallery else None
        if stored:
            return Validity(current) if is_complete(update) else self._validity
        validity = self._read(partial(with_withdrawals, self._validity, update))
        if validity is None:  # the gallery cannot be read, and so has no say on who is out
            return replace(self._validity, age=None)
        return replace(validity, age=current) if is_self_contained(update) else validity

    def _save_validity(self) -> None:
        now, known = self._now(), self._validity.age
        self._validity_saved_s = now.uptime_s
        aged = age.Age(known.by(now), now) if known else None
        validity = replace(self._validity, age=aged, buried=self.position.buried)
        try:
            self._validity_file.write(seal(self._key, _VALIDITY.dump(validity), _VALIDITY_NAME))
            self._validity_fault, self._saved_orders = None, validity.orders
        except OSError as error:
            self._validity_fault = f"cannot write {self._validity_file.path}: {error.strerror}"

    def _store(self, update: Update) -> bool:
        with self._surviving_faults():
            writer = self._writer or self._open()
            with writer.sql:
                self._commit(writer, update)
            self._database_fault = None
            with self._surviving_faults():  # the update is committed, whatever becomes of this
                writer.scrub()
            return True
        return False

    def _commit(self, writer: ReplicaStore, update: Update) -> None:
        page, setup = update.page, self.setup
        position = replace(self.position, buried=update.buried, proof=update.proof)
        if update.tombstones:
            writer.add_tombstones(update.tombstones, update.buried.epoch)
        if page:
            writer.stage(page)
            position = replace(position, cursor=page.cursor)
        if page and not page.cursor:
            writer.promote(page)
            position, setup = replace(position, revision=page.revision), page.setup
        writer.put("state", pack((position, setup)))
        writer.put("age", b"")
        with self.steady:  # readers wait for the commit alone, however large the transfer was
            writer.sql.commit()
            self.position, self.setup = position, setup
            if page and page.whole and not page.cursor:
                self._model = None

    def _check_and_heal(self) -> None:
        now_s = self._now().uptime_s
        if self._writer and now_s >= self._check_due_s:
            self._check_due_s = now_s + _CHECK_STEP_EVERY_S
            steps, self._checking = self._checking or self._writer.check(), None
            with self._surviving_faults():
                try:
                    next(steps)
                    self._checking = steps
                except StopIteration:
                    self._check_due_s = now_s + _CHECK_AGAIN_AFTER_S
        if self._damaged:
            self.healed = True
            self.clear()

    def _allowed(self, query: Callable[[ReplicaStore], list[Member]]) -> Iterator[Member]:
        found = self._read(query) or ()
        return (member for member in found if member.person not in self._validity.barred)

    def _read(self, query: Callable[[ReplicaStore], T]) -> T | None:
        with self.steady, self._surviving_faults():
            return query(self._reader) if self._reader else None
        return None

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except (*database.ERRORS, BrokenSeal) as error:
            self._database_fault = f"cannot use {self._path}: {error}"
            self._damaged |= database.is_damage(error)


def _restrictions(validity: Validity) -> object:
    return validity.age is None, validity.barred, validity.rules, validity.rule_narrowed
