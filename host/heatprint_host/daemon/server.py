"""`heatprint host serve`: the loop that answers terminals, the feed, and the background jobs."""

import logging
import resource
import socket
import time
from contextlib import suppress

import msgspec

from heatprint.errors import HeatprintError
from heatprint_host.alarms import silence
from heatprint_host.alarms.delivery import Delivery
from heatprint_host.backup import restore_hold
from heatprint_host.biometrics import models
from heatprint_host.biometrics.attempts import kept
from heatprint_host.biometrics.enrollment import lookalikes, states, work
from heatprint_host.daemon import health
from heatprint_host.daemon.exchange import Exchange
from heatprint_host.daemon.sockets import Sockets
from heatprint_host.daemon.worker import Worker
from heatprint_host.people import blind_indexes, persons, retention
from heatprint_host.site import Site

_LOOK_EVERY_S = 0.025  # at the database, for what admins and other hosts have changed
_SCRUB_EVERY_S = 60.0
_RETRY_S = 0.5
_STOP_WITHIN_S = 5.0

log = logging.getLogger(__name__)


class Server:
    def __init__(self, site: Site) -> None:
        _allow_many_connections()
        settings = site.settings
        self._site = site
        self.sockets = Sockets(site.keys.link, settings.listen, settings.feed)
        self.exchange = Exchange(site, self.sockets)
        self._name = f"{socket.gethostname()} {self.sockets.listen}"
        self._attempts = Worker("keeping attempts", self.exchange.inbox.take_one)
        self._jobs = [
            self._attempts,
            Worker("enrolling", lambda: work.advance(site)),
            Worker("searching", lambda: lookalikes.search(site)),
            Worker("starting", lambda: persons.announce_starts(site, time.time())),
            Worker("indexing", lambda: blind_indexes.renew_some(site)),
            Worker("refitting", lambda: models.refit(site)),
        ]
        self._senders = [
            Worker(f"notifying {name}", Delivery(site, name, destination, self._name).send_next)
            for name, destination in settings.notify.items()
        ]
        self._upkeep = Worker("upkeep", self._keep_up)
        self._started_s = self._kept_up_s = self._scrub_at_s = time.monotonic()
        self._poked_for: object = None
        self._audited = 0
        self._published: int | None = None
        self._fault: str | None = None

    def __enter__(self) -> "Server":
        self._keep_up()
        for worker in (*self._jobs, *self._senders, self._upkeep):
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        workers = (*self._jobs, *self._senders, self._upkeep)
        self.sockets.close()
        for worker in workers:
            worker.stop()
        deadline_s = time.monotonic() + _STOP_WITHIN_S
        for worker in workers:  # a fit that is cut short is done again
            worker.join(max(deadline_s - time.monotonic(), 0))
        with suppress(HeatprintError):
            health.sign_off(self._site, self._name)

    def turn(self) -> None:
        """Answer the terminals that are waiting, wake the background jobs, and publish the feed.

        Without the database nothing is answered: terminals keep their events, and try again.
        """
        try:
            self.exchange.serve(self.sockets.receive(_LOOK_EVERY_S))
            self._poke()
            self._publish()
            self._fault = None
        except HeatprintError as error:
            if str(error) != self._fault:
                log.error("%s", error)
            self._fault = str(error)
            time.sleep(_RETRY_S)

    def _poke(self) -> None:
        if self.exchange.inbox:
            self._attempts.poke()
        if not (head := self.exchange.directory.head):
            return
        counters = head.revision, head.config_version, head.command_version
        if counters != self._poked_for:
            self._poked_for = counters
            for worker in self._jobs:
                worker.poke()
        if head.audited != self._audited:
            self._audited = head.audited
            for worker in self._senders:
                worker.poke()

    def _publish(self) -> None:
        """The feed follows the log, so it also carries what admins and other hosts add."""
        directory = self.exchange.directory
        newest = directory.head.audited if directory.head else 0
        if self._published is None or not (self.sockets.feed and directory.subscribers):
            self._published = newest
        self._published = min(self._published, newest)  # a restore may have shortened the log
        if self._published < newest:
            with self._site.reading() as tx:
                for entry in restore_hold.feed_entries(tx, after=self._published):
                    self.sockets.publish(msgspec.json.encode(entry))
                    self._published = entry["number"]

    def _keep_up(self) -> bool:
        faults = {worker.name: worker.fault for worker in (*self._jobs, *self._senders)}
        faults["serving"] = self._fault
        with self._site.writing() as tx:
            health.sign_on(tx, self._name, {part: fault for part, fault in faults.items() if fault})
            states.close_overdue(tx)
            kept.expire(tx, self._site.settings.attempts)
            silence.raise_and_end(tx, time.monotonic() - self._started_s)
        if time.monotonic() > self._scrub_at_s:
            self._scrub_at_s = time.monotonic() + _SCRUB_EVERY_S
            self._site.database.scrub()
        before_s, self._kept_up_s = self._kept_up_s, time.monotonic()
        return retention.expire(self._site, time.time(), self._kept_up_s - before_s)


def _allow_many_connections() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
