"""When people may pass: weekly schedules and holidays, on the site's wall clock."""

from collections.abc import Sequence
from datetime import date

from heatprint.errors import BadInput, Conflict, NotFound
from heatprint.wire.access_rules import HOLIDAY, Rules
from heatprint_host.access import tombstones
from heatprint_host.access.weekly_hours import open_minutes, parse_hours
from heatprint_host.audit import chain
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Transaction
from heatprint_host.support import names
from heatprint_host.support.edits import Edit

MAX_LINES = 50


def set_schedule(site: Site, name: str, hours: Sequence[str]) -> bool:
    """Make the schedule or replace its hours, and say whether it replaced any."""
    name = names.label(name, "schedule")
    with site.writing() as tx:
        existed = tx.row(tables.schedules, name=name) is not None
        _save_schedule(tx, name, _lines(hours))
    return existed


def add_schedule(site: Site, name: str, hours: Sequence[str]) -> None:
    name = names.label(name, "schedule")
    with site.writing() as tx:
        if tx.row(tables.schedules, name=name):
            raise Conflict(
                f"there is already a schedule {name}: change that one, or give another name"
            )
        _save_schedule(tx, name, _lines(hours))


def edit_schedule(site: Site, name: str, shown: list[str], hours: Sequence[str]) -> None:
    """Save a form that showed some lines of hours, unless they have changed since."""
    name, edit = names.label(name, "schedule"), Edit(shown, _lines(hours))
    with site.writing() as tx:
        stored = tx.row(tables.schedules, name=name)
        if stored is None:
            raise NotFound(f"there is no schedule {name}")
        lines = edit.applied_to(stored.hours, f"schedule {name}")
        if lines != stored.hours:
            _save_schedule(tx, name, lines)


def remove_schedule(site: Site, name: str) -> None:
    name = names.label(name, "schedule")
    with site.writing() as tx:
        if used_at := queries.scheduled_doors(tx, name):
            raise Conflict(f"schedule {name} is in use at door {used_at[0]}")
        if not tx.delete(tables.schedules, name=name):
            raise NotFound(f"there is no schedule {name}")
        tombstones.narrow_rule(tx, "schedule", name)
        _publish(tx, "schedule_removed", schedule=name)


def schedules(site: Site) -> dict[str, list[str]]:
    with site.reading() as tx:
        return hours_by_name(tx)


def hours_by_name(tx: Transaction) -> dict[str, list[str]]:
    return {row.name: row.hours for row in tx.rows(tables.schedules)}


def close_schedule(tx: Transaction, name: str) -> None:
    """Empty a schedule whose hours were cut after the backup that has been restored."""
    hours = hours_by_name(tx)[name]
    tx.update(tables.schedules, {"name": name}, hours=[])
    tx.config_changed()
    chain.note(tx, "schedule_emptied", schedule=name, hours=hours, cause="restore")


def set_holiday(site: Site, day: date, holiday: bool = True) -> None:
    with site.writing() as tx:
        was_holiday = tx.delete(tables.holidays, day=day)
        if holiday:
            tx.insert(tables.holidays, {"day": day})
            tombstones.narrow_rule(tx, "holiday", str(day))
        elif was_holiday and _has_holiday_hours(tx):
            tombstones.narrow_rule(tx, "working day", str(day))
        _publish(tx, "holiday_added" if holiday else "holiday_removed", day=day)


def repeat_holiday_change(tx: Transaction, day: date, holiday: bool) -> None:
    """Add or remove a holiday, as was done after the backup that has been restored."""
    was_holiday = bool(tx.delete(tables.holidays, day=day))
    if holiday:
        tx.insert(tables.holidays, {"day": day})
    if holiday != was_holiday:
        tx.config_changed()
        chain.note(tx, "holiday_added" if holiday else "holiday_removed", day=day, cause="restore")


def holidays(site: Site) -> list[date]:
    with site.reading() as tx:
        return [row.day for row in tx.rows(tables.holidays)]


def load(tx: Transaction) -> Rules:
    windows = {
        row.name: tuple(window for line in row.hours for window in parse_hours(line))
        for row in tx.rows(tables.schedules)
    }
    return Rules(tx.head.time_zone, tuple(row.day for row in tx.rows(tables.holidays)), windows)


def _lines(hours: Sequence[str]) -> list[str]:
    if not 1 <= len(hours) <= MAX_LINES:
        raise BadInput(f"a schedule has 1 to {MAX_LINES} lines of hours")
    return [names.clean(line, "line").lower() for line in hours]


def _save_schedule(tx: Transaction, name: str, lines: list[str]) -> None:
    minutes = open_minutes(lines)
    old = tx.row(tables.schedules, name=name)
    if old and not open_minutes(old.hours) <= minutes:
        tombstones.narrow_rule(tx, "schedule", name)
    tx.delete(tables.schedules, name=name)
    tx.insert(tables.schedules, {"name": name, "hours": lines})
    _publish(tx, "schedule_set", schedule=name, hours=lines)


def _publish(tx: Transaction, action: str, **detail: object) -> None:
    tx.next_revision()
    tx.config_changed()
    chain.note(tx, action, **detail)


def _has_holiday_hours(tx: Transaction) -> bool:
    return any(one.day == HOLIDAY for hours in load(tx).schedules.values() for one in hours)
