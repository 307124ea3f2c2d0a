"""Checking and storing new people. A large import goes in steps, so others can write meanwhile."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from heatprint.errors import BadInput, Conflict, HeatprintError
from heatprint.support.packing import pack
from heatprint.support.sealing import digest, new_secret
from heatprint_host.audit import chain
from heatprint_host.keys.key_file import new_id
from heatprint_host.people import blind_indexes, changes, records
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.people.details import Details
from heatprint_host.people.records import Record
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Transaction, chunks

PEOPLE_A_STEP = 1000


class BadPeople(BadInput):
    def __init__(self, errors: dict[int, str]) -> None:
        super().__init__(next(iter(errors.values())))
        self.errors = errors  # by position in the list that was given


class Newcomer(NamedTuple):
    id: str
    details: Details
    key: bytes  # sealed, as is the record
    record: bytes
    blind_indexes: list[bytes]


def checked(tx: Transaction, people: Sequence[Details], start: int = 0) -> list[Details]:
    """The people from `start` on, in their stored form. Raises `BadPeople` if any is bad."""
    good, errors = [], {}
    claims: dict[bytes, tuple[int, str]] = {}
    for at, details in enumerate(people[start:], start):
        try:
            good.append(details.checked())
        except HeatprintError as error:
            errors[at] = str(error)
            continue
        for credential in good[-1].credentials():
            if claims.setdefault(tx.blind_index(credential), (at, credential))[0] != at:
                errors[at] = f"{credential} is given to two people"
    for holder in queries.holders(tx, list(claims)):
        at, credential = claims[holder.digest]
        held = records.read(tx, holder).details
        if not changes.is_free_card(credential, held):
            errors[at] = f"{credential} already belongs to {held.name}"
    if errors:
        raise BadPeople(dict(sorted(errors.items())))
    return good


def prepare(
    tx: Transaction,
    ids: Sequence[str],
    people: Sequence[Details],
    suspended: Container[str] = (),
    lost_cards: Mapping[str, Sequence[StoredCard]] | None = None,
) -> list[Newcomer]:
    """Make each person's key, sealed record and blind indexes. It is slow, but needs no lock."""

    def newcomer(person: str, details: Details) -> Newcomer:
        key = new_secret()
        record = Record(details, suspended_by_list="row" if person in suspended else None)
        if lost_cards and (lost := lost_cards.get(person)):
            record = record.having_had(lost)
        sealed = tx.wrap(key, person), records.sealed(key, record)
        return Newcomer(person, details, *sealed, blind_indexes.of(tx, record))

    return list(map(newcomer, ids, people))


def insert(tx: Transaction, newcomers: Sequence[Newcomer], suspended: Container[str] = ()) -> None:
    numbered = list(enumerate(newcomers, queries.last_serial(tx) + 1))
    rows = []
    for serial, (person, details, key, record, _) in numbered:
        status = "suspended" if person in suspended else "active"
        rows.append(records.NewRow(person, serial, status, details, key, record))
    records.insert(tx, rows)
    blind_indexes.add(tx, [(serial, one.blind_indexes) for serial, one in numbered])
    chain.append(tx, (chain.action(tx, "person_added", person=one.id) for one in newcomers))


def _namesakes(tx: Transaction, people: Sequence[Details], start: int) -> dict[int, str]:
    """An error, by position, for each person with no credential whose name is already here.

    With no card or reference, only the name shows that a list is being imported again.
    """
    by_name = {
        at: tx.blind_index(blind_indexes.name_term(one.name))
        for at, one in enumerate(people[start:], start)
        if not one.credentials()
    }
    known = {row.digest for row in queries.holders(tx, list(set(by_name.values())))}
    return {
        at: f"{people[at].name!r} is already here: remove the row, or give a namesake a reference"
        for at, index in by_name.items()
        if index in known
    }


class Import:
    """Everybody is checked first, and then added in steps, between which others may write.

    Each step but the last leaves a mark: a digest of the people so far. An import that begins with
    those same people goes on from there, so one that was cut short is simply run again.
    """

    def __init__(
        self,
        site: Site,
        people: Sequence[Details],
        suspended: Collection[int] = (),
        lost_cards: Mapping[int, Sequence[StoredCard]] | None = None,
    ) -> None:
        """`suspended` holds the positions of those who are added without access.

        `lost_cards` gives, by position, cards that must not work but whose holder the log can name.
        """
        self._site, self._suspended, self._lost_cards = site, suspended, lost_cards or {}
        steps = map(
            pack, chunks([(one, at in suspended) for at, one in enumerate(people)], PEOPLE_A_STEP)
        )
        self._marks = list(accumulate(steps, self._chain, initial=b""))
        with site.reading() as tx:
            left = {row.digest for row in tx.rows(tables.imports)}
            done = max((n for n, mark in enumerate(self._marks) if mark in left), default=0)
            self.earlier = min(done * PEOPLE_A_STEP, len(people))  # by a run that was cut short
            errors = _namesakes(tx, people, self.earlier)
            try:
                self._people = checked(tx, people, self.earlier)
            except BadPeople as bad:
                errors |= bad.errors
        if errors:
            raise BadPeople(errors)
        self._done = done

    def run(self) -> int:
        """Returns how many it added."""
        added = 0
        try:
            for count in self._steps():
                added += count
        except (HeatprintError, KeyboardInterrupt) as error:
            if not added:
                raise
            raise HeatprintError(
                f"{str(error) or 'interrupted'}; the first {self.earlier + added:,} people "
                "are added: import the file again for the rest"
            ) from error
        return added

    def _steps(self) -> Iterator[int]:
        ids = sorted(new_id() for _ in self._people)  # so that a step touches few index pages
        suspended = {ids[at - self.earlier] for at in self._suspended if at >= self.earlier}
        lost = {one: self._lost_cards.get(at, ()) for at, one in enumerate(ids, self.earlier)}
        for at in range(0, len(ids), PEOPLE_A_STEP):
            people, last = self._people[at : at + PEOPLE_A_STEP], at + PEOPLE_A_STEP >= len(ids)
            with self._site.reading() as before:
                newcomers = prepare(before, ids[at : at + PEOPLE_A_STEP], people, suspended, lost)
            with self._site.writing() as tx:
                if tx.head.key_id != before.head.key_id or not changes.take_credentials(tx, people):
                    raise Conflict("a key was rotated, or a card given out, meanwhile")
                self._move_mark(tx, last)
                insert(tx, newcomers, suspended)
            yield len(people)

    def _move_mark(self, tx: Transaction, last: bool) -> None:
        if self._done and not tx.delete(tables.imports, digest=self._marks[self._done]):
            raise Conflict("another import of these people has taken over")
        self._done += 1
        if not last:
            tx.insert(tables.imports, {"digest": self._marks[self._done]})

    def _chain(self, mark: bytes, step: bytes) -> bytes:
        return digest(self._site.keys.audit, mark + step)
