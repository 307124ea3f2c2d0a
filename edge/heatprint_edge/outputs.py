"""The ways to open a door: its own lock, or a card number for the panel that has the lock."""

from heatprint.errors import HeatprintError
from heatprint.wire.door_board import Card
from heatprint_edge.door.entrance import Admit
from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.settings import Settings


class Output:
    """Both ways of opening raise HeatprintError when they cannot."""

    def __init__(self, settings: Settings, board: DoorBoard) -> None:
        self._settings = settings.door
        self._board = board
        self._panel = None
        self._last_person: str | None = None
        if settings.door.output == "osdp":
            from heatprint_edge.drivers.osdp import Panel, load_panel_key

            self._panel = Panel(settings.osdp, load_panel_key(settings.key_file("osdp")))

    @property
    def fault(self) -> str | None:
        return self._panel.fault if self._panel else None

    def admit(self, admit: Admit) -> None:
        if self._settings.output == "lock":
            self.unlock()
        else:
            (self._panel or self._board).send(self._card(admit))
            self._last_person = admit.member.person

    def unlock(self) -> None:
        if self._settings.output != "lock":
            raise HeatprintError("a panel has this door's lock: unlock it there")
        self._board.unlock(self._settings.unlock_s)

    def tend(self) -> str | None:
        """Call this often. Returns the person whose card the panel has failed to take, if any."""
        return self._last_person if self._panel and self._panel.tend() else None

    def close(self) -> None:
        if self._panel:
            self._panel.close()

    def _card(self, admit: Admit) -> Card:
        if admit.card:
            return admit.card
        if not admit.member.cards:
            raise HeatprintError("the person has no card number for the panel")
        return Card(admit.member.cards[0], self._settings.card_bits)
