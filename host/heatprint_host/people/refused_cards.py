"""Finding out whose card a door refused, and why.

A door knows only the people whom it admits, so to it every other card is unknown. It sends such a
card sealed, and the host looks it up once, as the refusal arrives. The log gets the person's id
and the reason, and the card is kept nowhere. An erased person's card is unknown here too.
"""

from functools import cached_property
from math import inf
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from msgspec.structs import replace

from heatprint.wire import card_codes
from heatprint.wire.door_board import Card
from heatprint.wire.events import Decision
from heatprint.wire.sealed_card import open_card
from heatprint_host.access import doors
from heatprint_host.people import blind_indexes, card_numbers, card_requests, records
from heatprint_host.store import queries
from heatprint_host.store.transaction import Row, Transaction

_MOST_FORMER_HOLDERS = 100  # of one card; a visitors' card can have had many


class _Holder(NamedTuple):
    row: Row
    until_utc: float  # when the card stopped being theirs, or inf if it still is


class RefusedCards:
    """Explains the refusals that are stored in one transaction."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def explained(self, decision: Decision, door: str) -> Decision:
        """The decision with the card's holder and the true reason, as far as the host knows them.

        If an admin is waiting for a card at this door, it is given to their person instead.
        """
        if decision.outcome != "reject":
            return decision
        if not decision.sealed_card:
            if decision.reason == "unknown_card":
                card_requests.offer(self._tx, door, None, decision.recorded_utc)
            return decision
        card = open_card(decision.sealed_card, self._host_secret)
        if card is None or not card_numbers.is_possible(card):
            return decision
        if person := card_requests.offer(self._tx, door, card, decision.recorded_utc):
            return replace(decision, person=person, reason="card_given")
        holder = None if decision.person else self._holder(card, decision.recorded_utc or inf)
        if holder is None:
            return decision
        # Any other reason, such as a lockout of the door, was the true one already.
        is_vague = decision.reason == "unknown_card"
        reason = self._reason(holder, card, door) if is_vague else decision.reason
        return replace(decision, person=holder.row.id, reason=reason)

    @cached_property
    def _host_secret(self) -> X25519PrivateKey:
        return X25519PrivateKey.from_private_bytes(self._tx.keys.link)

    @cached_property
    def _doors(self) -> dict[str, doors.Door]:
        return doors.load(self._tx)

    def _holder(self, card: Card, presented_utc: float) -> _Holder | None:
        """Who had the card when it was presented, or else who had it last.

        A refusal can arrive days late, when the card has been handed on to somebody else.
        """
        tx, term = self._tx, card_numbers.term(card.number)
        holders = [_Holder(row, inf) for row in queries.holders(tx, [tx.blind_index(term)])]
        former = [tx.blind_index(blind_indexes.former_term(card.number))]
        for row in queries.people_page(
            tx, former, None, records.NOT_ERASED, None, _MOST_FORMER_HOLDERS
        ):
            holders.append(_Holder(row, _removed_utc(tx, row, card)))
        holders.sort(key=lambda holder: holder.until_utc)
        at_the_time = (holder for holder in holders if holder.until_utc >= presented_utc)
        return next(at_the_time, holders[-1] if holders else None)

    def _reason(self, holder: _Holder, card: Card, door: str) -> str:
        if holder.row.status == "revoked":
            return "revoked"
        if holder.until_utc < inf:
            return "card_removed"
        details = records.read(self._tx, holder.row).details
        if not card_codes.has_card(card_numbers.codes(details.cards), card):
            return "wrong_card_length"
        if holder.row.status == "suspended":
            return "suspended"
        admitted = self._doors[door].allows if door in self._doors else {}
        return "door_behind" if admitted.keys() & set(details.groups) else "wrong_door"


def _removed_utc(tx: Transaction, row: Row, card: Card) -> float:
    """When the card was taken from this former holder, or else when they were revoked."""
    former = records.read(tx, row).former_cards
    times = (one.removed_utc for one in former if card_numbers.parts(one.card)[0] == card.number)
    return next(times, row.leaves_utc or 0.0)
