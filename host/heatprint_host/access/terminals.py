"""Terminals: inviting, admitting and revoking them, and what the host knows of each."""

import math
import time
from collections.abc import Mapping, Sequence

import msgspec

from heatprint.errors import Conflict, NotFound
from heatprint.support.sealing import new_secret, public_key
from heatprint.wire.messages import DoorOrders, Joined, Report, Token
from heatprint_host.access import doors, obedience, orders, subscribers, tombstones
from heatprint_host.audit import chain
from heatprint_host.biometrics.enrollment import states
from heatprint_host.keys.key_file import new_id
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction
from heatprint_host.support import names
from heatprint_host.support.dates import DAY_S

LIVE = ["invited", "active"]
TOKEN_VALID_S = 3600.0
UNLOCK_WITHIN_S = 5.0
CLOCK_SLACK_S = 3.0  # a terminal corrects its clock only once it is 2 s from the host's
SILENT_AFTER_S = 25.0  # a terminal reports every 5 s, and the host notes it at least every 15


class Terminal(msgspec.Struct, frozen=True):
    id: str
    name: str
    door: str
    status: str  # invited, expired (the invitation), active or revoked
    connected: bool
    current: bool  # it has confirmed the site's newest revision
    revision: int
    seen_utc: float | None
    disposal: str | None  # of a revoked one's gallery: wiped, written off, or None if it may remain
    version: str = ""
    backlog: int = 0  # events that it has yet to deliver
    faults: dict[str, str] = {}
    panel: bool = False  # whether an access panel has its door's lock
    model_format: int = 1  # the newest that it can read


class Invitation(msgspec.Struct, frozen=True):
    terminal: str
    name: str
    door: str
    token: str
    expires_utc: float


def invite(
    site: Site, door: str, name: str | None = None, valid_s: float = TOKEN_VALID_S
) -> Invitation:
    """A one-time token, which the host does not keep. It replaces the terminal's unused one."""
    secret, terminal, expires_utc = new_secret(), new_id(), time.time() + valid_s
    with site.writing() as tx:
        door = doors.row_of(tx, door).name
        name = names.label(name or door, "terminal")
        if tx.row(tables.terminals, name=name, status="active"):
            raise Conflict(f"terminal {name} has joined: revoke it, or give another name")
        if not tx.head.addresses:
            raise Conflict("the site has no address for terminals: set one with `configure`")
        if earlier := tx.row(tables.terminals, name=name, status="invited"):
            _cancel_invitation(tx, earlier, door)
        row = {"id": terminal, "name": name, "door": door, "status": "invited"}
        key = {"token_key": public_key(secret), "token_expires_utc": expires_utc}
        tx.insert(tables.terminals, row | key | {"revision": 0, "buried": 0, "health": {}})
        tx.config_changed()
        chain.note(tx, "terminal_invited", door=door, terminal=terminal, terminal_name=name)
        token = Token(public_key(tx.keys.link), secret, tuple(tx.head.addresses))
    return Invitation(terminal, name, door, str(token), expires_utc)


def admit(tx: Transaction, terminal: str, key: bytes) -> Joined:
    """Let a terminal join with its token. The same key may ask again, if the answer was lost."""
    row = tx.row(tables.terminals, id=terminal, status=LIVE)
    if row is None or row.public_key not in (None, key):
        raise Conflict("that token has been used or withdrawn")
    if row.public_key is None:
        if tx.row(tables.terminals, public_key=key) or key in subscribers.ids_by_key(tx):
            raise Conflict("that key is already in use: delete joining.key and join again")
        joined = {"status": "active", "public_key": key, "joined": tx.head.revision}
        tx.update(tables.terminals, {"id": terminal}, **joined)
        tx.config_changed()
        chain.note(tx, "terminal_joined", **_logged(row))
    return Joined(terminal, row.door)


def revoke(site: Site, terminal: str) -> None:
    """Cut a terminal off at once. It wipes its gallery as soon as it reaches a host."""
    with site.writing() as tx:
        row = row_of(tx, terminal)
        revoke_key(tx, row.id, door=row.door, terminal_name=row.name)


def revoke_key(tx: Transaction, terminal: str, **detail: object) -> None:
    tx.update(tables.terminals, {"id": terminal}, status="revoked")
    states.close(tx, "cancelled", "terminal_revoked", terminal=terminal)
    tombstones.revoke_key(tx, terminal, **detail)


def revoke_outdated(tx: Transaction) -> None:
    """After a restore, withdraw the terminals of doors that the backup lacks, and every token."""
    known_doors = doors.load(tx)
    for row in rows(tx, status="active"):
        if row.door not in known_doors:
            revoke_key(tx, row.id, cause="restore")
    queries.delete_invitations(tx)  # their tokens may have been used since the backup


def forget_confirmations(tx: Transaction) -> None:
    """In a new epoch, no terminal has confirmed anything yet, and no unlock is still wanted."""
    tx.update(tables.terminals, {"status": "active"}, revision=0, buried=0, unlock_by_utc=None)


def note_reports(tx: Transaction, reports: Mapping[str, Report]) -> None:
    """Store what each terminal, by its id, has said of its gallery and its health."""
    new = [one for one in reports if reports[one].orders is not None]
    # One that has just been upgraded lacks the people who were kept from it as it was.
    if new and (upgraded := queries.doors_ignoring_orders(tx, id=new)):
        doors.resend(tx, *upgraded)
    tx.update_each(tables.terminals, {one: _reported(tx, reports[one]) for one in reports})


def note_offline(tx: Transaction, offline: Mapping[str, bool]) -> None:
    """Store for each terminal, by its id, whether the alarm about its silence is raised."""
    tx.update_each(tables.terminals, {one: {"offline": offline[one]} for one in offline})


def note_wiped(tx: Transaction, terminal: str) -> None:
    """A revoked terminal has reported that it holds nothing."""
    tx.update(tables.terminals, {"id": terminal}, disposal="wiped")
    tx.config_changed()
    chain.note(tx, "terminal_wiped", **_logged(tx.rows(tables.terminals, id=terminal)[0]))


def write_off(site: Site, terminal: str) -> None:
    """Stop waiting for a revoked terminal to wipe its gallery: its disk is destroyed, or lost."""
    name = names.label(terminal, "terminal")
    with site.writing() as tx:
        revoked = tx.rows(tables.terminals, status="revoked", disposal=None)
        named = [row for row in revoked if name in (row.name, row.id)]
        if not named:
            raise NotFound(f"no revoked terminal {terminal} is being waited for")
        for row in named:
            tx.update(tables.terminals, {"id": row.id}, disposal="written off")
            chain.note(tx, "terminal_written_off", **_logged(row))


def request_unlock(site: Site, door: str) -> list[str]:
    """Ask the door's terminals to unlock within 5 s or never, and return their ids.

    This does not say whether they did. `unlocking.unlock` waits for their answers.
    """
    with site.writing() as tx:
        door = doors.row_of(tx, door).name
        if orders.load(tx, door=door).get(door, orders.NONE_GIVEN).mode == "lockdown":
            raise Conflict(f"door {door} is in lockdown, which only an admin can end")
        connected = [row.id for row in tx.rows(tables.terminals, door=door) if is_connected(row)]
        if not connected:
            raise Conflict(f"door {door} is not connected, and an unlock is never queued")
        tx.update(tables.terminals, {"id": connected}, unlock_by_utc=time.time() + UNLOCK_WITHIN_S)
        tx.commands_changed()
        chain.note(tx, "unlock_requested", door=door)
    return connected


def take_unlocks(tx: Transaction, terminals: list[str]) -> dict[str, float]:
    """Clear these terminals' unlocks and return their deadlines, so only one host sends each."""
    asked = rows(tx, id=terminals)
    tx.update(tables.terminals, {"id": terminals}, unlock_by_utc=None)
    tx.commands_changed()
    return {row.id: row.unlock_by_utc for row in asked if row.unlock_by_utc}


def listing(site: Site, status: str | list[str] = LIVE, **where: object) -> list[Terminal]:
    with site.reading() as tx:
        found = rows(tx, status=status, **where)
        known, given = doors.load(tx), orders.load(tx)
    described = (
        _described(row, tx.head.revision, _too_old(row, known.get(row.door), given.get(row.door)))
        for row in found
    )
    return sorted(described, key=lambda one: one.name)


def oldest_model_format(tx: Transaction, at_doors: list[str]) -> float:
    """The newest format of model that every terminal at these doors is known to read."""
    heard = (row for row in rows(tx, door=at_doors, status="active") if row.seen_utc)
    return min(map(_model_format, heard), default=math.inf)


def rows(tx: Transaction, **where: object) -> Sequence[Row]:
    """The terminals as they are stored, with their keys. `listing` describes them for admins."""
    return tx.rows(tables.terminals, **where)


def is_connected(row: Row) -> bool:
    return row.status == "active" and time.time() - (row.seen_utc or 0) < SILENT_AFTER_S


def row_of(tx: Transaction, terminal: str) -> Row:
    """By name or by id."""
    name = names.label(terminal, "terminal")
    row = tx.row(tables.terminals, name=name, status=LIVE)
    if row := row or tx.row(tables.terminals, id=name, status=LIVE):
        return row
    raise NotFound(f"there is no terminal {terminal}")


def _cancel_invitation(tx: Transaction, earlier: Row, new_door: str) -> None:
    if earlier.door != new_door and _status(earlier) == "invited":
        raise Conflict(
            f"terminal {earlier.name} is invited at door {earlier.door}: "
            "revoke it, or give another name"
        )
    tx.delete(tables.terminals, id=earlier.id)
    chain.note(tx, "invitation_cancelled", **_logged(earlier))


def _reported(tx: Transaction, report: Report) -> dict[str, object]:
    revision, tombstones = (
        held.number if held.epoch == tx.head.epoch and not report.handed_back else 0
        for held in (report.position.revision, report.position.buried)
    )
    return {
        "seen_utc": time.time(),
        "revision": revision,
        "buried": tombstones,
        "health": msgspec.structs.asdict(report.health),
        "orders": msgspec.to_builtins(report.orders),
        "orders_in_force": report.orders_in_force,
    }


def _logged(row: Row) -> dict[str, str]:
    return {"door": row.door, "terminal": row.id, "terminal_name": row.name}


def _status(row: Row) -> str:
    expired = row.status == "invited" and row.token_expires_utc <= time.time()
    return "expired" if expired else str(row.status)


def _described(row: Row, revision: int, faults: dict[str, str]) -> Terminal:
    link = (is_connected(row), row.revision == revision, row.revision, row.seen_utc)
    disposal = "wiped" if row.status == "revoked" and not row.public_key else row.disposal
    health = row.health | {"faults": row.health.get("faults", {}) | _ageing(row) | faults}
    return Terminal(row.id, row.name, row.door, _status(row), *link, disposal, **health)


def _ageing(row: Row) -> dict[str, str]:
    """A warning that the terminal's gallery is growing old, which it cannot send while cut off."""
    silent_days = (time.time() - row.seen_utc) // DAY_S if row.seen_utc else 0
    warning = f"not heard for {silent_days:.0f} of the 7 days that a door works alone by default"
    return {"gallery_age": warning} if row.status == "active" and silent_days >= 1 else {}


def _too_old(row: Row, door: doors.Door | None, wanted: DoorOrders | None) -> dict[str, str]:
    """A `version` fault if the terminal is too old for its door, which only the host can tell."""
    if row.status != "active" or not (door and row.seen_utc):
        return {}
    if _model_format(row) < door.model_format:
        limit: str | None = "cannot read its door's model, and is sent no new gallery: upgrade it"
    else:
        limit = obedience.limit(row, wanted) if wanted and obedience.ignores_orders(row) else None
    return {"version": f"terminal {row.name} {limit}"} if limit else {}


def _model_format(row: Row) -> int:
    return int(row.health.get("model_format", 1))
