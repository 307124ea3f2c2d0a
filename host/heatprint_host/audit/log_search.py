"""Searching the audit log as people ask: by name, by day, and by the words that its rows show."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from heatprint.errors import BadInput, HeatprintError
from heatprint_host.audit import chain, log_wording
from heatprint_host.audit.chain import Entry, Filter
from heatprint_host.people import persons, searching
from heatprint_host.site import Site
from heatprint_host.store import log
from heatprint_host.support import names
from heatprint_host.support.dates import period_utc

MAX_PEOPLE = 200
MAX_WORDS = 10
_AT_A_TIME = 2000


class LogPage(NamedTuple):
    entries: list[Entry]
    more_before: int | None = None  # the next page's `before`


class Search(NamedTuple):
    wanted: Filter  # what the database can tell
    words: tuple[str, ...] = ()  # each must start a word of the row
    for_admin: bool = True  # a viewer must not find an entry by a detail that is kept from them

    def newest(
        self, site: Site, limit: int, before: int | None = None, most_tried: int | None = None
    ) -> LogPage:
        """One page. If it stops at `most_tried` entries, it may be short or empty."""
        found: list[Entry] = []
        for tried, entry in enumerate(self._candidates(site, limit + 1, before)):
            fits = self._fits(entry)
            if (fits and len(found) == limit) or tried == most_tried:
                return LogPage(found, more_before=entry["number"] + 1)
            found += [entry] if fits else []
        return LogPage(found)

    def pages(self, site: Site, after: int = 0, follow: bool = False) -> Iterator[list[Entry]]:
        """Every entry, oldest first, as `chain.pages` gives them."""
        for page in chain.pages(site, self.wanted, after, follow):
            yield list(filter(self._fits, page))

    def _candidates(self, site: Site, at_a_time: int, before: int | None) -> Iterator[Entry]:
        while True:
            page = chain.latest(site, self.wanted, before, at_a_time)
            yield from page
            if len(page) < at_a_time:
                return
            before, at_a_time = page[-1]["number"], _AT_A_TIME

    def _fits(self, entry: Entry) -> bool:
        return not self.words or log_wording.mentions(entry, self.words, self.for_admin)


def parse(site: Site, given: Mapping[str, str | None], for_admin: bool = True) -> Search:
    """Read what was typed for `kind`, `what`, `words`, `door`, `person`, `since` and `until`."""
    fields = ("kind", "what", "words", "door", "person", "since", "until")
    kind, what, text, door, who, since, until = ((given.get(one) or "").strip() for one in fields)
    words = log_wording.words(names.clean(text, "search")) if text else []
    if len(words) > MAX_WORDS:
        raise BadInput(f"a search has at most {MAX_WORDS} words")
    zone = site.time_zone()
    wanted = Filter(
        kind=kind or None,
        what=what.lower().replace(" ", "_") or None,
        door=names.label(door, "door") if door else None,
        person=_people_called(site, who, for_admin) if who else None,
        since_utc=period_utc(since, zone, None)[0] if since else None,
        until_utc=period_utc(until, zone, None)[1] if until else None,
    )
    if words and not what and _is_event(site, "_".join(words)):
        return Search(replace(wanted, what="_".join(words)))
    stored = tuple(word for word in words if _is_stored(word))
    return Search(replace(wanted, containing=stored), tuple(words), for_admin)


def door_names(site: Site) -> list[str]:
    """Every door that the log mentions, removed ones included."""
    with site.reading() as tx:
        return log.door_names(tx)


def _people_called(site: Site, who: str, for_admin: bool) -> tuple[str, ...]:
    """One person by id, card or whole name, or else all whom the People page would find."""
    if who.startswith(("card:", "ref:")) and not for_admin:
        raise BadInput("only an admin can search by card or by reference")
    try:
        return (persons.find(site, who, revoked_too=True, by_credential=for_admin).id,)
    except HeatprintError:
        found = list(islice(searching.everyone(site, who, by_credential=for_admin), MAX_PEOPLE + 1))
        if not found:
            raise
    if len(found) > MAX_PEOPLE:
        raise BadInput(f"over {MAX_PEOPLE} people have a name like {who!r}: add another word")
    return tuple(person.id for person in found)


def _is_event(site: Site, what: str) -> bool:
    """Whether the words name an outcome or an admin action, which an index finds at once.

    Alarms are left out, because the reason of a refusal may have the same name as an alarm.
    """
    with site.reading() as tx:
        return log.has_entry(tx, what, kinds=["decision", "admin"])


def _is_stored(word: str) -> bool:
    """Whether the database can search for the word itself.

    It cannot if the word is only added when a row is shown, or is not ASCII, since SQLite ignores
    letter case in ASCII only.
    """
    return word.isascii() and not any(added.startswith(word) for added in log_wording.ADDED_WORDS)
