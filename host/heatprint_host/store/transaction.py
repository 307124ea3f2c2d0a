"""One transaction on the site: plain row access, its counters, and its keys."""

import copy
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Column, ColumnElement, Executable, Table, bindparam, func, select
from sqlalchemy import Connection as Connection  # which other packages only pass along
from sqlalchemy import Row as _Row

from heatprint.support.sealing import digest, seal, unseal
from heatprint_host.keys.key_file import Keys
from heatprint_host.store import tables

T = TypeVar("T")
Row = _Row[*tuple[Any, ...]]
Listed = tuple[ColumnElement[int], Sequence[ColumnElement[bool]]]  # an index's order, and its key

_SAMPLED = 20_000
MAX_IN = 10_000  # values in one IN list; SQLite allows 32,766 in a statement


class Head(msgspec.Struct):
    """The site's own row, in the order of its columns. A writer's changes here are committed."""

    epoch: int
    revision: int
    config_version: int  # counts changes to doors, rules, models and who may connect
    command_version: int  # counts changes to open enrollments and remote unlocks
    audited: int  # the number of the newest log entry
    audit_hash: bytes
    key_id: str
    time_zone: str
    addresses: list[str]
    retention_utc: float
    held_since: int | None = None
    backup_epoch: int | None = None
    backup_revision: int | None = None
    catch_up_from_utc: float | None = None

    def columns(self) -> dict[str, object]:
        return dict(zip(tables.site.c.keys(), msgspec.structs.astuple(self), strict=True))


class Transaction:
    """One consistent view of the site, with plain access to rows.

    A `where` argument names a column and its value. A list there means any of its values.
    """

    def __init__(self, connection: Connection, head: Head, keys: Keys, actor: str) -> None:
        self.connection = connection
        self.head = head
        self.keys = keys
        self.actor = actor
        self.destroyed = False  # whether something was deleted that must leave no trace
        self.withdrawn: list[int] = []  # the revision of each tombstone that was issued

    def acting_as(self, actor: str) -> "Transaction":
        """The same transaction, for carrying out what somebody else asked for earlier."""
        other = copy.copy(self)
        other.actor = actor
        return other

    def next_revision(self) -> int:
        self.head.revision += 1
        return self.head.revision

    def config_changed(self) -> None:
        """Have running hosts read the doors, the rules, the models and who may connect again."""
        self.head.config_version += 1

    def commands_changed(self) -> None:
        """Have running hosts read the open enrollments and the unlocks again."""
        self.head.command_version += 1

    def latest_utc(self) -> float:
        """Now, or the latest time that the site has seen if this machine's clock is behind that."""
        return max(time.time(), self.head.retention_utc)

    def wrap(self, key: bytes, owner: str) -> bytes:
        """Seal the key of a person or a model under the site's storage key."""
        return seal(self.keys.storage[self.head.key_id], key, f"the key of {owner}")

    def unwrap(self, wrapped: bytes, owner: str) -> bytes:
        return unseal(self.keys.storage[self.head.key_id], wrapped, f"the key of {owner}")

    def blind_index(self, term: str) -> bytes:
        """A keyed digest, by which a sealed record can be found without storing the term."""
        return digest(self.keys.storage[self.head.key_id], term.encode())

    def save_head(self) -> None:
        """Write the site's own row, or make it if the site is new."""
        if not self.update(tables.site, {}, **self.head.columns()):
            self.insert(tables.site, self.head.columns())

    def fetch(self, query: Executable) -> Sequence[Row]:
        return self.connection.execute(query).all()

    def rows(self, table: Table, **where: object) -> Sequence[Row]:
        return rows_of(self.connection, table, **where)

    def row(self, table: Table, **where: object) -> Row | None:
        return self.connection.execute(
            select(table).where(*matching(table, where)).limit(1)
        ).first()

    def count(self, table: Table, **where: object) -> int:
        query = select(func.count()).select_from(table).where(*matching(table, where))
        return self.connection.execute(query).scalar_one()

    def present(self, column: Column[Any], values: Sequence[T]) -> list[T]:
        """Those of many values that the column holds. They go straight to the driver, for speed."""
        found: list[T] = []
        for some in chunks(values):
            among = f"{column.name} IN ({self._marks(len(some))})"
            query = f"SELECT DISTINCT {column.name} FROM {column.table.name} WHERE {among}"
            found += self.connection.exec_driver_sql(query, tuple(some)).scalars()
        return found

    def rarest(self, choices: Mapping[T, Listed]) -> T:
        """Which of several indexed conditions matches the fewest rows.

        SQLite keeps no statistics here, so each index is sampled. The condition whose newest
        matches reach furthest back is the rarest.
        """

        def reach(choice: T) -> int:
            number, terms = choices[choice]
            query = select(number).where(*terms).order_by(number.desc())
            return self.connection.scalar(query.offset(_SAMPLED).limit(1)) or 0

        return min(choices, key=reach) if len(choices) > 1 else next(iter(choices))

    def insert(self, table: Table, *rows: Mapping[str, object]) -> None:
        if rows:
            self.connection.execute(table.insert(), rows)

    def insert_tuples(self, table: Table, rows: Sequence[tuple[object, ...]]) -> None:
        """Whole rows of plain values, straight to the driver, which is twice as fast."""
        if rows:
            statement = f"INSERT INTO {table.name} VALUES ({self._marks(len(table.c))})"
            self.connection.exec_driver_sql(statement, rows)

    def update(self, table: Table, where: Mapping[str, object], **values: object) -> int:
        statement = table.update().where(*matching(table, where)).values(values)
        return self.connection.execute(statement).rowcount

    def delete(self, table: Table, **where: object) -> int:
        return self.connection.execute(table.delete().where(*matching(table, where))).rowcount

    def update_each(self, table: Table, rows: Mapping[str, Mapping[str, object]]) -> None:
        """Give many rows new values, each by its `id`."""
        if rows:
            statement = table.update().where(table.c.id == bindparam("_id"))
            self.connection.execute(
                statement, [{**values, "_id": id} for id, values in rows.items()]
            )

    def _marks(self, count: int) -> str:
        """Placeholders for so many values, as the database's driver writes them."""
        return ", ".join(["?" if self.connection.dialect.name == "sqlite" else "%s"] * count)


def read_head(connection: Connection, lock: bool) -> Head | None:
    row = connection.execute(_LOCK_HEAD if lock else _READ_HEAD).first()
    return Head(*row) if row else None


def rows_of(connection: Connection, table: Table, **where: object) -> Sequence[Row]:
    query = select(table).where(*matching(table, where))
    return connection.execute(query.order_by(*table.primary_key)).all()


def matching(table: Table, where: Mapping[str, object]) -> list[ColumnElement[bool]]:
    return [
        table.c[name].in_(value) if isinstance(value, list) else table.c[name] == value
        for name, value in where.items()
    ]


def unindexed(text: ColumnElement[Any]) -> ColumnElement[Any]:
    """The same value, in a form for which the planner will not pick the column's index."""
    return text.concat("")


def chunks(values: Sequence[T], size: int = MAX_IN) -> Iterator[list[T]]:
    return (list(values[start : start + size]) for start in range(0, len(values), size))


_READ_HEAD = select(tables.site)
_LOCK_HEAD = _READ_HEAD.with_for_update()
