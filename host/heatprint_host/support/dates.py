"""Dates as people write them in a spreadsheet, a form or a command, and as they are shown again.

A date that could be read in two ways, such as 01/02/2030, is refused unless its order is given.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from heatprint.errors import BadInput

DAY_S = 86_400
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r",?(?: at |[ t])(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(z|utc|[+-]\d\d(?::?\d\d)?)?$"
)
_EXACT = re.compile(r"\d{4}-\d\d-\d\d(t| 00:00$)")
_EARLIEST_START_UTC = datetime(1971, 1, 1, tzinfo=UTC).timestamp()
_NEVER_UTC = datetime(9999, 1, 2, tzinfo=UTC).timestamp()


def start_utc(text: str, zone: ZoneInfo, order: str | None = None) -> float | None:
    """When access begins, given its first day or a time. Systems write 1900 or 1970 for always."""
    begins_utc = period_utc(text, zone, order)[0] if text else 0
    return begins_utc if begins_utc > _EARLIEST_START_UTC else None


def expiry_utc(text: str, zone: ZoneInfo, order: str | None = None) -> float | None:
    """When access ends, given its last day or a time. Systems write the year 9999 for never."""
    ends_utc = period_utc(text, zone, order)[1] if text else _NEVER_UTC
    return ends_utc if ends_utc < _NEVER_UTC else None


def start_text(utc: float, zone: ZoneInfo) -> str:
    """As `start_utc` reads it: the first day, unless access begins within one."""
    return _wall_clock(utc, zone).isoformat().removesuffix("T00:00:00")


def expiry_text(utc: float, zone: ZoneInfo) -> str:
    """As `expiry_utc` reads it: the last day, unless access ends within one."""
    if utc >= _NEVER_UTC:
        return date.max.isoformat()
    end = _wall_clock(utc, zone)
    return (end.date() - timedelta(days=1) if end.time() == time() else end).isoformat()


def time_text(utc: float, zone: ZoneInfo) -> str:
    """A moment on the site's clock, in the form that spreadsheets read as a time."""
    return _wall_clock(utc, zone).isoformat(" ")


@lru_cache(maxsize=4096)
def period_utc(text: str, zone: ZoneInfo, order: str | None) -> tuple[float, float]:
    """The start and the end of the day that is given. For a time, both are that time."""
    spelt = _WEEKDAY.sub("", " ".join(text.lower().split()))
    clock = _CLOCK.search(spelt)
    day = _day(text, spelt[: clock.start()] if clock else spelt, order)
    try:
        moment = datetime.combine(day, _time(clock) if clock else time())
        whole_day = moment.tzinfo is None and moment.time() == time() and not _EXACT.match(spelt)
        moment = moment.replace(tzinfo=moment.tzinfo or zone)
        end = moment + timedelta(days=whole_day and day < date.max)
        return moment.timestamp(), end.timestamp()
    except ValueError as error:
        raise BadInput(f"{text[:40]!r} is not a time of day") from error


def _wall_clock(utc: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(int(min(max(utc, 0), _NEVER_UTC)), zone).replace(tzinfo=None)


def _day(text: str, spelt: str, order: str | None) -> date:
    parts = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", spelt[:60]))
    if len(parts) == 1 and re.fullmatch(r"(19|2\d)\d{6}", parts[0]):
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) != 3:
        hint = (
            "format the column as dates" if parts[:1] and parts[0] == spelt else "write 2030-12-31"
        )
        raise BadInput(f"cannot read the date {text[:40]!r}: {hint}")
    if len(parts[0]) == 4 and parts[0].isdecimal():
        orders = ["ymd"]
    elif not (parts[0] + parts[1]).isdecimal():  # 31-Dec-30 is how spreadsheets write it
        orders = ["dmy" if parts[0].isdecimal() else "mdy"]
    else:
        orders = [ORDERS[order]] if order else list(ORDERS.values())
    days = sorted({day for each in orders if (day := _read_as(parts, each))})
    if not days:
        raise BadInput(f"{text[:40]!r} is not a date" + (f", read {order}" if order else ""))
    if len(days) > 1:
        readings = " or ".join(f"{day.day} {day:%B %Y}" for day in days)
        raise BadInput(
            f"{text[:40]!r} could be {readings}: write 2030-12-31, "
            "or tell an import whether dates are day-first or month-first"
        )
    return days[0]


def _read_as(parts: list[str], order: str) -> date | None:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    for number, name in enumerate(_MONTHS.split(), 1):
        if len(month) >= 3 and name.startswith(month):
            month = str(number)
    with suppress(ValueError):
        if len(year) in (2, 4) and len(day) <= 2 and len(month) <= 2:
            return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    return None


def _time(clock: re.Match[str]) -> time:
    hour, minute, second, half, offset = clock.groups()
    if half and 1 <= int(hour) <= 12:
        hour = int(hour) % 12 + 12 * (half == "p")
    offset = "Z" if offset in ("z", "utc") else offset or ""
    return time.fromisoformat(f"{int(hour):02}:{minute}:{second or '00'}{offset}")
