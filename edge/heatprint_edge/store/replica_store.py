"""The replica's database.

Members and the model are sealed. Cards and typed ids are found through blind indexes: keyed
digests, in the table `handles`.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from heatprint.support.packing import pack, unpack
from heatprint.support.sealing import digest, seal, unseal
from heatprint.wire.access_rules import Member
from heatprint.wire.messages import TOMBSTONES_A_MESSAGE, Page, Tombstone
from heatprint_edge.store import database

_CHECKED_A_STEP = 200
_SINGLES = {"state", "model", "age", "tombstones"}
_SCHEMA = """
    CREATE TABLE singles (name TEXT PRIMARY KEY, sealed BLOB);
    CREATE TABLE members (person TEXT PRIMARY KEY, sealed BLOB);
    CREATE TABLE staged (person TEXT PRIMARY KEY, sealed BLOB);
    CREATE TABLE handles (digest BLOB, person TEXT, PRIMARY KEY (digest, person)) WITHOUT ROWID;
    CREATE INDEX handles_of ON handles (person);
    CREATE TABLE tombstones (subject TEXT PRIMARY KEY, kind TEXT, signature BLOB, epoch INTEGER);
    CREATE INDEX tombstones_by_epoch ON tombstones (epoch)
"""
_TOMBSTONE_ROWS = "SELECT subject, kind, signature, epoch FROM tombstones"
_WITH_BLIND_INDEX = "WHERE person IN (SELECT person FROM handles WHERE digest = ?)"


class ReplicaStore:
    """One connection to the file. The caller commits."""

    def __init__(self, path: Path, key: bytes) -> None:
        self.sql = database.connect(path, [_create])
        self._key = key
        self._index_key = digest(key, b"handles", 32)

    def get(self, name: str) -> bytes | None:
        rows = self.sql.execute("SELECT sealed FROM singles WHERE name = ?", (name,)).fetchall()
        return self._unseal(name, rows[0][0]) if rows else None

    def put(self, name: str, data: bytes) -> None:
        self.sql.execute("REPLACE INTO singles VALUES (?, ?)", (name, seal(self._key, data, name)))

    def count(self) -> int:
        return int(self.sql.execute("SELECT count(*) FROM members").fetchall()[0][0])

    def people(self) -> set[str]:
        return {person for (person,) in self.sql.execute("SELECT person FROM members")}

    def everyone(self) -> list[Member]:
        return self._members("")

    def after(self, person: str, limit: int) -> list[Member]:
        return self._members("WHERE person > ? ORDER BY person LIMIT ?", person, limit)

    def with_id(self, person: str) -> list[Member]:
        return self._members("WHERE person = ?", person)

    def with_credential(self, credential: int | str) -> list[Member]:
        found = self._members(_WITH_BLIND_INDEX, self._blind_index(credential))
        return [member for member in found if credential in _credentials(member)]

    def tombstones_before(self, epoch: int) -> list[Tombstone]:
        query = "SELECT subject, kind, signature FROM tombstones WHERE epoch < ? LIMIT ?"
        return [Tombstone(*row) for row in self.sql.execute(query, (epoch, TOMBSTONES_A_MESSAGE))]

    def unseen(self, tombstones: list[Tombstone]) -> list[Tombstone]:
        """Those of the tombstones that have not had their effect here yet.

        A restored host issues its old tombstones again, and they must not take effect twice.
        """
        seen = "SELECT 1 FROM tombstones WHERE subject = ?"
        return [one for one in tombstones if not self.sql.execute(seen, (one.subject,)).fetchall()]

    def add_tombstones(self, tombstones: list[Tombstone], epoch: int) -> None:
        """Store tombstones, and remove the members whom they name at once.

        Only someone whose access was narrowed can come back, in a later page.
        """
        subjects = {one.subject for one in tombstones}
        checksum_of_rest = self._expected_checksum() - self._checksum_of(subjects)
        self._drop([one.about for one in self.unseen(tombstones)], "members", "staged", "handles")
        # An erasure that the host has forgotten stays due for handing back, even once revoked.
        self.sql.executemany(
            """INSERT INTO tombstones VALUES (?, ?, ?, ?) ON CONFLICT (subject) DO UPDATE
            SET kind = excluded.kind, signature = excluded.signature, epoch = excluded.epoch
            WHERE kind != 'erased' OR excluded.kind = 'erased'""",
            [(one.subject, one.kind, one.signature, epoch) for one in tombstones],
        )
        self.put("tombstones", pack(checksum_of_rest + self._checksum_of(subjects)))

    def stage(self, page: Page) -> None:
        if page.first:
            self.sql.execute("DELETE FROM staged")
        rows: list[tuple[str, bytes | None]] = [(person, None) for person in page.removed]
        rows += [(m.person, seal(self._key, pack(m), m.person)) for m in page.members]
        self.sql.executemany("REPLACE INTO staged VALUES (?, ?)", rows)

    def promote(self, page: Page) -> None:
        """A transfer's last page has come, so move the members that it staged into the gallery."""
        if page.whole:
            self.sql.execute("DELETE FROM handles")
        else:
            for table in ("members", "handles"):
                self.sql.execute(f"DELETE FROM {table} WHERE person IN (SELECT person FROM staged)")
        self._unstage_barred(page.revision.epoch)
        for row in self.sql.execute("SELECT person, sealed FROM staged"):
            rows = [(self._blind_index(each), row[0]) for each in _credentials(self._open(*row))]
            self.sql.executemany("INSERT INTO handles VALUES (?, ?)", rows)
        if page.whole:  # the tables change places, which spares the disk a copy of the gallery
            for old, new in (("members", "former"), ("staged", "members"), ("former", "staged")):
                self.sql.execute(f"ALTER TABLE {old} RENAME TO {new}")
            self.put("model", page.model or b"")
        else:
            self.sql.execute("INSERT INTO members SELECT * FROM staged")
        self.sql.execute("DELETE FROM staged")

    def scrub(self) -> None:
        """Empty the write-ahead log, in which deleted rows would otherwise live on."""
        self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def check(self) -> Iterator[None]:
        """Look for damage that no query would report, such as a card that leads to nobody.

        It pauses after every few members, so that a large gallery holds nothing up, and the
        gallery may change during a pause. Damage is raised.
        """
        self.sql.execute("PRAGMA shrink_memory")  # so that the file is read, and not the cache
        last = ""
        while True:
            members = self.after(last, _CHECKED_A_STEP)
            if not all(map(self._can_be_found, members)):
                raise database.Damaged("its index of cards is damaged")
            if len(members) < _CHECKED_A_STEP:
                break
            last = members[-1].person
            yield
        self._check_tables()

    def _can_be_found(self, member: Member) -> bool:
        query = f"SELECT person FROM members {_WITH_BLIND_INDEX}"
        return all(
            (member.person,) in self.sql.execute(query, (self._blind_index(each),)).fetchall()
            for each in _credentials(member)
        )

    def _check_tables(self) -> None:
        orphans = "SELECT 1 FROM handles WHERE person NOT IN (SELECT person FROM members)"
        unindexed = """SELECT 1 FROM members AS stored NOT INDEXED
            WHERE NOT EXISTS (SELECT 1 FROM members WHERE person = stored.person)"""
        names = {name for (name,) in self.sql.execute("SELECT name FROM singles")}
        if (
            self.sql.execute(orphans).fetchall()
            or self.sql.execute(unindexed).fetchall()
            or not names <= _SINGLES
            or (self.count() and not names >= {"state", "model"})
        ):
            raise database.Damaged("part of it is missing")
        structure = self.sql.execute("PRAGMA integrity_check(tombstones)").fetchall()
        if structure != [("ok",)] or self._checksum_of_all() != self._expected_checksum():
            raise database.Damaged("a tombstone in it is damaged")

    def _expected_checksum(self) -> int:
        """The stored checksum of all tombstones. It is a sum, so adding one reads no others."""
        stored = self.get("tombstones")
        return unpack(stored, int) if stored else self._checksum_of_all()

    def _checksum_of_all(self) -> int:
        return _checksum(self.sql.execute(_TOMBSTONE_ROWS))

    def _checksum_of(self, subjects: Iterable[str]) -> int:
        query = f"{_TOMBSTONE_ROWS} WHERE subject = ?"
        return sum(_checksum(self.sql.execute(query, (subject,))) for subject in subjects)

    def _unstage_barred(self, epoch: int) -> None:
        self.sql.execute(
            """DELETE FROM staged WHERE sealed IS NULL
            OR EXISTS (SELECT 1 FROM tombstones WHERE subject = person)"""
        )
        self.sql.execute(  # a restored host has yet to learn that these people lost access
            """DELETE FROM staged WHERE person IN
            (SELECT substr(subject, 1, instr(subject, '.') - 1) FROM tombstones WHERE epoch < ?)""",
            (epoch,),
        )

    def _drop(self, people: Iterable[str], *tables: str) -> None:
        for table in tables:
            self.sql.executemany(f"DELETE FROM {table} WHERE person = ?", zip(people))

    def _members(self, where: str, *values: object) -> list[Member]:
        rows = self.sql.execute(f"SELECT person, sealed FROM members {where}", values).fetchall()
        return [self._open(*row) for row in rows]

    def _open(self, person: str, sealed: bytes) -> Member:
        return unpack(self._unseal(person, sealed), Member)

    def _unseal(self, label: object, sealed: object) -> bytes:
        if not (isinstance(label, str) and isinstance(sealed, bytes)):
            raise database.Damaged("a row in it is damaged")
        return unseal(self._key, sealed, label)

    def _blind_index(self, credential: int | str) -> bytes:
        return digest(self._index_key, repr(credential).encode())


def _create(sql: sqlite3.Connection) -> None:
    for statement in _SCHEMA.split(";"):
        sql.execute(statement)


def _checksum(rows: Iterable[object]) -> int:
    return sum(zlib.crc32(pack(row)) for row in rows)


def _credentials(member: Member) -> set[int | str]:
    """Cards are numbers and typed ids are text, so one is never taken for the other."""
    return {*member.cards, *filter(None, (member.typed_id, member.duress_id))}
