"""One method put through a protocol's rounds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.evaluation.protocols import Protocol, Round
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.model import AnyMethod, Features
from heatprint.support.packing import pack, unpack

NOBODY = -1

_References = tuple[int, ...]  # the files that one template is made from


class Scores(NamedTuple):
    """A row for each try, which is one probe in one round. A failed try keeps its row."""

    draws: np.ndarray
    probes: np.ndarray
    owners: np.ndarray
    named: np.ndarray  # whom the method would name, or NOBODY
    distances: np.ndarray  # to each person: NaN if not in the round, infinite if not comparable

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def run_trial(
    method: AnyMethod, features: Sequence[Features | Unsuitable], protocol: Protocol
) -> Scores:
    """Run every round of the protocol. `features` holds what the method made of each file."""
    trial = _Trial(method, features, protocol)
    rows = [row for round_ in protocol.rounds for row in trial.tries(round_)]
    return Scores(*(np.array(column) for column in zip(*rows, strict=True)))


class _Trial:
    def __init__(
        self, method: AnyMethod, features: Sequence[Features | Unsuitable], protocol: Protocol
    ) -> None:
        self._method, self._features = method.for_refitting(), features
        self._owners, self._groups = protocol.owners, protocol.groups
        self._usable = np.array([not isinstance(own, Unsuitable) for own in features])

    def tries(self, round_: Round) -> Iterator[tuple[int, int, int, int, np.ndarray]]:
        matcher, everyone = self._fitted(round_.fitted), self._hands(round_.references)
        for probe in round_.probes:
            owner = self._owners[probe]
            own = [k for k in everyone.get(owner, ()) if self._groups[k] != self._groups[probe]]
            hands = {p: hand for p, hand in {**everyone, owner: tuple(own)}.items() if hand}
            row, named = np.full(self._owners[-1] + 1, np.nan), NOBODY
            row[self._owners[round_.references]] = np.inf
            if matcher and hands and self._usable[probe]:
                row[list(hands)], best = matcher.compare(probe, hands.values())
                named = list(hands)[best]
            yield round_.draw, probe, owner, named, row

    def _hands(self, files: np.ndarray) -> dict[int, _References]:
        usable = files[self._usable[files]]
        owners = self._owners[usable]
        return {person: tuple(usable[owners == person].tolist()) for person in np.unique(owners)}

    def _fitted(self, files: np.ndarray) -> "_Matcher | None":
        people = [[self._features[k] for k in hand] for hand in self._hands(files).values()]
        if len(people) < self._method.min_people:
            return None
        try:
            return _Matcher(self._method, self._features, self._method.fit(people))
        except HeatprintError:
            return None


class _Matcher:
    """A method under one basis, which is stored and read back as a gallery's is."""

    def __init__(self, method: AnyMethod, features: Sequence[Features], basis: Any) -> None:
        self._method, self._features = method, features
        self._basis = unpack(pack(basis), method.basis_type)
        self._templates: dict[_References, Any] = {}

    def compare(self, probe: int, hands: Iterable[_References]) -> tuple[np.ndarray, int]:
        """The distance to each hand, and the one that `identify` would put first."""
        templates = [self._template(hand) for hand in hands]
        return self._method.compare(self._basis, self._features[probe], templates)

    def _template(self, hand: _References) -> Any:
        if hand not in self._templates:
            references = [self._features[k] for k in hand]
            self._templates[hand] = self._method.template(self._basis, references)
        return self._templates[hand]
