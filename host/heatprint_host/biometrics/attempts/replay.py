"""Judging kept attempts again as a door would, with this version and any threshold or method."""

from collections.abc import Iterator, Sequence

import msgspec

from heatprint.errors import BadInput, Conflict
from heatprint.methods import BEST, method_named
from heatprint.recognition.attempt import Attempt, Probe, Verdict
from heatprint.recognition.captures import Capture
from heatprint.recognition.model import Model, Template
from heatprint.recognition.sensor import sensor_for
from heatprint_host.access import doors
from heatprint_host.biometrics import hands, models, tunings
from heatprint_host.biometrics.attempts import kept
from heatprint_host.biometrics.attempts.kept import KeptAttempt
from heatprint_host.biometrics.hands import SealedHand
from heatprint_host.site import Site


class Replayed(msgspec.Struct, frozen=True):
    """What the door said of an attempt, and what it would say now."""

    attempt: KeptAttempt
    outcome: str
    reason: str | None
    score: float | None


class Claims:
    """What each attempt is compared with. It remembers the models, and the last person's hands."""

    def __init__(self, site: Site, method: str | None = None) -> None:
        """Without a `method`, each attempt gets its door's."""
        self._site, self._method = site, method
        self._models: dict[str, Model] = {}
        self._templates: dict[tuple[str, SealedHand], Template | None] = {}

    def model(self, attempt: KeptAttempt) -> Model:
        """The site's model for the method. If it has none, one is fitted and never stored."""
        with self._site.reading() as tx:
            door = doors.load(tx).get(attempt.door)
            same_sensor = door and door.sensor == attempt.sensor
            name = self._method or (door.method if door and same_sensor else BEST[attempt.sensor])
            if name not in self._models and (row := models.current(tx, name)):
                self._models[name] = Model(models.data_of(tx, row.id))
        if name not in self._models:
            with self._site.reading() as tx:
                method = tunings.method_in(tx, name)
            model, _ = models.fit_sample(self._site, method)
            if model is None:
                raise Conflict(f"the site has too few enrolled hands for {name}")
            self._models[name] = model
        return self._models[name]

    def hands(self, attempt: KeptAttempt) -> list[SealedHand]:
        """The person's hands as they were then, since this capture may have refreshed one."""
        with self._site.reading() as tx:
            found = hands.of_person(tx, attempt.person, attempt.sensor)
        return [hand.as_at(attempt.received_utc) for hand in found]

    def templates(self, attempt: KeptAttempt) -> dict[SealedHand, Template]:
        model, known = self.model(attempt), self._templates
        self._templates = {
            (model.hash, hand): known.get((model.hash, hand)) or hand.template(model)
            for hand in self.hands(attempt)
        }
        return {hand: template for (_, hand), template in self._templates.items() if template}


def replay(
    site: Site,
    attempts: Sequence[KeptAttempt],
    threshold: float | None = None,
    method: str | None = None,
) -> Iterator[Replayed]:
    """Person by person. Without a `threshold`, each attempt has the one that its door used."""
    if method and {one.sensor for one in attempts} - {kind := method_named(method).kind}:
        raise BadInput(f"{method} can judge only attempts at a {kind}: give --sensor {kind}")
    claims = Claims(site, method)
    for attempt in sorted(attempts, key=lambda one: (one.person, one.received_utc)):
        if capture := kept.capture(site, attempt):
            templates = list(claims.templates(attempt).values())
            needed = attempt.threshold if threshold is None else threshold
            verdict = _at_a_door(claims.model(attempt), capture, templates, needed)
            score = round(verdict.score.points, 1) if verdict.score else None
            yield Replayed(
                attempt, "accept" if verdict.accepted else "reject", verdict.reason, score
            )


def _at_a_door(
    model: Model, capture: Capture, templates: Sequence[Template], threshold: float
) -> Verdict:
    attempt = Attempt(model, {"": templates}, threshold)
    for presentation in sensor_for(capture.kind).replay(capture):
        if verdict := attempt.look(presentation):
            return verdict
    whole = Probe(model, capture, threshold).verdict({"": templates})  # it says what was missing
    return msgspec.structs.replace(whole, accepted=False, reason=whole.reason or "not_live")
