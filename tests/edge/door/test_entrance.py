from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from heatprint.recognition.attempt import Verdict
from heatprint.recognition.captures import Presentation
from heatprint.recognition.model import Template
from heatprint.recognition.scores import Score
from heatprint.wire.access_rules import Member, Rules
from heatprint.wire.door_board import BadFrame, Card, Key, Prompt
from heatprint.wire.events import Alarm, Decision
from heatprint.wire.messages import DoorOrders
from heatprint_edge.door.clock import Now
from heatprint_edge.door.entrance import Admit, Entrance, SendPlacement
from heatprint_edge.door.lamp import Lamp, after_refusal
from heatprint_edge.door.lockout import Lockouts
from heatprint_edge.terminal.settings import EntrySettings, LockoutSettings

HAND = (Template("model", b""),)
ANA = Member("ana", (1,), "11", "19", HAND)
BEN = Member("ben", (2,), "22", None, HAND)
CLEANER = Member("cleaner", (3,), "33", card_only=True)


class Roster(dict):
    rules, orders, model, age_s = Rules(), DoorOrders(), "a model", 0.0
    member = dict.get

    def members(self):
        return list(self.values())

    def by_card(self, card):
        return next((m for m in self.values() if card in m.cards), None)

    def by_typed_id(self, typed):
        return next((m for m in self.values() if typed in (m.typed_id, m.duress_id)), None)


WHOLE_TOUCH_S = 9.5


class NamedHands:
    """An attempt for which a capture is its owner's name. It decides once the hand is complete."""

    def __init__(self, model, candidates, threshold, refreshes):
        self.candidates, self.refreshes = candidates, refreshes

    def look(self, presentation):
        owner = presentation.capture
        if not presentation.complete:
            too_short = Verdict(False, None, "too_short", None, "not_checked")
            return too_short if presentation.lifted else None
        if self.refreshes and presentation.held_s < WHOLE_TOUCH_S:
            return None
        if owner in self.candidates:
            return Verdict(True, owner, None, Score(41.0, "prior"), "passed")
        return Verdict(False, None, "no_match", Score(3.0, "prior"), "passed")


class Door:
    """An entrance whose steps answer with what happened, in words."""

    def __init__(self, lockout=None, strikes=None, **entry):
        self.roster = Roster({member.person: member for member in (ANA, BEN, CLEANER)})
        self.now = Now(0.0, 1000.0)
        self.lockouts = Lockouts(lockout or LockoutSettings(), strikes or {}, 0.0)
        self.entrance = Entrance(EntrySettings(**entry), self.roster, self.lockouts, NamedHands)
        self._numbers = count()
        self.wait(0)

    def wait(self, seconds, **conditions):
        self.now = Now(self.now.monotonic_s + seconds, self.now.utc + seconds)
        return words(self.entrance.tick(self.now, **conditions))

    def swipe(self, number):
        return words(self.entrance.read(Card(number), self.now))

    def type(self, keys):
        return [word for key in keys for word in words(self.entrance.read(Key(key), self.now))]

    def touch(self, owner):
        self._hand = next(self._numbers), owner
        return self._see(complete=False, lifted=False)

    def hold(self, held_s=1.0):
        return self._see(held_s, complete=True, lifted=False)

    def lift(self, stage=0):
        return self._see(complete=False, lifted=True, stage=stage)

    def present(self, owner):
        return self.touch(owner) + self.hold() + self.lift()

    def enter(self, card, owner):
        return self.swipe(card) + self.present(owner)

    def _see(self, held_s=1.0, **state):
        return words(self.entrance.hand(Presentation(*self._hand, held_s, **state), self.now))


def words(effects):
    def word(effect):
        match effect:
            case Admit():
                return f"admit {effect.decision.person}"
            case Decision():
                return effect.reason
            case Alarm():
                return effect.alarm if effect.active else f"{effect.alarm} over"
            case SendPlacement():
                return f"placement {effect.capture}"

    return [word(effect) for effect in effects]


def test_a_card_names_the_person_and_the_hand_confirms_it():
    door = Door()
    assert door.enter(1, "ana") == ["admit ana"]
    assert door.enter(1, "ben") == ["no_match"]
    assert door.enter(9, "ana") == ["unknown_card"]


def test_the_person_is_told_what_to_do_next():
    door, prompts = Door(), []
    for step in (lambda: door.swipe(1), lambda: door.touch("ana"), door.hold, door.lift):
        step()
        prompts.append(door.entrance.prompt)
    assert prompts == [Prompt.PLACE_HAND, Prompt.HOLD_STILL, Prompt.LIFT, None]


def test_the_hand_may_come_before_the_card():
    door = Door()
    assert door.touch("ana") + door.swipe(1) + door.hold() == ["admit ana"]


def test_a_hand_that_came_long_before_the_card_has_to_be_placed_again():
    door = Door()
    assert door.touch("ana") + door.wait(600) + door.swipe(1) + door.hold(held_s=600) == []
    assert door.entrance.prompt == Prompt.LIFT
    assert door.lift() + door.touch("ana") + door.hold(held_s=9.5) == ["admit ana"]


def test_a_card_waits_only_so_long_for_its_hand():
    door = Door()
    assert door.swipe(1) + door.wait(10) + door.present("ana") == ["no_hand"]


def test_the_next_card_takes_over_from_one_whose_owner_left():
    door = Door()
    assert door.swipe(1) + door.swipe(1) + door.enter(2, "ben") == ["no_hand", "admit ben"]


def test_the_last_persons_hand_is_not_judged_for_the_next_card():
    door = Door()
    assert door.swipe(1) + door.touch("ana") + door.hold() == ["admit ana"]
    assert door.swipe(2) + door.hold() + door.lift() == []
    assert door.present("ben") == ["admit ben"]


def test_a_card_cannot_restart_an_attempt():
    door = Door()
    assert door.swipe(1) + door.touch("ben") + door.swipe(2) + door.hold() == ["no_match"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda roster: roster.pop("ana"), "withdrawn"),
        (lambda roster: roster.update(ana=replace(ANA, cards=())), "withdrawn"),
        (lambda roster: roster.update(ana=replace(ANA, templates=())), "not_enrolled"),
        (lambda roster: roster.update(ana=replace(ANA, expires_utc=1.0)), "expired"),
        (lambda roster: setattr(roster, "age_s", 1e9), "gallery_too_old"),
    ],
)
@pytest.mark.parametrize("touched", [False, True])
def test_a_person_who_loses_access_during_an_attempt_stays_out(change, reason, touched):
    door = Door()
    door.swipe(1)
    early = door.touch("ana") if touched else []
    change(door.roster)
    assert early + (door.hold() if touched else door.present("ana")) == [reason]


def test_the_door_works_until_its_gallery_is_a_week_old():
    door = Door()
    door.roster.age_s = 7 * 86_400
    assert door.swipe(3) == ["admit cleaner"]
    door.roster.age_s += 1
    assert door.swipe(3) == ["gallery_too_old"]


def test_a_card_only_person_passes_by_card_and_never_by_keypad_or_hand():
    door = Door(typed_ids=True, hand_only=True)
    door.roster["cleaner"] = replace(CLEANER, templates=HAND)
    assert door.swipe(3) == ["admit cleaner"]
    assert door.type("33#") == ["card_required"]
    assert door.present("cleaner") == ["no_match"]


def test_typed_ids_and_bare_hands_do_nothing_by_default():
    door = Door()
    assert door.type("11#") + door.present("ana") == []


def test_a_typed_id_can_be_corrected_and_is_forgotten_after_a_pause():
    door = Door(typed_ids=True)
    assert door.type("9*11#") + door.present("ana") == ["admit ana"]
    assert door.type("1") + door.wait(6) + door.type("1##") == ["unknown_id"]


def test_only_a_hand_that_came_with_a_card_is_kept_waiting_for_a_refresh():
    door = Door(typed_ids=True, hand_only=True)
    door.entrance.host_refreshes = True
    assert door.type("11#") + door.present("ana") == ["admit ana"]
    assert door.present("ben") == ["admit ben"]
    assert door.swipe(1) + door.touch("ana") + door.hold() == []
    assert door.hold(WHOLE_TOUCH_S) == ["admit ana"]


def test_duress_acts_like_the_real_id_and_raises_an_alarm():
    door = Door(typed_ids=True)
    assert door.type("19#") == ["duress"]
    assert door.entrance.prompt == Prompt.PLACE_HAND
    assert door.present("ana") == ["admit ana"]


def test_duress_can_be_typed_at_a_door_that_takes_only_cards():
    door = Door()
    assert door.type("19#") + door.present("ana") == ["duress"]
    assert door.enter(1, "ana") == ["admit ana"]


def test_hand_only_entry_serves_25_people_and_no_more():
    door = Door(hand_only=True)
    door.roster.update({str(n): Member(str(n), templates=HAND) for n in range(22)})
    assert door.present("ben") + door.present("stranger") == ["admit ben", "no_match"]
    door.roster["one more"] = Member("one more")
    assert door.present("ben") + door.enter(2, "ben") == ["too_many_people", "admit ben"]


def test_hand_only_entry_heeds_expiry():
    door = Door(hand_only=True)
    door.roster["ben"] = replace(BEN, expires_utc=1.0)
    assert door.present("ben") == ["expired"]


def test_failed_searches_stop_searching_but_not_cards():
    door = Door(LockoutSettings(person_failures=1), hand_only=True)
    assert door.present("stranger") + door.present("ana") == [
        "no_match",
        "door_lockout",
        "locked_out",
    ]
    assert door.enter(1, "ana") == ["admit ana"]


def test_five_failures_lock_a_person_out_and_the_next_one_doubles_the_wait():
    door = Door()
    assert [door.enter(1, "ben") for _ in range(5)][3:] == [["no_match"], ["no_match", "lockout"]]
    assert door.enter(1, "ana") + door.enter(2, "ben") == ["locked_out", "admit ben"]
    assert door.wait(300) + door.enter(1, "ben") == ["lockout over", "no_match", "lockout"]
    assert door.wait(599) + door.enter(1, "ana") == ["locked_out"]
    assert door.wait(1) + door.enter(1, "ana") == ["lockout over", "admit ana"]
    assert door.enter(1, "ben") == ["no_match"]


def test_unknown_cards_never_shut_out_someone_whose_hand_confirms_them():
    door = Door(typed_ids=True, hand_only=True)
    assert [door.swipe(100 + n) for n in range(20)][-1] == ["unknown_card", "door_lockout"]
    assert door.enter(1, "ana") + door.enter(1, "ben") == ["admit ana", "no_match"]
    assert door.type("22#") + door.present("ben") + door.present("ana") == [
        "admit ben",
        "admit ana",
    ]
    assert door.swipe(3) == door.swipe(99) == ["door_locked_out"]


def test_an_entry_during_the_wait_does_not_let_a_restart_end_it():
    limits = LockoutSettings(door_failures=1)
    door = Door(limits)
    assert door.swipe(9) + door.enter(1, "ana") == ["unknown_card", "door_lockout", "admit ana"]
    assert Door(limits, door.lockouts.counts(0.0)).swipe(3) == ["door_locked_out"]


def test_trying_one_hand_with_many_cards_locks_the_whole_door():
    door = Door(LockoutSettings(door_failures=3))
    assert [door.enter(card, "stranger") for card in (1, 2, 1)][-1] == ["no_match", "door_lockout"]
    assert door.swipe(2) == door.swipe(3) == ["door_locked_out"]
    assert door.wait(60) + door.enter(2, "ben") == ["door_lockout over", "admit ben"]


def test_guessing_card_numbers_stops_card_only_entry():
    door = Door(LockoutSettings(door_failures=3))
    assert [door.swipe(n) for n in (7, 8, 9)][-1] == ["unknown_card", "door_lockout"]
    assert door.swipe(3) == ["door_locked_out"]
    assert door.wait(60) + door.swipe(3) == ["door_lockout over", "admit cleaner"]


def test_a_card_only_entry_ends_a_run_of_failures():
    door = Door(LockoutSettings(door_failures=2))
    assert door.swipe(7) + door.swipe(3) + door.swipe(8)[1:] == ["unknown_card", "admit cleaner"]


def test_counts_and_waits_are_kept_across_a_restart():
    limits = LockoutSettings(person_failures=2)
    door = Door(limits)
    for card in (1, 1, 2):
        door.enter(card, "stranger")
    door.wait(100)
    door = Door(limits, door.lockouts.counts(100.0))
    assert door.enter(2, "stranger") == ["no_match", "lockout"]
    assert door.wait(199) + door.swipe(1) == ["locked_out"]
    assert door.wait(1) + door.enter(1, "ana") == ["lockout over", "admit ana"]


def test_a_hand_lifted_before_any_comparison_is_no_failure():
    door = Door(LockoutSettings(person_failures=1))
    assert door.swipe(1) + door.touch("ana") + door.lift() == ["too_short"]


def test_spoiling_the_last_look_does_not_hide_the_early_ones():
    door = Door(LockoutSettings(person_failures=1))
    assert door.swipe(1) + door.touch("ben") + door.lift(stage=1) == ["too_short", "lockout"]


def test_losing_the_sensor_ends_the_attempt_and_counts_it():
    door = Door(LockoutSettings(person_failures=1))
    door.swipe(1)
    door.touch("ana")
    assert door.wait(1, sensor_ready=False) == ["sensor_fault", "lockout"]
    assert door.swipe(2) + door.swipe(3) == ["sensor_fault", "admit cleaner"]


def test_an_open_enrollment_takes_one_placement_a_hand_and_cards_still_work():
    door = Door(hand_only=True)
    door.wait(0, enrolling=True)
    assert door.touch("new") + door.hold() + door.hold() + door.lift() == ["placement new"]
    assert door.touch("new") + door.lift() == []
    assert door.enter(1, "ana") == ["admit ana"]


def test_enrollment_waits_for_the_plate_to_cool():
    door = Door()
    door.present("ana")
    door.wait(1, enrolling=True, cool=False)
    assert door.entrance.prompt == Prompt.WAIT
    hasty = Presentation(7, "new", 5.0, complete=True, lifted=True, cool=False)
    assert door.entrance.hand(hasty, door.now) == []
    for cool in (True, False):
        door.wait(1, enrolling=True, cool=cool)
        assert door.entrance.prompt == Prompt.PLACE_HAND


def test_noise_on_the_reader_cable_cannot_flood_the_log():
    door = Door()
    heard = [words(door.entrance.read(BadFrame(3), Now(n, None))) for n in range(11)]
    assert heard == [["unreadable_card"], *[[]] * 9, ["unreadable_card"]]


STEPS = st.one_of(
    st.tuples(st.just("swipe"), st.sampled_from([1, 2, 9])),
    st.tuples(st.just("type"), st.sampled_from(["11#", "19#", "33#", "2"])),
    st.tuples(st.just("touch"), st.sampled_from(["ana", "ben", "stranger"])),
    st.tuples(st.just("wait"), st.sampled_from([1, 11, 400])),
    st.tuples(st.sampled_from(["hold", "lift", "revoke"])),
)


@given(st.lists(STEPS, max_size=40), st.booleans(), st.booleans())
def test_whatever_the_order_only_a_members_own_unused_hand_gets_in(steps, typed_ids, hand_only):
    door = Door(typed_ids=typed_ids, hand_only=hand_only)
    door.revoke = lambda: door.roster.pop("ana", None) and []
    hand = None
    for name, *arguments in steps:
        if name in ("hold", "lift") and not hand:
            continue
        hand = {"owner": arguments[0], "used": False} if name == "touch" else hand
        for word in getattr(door, name)(*arguments) or []:
            if word.startswith("admit"):
                assert hand == {"owner": word.split()[1], "used": False}
                assert hand["owner"] in door.roster
                hand["used"] = True
        hand = None if name == "lift" else hand


def test_a_result_shows_for_a_moment_unless_the_next_person_comes():
    lamp = Lamp()
    assert [lamp.step(Prompt.IDLE, 0), lamp.step(Prompt.IDLE, 1)] == [Prompt.IDLE, None]
    for now_s in (1, 2):
        lamp.announce(Prompt.REFUSED, now_s)
        assert lamp.step(Prompt.LIFT, now_s) == Prompt.REFUSED
    assert [lamp.step(Prompt.IDLE, 3), lamp.step(Prompt.IDLE, 4)] == [None, Prompt.IDLE]
    lamp.announce(Prompt.ACCEPTED, 5)
    assert lamp.step(Prompt.LIFT, 5) == Prompt.ACCEPTED
    assert lamp.step(Prompt.PLACE_HAND, 5.5) == Prompt.PLACE_HAND


def test_the_lamp_does_not_tell_a_fake_from_a_wrong_hand():
    def after(reason):
        return after_refusal(Decision("reject", reason, recorded_utc=None))

    assert after("not_live") == after("no_match") == Prompt.TRY_AGAIN
    assert after("low_contrast") == Prompt.WARM_HAND
