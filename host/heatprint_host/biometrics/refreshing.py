"""Refreshing a template from an entry at a door, and undoing that.

The rules are in `heatprint.recognition.refresh`. The host applies them to the capture itself, and
takes no score from a terminal. Models are fitted on enrolled references only, so an undo leaves
nothing behind. The slow work runs outside transactions, and is checked when it is saved.
"""

import time
from typing import Any

import msgspec

from heatprint.errors import NotFound
from heatprint.methods import BEST
from heatprint.recognition import refresh
from heatprint.recognition.attempt import Probe, refreshing_points
from heatprint.recognition.captures import Capture
from heatprint.recognition.model import Model, Template
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint_host.access import tombstones
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands, models, refreshes
from heatprint_host.biometrics.hands import SealedHand
from heatprint_host.people import records
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction
from heatprint_host.support.dates import DAY_S


class RefreshedHand(msgspec.Struct, frozen=True):
    """A hand whose template holds entries beside its enrolled references."""

    hand: int
    person: str
    side: str
    sensor: str
    entries: int
    latest_utc: float


def listing(site: Site, person: str | None = None) -> list[RefreshedHand]:
    """The refreshed hands of one person, or of everybody."""
    with site.reading() as tx:
        times_utc: dict[tuple[str, int], list[float]] = {}
        for row in refreshes.listing(tx, **({"person": person} if person else {})):
            times_utc.setdefault((row.person, row.hand), []).append(row.added_utc)
        return [
            RefreshedHand(number, owner, hand.side, hand.sensor, len(times), times[-1])
            for (owner, number), times in times_utc.items()
            for hand in queries.hands_of(tx, [owner])
            if hand.number == number
        ]


def consider(
    site: Site, person: str, capture: Capture, door: str, terminal: str, door_threshold: float
) -> None:
    """Refresh one of the person's hands from this entry, if the rules allow.

    `door_threshold` is what the terminal asked of the entry. It can only make the rules stricter.
    """
    with site.reading() as tx:
        own = hands.of_person(tx, person, capture.kind)
        due, best = list(filter(_has_rested, own)), models.current(tx, BEST[capture.kind])
        if not (due and best):
            return
        model = Model(models.data_of(tx, best.id))
        threshold = records.read(tx, records.row_of(tx, person)).threshold or DEFAULT_THRESHOLD
        templates = {hand: _templates(tx, hand).get(best.id) for hand in due}
    probe = Probe(model, capture, max(threshold, door_threshold))
    for hand, template in templates.items():
        if template and (points := refreshing_points(probe, template)):
            _refresh(site, hand, capture, door, terminal=terminal, score=round(points, 1))
            return


def undo(site: Site, person: str, number: int) -> None:
    """Destroy the entries of one hand, and leave the doors only its enrolled template.

    An entry may have been somebody else's, so this counts as a withdrawal of access.
    """
    with site.writing() as tx:
        hand = next(iter(hands.read(tx, [number])), None)
        if not (hand and hand.person == person and hand.entries):
            raise NotFound("that hand has no refresh to undo")
        refreshes.delete(tx, hand=number)
        enrolled = {model: refresh.as_enrolled(one) for model, one in _templates(tx, hand).items()}
        hands.replace_templates(tx, hand, enrolled)
        tx.destroyed = True
        tombstones.narrow(tx, person)
        chain.note(tx, "refresh_undone", person=person, side=hand.side)


def _refresh(site: Site, hand: SealedHand, capture: Capture, door: str, **detail: Any) -> None:
    references = hand.captures
    if _has_pulse(capture) and not any(map(_has_pulse, references)):
        return  # the template would then be refused at every plate without that sensor
    staying = tuple(filter(None, refresh.newest([*hand.entries, None])))
    with site.reading() as tx:
        data = {model: models.data_of(tx, model) for model in _templates(tx, hand)}
    trimmed = hand._replace(entries=staying)
    made = {model: trimmed.template(Model(one), [capture]) for model, one in data.items()}
    with site.writing() as tx:
        if hands.read(tx, [hand.number]) != [hand] or _templates(tx, hand).keys() != made.keys():
            return  # the hand or a model has changed meanwhile, and a later entry will do
        refreshes.delete(tx, number=[one.number for one in hand.entries if one not in staying])
        refreshes.add(tx, hand.number, hand.person, door, hand.key, capture)
        hands.replace_templates(tx, hand, made)
        detail |= {"side": hand.side}
        chain.note(tx, "template_refreshed", person=hand.person, door=door, **detail)


def _has_rested(hand: SealedHand) -> bool:
    """An entry dated in the future was taken under a wrong clock, and holds nothing up."""
    rest_s = refresh.REST_DAYS * DAY_S
    return not hand.entries or abs(time.time() - hand.entries[-1].added_utc) >= rest_s


def _has_pulse(capture: Capture) -> bool:
    return getattr(capture, "pulse", None) is not None


def _templates(tx: Transaction, hand: SealedHand) -> dict[str, Template]:
    """The hand's template under each model that is in use or being built."""
    live = {row.id for row in queries.models_in(tx, "current", "building")}
    return {
        row.model: hands.open_template(hand.key, row.sealed)
        for row in hands.templates_of(tx, hand.person)
        if row.hand == hand.number and row.model in live
    }
