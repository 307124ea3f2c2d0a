"""A gallery: people's references, the model fitted to them, and their templates, in one file."""

import math
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from heatprint.captures import Capture, Unsuitable
from heatprint.disk import write_private
from heatprint.errors import HeatprintError
from heatprint.model import AnyMethod, Features, Model, Template, extract
from heatprint.packing import Format, pack, unpack
from heatprint.scale import DEFAULT_THRESHOLD, Score, search_cost


class _Contents(msgspec.Struct):
    model: bytes
    templates: dict[str, Template]
    references: msgspec.Raw  # unpacked only to refit


class _Checked(msgspec.Struct):
    crc: int  # a flipped bit in a template would otherwise pass for a different hand
    contents: msgspec.Raw


_FORMAT = Format("gallery", 1, _Checked)
_SETTLED_PEOPLE = 300  # a model is fitted to a sample of about so many, however many there are
_GROWTH_TO_REFIT = 1.1


class Identification(msgspec.Struct, frozen=True):
    outcome: Literal["candidate", "nobody", "unsuitable"]
    reason: str | None
    candidates: list[tuple[str, Score]]


class Gallery:
    def __init__(self, contents: _Contents) -> None:
        self._contents = contents
        self.model = Model(contents.model)
        self.templates = contents.templates

    def __len__(self) -> int:
        return len(self.templates)

    @classmethod
    def from_references(
        cls, method: AnyMethod, references: Mapping[str, Sequence[Features]]
    ) -> "Gallery":
        references = {person: _distinct(own) for person, own in references.items()}
        model = Model.fit(method, list(references.values()))
        templates = {person: model.template(own) for person, own in references.items()}
        return cls(_Contents(model.data, templates, msgspec.Raw(pack(references))))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Gallery":
        checked = _FORMAT.load(data)
        if zlib.crc32(checked.contents) != checked.crc:
            raise HeatprintError("the gallery is damaged: its checksum is wrong")
        return cls(unpack(checked.contents, _Contents))

    @classmethod
    def load(cls, path: Path) -> "Gallery":
        try:
            return cls.from_bytes(path.read_bytes())
        except HeatprintError as error:
            raise HeatprintError(f"{path}: {error}") from error

    def to_bytes(self) -> bytes:
        contents = pack(self._contents)
        return _FORMAT.dump(_Checked(zlib.crc32(contents), msgspec.Raw(contents)))

    def save(self, path: Path) -> None:
        write_private(path, self.to_bytes())

    def references(self) -> dict[str, list[Features]]:
        features = self.model.method.features_type
        return unpack(self._contents.references, dict[str, list[features]])  # type: ignore[valid-type]

    def extended(self, more: Mapping[str, Sequence[Features]]) -> "Gallery":
        """With those references that it lacks. A large gallery refits only as it grows a tenth."""
        references, model = self.references(), self.model
        before = _growth(references)
        for person, own in more.items():
            references[person] = _distinct([*references.get(person, []), *own])
        if len(self) < _SETTLED_PEOPLE or _growth(references) > before:
            return self.from_references(model.method, references)
        templates = self.templates | {person: model.template(references[person]) for person in more}
        return Gallery(_Contents(model.data, templates, msgspec.Raw(pack(references))))

    @property
    def needed_score(self) -> float:
        """What a search of everyone must reach to be as sure as a single claim."""
        return DEFAULT_THRESHOLD + search_cost(len(self))

    def rank(self, probe: Features, top: int = 5) -> list[tuple[str, Score]]:
        people = list(self.templates)
        ranked = self.model.rank(probe, list(self.templates.values()), top)
        return [(people[index], score) for index, score in ranked]

    def identify(self, capture: Capture, top: int = 5) -> Identification:
        return self.search(extract(self.model.method, capture), top)

    def search(self, probe: Features | Unsuitable, top: int = 5) -> Identification:
        if isinstance(probe, Unsuitable):
            return Identification("unsuitable", probe.reason, [])
        candidates = self.rank(probe, top)
        if candidates[0][1].points >= self.needed_score:
            return Identification("candidate", None, candidates)
        return Identification("nobody", "no_match", candidates)


def _distinct(references: Sequence[Features]) -> list[Features]:
    """A capture that is given twice must not count twice."""
    return list({pack(reference): reference for reference in references}.values())


def _growth(references: Mapping[str, Sequence[Features]]) -> int:
    return int(math.log(sum(map(len, references.values())), _GROWTH_TO_REFIT))
