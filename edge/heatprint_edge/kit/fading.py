"""How old a print is, and how long it has left, from how warm it is and how fast it cools.

A print's heat sinks into the surface and is carried off by the air. Nobody knows how warm the hand
was or how long it pressed, so thousands of plausible prints are made to pass through the first
sighting, and those that also follow the later ones are kept.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from heatprint.camera.hands import Hand, largest_hand
from heatprint.camera.surfaces import SURFACES, Surface
from heatprint.recognition.captures import Footage

_PRINTS = 3000
_AGES_S = np.geomspace(0.5, 1200, 160)
_FAINTEST_C = 0.1  # what is left at the end of a surface's lifetime
_USUAL_RISE_C, _USUAL_PRESS_S = 7.0, 10.0  # of the prints whose lifetimes were measured
_MODEL_ERROR = 0.06  # the share by which a real rise may differ from the law of cooling
_WINDOWS, _WINDOW_S = 6, 2.0


class Sighting(NamedTuple):
    """One measurement of a print: when, and how much warmer than the surface it was."""

    seconds: float
    rise_c: float
    noise_c: float
    surface_c: float


class AgeInterval(msgspec.Struct, frozen=True):
    """A 95% interval for the time since the hand left, `at_s` into the recording."""

    low_s: int
    high_s: int
    at_s: int


class Fading(NamedTuple):
    age: AgeInterval
    left_s: float  # four prints in five would last longer than this after the last sighting


def sighting(footage: Footage, hand: Hand, seconds: float) -> Sighting:
    return Sighting(seconds, hand.contrast, hand.noise, float(np.median(footage.frames[0])))


def age_of(footage: Footage, surface: str | None) -> AgeInterval | str:
    """The interval, or why there is none."""
    if not footage.radiometric:
        return "the file holds no temperatures"
    if surface not in SURFACES:
        return "the surface is not one whose cooling has been measured"
    if not (sightings := _sightings(footage)):
        return "the print is too faint to follow"
    fading = fit_fading(sightings, SURFACES[surface])
    return fading.age if fading else "it does not cool as a print on this surface would"


def _sightings(footage: Footage) -> list[Sighting]:
    seconds = np.zeros(len(footage.frames)) if footage.seconds is None else footage.seconds
    seconds = seconds - seconds[0]
    windows = int(np.clip(seconds[-1] // _WINDOW_S, 1, _WINDOWS))
    sightings = []
    for start_s in np.linspace(0, max(seconds[-1] - _WINDOW_S, 0), windows):
        inside = (seconds >= start_s) & (seconds <= start_s + _WINDOW_S)
        part = Footage(footage.frames[inside], True, mm_per_pixel=footage.mm_per_pixel)
        part = footage if inside.all() else part  # whose hand may have been found already
        if inside.any() and isinstance(hand := largest_hand(part), Hand) and hand.is_warm:
            sightings.append(sighting(part, hand, float(seconds[inside].mean())))
    return sightings


def fit_fading(sightings: Sequence[Sighting], surface: Surface) -> Fading | None:
    """Estimate the age and the time left, or None if hardly any plausible print fits.

    Each plausible print is given the age at which it is as warm as the first sighting, and is
    weighted by how well it predicts the others. The answers are weighted quantiles.
    """
    seconds, rises_c, noises_c, surfaces_c = np.array(sightings).T
    prints = _Prints.plausible(surface, surfaces_c[0])
    ages_s, last_ages_s = prints.ages_at(rises_c[0], _FAINTEST_C)
    expected_c = prints.rise_c(ages_s[:, None] + seconds - seconds[0])
    misfits = np.log(expected_c / rises_c) / (_MODEL_ERROR + noises_c / rises_c)
    # The sightings share their errors, so together they count as no more than two.
    weights = np.exp(-(misfits**2).mean(axis=1))
    if weights.sum() < _PRINTS / 100:
        return None

    def quantile(values: np.ndarray, share: float) -> float:
        return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))

    low_s, high_s = np.floor(quantile(ages_s, 0.025)), np.ceil(quantile(ages_s, 0.975))
    left_s = quantile(last_ages_s - ages_s, 0.2) - np.ptp(seconds)
    return Fading(AgeInterval(int(low_s), int(high_s), round(seconds[0])), max(left_s, 0.0))


class _Prints(NamedTuple):
    """The plausible prints. Each field is a column, with a row for each print."""

    first_rise_c: np.ndarray
    press_s: np.ndarray
    loss_per_s: np.ndarray

    @classmethod
    def plausible(cls, surface: Surface, surface_c: float) -> "_Prints":
        """The same ones every time, so that a rerun gives the same interval."""
        skin, share, press, air = np.random.default_rng(0).random((4, _PRINTS, 1))
        warmer_c = np.maximum(28 + 8 * skin - surface_c, 0.5)  # a palm is at 28 to 36 °C
        usual_c = (
            surface.emissivity * _USUAL_RISE_C * _share_kept(surface.lifetime_s, _USUAL_PRESS_S)
        )
        return cls(
            surface.emissivity * (0.3 + 0.6 * share) * warmer_c,  # gloves and stone take less
            2 * 15**press,  # 2 to 30 s
            np.log(usual_c / _FAINTEST_C) / surface.lifetime_s * 1.5 ** (2 * air - 1),
        )

    def rise_c(self, ages_s: np.ndarray) -> np.ndarray:
        kept = _share_kept(ages_s, self.press_s) * np.exp(-self.loss_per_s * ages_s)
        return np.asarray(self.first_rise_c * kept)

    def ages_at(self, *rises_c: float) -> list[np.ndarray]:
        """For each of these rises, the age at which each print has cooled to it."""
        curves_c = self.rise_c(_AGES_S)
        return [_AGES_S[np.abs(curves_c - rise_c).argmin(axis=1)] for rise_c in rises_c]


def _share_kept(age_s: np.ndarray | float, press_s: np.ndarray | float) -> np.ndarray:
    """The share of its first warmth that a surface keeps, while the rest sinks into it.

    This solves the heat equation for a thick solid whose face was held warm for `press_s`.
    """
    return np.asarray(2 / np.pi * np.arcsin(np.sqrt(press_s / (press_s + age_s))))
