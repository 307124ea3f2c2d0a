"""The plate's and the camera's methods as scikit-learn classifiers."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from heatprint.gallery import Gallery, Identification, NoUsableCapture
from heatprint.methods import BEST, METHODS_FOR
from heatprint.readers.sources import Source
from heatprint.recognition.captures import Kind


class _HandClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`fit` enrolls and `predict` identifies. X is a sequence of whatever a `Gallery` takes."""

    kind: ClassVar[Kind]
    method: str
    threshold: float | None
    mm_per_pixel: float | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Enroll each capture as its label. `gallery_` numbers the people as in `classes_`."""
        if self.method not in METHODS_FOR[self.kind]:
            known = ", ".join(METHODS_FOR[self.kind])
            raise ValueError(f"the {self.kind}'s methods are {known}, not {self.method!r}")
        captures, labels = _captures(X), column_or_1d(y, warn=True)
        check_consistent_length(captures, labels)
        if not captures:
            raise ValueError("fit needs at least one capture")
        self.classes_ = unique_labels(labels)
        self.nobody_ = _unused_label(self.classes_)
        self.gallery_ = Gallery(self.method)
        for place, label in enumerate(self.classes_):
            own = [captures[index] for index in np.flatnonzero(labels == label)]
            try:
                self.gallery_.enroll(str(place), own, mm_per_pixel=self.mm_per_pixel)
            except NoUsableCapture:
                warnings.warn(f"no capture of {label} shows a hand", stacklevel=2)
        self.model_ = self.gallery_.model  # fitted now, so that too few people is an error here
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The best candidate for each capture, or `nobody_`.

        That label stands for a capture with no hand and, if there is a threshold, for a search
        that did not reach it.
        """
        searches = self._searches(X, top=1)
        named = {"candidate"} if self.threshold is not None else {"candidate", "nobody"}
        places = [int(one.candidates[0][0]) if one.outcome in named else -1 for one in searches]
        return np.asarray(np.append(self.classes_, self.nobody_)[places])

    def decision_function(self, X: Any) -> np.ndarray:
        """Each capture's score for each of `classes_`, which is 0 where it shows no hand.

        For two classes it is the second's score less the first's, as scikit-learn expects.
        """
        searches = self._searches(X, top=None)
        points = np.zeros((len(searches), len(self.classes_)))
        for row, search in zip(points, searches, strict=True):
            for place, score in search.candidates:
                row[int(place)] = score.points
        return points[:, 1] - points[:, 0] if len(self.classes_) == 2 else points

    def _searches(self, X: Any, top: int | None) -> list[Identification]:
        check_is_fitted(self)
        options = {} if self.threshold is None else {"threshold": self.threshold}
        top, scale = top or len(self.classes_), self.mm_per_pixel
        return [self.gallery_.identify(x, top, mm_per_pixel=scale, **options) for x in _captures(X)]


class PlateClassifier(_HandClassifier):
    """Names the owner of a plate recording, with any of the plate's methods."""

    kind = "plate"

    def __init__(self, method: str = BEST["plate"], threshold: float | None = None) -> None:
        self.method, self.threshold = method, threshold


class CameraClassifier(_HandClassifier):
    """Names the owner of a hand or a print in a thermal image, with any of the camera's methods."""

    kind = "camera"

    def __init__(
        self,
        method: str = BEST["camera"],
        threshold: float | None = None,
        mm_per_pixel: float | None = None,
    ) -> None:
        self.method, self.threshold, self.mm_per_pixel = method, threshold, mm_per_pixel


def _captures(X: Any) -> list[Source]:
    if isinstance(X, str | Mapping) or not np.iterable(X):
        raise TypeError(f"X is a sequence of captures, not one {type(X).__name__}")
    return list(X)


def _unused_label(classes: np.ndarray) -> Any:
    """A label of the classes' own type that is nobody's: usually "" or -1."""
    if not isinstance(classes[0], str):
        return min(int(classes[0]), 0) - 1
    return min({"?" * length for length in range(len(classes) + 1)} - set(classes))
