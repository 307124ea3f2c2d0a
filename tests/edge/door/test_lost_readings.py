"""The plate's watch, when readings go missing for a moment."""

import numpy as np
import pytest

from heatprint.plate.order import sentinels_c
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import hand
from tests.edge.doorway import PAPER_PLATE, Doorway, UnwiredPlate


@pytest.mark.parametrize("after_s", [2.0, 10.0])
def test_a_request_that_lost_its_sentinels_hides_neither_a_touch_nor_a_lift(after_s):
    plate = UnwiredPlate(PAPER_PLATE, seed=0)
    door = Doorway(plate, plate)
    touch = hand(Person.random(1), Visit.random(np.random.default_rng(0)))
    door.capture(touch)
    door.wait(after_s)
    request = door.calibration.apply(plate.read(door.watch.wanted()))
    sentinels_c(request)[:] = np.nan
    door.watch.step(request)
    door.wait(1.0)
    plate.touch(touch)
    assert door.wait(4.0)
    plate.lift()
    assert door.wait(3.0)[-1].lifted
