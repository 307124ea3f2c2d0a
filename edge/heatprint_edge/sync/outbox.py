"""Events that the host has not yet committed."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from heatprint.events import Event, Gap
from heatprint.packing import Format, pack
from heatprint.wire.messages import EVENTS_A_BATCH, Batch
from heatprint_edge.sync import database
from heatprint_edge.sync.reserve import Reserve

_VERSION = 1
_SCHEMA = """
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        urgent INTEGER, outbox TEXT, sequence INTEGER, body BLOB
    );
    CREATE INDEX lanes ON events (urgent)
"""
_INSERT = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?)"
_MAX_AT_RISK = 10_000


class _Row(NamedTuple):
    id: int | None  # None until it is in the database
    urgent: bool
    outbox: str
    sequence: int
    body: bytes


_RESERVED = Format("reserved event", 1, _Row)


class Outbox:
    """A durable queue that never raises at the door, and that threads may share.

    Urgent and ordinary events are two lanes, each delivered in order under an outbox id that is
    new at every start, so a rebuilt or rolled-back file cannot reuse a number that the host holds.
    While the database cannot be written, events are delivered from memory, and a copy goes into
    the reserve for as long as that lasts.
    """

    def __init__(self, folder: Path, limit: int = 1_000_000) -> None:
        self.fault: str | None = None  # why events are not reaching the database
        self.healed = False  # whether a damaged file had to be rebuilt
        self.on_append: Callable[[], None] = lambda: None
        self._path = folder / "outbox.db"
        self._limit = limit
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._saved = 0
        self._reserve = Reserve(folder / "outbox.reserve")
        self._reserved = [_RESERVED.load(record) for record in self._reserve.found]
        self._at_risk: list[_Row] = []  # in memory alone
        self._sent: list[_Row] = []
        self._ids = {True: secrets.token_hex(8), False: secrets.token_hex(8)}
        self._sequence = count(1)
        self._delivered = {True: 0, False: 0}  # row ids; a full disk refuses even a delete
        if self._reserve.found_gap:
            self._add(Gap(lost=None, recorded_utc=None), urgent=True)
        self._save()

    def __len__(self) -> int:
        return self._saved + len(self._reserved) + len(self._at_risk)

    @property
    def safe(self) -> bool:
        """Whether every event is on the disk or at the host, so that a power cut loses none."""
        with self._lock:
            return not self._at_risk

    def append(self, event: Event, urgent: bool = False) -> None:
        with self._lock:
            self._add(event, urgent)
            self._save()
            if len(self._at_risk) > _MAX_AT_RISK:
                self._shed_at_risk()
        self.on_append()

    def batch(self) -> Batch | None:
        """What to send next. It stays here until it is acknowledged."""
        with self._lock:
            rows: list[_Row] = []
            for _ in range(2):  # the first try may find damage, and rebuild the file
                with self._surviving():
                    rows = self._oldest(urgent=True) or self._oldest(urgent=False)
                    break
            self._sent = list(takewhile(lambda row: row.outbox == rows[0].outbox, rows))
            events = [(row.sequence, row.body) for row in self._sent]
        return Batch(rows[0].outbox, events) if events else None

    def acknowledge(self) -> None:
        """Forget the last batch: the host has committed it."""
        with self._lock:
            sent, self._sent = self._sent, []
            if sent and sent[-1].id:
                self._delivered[sent[-1].urgent] = sent[-1].id
                self._saved -= len(sent)
            else:
                done = set(sent)
                self._reserved = [row for row in self._reserved if row not in done]
                self._at_risk = [row for row in self._at_risk if row not in done]
            self._save()

    def close(self) -> None:
        with self._lock:
            self._save()
            self._disconnect()

    def _add(self, event: Event, urgent: bool) -> None:
        row = _Row(None, urgent, self._ids[urgent], next(self._sequence), pack(event))
        self._at_risk.append(row)

    def _oldest(self, urgent: bool) -> list[_Row]:
        query = "SELECT * FROM events WHERE urgent = ? AND id > ? ORDER BY id LIMIT ?"
        values = (urgent, self._delivered[urgent], EVENTS_A_BATCH)
        waiting = [row for row in self._reserved + self._at_risk if row.urgent == urgent]
        if not self._connection:
            # An earlier run's must not overtake those in its database: the host would skip them.
            return [row for row in waiting if row.outbox == self._ids[urgent]][:EVENTS_A_BATCH]
        saved = self._connection.execute(query, values)
        return [_Row(*row) for row in saved] or waiting[:EVENTS_A_BATCH]

    def _save(self) -> None:
        with self._surviving():
            self._store(self._connection or self._connect())
        if not self._reserved:
            self._reserve.clear()
        if self._at_risk and self._reserve.add(map(_RESERVED.dump, self._at_risk)):
            self._reserved, self._at_risk = self._reserved + self._at_risk, []

    def _store(self, connection: sqlite3.Connection) -> None:
        with connection:
            query = "DELETE FROM events WHERE urgent = ? AND id <= ?"
            connection.executemany(query, self._delivered.items())
            connection.executemany(_INSERT, self._reserved + self._at_risk)
        self._saved, self._reserved, self._at_risk, self.fault = len(self), [], [], None
        if self._saved > self._limit:
            self._shed_saved(connection)

    def _shed_saved(self, connection: sqlite3.Connection) -> None:
        """Drop the oldest, urgent ones last, and enough of them that gaps stay few."""
        lost = self._saved - self._limit + 1 + self._limit // 1000
        oldest = "SELECT id FROM events ORDER BY urgent, id LIMIT ?"
        gap = pack(Gap(lost=lost, recorded_utc=None))
        with connection:
            connection.execute(f"DELETE FROM events WHERE id IN ({oldest})", (lost,))
            connection.execute(_INSERT, (None, True, self._ids[True], next(self._sequence), gap))
        self._saved -= lost - 1
        self._sent = []  # some may be gone: the rest are sent again, and counted then

    def _shed_at_risk(self) -> None:
        lost = _MAX_AT_RISK // 10
        self._at_risk = sorted(self._at_risk, key=lambda row: row.urgent)[lost:]
        self._add(Gap(lost=lost, recorded_utc=None), urgent=True)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.fault = f"cannot write {self._path}: {error}"
            if database.is_damage(error):
                with suppress(sqlite3.Error, OSError):
                    self._rebuild()

    def _connect(self) -> sqlite3.Connection:
        self._connection = database.connect(self._path, _SCHEMA, _VERSION)
        (self._saved,) = self._connection.execute("SELECT count(*) FROM events").fetchone()
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _rebuild(self) -> None:
        """Start a new file with what can still be read, and record that the rest is lost."""
        self._disconnect()
        self._saved, self._sent, self._delivered = 0, [], {True: 0, False: 0}
        self.healed = True
        self._add(Gap(lost=None, recorded_utc=None), urgent=True)
        damaged = database.set_aside(self._path)
        with self._connect() as connection:
            self._saved = connection.executemany(_INSERT, _readable_rows(damaged)).rowcount
        self._store(connection)
        database.remove(damaged)


def _readable_rows(path: Path) -> Iterator[_Row]:
    """The rows before the first damage and after the last."""
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as connection:
            yield from connection.execute(f"SELECT * FROM events ORDER BY id {order}")
