"""Which numbers a tuning may change, and how far. Every other number keeps its default.

A tuning's file has a checksum and no signature, so anybody may have written it. The ranges hold
whatever it says: `tune` keeps within them, and a tuning that leaves them cannot be read or adopted.
Each is given against the default, so that it moves when the default does.
"""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

import msgspec

from heatprint.recognition.model import AnyMethod

P = TypeVar("P", bound=msgspec.Struct)


class Range(NamedTuple):
    least: float
    most: float

    def nearest(self, value: float) -> float:
        return min(max(value, self.least), self.most)


class _Leeway(NamedTuple):
    """From `least_times` the default, up to `most_times` the default and `most_added` more."""

    least_times: float = 1.0
    most_times: float = 1.0
    most_added: float = 0.0


MARGIN_POINTS = Range(0, 10)  # that come off every score
PRIOR_TIMES = Range(0.1, 1)  # only a site's own people may loosen the scale of its scores
_LEEWAYS = {
    "rise": {
        "deformation.*": _Leeway(most_times=3),  # a pilot is too short to narrow anything
        "comparison.misfit": _Leeway(most_times=3),
        "comparison.rounds": _Leeway(most_added=3),
        "comparison.search_sigmas": _Leeway(most_added=3),
        # The first is the only number by which the liveness check can become more lenient.
        "liveness.owner_share": _Leeway(least_times=0.85),
        "liveness.share_spread": _Leeway(most_times=3),
        "liveness.heat_alone*": _Leeway(most_added=10),
    },
    "posed-hemd": {
        "within_*_mm": _Leeway(0.5, 16),  # as narrow as a site's own fit may make them
        "within_*_share": _Leeway(0.5, 16),
        "weighing.neutral_emd_mm": _Leeway(most_times=2.5),
        "fitting.least_within_factor": _Leeway(most_times=2),
    },
}


def safe_ranges(method: AnyMethod) -> dict[str, Range]:
    """The range of each of the method's tunable parameters, by its dotted name."""
    return {
        name: Range(default * leeway.least_times, default * leeway.most_times + leeway.most_added)
        for name, default in numbers_in(type(method.parameters)())
        for pattern, leeway in _LEEWAYS.get(method.name, {}).items()
        if fnmatchcase(name, pattern) and name.count(".") == 1  # and so in no tuple
    }


def held_within(ranges: Mapping[str, Range], numbers: Mapping[str, float]) -> dict[str, float]:
    """Each number, or the end of its range if it lies beyond that."""
    return {name: ranges[name].nearest(value) for name, value in numbers.items()}


def numbers_in(parameters: object, name: str = "") -> Iterator[tuple[str, float]]:
    """Every number among some parameters, however deep, with its dotted name."""
    if isinstance(parameters, msgspec.Struct):
        for field, value in msgspec.structs.asdict(parameters).items():
            yield from numbers_in(value, f"{name}.{field}".lstrip("."))
    elif isinstance(parameters, tuple):
        for index, value in enumerate(parameters):
            yield from numbers_in(value, f"{name}.{index}")
    elif isinstance(parameters, int | float):
        yield name, parameters


def with_numbers(parameters: P, numbers: Mapping[str, float]) -> P:
    """The parameters with other values for some numbers, each of which is named `group.field`."""
    groups: dict[str, Any] = msgspec.structs.asdict(parameters)
    for name, value in numbers.items():
        group, field = name.split(".")
        number_type = type(getattr(groups[group], field))
        groups[group] = msgspec.structs.replace(groups[group], **{field: number_type(value)})
    return type(parameters)(**groups)
