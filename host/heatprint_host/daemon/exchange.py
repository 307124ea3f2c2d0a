"""One round of serving: check who is asking, commit what they sent, and only then answer."""

import time
from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from heatprint.errors import BadInput, HeatprintError
from heatprint.wire.messages import (
    REPLY,
    REQUEST,
    Count,
    DoorOrders,
    Join,
    Joined,
    Offer,
    Ping,
    Position,
    Received,
    Refused,
    Reply,
    Report,
    Revision,
    Wake,
)
from heatprint_host.access import orders, terminals, tombstones
from heatprint_host.backup import approval, restore_hold, unlisted
from heatprint_host.biometrics.attempts.inbox import Inbox
from heatprint_host.daemon import publisher
from heatprint_host.daemon.directory import Directory, Peer
from heatprint_host.daemon.intake import Intake
from heatprint_host.daemon.sockets import Handshake, Incoming, Sockets
from heatprint_host.site import Site
from heatprint_host.store.transaction import Transaction

_MALFORMED = (HeatprintError, ValueError, RecursionError)
_WAKE = REPLY.dump(Wake())
_REVOKED = Refused("revoked", "this terminal is revoked")


class _Round(msgspec.Struct):
    """The requests that were accepted, each with the route for its answer."""

    reports: dict[Peer, Report] = {}  # a terminal's newest
    joins: dict[Peer, Join] = {}
    routes: dict[Peer, bytes] = {}
    wiped: set[str] = set()  # revoked terminals that say that they hold nothing
    lost_orders: list[tuple[str, DoorOrders]] = []  # by door: later than the database's
    behind: int = 0  # the epoch of a terminal that proved itself ahead of the database


class Exchange:
    def __init__(self, site: Site, sockets: Sockets) -> None:
        self.directory = Directory()
        self.intake = Intake()
        self.inbox = Inbox(site)
        self.refusals: Counter[str] = Counter()
        self._site = site
        self._sockets = sockets
        self._publisher = publisher.Publisher(self.directory, Revision())
        self._idle: dict[str, bytes] = {}  # the route to each terminal that has been answered

    def serve(self, messages: Sequence[Incoming]) -> None:
        work = _Round()
        # Taken first, so that the keys which are read next are at least as new as the handshakes.
        handshakes = self._sockets.handshakes()
        with self._site.reading() as tx:
            self._refresh(tx)
            for handshake in handshakes:
                self._sockets.admit(handshake, self._allows(handshake))
            for message in messages:
                self._accept(tx, work, message)
        unlocks_by_utc = self._commit(work)
        if work.reports:
            with self._site.reading() as tx:
                self._refresh(tx)
                for peer, report in work.reports.items():
                    self._answer(tx, work.routes[peer], peer, report, unlocks_by_utc.get(peer.id))

    def _refresh(self, tx: Transaction) -> None:
        subscribers = self.directory.subscribers
        for terminal in self.directory.refresh(tx) & self._idle.keys():
            self._sockets.send(self._idle.pop(terminal), _WAKE)
        if subscribers - self.directory.subscribers:
            self._sockets.drop_subscribers()
        revision = Revision(tx.head.epoch, tx.head.revision)
        if revision != self._publisher.revision:
            self._publisher = publisher.Publisher(self.directory, revision)

    def _allows(self, handshake: Handshake) -> bool:
        """A revoked terminal may connect, or it would never hear that it must wipe its gallery."""
        peer = self.directory.peer(handshake.key)
        allowed = peer and (peer.role == "subscriber" or not handshake.for_feed)
        self.refusals["handshake"] += not allowed
        return bool(allowed)

    def _accept(self, tx: Transaction, work: _Round, message: Incoming) -> None:
        """A connection outlives its key's revocation, so every message is checked."""
        peer = self.directory.peer(message.key)
        if peer is None:
            self._send(message.route, Refused("unauthorised", "the key is expired or unknown"))
        elif peer.role in ("revoked", "wiped"):
            self._send(message.route, _REVOKED)
            if peer.role == "revoked" and _holds_nothing(message.data):
                work.wiped.add(peer.id)
        else:
            try:
                self._sort(tx, work, peer, message)
            except _MALFORMED as error:
                self._send(message.route, Refused("malformed", str(error)[:200]))

    def _sort(self, tx: Transaction, work: _Round, peer: Peer, message: Incoming) -> None:
        if peer.role == "subscriber":
            after = msgspec.json.decode(message.data, type=Count)
            entries = restore_hold.feed_entries(tx, after)
            self._sockets.send(message.route, msgspec.json.encode(entries))
            return
        match peer.role, REQUEST.load(message.data):
            case "token", Join() as join:
                work.joins[peer], work.routes[peer] = join, message.route
            case "terminal", Report() as report:
                self._check(tx, work, report)
                work.reports[peer], work.routes[peer] = report, message.route
                self._idle.pop(peer.id, None)
                ours = self.directory.orders_of(peer.door)
                if report.orders and self._publisher.orders(peer.door, report) != ours:
                    work.lost_orders.append((peer.door, report.orders))
            case "terminal", Offer() as offer:
                self._send(message.route, Received(self.inbox.put(peer.door, peer.id, offer)))
            case "terminal", Ping():
                self._send(message.route, Joined(peer.id, peer.door))
            case _:
                self._send(message.route, Refused("unauthorised", "not allowed with this key"))

    def _check(self, tx: Transaction, work: _Round, report: Report) -> None:
        position = report.position
        tombstones.check_signed(tx, report.handed_back)
        if position.buried > self._publisher.revision:
            if not publisher.is_proven(tx, position):
                raise BadInput("a revision that this site never issued")
            work.behind = max(work.behind, position.buried.epoch)

    def _commit(self, work: _Round) -> dict[str, float]:
        """Returns the deadline of each unlock that is now this host's alone to deliver."""
        reports = [report for report in work.reports.items() if self.intake.needs_commit(*report)]
        unlocking = [peer.id for peer in work.reports if peer.id in self.directory.unlocking]
        rosters = {peer.id: report.roster for peer, report in work.reports.items() if report.roster}
        after_restore = rosters or work.behind or work.lost_orders
        if not (reports or unlocking or work.joins or work.wiped or after_restore):
            return {}
        with self._site.writing() as tx:
            if work.behind:
                approval.require(tx, after_epoch=work.behind, cause="a terminal was ahead")
            for door, lost in work.lost_orders:
                orders.recover(tx, door, lost)
            for terminal in work.wiped:
                terminals.note_wiped(tx, terminal)
            joined = {peer: _join(tx, peer, join) for peer, join in work.joins.items()}
            events = self.intake.store(tx, reports)
            for terminal, roster in rosters.items():
                unlisted.note(tx, terminal, roster)
            unlocks_by_utc = terminals.take_unlocks(tx, unlocking) if unlocking else {}
        self.intake.committed(reports, events)
        for peer, reply in joined.items():
            self._send(work.routes[peer], reply)
        return unlocks_by_utc

    def _answer(
        self, tx: Transaction, route: bytes, peer: Peer, report: Report, unlock_by_utc: float | None
    ) -> None:
        if peer.id not in self.directory.active:  # revoked during this very round
            self._send(route, _REVOKED)
            return
        update = self._publisher.update(tx, self.directory.doors[peer.door], report)
        chosen = self._site.settings.attempts
        update = replace(update, wants_captures=chosen.wanted, refreshes=chosen.refresh_templates)
        within_s = unlock_by_utc - time.time() if unlock_by_utc else None
        enrolling = self.directory.enrolling.get(peer.id)
        self._send(route, replace(update, enrolling=enrolling, unlock_within_s=within_s))
        self._idle[peer.id] = route
        if peer.id in self.directory.unlocking and not unlock_by_utc:
            self._sockets.send(route, _WAKE)

    def _send(self, route: bytes, reply: Reply) -> None:
        if isinstance(reply, Refused):
            self.refusals[reply.reason] += 1
        self._sockets.send(route, REPLY.dump(reply))


def _holds_nothing(data: bytes) -> bool:
    """Whether a revoked terminal's request shows that it has wiped its gallery.

    A wiped terminal reports an empty position. So does one whose gallery cannot be opened or
    deleted, but that one also reports a fault.
    """
    try:
        request = REQUEST.load(data)
    except _MALFORMED:
        return False
    return (
        isinstance(request, Report)
        and request.position == Position()
        and "replica" not in request.health.faults
    )


def _join(tx: Transaction, peer: Peer, join: Join) -> Reply:
    try:
        return terminals.admit(tx, peer.id, join.public_key)
    except HeatprintError as error:
        return Refused("token", str(error))
