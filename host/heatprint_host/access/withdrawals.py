"""How far a withdrawal of access has spread. It is pending until the doors confirm it.

Revocations, erasures, suspensions and narrowed rules all issue a tombstone (see `tombstones`). Each
terminal reports two revisions: the one up to which it has the tombstones, and the one of its
gallery. A lockdown, like any of a door's `orders`, is confirmed when the terminal reports it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from math import inf
from typing import NamedTuple, Self

import msgspec

from heatprint_host.access import obedience, orders, tombstones
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.queries import Confirmation
from heatprint_host.store.transaction import Row, Transaction
from heatprint_host.support.names import some

_MOST_SUMMED = 50


class Spread(msgspec.Struct, frozen=True):
    """Which terminals, by name, have acted on one or more withdrawals."""

    confirmed: list[str]
    waiting: list[str]
    unwiped: list[str]  # revoked terminals that may still give the access
    written_off: list[str]  # the same, but an admin has given up waiting for them
    refitting: bool  # a model that was fitted on an erased person has yet to be replaced
    pending: bool

    @property
    def summary(self) -> str:
        parts = {
            "waiting for a refit of the models that were fitted on them": self.refitting,
            f"waiting for {some(self.waiting)}": self.waiting and not self.refitting,
            "confirmed by every terminal in service": not (self.waiting or self.refitting),
            f"revoked and not known to be wiped: {some(self.unwiped)}": self.unwiped,
            f"written off and not known to be wiped: {some(self.written_off)}": self.written_off,
        }
        return "; ".join(text for text, applies in parts.items() if applies)


class Withdrawal(Spread, frozen=True):
    subject: str  # the id of a person, of a key or of a rule, or a door's name
    kind: str  # revoked, erased, key, narrowed or lockdown
    person: str | None
    change: str  # in words


class _Demand(NamedTuple):
    """What one tombstone asks of the terminals."""

    revision: float  # the one that they must reach, or inf while an erasure waits for its refit
    needs_gallery: bool  # otherwise the tombstone itself is enough to take the person off a door
    key_of: str | None  # the terminal that it revokes, if it revokes one
    doors: list[str] | None  # those that enforce its rule, if it narrows one
    person_added: int  # the revision that added its person, or 0

    @classmethod
    def of(cls, tombstone: Row) -> Self:
        return cls(
            revision=tombstone.settled or inf,
            needs_gallery=not tombstone.person or tombstone.kind == "erased",
            key_of=tombstone.subject if tombstone.kind == "key" else None,
            doors=tombstone.doors,
            person_added=tombstone.added or 0,
        )

    def concerns(self, terminal: Confirmation) -> bool:
        """Whether the terminal can ever have held what the tombstone withdraws."""
        if self.key_of:
            return terminal.id == self.key_of
        if terminal.joined >= self.revision:
            return False
        if self.doors is not None:
            return terminal.door in self.doors
        return terminal.status == "active" or self.person_added <= terminal.revoked


def of_person(site: Site, person: str) -> Withdrawal:
    """The revocation or erasure of a person who has had one."""
    with site.reading() as tx:
        return _withdrawal(queries.tombstone(tx, person), queries.confirmations(tx))


def pending(site: Site, limit: int = 50, person: str | None = None) -> list[Withdrawal]:
    """The newest withdrawals that are not complete everywhere: all, or those of one person.

    Doors whose mode or threshold has become stricter come first.
    """
    with site.reading() as tx:
        fleet = queries.confirmations(tx)
        by_tombstones = (_withdrawal(one, fleet) for one in _pending(tx, fleet, person))
        by_orders = () if person else _pending_orders(tx)
        return list(islice(chain(by_orders, by_tombstones), limit))


def spread(site: Site, revisions: range) -> Spread | None:
    """The withdrawals in those revisions as one, or None if no door has a part in them."""
    with site.reading() as tx:
        issued = queries.door_tombstones(tx, revisions)
        return _spread(issued, queries.confirmations(tx)) if issued else None


def outstanding(site: Site) -> Spread | None:
    """The newest withdrawals that are pending as one, or None if there are none."""
    with site.reading() as tx:
        fleet = queries.confirmations(tx)
        issued = list(islice(_pending(tx, fleet, None), _MOST_SUMMED))
        return _spread(issued, fleet) if issued else None


def _pending(tx: Transaction, fleet: Sequence[Confirmation], person: str | None) -> Iterator[Row]:
    awaited = [terminal for terminal in fleet if terminal.disposal is None]
    issued = queries.unconfirmed_tombstones(tx, awaited, person)
    return (tombstone for tombstone in issued if _is_pending(tombstone, awaited))


def _is_pending(tombstone: Row, awaited: Sequence[Confirmation]) -> bool:
    """What `_spread` would say, without naming each of a thousand terminals."""
    demands = [_Demand.of(tombstone)]
    return tombstone.settled is None or any(_lags(terminal, demands) for terminal in awaited)


def _pending_orders(tx: Transaction) -> Iterator[Withdrawal]:
    given = orders.load(tx)
    for door, terminals in queries.reported_orders(tx, given).items():
        if behind := [one for one in terminals if obedience.may_allow_more(one, given[door])]:
            yield _stricter_orders(door, given[door].mode == "lockdown", terminals, behind)


def _stricter_orders(
    door: str, lockdown: bool, terminals: Sequence[Row], behind: Sequence[Row]
) -> Withdrawal:
    return Withdrawal(
        confirmed=[one.name for one in terminals if one.status == "active" and one not in behind],
        waiting=[one.name for one in behind if one.status == "active"],
        unwiped=[one.name for one in behind if one.status != "active"],
        written_off=[],
        refitting=False,
        pending=True,
        subject=door,
        kind="lockdown" if lockdown else "narrowed",
        person=None,
        change=f"door {door} " + ("is in lockdown" if lockdown else "has stricter settings"),
    )


def _withdrawal(tombstone: Row, fleet: Sequence[Confirmation]) -> Withdrawal:
    return Withdrawal(
        **msgspec.structs.asdict(_spread([tombstone], fleet)),
        subject=tombstone.subject.partition(".")[0],
        kind=tombstone.kind,
        person=tombstone.person,
        change=tombstones.describe(tombstone),
    )


def _spread(issued: Sequence[Row], fleet: Sequence[Confirmation]) -> Spread:
    demands = sorted(map(_Demand.of, issued), key=lambda one: -one.revision)
    confirmed, waiting, unwiped, written_off = [], [], [], []
    for terminal in fleet:
        if not _lags(terminal, demands):
            if terminal.status == "active" and any(one.concerns(terminal) for one in demands):
                confirmed.append(terminal.name)
        elif terminal.status == "active":
            waiting.append(terminal.name)
        elif terminal.disposal is None:
            unwiped.append(terminal.name)
        else:
            written_off.append(terminal.name)
    refitting = any(tombstone.settled is None for tombstone in issued)
    pending = bool(refitting or waiting or unwiped)
    return Spread(confirmed, waiting, unwiped, written_off, refitting, pending)


def _lags(terminal: Confirmation, demands: Sequence[_Demand]) -> bool:
    """Whether the terminal has yet to meet one of the demands, which are in order, latest first."""
    for demand in demands:
        if terminal.revision >= demand.revision and terminal.buried >= demand.revision:
            return False
        reached = terminal.revision if demand.needs_gallery else terminal.buried
        if reached < demand.revision and demand.concerns(terminal):
            return True
    return False
