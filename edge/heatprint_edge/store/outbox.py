"""Events that the host has not yet committed.

An event goes to the first of three places that will take it: the database, the reserve that was
set aside for a full disk, or memory. It moves up as soon as it can, and it can be delivered from
any of them. Whatever has to be dropped, or turns out to be damaged, is reported as a `Gap`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path

from heatprint.support.packing import Format, pack
from heatprint.wire.events import Event, Gap
from heatprint.wire.messages import EVENTS_A_BATCH, Batch
from heatprint_edge.store import database
from heatprint_edge.store.outbox_store import OutboxStore, QueuedEvent, new_outbox_id
from heatprint_edge.store.reserve import Reserve

_MAX_STORED = 1_000_000
_MAX_IN_MEMORY = 10_000
# At a limit, this share of it is dropped at once, so that the gaps themselves stay few.
_STORED_SHARE_DROPPED = 0.001
_MEMORY_SHARE_DROPPED = 0.1

_RESERVED = Format("reserved event", 1, QueuedEvent)
_UNKNOWN_LOSS = Gap(lost=None, recorded_utc=None)


class Outbox:
    """A durable queue that never raises at the door, and that threads may share.

    Urgent and ordinary events are two lanes. Each is delivered in order under an outbox id that is
    new at every start, so a rebuilt or rolled-back file cannot reuse a number that the host holds.
    """

    def __init__(self, folder: Path, limit: int = _MAX_STORED) -> None:
        self.fault: str | None = None  # why events are not reaching the database
        self.healed = False  # whether a damaged file had to be rebuilt
        self.on_append: Callable[[], None] = lambda: None
        self._limit = limit
        self._lock = threading.Lock()
        self._lane_ids = {True: new_outbox_id(), False: new_outbox_id()}  # by urgency
        self._sequence = count(1)
        self._store = OutboxStore(folder)
        self._reserve = Reserve(folder / "outbox.reserve")
        self._in_reserve = [_RESERVED.load(record) for record in self._reserve.found]
        self._in_memory: list[QueuedEvent] = []
        self._in_flight: list[QueuedEvent] = []  # the batch that awaits its acknowledgement
        if self._reserve.found_gap:
            self._in_memory.append(self._numbered(_UNKNOWN_LOSS, urgent=True))
        self._persist()

    def __len__(self) -> int:
        return self._store.count + len(self._in_reserve) + len(self._in_memory)

    @property
    def safe(self) -> bool:
        """Whether every event is on the disk or at the host, so that a power cut loses none."""
        with self._lock:
            return not self._in_memory

    def append(self, event: Event, urgent: bool = False) -> None:
        """Queue an event. An urgent one is delivered before any backlog of ordinary ones."""
        with self._lock:
            self._in_memory.append(self._numbered(event, urgent))
            self._persist()
        self.on_append()

    def batch(self) -> Batch | None:
        """The events to send next. They stay queued until `acknowledge` is called."""
        with self._lock:
            oldest = self._oldest()
            self._in_flight = list(takewhile(lambda one: one.outbox == oldest[0].outbox, oldest))
            events = [(event.sequence, event.body) for event in self._in_flight]
        return Batch(oldest[0].outbox, events) if events else None

    def acknowledge(self) -> None:
        """Forget the last batch, which the host has committed."""
        with self._lock:
            delivered, self._in_flight = self._in_flight, []
            if delivered and delivered[0].row_id:
                self._store.note_delivered(delivered)
            else:
                done = set(delivered)
                self._in_reserve = [event for event in self._in_reserve if event not in done]
                self._in_memory = [event for event in self._in_memory if event not in done]
            self._persist()

    def tend(self) -> None:
        """Call this often: after a fault it tries the disk again, and clears `fault` if it can."""
        with self._lock:
            if self.fault:
                self._persist()

    def close(self) -> None:
        with self._lock:
            self._persist()
            self._store.close()

    def _numbered(self, event: Event, urgent: bool) -> QueuedEvent:
        return QueuedEvent(None, urgent, self._lane_ids[urgent], next(self._sequence), pack(event))

    def _oldest(self) -> list[QueuedEvent]:
        for _ in range(2):  # the first try may find damage, and rebuild the file
            with self._surviving_faults():
                return self._front_of_lane(urgent=True) or self._front_of_lane(urgent=False)
        return []

    def _front_of_lane(self, urgent: bool) -> list[QueuedEvent]:
        """A lane's oldest events, which are those in the database if it has any.

        The host takes an event for a repeat once it has a later one, so none may overtake another.
        """
        if self._store.is_open:
            return self._store.oldest(urgent, EVENTS_A_BATCH) or self._unstored(urgent)
        # The closed database may hold older events of an earlier start, so only this start's go.
        return self._unstored(urgent, only_id=self._lane_ids[urgent])

    def _unstored(self, urgent: bool, only_id: str | None = None) -> list[QueuedEvent]:
        lane = (event for event in self._in_reserve + self._in_memory if event.urgent == urgent)
        return [event for event in lane if only_id in (None, event.outbox)][:EVENTS_A_BATCH]

    def _persist(self) -> None:
        """Move every event to the safest place that will take it."""
        with self._surviving_faults():
            self._move_to_database()
        if not self._in_reserve:
            self._reserve.clear()
        if self._in_memory and self._reserve.add(map(_RESERVED.dump, self._in_memory)):
            self._in_reserve, self._in_memory = self._in_reserve + self._in_memory, []
        if len(self._in_memory) > _MAX_IN_MEMORY:
            self._drop_from_memory()

    def _move_to_database(self) -> None:
        self._store.add(self._in_reserve + self._in_memory, probe=self.fault is not None)
        self._in_reserve, self._in_memory, self.fault = [], [], None
        if self._store.count > self._limit:
            self._drop_from_database()

    def _drop_from_database(self) -> None:
        excess = self._store.count + 1 - self._limit  # the gap needs a place too
        lost = excess + int(self._limit * _STORED_SHARE_DROPPED)
        gap = self._numbered(Gap(lost=lost, recorded_utc=None), urgent=True)
        self._store.replace_oldest(lost, gap)
        self._in_flight = []  # some of it may be gone: the rest is sent again, and counted then

    def _drop_from_memory(self) -> None:
        lost = int(_MAX_IN_MEMORY * _MEMORY_SHARE_DROPPED)
        ordinary_first = sorted(self._in_memory, key=lambda event: event.urgent)
        gap = self._numbered(Gap(lost=lost, recorded_utc=None), urgent=True)
        self._in_memory = [*ordinary_first[lost:], gap]

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        """Turn an error of the database into `fault`, and rebuild the file if that is the cause."""
        try:
            yield
        except database.ERRORS as error:
            self.fault = f"cannot write {self._store.path}: {error}"
            if database.is_damage(error):
                with suppress(*database.ERRORS):
                    self._rebuild()

    def _rebuild(self) -> None:
        self._store.start_afresh()
        self.healed, self._in_flight = True, []
        self._in_memory.append(self._numbered(_UNKNOWN_LOSS, urgent=True))
        self._move_to_database()
