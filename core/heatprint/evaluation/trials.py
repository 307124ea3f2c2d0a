"""One method put through a protocol's rounds."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from heatprint.captures import Unsuitable
from heatprint.errors import HeatprintError
from heatprint.evaluation.protocols import Protocol, Round
from heatprint.model import AnyMethod, Features
from heatprint.packing import pack, unpack

NOBODY = -1

Hand = tuple[int, ...]  # the files that one template is made from


class Scores(NamedTuple):
    """A row for each try. One whose capture could not be used keeps its row."""

    draws: np.ndarray
    probes: np.ndarray
    owners: np.ndarray
    named: np.ndarray  # whom the method would name, or NOBODY
    distances: np.ndarray  # to each person: NaN if not in the round, infinite if not comparable

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def only(self, rows: np.ndarray) -> "Scores":
        return Scores(*(column[rows] for column in self))


def run_trial(
    method: AnyMethod, features: Sequence[Features | Unsuitable], protocol: Protocol
) -> Scores:
    trial = _Trial(method, features, protocol)
    rows = [row for round_ in protocol.rounds for row in trial.tries(round_)]
    return Scores(*(np.array(column) for column in zip(*rows, strict=True)))


class _Trial:
    """Templates and distances are kept for as long as each fit gives the same basis."""

    def __init__(
        self, method: AnyMethod, features: Sequence[Features | Unsuitable], protocol: Protocol
    ) -> None:
        self._method, self._features = method, features
        self._owners, self._groups = protocol.owners, protocol.groups
        self._usable = np.array([not isinstance(own, Unsuitable) for own in features])
        self._packed_basis = b""
        self._templates: dict[Hand, Any] = {}
        self._distances: dict[tuple[int, Hand], float] = {}

    def tries(self, round_: Round) -> Iterator[tuple[int, int, int, int, np.ndarray]]:
        fitted = self._fit(round_.fitted)
        everyone = self._hands(round_.references)
        for probe in round_.probes:
            owner = self._owners[probe]
            own = [k for k in everyone.get(owner, ()) if self._groups[k] != self._groups[probe]]
            hands = {p: hand for p, hand in {**everyone, owner: tuple(own)}.items() if hand}
            row, named = np.full(self._owners[-1] + 1, np.nan), NOBODY
            row[self._owners[round_.references]] = np.inf
            if fitted and hands and self._usable[probe]:
                row[list(hands)] = self._compare(probe, list(hands.values()))
                named = list(hands)[self._name(probe, list(hands.values()), row[list(hands)])]
            yield round_.draw, probe, owner, named, row

    def _hands(self, files: np.ndarray) -> dict[int, Hand]:
        usable = files[self._usable[files]]
        owners = self._owners[usable]
        return {person: tuple(usable[owners == person].tolist()) for person in np.unique(owners)}

    def _fit(self, files: np.ndarray) -> bool:
        people = [[self._features[k] for k in hand] for hand in self._hands(files).values()]
        if len(people) < self._method.min_people:
            return False
        try:
            packed = pack(self._method.fit(people))
        except HeatprintError:
            return False
        if packed != self._packed_basis:
            self._packed_basis, self._templates, self._distances = packed, {}, {}
            self._basis = unpack(packed, self._method.basis_type)
        return True

    def _template(self, hand: Hand) -> Any:
        if hand not in self._templates:
            references = [self._features[k] for k in hand]
            self._templates[hand] = self._method.template(self._basis, references)
        return self._templates[hand]

    def _compare(self, probe: int, hands: list[Hand]) -> list[float]:
        if new := [hand for hand in hands if (probe, hand) not in self._distances]:
            templates = [self._template(hand) for hand in new]
            distances = self._method.distances(self._basis, self._features[probe], templates)
            self._distances.update(zip([(probe, hand) for hand in new], distances, strict=True))
        return [self._distances[probe, hand] for hand in hands]

    def _name(self, probe: int, hands: list[Hand], distances: np.ndarray) -> int:
        """As `identify` would: a camera method also tries the mirror image, and `hemd` votes."""
        if self._method.kind == "plate":
            return int(distances.argmin())
        templates = [self._template(hand) for hand in hands]
        return self._method.nearest(self._basis, self._features[probe], templates, 1)[0][0]
