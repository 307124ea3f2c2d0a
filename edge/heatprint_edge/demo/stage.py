"""The demo's site: a host, two doors and three enrolled people, and a way to visit a door."""

import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.simulation.fakes import Fake
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import Thing, hand
from heatprint.wire.door_board import Prompt
from heatprint_edge.demo.heat_map import heat_map
from heatprint_edge.demo.site import Host
from heatprint_edge.demo.terminal import FAST_PLATE, EmulatedTerminal
from heatprint_edge.emulators.plate import PlateEmulator

CARDS = {"Ada": 1001, "Ben": 1002, "Cleo": 1003}  # also the seeds of their hands
STRANGER = 2001
_ENROLLMENT_SPEED = 10.0
_IGNORED_HAND_S = 1.5

_REASONS = {
    "no_match": "the hand did not match the card's",
    "not_live": "it does not warm the plate as a living hand does",
    "revoked": "the door no longer knows the card, so the hand is not compared",
}


class Stage:
    """Starts the site, and prints what happens at its doors."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._console = Console(highlight=False)
        self._rng = np.random.default_rng(0)
        self.say("[bold]The hands are simulated, and the plates and door boards are emulated.")
        self.say("The host and the two terminals are the real programs, as separate processes.\n")
        self.host = Host(folder / "host")
        cleanup.callback(self.host.daemon.stop)
        self.host.start()
        self.office = self._add_door(folder, "office", cleanup)
        self.gate = self._add_door(folder, "gate", cleanup)

    def enroll_staff(self) -> None:
        self.office.wait_until_ready()
        self.say("The host is serving, and the terminals [bold]office[/] and [bold]gate[/] joined.")
        self.say("Enrollment runs in time-lapse, and the plates' cooling between hands is skipped.")
        self.office.speed = _ENROLLMENT_SPEED
        for name, card in CARDS.items():
            self.host.run("people", "add", name, "--card", card, "--group", "staff")
            placements = self.office.enroll(name, partial(self.thing, card))
            self.say(f"{name} enrolled at the office, in {placements} placements.")
        self.gate.wait_until_ready()

    def visit(self, terminal: EmulatedTerminal, title: str, card: int, thing: Thing) -> bool:
        """Present a card and then a hand, and say whether the lock opened."""
        after = self.host.newest()
        unlocks = len(terminal.door.unlocks)
        asked = terminal.swipe(card) == Prompt.PLACE_HAND
        prompts = len(terminal.door.prompts)
        with terminal.holding(thing):
            if asked:
                terminal.wait_for_result(prompts)  # the lock has answered before the lamp does
            else:
                time.sleep(_IGNORED_HAND_S)
            assert isinstance(terminal.sensor, PlateEmulator)
            picture = heat_map(terminal.sensor.snapshot(), self._console.color_system is not None)
        entry = self.host.wait_for(after, kind="decision", door=terminal.name)
        opened = len(terminal.door.unlocks) > unlocks
        row = Table.grid(padding=(0, 3))
        row.add_row(picture, f"[bold]{title}[/]\n\n{_describe(entry, opened)}")
        self._console.print("", row)
        return opened

    def _add_door(self, folder: Path, name: str, cleanup: ExitStack) -> EmulatedTerminal:
        self.host.run("doors", "add", name, "--allow", "staff")
        terminal = cleanup.enter_context(EmulatedTerminal(folder / name, self.host, name))
        terminal.daemon.start()
        return terminal

    def thing(self, seed: int, fake: Fake | None = None) -> Thing:
        """A hand, or a copy of it, placed with care but a little differently each time."""
        person, visit = Person.random(seed), Visit.random(self._rng, restlessness=0.6)
        thing = fake(person, visit, self._rng) if fake else hand(person, visit)
        return replace(thing, room_c=FAST_PLATE.room_c)

    def say(self, text: str) -> None:
        self._console.print(text)


def _describe(entry: dict[str, Any], opened: bool) -> str:
    colour = "green" if entry["outcome"] == "accept" else "red"
    lines = [f"The host recorded, as entry {entry['number']}:", ""]
    lines.append(f"[bold {colour}]{entry['outcome'].upper()}[/] at the {entry['door']}")
    if entry["name"]:
        lines.append(f"card of: {entry['name']}")
    if reason := entry.get("reason"):
        lines.append(f"reason: {reason}" + (f" ({_REASONS[reason]})" if reason in _REASONS else ""))
    if entry.get("score") is not None:
        lines.append(f"score: {entry['score']:.0f}, where {DEFAULT_THRESHOLD:.0f} is needed")
        lines.append(f"liveness: {entry['liveness']}")
        lines.append(f"decided {entry['held_s']:.1f} s after the touch")
    return "\n".join([*lines, "", "The lock opened." if opened else "The lock stayed shut."])
