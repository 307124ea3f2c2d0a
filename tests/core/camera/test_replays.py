"""Knowing a film again, however it is disguised, and never an owner's next visit."""

import numpy as np
import pytest

from heatprint.camera.movement import open_hand
from heatprint.camera.replays import REMEMBERED_POSES, SeenPoses, pose_of
from heatprint.simulation.camera import live
from heatprint.simulation.hands import Person
from tests.edge.camera_doorway import DISGUISES, arrival, disguised


def visit(seed):
    rng = np.random.default_rng(seed)
    return live(Person.random(7), arrival(rng), rng).frames


def pose(frames):
    return pose_of(np.ascontiguousarray(frames[0]), open_hand(frames[0]))


@pytest.fixture(scope="module")
def seen():
    """One visit, after a full memory of others."""
    first = pose(visit(0))
    others = np.random.default_rng(0).integers(0, 255, (REMEMBERED_POSES, len(first)), np.uint8)
    seen = SeenPoses(others)
    seen.add(first)
    assert len(seen.poses) == REMEMBERED_POSES
    return seen


@pytest.mark.parametrize("ways", [*zip(DISGUISES), DISGUISES], ids=" ".join)
def test_a_disguised_film_is_known(seen, ways):
    rng = np.random.default_rng(1)
    frames = disguised(visit(0), rng, ways)
    assert seen.knows(pose(frames + rng.normal(0, 0.05, frames.shape).astype("f4")))


def test_the_same_persons_next_visits_are_new(seen):
    assert not any(seen.knows(pose(visit(seed))) for seed in range(1, 5))
