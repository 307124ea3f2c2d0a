"""People who were added after a backup, whom the restored site does not know and the doors admit.

On hold, each terminal lists the ids and cards in its gallery. Those that are not in the backup are
kept here until the approval, so that an admin can see them and take them off the doors.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from heatprint.support.packing import pack, unpack
from heatprint.support.sealing import digest, seal, unseal
from heatprint.wire import card_codes
from heatprint.wire.door_board import Card
from heatprint.wire.messages import TombstoneKind
from heatprint_host.access import terminals, tombstones
from heatprint_host.audit import chain
from heatprint_host.backup import restore_hold
from heatprint_host.people import card_numbers, field_parsers, records, removal
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.site import Site
from heatprint_host.store import tables
from heatprint_host.store.transaction import Transaction


class UnlistedPerson(msgspec.Struct, frozen=True):
    id: str
    cards: list[StoredCard]
    terminals: list[str]  # by name


def note(tx: Transaction, terminal: str, roster: Mapping[str, Sequence[int]]) -> None:
    """Take in part of a terminal's roster, which gives the cards of each of its people."""
    if not restore_hold.is_on(tx):
        return
    known = {row.id for row in records.rows_of(tx, roster)}
    withdrawn = tombstones.people_with_any(tx, among=list(roster))
    new = sorted(roster.keys() - known - withdrawn)
    tx.delete(tables.unlisted, terminal=terminal, person=new)
    rows = [(person, terminal, seal(_key(tx), pack(roster[person]), person)) for person in new]
    tx.insert_tuples(tables.unlisted, rows)


def listing(tx: Transaction) -> list[UnlistedPerson]:
    """Those at terminals that have yet to take the restored site's gallery."""
    names = {row.id: row.name for row in terminals.rows(tx, status="active", revision=0)}
    cards, held_at = defaultdict[str, set[int]](set), defaultdict[str, list[str]](list)
    for person, terminal, sealed in tx.rows(tables.unlisted):
        if terminal in names:
            cards[person].update(unpack(unseal(_key(tx), sealed, person), list[int]))
            held_at[person].append(names[terminal])
    return [UnlistedPerson(one, _cards(cards[one]), sorted(held_at[one])) for one in cards]


def withdraw(site: Site, who: str, kind: TombstoneKind) -> str | None:
    """Take the one with this id or `card:NUMBER` off the doors, if any, and return their id."""
    term = field_parsers.card_term(who) if who.startswith("card:") else ""
    with site.reading() as tx:
        people = listing(tx)
    found = (one for one in people if who == one.id or term in map(card_numbers.term, one.cards))
    person = next((one.id for one in found), None)
    if person:
        with site.writing() as tx:
            tx.destroyed = bool(tx.delete(tables.unlisted, person=person))
            if kind == "narrowed":
                tombstones.narrow(tx, person)
                chain.note(tx, "person_suspended", person=person)
            else:
                removal.withdraw_for_good(tx, person, kind)
    return person


def clear(tx: Transaction) -> bool:
    """Forget them all, and say whether there were any."""
    return bool(tx.delete(tables.unlisted))


def _cards(codes: set[int]) -> list[StoredCard]:
    """A terminal that is out of order may list a code that no card has."""
    cards = sorted(card_codes.decoded(list(codes)).items())
    possible = (
        one for one in cards if not one[1] or card_numbers.is_possible(Card(one[0], one[1]))
    )
    return [card_numbers.stored(*card) for card in possible]


def _key(tx: Transaction) -> bytes:
    """The key that seals their cards. The storage key will not do, as it may be rotated."""
    return digest(tx.keys.signing, b"unlisted people", 32)
