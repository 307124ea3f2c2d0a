"""The host's signed word that access was taken away. Terminals keep it through a restore."""

import hmac
from collections.abc import Sequence

from heatprint.errors import HeatprintError
from heatprint.packing import pack
from heatprint.sealing import digest
from heatprint.wire.messages import Tombstone, TombstoneKind
from heatprint_host.keys import new_id
from heatprint_host.store import tables
from heatprint_host.store.transaction import Transaction

HOLIDAY = "holiday%Y%m%d"  # in the clear, as a backup that lacks the day could not guess it


def issue(tx: Transaction, subject: str, kind: TombstoneKind, number: int) -> None:
    settled = None if kind == "erased" and tx.row(tables.fitted, person=subject) else number
    stone = {"subject": subject, "kind": kind, "number": number, "settled": settled}
    tx.delete(tables.tombstones, subject=subject)
    tx.insert(tables.tombstones, stone | {"signature": _signature(tx, subject, kind)})


def narrow(tx: Transaction, about: str) -> None:
    """Mark that a person or a rule may allow less than it did."""
    issue(tx, f"{about}.{new_id()}", "narrowed", tx.next_revision())


def narrow_rule(tx: Transaction, *names: str) -> None:
    narrow(tx, rule_id(tx, *names))


def rule_id(tx: Transaction, *names: str) -> str:
    """What stands for a grant, a schedule or an account, whose names terminals need not know."""
    return digest(tx.keys.signing, pack(("rule", *names))).hex()


def check_signed(tx: Transaction, tombstones: Sequence[Tombstone]) -> None:
    for stone in tombstones:
        if not hmac.compare_digest(stone.signature, _signature(tx, stone.subject, stone.kind)):
            raise HeatprintError("a tombstone that this site never signed")


def _signature(tx: Transaction, subject: str, kind: str) -> bytes:
    """Ed25519 gives the same data the same signature, so one is checked by making it again."""
    return tx.keys.signer.sign(f"heatprint tombstone {kind} {subject}".encode())
