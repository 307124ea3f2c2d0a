"""Finding sealed people by their cards, typed ids, references and names.

Each of those is written as a search term, such as "card 1234". The database holds only the term's
blind index: a keyed digest, which can be looked up but not read.
"""

from collections.abc import Iterable, Sequence

from heatprint_host.people import card_numbers, name_words, records
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.people.records import Record
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

_STEM_LETTERS = 3  # a name is searched by the first letters of each word
_RENEWED_AT_ONCE = 1000  # people


def name_term(name: str) -> str:
    return f"name {' '.join(name_words.words(name)) or name}"


def stem_terms(words: Iterable[str]) -> list[str]:
    return list({f"stem {word[:_STEM_LETTERS]}": None for word in words})


def reference_term(reference: str, revoked: bool = False) -> str:
    """A revoked person's has a term of its own, so that the reference is free for their return."""
    return f"{'former ' * revoked}reference {reference.casefold()}"


def former_term(card: StoredCard) -> str:
    return f"former {card_numbers.term(card)}"


def of(tx: Transaction, record: Record, status: str = "active") -> list[bytes]:
    """A person's blind indexes. A revoked person's cards count as former ones, and so are free."""
    details, former = record.details, [one.card for one in record.former_cards]
    terms = [name_term(details.name), *stem_terms(name_words.searchable(details.name))]
    if status == "revoked":
        former += details.cards
        terms += [reference_term(details.reference, revoked=True)] if details.reference else []
    else:
        terms += details.credentials()
    terms += map(former_term, former)
    return list(map(tx.blind_index, terms))


def add(tx: Transaction, by_serial: Iterable[tuple[int, list[bytes]]]) -> None:
    """Store each person's blind indexes under their serial number."""
    rows = [(index, serial) for serial, indexes in by_serial for index in indexes]
    tx.insert_tuples(tables.blind_indexes, rows)


def remove(tx: Transaction, people: Sequence[Row]) -> None:
    tx.delete(tables.blind_indexes, serial=[row.serial for row in people])


def rebuild(reader: Transaction, writer: Transaction, people: Sequence[Row]) -> None:
    """Index people again from their records. The transactions differ only in a key rotation."""
    remove(writer, people)
    known = [(row, records.read(reader, row)) for row in people if row.key]
    add(writer, [(row.serial, of(writer, record, row.status)) for row, record in known])


def renew_stale(site: Site) -> None:
    """Index again the people from an older database. No migration can: it has no keys."""
    while renew_some(site):
        pass


def renew_some(site: Site) -> bool:
    """One step of `renew_stale`. Returns whether there was anything to do."""
    with site.reading() as tx:
        if not tx.row(tables.stale_blind_indexes):
            return False
    with site.writing() as tx:
        rows = queries.with_stale_blind_indexes(tx, _RENEWED_AT_ONCE)
        rebuild(tx, tx, rows)
        tx.delete(tables.stale_blind_indexes, serial=[row.serial for row in rows])
    return True
