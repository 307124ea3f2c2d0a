"""One person's way through the door: a claim, then a hand, then a decision.

A claim is a card or a typed ID, which says who the person is. Their hand is then compared with
that person's enrolled hands. The states and their transitions are listed in `states.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from heatprint.recognition.attempt import Attempt, Verdict
from heatprint.recognition.captures import Capture, Presentation
from heatprint.recognition.model import Model, Template
from heatprint.wire.access_rules import Member
from heatprint.wire.door_board import Card, Input, Key, Prompt
from heatprint.wire.events import Alarm, Decision
from heatprint_edge.door.claims import (
    MAX_HAND_ONLY,
    Claim,
    DoorGallery,
    member_refusal,
    threshold_for,
    too_old,
)
from heatprint_edge.door.clock import Now
from heatprint_edge.door.keypad import Keypad
from heatprint_edge.door.lockout import CARD_ONLY, DOOR, SEARCH, Lockouts
from heatprint_edge.door.states import ENTRY_TRANSITIONS, EntryEvent, EntryState
from heatprint_edge.terminal.settings import EntrySettings

_ATTEMPT_S = 30.0  # far longer than a hand needs: only a stalled sensor gets here
# A plate's capture stops growing once it is complete, so it shows who was there, not who is.
_STALE_S = 10.0
_NOISE_S = 10.0  # a noisy reader cable is logged no more often than this

BeginAttempt = Callable[[Model, Mapping[str, Sequence[Template]], float, bool], Attempt]


@dataclass(frozen=True)
class Admit:
    """Record the decision, then open the door."""

    decision: Decision
    member: Member
    card: Card | None  # the one presented


@dataclass(frozen=True)
class SendPlacement:
    """Send this capture to the host, for the enrollment that is open."""

    capture: Capture


Effect = Admit | SendPlacement | Decision | Alarm


@dataclass
class _Turn:
    """The person who is being served. There is one in every state but IDLE."""

    claim: Claim
    person: str | None  # None while a bare hand is searched for
    ends_s: float  # when to give up, on the monotonic clock
    attempt: Attempt | None = None
    threshold: float = 0.0  # of the attempt
    held_s: float = 0.0


class Entrance:
    """Decides who gets in. It is told of time, the reader and the sensor, and returns effects.

    The caller carries those out: it records each Decision and Alarm, opens the door for an Admit,
    and passes the capture in a SendPlacement to the host.
    """

    def __init__(
        self,
        settings: EntrySettings,
        gallery: DoorGallery,
        lockouts: Lockouts,
        begin_attempt: BeginAttempt = Attempt,
    ) -> None:
        self._settings = settings
        self._gallery = gallery
        self._lockouts = lockouts
        self._begin_attempt = begin_attempt
        self._keypad = Keypad()
        self._noise_ends_s = float("-inf")
        self.state = EntryState.IDLE
        self.latest_threshold = 0.0  # of the attempt that began last
        self.host_refreshes = False  # its templates, from the hands that came with a card
        self._turn: _Turn | None = None
        self._hand: int | None = None  # the presentation that is on the sensor
        self._hand_used = False  # one placement of a hand gets one decision
        self._asks_closed = False  # the camera's cue to that hand
        self._sensor_ready = False
        self._enrolling = False
        self._cool = False  # kept until the next hand, so that noise cannot make the lamp flicker

    @property
    def prompt(self) -> Prompt | None:
        """What the person should do next, if anything is asked of them."""
        if self._hand is not None and self._hand_used:
            return Prompt.LIFT
        if self._enrolling and not (self._turn or self._cool) and self._hand is None:
            return Prompt.WAIT
        if self.attends_hand:
            return Prompt.CLOSE_HAND if self._asks_closed else Prompt.HOLD_STILL
        return Prompt.PLACE_HAND if self._turn or self._enrolling else None

    @property
    def attends_hand(self) -> bool:
        """Whether a hand is there and its outcome is awaited, so that a camera may give cues."""
        awaited = bool(self._turn or self._enrolling)
        return awaited and self._hand is not None and not self._hand_used

    def tick(
        self, now: Now, sensor_ready: bool = True, enrolling: bool = False, cool: bool = True
    ) -> list[Effect]:
        """Let time pass. Call this before the other steps of the same moment.

        `enrolling` is whether the host is asking for a hand here, and `cool` whether the sensor
        has lost enough of the last hand's heat to give one.
        """
        self._sensor_ready, self._enrolling = sensor_ready, enrolling and sensor_ready
        self._cool |= cool
        effects: list[Effect] = [
            _lockout_alarm(who, False, now) for who in self._lockouts.release(now.monotonic_s)
        ]
        if not sensor_ready:
            self._hand = None
            return effects + self._give_up("sensor_fault", now)
        if self._turn and now.monotonic_s >= self._turn.ends_s:
            reason = "no_hand" if self.state is EntryState.AWAITING_HAND else "timed_out"
            return effects + self._give_up(reason, now)
        return effects

    def end_lockouts(self, now: Now) -> list[Alarm]:
        """End every lockout, as an admin asked, and return the events that clear their alarms."""
        alarms = (_lockout_alarm(who, False, now) for who in self._lockouts.end())
        return [replace(one, detail=f"{one.detail or 'the wait'}, ended early") for one in alarms]

    def read(self, entry: Input, now: Now) -> list[Effect]:
        """Take what the reader sent: a card, a key, or a frame that could not be read."""
        if isinstance(entry, Card):
            return self._claim(Claim(card=entry), now)
        if isinstance(entry, Key):
            typed_id = self._keypad.press(entry.char, now.monotonic_s)
            return self._typed(typed_id, now) if typed_id else []
        if now.monotonic_s < self._noise_ends_s:
            return []
        self._noise_ends_s = now.monotonic_s + _NOISE_S
        return [Decision("reject", "unreadable_card", recorded_utc=now.utc)]

    def hand(self, presentation: Presentation, now: Now) -> list[Effect]:
        """Take the sensor's latest view of a hand. One placement gets at most one decision."""
        self._cool, self._asks_closed = False, presentation.asks_closed
        if presentation.number != self._hand:
            self._hand, self._hand_used = presentation.number, False
        effects = [] if self._hand_used else self._use(presentation, now)
        if presentation.lifted:
            self._hand = None
        return effects

    def _move(self, event: EntryEvent, turn: _Turn | None = None) -> None:
        """Every change of state goes through here, with the turn that the new state serves."""
        self.state, self._turn = ENTRY_TRANSITIONS[self.state][event], turn

    def _typed(self, typed_id: str, now: Now) -> list[Effect]:
        """A duress ID raises its alarm whatever else happens, and otherwise acts as the real ID."""
        effects: list[Effect] = []
        member = self._gallery.by_typed_id(typed_id)
        if member and typed_id == member.duress_id:
            effects.append(Alarm("duress", person=member.person, recorded_utc=now.utc))
        if self._settings.typed_ids:
            effects += self._claim(Claim(typed_id=typed_id), now)
        return effects

    def _claim(self, claim: Claim, now: Now) -> list[Effect]:
        """Refuse the claim, admit a card-only person, or begin to wait for the hand."""
        if EntryEvent.CLAIM not in ENTRY_TRANSITIONS[self.state]:
            return []
        effects: list[Effect] = []
        if self._turn and self.state is EntryState.AWAITING_HAND:
            repeated, unanswered = self._turn.claim == claim, self._give_up("no_hand", now)
            effects = [] if repeated else unanswered
        member = claim.named(self._gallery)
        person = member.person if member else None
        if reason := self._refusal(claim, member, now):
            effects.append(_decision(claim, person, reason, now))
            if reason in ("unknown_card", "unknown_id"):
                effects += self._fail(None, now)
        elif member and member.card_only:
            self._lockouts.succeed(member.person)
            effects.append(Admit(_decision(claim, person, None, now), member, claim.card))
        else:
            ends_s = now.monotonic_s + self._settings.hand_wait_s
            self._move(EntryEvent.CLAIM, _Turn(claim, person, ends_s))
        return effects

    def _refusal(self, claim: Claim, member: Member | None, now: Now) -> str | None:
        """Why this claim cannot succeed whatever hand follows, if there is a reason."""
        if reason := self._door_refusal(now):
            return reason
        # A card-only person's card is answered like an unknown one, so a guesser learns nothing.
        if (member is None or member.card_only) and self._lockouts.holds(
            CARD_ONLY, now.monotonic_s
        ):
            return "door_locked_out"
        if member is None:
            return "unknown_card" if claim.card else "unknown_id"
        if self._lockouts.holds(member.person, now.monotonic_s):
            return "locked_out"
        if not (member.card_only or self._sensor_ready):
            return "sensor_fault"
        return member_refusal(member, claim, self._gallery.rules, now)

    def _door_refusal(self, now: Now) -> str | None:
        if self._gallery.orders.mode == "lockdown":
            return "lockdown"
        if too_old(self._gallery, self._settings):
            return "gallery_too_old"
        return "door_locked_out" if self._lockouts.holds(DOOR, now.monotonic_s) else None

    def _use(self, presentation: Presentation, now: Now) -> list[Effect]:
        """Give a hand that has had no decision to the enrollment, or to an attempt."""
        if self.state is EntryState.IDLE and self._enrolling:
            # A plate that still holds the last hand's heat shows too little of the skin.
            self._hand_used = presentation.complete or not presentation.cool
            usable = presentation.complete and presentation.cool
            return [SendPlacement(presentation.capture)] if usable else []
        if EntryEvent.HAND in ENTRY_TRANSITIONS[self.state]:
            if presentation.lifted:
                return []  # the last person's hand, leaving
            if presentation.complete and presentation.held_s > _STALE_S:
                self._hand_used = True
                return []
            if self._turn or self._settings.hand_only:
                self._move(EntryEvent.HAND, self._turn or _Turn(Claim(), None, now.monotonic_s))
        return self._look(self._turn, presentation, now) if self._turn else []

    def _look(self, turn: _Turn, presentation: Presentation, now: Now) -> list[Effect]:
        """Compare what has been seen of the hand so far, and decide if that is conclusive."""
        if not turn.attempt:
            begun = self._begin(turn, now)
            if isinstance(begun, str):
                self._hand_used = True
                return self._give_up(begun, now)
            turn.attempt, turn.ends_s = begun, now.monotonic_s + _ATTEMPT_S
        if not (verdict := turn.attempt.look(presentation)):
            return []
        self._move(EntryEvent.END)
        self._hand_used, turn.held_s = True, presentation.held_s
        if verdict.accepted:
            return self._accept(turn, verdict, now)
        decision = _judged(turn, turn.person, verdict.reason or "no_match", verdict, now)
        if verdict.score is None and not presentation.stage:
            return [decision]  # nothing was compared, now or at an early look: no chance was used
        return [decision, *self._fail(turn.person or SEARCH, now)]

    def _begin(self, turn: _Turn, now: Now) -> Attempt | str:
        """An attempt, or the reason why there can be none."""
        if turn.person:
            members = list(filter(None, [self._gallery.member(turn.person)]))
            if not members:
                return "withdrawn"
            turn.threshold = self._threshold(members[0])
        elif reason := self._search_refusal(now):
            return reason
        else:
            turn.threshold = self._threshold(None)  # whoever needs more must say who they are
            members = [m for m in self._gallery.members() if self._threshold(m) <= turn.threshold]
        hands = {m.person: m.templates for m in members if m.templates and not m.card_only}
        if not hands or not (model := self._gallery.model):
            return "not_enrolled"
        self.latest_threshold = turn.threshold
        refreshes = self.host_refreshes and turn.claim.means == "card"
        return self._begin_attempt(model, hands, turn.threshold, refreshes)

    def _threshold(self, member: Member | None) -> float:
        return threshold_for(member, self._gallery, self._settings)

    def _search_refusal(self, now: Now) -> str | None:
        if self._lockouts.holds(SEARCH, now.monotonic_s):
            return "locked_out"
        return "too_many_people" if len(self._gallery) > MAX_HAND_ONLY else self._door_refusal(now)

    def _accept(self, turn: _Turn, verdict: Verdict, now: Now) -> list[Effect]:
        """Seconds have passed since the claim, so everything is checked again."""
        claim, person = turn.claim, verdict.person or ""
        member = claim.named(self._gallery) if turn.person else self._gallery.member(person)
        if not member or member.person != person or self._threshold(member) > turn.threshold:
            return [_judged(turn, person, "withdrawn", verdict, now)]
        if reason := self._refusal(claim, member, now):
            return [_judged(turn, person, reason, verdict, now)]
        self._lockouts.succeed(turn.person or SEARCH)
        return [Admit(_judged(turn, person, None, verdict, now), member, claim.card)]

    def _give_up(self, reason: str, now: Now) -> list[Effect]:
        """End the turn, if there is one, with a refusal that no comparison led to."""
        if not (turn := self._turn):
            return []
        self._move(EntryEvent.END)
        decision = _decision(turn.claim, turn.person, reason, now)
        if not turn.attempt:
            return [decision]
        # The looks so far were chances too: pulling the sensor's cable must not hide them.
        self._hand_used = True
        return [decision, *self._fail(turn.person or SEARCH, now)]

    def _fail(self, who: str | None, now: Now) -> list[Alarm]:
        return [
            _lockout_alarm(each, True, now) for each in self._lockouts.fail(who, now.monotonic_s)
        ]


def _decision(claim: Claim, person: str | None, reason: str | None, now: Now) -> Decision:
    return Decision(
        "reject" if reason else "accept", reason, person, claim=claim.means, recorded_utc=now.utc
    )


def _judged(
    turn: _Turn, person: str | None, reason: str | None, verdict: Verdict, now: Now
) -> Decision:
    """A decision that rests on a hand, and so carries its score and its liveness."""
    score = verdict.score
    return replace(
        _decision(turn.claim, person, reason, now),
        score=round(score.points, 1) if score else None,
        score_basis=score.basis if score else None,
        liveness=verdict.liveness,
        held_s=round(turn.held_s, 2),
    )


def _lockout_alarm(who: str, active: bool, now: Now) -> Alarm:
    if who in (DOOR, CARD_ONLY, SEARCH):
        return Alarm("door_lockout", active, detail=who, recorded_utc=now.utc)
    return Alarm("lockout", active, person=who, recorded_utc=now.utc)
