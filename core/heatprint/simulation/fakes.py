"""Things that an attacker lays on the plate. A replica has the victim's exact shape and contact."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from heatprint.plate.geometry import CENTRE_MM, POSITIONS_MM, SENSORS
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import Thing, hand

Fake = Callable[[Person, Visit, np.random.Generator], Thing]


def _replica(
    person: Person,
    visit: Visit,
    rng: np.random.Generator,
    capacity: float,
    recovery_s: float,
    warmed: bool = True,
) -> Thing:
    celsius = np.full(SENSORS, rng.uniform(30, 37) if warmed else visit.room_c)
    return replace(hand(person, visit), celsius=celsius, capacity=capacity, recovery_s=recovery_s)


def _flat(_: Person, visit: Visit, rng: np.random.Generator) -> Thing:
    """A hot-water bottle, about as large as a hand."""
    reach = np.abs(POSITIONS_MM - CENTRE_MM - visit.shift_mm) / rng.uniform([35, 70], [55, 100])
    contact = ((reach**4).sum(axis=1) < 1).astype(float)
    return Thing(contact, np.full(SENSORS, rng.uniform(30, 40)), visit.room_c, 7.0, 2.0)


# Skin is (5, 5). Rubber gives up its heat about half as readily, water a little more so, and metal
# hardly cools at all.
FAKES: dict[str, Fake] = {
    "room": partial(_replica, capacity=2.5, recovery_s=8.0, warmed=False),
    "silicone": partial(_replica, capacity=2.5, recovery_s=8.0),
    "metal": partial(_replica, capacity=40.0, recovery_s=0.5),
    "water-glove": partial(_replica, capacity=7.0, recovery_s=2.0),
    "flat": _flat,
}
