"""The references of erased people, which keep a staff list from adding those people again.

Only a keyed digest of each is kept. It is tied to no person or log entry, and it is deleted by the
first sync whose list no longer has the reference.
"""

from collections.abc import Iterable

from heatprint.support.sealing import digest
from heatprint_host.store import tables
from heatprint_host.store.transaction import Transaction, chunks


def add(tx: Transaction, reference: str) -> None:
    row = {"digest": _digest(tx, reference)}
    if not tx.row(tables.erased_references, **row):
        tx.insert(tables.erased_references, row)


def among(tx: Transaction, references: Iterable[str]) -> set[str]:
    """Those of the references that belonged to somebody who was erased."""
    kept = _kept(tx)
    return {one for one in references if _digest(tx, one) in kept} if kept else set()


def keep_only(tx: Transaction, listed: Iterable[str]) -> None:
    """Forget every reference but these."""
    if kept := _kept(tx):
        for some in chunks(list(kept - {_digest(tx, one) for one in listed})):
            tx.delete(tables.erased_references, digest=some)


def _kept(tx: Transaction) -> set[bytes]:
    return {row.digest for row in tx.rows(tables.erased_references)}


def _digest(tx: Transaction, reference: str) -> bytes:
    """A blind index will not do, as a key rotation could not make it again without the record."""
    return digest(tx.keys.audit, f"erased reference {reference}".encode())
