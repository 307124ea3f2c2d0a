"""The demo's site left running, with its console, and visitors who come when they are called."""

import queue
import secrets
import sys
import threading
import time
from contextlib import ExitStack, suppress

import click
from rich.markup import escape

from heatprint.cli.output import say
from heatprint.errors import HeatprintError, NotFound
from heatprint.simulation.fakes import FAKES
from heatprint.simulation.plate import Thing
from heatprint.wire.door_board import Prompt
from heatprint_edge.demo.site import until
from heatprint_edge.demo.stage import STRANGER, Stage
from heatprint_edge.demo.terminal import EmulatedTerminal
from heatprint_edge.emulators.typed_commands import Commands, obey

_ACCOUNT = "admin"
_LOOK_EVERY_S = 0.5
_OPEN_S = 2.0
_HELP = """Type one of these. DOOR is gate, unless you name the office.
  visit NAME [DOOR]       that person, with their card and their hand
  stranger NAME [DOOR]    somebody else, with that person's card
  cast NAME [DOOR]        a silicone cast of their hand, with their card
  force [DOOR]            the door is opened while it is locked
  quit                    or Ctrl-C: stops the site and deletes it
If you start an enrollment in the console, for a person with a card, they come by themselves."""


class OpenSite:
    """Serves the console, and acts out what is typed. A card's number is the seed of its hand."""

    def __init__(self, stage: Stage, cleanup: ExitStack) -> None:
        self._stage = stage
        self._terminals = {terminal.name: terminal for terminal in (stage.gate, stage.office)}
        self._commands: Commands = {
            "visit": self._visit,
            "stranger": self._stranger,
            "cast": self._cast,
            "force": self._force,
        }
        password = secrets.token_urlsafe(12)
        address = stage.host.open_console(_ACCOUNT, password, cleanup)
        say(f"\nThe console is at {address}\nSign in as {_ACCOUNT}, with the password {password}\n")

    def run(self) -> None:
        """Until `quit`. The end of the input does not stop it, so it can run in the background."""
        say(_HELP)
        lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=_read_lines, args=[lines], daemon=True).start()
        line = ""
        while line != "quit":
            try:
                self._answer_enrollments()
                if line:
                    obey(self._commands, line)
            except (HeatprintError, click.ClickException, ValueError) as error:
                say(f"Error: {error}")
            line = ""
            with suppress(queue.Empty):
                line = lines.get(timeout=_LOOK_EVERY_S)

    def _visit(self, name: str, door: str = "gate") -> None:
        card = self._card_of(name)
        self._come(door, f"{name}, with their own card", card, self._stage.thing(card))

    def _stranger(self, name: str, door: str = "gate") -> None:
        thing = self._stage.thing(STRANGER)
        self._come(door, f"A stranger, with {name}'s card", self._card_of(name), thing)

    def _cast(self, name: str, door: str = "gate") -> None:
        card = self._card_of(name)
        thing = self._stage.thing(card, FAKES["silicone"])
        self._come(door, f"A warmed silicone cast of {name}'s hand", card, thing)

    def _force(self, door: str = "gate") -> None:
        board = self._terminal(door).door
        until(lambda: not board.unlocked, "the lock")
        time.sleep(_OPEN_S)  # a door that opens as its lock closes is not called forced
        board.set_door(True)
        time.sleep(_OPEN_S)
        board.set_door(False)
        say(f"The {door} was forced open, and has shut again.")

    def _come(self, door: str, title: str, card: int, thing: Thing) -> None:
        self._stage.visit(self._terminal(door), escape(title), card, thing)

    def _answer_enrollments(self) -> None:
        host = self._stage.host
        for terminal in self._terminals.values():
            if terminal.door.prompts[-1] != Prompt.PLACE_HAND:
                continue
            names = {each["id"]: each["name"] for each in host.run("terminals", "list")}
            for enrollment in host.run("enrollments", "list"):
                if names[enrollment["terminal"]] == terminal.terminal:
                    terminal.present(self._stage.thing(self._card_of(enrollment["person"])))
                    say(f"A hand was placed at the {terminal.name}, for its enrollment.")

    def _terminal(self, door: str) -> EmulatedTerminal:
        if door not in self._terminals:
            raise NotFound(f"the emulated doors are {' and '.join(self._terminals)}")
        return self._terminals[door]

    def _card_of(self, who: str) -> int:
        (person,) = self._stage.host.run("people", "show", who)
        cards = [card for card in person["cards"] if isinstance(card, int) and card < 1 << 24]
        if not cards:
            raise NotFound(f"give {person['name']} a card in the console, such as 1004")
        return cards[0]


def _read_lines(lines: queue.Queue[str]) -> None:
    """Not through sys.stdin, whose lock this thread would hold when the program ends."""
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
        for line in typed:
            lines.put(line.decode(errors="replace").strip())
