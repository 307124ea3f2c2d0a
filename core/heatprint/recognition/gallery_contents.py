"""What a gallery stores: people's references, the model fitted to them, and their templates."""

import zlib
from collections.abc import Mapping, Sequence

import msgspec

from heatprint.errors import HeatprintError
from heatprint.recognition.model import FITTED_PEOPLE, AnyMethod, Features, Model, Template
from heatprint.recognition.refit import FOR_FILES
from heatprint.support.packing import Format, pack, unpack


class GalleryContents(msgspec.Struct):
    """A gallery as it is stored. `simulated` is whether any reference was."""

    model: bytes
    templates: dict[str, Template]
    references: msgspec.Raw  # unpacked only to refit
    simulated: bool = False


class _Checked(msgspec.Struct):
    crc: int  # a flipped bit in a template would otherwise pass for a different hand
    contents: msgspec.Raw


_FORMAT = Format("gallery", 2, _Checked, earlier=(1,))


def to_bytes(contents: GalleryContents) -> bytes:
    """The gallery's file."""
    packed = _raw(contents)
    return _FORMAT.dump(_Checked(zlib.crc32(packed), packed))


def from_bytes(data: bytes) -> GalleryContents:
    """What a gallery's file holds. Damage anywhere in it is an error."""
    checked = _FORMAT.load(data)
    if zlib.crc32(checked.contents) != checked.crc:
        raise HeatprintError("the gallery is damaged: its checksum is wrong")
    return unpack(checked.contents, GalleryContents)


def is_gallery(head: bytes) -> bool:
    """Whether a file that begins with these bytes is a gallery."""
    return _FORMAT.begins(head)


def references(contents: GalleryContents, method: AnyMethod) -> dict[str, list[Features]]:
    """The features of each person's enrolled captures."""
    return _opened(method, _packed_references(contents))


def fitted(
    method: AnyMethod, references: Mapping[str, Sequence[Features]], simulated: bool
) -> GalleryContents:
    """A new model of these people, with their templates."""
    references = {person: _distinct(own) for person, own in references.items()}
    model = Model.fit(method, list(references.values()))
    templates = {person: model.template(own) for person, own in references.items()}
    return GalleryContents(model.data, templates, _raw(references), simulated)


def extended(
    contents: GalleryContents, more: Mapping[str, Sequence[Features]], simulated: bool
) -> GalleryContents:
    """The gallery with any of these references that it lacks.

    A small gallery is refitted every time, and a large one only when it has grown by a tenth.
    """
    packed, model = _packed_references(contents), Model(contents.model)
    fitted_on = FOR_FILES.last_due_at(_count(packed))
    for person, own in more.items():
        held = packed.setdefault(person, [])
        held += [raw for raw in map(_raw, _distinct(own)) if raw not in held]
    if len(contents.templates) < FITTED_PEOPLE or FOR_FILES.is_due(fitted_on, _count(packed)):
        return fitted(model.method, _opened(model.method, packed), simulated)
    changed = _opened(model.method, {person: packed[person] for person in more})
    templates = contents.templates | {name: model.template(own) for name, own in changed.items()}
    return GalleryContents(model.data, templates, _raw(packed), simulated)


def _packed_references(contents: GalleryContents) -> dict[str, list[msgspec.Raw]]:
    return unpack(contents.references, dict[str, list[msgspec.Raw]])


def _opened(method: AnyMethod, packed: dict[str, list[msgspec.Raw]]) -> dict[str, list[Features]]:
    shape = method.features_type
    return {person: [unpack(raw, shape) for raw in own] for person, own in packed.items()}


def _raw(value: object) -> msgspec.Raw:
    return msgspec.Raw(pack(value))


def _distinct(references: Sequence[Features]) -> list[Features]:
    """A capture that is given twice must not count twice."""
    return list({pack(reference): reference for reference in references}.values())


def _count(references: Mapping[str, Sequence[Features]]) -> int:
    return sum(map(len, references.values()))
