"""The kit's gallery: one from `heatprint enroll`, or one signed by a host that is trusted here."""

import hashlib
import re
from datetime import datetime
from pathlib import Path

import click
import msgspec

from heatprint.disk import write_private
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.packing import Format
from heatprint.signed_gallery import is_signed, open_signed

_TRUSTED = Format("list of trusted hosts", 1, list[str])


class Provenance(msgspec.Struct, frozen=True):
    sha256: str
    method: str
    people: int
    host_key: str | None  # None for a gallery that nobody signed
    exported_utc: datetime | None
    simulated: bool = False


def open_gallery(path: Path) -> tuple[Gallery, Provenance]:
    data = path.read_bytes()
    export = open_signed(data, trusted_keys()) if is_signed(data) else None
    gallery = Gallery.from_bytes(export.gallery if export else data)
    method = gallery.model.method
    if method.kind != "camera":
        raise HeatprintError(f"{path} is a gallery of plate recordings; the kit needs a camera's")
    key, utc = (export.host_key, export.exported_utc) if export else (None, None)
    sha256 = hashlib.sha256(data).hexdigest()
    return gallery, Provenance(sha256, method.name, len(gallery), key, utc, gallery.simulated)


def trusted_keys() -> list[str]:
    return _TRUSTED.load(_trust_file().read_bytes()) if _trust_file().exists() else []


def set_trust(key: str, trusted: bool) -> None:
    key = key.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", key):
        raise HeatprintError("a host's key is 64 hexadecimal digits")
    keys = [other for other in trusted_keys() if other != key] + [key] * trusted
    _trust_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(_trust_file(), _TRUSTED.dump(keys))


def _trust_file() -> Path:
    return Path(click.get_app_dir("heatprint")) / "trusted-hosts"
