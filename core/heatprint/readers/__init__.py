"""One reader for every command. A file is known by its content, never by its name."""

from pathlib import Path

import msgspec

from heatprint.captures import Capture, Footage
from heatprint.errors import HeatprintError
from heatprint.readers.limits import MAX_FILE_BYTES


def read_capture(
    path: Path | str, mm_per_pixel: float | None = None, kelvin_per_count: float | None = None
) -> Capture:
    """Raises a HeatprintError that names the cause. Naming the file is left to the caller."""
    data = _read_bytes(Path(path))
    if data.startswith(b"PK"):
        from heatprint.readers.recordings import read_arrays

        capture = read_arrays(data)
    else:
        from heatprint.readers.pictures import read_picture

        capture = read_picture(data)
    if isinstance(capture, Footage) and mm_per_pixel is not None:
        return msgspec.structs.replace(capture, mm_per_pixel=mm_per_pixel)
    return capture


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise HeatprintError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
        if not path.is_file():
            raise HeatprintError("a folder or a device, not a file")
        data = path.read_bytes()
    except OSError as error:
        raise HeatprintError(f"cannot be read: {error.strerror}") from error
    if not data:
        raise HeatprintError("the file is empty")
    return data
