from heatprint.events import Alarm, Release
from heatprint.wire.door_board import Report
from heatprint_edge.door.clock import Now
from heatprint_edge.door.guard import Guard, Relock
from heatprint_edge.settings import DoorSettings


def guarding(**settings):
    """A shut door at time 0, as a function from what the board reports to the effects."""
    guard = Guard(DoorSettings(**settings))

    def step(now_s, **report):
        return guard.step(Report(**report), Now(now_s, None))

    assert step(0) == []
    return step


def alarm(name, active=True):
    return Alarm(name, active, recorded_utc=None)


def test_a_door_opened_while_locked_is_forced_until_it_shuts():
    step = guarding()
    assert step(1, door_open=True) == [alarm("forced_open")]
    assert step(2, door_open=True, unlocked=True) == []
    assert step(9, door_open=True) == []
    assert step(10) == [alarm("forced_open", False)]


def test_the_lock_closes_behind_whoever_has_passed():
    step = guarding()
    assert step(1, unlocked=True) == []
    assert step(2, unlocked=True, door_open=True) == []
    assert step(3, unlocked=True) == [Relock()]


def test_a_door_pulled_as_the_unlock_ends_is_not_forced():
    step = guarding()
    step(5.0, unlocked=True)
    step(5.05)
    assert step(5.3, door_open=True) == []


def test_a_door_left_open_raises_an_alarm_after_the_set_time():
    step = guarding(held_open_s=10.0)
    step(1, unlocked=True, door_open=True)
    assert step(10.9, door_open=True) == []
    assert step(11, door_open=True) == [alarm("held_open")]
    assert step(12) == [alarm("held_open", False)]


def test_leaving_by_the_exit_button_is_logged_and_is_no_alarm():
    assert guarding()(1, exit=True, door_open=True) == [Release("exit_button", recorded_utc=None)]


def test_a_door_found_open_at_the_start_is_held_but_not_forced():
    guard = Guard(DoorSettings(held_open_s=10.0))
    assert guard.step(Report(door_open=True), Now(500, None)) == []
    assert guard.step(Report(door_open=True), Now(510, None)) == [alarm("held_open")]


def test_without_the_lock_or_a_contact_only_tampering_is_watched():
    for step in (guarding(contact=False), guarding(output="wiegand")):
        assert step(1, door_open=True) == []
        assert step(99, door_open=True, tamper=True) == [alarm("tamper")]
        assert step(100) == [alarm("tamper", False)]
