"""Giving a person a card by presenting it at a door, so that nobody has to know its number.

An admin makes a request, and the next card that the door does not know settles it. The host's
daemon does that as the door's refusal arrives, so the number is never held outside the person's
own record. A card that is given this way has its length, and matches frames of no other.
"""

import time

import msgspec

from heatprint.errors import Conflict
from heatprint.wire.door_board import Card
from heatprint_host.access import doors, terminals
from heatprint_host.audit import chain
from heatprint_host.people import card_numbers, changes, persons, records
from heatprint_host.people.details import MAX_CARDS
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

OPEN_S = 60.0
_TOLD_FOR_S = 300.0
_ADVICE = {
    "waiting": f"Present the card at {{door}} within {OPEN_S:.0f} s. The lamp will refuse it once.",
    "given": "The card that was presented at {door} is now theirs.",
    "lapsed": "No new card came at {door}. A card that this door already knows is not taken.",
    "cancelled": "The wait for a card at {door} was cancelled.",
    "taken": "The card that was presented at {door} is somebody else's. The log says whose.",
    "too_many_cards": "They have no room for another card. Remove one, or replace them all.",
    "person_removed": "They were revoked or erased before a card came.",
    "old_terminal": "The terminal at {door} does not pass cards on to the host. Upgrade it.",
}


class CardRequest(msgspec.Struct, frozen=True):
    """An admin's wait for a card, and how it ended."""

    person: str
    door: str
    state: str  # waiting, given, or a code for why no card was given
    advice: str  # the state in words


def request(site: Site, person: str, door: str, replacing: bool = False) -> CardRequest:
    """Give the person the next unknown card that is presented at the door, within `OPEN_S`.

    This returns at once, and `get` tells how it ends. With `replacing`, their other cards are
    removed when the new one is given.
    """
    connected = {one.door for one in terminals.listing(site) if one.connected}
    with site.writing() as tx:
        row, door = records.row_of(tx, person, *records.CURRENT), doors.row_of(tx, door).name
        if door not in connected:
            raise Conflict(f"door {door} has no terminal that is connected")
        if (other := _waiting_at(tx, door)) and other.person != row.id:
            raise Conflict(f"door {door} is waiting for somebody else's card")
        if not replacing and len(records.read(tx, row).details.cards) >= MAX_CARDS:
            raise Conflict(f"a person has at most {MAX_CARDS} cards: remove one first")
        asked = {"person": row.id, "door": door, "actor": tx.actor, "replacing": replacing}
        tx.delete(tables.card_requests, person=row.id)
        tx.insert(tables.card_requests, asked | {"opened_utc": time.time(), "state": "waiting"})
        chain.note(tx, "card_requested", person=row.id, door=door)
        return _described(tx.rows(tables.card_requests, person=row.id)[0])


def get(site: Site, person: str) -> CardRequest | None:
    """The latest request for this person, if one was made in the last few minutes."""
    with site.reading() as tx:
        row = tx.row(tables.card_requests, person=person)
    return _described(row) if row and time.time() - row.opened_utc < _TOLD_FOR_S else None


def cancel(site: Site, person: str) -> None:
    with site.writing() as tx:
        tx.update(tables.card_requests, {"person": person, "state": "waiting"}, state="cancelled")


def offer(tx: Transaction, door: str, card: Card | None, presented_utc: float | None) -> str | None:
    """Settle the door's request, if it has one, with a refused card. Returns who was given it.

    The card is None if the terminal is too old to send it. One that was presented before the
    request, and has only now been delivered, is passed over.
    """
    waiting = _waiting_at(tx, door)
    if waiting is None or (presented_utc or 0) < waiting.opened_utc - terminals.CLOCK_SLACK_S:
        return None
    state = _give(tx, waiting, card) if card else "old_terminal"
    tx.update(tables.card_requests, {"person": waiting.person}, state=state)
    return str(waiting.person) if state == "given" else None


def _give(tx: Transaction, waiting: Row, card: Card) -> str:
    """Returns the request's new state. It does not raise, since doors' events share the commit."""
    row, term = records.row_of(tx, waiting.person), card_numbers.term(card.number)
    if row.status not in records.CURRENT:
        return "person_removed"
    for holder in queries.holders(tx, [tx.blind_index(term)]):
        if holder.id != row.id and not changes.is_free_card(term, records.read(tx, holder).details):
            return "taken"
    had = () if waiting.replacing else records.read(tx, row).details.cards
    kept = [one for one in had if card_numbers.term(one) != term]
    if len(kept) >= MAX_CARDS:
        return "too_many_cards"
    as_admin = tx.acting_as(waiting.actor)
    persons.change_in(as_admin, row, cards=(*kept, card_numbers.stored(card.number, card.bits)))
    return "given"


def _waiting_at(tx: Transaction, door: str) -> Row | None:
    rows = tx.rows(tables.card_requests, door=door, state="waiting")
    return next((row for row in rows if _state(row) == "waiting"), None)


def _state(row: Row) -> str:
    """A request also lapses if the host's clock goes back, which could keep it open for long."""
    is_open = -terminals.CLOCK_SLACK_S <= time.time() - row.opened_utc < OPEN_S
    return "lapsed" if row.state == "waiting" and not is_open else str(row.state)


def _described(row: Row) -> CardRequest:
    state = _state(row)
    advice = _ADVICE[state].format(door=row.door)
    return CardRequest(row.person, row.door, state, advice)
