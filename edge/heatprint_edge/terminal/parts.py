"""Everything that a running terminal has open."""

import time
from contextlib import ExitStack, closing

from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.drivers.link import load_key
from heatprint_edge.store import age
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.persistent_state import PersistentState
from heatprint_edge.store.replica import Replica
from heatprint_edge.store.sole_use import sole_use
from heatprint_edge.sync.courier import Courier
from heatprint_edge.sync.identity import Identity
from heatprint_edge.sync.uplink import Uplink
from heatprint_edge.terminal.outputs import open_output
from heatprint_edge.terminal.sensing import Sensing
from heatprint_edge.terminal.sensors.emulation import is_emulated
from heatprint_edge.terminal.settings import Settings
from heatprint_edge.terminal.status import StatusServer


class Parts:
    """Opens the boards, the state files and the threads, and has `cleanup` close them."""

    def __init__(self, settings: Settings, cleanup: ExitStack) -> None:
        """Only a missing key raises. Absent hardware and damaged files become faults."""
        own = cleanup.enter_context
        own(sole_use(settings.state))
        identity = Identity.load(settings.keys)
        self.settings, self.host_key = settings, identity.host_key
        self.board = own(DoorBoard(settings.door.port, load_key(settings.key_file("door"))))
        self.output = own(closing(open_output(settings, self.board)))
        self.outbox = own(closing(Outbox(settings.state)))
        self.replica = own(closing(Replica(settings.state, identity.storage_key)))
        self.persistent = PersistentState(settings, age.now().boot, time.monotonic())
        self.status = own(closing(StatusServer(settings.state)))
        self.end_lockouts = own(closing(StatusServer(settings.state, "end-lockouts")))
        self.commission = own(closing(StatusServer(settings.state, "commission")))
        self.uplink = Uplink(identity, self.outbox, self.replica, panel=not self.output.has_lock)
        self.courier = Courier(identity, self.uplink, lambda: is_emulated(settings))
        self.sensing = Sensing(settings)
        for thread in (self.uplink, self.courier, self.sensing):
            thread.start()
            cleanup.callback(thread.stop)
