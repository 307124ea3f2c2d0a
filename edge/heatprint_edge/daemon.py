"""The door daemon's main loop: it carries inputs to the door's logic, and carries out the results.

The sensor and the host each have a thread of their own, so this loop waits for neither.
"""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress

import msgspec

from heatprint.attempt import warm_up
from heatprint.errors import HeatprintError
from heatprint.events import Alarm, Decision, Event, Release
from heatprint.service import Service
from heatprint.wire.door_board import Prompt, Report
from heatprint_edge.door.clock import Now
from heatprint_edge.door.entrance import Admit, Effect, Entrance, Placement
from heatprint_edge.door.guard import Guard, Relock
from heatprint_edge.door.lamp import Lamp, after_refusal
from heatprint_edge.door.lockout import DOOR
from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.drivers.link import BoardFault, load_key
from heatprint_edge.health import FaultAlarms, gallery_faults, sensor_mismatch
from heatprint_edge.memory import Memory
from heatprint_edge.outputs import Output
from heatprint_edge.sensing import Seen, Sensing
from heatprint_edge.settings import Settings
from heatprint_edge.status import Status, StatusServer
from heatprint_edge.sync import age
from heatprint_edge.sync.identity import Identity
from heatprint_edge.sync.outbox import Outbox
from heatprint_edge.sync.replica import Replica
from heatprint_edge.sync.uplink import Uplink

_POLL_S = 0.05
_REVIEW_S = 1.0
_FRESH_S = 5.0  # after a longer stall, whoever was accepted may have gone

log = logging.getLogger(__name__)


class Terminal:
    def __init__(self, settings: Settings, service: Service, cleanup: ExitStack) -> None:
        identity, own = Identity.load(settings.keys), cleanup.enter_context
        self._settings, self._service = settings, service
        self._board = own(DoorBoard(settings.door.port, load_key(settings.key_file("door"))))
        self._output = own(closing(Output(settings, self._board)))
        self._outbox = own(closing(Outbox(settings.state)))
        self._replica = own(closing(Replica(settings.state, identity.storage_key)))
        self._status = own(closing(StatusServer(settings.state)))
        self._uplink = Uplink(identity, self._outbox, self._replica)
        self._sensing = Sensing(settings)
        for thread in (self._uplink, self._sensing):
            thread.start()
            cleanup.callback(thread.stop)
        self._memory = Memory(settings, age.now().boot, time.monotonic())
        self._entrance = Entrance(settings.entry, self._replica, self._memory.lockouts)
        self._guard, self._lamp, self._fault_alarms = Guard(settings.door), Lamp(), FaultAlarms()
        self._board_fault: str | None = None
        self._model_fault: str | None = None
        self._warm_model: str | None = None
        self._out_of_order = False

    def run(self) -> None:
        self._prepare_model()
        self._sensing.tried.wait(_REVIEW_S)
        self._turn(None)
        self._service.ready()
        log.info("ready, with %d people", len(self._replica))
        review_s = time.monotonic() + _REVIEW_S
        while not self._service.stopping:
            self._turn(self._sensing.take(_POLL_S))
            if time.monotonic() >= review_s:
                self._review(self._now())
                review_s = time.monotonic() + _REVIEW_S
            for asker in self._status.askers():
                self._prepare_model()
                self._status.answer(asker, Status(self._faults(self._now()), len(self._replica)))
        with suppress(BoardFault):
            self._board.show(Prompt.FAULT)

    def _turn(self, seen: Seen | None) -> None:
        report, now = self._poll(), self._now()
        enrolling = self._uplink.enrollment
        wants_hand = enrolling is not None and enrolling.prompt != "wait"
        # A revocation waits for this, so once the host shows it as confirmed, no unlock follows.
        with self._replica.steady:
            self._carry_out(self._entrance.tick(now, not self._sensor_fault(), wants_hand), now)
            for entry in report.inputs if report else ():
                self._carry_out(self._entrance.read(entry, now), now)
            if seen:
                effects = self._entrance.hand(seen.presentation, now)
                self._carry_out(effects, now._replace(monotonic_s=seen.monotonic_s))
        if report:
            self._carry_out(self._guard.step(report, now), now)
        if self._uplink.take_unlock():
            self._open(Release("remote", recorded_utc=now.utc), self._output.unlock, now)
        if person := self._output.tend():
            self._not_opened(person, "the panel did not take the card in time", now)
        self._memory.save(now.monotonic_s)  # before the lamp tells the person how they did
        self._prompt(time.monotonic())

    def _poll(self) -> Report | None:
        try:
            report, self._board_fault = self._board.poll(), None
        except BoardFault as fault:
            report, self._board_fault = None, str(fault)
        return report

    def _now(self) -> Now:
        if heard := self._uplink.host_clock:
            self._memory.clock.hear(*heard)
        return self._memory.clock.now(time.monotonic(), time.time())

    def _carry_out(self, effects: Iterable[Effect | Event | Relock], cause: Now) -> None:
        for effect in effects:
            match effect:
                case Admit():
                    self._open(effect.decision, lambda e=effect: self._output.admit(e), cause)
                case Placement():
                    if enrolling := self._uplink.enrollment:
                        self._uplink.send_placement(enrolling.id, effect.capture)
                case Relock():
                    with suppress(BoardFault):  # the unlock then ends at its own deadline
                        self._board.lock()
                case Decision():
                    self._record(effect)
                    self._lamp.announce(after_refusal(effect), time.monotonic())
                case _:
                    self._record(effect)

    def _open(self, event: Decision | Release, release: Callable[[], None], cause: Now) -> None:
        """The record comes first, so that no crash can leave a passage unrecorded."""
        self._record(event)
        try:
            if self._outbox.fault and not self._uplink.connected:
                raise HeatprintError("neither the disk nor the host can take the record")
            if time.monotonic() - cause.monotonic_s > _FRESH_S:
                raise HeatprintError("the decision came too late")
            release()
        except HeatprintError as error:
            self._not_opened(getattr(event, "person", None), str(error), cause)
        else:
            self._lamp.announce(Prompt.ACCEPTED, time.monotonic())

    def _not_opened(self, person: str | None, why: str, now: Now) -> None:
        self._record(Alarm("not_opened", person=person, detail=why, recorded_utc=now.utc))
        self._lamp.announce(Prompt.FAULT, time.monotonic())

    def _record(self, event: Event) -> None:
        self._outbox.append(event, urgent=isinstance(event, Alarm) and event.alarm == "duress")
        if self._outbox.fault:
            self._memory.doubt_disk()
        _journal(event)

    def _prompt(self, now_s: float) -> None:
        if prompt := self._lamp.step(self._entrance.prompt or self._resting_prompt(now_s), now_s):
            with suppress(BoardFault):  # the driver shows it when the board is back
                self._board.show(prompt)

    def _resting_prompt(self, now_s: float) -> Prompt:
        if self._guard.alarms - {"tamper"}:
            return Prompt.ALARM
        if self._out_of_order:
            return Prompt.FAULT
        return Prompt.WAIT if self._memory.lockouts.holds(DOOR, now_s) else Prompt.IDLE

    def _review(self, now: Now) -> None:
        """Say what is wrong, to the log, the host, the lamp and systemd."""
        if not (self._uplink.is_alive() and self._sensing.is_alive()):
            raise HeatprintError("a thread of the daemon has failed")
        self._prepare_model()
        faults = self._faults(now)
        self._carry_out(self._fault_alarms.step(faults, now), now)
        stores = {"outbox": self._outbox, "gallery": self._replica, "lockouts": self._memory}
        for name, store in stores.items():
            if store.healed:
                store.healed = False
                self._record(Alarm("state_rebuilt", detail=name, recorded_utc=now.utc))
        self._out_of_order = not faults.keys().isdisjoint(["sensor", "gallery", "panel"])
        self._uplink.report(faults | dict.fromkeys(self._guard.alarms, "the alarm is active"))
        self._service.status("; ".join(faults.values()) or "All is well.")
        if self._sensing.moving:
            self._service.beat()

    def _faults(self, now: Now) -> dict[str, str]:
        untrusted = "the time is unknown: people with a schedule or an expiry are refused"
        parts = {
            "sensor": self._sensor_fault(),
            "door_board": self._board_fault,
            "panel": self._output.fault,
            "storage": self._memory.fault or self._replica.fault,
            **gallery_faults(self._replica, self._settings),
            "host": None if self._uplink.connected else self._uplink.fault or "not reached yet",
            "clock": untrusted if now.utc is None else None,
        }
        return {part: fault for part, fault in parts.items() if fault}

    def _sensor_fault(self) -> str | None:
        mismatch = sensor_mismatch(self._replica, self._settings)
        return self._sensing.fault or mismatch or self._model_fault

    def _prepare_model(self) -> None:
        """Load a new model's kernels before a person has to wait for them."""
        try:
            if (model := self._replica.model) and model.hash != self._warm_model:
                warm_up(model)
                self._warm_model = model.hash
            self._model_fault = None
        except HeatprintError as error:
            self._model_fault = f"the host's model cannot be used: {error}"


def _journal(event: Event) -> None:
    fields = msgspec.to_builtins(event)
    del fields["recorded_utc"]
    level = logging.WARNING if isinstance(event, Alarm) and event.active else logging.INFO
    text = " ".join(f"{name}={value}" for name, value in fields.items())
    extra = {f"HEATPRINT_{name.upper()}": str(value) for name, value in fields.items()}
    log.log(level, "%s", text.removeprefix("type="), extra=extra)
