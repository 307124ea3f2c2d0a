"""The door daemon's main loop: it carries inputs to the door's logic, and carries out the results.

The sensor and the host each have a thread of their own, so this loop waits for neither.
"""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint.support.systemd import Service
from heatprint.wire.door_board import Card, DoorStatus, Input, Prompt
from heatprint.wire.events import Alarm, Decision, Event, Release
from heatprint.wire.sealed_card import seal_card
from heatprint_edge.door.clock import Now
from heatprint_edge.door.entrance import Admit, Effect, Entrance, SendPlacement
from heatprint_edge.door.lamp import Lamp, after_refusal
from heatprint_edge.door.lock_keeper import LockKeeper
from heatprint_edge.door.lockout import DOOR
from heatprint_edge.door.monitor import DoorMonitor, Relock
from heatprint_edge.drivers.link import BoardFault
from heatprint_edge.terminal.health import HealthMonitor
from heatprint_edge.terminal.parts import Parts
from heatprint_edge.terminal.sensing import TimedPresentation
from heatprint_edge.terminal.status import Status

_POLL_S = 0.05
_REVIEW_S = 1.0
_FRESH_S = 5.0  # after a longer stall, whoever was accepted may have gone
_COMMIT_S = 2.0  # for the host to take a record that the disk has refused

log = logging.getLogger(__name__)


class _Opening(NamedTuple):
    """An accept that is waiting for its record to be safe."""

    admit: Admit
    cause: Now


class TerminalDaemon:
    """One running door. `run` repeats `_turn`, which follows every input to its outputs."""

    def __init__(self, parts: Parts, service: Service) -> None:
        self._parts, self._service = parts, service
        self._entrance = Entrance(parts.settings.entry, parts.replica, parts.persistent.lockouts)
        self._monitor = DoorMonitor(parts.settings.door)
        self._keeper = LockKeeper(parts.settings.entry, parts.replica, parts.output.has_lock)
        self._lamp = Lamp()
        self._health = HealthMonitor(parts)
        self._openings: list[_Opening] = []

    def run(self) -> None:
        self._start()
        review_s = time.monotonic() + _REVIEW_S
        while not self._service.stopping:
            self._health.prepare_model()
            self._turn(self._parts.sensing.take(_POLL_S))
            self._parts.end_lockouts.answer(self._end_lockouts)
            self._parts.commission.answer(self._commission)
            self._parts.status.answer(self._status)
            if time.monotonic() >= review_s:
                self._review(self._now())
                review_s = time.monotonic() + _REVIEW_S
        self._show(Prompt.FAULT)

    def _start(self) -> None:
        self._health.prepare_model()
        self._parts.sensing.tried.wait(_REVIEW_S)
        self._poll()  # and drop its cards, which a daemon killed just now may have acted on
        self._service.ready()
        log.info("ready, with %d people", len(self._parts.replica))

    def _turn(self, seen: TimedPresentation | None) -> None:
        """One pass of the loop: read the door, judge what was presented, open, and show."""
        parts, door, now = self._parts, self._poll(), self._now()
        if door:  # first, since it shows the door as it was before any unlock of this turn
            self._carry_out(self._monitor.step(door, now, bool(self._keeper.held)), now)
            parts.output.report_tamper(door.tamper)
        # A revocation waits for this, so once the host shows it as confirmed, no unlock follows.
        with parts.replica.steady:
            self._serve_entrance(door or DoorStatus(), seen, now)
            self._open_when_recorded()
        if parts.uplink.take_unlock():
            self._unlock_remotely(now)
        self._follow_orders(now, board_answers=door is not None)
        if person := parts.output.tend():
            self._not_opened(person, "the panel did not take the card in time", now)
        parts.persistent.save(now.monotonic_s)  # before the lamp tells the person how they did
        if prompt := self._lamp.step(self._standing_prompt(now), time.monotonic()):
            self._show(prompt)

    def _serve_entrance(self, door: DoorStatus, seen: TimedPresentation | None, now: Now) -> None:
        enrollment = self._parts.uplink.enrollment
        enrolling = enrollment is not None and enrollment.prompt != "wait"
        ready, cool = not self._health.sensor_fault(), self._parts.sensing.device.cool
        self._entrance.host_refreshes = self._parts.uplink.host_refreshes
        self._carry_out(self._entrance.tick(now, ready, enrolling, cool), now)
        for entry in door.inputs:
            effects = self._entrance.read(entry, now)
            self._carry_out((self._with_card(effect, entry) for effect in effects), now)
        if seen:
            effects = self._entrance.hand(seen.presentation, now)
            self._carry_out(effects, now._replace(monotonic_s=seen.monotonic_s))
            threshold = self._entrance.latest_threshold
            self._parts.courier.follow(seen.presentation, _of_a_hand(effects), threshold)
        self._parts.sensing.device.attended = self._entrance.attends_hand

    def _follow_orders(self, now: Now, board_answers: bool) -> None:
        """Hold the door unlocked or lock it, as its mode asks, and only then tell the host so."""
        self._carry_out(self._keeper.step(now), now)
        if board_answers and (unlock_s := self._keeper.due(now.monotonic_s)) is not None:
            with suppress(BoardFault):  # it stays due
                self._parts.board.unlock(unlock_s)
                self._keeper.sent(now.monotonic_s)
        self._parts.uplink.confirm(self._keeper.obeyed)

    def _with_card(self, effect: Effect, entry: Input) -> Effect:
        """Add the card to a refusal, if the host may know whose it is or may give it out again."""
        if not (isinstance(effect, Decision) and isinstance(entry, Card)):
            return effect
        if effect.person and effect.reason != "expired":
            return effect
        return replace(effect, sealed_card=seal_card(entry, self._parts.host_key))

    def _poll(self) -> DoorStatus | None:
        try:
            door, self._health.board_fault = self._parts.board.poll(), None
        except BoardFault as fault:
            door, self._health.board_fault = None, str(fault)
        return door

    def _now(self) -> Now:
        if heard := self._parts.uplink.host_clock:
            self._parts.persistent.clock.hear(*heard)
        return self._parts.persistent.now()

    def _carry_out(self, effects: Iterable[Effect | Event | Relock], cause: Now) -> None:
        parts = self._parts
        for effect in effects:
            match effect:
                case Admit():
                    self._record(effect.decision)
                    self._openings.append(_Opening(effect, cause))
                    self._open_when_recorded()
                case SendPlacement():
                    if enrollment := parts.uplink.enrollment:
                        parts.uplink.send_placement(enrollment.id, effect.capture)
                case Relock():
                    with suppress(BoardFault):  # the unlock then ends at its own deadline
                        parts.board.lock()
                case Decision():
                    self._record(effect)
                    self._lamp.announce(after_refusal(effect), time.monotonic())
                case _:
                    self._record(effect)

    def _open_when_recorded(self) -> None:
        """Open for each accepted person once their decision is on the disk or at the host.

        The record comes first, so that no crash can leave a passage unrecorded.
        """
        while self._openings:
            (admit, cause), recorded = self._openings[0], self._parts.outbox.safe
            waited_s = time.monotonic() - cause.monotonic_s
            if not recorded and self._parts.uplink.connected and waited_s < _COMMIT_S:
                return
            del self._openings[0]
            try:
                self._open(admit, recorded, waited_s)
            except HeatprintError as error:
                self._not_opened(admit.member.person, str(error), cause)
            else:
                self._opened(admit.member.person)

    def _open(self, admit: Admit, recorded: bool, waited_s: float) -> None:
        if not recorded:
            raise HeatprintError("neither the disk nor the host can take the record")
        if waited_s > _FRESH_S:
            raise HeatprintError("the decision came too late")
        if self._parts.replica.member(admit.member.person) != admit.member:
            raise HeatprintError("the person's access changed meanwhile")
        self._refuse_in_lockdown()
        self._parts.output.admit(admit)

    def _refuse_in_lockdown(self) -> None:
        if self._parts.replica.orders.mode == "lockdown":
            raise HeatprintError("the door is in lockdown")

    def _unlock_remotely(self, now: Now) -> None:
        """The host has logged the request already, so what is recorded here is how it ended.

        The admin is waiting for that record, which therefore goes ahead of any backlog.
        """
        try:
            self._refuse_in_lockdown()
            self._parts.output.unlock()
        except HeatprintError as error:
            self._not_opened(None, str(error), now)
        else:
            self._record(Release("remote", recorded_utc=now.utc))
            self._opened(None)

    def _opened(self, person: str | None) -> None:
        self._monitor.expect(person)
        self._keeper.opened(person)
        self._lamp.announce(Prompt.ACCEPTED, time.monotonic())

    def _not_opened(self, person: str | None, why: str, now: Now) -> None:
        self._record(Alarm("not_opened", person=person, detail=why, recorded_utc=now.utc))
        self._lamp.announce(Prompt.FAULT, time.monotonic())

    def _record(self, event: Event) -> None:
        self._parts.outbox.append(event, _is_urgent(event))
        _journal(event)

    def _standing_prompt(self, now: Now) -> Prompt:
        if prompt := self._entrance.prompt:
            return prompt
        if self._monitor.alarms - {"tamper"}:
            return Prompt.ALARM
        if self._keeper.held:
            return Prompt.UNLOCKED
        if self._health.failed & {"sensor", "gallery", "panel"}:
            return Prompt.FAULT
        locked_out = self._parts.persistent.lockouts.holds(DOOR, now.monotonic_s)
        return Prompt.WAIT if locked_out else Prompt.IDLE

    def _show(self, prompt: Prompt) -> None:
        with suppress(BoardFault):  # the driver shows it when the board is back
            self._parts.board.show(prompt)

    def _status(self) -> Status:
        self._health.prepare_model()
        self._now()  # so that the clock's fault is up to date
        return Status(self._health.faults())

    def _end_lockouts(self) -> Status:
        now = self._now()
        self._carry_out(self._entrance.end_lockouts(now), now)
        self._parts.persistent.save(now.monotonic_s)
        return self._status()

    def _commission(self) -> Status:
        self._parts.output.commission()
        return self._status()

    def _review(self, now: Now) -> None:
        """Say what is wrong, to the log, the host and systemd."""
        uplink, sensing = self._parts.uplink, self._parts.sensing
        if not (uplink.is_alive() and sensing.is_alive()):
            raise HeatprintError("a thread of the daemon has failed")
        faults = self._health.faults()
        self._carry_out(self._health.alarms(faults, now), now)
        uplink.report(faults | dict.fromkeys(self._monitor.alarms, "the alarm is active"))
        self._service.status("; ".join(faults.values()) or "All is well.")
        if not sensing.stuck:
            self._service.beat()


def _of_a_hand(effects: Iterable[Effect]) -> Decision | None:
    """The decision among these that rests on a hand, if there is one."""
    decisions = (one.decision if isinstance(one, Admit) else one for one in effects)
    return next((d for d in decisions if isinstance(d, Decision) and d.held_s is not None), None)


def _is_urgent(event: Event) -> bool:
    """Whether somebody is waiting for it: a duress alarm, or the answer to a remote unlock."""
    match event:
        case Alarm(alarm="duress") | Alarm(alarm="not_opened", person=None):
            return True
        case Release(cause="remote"):
            return True
    return False


def _journal(event: Event) -> None:
    fields = msgspec.to_builtins(event)
    del fields["recorded_utc"]
    fields.pop("sealed_card", None)
    level = logging.WARNING if isinstance(event, Alarm) and event.active else logging.INFO
    text = " ".join(f"{name}={value}" for name, value in fields.items())
    extra = {f"HEATPRINT_{name.upper()}": str(value) for name, value in fields.items()}
    log.log(level, "%s", text.removeprefix("type="), extra=extra)
