"""The thread that joins a collector to the terminal's sensor, and to its lamp if it has one."""

import threading
from contextlib import ExitStack, suppress

from heatprint.wire.door_board import Prompt
from heatprint_edge.collection.collector import Collector
from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.drivers.link import BoardFault, load_key
from heatprint_edge.terminal.sensing import Sensing
from heatprint_edge.terminal.settings import Settings

_TURN_S = 0.05


class Station(threading.Thread):
    """Feeds the collector, and shows its cues. Other threads must hold `lock` to use it.

    The door stays locked throughout.
    """

    def __init__(self, collector: Collector, settings: Settings) -> None:
        super().__init__(name="collecting", daemon=True)
        self.collector, self.lock = collector, threading.Lock()
        self._sensing, self._stopping = Sensing(settings), threading.Event()
        key_file = settings.key_file("door")
        self._lamp = (
            DoorBoard(settings.door.port, load_key(key_file)) if key_file.exists() else None
        )
        self._shown: Prompt | None = None

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        with ExitStack() as cleanup:
            self._sensing.start()
            cleanup.callback(self._sensing.stop)
            if self._lamp:
                cleanup.enter_context(self._lamp)
            while not self._stopping.is_set():
                self._turn()

    def _turn(self) -> None:
        sensing = self._sensing
        seen = sensing.take(_TURN_S)
        with self.lock:
            if seen:
                self.collector.see(seen.presentation)
            self.collector.tick(sensing.fault, sensing.device.cool)
            prompt, sensing.device.attended = self.collector.prompt, self.collector.attends_hand
        self._show(prompt)

    def _show(self, prompt: Prompt) -> None:
        """The page gives the same cues, so a board that is away is no fault."""
        if not self._lamp:
            return
        shown, self._shown = self._shown, prompt
        with suppress(BoardFault):
            if prompt is not shown:
                self._lamp.show(prompt)
            self._lamp.poll()  # or the board takes the terminal for dead
