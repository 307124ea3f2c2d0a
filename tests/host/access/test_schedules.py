from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from heatprint.errors import HeatprintError
from heatprint_host.access import configuration, doors, schedules, terminals, weekly_hours
from heatprint_host.support.dates import expiry_utc


@pytest.mark.parametrize(
    ("text", "windows"),
    [
        ("mon-wed 8:00-18:30", [(0, 480, 1110), (1, 480, 1110), (2, 480, 1110)]),
        ("sun-mon 00:00-24:00", [(6, 0, 1440), (0, 0, 1440)]),
        ("saturday, holidays 09:00 - 12:00", [(5, 540, 720), (7, 540, 720)]),
        ("sun 22:00-06:00", [(6, 1320, 1440), (0, 0, 360)]),
        ("hol 22:00-02:00", [(7, 1320, 1440), (8, 0, 120)]),
        ("fri 22:00-00:00", [(4, 1320, 1440)]),
    ],
)
def test_hours(text, windows):
    assert [
        (w.day, w.start_minute, w.end_minute) for w in weekly_hours.parse_hours(text)
    ] == windows


@pytest.mark.parametrize(
    "text",
    ["mon", "mon 8-9", "s 08:00-09:00", "mon 08:00-08:00", "mon 08:00-25:00"],
)
def test_unclear_hours_are_refused(text):
    with pytest.raises(HeatprintError):
        weekly_hours.parse_hours(text)


def test_a_last_day_ends_at_the_sites_midnight_even_when_the_clocks_change():
    end_utc = expiry_utc("2030-03-31", ZoneInfo("Europe/Paris"))
    assert datetime.fromtimestamp(end_utc, UTC) == datetime(2030, 3, 31, 22, tzinfo=UTC)


def test_mistakes_are_named_and_change_nothing(site):
    schedules.set_schedule(site, "Office", ["Mon-Fri 08:00-18:00"])
    doors.allow(site, "Front", {"staff": "office"})
    terminals.invite(site, "front")
    before = doors.listing(site)
    for mistake, message in [
        (lambda: doors.allow(site, "front", {"a": None, "b": "nights"}), "no schedule 'nights'"),
        (lambda: doors.allow(site, "front", {"a": ""}), "no schedule"),
        (lambda: doors.allow(site, "back", {"a": None}), "no door back"),
        (lambda: doors.add(site, "FRONT"), "already a door"),
        (lambda: doors.set_method(site, "front", "hemd"), "camera method"),
        (lambda: doors.set_method(site, "front", "pca-lda"), r"needs at least \d+ people"),
        (lambda: doors.remove(site, "front"), "still has terminal"),
        (lambda: schedules.remove_schedule(site, "office"), "in use at door front"),
        (lambda: configuration.configure(site, "Mars/Olympus"), "unknown time zone"),
        (lambda: configuration.configure(site, addresses=["tcp://0.0.0.0:1"]), "cannot reach"),
    ]:
        with pytest.raises(HeatprintError, match=message):
            mistake()
    assert doors.listing(site) == before
