import numpy as np
from PIL import Image

from heatprint.readers.recordings import save_capture
from heatprint.simulation import camera, plate
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.pulse import PulseSettings
from tests.support import heatprint, json_lines


def test_each_file_gets_a_line_and_a_row_of_stages(tmp_path):
    rng, person = np.random.default_rng(1), Person.random(1)
    thing, settings = (
        plate.hand(person, Visit.random(rng)),
        plate.PlateSettings(pulse=PulseSettings()),
    )
    recording = plate.record(thing, rng, scans=3, settings=settings)
    save_capture(tmp_path / "plate.npz", recording)
    footage = camera.live(person, Visit.random(rng, pegged=False), rng)
    save_capture(tmp_path / "hand.npz", footage)
    Image.new("L", (80, 60)).save(tmp_path / "blank$_$.png")
    files = ["plate.npz", "absent", "./hand.npz", "blank$_$.png"]

    result = heatprint("inspect", "--json", "--plot", "stages.png", *files, cwd=tmp_path)

    on_plate, absent, hand, blank = lines = json_lines(result.stdout)
    assert (result.returncode, [line["file"] for line in lines]) == (2, files)
    assert [on_plate[key] for key in ("frames", "rows", "columns", "hands")] == [3, 44, 23, 1]
    assert on_plate["pulse"]["samples"] == len(recording.pulse) and "pulse" not in hand
    assert on_plate["pulse"]["log_ratio"] > 5
    assert absent == {"file": "absent", "error": "cannot be read: No such file or directory"}
    assert (hand["hands"], hand["max_c"]) == (1, round(float(footage.frames[0].max()), 4))
    assert (blank["hands"], blank["mean_c"]) == (0, None)
    with Image.open(tmp_path / "stages.png") as plot:
        assert plot.format == "PNG" and plot.width > plot.height > 800
    assert "0 hands (no_hand)" in heatprint("inspect", files[-1], cwd=tmp_path).stdout
