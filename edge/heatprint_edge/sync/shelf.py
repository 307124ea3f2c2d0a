"""The replica's file. Members and the model are sealed; cards and typed ids are keyed digests."""

from collections.abc import Iterable
from pathlib import Path

from heatprint.packing import pack, unpack
from heatprint.sealing import digest, seal, unseal
from heatprint.site import Member
from heatprint.wire.messages import TOMBSTONES_A_MESSAGE, Page, Tombstone
from heatprint_edge.sync import database

_VERSION = 1
_SCHEMA = """
    CREATE TABLE singles (name TEXT PRIMARY KEY, sealed BLOB);
    CREATE TABLE members (person TEXT PRIMARY KEY, sealed BLOB);
    CREATE TABLE staged (person TEXT PRIMARY KEY, sealed BLOB);
    CREATE TABLE handles (digest BLOB, person TEXT, PRIMARY KEY (digest, person)) WITHOUT ROWID;
    CREATE INDEX handles_of ON handles (person);
    CREATE TABLE tombstones (subject TEXT PRIMARY KEY, kind TEXT, signature BLOB, epoch INTEGER);
    CREATE INDEX tombstones_by_epoch ON tombstones (epoch)
"""


class Shelf:
    """One connection to the file. The caller commits."""

    def __init__(self, path: Path, key: bytes) -> None:
        self.sql = database.connect(path, _SCHEMA, _VERSION)
        self._key = key
        self._digest_key = digest(key, b"handles", 32)

    def get(self, name: str) -> bytes | None:
        rows = self.sql.execute("SELECT sealed FROM singles WHERE name = ?", (name,)).fetchall()
        return unseal(self._key, rows[0][0], name) if rows else None

    def put(self, name: str, data: bytes) -> None:
        self.sql.execute("REPLACE INTO singles VALUES (?, ?)", (name, seal(self._key, data, name)))

    def count(self) -> int:
        return int(self.sql.execute("SELECT count(*) FROM members").fetchall()[0][0])

    def everyone(self) -> list[Member]:
        return self._members("")

    def with_id(self, person: str) -> list[Member]:
        return self._members("WHERE person = ?", person)

    def with_handle(self, handle: int | str) -> list[Member]:
        where = "WHERE person IN (SELECT person FROM handles WHERE digest = ?)"
        found = self._members(where, self._digest(handle))
        return [member for member in found if handle in _handles(member)]

    def tombstones_before(self, epoch: int) -> list[Tombstone]:
        query = "SELECT subject, kind, signature FROM tombstones WHERE epoch < ? LIMIT ?"
        return [Tombstone(*row) for row in self.sql.execute(query, (epoch, TOMBSTONES_A_MESSAGE))]

    def bury(self, tombstones: list[Tombstone], epoch: int) -> None:
        """These take effect at once. Only someone whose access was narrowed can come back."""
        # A restored host issues its old ones again, and those people have since had their record.
        seen = "SELECT 1 FROM tombstones WHERE subject = ?"
        new = [one for one in tombstones if not self.sql.execute(seen, (one.subject,)).fetchall()]
        self._drop([stone.about for stone in new], "members", "staged", "handles")
        # An erasure that the host has forgotten stays due for handing back, even once revoked.
        self.sql.executemany(
            """INSERT INTO tombstones VALUES (?, ?, ?, ?) ON CONFLICT (subject) DO UPDATE
            SET kind = excluded.kind, signature = excluded.signature, epoch = excluded.epoch
            WHERE kind != 'erased' OR excluded.kind = 'erased'""",
            [(stone.subject, stone.kind, stone.signature, epoch) for stone in tombstones],
        )

    def stage(self, page: Page) -> None:
        if page.first:
            self.sql.execute("DELETE FROM staged")
        rows: list[tuple[str, bytes | None]] = [(person, None) for person in page.removed]
        rows += [(m.person, seal(self._key, pack(m), m.person)) for m in page.members]
        self.sql.executemany("REPLACE INTO staged VALUES (?, ?)", rows)

    def promote(self, page: Page) -> None:
        """Make what is staged the gallery."""
        if page.whole:
            self.sql.execute("DELETE FROM handles")
        else:
            for table in ("members", "handles"):
                self.sql.execute(f"DELETE FROM {table} WHERE person IN (SELECT person FROM staged)")
        self._unstage_barred(page.revision.epoch)
        for row in self.sql.execute("SELECT * FROM staged"):
            rows = [(self._digest(handle), row[0]) for handle in _handles(self._open(*row))]
            self.sql.executemany("INSERT INTO handles VALUES (?, ?)", rows)
        if page.whole:  # the tables change places, which spares the disk a copy of the gallery
            for old, new in (("members", "former"), ("staged", "members"), ("former", "staged")):
                self.sql.execute(f"ALTER TABLE {old} RENAME TO {new}")
            self.put("model", page.model or b"")
        else:
            self.sql.execute("INSERT INTO members SELECT * FROM staged")
        self.sql.execute("DELETE FROM staged")

    def scrub(self) -> None:
        """Deleted rows are overwritten in the file, but live on in its log until this."""
        self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")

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
        rows = self.sql.execute(f"SELECT * FROM members {where}", values).fetchall()
        return [self._open(*row) for row in rows]

    def _open(self, person: str, sealed: bytes) -> Member:
        return unpack(unseal(self._key, sealed, person), Member)

    def _digest(self, handle: int | str) -> bytes:
        return digest(self._digest_key, repr(handle).encode())


def _handles(member: Member) -> set[int | str]:
    """Cards are numbers and typed ids are text, so one is never taken for the other."""
    return {*member.cards, *filter(None, (member.typed_id, member.duress_id))}
