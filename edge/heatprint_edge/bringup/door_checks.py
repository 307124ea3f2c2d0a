"""The self-test of everything that is wired to the door's Pico."""

import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from heatprint.wire import frames, wiegand
from heatprint.wire.door_board import BadFrame, Card, DoorStatus, Input, Key, Prompt
from heatprint_edge.bringup.builder import Builder
from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.drivers.link import BoardFault
from heatprint_edge.terminal.checkup import Finding
from heatprint_edge.terminal.settings import DoorSettings

T = TypeVar("T")

_POLL_S = 0.02
_KEEP_AWAKE_S = 1.0
_RELAY_S = 1.0
_SETTLE_S = 0.2  # for the relay to drop, which is when a lock's coil kicks back
_NAMES = {frames.DOOR_OPEN: "door_contact", frames.EXIT: "exit_button", frames.TAMPER: "tamper"}
_ACTIONS = {
    frames.DOOR_OPEN: "Open the door, and shut it again.",
    frames.TAMPER: "Open the tamper switch, and close it again.",
    frames.EXIT: "Press the exit button.",  # last, since it releases the lock for a while
}
_CLOSED_AT_REST = "It must join its pin to ground at rest. If there is none, link the two."
_ACTIVE_AT_REST = {
    frames.DOOR_OPEN: ("reads as open while the door is shut", _CLOSED_AT_REST),
    frames.TAMPER: ("reads as open while the lid is shut", _CLOSED_AT_REST),
    frames.EXIT: (
        "reads as pressed at rest",
        "Use the button's normally open contact, and look for a short to ground.",
    ),
}
_COLOURS = ("red", "green", "amber", "dark")
_SUPPRESS = "Fit the diode across the lock, and give the lock a supply of its own."


class DoorChecks:
    """Works each output, and has the builder work each input for up to `patience_s`."""

    def __init__(
        self, board: DoorBoard, settings: DoorSettings, builder: Builder, patience_s: float
    ) -> None:
        self._board, self._settings = board, settings
        self._builder, self._patience_s = builder, patience_s

    def run(self) -> Iterator[Finding]:
        """Raises BoardFault if the board does not answer."""
        self._board.poll()
        yield Finding("door_board", "ok")
        yield from self.lamp()
        if self._settings.output == "lock":
            yield self.relay()
        yield from self.switches()
        yield self.reader()

    def relay(self) -> Finding:
        ask, boot = self._builder.ask, self._board.boot
        energised = ask("Is the relay on, as its own light shows?") == "y"
        holds = ask("Is the lock holding?") == "y"
        if energised:
            fix = "Set the module's trigger jumper, or flash again with the other --relay."
            return Finding("relay", "fault", "is on at rest", fix)
        if not holds:
            fix = (
                "A lock that opens without power goes on NC, and one that opens with power on NO. "
                "Check its supply too."
            )
            return Finding("relay", "fault", "the lock is released at rest", fix)
        self._builder.tell("Watch the lock.")
        try:
            self._board.unlock(_RELAY_S)
            time.sleep(_RELAY_S + _SETTLE_S)
            self._board.poll()
        except BoardFault:
            return Finding("relay", "fault", "the Pico was lost as the lock switched", _SUPPRESS)
        if self._board.boot != boot:
            return Finding("relay", "fault", "the Pico restarted as the lock switched", _SUPPRESS)
        if ask("Did the relay click on, and then off?") == "n":
            fix = "Check its input, supply and ground, and that 3.3 V is enough to switch it."
            return Finding("relay", "fault", "does not click", fix)
        if ask("Did the lock let go, and then hold again?") == "n":
            fix = "Check the lock's supply, its fuse, and the relay's COM terminal."
            return Finding("relay", "fault", "clicks, but the lock does not follow", fix)
        return Finding("relay", "ok")

    def lamp(self) -> Iterator[Finding]:
        seen = []
        for prompt in (Prompt.IDLE, Prompt.ACCEPTED):
            self._board.show(prompt)
            with self._polling():
                seen.append(self._builder.ask("What colour is the lamp?", _COLOURS))
        self._board.show(Prompt.IDLE)
        if seen == ["red", "green"]:
            yield Finding("lamp", "ok")
        else:
            swapped = seen == ["green", "red"]
            fix = (
                "Swap the red and green wires, and check that the lamp's common leg is a cathode."
                if swapped
                else "Check each colour's wire and resistor, and the common leg's wire to ground."
            )
            yield Finding("lamp", "fault", f"shows {seen[0]} for red, and {seen[1]} for green", fix)
        if self._builder.ask("Did the buzzer beep once, and then stay silent?") == "y":
            yield Finding("buzzer", "ok")
        else:
            fix = "It must be an active buzzer that sounds while its input is high."
            yield Finding("buzzer", "fault", "does not beep as it should", fix)

    def switches(self) -> Iterator[Finding]:
        self._builder.ask("Shut the door and the lid, and let go of the button. Ready?", ("y",))
        at_rest = self._switches()
        for switch, action in _ACTIONS.items():
            if switch == frames.DOOR_OPEN and not self._settings.contact:
                continue
            if at_rest & switch:
                yield Finding(_NAMES[switch], "fault", *_ACTIVE_AT_REST[switch])
            else:
                yield self._switch(switch, action, at_rest)

    def _switch(self, switch: int, action: str, at_rest: int) -> Finding:
        name = _NAMES[switch]
        self._poll()
        self._builder.tell(action)
        moved = self._watch(lambda status: _active(status) & ~at_rest)
        if not moved:
            fix = "If there is one, check that its wires go to its pin and to ground."
            return Finding(name, "warning", "did not change", fix)
        self._watch(lambda status: not _active(status) & ~at_rest)
        if moved == switch:
            return Finding(name, "ok")
        others = " and ".join(_NAMES[each] for each in _NAMES if each & moved & ~switch)
        return Finding(name, "fault", f"shows as {others}", "Their wires are swapped or joined.")

    def reader(self) -> Finding:
        self._builder.tell("Present a card.")
        frame = self._watch(lambda status: next(filter(_is_no_key, status.inputs), None))
        if isinstance(frame, Card):
            return Finding("reader", "ok", f"read a card of {frame.bits} bits")
        if not isinstance(frame, BadFrame):
            fix = (
                "Check its supply, the ground that it shares, and both sides of the level shifter."
            )
            return Finding("reader", "fault", "sent no card", fix)
        if frame.bits in wiegand.NUMBER_BITS:
            fix = "Swap D0 and D1."
            return Finding("reader", "fault", f"sent {frame.bits} bits with wrong parity", fix)
        fix = "Check that D0 and D1 both arrive, and that the reader is set to a known format."
        return Finding("reader", "fault", f"sent {frame.bits} bits that are no card", fix)

    def _switches(self) -> int:
        """The switches that are active now. `poll` would not show an exit button that is stuck."""
        flags = self._board.request(frames.POLL, bytes(struct.calcsize(frames.TAKEN)))[0]
        return flags & sum(frames.SWITCHES)

    @contextmanager
    def _polling(self) -> Iterator[None]:
        """While the builder thinks: a board that hears nothing shows a fault on its lamp."""

        def poll() -> None:
            while not answered.wait(_KEEP_AWAKE_S):
                with suppress(BoardFault):  # the next step reports it
                    self._board.poll()

        answered = threading.Event()
        (thread := threading.Thread(target=poll)).start()
        try:
            yield
        finally:
            answered.set()
            thread.join()

    def _watch(self, wanted: Callable[[DoorStatus], T | None]) -> T | None:
        """The first true answer about a status, or None if none comes in time."""
        deadline_s = time.monotonic() + self._patience_s
        while not (found := wanted(self._poll())) and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        return found or None

    def _poll(self) -> DoorStatus:
        status = self._board.poll()
        for entry in status.inputs:
            self._builder.tell(_describe(entry))
        return status


def _active(status: DoorStatus) -> int:
    states = status.door_open, status.exit, status.tamper
    return sum(switch for switch, on in zip(frames.SWITCHES, states, strict=True) if on)


def _is_no_key(entry: Input) -> bool:
    return not isinstance(entry, Key)


def _describe(entry: Input) -> str:
    if isinstance(entry, Card):
        return f"Card W{entry.bits}:{entry.number}"  # as --card takes it, with its length
    return f"Key {entry.char}." if isinstance(entry, Key) else f"{entry.bits} bits of no card."
