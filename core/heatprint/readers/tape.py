"""The field kit's recording: a header, then frames that are only ever appended.

Each frame carries a checksum, so whatever reached the disk before a power cut can be read.
"""

import struct
import zlib

import msgspec
import numpy as np

from heatprint.captures import Footage
from heatprint.errors import HeatprintError
from heatprint.packing import Format
from heatprint.readers.limits import check_size, damaged

MAGIC = b"HEATTAPE"
_WORD = struct.Struct("<I")


class Header(msgspec.Struct, frozen=True):
    rows: int
    columns: int
    radiometric: bool
    mm_per_pixel: float | None
    simulated: bool


_FORMAT = Format("tape", 1, Header)


def encode_header(header: Header) -> bytes:
    body = _FORMAT.dump(header)
    return MAGIC + _WORD.pack(len(body)) + body


def encode_frame(frame: np.ndarray, seconds: float) -> bytes:
    body = struct.pack("<d", seconds) + frame.astype("<f4").tobytes()
    return body + _WORD.pack(zlib.crc32(body))


def read_tape(data: bytes) -> Footage:
    with damaged("recording"):
        start = len(MAGIC) + _WORD.size
        end = start + _WORD.unpack_from(data, len(MAGIC))[0]
        header = _FORMAT.load(data[start:end])
        shape = (header.rows, header.columns)
        layout = np.dtype([("seconds", "<f8"), ("frame", "<f4", shape), ("crc", "<u4")])
        records = np.frombuffer(data, layout, (len(data) - end) // layout.itemsize, end)
    sound = [zlib.crc32(record.tobytes()[:-4]) == record["crc"] for record in records]
    if not all(sound[: sum(sound)]):
        raise HeatprintError(f"frame {sound.index(False) + 1} of the recording is damaged")
    records = records[: sum(sound)]
    check_size(len(records), *shape)
    frames, seconds = records["frame"].copy(), records["seconds"].copy()
    return Footage(frames, header.radiometric, seconds, header.mm_per_pixel, header.simulated)
