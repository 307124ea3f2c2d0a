"""The terminal as a secure-channel OSDP card reader, for a panel that keeps the lock."""

import logging
import math
import termios
import time
from typing import get_args

import osdp
from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint.wire.door_board import Card, to_wiegand
from heatprint_edge.store.panel_link import PanelLink, PanelLinkStore
from heatprint_edge.terminal.settings import OsdpBaud

DELIVERY_S = 2.0
COMMISSIONING_S = 300.0

_CAPABILITIES = osdp.PDCapabilities(
    [
        (osdp.Capability.CardDataFormat, 1, 0),
        (osdp.Capability.LEDControl, 1, 1),
        (osdp.Capability.AudibleControl, 1, 1),
    ]
)

log = logging.getLogger(__name__)


class _Bus(osdp.SerialChannel):  # type: ignore[misc]
    """A port that falls silent when a card is not through by its deadline.

    libosdp keeps a card queued through any outage, and repeats a reply that the panel missed for
    as long as the panel asks. Either would open the door for whoever stands there later.
    """

    def __init__(self, port: str, baud: int) -> None:
        super().__init__(port, baud)
        self.port.write_timeout = 0.1
        self.broken = False
        self.deadline_s = math.inf
        self.card_written = False  # whether the last card has been put into a reply
        self._last_reply = b""
        self._replies_to_go = 0

    def left_the_queue(self, event: object, status: int) -> None:
        """libosdp calls this when it has put an event into a reply, or has dropped it."""
        if not isinstance(event, osdp.events.CardRead):
            return
        if status != osdp.CompletionStatus.Flushed:
            self.card_written = True
        if status == osdp.CompletionStatus.Ok:
            # Only a new reply after the card's own shows that the panel has moved on.
            self._replies_to_go = 2

    def read(self, max_bytes: int) -> bytes:
        try:
            return bytes(super().read(max_bytes))
        except (OSError, termios.error):
            self.broken = True
            return b""

    def write(self, buf: bytes) -> int:
        if time.monotonic() > self.deadline_s:
            return len(buf)
        if buf != self._last_reply and self._replies_to_go:
            self._replies_to_go -= 1
            if not self._replies_to_go:
                self.deadline_s = math.inf
        self._last_reply = buf
        try:
            super().write(buf)
        except (OSError, termios.error):
            self.broken = True
        return len(buf)

    def flush(self) -> None:
        self.read(4096)

    def set_speed(self, baud: int) -> None:
        """Change the speed, once the reply that agreed to it has gone out at the old one."""
        try:
            self.port.flush()
            self.port.baudrate = baud
        except (OSError, termios.error):
            self.broken = True


class Panel:
    """The connection to an access-control panel, which sees the terminal as a card reader.

    Call `tend` often: it opens the port, and starts afresh after any trouble. Only a panel that
    has the key can give the reader another key or address, except during `commission`.
    """

    def __init__(self, port: str, store: PanelLinkStore) -> None:
        self.tampered = False  # set this, and the panel is told
        self._port, self._store = port, store
        self._session: tuple[_Bus, osdp.PeripheralDevice] | None = None
        self._why_closed = "is not open"
        self._told_tampered: bool | None = None  # in this secure channel
        self._offered: PanelLink | None = None  # while commissioning; stored only with a key
        self._commissioning_ends_s = 0.0
        osdp.set_log_handler(lambda _pd, _level, message, *_: log.debug("osdp: %s", message))

    @property
    def fault(self) -> str | None:
        link = self._offered or self._store.link
        where = f"{self._port}, address {link.address} at {link.baud} baud"
        if self._offered:
            return f"the reader is waiting for a panel to set its key, on {where}"
        if not link.key:
            return "the key that the panel set is lost: run `heatprint edge commission`"
        if not self._session:
            return f"the OSDP port {self._port} {self._why_closed}"
        if not self._session[1].is_sc_active():
            return f"no secure channel with a panel on {where}"
        return None

    def commission(self, for_s: float = COMMISSIONING_S) -> None:
        """Answer to the public default key, until a panel sets a key or the time is up."""
        self.close()
        self._offered = replace(self._store.link, key=None)
        self._commissioning_ends_s = time.monotonic() + for_s
        log.warning("any OSDP panel may set this reader's key within %.0f s", for_s)

    def send(self, card: Card) -> None:
        if self.fault or not self._session:
            raise HeatprintError(self.fault)
        bus, device = self._session
        if bus.deadline_s < math.inf:
            raise HeatprintError("the panel has not taken the previous card yet")
        length, bits = to_wiegand(card)
        data = (bits << -length % 8).to_bytes(math.ceil(length / 8))
        bus.deadline_s, bus.card_written = time.monotonic() + DELIVERY_S, False
        if not device.submit_event(osdp.events.CardRead(data=data, bits=length)):
            bus.deadline_s = math.inf
            raise HeatprintError("the card could not be queued for the panel")

    def tend(self) -> bool:
        """Keep the connection up, and say whether a card has just been dropped undelivered."""
        if self._offered and time.monotonic() >= self._commissioning_ends_s:
            self.close()  # libosdp cannot go back to refusing plain text without a new start
            self._offered = None
        if not self._session:
            self._open()
            return False
        bus, device = self._session
        while device.get_command(timeout=-1):  # the library's queue has no bound
            pass
        if not bus.broken and time.monotonic() <= bus.deadline_s:
            self._report_tamper(device)
            return False
        lost = bus.deadline_s < math.inf
        device.flush_events()
        self._told_tampered = None
        if not (bus.card_written or bus.broken):
            bus.deadline_s = math.inf
        else:  # the card is in the reply that would be repeated, and only a new session drops that
            self.close()
        return lost

    def close(self) -> None:
        if self._session:
            (bus, device), self._session = self._session, None
            device.teardown()
            bus.close()

    def _open(self) -> None:
        link = self._offered or self._store.link
        if not (link.key or self._offered):
            return
        try:
            bus = _Bus(self._port, link.baud)
        except (OSError, termios.error) as error:
            self._why_closed = f"cannot be opened ({error})"
            return
        flag = osdp.LibFlag.InstallMode if self._offered else osdp.LibFlag.EnforceSecure
        info = osdp.PDInfo(link.address, bus, link.key, flags=[flag], baud_rate=link.baud)
        device = osdp.PeripheralDevice(
            info, _CAPABILITIES, osdp.LogLevel.Error, self._answer, bus.left_the_queue
        )
        self._session, self._told_tampered = (bus, device), None
        device.start()

    def _report_tamper(self, device: osdp.PeripheralDevice) -> None:
        """Tell the panel at each change, and at the start of each secure channel."""
        if self.fault:
            self._told_tampered = None
        elif self._told_tampered != self.tampered:
            event = osdp.events.Status(type=osdp.StatusReportType.Local, report=self._local_status)
            if device.submit_event(event):  # or else it is tried again
                self._told_tampered = self.tampered

    @property
    def _local_status(self) -> bytes:
        """Tamper, and then power failure, which the terminal cannot sense."""
        return bytes([self.tampered, False])

    def _answer(self, command: object) -> object:
        """Answer one command, on libosdp's thread. The lamp and buzzer stay the terminal's own."""
        commands, link = osdp.commands, self._offered or self._store.link
        match command:
            case commands.Status(type=osdp.StatusReportType.Local):
                return commands.Status(type=osdp.StatusReportType.Local, report=self._local_status)
            case commands.Comset(address=address, baud_rate=baud) if baud in get_args(OsdpBaud):
                self._change(replace(link, address=address, baud=baud))
            case commands.ComsetDone(baud_rate=baud):
                if session := self._session:
                    session[0].set_speed(baud)
            case commands.Keyset(data=key):
                self._change(replace(link, key=key))
                self._commissioning_ends_s = 0.0
            case commands.LED() | commands.Buzzer():
                pass
            case _:
                raise osdp.NakError
        return None

    def _change(self, link: PanelLink) -> None:
        """Refuse a change that cannot be stored, or a restart would part reader and panel."""
        try:
            if link.key:
                self._store.save(link)
        except OSError as error:
            log.error("cannot store what the OSDP panel set: %s", error.strerror)
            raise osdp.NakError from error
        if self._offered:
            self._offered = link
        log.info("the OSDP panel changed the link: address %d, %d baud", link.address, link.baud)
