"""The door board's firmware: the switches, relay, lamp and Wiegand lines around DoorLogic."""

import machine
import pins
import runtime
import wiegand

from heatprint.wire import frames
from heatprint_edge.boards.door import DoorLogic

_DEBOUNCE_MS = 20


class Switch:
    """Counts as changed once it has held its new state for a while."""

    def __init__(self, pin: int, active_level: int, flag: int) -> None:
        self._pin = machine.Pin(pin, machine.Pin.IN)
        self._flags = {active_level: flag, 1 - active_level: 0}
        self._level = self._latest = self._pin.value()
        self._since_ms = 0

    def read(self, now_ms: int) -> int:
        level = self._pin.value()
        if level != self._latest:
            self._latest, self._since_ms = level, now_ms
        elif now_ms - self._since_ms >= _DEBOUNCE_MS:
            self._level = level
        return self._flags[self._level]


class Door:
    def __init__(self, key: bytes | None) -> None:
        self._relay, *self._signals = (
            machine.Pin(pin, machine.Pin.OUT, value=0)
            for pin in (pins.RELAY, pins.RED, pins.GREEN, pins.BUZZER)
        )
        self._switches = (
            Switch(pins.DOOR_SHUT, 0, frames.DOOR_OPEN),  # a cut wire reads as open
            Switch(pins.EXIT_PRESSED, 1, frames.EXIT),
            Switch(pins.LIDS_SHUT, 0, frames.TAMPER),
        )
        self.logic = DoorLogic(key, self._sense(0))
        self._reader = wiegand.Receiver(pins.READER_D0, pins.READER_D1, self.logic.hear)
        self._panel = wiegand.Sender(pins.PANEL_D0, pins.PANEL_D1, self.logic.outgoing)

    def _sense(self, now_ms: int) -> int:
        return sum(switch.read(now_ms) for switch in self._switches)

    def tend(self, now_ms: int) -> None:
        self.logic.sense(self._sense(now_ms), now_ms)
        self._relay.value(self.logic.unlocked(now_ms))
        for index, on in enumerate(self.logic.signals(now_ms)):
            self._signals[index].value(on)
        self._reader.tend(now_ms)
        self._panel.tend(now_ms)


door = Door(runtime.load_key())
runtime.serve(door.logic, door.tend)
