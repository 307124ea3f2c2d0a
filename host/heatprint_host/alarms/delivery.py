"""Sending the log's alarms to one destination, in order, and at least once each.

The database holds the number of the last entry that each destination has taken. It moves only
after a send, so a failure or a restart means that the same alarm is sent again.
"""

import time

from heatprint.errors import HeatprintError
from heatprint_host.alarms.messages import Message, message
from heatprint_host.alarms.sending import SEND_WITHIN_S, Sender
from heatprint_host.alarms.severity import rank, severity_of
from heatprint_host.audit import chain, exporting
from heatprint_host.settings import Destination
from heatprint_host.site import Site
from heatprint_host.store import tables

_MOST_SINGLY = 5  # more waiting alarms share a message, so that a flood cannot hold up a duress
_MOST_A_MESSAGE = 200
_TURN_S = SEND_WITHIN_S + 5  # for which other hosts leave a destination to the one that is sending
_ALARMS = chain.Filter(kind="alarm")


class Delivery:
    def __init__(self, site: Site, name: str, destination: Destination, host: str) -> None:
        """A destination that is new starts at the end of the log."""
        self._site, self._name, self._destination, self._host = site, name, destination, host
        self._sender = Sender(name, destination.url)
        self._sender.check()
        with site.writing() as tx:
            if not tx.row(tables.deliveries, name=name):
                tx.insert(tables.deliveries, {"name": name, "through": tx.head.audited})

    def send_next(self) -> bool:
        """Send one message, and say whether there may be more. A failure raises."""
        with self._site.reading() as tx:
            row = tx.row(tables.deliveries, name=self._name)
            through = row.through if row else 0  # a restored backup may not know the destination
            waiting = chain.page(tx, through, _ALARMS, _MOST_A_MESSAGE)
        if not waiting or not self._take_turn(through):
            return False
        least = rank(self._destination.least_severity)
        wanted = [entry for entry in waiting if rank(severity_of(entry["what"])) >= least]
        if 1 < len(wanted) <= _MOST_SINGLY:
            wanted = waiting = wanted[:1]
        sent_through = through
        try:
            if wanted:
                self._send(wanted)
            sent_through = waiting[-1]["number"]
        finally:  # a failure ends the turn too, since another host may be able to reach the server
            with self._site.writing() as tx:
                ours = {"name": self._name, "through": through}
                tx.update(tables.deliveries, ours, through=sent_through, host=None)
        return True

    def _send(self, alarms: list[chain.Entry]) -> None:
        if self._destination.names:
            alarms = exporting.with_names(self._site, alarms)
        self._sender.send(message(alarms, self._site.time_zone()))

    def _take_turn(self, through: int) -> bool:
        with self._site.writing() as tx:
            row = tx.row(tables.deliveries, name=self._name)
            if row:
                is_theirs = row.host not in (None, self._host)
                if row.through != through or (
                    is_theirs and abs(time.time() - row.since_utc) < _TURN_S
                ):
                    return False
                tx.delete(tables.deliveries, name=self._name)
            turn = {"through": through, "host": self._host, "since_utc": time.time()}
            tx.insert(tables.deliveries, {"name": self._name} | turn)
        return True


def send_test(site: Site) -> dict[str, str | None]:
    """Send a test message to each destination, and return what went wrong with each."""
    test = Message("Heatprint: a test", f"Sent by {site.actor}. This is not an alarm.", "low")
    faults: dict[str, str | None] = dict.fromkeys(site.settings.notify)
    for name, destination in site.settings.notify.items():
        try:
            (sender := Sender(name, destination.url)).check()
            sender.send(test)
        except HeatprintError as error:
            faults[name] = str(error)
    return faults
