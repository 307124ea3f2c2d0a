import csv
import io
import struct
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image

from heatprint.errors import HeatprintError
from heatprint.readers import flir, kit_recording, read_capture
from heatprint.readers.palettes import palettes
from heatprint.readers.recordings import save_capture
from heatprint.recognition.captures import CueRecord, Footage, Recording

RNG = np.random.default_rng(0)
PLATE = RNG.normal(25, 1, (2, 44, 23))


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "file").write_bytes(data)
        return read_capture(tmp_path / "file", **options)

    return read


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def picture(pixels, kind="PNG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def scene():
    """A warm disc on a gently sloping ground, as levels."""
    y, x = np.mgrid[:240, :320]
    disc = cv2.GaussianBlur(1.0 * (np.hypot(x - 150, y - 130) < 60), (0, 0), 5)
    return (20 + x / 10 + 190 * disc).astype(np.uint8)


def correlation(footage, truth):
    return np.corrcoef(footage.frames.ravel(), truth.ravel())[0, 1]


def test_real_files_match_their_manifest(samples):
    with (samples / "files/manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    rows = [row for row in rows if not row["file"].endswith((".tjsn", ".gz"))]
    assert len(rows) >= 13
    for row in rows:
        name = row["file"]
        step = 0.04 if name.endswith(".tiff") else None
        footage = read_capture(samples / "files" / name, kelvin_per_count=step)
        shape = [int(size) for size in row["shape_rows_x_cols"].split()[0].split("x")]
        assert list(footage.frames.shape) == [1, *shape][-3:], name
        assert footage.radiometric == (not name.endswith((".png", ".bmp"))), name
        if footage.radiometric:
            first = footage.frames[0]
            expected = [float(row[key]) for key in ("min_c", "max_c", "mean_c")]
            assert [first.min(), first.max(), first.mean()] == pytest.approx(expected, abs=0.002)


def test_a_real_sequence_has_its_later_frames_and_their_times(samples):
    footage = read_capture(samples / "files/flir_hummingbird.seq")
    assert footage.frames[1].mean() == pytest.approx(22.303, abs=0.002)
    assert footage.seconds == pytest.approx([0, 3.967], abs=0.001)


def test_a_video_too_long_to_hold_gives_evenly_spaced_frames(samples, monkeypatch):
    whole = read_capture(samples / "files/flir_hand.csq")
    monkeypatch.setattr(flir, "MAX_PIXELS", whole.frames[:3].size)
    thinned = read_capture(samples / "files/flir_hand.csq")
    assert np.array_equal(thinned.frames, whole.frames[::3])
    assert np.array_equal(thinned.seconds, whole.seconds[::3])


@pytest.mark.parametrize("kept", [0.001, 0.3, 0.7, 0.97])
@pytest.mark.parametrize(
    "name",
    [
        "flir_ax8.jpg",
        "flir_t420.fff",
        "flir_hummingbird.seq",
        "flir_hand.csq",
        "flirpy_radiometric16.tiff",
        "optris_pi450.csv",
        "unit_typical.bmp",
    ],
)
def test_a_cut_real_file_is_refused_or_loses_nothing(samples, read, name, kept):
    data = (samples / "files" / name).read_bytes()
    try:
        frames = read(data[: int(kept * len(data))]).frames
    except HeatprintError as error:
        assert "\n" not in str(error)
    else:
        assert np.array_equal(frames, read(data).frames)


@pytest.mark.parametrize("name", ["flir_sc660_bird.jpg", "flir_one.jpg", "flir_ax8.jpg"])
def test_a_real_screenshot_orders_warmth_as_its_counts_do(samples, read, name):
    path = samples / "files" / name
    shot = read(picture(np.asarray(Image.open(path))))
    truth = cv2.resize(read_capture(path).frames[0], shot.frames.shape[:0:-1])
    middle = np.s_[90:-90, 110:-70]  # clear of the translucent panels
    assert not shot.radiometric
    assert np.corrcoef(shot.frames[0][middle].ravel(), truth[middle].ravel())[0, 1] > 0.9


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize(
    "name",
    [
        *("gray", "gray_r", "jet", "rainbow", "turbo", "inferno", "copper", "iron", "rainbow-hc"),
        *("arctic", "lava", "red-hot", "bwr", "coolwarm", "Spectral_r"),
    ],
)
def test_pictures_in_any_palette_lose_their_overlays(read, name, kind):
    palette = colormaps[name](np.arange(256), bytes=True) if name in colormaps else palettes()[name]
    rgb = palette[scene(), :3].copy()
    ink = (0, 0, 0) if name == "gray_r" else (255, 255, 255)
    cv2.putText(rgb, "Max 34.5 C", (8, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink)
    cv2.drawMarker(rgb, (150, 130), (128, 128, 128) if "rainbow" in name else (0, 160, 0))
    footage = read(picture(rgb, kind, quality=92))
    assert not footage.radiometric
    assert correlation(footage, scene()) > 0.98


def test_a_grey_picture_that_is_inverted_says_so(read):
    white_hot, black_hot = read(picture(scene())), read(picture(255 - scene()))
    assert np.array_equal(white_hot.frames, black_hot.frames)
    assert white_hot.warnings == ()
    assert "taken as black-hot" in black_hot.warnings[0]


def test_a_colour_photograph_is_refused(read):
    patches = cv2.resize(RNG.integers(0, 256, (12, 16, 3), np.uint8), (320, 240))
    with pytest.raises(HeatprintError, match="no thermal palette"):
        read(picture(patches))


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_counts_are_relative_until_their_step_is_given(read, kind):
    counts = 29_000 + 5 * scene().astype(np.uint16)
    assert not read(picture(counts, kind)).radiometric
    footage = read(picture(counts, kind), kelvin_per_count=0.01, mm_per_pixel=2.0)
    assert (footage.radiometric, footage.mm_per_pixel) == (True, 2.0)
    assert footage.frames[0] == pytest.approx(counts / 100 - 273.15, abs=1e-4)


def test_a_tiff_may_hold_a_sequence(read):
    pages = RNG.integers(0, 65_536, (3, 8, 9), np.uint16)
    rest = [Image.fromarray(page) for page in pages[1:]]
    assert (
        read(picture(pages[0], "TIFF", save_all=True, append_images=rest)).frames == pages
    ).all()


def test_recordings_and_footage_come_back_as_saved(tmp_path):
    celsius = np.where(PLATE > 26, np.nan, PLATE)
    save_capture(tmp_path / "plate", Recording(celsius, celsius - 20))
    assert np.array_equal(read_capture(tmp_path / "plate").celsius, celsius, equal_nan=True)
    footage = Footage(
        PLATE.astype(np.float32),
        True,
        np.array([0.0, 0.1]),
        2.5,
        simulated=True,
        cues=CueRecord((0.5, -0.1), True),
    )
    save_capture(tmp_path / "camera", footage)
    back = read_capture(tmp_path / "camera")
    assert (back.frames == footage.frames).all() and (back.seconds == footage.seconds).all()
    assert (back.radiometric, back.mm_per_pixel, back.simulated) == (True, 2.5, True)
    assert back.cues == footage.cues


def test_a_kit_recording_cut_by_a_power_failure_keeps_its_whole_frames(read):
    header = kit_recording.encode_header(kit_recording.Header(44, 23, True, None, False))
    frames = [kit_recording.encode_frame(PLATE[0] + second, second) for second in range(3)]
    for tail in (frames[2][:-1], bytes(2 * len(frames[2]))):
        assert read(header + frames[0] + frames[1] + tail).seconds.tolist() == [0, 1]
    with pytest.raises(HeatprintError, match="no frame that is whole"):
        read(header + frames[0][:-1])


def test_four_damaged_bytes_anywhere_in_a_kit_recording_cost_only_the_frames_they_touch(read):
    header = kit_recording.encode_header(kit_recording.Header(4, 4, True, 2.0, True))
    frames = [kit_recording.encode_frame(np.full((4, 4), k), k) for k in range(3)]
    data, size = header + b"".join(frames), len(frames[0])
    for at in (*range(0, 80, 2), *range(4096, 4176, 4), *range(len(header) - 4, len(data) - 4, 3)):
        spoilt = data[:at] + bytes(byte ^ 0xFF for byte in data[at : at + 4]) + data[at + 4 :]
        kept = sorted({0, 1, 2} - {(k - len(header)) // size for k in (at, at + 3)})
        footage = read(spoilt)
        assert footage.seconds.tolist() == footage.frames[:, 0, 0].tolist() == kept
        assert (footage.mm_per_pixel, footage.simulated) == (2.0, True)
        assert kit_recording.count_damaged_frames(spoilt) == 3 - len(kept)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


TIMES = 4.5 * np.arange(2)[:, None, None] + 0.004 * np.arange(1012).reshape(44, 23)


def test_an_array_is_read_as_a_grid_of_the_same_numbers_is(read):
    celsius = RNG.uniform(20, 35, (2, 60, 80)).astype("f4")
    footage = read(npy(np.asfortranarray(celsius[0])))
    assert footage.radiometric and np.array_equal(footage.frames, celsius[:1])
    counts = npy(((celsius + 273.15) * 100).astype(">u2"))
    assert not read(counts).radiometric
    assert read(counts, kelvin_per_count=0.01).frames == pytest.approx(celsius, abs=0.011)


def test_a_long_wait_between_two_scans_is_no_wrong_unit(read):
    seconds = TIMES + np.array([0, 600])[:, None, None]
    assert np.array_equal(read(npz(celsius=PLATE, seconds=seconds)).seconds, seconds)


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "text")
    return file.getvalue()


def huge_bmp(side):
    data = picture(np.zeros((4, 4), np.uint8), "BMP")
    return data[:18] + struct.pack("<II", side, side) + data[26:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "a PDF"),
        (b"name,age\nAda,36\n", "no grid"),
        (RNG.bytes(5000), "not a thermal image"),
        (zipped("word/document.xml"), "neither"),
        (zipped("xl/workbook.xml"), "damaged or cut workbook"),
        (picture(scene())[:900], "damaged or cut image"),
        (huge_bmp(9000), "too large"),
        (huge_bmp(90_000), "too large"),
        (npz(celsius=PLATE), "needs the arrays"),
        (npz(celsius=PLATE, seconds=PLATE)[:-40], "damaged or cut"),
        (npz(celsius=PLATE, seconds=PLATE, version=2), "format 2 is not known"),
        (npz(celsius=PLATE.mT, seconds=PLATE.mT), r"\(scans, 44, 23\)"),
        (npz(celsius=PLATE.astype(object), seconds=PLATE), "Object arrays"),
        (npz(celsius=PLATE * np.inf, seconds=PLATE), "finite"),
        (npz(celsius=PLATE + 273.15, seconds=TIMES), "is it in kelvin"),
        (npz(celsius=PLATE * 1.8 + 32, seconds=TIMES), "is it in Fahrenheit"),
        (npz(celsius=PLATE, seconds=TIMES * 1000), "is it in milliseconds"),
        (npz(celsius=PLATE, seconds=TIMES // 4.5 * 250), "is it in milliseconds"),
        (npz(celsius=PLATE, seconds=(TIMES + 1.8e9).astype("f4")), "dates that float32 rounds"),
        (npz(celsius=PLATE, seconds=TIMES + 1.8e12), "from the start of the recording"),
        (npy(PLATE), "need their times"),
        (npy(np.zeros((60, 80, 3))), r"not float64 as \(60, 80, 3\)"),
        (npy(np.zeros((60, 80), object)), "Object arrays"),
        (npy(np.full((60, 80), np.nan)), "not numbers"),
        (picture(np.full((60, 80), 1e37, "f4"), "TIFF"), "not numbers within"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_the_cause(read, data, cause):
    with pytest.raises(HeatprintError, match=cause):
        read(data)


def test_scans_are_taken_in_the_order_of_their_times(read):
    recording = read(npz(celsius=PLATE[::-1], seconds=TIMES[::-1]))
    assert np.array_equal([recording.celsius, recording.seconds], [PLATE, TIMES])


SOUND = [picture(scene()[::8, ::8], kind) for kind in ("PNG", "TIFF", "JPEG")] + [
    npz(frames=PLATE[:, :4, :4], radiometric=True),
    kit_recording.encode_header(kit_recording.Header(4, 4, True, None, False))
    + kit_recording.encode_frame(np.eye(4), 0),
    b"Unit: C\n" + b"20.5,21.5,22.5,23.5\n" * 5,
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SOUND), st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_damage_is_read_or_refused_but_never_a_crash(read, data, at, junk):
    try:
        footage = read(data[:at] + junk + data[at + len(junk) :])
    except HeatprintError:
        return
    assert np.isfinite(footage.frames).all()
