"""SQLite or PostgreSQL, behind the same two kinds of transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from heatprint.errors import BadInput, HeatprintError
from heatprint_host.store.copying import ATTACHED, copy_tables
from heatprint_host.store.faults import StoreFault
from heatprint_host.store.write_lock import (
    TIMEOUT_S,
    PostgresqlLock,
    SqliteLock,
    begin_writing,
    busy_timeout,
)

SCHEMA = "0003"  # the newest migration, named here so that opening need not load Alembic
_SCRUB_MS = 250  # how long it waits for readers


class Database:
    def __init__(self, place: Path | str) -> None:
        self.file = place if isinstance(place, Path) else None
        self._engine = _sqlite(place) if isinstance(place, Path) else _postgresql(place)
        self._lock = SqliteLock(place) if isinstance(place, Path) else PostgresqlLock()

    @contextmanager
    def transaction(self, write: bool, source: Path | None = None) -> Iterator[Connection]:
        """A reader sees one moment throughout. A writer commits durably, or not at all.

        `source` is a SQLite file that `copy_tables` is to be given.
        """
        with _faults(), self._engine.connect() as connection:
            if self.file and source:
                connection.detach()  # from the pool, so that it closes afterwards
                connection.exec_driver_sql(f"ATTACH ? AS {ATTACHED}", (str(source),))
                connection.info[ATTACHED] = True
            if write:
                begin_writing(connection, self._lock)
            elif self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()

    def write_lock_holders(self) -> list[str]:
        """Who is writing now, for a message. One that is stopped is made to let go."""
        with _faults(), self._engine.connect() as connection:
            return self._lock.free_from_stopped(connection)

    def schema(self) -> str | None:
        with self.transaction(write=False) as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", f"{__package__}:migrations")
        with self.transaction(write=True) as settings.attributes["connection"]:
            try:
                command.upgrade(settings, SCHEMA)
            except util.CommandError as error:
                raise HeatprintError(
                    f"the database is of a newer Heatprint than this one: upgrade it ({error})"
                ) from error

    def copy_to(self, path: Path) -> None:
        """Write one moment of this database to a new SQLite file, holding no writer up."""
        if self.file:
            path.touch(mode=0o600)
            with _faults(), self._engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(path),))
            return
        with closing(Database(path)) as copy:
            copy.migrate()
            with self.transaction(write=False) as source, copy.transaction(write=True) as target:
                copy_tables(source, target)

    def scrub(self) -> None:
        """Remove the last traces of deleted rows from a SQLite database.

        SQLite overwrites what is deleted, but its write-ahead log holds the old pages until a
        checkpoint. Writers wait for that, so it gives way to a long reader, such as a backup, and a
        running host tries again later.
        """
        if not self.file:
            return
        with _faults(), self._engine.connect() as connection, busy_timeout(connection, _SCRUB_MS):
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise StoreFault(f"the database failed: {cause}") from error


def _sqlite(path: Path) -> Engine:
    if not path.exists():  # closing any descriptor of an open database would drop its locks
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "timeout": TIMEOUT_S},
        hide_parameters=True,
        json_deserializer=msgspec.json.decode,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            """PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;
            PRAGMA cache_size=-65536; PRAGMA wal_autocheckpoint=10000;"""
        )

    return engine


def _postgresql(url: str) -> Engine:
    try:
        return create_engine(
            make_url(url).set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 5, "tcp_user_timeout": TIMEOUT_S * 1000},
            hide_parameters=True,
            pool_pre_ping=True,
        )
    except (ValueError, ArgumentError):  # whose text may quote the password
        raise BadInput(
            "cannot read the `postgresql` URL: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
            ", with a number for the port and %40 for an @ in the password"
        ) from None
