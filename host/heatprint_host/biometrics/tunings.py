"""The tunings that a site has adopted: at most one for each method.

Every model that is fitted afterwards carries its tuning, and so takes it to the doors.
"""

import msgspec

from heatprint.errors import NotFound
from heatprint.methods import method_named
from heatprint.recognition.model import AnyMethod
from heatprint.recognition.tuning import Tuning
from heatprint_host.audit import chain
from heatprint_host.site import Site
from heatprint_host.store import tables
from heatprint_host.store.transaction import Transaction


class TuningSummary(msgspec.Struct, frozen=True):
    """An adopted tuning, and the study that it came from."""

    method: str
    tuning: str
    people: int
    simulated: bool


def listing(site: Site) -> list[TuningSummary]:
    with site.reading() as tx:
        found = [Tuning.from_bytes(row.data) for row in tx.rows(tables.tunings)]
    return [TuningSummary(one.method, one.id, one.people, one.simulated) for one in found]


def method_in(tx: Transaction, name: str) -> AnyMethod:
    """The method as this site fits it: with its tuning, or else with its defaults."""
    row = tx.row(tables.tunings, method=name)
    return Tuning.from_bytes(row.data).tuned_method() if row else method_named(name)


def put(tx: Transaction, tuning: Tuning) -> None:
    """Replace the method's tuning. The caller has its model refitted."""
    tx.delete(tables.tunings, method=tuning.method)
    tx.insert(tables.tunings, {"method": tuning.method, "data": tuning.to_bytes()})
    chain.note(tx, "tuning_adopted", method=tuning.method, tuning=tuning.id)


def remove(tx: Transaction, method: str) -> None:
    """Go back to the method's defaults. The caller has its model refitted."""
    if not tx.delete(tables.tunings, method=method):
        raise NotFound(f"the site has no tuning for {method}")
    chain.note(tx, "tuning_dropped", method=method)
