"""The site's time zone, and the addresses at which terminals find its hosts."""

import re
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from heatprint.errors import BadInput
from heatprint_host.access import tombstones
from heatprint_host.audit import chain
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction
from heatprint_host.support.edits import Edit


def checked_time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError) as error:
        raise BadInput(f"unknown time zone {name!r}: give one like Europe/Paris") from error


def checked_addresses(addresses: Sequence[str]) -> list[str]:
    for address in addresses:
        parts = re.fullmatch(r"tcp://(?!0\.0\.0\.0:)([\w.-]+|\[[0-9a-f:]+\]):(\d{1,5})", address)
        if not (parts and 0 < int(parts[2]) < 1 << 16):
            raise BadInput(f"terminals cannot reach {address!r}: write tcp://NAME:PORT")
    return list(addresses)


def configure(site: Site, time_zone: str | None = None, addresses: Sequence[str] = ()) -> None:
    """Set either or both. What is not given stays as it is."""
    with site.writing() as tx:
        _configure(tx, time_zone or tx.head.time_zone, addresses or tx.head.addresses)


def edit_configuration(site: Site, time_zone: Edit[str], addresses: Edit[list[str]]) -> None:
    """Save a form with what `configure` sets. A field that was left alone is kept."""
    with site.writing() as tx:
        _configure(
            tx,
            time_zone.applied_to(tx.head.time_zone, "the time zone"),
            addresses.applied_to(tx.head.addresses, "the addresses") or tx.head.addresses,
        )


def _configure(tx: Transaction, time_zone: str, addresses: Sequence[str]) -> None:
    old_zone, tx.head.time_zone = tx.head.time_zone, checked_time_zone(time_zone)
    if old_zone != tx.head.time_zone and queries.scheduled_doors(tx):
        tombstones.narrow_rule(tx, "time zone", old_zone)
    tx.head.addresses = checked_addresses(addresses)
    tx.next_revision()
    tx.config_changed()
    chain.note(tx, "site_configured", time_zone=tx.head.time_zone, addresses=tx.head.addresses)
