"""An open site. Every admin function takes one: the command line and the console both call them."""

import copy
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Self
from zoneinfo import ZoneInfo

from heatprint.errors import Conflict, HeatprintError
from heatprint.support.scratch import sweep
from heatprint_host.keys.key_file import Keys
from heatprint_host.settings import Settings
from heatprint_host.store.database import SCHEMA, Database
from heatprint_host.store.transaction import Connection, Head, Transaction, read_head

_NO_SITE = "the database holds no site: run `heatprint host init`, or restore a backup"


class Site:
    """A site's settings, keys and database, on which transactions are opened.

    Threads may share one. A change takes effect in every running host within moments.
    """

    def __init__(self, settings: Settings, actor: str) -> None:
        self.settings = settings
        self.actor = actor  # who the audit log says is acting
        self._withdrawn = range(0)
        self.keys = Keys.load(settings.key_file)
        sweep(settings.state)
        self.database = Database(settings.database)
        if self.database.schema() != SCHEMA:
            self.database.migrate()

    @classmethod
    def create(cls, settings: Settings, actor: str) -> Self:
        """Make the keys, unless they exist, and a site with nothing in it."""
        if not settings.key_file.exists():
            with closing(Database(settings.database)) as database:
                _refuse_existing(database)
            Keys.new().save(settings.key_file)
        site = cls(settings, actor)
        _refuse_existing(site.database)
        key_id = list(site.keys.storage)[-1]
        head = Head(
            epoch=later_epoch(0),
            revision=1,
            config_version=0,
            command_version=0,
            audited=0,
            audit_hash=b"",
            key_id=key_id,
            time_zone="UTC",
            addresses=[],
            retention_utc=time.time(),
        )
        with site.database.transaction(write=True) as connection:
            Transaction(connection, head, site.keys, actor).save_head()
        return site

    def acting_as(self, actor: str) -> Self:
        other = copy.copy(self)
        other.actor, other._withdrawn = actor, range(0)
        return other

    def take_withdrawn(self) -> range:
        """The revisions in which this actor has taken access away since the last call.

        Commands and pages call this to report on `withdrawals`, whatever the action was.
        """
        revisions, self._withdrawn = self._withdrawn, range(0)
        return revisions

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self.database.transaction(write=False) as connection:
            yield self._begin(connection, lock=False)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self.database.transaction(write=True) as connection, self.within(connection) as tx:
            yield tx
        if tx.withdrawn:
            self._withdrawn = range(self._withdrawn.start or tx.withdrawn[0], tx.withdrawn[-1] + 1)
        if tx.destroyed:
            self.database.scrub()
            sweep(self.settings.state)  # a killed restore or download leaves a copy of the data

    @contextmanager
    def within(self, connection: Connection) -> Iterator[Transaction]:
        """Write as part of a transaction that is already open."""
        tx = self._begin(connection, lock=True)
        before = copy.copy(tx.head)
        yield tx
        if tx.head != before:
            tx.save_head()

    def time_zone(self) -> ZoneInfo:
        """That of the site's clock, on which schedules run and dates are read and shown."""
        with self.reading() as tx:
            return ZoneInfo(tx.head.time_zone)

    def close(self) -> None:
        self.database.close()

    def _begin(self, connection: Connection, lock: bool) -> Transaction:
        head = read_head(connection, lock)
        if head is None:
            raise HeatprintError(_NO_SITE)
        return Transaction(connection, head, self._keys_with(head.key_id), self.actor)

    def _keys_with(self, key_id: str) -> Keys:
        """The keys, read again if they have been rotated since."""
        if key_id not in self.keys.storage:
            self.keys = Keys.load(self.settings.key_file)
        if key_id not in self.keys.storage:
            raise HeatprintError(
                f"{self.settings.key_file} lacks storage key {key_id}, which this data needs: "
                "use the keys as they were after the rotation that made it"
            )
        return self.keys


def later_epoch(epoch: int) -> int:
    """The number of a new epoch, which is at least the time in seconds.

    That keeps two restores of one backup from starting the same epoch.
    """
    return max(epoch + 1, int(time.time()))


def _refuse_existing(database: Database) -> None:
    if database.schema():
        with database.transaction(write=False) as connection:
            if read_head(connection, lock=False):
                raise Conflict("the database already holds a site")
