"""The outbox's database. It notices when an event in it has changed or has gone missing."""

import secrets
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from heatprint.errors import HeatprintError
from heatprint.support.packing import Format, pack
from heatprint.wire.messages import Count, Id
from heatprint_edge.store import database
from heatprint_edge.store.mirrored import MirroredFile

_MARK = Format("outbox mark", 1, int)
_MARK_ROOM_BYTES = 4096
_INSERT = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?)"


class QueuedEvent(NamedTuple):
    """A packed event, with the outbox id and the number by which the host tells repeats."""

    row_id: int | None  # None until it is in the database
    urgent: bool
    outbox: Id
    sequence: Count
    body: bytes


class OutboxStore:
    """Events in the order of their arrival. Each method may raise one of `database.ERRORS`.

    Every row has a checksum. SQLite reads a file that was emptied, or whose log is damaged, as an
    earlier state and without complaint, so a second file marks the newest row that was committed.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "outbox.db"
        self.count = 0  # of the events that are not yet delivered
        self._set_aside = folder / "outbox.damaged"
        self._mark = MirroredFile(folder / "outbox.mark", _MARK_ROOM_BYTES)
        self._marked_id = 0
        self._sql: sqlite3.Connection | None = None
        # The last delivered row of each lane. A full disk refuses even a delete, so that can lag.
        self._delivered_id = {True: 0, False: 0}
        self._emptied = False
        with suppress(OSError):
            self._emptied = self.path.stat().st_size == 0
        with suppress(OSError, HeatprintError):
            self._marked_id = _MARK.load(self._mark.read())

    @property
    def is_open(self) -> bool:
        return self._sql is not None

    def add(self, events: Iterable[QueuedEvent], probe: bool = False) -> None:
        """Commit these events, and delete those that have been delivered.

        With `probe` it writes even if there is nothing to do, which shows whether the disk works.
        """
        with self._connection() as sql:
            query = "DELETE FROM events WHERE urgent = ? AND id <= ?"
            sql.executemany(query, self._delivered_id.items())
            added = sql.executemany(_INSERT, map(_row, events)).rowcount
            if probe:
                database.stamp(sql, len(_MIGRATIONS))
        self.count += added
        if added:
            self._set_mark(_newest_id(sql))

    def oldest(self, urgent: bool, limit: int) -> list[QueuedEvent]:
        query = "SELECT * FROM events WHERE urgent = ? AND id > ? ORDER BY id LIMIT ?"
        rows = self._connection().execute(query, (urgent, self._delivered_id[urgent], limit))
        return [_event(row) for row in rows.fetchall()]

    def note_delivered(self, events: Sequence[QueuedEvent]) -> None:
        """Note that the host has these events, so that `oldest` does not return them again."""
        self._delivered_id[events[-1].urgent] = events[-1].row_id or 0
        self.count -= len(events)

    def replace_oldest(self, count: int, gap: QueuedEvent) -> None:
        """Drop that many events, urgent ones last, and add the gap that stands for them."""
        oldest = "SELECT id FROM events ORDER BY urgent, id LIMIT ?"
        with self._connection() as sql:
            sql.execute(f"DELETE FROM events WHERE id IN ({oldest})", (count,))
            sql.execute(_INSERT, _row(gap))
        self.count -= count - 1
        self._set_mark(_newest_id(sql))

    def start_afresh(self) -> None:
        """Set a damaged file aside. Its sound events are copied once a new file can be made."""
        self.close()
        database.move(self.path, self._set_aside)
        self.count, self._marked_id, self._emptied = 0, 0, False
        self._delivered_id = {True: 0, False: 0}

    def close(self) -> None:
        if self._sql:
            self._sql.close()
        self._sql = None

    def _connection(self) -> sqlite3.Connection:
        if not self._sql:
            database.check_header(self.path)
            self._sql = database.connect(self.path, _MIGRATIONS)
            try:
                self._take_stock(self._sql)
            except BaseException:
                self.close()
                raise
        return self._sql

    def _take_stock(self, sql: sqlite3.Connection) -> None:
        if self._set_aside.exists():
            with sql:
                sql.executemany(_INSERT, map(_row, _sound_events(self._set_aside)))
            database.remove(self._set_aside)
        if sql.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise database.Damaged("its structure is damaged")
        if self._emptied or _newest_id(sql) < self._marked_id:
            raise database.Damaged("its newest events are missing")
        (self.count,) = sql.execute("SELECT count(*) FROM events").fetchone()
        self._set_mark(_newest_id(sql))

    def _set_mark(self, row_id: int) -> None:
        """Note the newest committed row in the second file.

        The door does not wait for this write: a mark that lags only detects less loss.
        """
        with suppress(OSError):
            self._mark.write(_MARK.dump(row_id), durably=False)


def new_outbox_id() -> str:
    """A random name for a new run of sequence numbers."""
    return secrets.token_hex(8)


def _newest_id(sql: sqlite3.Connection) -> int:
    """The highest row id that was ever given out, although that row may be deleted."""
    query = "SELECT max(CAST(seq AS INTEGER)) FROM sqlite_sequence WHERE name = 'events'"
    return sql.execute(query).fetchone()[0] or 0


def _checksum(urgent: object, outbox: object, sequence: object, body: object) -> int:
    return zlib.crc32(pack((bool(urgent), outbox, sequence, body)))


def _row(event: QueuedEvent) -> tuple[object, ...]:
    return (*event, _checksum(*event[1:]))


def _event(row: Sequence[Any]) -> QueuedEvent:
    """The event in a row, which must be as it was written and fit for the wire."""
    with suppress(ValueError):
        row_id, urgent, outbox, sequence, body, *checksum = row  # format 1 had no checksum
        if checksum in ([], [_checksum(urgent, outbox, sequence, body)]):
            return msgspec.convert((row_id, bool(urgent), outbox, sequence, body), QueuedEvent)
    raise database.Damaged("an event in it is damaged")


def _sound_events(path: Path) -> Iterator[QueuedEvent]:
    """What a damaged file still holds, read from both ends for as far as SQLite can go."""
    for order in ("ASC", "DESC"):
        with suppress(*database.ERRORS), closing(database.open_as_it_is(path)) as sql:
            sql.text_factory = lambda text: text.decode(errors="replace")
            (width,) = sql.execute("SELECT count(*) FROM pragma_table_info('events')").fetchone()
            columns = ", ".join(f"c{place}" for place in range(width))  # names can be damaged too
            query = f"WITH kept ({columns}) AS (SELECT * FROM events) SELECT * FROM kept"
            for row in sql.execute(f"{query} ORDER BY c0 {order}"):
                with suppress(database.Damaged):
                    yield _event(row)


def _create(sql: sqlite3.Connection) -> None:
    sql.execute(
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            urgent INTEGER, outbox TEXT, sequence INTEGER, body BLOB
        )"""
    )
    sql.execute("CREATE INDEX lanes ON events (urgent)")


def _add_checksums(sql: sqlite3.Connection) -> None:
    """Events whose numbers were already out of order get new ones, or the host would skip them."""
    sql.execute(
        """UPDATE events SET outbox = ? || urgent, sequence = id WHERE id IN (
            SELECT id FROM (
                SELECT id, sequence, max(sequence) OVER (PARTITION BY outbox ORDER BY id) AS highest
                FROM events
            ) WHERE sequence < highest
        )""",
        (new_outbox_id(),),
    )
    sql.create_function("checksum", 4, _checksum)
    sql.execute("ALTER TABLE events ADD COLUMN checksum INTEGER")
    sql.execute("UPDATE events SET checksum = checksum(urgent, outbox, sequence, body)")


_MIGRATIONS = (_create, _add_checksums)
