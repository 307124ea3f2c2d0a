"""Setting a door's mode, unlock schedule and threshold, and how far each change has come."""

from collections.abc import Sequence

import msgspec

from heatprint.errors import BadInput, Conflict, Forbidden, NotFound
from heatprint.wire.messages import MODES, DoorOrders, Mode, UnlockSchedule
from heatprint_host.access import accounts, doors, obedience, orders, schedules, terminals
from heatprint_host.audit import chain
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Row, Transaction
from heatprint_host.support import names, thresholds
from heatprint_host.support.edits import Edit

_MOST_LIMITS = 3  # in one summary


class Progress(msgspec.Struct, frozen=True):
    """Which terminals, by name, are carrying out the orders of one or more doors."""

    pending: bool
    confirmed: list[str]
    waiting: list[str]
    unwiped: list[str]  # revoked terminals that may still follow earlier orders
    limits: list[str]  # why a door cannot carry out its orders, in words

    @property
    def summary(self) -> str:
        unsaid = self.limits[_MOST_LIMITS:]
        parts = {
            f"waiting for {names.some(self.waiting)}": self.waiting,
            "confirmed by every terminal in service": self.confirmed and not self.waiting,
            f"revoked and not known to be wiped: {names.some(self.unwiped)}": self.unwiped,
            **dict.fromkeys(self.limits[:_MOST_LIMITS], True),
            f"{len(unsaid)} more have limits": unsaid,
        }
        return "; ".join(text for text, applies in parts.items() if applies)


class DoorMode(Progress, frozen=True):
    """What a door has been told to do, and how far that has come."""

    door: str
    mode: Mode
    unlock_schedule: str | None
    after_first_entry: bool
    threshold: float | None


def set_mode(
    site: Site, door: str | None, mode: str, *, role: str, shown: str | None = None
) -> list[DoorMode]:
    """Set the mode of one door, or of every door if `door` is None.

    `role` is that of whoever asks. A guard may lock doors down, and only an admin may undo that.
    A form passes the mode that it had `shown`, so that it ends no lockdown that came later.
    """
    if mode not in MODES:
        raise BadInput(f"a door's mode is normal, lockdown or unlocked, not {mode[:40]!r}")
    if not accounts.includes(role, "guard"):
        raise Forbidden("only a guard or an admin may set a door's mode")
    if mode != "lockdown" and not accounts.includes(role, "admin"):
        raise Forbidden("a guard may lock doors down, and only an admin may set another mode")
    with site.writing() as tx:
        chosen = _chosen(tx, door)
        if not chosen:
            raise NotFound("the site has no doors")
        if shown and mode != "lockdown":
            mode = Edit(shown, mode).applied_to(_listing(tx, chosen)[0].mode, "the mode")
        if door is not None and mode == "unlocked":
            _refuse_without_a_lock(tx, chosen[0])
        _resend_to_old_terminals(tx, chosen, mode)
        orders.give(tx, chosen, "mode", mode)
        chain.append(tx, (chain.action(tx, "mode_set", door=one, mode=mode) for one in chosen))
        return _listing(tx, chosen)


def set_unlock_schedule(
    site: Site, door: str, schedule: str | None, after_first_entry: bool = False
) -> list[DoorMode]:
    """Have a door stand unlocked during a schedule's hours, or with None, no longer.

    With `after_first_entry`, each stretch of those hours waits until somebody has been admitted.
    """
    with site.writing() as tx:
        door = doors.row_of(tx, door).name
        if schedule is None:
            orders.give(tx, [door], "unlock_schedule", None)
            chain.note(tx, "unlock_schedule_removed", door=door)
            return _listing(tx, [door])
        schedule = names.label(schedule, "schedule")
        if schedule not in schedules.hours_by_name(tx):
            raise NotFound(f"there is no schedule {schedule!r}")
        _refuse_without_a_lock(tx, door)
        orders.give(tx, [door], "unlock_schedule", UnlockSchedule(schedule, after_first_entry))
        detail = {"schedule": schedule, "after_first_entry": after_first_entry}
        chain.note(tx, "unlock_schedule_set", door=door, **detail)
        return _listing(tx, [door])


def set_threshold(site: Site, door: str, points: float | None) -> list[DoorMode]:
    """Set the least score that a hand needs at this door. None takes the setting away."""
    points = thresholds.checked(points)
    with site.writing() as tx:
        door = doors.row_of(tx, door).name
        orders.give(tx, [door], "threshold", points)
        chain.note(tx, "threshold_set", door=door, threshold=points)
        return _listing(tx, [door])


def listing(site: Site, door: str | None = None) -> list[DoorMode]:
    """Every door, or the one that is named."""
    with site.reading() as tx:
        return _listing(tx, _chosen(tx, door))


def progress(found: Sequence[DoorMode]) -> Progress:
    """How far the orders of all of these doors have come."""
    return Progress(
        pending=any(one.pending for one in found),
        confirmed=[name for one in found for name in one.confirmed],
        waiting=[name for one in found for name in one.waiting],
        unwiped=[name for one in found for name in one.unwiped],
        limits=[limit for one in found for limit in one.limits],
    )


def _chosen(tx: Transaction, door: str | None) -> list[str]:
    return list(doors.load(tx)) if door is None else [doors.row_of(tx, door).name]


def _refuse_without_a_lock(tx: Transaction, door: str) -> None:
    fleet = terminals.rows(tx, door=door, status="active")
    if fleet and all(terminal.health.get("panel") for terminal in fleet):
        raise Conflict(f"a panel has the lock of door {door}: unlock it there")


def _resend_to_old_terminals(tx: Transaction, chosen: Sequence[str], mode: str) -> None:
    """A terminal that ignores orders has an empty gallery for as long as a lockdown lasts."""
    old = sorted(queries.doors_ignoring_orders(tx, status="active").intersection(chosen))
    locked = {door for door, one in orders.load(tx, door=old).items() if one.mode == "lockdown"}
    if changing := [door for door in old if (door in locked) != (mode == "lockdown")]:
        doors.resend(tx, *changing)


def _listing(tx: Transaction, chosen: Sequence[str]) -> list[DoorMode]:
    given, fleet = orders.load(tx), queries.reported_orders(tx, chosen)
    return [_described(door, given.get(door, orders.NONE_GIVEN), fleet[door]) for door in chosen]


def _described(door: str, wanted: DoorOrders, fleet: Sequence[Row]) -> DoorMode:
    confirmed, waiting, unwiped, limits = [], [], [], []
    for terminal in fleet:
        if terminal.status != "active":
            unwiped += [terminal.name] if obedience.may_allow_more(terminal, wanted) else []
            continue
        if obedience.has_confirmed(terminal, wanted):
            confirmed.append(terminal.name)
        else:
            waiting.append(terminal.name)
        if limit := obedience.limit(terminal, wanted):
            limits.append(f"terminal {terminal.name} {limit}")
    if not (confirmed or waiting):
        limits.append(f"door {door} has no terminal")
    schedule = wanted.unlock_schedule
    return DoorMode(
        door=door,
        mode=wanted.mode,
        unlock_schedule=schedule.name if schedule else None,
        after_first_entry=bool(schedule and schedule.after_first_entry),
        threshold=wanted.threshold,
        pending=bool(waiting or unwiped),
        confirmed=confirmed,
        waiting=waiting,
        unwiped=unwiped,
        limits=limits,
    )
