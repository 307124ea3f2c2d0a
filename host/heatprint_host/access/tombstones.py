"""Tombstones: the host's signed statements that access was taken away.

Every withdrawal issues one. Terminals keep them and hand them back after a restore, so a backup
cannot bring the access back. `withdrawals` reports each as pending until the doors confirm it.
"""

import hmac
from collections.abc import Sequence
from datetime import date
from typing import Literal

from heatprint.errors import BadInput
from heatprint.support.packing import pack
from heatprint.support.sealing import digest
from heatprint.wire.messages import Tombstone, TombstoneKind
from heatprint_host.audit import chain
from heatprint_host.keys.key_file import new_id
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

HOLIDAY = "holiday%Y%m%d"  # in the clear, as a backup that lacks the day could not guess it

Rule = Literal["grant", "schedule", "holiday", "working day", "time zone", "account"]

_CHANGES = {
    "revoked": "revoked",
    "erased": "erased",
    "narrowed": "suspended, or given less access",
    "key": "a terminal was revoked",
    "grant": "group {1} has less access at door {0}",
    "schedule": "schedule {0} has fewer hours",
    "holiday": "{0} is a holiday",
    "working day": "{0} is no longer a holiday",
    "time zone": "the time zone is no longer {0}",
}


def issue(
    tx: Transaction, subject: str, kind: TombstoneKind, number: int, **concerns: object
) -> None:
    """Sign and store a tombstone under the revision `number`, replacing any for its subject.

    `concerns` is the `person`, or else the `rule` and the `doors` that enforce it. An erasure is
    settled, or complete at the host, only once no model that was fitted on the person is left.
    """
    settled = None if kind == "erased" and queries.is_in_a_model(tx, subject) else number
    tombstone = {"subject": subject, "kind": kind, "number": number, "settled": settled}
    tx.delete(tables.tombstones, subject=subject)
    tx.insert(
        tables.tombstones, tombstone | concerns | {"signature": _signature(tx, subject, kind)}
    )
    tx.withdrawn.append(number)


def revoke_key(tx: Transaction, owner: str, **detail: object) -> None:
    """Log that the key of a terminal or a subscriber is revoked, and issue its tombstone."""
    tx.config_changed()
    chain.note(tx, "key_revoked", terminal=owner, **detail)
    issue(tx, owner, "key", tx.next_revision())


def narrow(tx: Transaction, person: str) -> None:
    """Issue a tombstone which says that a person may have less access than they had."""
    issue(tx, f"{person}.{new_id()}", "narrowed", tx.next_revision(), person=person)


def narrow_rule(tx: Transaction, rule: Rule, *names: str) -> None:
    """Issue a tombstone which says that a rule may allow less than it did."""
    subject = f"{rule_id(tx, rule, *names)}.{new_id()}"
    doors = _doors_under(tx, rule, names[0]) or None
    issue(tx, subject, "narrowed", tx.next_revision(), rule=[rule, *names], doors=doors)


def rule_id(tx: Transaction, rule: Rule, *names: str) -> str:
    """The rule's id in a tombstone. It is a digest, since terminals need not know its names."""
    if rule == "holiday":
        return date.fromisoformat(names[0]).strftime(HOLIDAY)
    return digest(tx.keys.signing, pack(("rule", rule, *names))).hex()


def unknown_among(tx: Transaction, handed_back: Sequence[Tombstone]) -> list[Tombstone]:
    """The tombstones that the database lacks, including an erasure of somebody only revoked."""
    subjects = [tombstone.subject for tombstone in handed_back]
    rows = tx.rows(tables.tombstones, subject=subjects) if subjects else ()
    known = {row.subject: row.kind for row in rows}
    return [
        one
        for one in handed_back
        if one.subject not in known or (known[one.subject], one.kind) == ("revoked", "erased")
    ]


def people_with_any(tx: Transaction, among: list[str]) -> set[str]:
    return {row.person for row in tx.rows(tables.tombstones, person=among)}


def describe(tombstone: Row) -> str:
    change, *names = tombstone.rule or [tombstone.kind]
    return _CHANGES[change].format(*names)


def check_signed(tx: Transaction, tombstones: Sequence[Tombstone]) -> None:
    for tombstone in tombstones:
        if not hmac.compare_digest(
            tombstone.signature, _signature(tx, tombstone.subject, tombstone.kind)
        ):
            raise BadInput("a tombstone that this site never signed")


def _doors_under(tx: Transaction, rule: Rule, name: str) -> list[str]:
    match rule:
        case "grant":
            return [name]
        case "schedule":
            return queries.scheduled_doors(tx, name)
        case "holiday" | "working day" | "time zone":
            return queries.scheduled_doors(tx)
        case "account":
            return []


def _signature(tx: Transaction, subject: str, kind: str) -> bytes:
    """Ed25519 gives the same data the same signature, so one is checked by making it again."""
    return tx.keys.signer.sign(f"heatprint tombstone {kind} {subject}".encode())
