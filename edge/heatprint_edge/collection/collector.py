"""From presentations to a study's captures, with a door's own cues."""

from dataclasses import dataclass

from heatprint.errors import Conflict, HeatprintError
from heatprint.recognition.captures import Capture, Presentation
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.wire.door_board import Prompt
from heatprint_edge.collection import feedback
from heatprint_edge.collection.feedback import Feedback
from heatprint_edge.collection.folder import File, StudyFolder
from heatprint_edge.collection.sitting import Series, Sitting
from heatprint_edge.terminal.sensors.emulation import is_emulated
from heatprint_edge.terminal.settings import Settings

_TOO_SOON = "The hand came before the plate had cooled. Wait for the cue."
_TOO_SHORT = "The hand left too soon. Keep it there until the cue to lift it."


@dataclass(frozen=True)
class Outcome:
    """What became of the last presentation."""

    feedback: Feedback
    file: File | None = None  # None if it was not kept


class Collector:
    """Turns what the sensor sees, and what the operator chooses, into cues and saved captures.

    With `queue`, a plate need not cool between tries, as it does not at a busy door. It always
    must for the visit that enrolls. Only one thread at a time may use a collector.
    """

    def __init__(self, study: StudyFolder, settings: Settings, queue: bool = False) -> None:
        self.study, self._settings, self._queue = study, settings, queue
        self.sitting: Sitting | None = None
        self.outcome: Outcome | None = None
        self.shown: Capture | None = None  # the latest view of the hand, for the operator
        self.fault: str | None = None
        self._hand: Presentation | None = None  # the one that is on the sensor
        self._hand_used = False  # one placement gives one capture
        self._cool = False  # kept until the next hand, so that noise cannot make the cue flicker

    @property
    def simulated(self) -> bool:
        return is_emulated(self._settings)

    @property
    def series(self) -> Series | None:
        """The visit or the kind of attack that the next capture belongs to."""
        return self.sitting.current if self.sitting else None

    @property
    def prompt(self) -> Prompt:
        if self.fault:
            return Prompt.FAULT
        if self._hand and self._hand_used:
            return Prompt.LIFT
        if self._hand:
            return Prompt.CLOSE_HAND if self._hand.asks_closed else Prompt.HOLD_STILL
        if not self.series:
            return Prompt.IDLE
        return Prompt.WAIT if self._needs_cool and not self._cool else Prompt.PLACE_HAND

    @property
    def attends_hand(self) -> bool:
        """Whether a hand is there and its capture is awaited, so that a camera may give cues."""
        return bool(self._hand) and not self._hand_used

    def begin(self, sitting: Sitting | None) -> None:
        """Turn to another sitting, or to none. A hand that is there already is somebody else's."""
        self.sitting, self.outcome, self.shown, self._hand_used = sitting, None, None, True

    def skip(self) -> None:
        """Pass over the rest of this kind of attack."""
        if self.sitting and (series := self.series):
            self.sitting.series.remove(series)
            self.begin(self.sitting)

    def withdraw(self, volunteer: str) -> None:
        if self.sitting and self.sitting.volunteer == volunteer:
            self.begin(None)
        self.study.withdraw(volunteer)

    def discard(self) -> None:
        """Delete the last capture, which is then asked for again."""
        if not (self.outcome and self.outcome.file):
            raise Conflict("there is no last capture to discard")
        self.study.discard(self.outcome.file)
        self.begin(self.sitting)

    def note_unnoticed(self) -> None:
        """Count a try of which the sensor noticed nothing."""
        if self.prompt is not Prompt.PLACE_HAND:
            raise Conflict("a try counts as unnoticed only while one is asked for")
        self.shown = None
        self._keep(feedback.nothing_seen(self._settings.sensor))

    def tick(self, fault: str | None, cool: bool) -> None:
        """Take the sensor's condition. A fault ends any placement."""
        self.fault = fault
        self._hand = None if fault else self._hand
        self._cool = not fault and not self._hand and (self._cool or cool)

    def see(self, presentation: Presentation) -> None:
        """Take the sensor's latest view of a hand."""
        if not self._hand or presentation.number != self._hand.number:
            self._hand_used = not self.series or presentation.lifted
            self.outcome = self.outcome if self._hand_used else None
        self._hand, self._cool = None if presentation.lifted else presentation, False
        if self._hand_used:
            return
        self.shown = presentation.capture
        too_soon = self._needs_cool and not presentation.cool
        if not (too_soon or presentation.complete or presentation.lifted):
            return
        self._hand_used = True
        too_short = self._enrolls and not presentation.complete  # for a door to enroll it
        if too_soon or too_short:
            self.outcome = Outcome(Feedback(False, False, _TOO_SOON if too_soon else _TOO_SHORT))
        else:
            self._keep(presentation.capture)

    @property
    def _enrolls(self) -> bool:
        return not (self.sitting and self.sitting.references)

    @property
    def _needs_cool(self) -> bool:
        return self._enrolls or not self._queue

    def _keep(self, capture: Capture) -> None:
        series = self.series
        assert self.sitting and series
        references = [self.study.path / file for file in self.sitting.references]
        threshold = self._settings.entry.threshold or DEFAULT_THRESHOLD
        try:
            found = (
                feedback.on_try(capture, references, series.attack, threshold)
                if references
                else feedback.on_reference(capture)
            )
        except HeatprintError as error:  # the capture itself may still be sound
            found = Feedback(True, False, f"It cannot be compared with the first visit: {error}")
        file = series.next_file(found.usable)
        try:
            self.study.add(file, capture, self.simulated)
        except (HeatprintError, OSError) as error:
            self.outcome = Outcome(Feedback(False, False, f"It could not be saved: {error}"))
        else:
            self.outcome = Outcome(found, file)
