"""A gallery: the people who are enrolled, and what a program may ask of them."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

import msgspec
import numpy as np

from heatprint.errors import BadInput, Conflict, HeatprintError, NotFound
from heatprint.methods import BEST, method_named
from heatprint.readers.sources import (
    FilePath,
    Source,
    as_capture,
    as_number,
    as_path,
    is_plate_pair,
)
from heatprint.recognition import gallery_contents as stored
from heatprint.recognition.attempt import Probe, Verdict
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.gallery_contents import GalleryContents
from heatprint.recognition.methods.base import Method
from heatprint.recognition.model import AnyMethod, Features, Model, Ranker, Template, extract
from heatprint.recognition.scores import DEFAULT_THRESHOLD, Score, search_cost
from heatprint.recognition.sensor import extract_reference
from heatprint.recognition.tuning import MAX_BYTES, Tuning
from heatprint.support.disk import check_replaceable, write_private

_CACHES = ("model", "_index")  # worked out from the contents when they are first needed


class Verification(Verdict, frozen=True):
    """The verdict on a claim. It is true only if accepted, so `if gallery.verify(...)` is safe."""

    def __bool__(self) -> bool:
        return self.accepted


class Identification(msgspec.Struct, frozen=True):
    """The result of searching a gallery for one probe, with the best candidates first.

    It is true only if the best of them reached the threshold.
    """

    outcome: Literal["candidate", "nobody", "unsuitable"]
    reason: str | None
    candidates: list[tuple[str, Score]]

    def __bool__(self) -> bool:
        return self.outcome == "candidate"


class NoUsableCapture(BadInput):
    """None of the captures that were to enroll a person shows a hand."""


class Gallery:
    """The people who are enrolled, with one method, for one kind of capture.

    `enroll`, `verify`, `identify`, `load`, `save`, `people`, `len` and `in` are promised to keep
    their form. A capture is given as a path, an array or anything else in docs/python.md.
    """

    def __init__(self, method: str | AnyMethod | None = None) -> None:
        """An empty gallery. With no method named, it takes the best for its first capture."""
        if not isinstance(method, str | Method | None):
            raise TypeError(f"a method is named by a string, not by {type(method).__name__}")
        self.method = method_named(method) if isinstance(method, str) else method
        self.simulated = False  # whether any reference was
        self._contents: GalleryContents | None = None
        self._added: dict[str, list[Features]] = {}  # references that await the next fit

    @property
    def people(self) -> list[str]:
        """Their names, in the order in which they were enrolled."""
        return list({**(self._contents.templates if self._contents else {}), **self._added})

    def __len__(self) -> int:
        return len(self.people)

    def __iter__(self) -> Iterator[str]:
        return iter(self.people)

    def __contains__(self, person: object) -> bool:
        return isinstance(person, str) and self._spelling(person) is not None

    def __repr__(self) -> str:
        return f"<Gallery: {len(self)} enrolled, method {self.method and self.method.name}>"

    def __getstate__(self) -> dict[str, object]:
        """Without the caches, and with nothing that a copy's enrollments could change here."""
        state = {name: value for name, value in vars(self).items() if name not in _CACHES}
        return state | {"_added": {person: list(own) for person, own in self._added.items()}}

    def enroll(
        self, person: str, *captures: Source | Iterable[Source], mm_per_pixel: float | None = None
    ) -> int:
        """Add captures, or a list of them, to a new or an enrolled person. Returns how many served.

        One that shows no hand, or a fake, is left out with a warning. If none is left, or one
        cannot be read, it is an error and the gallery stays as it was.
        """
        check_name(person)
        read = [as_capture(source, mm_per_pixel) for source in _flattened(captures)]
        if not read:
            raise NoUsableCapture(f"no capture of {person} was given")
        method = self.method or method_named(BEST[read[0].kind])
        found = [extract_reference(method, capture) for capture in read]
        unsuitable = "; ".join(
            f"capture {number} is unsuitable ({each.reason})"
            for number, each in enumerate(found, 1)
            if isinstance(each, Unsuitable)
        )
        if not (usable := [each for each in found if not isinstance(each, Unsuitable)]):
            raise NoUsableCapture(f"no usable capture of {person}: {unsuitable}")
        if unsuitable:
            warnings.warn(f"{person}: {unsuitable}", stacklevel=2)
        self.add_references(method, {person: usable}, any(each.simulated for each in read))
        return len(usable)

    def verify(
        self,
        person: str,
        capture: Source,
        threshold: float = DEFAULT_THRESHOLD,
        *,
        mm_per_pixel: float | None = None,
    ) -> Verification:
        """Whether the capture shows this person's hand, and does not fail the liveness check."""
        return self.verify_each([person], capture, threshold, mm_per_pixel)[0]

    def verify_each(
        self,
        people: Sequence[str],
        capture: Source,
        threshold: float = DEFAULT_THRESHOLD,
        mm_per_pixel: float | None = None,
    ) -> list[Verification]:
        """`verify` for one claim after another, with the hand found only once."""
        claims = [{person: [self.template_of(person)]} for person in people]
        probe = Probe(self.model, as_capture(capture, mm_per_pixel), checked_threshold(threshold))
        return [Verification(*msgspec.structs.astuple(probe.verdict(claim))) for claim in claims]

    def identify(
        self,
        capture: Source,
        top: int = 5,
        threshold: float = DEFAULT_THRESHOLD,
        *,
        mm_per_pixel: float | None = None,
    ) -> Identification:
        """The `top` people whom the capture may show. It makes no liveness check."""
        if not isinstance(top, int | np.integer):
            raise TypeError(f"top is a whole number, not {type(top).__name__}")
        if top < 1:
            raise BadInput(f"top must be 1 or more, not {top}")
        probe = extract(self.model.method, as_capture(capture, mm_per_pixel))
        return self.search(probe, top, checked_threshold(threshold))

    @classmethod
    def load(cls, path: FilePath) -> "Gallery":
        """Open a file that `save` or `heatprint enroll` wrote."""
        try:
            return cls.from_bytes(as_path(path).read_bytes())
        except HeatprintError as error:
            raise HeatprintError(f"{path}: {error}") from error

    def save(self, path: FilePath) -> None:
        """Write the gallery, whole or not at all, to a file that only its owner can read."""
        check_replaceable(as_path(path), "a gallery", stored.is_gallery)
        write_private(Path(path), self.to_bytes())

    @classmethod
    def from_references(
        cls,
        method: AnyMethod,
        references: Mapping[str, Sequence[Features]],
        simulated: bool = False,
    ) -> "Gallery":
        """A fitted gallery of people whose features were extracted beforehand."""
        return cls._holding(stored.fitted(method, references, simulated))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Gallery":
        return cls._holding(stored.from_bytes(data))

    @classmethod
    def _holding(cls, contents: GalleryContents) -> "Gallery":
        gallery = cls()
        gallery._contents, gallery.simulated = contents, contents.simulated
        gallery.method = gallery.model.method
        return gallery

    def to_bytes(self) -> bytes:
        return stored.to_bytes(self._up_to_date())

    def add_references(
        self, method: AnyMethod, more: Mapping[str, Sequence[Features]], simulated: bool = False
    ) -> None:
        """Enroll from features that `method` extracted. The model is fitted on its next use."""
        for person, own in more.items():
            self._added.setdefault(self._spelling(person) or person, []).extend(own)
        self.method, self.simulated = self.method or method, self.simulated or simulated
        self._forget_caches()

    def adopt(self, tuning: Tuning | FilePath) -> None:
        """Refit with what `heatprint tune` wrote, in place of the defaults or an earlier tuning."""
        tuning = tuning if isinstance(tuning, Tuning) else read_tuning(as_path(tuning))
        if (own := self.model.method.name) != tuning.method:
            raise Conflict(f"the tuning is for {tuning.method}, and the gallery uses {own}")
        if tuning.simulated and not self.simulated:
            raise Conflict("the tuning is from simulated hands, and the gallery's are real")
        self._refit(tuning.tuned_method())

    def drop_tuning(self) -> None:
        """Refit with the method's defaults."""
        if not self.model.method.is_tuned:
            raise NotFound("the gallery has no tuning")
        self._refit(method_named(self.model.method.name))

    def _refit(self, method: AnyMethod) -> None:
        self._contents = stored.fitted(method, self.references(), self.simulated)
        self.method = method
        self._forget_caches()

    def _forget_caches(self) -> None:
        for name in _CACHES:
            vars(self).pop(name, None)

    @cached_property
    def model(self) -> Model:
        return Model(self._up_to_date().model)

    @property
    def templates(self) -> dict[str, Template]:
        return self._up_to_date().templates

    def template_of(self, person: str) -> Template:
        """The template of a person, who must be enrolled."""
        check_name(person)
        if not (name := self._spelling(person)):
            raise NotFound(f"the gallery has nobody named {person!r}")
        return self.templates[name]

    def references(self) -> dict[str, list[Features]]:
        return stored.references(self._up_to_date(), self.model.method)

    @property
    def needed_score(self) -> float:
        """What a search of everyone must reach to be as sure as a single claim."""
        return DEFAULT_THRESHOLD + search_cost(len(self))

    def rank(self, probe: Features, top: int = 5) -> list[tuple[str, Score]]:
        people, ranker = self._index
        return [(people[index], score) for index, score in ranker(probe, top)]

    def search(
        self, probe: Features | Unsuitable, top: int = 5, threshold: float = DEFAULT_THRESHOLD
    ) -> Identification:
        if isinstance(probe, Unsuitable):
            return Identification("unsuitable", probe.reason, [])
        candidates = self.rank(probe, top)
        if candidates[0][1].points >= threshold + search_cost(len(self.templates)):
            return Identification("candidate", None, candidates)
        return Identification("nobody", "no_match", candidates)

    @cached_property
    def _index(self) -> tuple[list[str], Ranker]:
        """Opening every template takes longer than a search, so it is done once."""
        return list(self.templates), self.model.ranker(list(self.templates.values()))

    def _spelling(self, person: str) -> str | None:
        """The name as it was enrolled, or None if it was not.

        Both Unicode forms are tried, because a Mac spells an accent one way in a folder's name,
        and another when it is typed.
        """
        fitted = self._contents.templates if self._contents else {}
        spellings = person, normalize("NFC", person), normalize("NFD", person)
        return next((name for name in spellings if name in fitted or name in self._added), None)

    def _up_to_date(self) -> GalleryContents:
        """The contents, with what was added. Fitting waits until now, to be done once for many."""
        if self.method and self._added:
            self._contents = (
                stored.extended(self._contents, self._added, self.simulated)
                if self._contents
                else stored.fitted(self.method, self._added, self.simulated)
            )
            self._added = {}
        if not self._contents:
            raise Conflict("the gallery is empty: enroll somebody first")
        return self._contents


def read_tuning(file: Path) -> Tuning:
    """The file that `heatprint tune` wrote. Any other is an error that names it."""
    try:
        with file.open("rb") as opened:
            return Tuning.from_bytes(opened.read(MAX_BYTES))
    except HeatprintError as error:
        raise HeatprintError(f"{file}: {error}") from error


def check_name(person: str) -> None:
    """Refuse what cannot be a person's name."""
    if not isinstance(person, str):
        raise TypeError(f"a person is named by a string, not by {type(person).__name__}")
    if not person or re.search(r"[\x00-\x1f\ud800-\udfff]", person):
        raise BadInput(f"a person's name must be printable UTF-8, and {person!r} is not")


def checked_threshold(threshold: float) -> float:
    """The threshold, unless it is no number of points."""
    if not 0 <= as_number(threshold) < math.inf:
        raise BadInput(f"a threshold is a number of points from 0 up, not {threshold}")
    return float(threshold)


def _flattened(captures: Iterable[Any]) -> Iterator[Source]:
    """Each capture, whether it was given by itself or in a list. An array may hold paths."""
    for given in captures:
        is_numbers = isinstance(given, np.ndarray) and not (given.ndim and given.dtype.kind in "OU")
        whole = isinstance(given, str | bytes | Mapping) or is_numbers or is_plate_pair(given)
        yield from given if isinstance(given, Iterable) and not whole else [given]
