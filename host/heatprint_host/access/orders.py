"""The table of each door's standing orders: its mode, its unlock schedule and its threshold.

Orders reach a terminal with its next update. They do not wait for a gallery, nor for the end of a
restore's hold. Each setting carries the revision that last changed it, so a terminal's orders show
what a restored backup lacks. `modes` is where admins and guards give orders.
"""

from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import replace

from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.wire.messages import MODES, DoorOrders, Revision, Setting
from heatprint_host.audit import chain
from heatprint_host.store import tables
from heatprint_host.store.transaction import Row, Transaction, chunks

NONE_GIVEN = DoorOrders()


def load(tx: Transaction, **where: object) -> dict[str, DoorOrders]:
    """The orders of each door that has been given any."""
    return from_rows(tx.rows(tables.door_orders, **where))


def from_rows(rows: Iterable[Row]) -> dict[str, DoorOrders]:
    return {row.door: from_json(row.orders) for row in rows}


def from_json(stored: object) -> DoorOrders:
    return msgspec.convert(stored, DoorOrders)


def give(tx: Transaction, doors: Iterable[str], setting: Setting, value: object) -> None:
    """Change one setting at these doors, as one revision."""
    stored, now = load(tx), Revision(tx.head.epoch, tx.next_revision())
    old = {door: stored.get(door, NONE_GIVEN) for door in doors}
    _save(tx, {door: _with(one, setting, value, now) for door, one in old.items()})


def forget(tx: Transaction, door: str) -> None:
    tx.delete(tables.door_orders, door=door)


def recover(tx: Transaction, door: str, found: DoorOrders) -> None:
    """Take back what a restore has lost, from the orders of a terminal or a replaced database."""
    ours = load(tx, door=door).get(door, NONE_GIVEN)
    merged = with_later(ours, found, Revision(tx.head.epoch, tx.head.revision))
    if merged != ours:
        _save(tx, {door: merged})
    if merged.mode != ours.mode:
        chain.note(tx, "mode_set", door=door, mode=merged.mode, cause="restore")
    if merged.unlock_schedule != ours.unlock_schedule:
        chain.note(tx, "unlock_schedule_removed", door=door, cause="restore")
    if merged.threshold != ours.threshold:
        chain.note(tx, "threshold_set", door=door, threshold=merged.threshold, cause="restore")


def with_later(ours: DoorOrders, found: DoorOrders, now: Revision) -> DoorOrders:
    """Our orders, made stricter wherever the found ones were given later and are stricter.

    They are never made looser, so one terminal cannot open the door of another.
    """
    for setting, issued in found.issued.items():
        if issued > ours.issued.get(setting, Revision()):
            value = getattr(stricter(ours, found), setting)
            ours = _with(ours, setting, value, min(issued, now))
    return ours


def while_on_hold(ours: DoorOrders, held: DoorOrders, epoch: int) -> DoorOrders:
    """The orders to send during a restore's hold, to a terminal that has the `held` ones.

    What a backup allows may have been taken away after it, in a change that no terminal heard of.
    So a setting is loosened only if an admin has set it since the restore began this epoch.
    """
    anew = {name: getattr(ours, name) for name, at in ours.issued.items() if at.epoch == epoch}
    return replace(stricter(ours, held), **anew)


def stricter(one: DoorOrders, other: DoorOrders) -> DoorOrders:
    """The first orders, without anything that the other would not allow."""
    thresholds = (one.threshold or DEFAULT_THRESHOLD, other.threshold or DEFAULT_THRESHOLD)
    same_schedule = one.unlock_schedule == other.unlock_schedule
    return replace(
        one,
        mode=max(one.mode, other.mode, key=MODES.index),
        unlock_schedule=one.unlock_schedule if same_schedule else None,
        threshold=one.threshold if one.threshold == other.threshold else max(thresholds),
    )


def _with(orders: DoorOrders, setting: Setting, value: object, issued: Revision) -> DoorOrders:
    return replace(orders, issued=orders.issued | {setting: issued}, **{setting: value})


def _save(tx: Transaction, by_door: Mapping[str, DoorOrders]) -> None:
    for some in chunks(list(by_door)):
        tx.delete(tables.door_orders, door=some)
    rows = (
        {
            "door": door,
            "unlock_schedule": orders.unlock_schedule and orders.unlock_schedule.name,
            "orders": msgspec.to_builtins(orders),
        }
        for door, orders in by_door.items()
    )
    tx.insert(tables.door_orders, *rows)
    tx.config_changed()
