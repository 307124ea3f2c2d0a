"""Each maker's format, built here from its published layout, and the real files that we have."""

import io
import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from heatprint.cli.inspect import inspect
from heatprint.errors import HeatprintError
from heatprint.readers import read_capture

_Y, _X = np.mgrid[:60, :80]
CELSIUS = 22 + _Y / 30 + 11 * cv2.GaussianBlur(1.0 * (np.hypot(_X - 35, _Y - 30) < 15), (0, 0), 2)
KELVIN = CELSIUS + 273.15


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "file").write_bytes(data)
        return read_capture(tmp_path / "file", **options)

    return read


def words(values, order="<"):
    return values.round().astype(f"{order}u2").tobytes()


def picture(kind="JPEG", zoom=1, **options):
    grey = np.kron(15 * (CELSIUS - 20), np.ones((zoom, zoom))).astype(np.uint8)
    Image.fromarray(grey).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def jpeg_with(zoom=1, **segments):
    parts = [
        struct.pack(">BBH", 0xFF, 0xE0 + int(name[3:]), len(part) + 2) + part
        for name, body in segments.items()
        for part in (body[at : at + 5000] for at in range(0, len(body), 5000))
    ]
    return b"\xff\xd8" + b"".join(parts) + picture(zoom=zoom)[2:]


def infiray_jpeg(width=80, height=60, counts=64 * KELVIN):
    descriptor = struct.pack("<QHHHBx", 9600, 2, width, height, 16)
    header = b"\0\2\0\1IJPEG".ljust(32, b"\0") + 2 * descriptor + bytes(16)
    return jpeg_with(app2=header, app3=b"\x10\x80" * 4800 + words(counts) + bytes(9600))


def irg(magic, per_kelvin, flag=0, length=128, sides=(60, 80)):
    header = magic + struct.pack("<HIHHB", length, 4800, *sides, flag)
    return header.ljust(length, b"\0") + bytes(4800) + words(per_kelvin * KELVIN) + picture()


def bmt(padding=b"\n", kind="JPEG"):
    xml = (
        b'\n<group name="BmtMetaData"><item name="Serial" type="string" size="7"/><group name="I">'
        b'<item name="Ir" type="cvMat" size="9624"/></group><item name="E" type="float" size="4"/>'
        b"</group>"
    )
    outline = b'<ToFo version="1"><xml size="%d"/><data endianness="little"/></ToFo>' % len(xml)
    matrix = struct.pack("<6i", 2, 60, 80, 2, 1, 2) + words((CELSIUS + 101) * 65535 / 1102)
    return picture(kind) + outline + xml + padding + b"1234567" + matrix + bytes(4)


def hikmicro():
    header = struct.pack("<4s8xIII20x", b"HDRI", 80, 60, 9600 + 1024)
    return picture() + header + words(100 * CELSIUS) + b"HDRI by chance".ljust(1024, b"?")


IN_DEGREES = {
    "infiray": infiray_jpeg(),
    "infiray, height misstated": infiray_jpeg(height=120),
    "infiray, turned": infiray_jpeg(60, 80),
    "c200": irg(b"\xca\xac", 16),
    "autel": irg(b"\xca\xac", 10, flag=1),
    "topdon": irg(b"\xba\xab", 10, length=256, sides=(80, 60)),
    "p200": irg(b"\x04\xa0", 10),
    "testo": bmt(),
    "testo, padded": bmt(b"\n\0", "BMP"),
}
IN_COUNTS = {
    "hikmicro": hikmicro(),
    "dji": jpeg_with(app3=words(100 * CELSIUS), app4=bytes(256)),
    "dji, enlarged": jpeg_with(zoom=2, app3=words(100 * CELSIUS)),
    "dji xt s": jpeg_with(app4=words(100 * CELSIUS, ">"))[:-2],
}


@pytest.mark.parametrize("name", IN_DEGREES)
def test_formats_that_give_degrees(read, name):
    footage = read(IN_DEGREES[name])
    assert (footage.radiometric, footage.warnings) == (True, ())
    assert footage.frames == pytest.approx(CELSIUS[None], abs=0.051)


@pytest.mark.parametrize("name", IN_COUNTS)
def test_formats_that_give_counts(read, name):
    footage = read(IN_COUNTS[name])
    assert not footage.radiometric and "counts were used" in footage.warnings[0]
    assert footage.frames == pytest.approx(100 * CELSIUS[None], abs=0.51)


@pytest.mark.parametrize("data", [irg(b"\xca\xac", 10), irg(b"\xb0\x0b", 16)], ids=range(2))
def test_an_irg_of_an_unknown_model_says_which_step_was_taken(read, data):
    footage = read(data)
    assert footage.frames == pytest.approx(CELSIUS[None], abs=0.051)
    assert "step of this IRG file's counts is taken as" in footage.warnings[0]


def exif(make):
    tags = Image.Exif()
    tags[0x10F] = make
    return tags


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (infiray_jpeg(counts=0 * KELVIN), "InfiRay measurements cannot be read"),
        (bmt()[:-500], "Testo measurements cannot be read"),
        (hikmicro()[:-2000], "HIKMICRO measurements cannot be read"),
        (jpeg_with(app5=bytes(9000)), "unknown layout"),
        *((picture(kind) + bytes(9000), "unknown layout") for kind in ("JPEG", "PNG", "BMP")),
        (picture(exif=exif("FLIR Systems AB")), "an editor removed them"),
    ],
    ids=range(8),
)
def test_a_camera_file_that_gives_only_its_picture_says_so(read, data, why):
    [warning] = read(data).warnings
    assert "only the picture was used" in warning and why in warning


def test_a_jpeg_may_lack_its_end_marker_but_none_of_its_picture(read):
    whole = picture(zoom=3)
    assert read(whole).warnings == ()
    assert np.array_equal(read(whole[:-2]).frames, read(whole).frames)
    with pytest.raises(HeatprintError, match="damaged or cut image"):
        read(whole[:-60])


def test_a_floating_point_tiff_is_celsius_unless_something_says_otherwise(read):
    def tiff(values, **options):
        Image.fromarray(values.astype("f4")).save(file := io.BytesIO(), "TIFF", **options)
        return file.getvalue()

    assert "taken as Celsius" in read(tiff(CELSIUS)).warnings[0]
    assert not read(tiff(CELSIUS / 40)).radiometric
    for footage in (
        read(tiff(CELSIUS), unit="C"),
        read(tiff(KELVIN), kelvin_per_count=1),
        read(tiff(CELSIUS * 1.8 + 32, description="unit=F")),
    ):
        assert footage.warnings == ()
        assert footage.frames == pytest.approx(CELSIUS[None], abs=1e-3)


@pytest.mark.parametrize("name", ["infiray", "c200", "testo", "hikmicro", "dji"])
def test_cuts_never_change_a_pixel_silently_and_damage_never_crashes(read, name):
    data, rng = (IN_DEGREES | IN_COUNTS)[name], np.random.default_rng(0)
    whole = read(data).frames
    for length in rng.integers(1, len(data), 12):
        with suppress(HeatprintError):
            footage = read(data[:length])
            assert np.array_equal(footage.frames, whole) or footage.warnings
    headers = [0, *(data.find(mark) for mark in (b"<ToFo", b"HDRI", b"1234567") if mark in data)]
    for at in rng.choice(headers, 30) + rng.integers(0, 90, 30):
        with suppress(HeatprintError):
            assert np.isfinite(read(data[:at] + rng.bytes(2) + data[at + 2 :]).frames).all()


@pytest.mark.parametrize(
    ("name", "summary", "warning"),
    [
        ("infiray_c200.irg", "192 x 256, 25.85 to 49.23 °C (mean 37.87)", ""),
        ("infiray_p2pro.jpg", "256 x 192, 23.93 to 31.01 °C (mean 25.23)", ""),
        ("hikmicro_hdri.jpg", "256 x 192, no temperatures", "counts were used"),
        ("jpeg_no_end_marker.jpg", "256 x 192, no temperatures, 1 hand", ""),
        ("celsius_float.tif", "128 x 96, 23.92 to 31.01 °C (mean 25.23)", "--unit"),
        ("arctic_palette.png", "640 x 480, no temperatures", ""),
        ("flir_reflected_298.jpg", "-13.67 to -11.59 °C", "reflected temperature to 298 °C"),
        ("frame_per_line.log", "40 frames of 24 x 24, 14.47 to 25.51 °C", "whole frame"),
    ],
)
def test_inspect_on_other_peoples_files(samples, name, summary, warning):
    result = CliRunner().invoke(inspect, [str(samples / "reported" / name)])
    assert summary in result.stdout
    assert warning in result.stderr and bool(result.stderr) == bool(warning)
