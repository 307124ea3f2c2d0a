"""Searching for people by part of a name, a card or a reference, one page at a time."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from heatprint.errors import HeatprintError
from heatprint_host.people import (
    blind_indexes,
    field_parsers,
    name_words,
    records,
)
from heatprint_host.people.persons import STATUSES, Person, described, with_term
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Row, Transaction
from heatprint_host.support import names

_MAX_SEARCH_WORDS = 6
_MAX_TRIED = 10_000  # names to unseal for one page: only their first letters are indexed


class PeoplePage(NamedTuple):
    people: list[Person]
    more_before: int | None = None  # the next page's `before`


def page(
    site: Site,
    text: str = "",
    *,
    group: str | None = None,
    status: str | None = None,
    before: int | None = None,
    limit: int = 50,
    by_credential: bool = True,
) -> PeoplePage:
    """One page, newest first. It may be short, or empty, and yet have another after it.

    The text is a card, a typed id, a reference, or the start of each of some words of a name
    (three letters or more, unless that is the whole word). `status` is one of `STANDINGS`.
    """
    statuses = [status if status in STATUSES else "active"] if status else list(STATUSES[:-1])
    group = names.group(group) if group else None
    blind_indexes.renew_stale(site)
    with site.reading() as tx:
        held = _with_credential(tx, text, group, statuses) if by_credential and not before else []
        if rows := [row for row in held if _fits(tx, row, [], status)]:
            return PeoplePage(described(tx, rows))
        starts = name_words.words(text)
        for tried, row in enumerate(_candidates(tx, text, group, statuses, before)):
            if len(rows) == limit or tried == _MAX_TRIED:
                return PeoplePage(described(tx, rows), more_before=row.serial + 1)
            rows += [row] if _fits(tx, row, starts, status) else []
        return PeoplePage(described(tx, rows))


def everyone(site: Site, text: str = "", **wanted: Any) -> Iterator[Person]:
    """Everyone whom `page` would find."""
    found = PeoplePage([], more_before=0)
    while found.more_before is not None:
        found = page(site, text, before=found.more_before or None, limit=400, **wanted)
        yield from found.people


def _with_credential(
    tx: Transaction, text: str, group: str | None, statuses: list[str]
) -> list[Row]:
    text = " ".join(text.casefold().split())
    terms = [f"typed id {text}", f"reference {text}"] if text else []
    with suppress(HeatprintError):  # most searches are not for a card
        terms.append(field_parsers.card_term(text))
    found = (with_term(tx, term, group, statuses) for term in terms)
    return list({row.id: row for rows in found for row in rows}.values())


def _candidates(
    tx: Transaction, text: str, group: str | None, statuses: list[str], before: int | None
) -> Iterator[Row]:
    words = name_words.words(text)[:_MAX_SEARCH_WORDS]
    digests = [tx.blind_index(stem) for stem in blind_indexes.stem_terms(words)]
    if text.strip() and not digests:
        return
    while rows := queries.people_page(tx, digests, group, statuses, before, 500):
        yield from rows
        before = rows[-1].serial


def _fits(tx: Transaction, row: Row, starts: list[str], standing: str | None) -> bool:
    """What the index cannot tell: the rest of each word of the name, and the person's dates."""
    if not (row.key and (starts or standing)):
        return True
    details = records.read(tx, row).details
    name = name_words.searchable(details.name)
    named = all(any(word.startswith(start) for word in name) for start in starts)
    return named and standing in (None, records.standing(row.status, details))
