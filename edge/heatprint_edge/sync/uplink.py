"""The thread that keeps a terminal and its host in step. The door never waits for it."""

import logging
import random
import time
from collections.abc import Mapping
from itertools import count

from msgspec.structs import replace

from heatprint import __version__
from heatprint.errors import HeatprintError
from heatprint.recognition.captures import CAPTURE, Capture
from heatprint.recognition.model import MODEL_FORMAT
from heatprint.wire.messages import (
    MAX_REQUEST_BYTES,
    DoorOrders,
    Enrolling,
    Health,
    Placement,
    Refused,
    Reply,
    Report,
    Update,
    WantedCaptures,
)
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync.connection import Connection
from heatprint_edge.sync.identity import Identity
from heatprint_edge.sync.link_thread import LinkThread
from heatprint_edge.sync.roster import RosterSender

REPORT_EVERY_S = 5.0
_MAX_PAUSE_S = 5.0
_REFUSED_EVENTS_PAUSE_S = 30.0

log = logging.getLogger(__name__)


class Uplink(LinkThread):
    """Sends the outbox's events to the host, and applies the host's updates to the replica.

    It reconnects by itself. The door's thread calls the public methods, which never wait for the
    network.
    """

    def __init__(
        self, identity: Identity, outbox: Outbox, replica: Replica, panel: bool = False
    ) -> None:
        super().__init__("uplink", identity)
        self.connected = False
        self.fault: str | None = None  # why it is not connected
        self.events_fault: str | None = None  # why the host, though it answers, takes no events
        self.host_clock: tuple[float, float] | None = None  # UTC, and time.monotonic() then
        self.wants_captures: WantedCaptures | None = None  # as the host last said
        self.host_refreshes = False  # its templates, from those captures
        self.idle_at: str | None = None  # the host's address, while neither has anything to say
        self._outbox, self._replica = outbox, replica
        self._panel = panel  # whether an access panel has the lock
        self._obeyed: DoorOrders | None = None
        self._faults: dict[str, str] = {}
        self._enrolling: Enrolling | None = None
        self._placement: Placement | None = None
        self._unlock_by_s: list[float] = []
        self._failures = 0
        self._roster = RosterSender(replica)
        self._events_unanswered = False
        self._events_resume_s = 0.0
        outbox.on_append = self._wake

    @property
    def enrollment(self) -> Enrolling | None:
        """The enrollment that is open here. It ends with the connection, and resumes with it."""
        enrolling, placement = self._enrolling, self._placement
        return replace(enrolling, prompt="wait") if enrolling and placement else enrolling

    def send_placement(self, enrollment: str, capture: Capture) -> None:
        """Hand a capture to the host, which judges it. Ignored unless one is being asked for."""
        enrolling = self.enrollment
        if enrolling and enrolling.id == enrollment and enrolling.prompt != "wait":
            data = CAPTURE.dump(capture)
            fits = len(data) < MAX_REQUEST_BYTES - (1 << 20)  # else the host calls it unreadable
            self._placement = Placement(enrollment, enrolling.step, data if fits else b"")
            self._wake()

    def take_unlock(self) -> bool:
        """Whether an admin's unlock has come and is still fresh. Each is given out once."""
        return bool(self._unlock_by_s) and time.monotonic() < self._unlock_by_s.pop()

    def report(self, faults: Mapping[str, str]) -> None:
        """Set what the host shows as this terminal's health: each faulty part, and its fault."""
        if faults != self._faults:
            self._faults = dict(faults)
            self._wake()

    def confirm(self, obeyed: DoorOrders | None) -> None:
        """Say which orders the door has carried out, or None while its lock has yet to follow."""
        if obeyed != self._obeyed:
            self._obeyed = obeyed
            self._wake()

    def run(self) -> None:
        identity = self._identity
        for turn in count():
            self._tend()
            addresses = list(dict.fromkeys(self._replica.setup.addresses + identity.addresses))
            # Each terminal starts at its own place in the list, which spreads them over the hosts.
            address = addresses[(identity.secret_key[1] + turn) % len(addresses)]
            try:
                with self._connect(address) as link:
                    self._converse(link)
            except HeatprintError as error:
                self._disconnected(str(error))
            pause_s = min(0.05 * 2 ** min(self._failures // len(addresses), 10), _MAX_PAUSE_S)
            if self._stopping.wait(random.uniform(pause_s / 2, pause_s)):
                return

    def _tend(self) -> None:
        self._replica.tend()
        self._outbox.tend()

    def _converse(self, link: Connection) -> None:
        """Report until the link fails. Trouble with events never holds up the gallery.

        If a report with events went unanswered, they may be why, so the gallery is brought up to
        date before they are sent again. If it was refused, reports go without them for a while.
        """
        gallery_first = self._events_unanswered
        while not self._stopping.is_set():
            self._tend()
            sent_s = time.monotonic()
            report = self._report(with_events=not gallery_first and sent_s >= self._events_resume_s)
            self._events_unanswered = report.batch is not None
            reply = link.ask(report)
            self._events_unanswered = False
            if report.batch and isinstance(reply, Refused) and reply.reason == "malformed":
                self.events_fault = f"the host refuses this terminal's events: {reply.detail}"
                self._events_resume_s = sent_s + _REFUSED_EVENTS_PAUSE_S
                continue
            update = self._expect_update(reply)
            if report.batch:
                self._outbox.acknowledge()
                self.events_fault = None
            stored = self._replica.apply(update)
            self._roster.answered(report, update)
            self._heed(report, update, sent_s)
            moved = stored and self._replica.position != report.position
            if not (moved or report.batch or report.roster or gallery_first):
                self._idle(link)
            gallery_first &= moved

    def _idle(self, link: Connection) -> None:
        self.idle_at = link.address
        try:
            link.idle(REPORT_EVERY_S)
        finally:
            self.idle_at = None

    def _report(self, with_events: bool) -> Report:
        own = {"outbox": self._outbox.fault, "replica": self._replica.fault}
        faults = [(part, fault) for part, fault in (own | self._faults).items() if fault]
        lines = {_line(part): _line(fault) for part, fault in faults[:20]}
        return Report(
            self._replica.position,
            Health(__version__, len(self._outbox), lines, self._panel, MODEL_FORMAT),
            self._outbox.batch() if with_events else None,
            self._placement,
            self._replica.handed_back(),
            enforces_starts=True,
            roster=self._roster.next_part(),
            orders=self._replica.orders,
            orders_in_force=self._replica.orders_are_saved and self._obeyed == self._replica.orders,
        )

    def _expect_update(self, reply: Reply) -> Update:
        if isinstance(reply, Update):
            return reply
        if isinstance(reply, Refused) and reply.reason == "revoked":
            self._replica.clear()
        raise HeatprintError(f"the host refused: {getattr(reply, 'detail', reply)}")

    def _heed(self, report: Report, update: Update, sent_s: float) -> None:
        if not self.connected:
            log.info("connected to the host")
        self.connected, self.fault, self._failures = True, None, 0
        self.host_clock = (update.host_utc, time.monotonic())
        self._enrolling, self.wants_captures = update.enrolling, update.wants_captures
        self.host_refreshes = update.refreshes
        if report.placement:
            self._placement = None
        if update.unlock_within_s is not None:
            self._unlock_by_s[:] = [sent_s + update.unlock_within_s]

    def _disconnected(self, fault: str) -> None:
        if (self.connected or self.fault is None) and not self._stopping.is_set():
            log.warning("no link to the host: %s", fault)
        self.connected, self.fault, self._enrolling = False, fault, None
        self._failures += 1


def _line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:200])
