"""Reading a schedule's lines of hours, such as `mon-fri 08:00-18:00`."""

import re
from collections.abc import Sequence

from heatprint.errors import BadInput
from heatprint.wire.access_rules import AFTER_HOLIDAY, HOLIDAY, Window

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holidays")
_DAY_MINUTES = 24 * 60


def parse_hours(text: str) -> list[Window]:
    """Read a line such as `mon-fri 08:00-18:00` or `sat,sun,holidays 22:00-06:00`."""
    match = re.fullmatch(r"(.+?) (\d\d?):([0-5]\d) ?- ?(\d\d?):([0-5]\d)", text)
    if not match:
        raise BadInput(f"cannot read the hours {text!r}: write them as 'mon-fri 08:00-18:00'")
    start, end = (int(match[i]) * 60 + int(match[i + 1]) for i in (2, 4))
    if start >= _DAY_MINUTES or end > _DAY_MINUTES or start == end:
        raise BadInput(f"{text!r} is not a stretch of a day: a whole day is 00:00-24:00")
    days = [day for part in match[1].split(",") for day in _days(part)]
    if start < end:
        return [Window(day, start, end) for day in days]
    next_days = [AFTER_HOLIDAY if day == HOLIDAY else (day + 1) % 7 for day in days]
    mornings = [Window(day, 0, end, overnight=True) for day in next_days if end]
    return [Window(day, start, _DAY_MINUTES) for day in days] + mornings


def open_minutes(lines: Sequence[str]) -> set[tuple[int, bool, int]]:
    """Each minute of the week that the lines cover, so that two schedules can be compared."""
    windows = [window for line in lines for window in parse_hours(line)]
    return {
        (one.day, one.overnight, at)
        for one in windows
        for at in range(one.start_minute, one.end_minute)
    }


def _days(text: str) -> list[int]:
    if text.strip() == "daily":
        return list(range(7))
    if "-" not in text:
        return [_day(text, DAYS)]
    first, last = (_day(end, DAYS[:7]) for end in text.split("-", 1))
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


def _day(text: str, choices: Sequence[str]) -> int:
    text = text.strip()
    for index, name in enumerate(choices):
        if len(text) >= 3 and name.startswith(text):
            return index
    raise BadInput(f"{text!r} is not a day: use mon to sun, daily, or holidays")
