"""A gallery: people's references, the model fitted to them, and their templates, in one file."""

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

    @property
    def needed_score(self) -> float:
        """What a search of everyone must reach to be as sure as a single claim."""
        return DEFAULT_THRESHOLD + search_cost(len(self))

    def rank(self, probe: Features, top: int = 5) -> list[tuple[str, Score]]:
        people = list(self.templates)
        ranked = self.model.rank(probe, list(self.templates.values()), top)
        return [(people[index], score) for index, score in ranked]

    def identify(self, capture: Capture, top: int = 5) -> Identification:
        probe = extract(self.model.method, capture)
        if isinstance(probe, Unsuitable):
            return Identification("unsuitable", probe.reason, [])
        candidates = self.rank(probe, top)
        if candidates[0][1].points >= self.needed_score:
            return Identification("candidate", None, candidates)
        return Identification("nobody", "no_match", candidates)
