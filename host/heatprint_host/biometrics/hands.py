"""Enrolled hands: their reference captures and templates, sealed under their owner's key."""

import random
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from heatprint.errors import Conflict, HeatprintError
from heatprint.recognition import refresh
from heatprint.recognition.captures import CAPTURE, Capture, Unsuitable
from heatprint.recognition.model import AnyMethod, Features, Model, Template, extract
from heatprint.recognition.sensor import sensor_for
from heatprint.support.packing import Format, pack, unpack
from heatprint.support.sealing import seal, unseal
from heatprint_host.access import tombstones
from heatprint_host.audit import chain
from heatprint_host.biometrics import refreshes
from heatprint_host.biometrics.attempts import kept
from heatprint_host.people import records
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

_CAPTURES = Format("references", 1, list[Capture])


class SealedHand(NamedTuple):
    number: int
    person: str
    side: str
    key: bytes
    sealed: bytes
    entries: tuple[refreshes.SealedEntry, ...] = ()  # that have refreshed it, oldest first

    @property
    def captures(self) -> list[Capture]:
        return open_captures(self.key, self.sealed)

    def references(self, method: AnyMethod) -> list[Features]:
        return _features(method, self.captures)

    def template(self, model: Model, more: Sequence[Capture] = ()) -> Template | None:
        """Its template, refreshed by its entries and by `more`. None if no reference is usable."""
        references = self.references(model.method)
        entries = [*(entry.capture(self.key) for entry in self.entries), *more]
        if not references:
            return None
        return refresh.template_of(model, references, _features(model.method, entries))

    def as_at(self, utc: float) -> "SealedHand":
        """The hand with only the entries that it had before then."""
        return self._replace(entries=tuple(one for one in self.entries if one.added_utc < utc))


def read(tx: Transaction, numbers: list[int]) -> list[SealedHand]:
    entries = refreshes.of_hands(tx, numbers)
    return [
        SealedHand(row.number, row.person, row.side, key, row.sealed, entries[row.number])
        for row in queries.hands_with_keys(tx, numbers)
        for key in [tx.unwrap(row.key, row.person)]
    ]


def of_person(tx: Transaction, person: str, sensor: str) -> list[SealedHand]:
    return read(tx, [row.number for row in queries.hands_of(tx, [person]) if row.sensor == sensor])


def sample(tx: Transaction, sensor: str, most: int) -> list[SealedHand]:
    """Hands of this sensor, chosen at random."""
    numbers = queries.hand_numbers(tx, sensor)
    return read(tx, random.sample(numbers, min(len(numbers), most)))


def save(tx: Transaction, person: str, side: str, sensor: str, captures: Sequence[Capture]) -> int:
    """Replace that hand of the person. Doors get it once `models.catch_up` has run."""
    key = records.key_of(tx, records.row_of(tx, person))
    old = [row.number for row in tx.rows(tables.hands, person=person, side=side, sensor=sensor)]
    if old:
        _withdraw(tx, person, old)
    number = tx.next_revision()
    hand = {"number": number, "person": person, "side": side, "sensor": sensor}
    tx.insert(tables.hands, hand | {"sealed": seal_captures(key, captures)})
    records.set_last_use(tx, person, time.time())
    return number


def listing(site: Site, person: str) -> Sequence[Row]:
    """The `number`, `side` and `sensor` of each of the person's hands."""
    with site.reading() as tx:
        return queries.hands_of(tx, [person])


def remove(site: Site, person: str, numbers: list[int]) -> None:
    """Destroy these hands of the person, and have the models that learned from them refitted."""
    with site.writing() as tx:
        person = records.row_of(tx, person, *records.CURRENT).id
        enrolled = queries.hands_of(tx, [person])
        removed = [hand for hand in enrolled if hand.number in numbers]
        if len(removed) < len(numbers):
            raise Conflict("that hand has been removed or enrolled again meanwhile")
        _withdraw(tx, person, numbers)
        queries.mark_models_stale(tx, person, sensors=[hand.sensor for hand in removed])
        if removed == enrolled:  # retention's limit on disuse is for enrolled people only
            records.set_last_use(tx, person, None)
        for hand in removed:
            chain.note(tx, "hand_removed", person=person, side=hand.side, sensor=hand.sensor)


def erase_all(tx: Transaction, person: str) -> None:
    tx.delete(tables.hands, person=person)
    tx.delete(tables.templates, person=person)
    refreshes.delete(tx, person=person)
    kept.erase_all(tx, person)


def count(tx: Transaction, sensor: str) -> int:
    return tx.count(tables.hands, sensor=sensor)


def templates_of(tx: Transaction, person: str) -> Sequence[Row]:
    return tx.rows(tables.templates, person=person)


def add_templates(tx: Transaction, model: str, sealed: Iterable[tuple[SealedHand, bytes]]) -> None:
    rows = [(model, hand.number, hand.person, template) for hand, template in sealed]
    tx.insert_tuples(tables.templates, rows)


def replace_templates(
    tx: Transaction, hand: SealedHand, by_model: Mapping[str, Template | None]
) -> None:
    """Give a hand these templates in place of all that it has, and have the doors take them."""
    tx.delete(tables.templates, person=hand.person, hand=hand.number)
    for model, template in by_model.items():
        if template:
            add_templates(tx, model, [(hand, seal_template(hand.key, template))])
    records.publish(tx, [hand.person])


def delete_templates(tx: Transaction, model: str, limit: int) -> int:
    """Delete some of a model's templates, and return how many."""
    batch = [template.hand for template in queries.templates_after(tx, model, 0, limit)]
    return tx.delete(tables.templates, model=model, hand=batch)


def received_capture(data: bytes) -> Capture | None:
    """A capture that a terminal sent, or None if no sensor could have given it.

    The kernels trust the shapes of its arrays, so those are checked here.
    """
    try:
        capture = CAPTURE.load(data)
    except HeatprintError:
        return None
    return capture if sensor_for(capture.kind).well_formed(capture) else None


def seal_captures(key: bytes, captures: Sequence[Capture]) -> bytes:
    return seal(key, _CAPTURES.dump(list(captures)), "captures")


def open_captures(key: bytes, sealed: bytes) -> list[Capture]:
    return _CAPTURES.load(unseal(key, sealed, "captures"))


def seal_template(key: bytes, template: Template) -> bytes:
    return seal(key, pack(template), "a template")


def open_template(key: bytes, sealed: bytes) -> Template:
    return unpack(unseal(key, sealed, "a template"), Template)


def _features(method: AnyMethod, captures: Iterable[Capture]) -> list[Features]:
    found = (extract(method, capture) for capture in captures)
    return [features for features in found if not isinstance(features, Unsuitable)]


def _withdraw(tx: Transaction, person: str, numbers: list[int]) -> None:
    """Destroy hands, and issue a tombstone so that no restore brings them back.

    A hand that is removed or replaced may have been somebody else's, enrolled by mistake.
    """
    tx.delete(tables.templates, person=person, hand=numbers)
    tx.delete(tables.hands, number=numbers)
    refreshes.delete(tx, hand=numbers)
    kept.erase_all(tx, person)  # they may show those hands
    tx.destroyed = True
    tombstones.narrow(tx, person)
    records.publish(tx, [person])
