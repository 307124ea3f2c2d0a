"""Putting a source's frames into a case as they come."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from os import fsync
from time import monotonic

from heatprint.readers.tape import Header, encode_frame, encode_header
from heatprint_edge.drivers.camera import Frame
from heatprint_edge.kit.case import Case
from heatprint_edge.kit.custody import Entry, Setting
from heatprint_edge.kit.sources import Source

_LONGEST_S = 60.0  # a forgotten recording must not fill the disk
_SYNC_S = 0.4  # with the wait for a frame and the disk's own time, under a second is ever at risk


class _Take:
    """One recording, from its first frame until it is hashed and logged."""

    def __init__(self, case: Case, settings: Mapping[str, Setting], header: Header, at_s: float):
        self._case, self._settings = case, settings
        self.started_s, self.frames = at_s, 0
        self._file, self._stream = case.start(settings)
        self._stream.write(encode_header(header))
        self._synced_s = 0.0

    def write(self, frame: Frame) -> None:
        self._stream.write(encode_frame(frame.celsius, frame.seconds - self.started_s))
        self.frames += 1

    def sync(self, every_s: float = 0.0) -> None:
        if monotonic() - self._synced_s >= every_s:
            self._synced_s = monotonic()
            self._stream.flush()
            fsync(self._stream.fileno())

    def finish(self) -> Entry:
        with self._stream:
            self.sync()
            return self._case.log("capture", {**self._settings, "frames": self.frames}, self._file)


class Recorder:
    """Starts out recording. Other threads may set `wanted` and `closing`, and read the rest."""

    def __init__(
        self,
        case: Case,
        source: Source,
        settings: Mapping[str, Setting],
        only_s: float | None,
        announce: Callable[[Entry], None],
    ) -> None:
        """With `only_s`, it makes one recording of that length and closes."""
        self.case, self.source, self.longest_s = case, source, only_s or _LONGEST_S
        self._once, self._announce = only_s is not None, announce
        self.settings = {**settings, "origin": source.origin}
        self.wanted, self.closing = True, False
        self.started = threading.Event()
        self.recent: deque[Frame] = deque(maxlen=9)
        self.recorded_s: float | None = None  # None between recordings
        self.fault: str | None = None
        self.saved: list[Entry] = []
        self._take: _Take | None = None

    def run(self) -> None:
        try:
            for item in self.source.frames:
                self._step(item)
                if not self.wanted:
                    self._finish()
                if self.closing or (self._once and self.saved):
                    break
        finally:
            self.closing = True
            self._finish()
            self.source.frames.close()

    def _step(self, item: Frame | str | None) -> None:
        if isinstance(item, Frame):
            self.fault = None
            self.recent.append(item)
            if self.wanted:
                self._take = self._take or self._start(item)
                self._take.write(item)
                self.started.set()
        elif item:
            self.fault = item
        if self._take:
            self._take.sync(_SYNC_S)
            self.recorded_s = monotonic() - self._take.started_s
            if self.recorded_s >= self.longest_s:
                self.wanted = False

    def _start(self, first: Frame) -> _Take:
        (rows, columns), source = first.celsius.shape, self.source
        simulated = source.origin == "simulated"
        header = Header(rows, columns, source.radiometric, source.mm_per_pixel, simulated)
        return _Take(self.case, self.settings, header, first.seconds)

    def _finish(self) -> None:
        take, self._take, self.recorded_s = self._take, None, None
        if take:
            self.saved.append(take.finish())
            self._announce(self.saved[-1])
