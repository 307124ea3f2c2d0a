"""A tuning: a method's parameters and prior, as a pilot showed them to be at one site.

It holds a few dozen numbers that describe the pilot as a whole, and nothing of any one person.
"""

import hashlib
from itertools import pairwise

import msgspec

from heatprint.errors import BadInput
from heatprint.methods import method_named
from heatprint.recognition.model import AnyMethod
from heatprint.recognition.safe_ranges import (
    MARGIN_POINTS,
    PRIOR_TIMES,
    Range,
    numbers_in,
    safe_ranges,
    with_numbers,
)
from heatprint.recognition.scores import NonMatedQuantiles
from heatprint.support.packing import Format

MAX_BYTES = 1 << 16  # a tuning takes about 1 KiB


class Tuning(msgspec.Struct, frozen=True):
    """The prior rests on the parameters, so the two are only ever adopted together.

    One with a number outside its safe range cannot be made or read.
    """

    method: str
    changes: dict[str, float]  # the parameters that differ from their defaults, by dotted name
    prior: NonMatedQuantiles
    people: int  # in the study
    simulated: bool
    margin_points: float = 0.0  # off every score

    def __post_init__(self) -> None:
        default = method_named(self.method)
        if not (ranges := safe_ranges(default)):
            raise BadInput(f"{default.name} cannot be tuned")
        for name, value in self.changes.items():
            if name not in ranges:
                raise BadInput(f"the tuning changes {name!r}, which no tuning may")
            _check(name, value, ranges[name])
        _check("margin_points", self.margin_points, MARGIN_POINTS)
        for distance, usual in zip(self.prior.distances, default.prior.distances, strict=True):
            _check("its prior", distance, Range(*(usual * times for times in PRIOR_TIMES)))
        if not all(far > near for far, near in pairwise(self.prior.distances)):
            raise BadInput("the tuning's prior is out of order")

    @classmethod
    def of(
        cls, method: AnyMethod, people: int, simulated: bool, margin_points: float = 0.0
    ) -> "Tuning":
        defaults = dict(numbers_in(method_named(method.name).parameters))
        changes = {
            name: new for name, new in numbers_in(method.parameters) if new != defaults[name]
        }
        return cls(method.name, changes, method.prior, people, simulated, margin_points)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tuning":
        """Read a tuning's file. One that is damaged or unsafe is an error."""
        return _FORMAT.load(data)

    def to_bytes(self) -> bytes:
        return _FORMAT.dump(self)

    @property
    def id(self) -> str:
        """Tells one tuning from another, in a listing or a log."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:8]

    def tuned_method(self) -> AnyMethod:
        method = method_named(self.method)
        parameters = with_numbers(method.parameters, self.changes)
        return method.tuned(parameters, self.prior, self.margin_points)


_FORMAT = Format("tuning", 1, Tuning, checksummed=True)
is_tuning = _FORMAT.begins


def _check(name: str, value: float, safe: Range) -> None:
    if not safe.least <= value <= safe.most:
        raise BadInput(
            f"the tuning sets {name} to {value:g}, "
            f"outside the safe range of {safe.least:g} to {safe.most:g}"
        )
