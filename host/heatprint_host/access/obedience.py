"""Whether a terminal is carrying out its door's orders, judged by what it last reported."""

from msgspec.structs import replace

from heatprint.wire.messages import DoorOrders
from heatprint_host.access import orders
from heatprint_host.store.transaction import Row


def ignores_orders(terminal: Row) -> bool:
    """Whether it has reported, and said nothing of orders. Version 0.2.0 knows none."""
    return terminal.seen_utc is not None and terminal.orders is None


def has_confirmed(terminal: Row, wanted: DoorOrders) -> bool:
    if terminal.orders is None or not wanted.issued:
        return _settings(wanted) == orders.NONE_GIVEN
    if terminal.health.get("panel") and _needs_a_lock(wanted):
        return False
    return bool(terminal.orders_in_force) and orders.from_json(terminal.orders) == wanted


def may_allow_more(terminal: Row, wanted: DoorOrders) -> bool:
    """Whether the terminal may still give access that the orders have taken away."""
    if has_confirmed(terminal, wanted):
        return False
    held = orders.from_json(terminal.orders or {})
    has_yet_to_lock = held == wanted and not _needs_a_lock(wanted)
    return has_yet_to_lock or wanted.mode == "lockdown" or orders.stricter(held, wanted) != held


def limit(terminal: Row, wanted: DoorOrders) -> str | None:
    """Why the terminal cannot carry out these orders however long one waits, if it cannot."""
    if ignores_orders(terminal) and _settings(wanted) != orders.NONE_GIVEN:
        return "is too old to follow modes, unlock schedules and thresholds: upgrade it"
    if terminal.health.get("panel") and wanted.mode == "lockdown":
        return "passes nobody on, but a panel has its lock and can still open it"
    if terminal.health.get("panel") and _needs_a_lock(wanted):
        return "cannot hold the door unlocked, because a panel has its lock"
    if "clock" in terminal.health.get("faults", {}) and _needs_a_lock(wanted):
        return "has a clock fault, and keeps the door locked while its time is in doubt"
    return None


def _needs_a_lock(wanted: DoorOrders) -> bool:
    return wanted.mode == "unlocked" or (wanted.mode == "normal" and bool(wanted.unlock_schedule))


def _settings(wanted: DoorOrders) -> DoorOrders:
    return replace(wanted, issued={})
