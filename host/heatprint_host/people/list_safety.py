"""Noticing a staff list that would shut many people out, as a cut or misread file would."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from heatprint_host.people import card_numbers, records
from heatprint_host.people.details import Details
from heatprint_host.people.list_differences import Difference, Stored

MOST_SHUT_OUT = 0.1  # of the active people who have a reference
ROUTINE_NEW_CARDS = 3  # so many people may get other cards in one sync, however small the site


class ShutOut(NamedTuple):
    people: int
    too_many: bool


def shut_out(
    people: Iterable[Stored], differences: Sequence[Difference], admitted: Collection[str]
) -> ShutOut:
    """How many people the differences would keep out. `admitted` holds the doors' groups.

    A few people whose cards are all replaced have lost the old ones. Many such people point to a
    wrong column or facility code, so they count as shut out.
    """
    lose_access = lose_cards = 0
    for before, _, status, record in differences:
        if before and _is_followed(before):
            old, new = before.record.details, record.details
            is_active = records.standing(status, new) == "active"
            if not is_active or (_can_enter(old, admitted) and not _can_enter(new, admitted)):
                lose_access += 1
            elif _carries_nothing_valid(old, new):
                lose_cards += 1
    most = MOST_SHUT_OUT * sum(map(_is_followed, people))
    count = lose_access + (lose_cards if lose_cards > max(most, ROUTINE_NEW_CARDS) else 0)
    return ShutOut(count, count > most)


def _is_followed(person: Stored) -> bool:
    details = person.record.details
    return bool(details.reference) and records.standing(person.status, details) == "active"


def _can_enter(details: Details, admitted: Collection[str]) -> bool:
    has_a_door = any(group in admitted for group in details.groups)
    return has_a_door and bool(details.cards or details.typed_id)


def _carries_nothing_valid(old: Details, new: Details) -> bool:
    """Whether none of the old cards would work or, if there were none, the old typed id."""
    if not old.cards:
        return old.typed_id not in (None, new.typed_id)
    return not any(card_numbers.may_be_same(one, other) for one in old.cards for other in new.cards)
