import datetime

import pytest
from msgspec.structs import replace

from heatprint.wire.access_rules import Member, Rules, Window
from heatprint_edge.door.schedule import time_refusal, time_zone_fault
from heatprint_host.access.weekly_hours import parse_hours

RULES = Rules(
    "Europe/Berlin",
    holidays=(datetime.date(2026, 12, 25),),
    schedules={
        "office": tuple(Window(day, 8 * 60, 18 * 60) for day in range(5)),
        "night": (Window(6, 2 * 60, 3 * 60),),
        "shift": tuple(parse_hours("mon-sun 22:00-06:00")),
        "holiday shift": tuple(parse_hours("holidays 22:00-06:00")),
        "early": tuple(parse_hours("mon-sun 00:00-06:00")),
        "holidays": (Window(7, 0, 1440),),
    },
)


def utc(text):
    return datetime.datetime.fromisoformat(f"{text}Z").timestamp()


def passes(when, *schedules):
    return time_refusal(Member("a", schedules=schedules), RULES, utc(when)) is None


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("2026-03-27T06:59:59", False),
        ("2026-03-27T07:00", True),  # Friday, 08:00 in winter
        ("2026-03-27T16:59:59", True),
        ("2026-03-27T17:00", False),
        ("2026-03-28T10:00", False),  # Saturday
        ("2026-03-30T06:00", True),  # Monday, 08:00 in summer
        ("2026-03-30T16:00", False),
    ],
)
def test_office_hours_follow_the_wall_clock_across_daylight_saving(when, expected):
    assert passes(when, "office") == expected


def test_a_repeated_hour_is_open_twice_and_a_skipped_one_never():
    assert passes("2026-10-25T00:30", "night")
    assert passes("2026-10-25T01:30", "night")
    assert not passes("2026-10-25T02:00", "night")
    assert not any(passes(f"2026-03-29T0{hour}:30", "night") for hour in range(4))


def test_a_holiday_replaces_its_weekday_from_local_midnight():
    assert not passes("2026-12-25T10:00", "office")
    assert passes("2026-12-24T23:00", "office", "holidays")
    assert not passes("2026-12-24T22:59", "office", "holidays")


@pytest.mark.parametrize(
    ("when", "open_to"),
    [
        ("2026-12-24T22:00", {"shift"}),
        ("2026-12-25T04:59", {"shift"}),  # the holiday's morning
        ("2026-12-25T05:00", set()),
        ("2026-12-25T22:00", {"holiday shift"}),
        ("2026-12-26T04:59", {"holiday shift", "early"}),
        ("2026-12-27T04:59", {"shift", "early"}),
    ],
)
def test_a_night_shift_belongs_to_the_day_on_which_it_begins(when, open_to):
    assert {name for name in ("shift", "holiday shift", "early") if passes(when, name)} == open_to


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "zone.tab"])
def test_a_time_zone_that_the_terminal_lacks_is_a_fault_that_stops_only_schedules(zone):
    rules = replace(RULES, time_zone=zone)
    assert zone in time_zone_fault(rules) and not time_zone_fault(RULES)
    assert time_refusal(Member("a", schedules=("office",)), rules, 1.8e9) == "time_zone_unknown"
    assert time_refusal(Member("a", expires_utc=9e9), rules, 1.8e9) is None


def test_an_unknown_schedule_and_an_empty_list_admit_nobody():
    assert not passes("2026-03-27T10:00", "gone")
    assert not passes("2026-03-27T10:00")


def test_expiry_is_exact():
    member = Member("a", expires_utc=100.0)
    assert time_refusal(member, RULES, 99.9) is None
    assert time_refusal(member, RULES, 100.0) == "expired"


def test_an_untrusted_clock_stops_only_those_who_depend_on_it():
    assert time_refusal(Member("a"), RULES, None) is None
    assert time_refusal(Member("a", expires_utc=9e9), RULES, None) == "clock_untrusted"
    assert time_refusal(Member("a", schedules=("office",)), RULES, None) == "clock_untrusted"
