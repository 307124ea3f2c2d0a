"""The thread that takes the captures of decided attempts to a host that has asked for them.

Captures are large, and the door needs none of them delivered. So they wait in memory only, travel
on a connection of their own, and start only while the uplink has nothing to say.
"""

import logging
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from heatprint.errors import HeatprintError
from heatprint.recognition.captures import CAPTURE, Presentation
from heatprint.wire.events import Decision
from heatprint.wire.messages import MAX_OFFER_BYTES, OFFER_EVERY_S, Offer
from heatprint_edge.sync.identity import Identity
from heatprint_edge.sync.link_thread import LinkThread
from heatprint_edge.sync.uplink import Uplink

MAX_WAITING = 4  # past this, the oldest is dropped

log = logging.getLogger(__name__)


class _Decided(NamedTuple):
    decision: Decision
    threshold: float
    presentation: Presentation


class Courier(LinkThread):
    """Sends each capture once at most. The door's thread calls `follow`, which never waits."""

    def __init__(self, identity: Identity, uplink: Uplink, is_emulated: Callable[[], bool]) -> None:
        super().__init__("courier", identity)
        self._uplink, self._is_emulated = uplink, is_emulated
        self._on_the_sensor: _Decided | None = None
        self._waiting: deque[_Decided] = deque(maxlen=MAX_WAITING)

    def follow(
        self, presentation: Presentation, decision: Decision | None, threshold: float
    ) -> None:
        """Take each view of a hand, with the decision that it led to, if any.

        A hand stays for a moment after its decision, and its capture is sent as it was at the end.
        """
        decided = self._on_the_sensor
        if decision:
            decided = _Decided(decision, threshold, presentation)
        if decided and decided.presentation.number == presentation.number:
            decided = decided._replace(presentation=presentation)
            if not (presentation.complete or presentation.lifted):
                self._on_the_sensor = decided
                return
        self._on_the_sensor = None
        if decided and self._is_wanted(decided.decision):
            self._waiting.append(decided)

    def run(self) -> None:
        while not self._stopping.wait(OFFER_EVERY_S):
            if self._waiting and (address := self._uplink.idle_at):
                try:
                    self._send(self._waiting.popleft(), address)
                except HeatprintError as error:
                    log.info("a capture was dropped: %s", error)

    def _is_wanted(self, decision: Decision) -> bool:
        """A capture of nobody in particular is never sent, as the host has no key for it."""
        is_entry = decision.outcome == "accept" and decision.claim == "card"
        wanted = self._uplink.wants_captures
        return bool(decision.person) and (wanted == "all" or (wanted == "entries" and is_entry))

    def _send(self, decided: _Decided, address: str) -> None:
        decision = decided.decision
        if not self._is_wanted(decision):  # the host has changed its mind meanwhile
            return
        capture = CAPTURE.dump(decided.presentation.capture)
        if len(capture) > MAX_OFFER_BYTES:
            raise HeatprintError(f"it is larger than {MAX_OFFER_BYTES >> 20} MiB")
        with self._connect(address) as link:
            link.ask(Offer(decision, decided.threshold, capture, self._is_emulated()))
