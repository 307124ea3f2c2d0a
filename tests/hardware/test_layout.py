import numpy as np

from hardware.circuits import layout
from heatprint.plate.geometry import PEGS_MM, POSITIONS_MM


def test_the_drawing_and_positions_follow_the_softwares_geometry(pytestconfig):
    generated = pytestconfig.rootpath / "hardware" / "generated"
    stale = "run `make -C hardware circuits`"
    assert (generated / "positions.csv").read_text() == layout.positions(), stale
    assert (generated / "plate.svg").read_text() == layout.drawing(), stale


def test_every_peg_clears_the_sensors():
    peg_radius_mm, half_sensor_mm = 1.5, 0.6
    gaps_mm = np.linalg.norm(PEGS_MM[:, None] - POSITIONS_MM, axis=2)
    assert gaps_mm.min() > peg_radius_mm + half_sensor_mm
