"""The site's camera enrollments as a signed gallery, for a field kit."""

from datetime import UTC, datetime
from typing import NamedTuple

from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.methods import BEST, method_named
from heatprint.model import Features
from heatprint.signed_gallery import sign_gallery
from heatprint_host import audit, hands, names, records, recovery
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction, chunks


class Export(NamedTuple):
    data: bytes
    hands: int
    host_key: str  # for `heatprint kit trust`


def export(site: Site, group: str | None = None) -> Export:
    """Active people only, of one group or of all."""
    method, group = method_named(BEST["camera"]), group and names.group(group)
    references: dict[str, list[Features]] = {}
    with site.reading() as tx:
        if tx.head.held_since:  # the backup may have people who were erased since
            raise HeatprintError(recovery.HELD)
        for numbers in chunks(queries.hand_numbers(tx, "camera"), 50):
            for hand in hands.read(tx, numbers):
                if label := _label(tx, hand, group):
                    references[label] = hand.references(method)
    if not references:
        raise HeatprintError("nobody who could be exported is enrolled at a camera")
    gallery = Gallery.from_references(method, references).to_bytes()
    signer = site.keys.signer
    with site.writing() as tx:
        audit.note(tx, "gallery_exported", group=group, hands=len(references))
    data = sign_gallery(gallery, signer, datetime.now(UTC))
    return Export(data, len(references), signer.public_key().public_bytes_raw().hex())


def _label(tx: Transaction, hand: hands.Hand, group: str | None) -> str | None:
    """With the id, as two people may share a name."""
    row = records.row_of(tx, hand.person)
    details = records.read(tx, row).details
    chosen = row.status == "active" and (not group or group in details.groups)
    return f"{details.name} ({hand.side} hand, {hand.person})" if chosen else None
