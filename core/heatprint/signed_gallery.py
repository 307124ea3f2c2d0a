"""A gallery that a host has signed, so that a field kit can tell where it came from."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from heatprint.errors import HeatprintError
from heatprint.packing import Format

_MAGIC = b"HEATSIGN"
_KEY_END = len(_MAGIC) + 32
_SIGNATURE_END = _KEY_END + 64


class Export(msgspec.Struct, frozen=True):
    gallery: bytes  # for `Gallery.from_bytes`
    host_key: str  # the public key in hexadecimal, as an examiner pins it
    exported_utc: datetime


# The signed bytes begin with this name, so the signature can stand for nothing else of the host's.
_FORMAT = Format("signed gallery", 1, Export)


def sign_gallery(gallery: bytes, key: Ed25519PrivateKey, exported_utc: datetime) -> bytes:
    public = key.public_key().public_bytes_raw()
    body = _FORMAT.dump(Export(gallery, public.hex(), exported_utc))
    return _MAGIC + public + key.sign(body) + body


def is_signed(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def open_signed(data: bytes, trusted_keys: Collection[str]) -> Export:
    """Nothing in the file is parsed until its signature has been checked."""
    public, body = data[len(_MAGIC) : _KEY_END], data[_SIGNATURE_END:]
    if public.hex() not in trusted_keys:
        raise HeatprintError(
            "the gallery is signed by a host that is not trusted here: "
            "ask its administrator for the key, and run `heatprint kit trust KEY`"
        )
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(data[_KEY_END:_SIGNATURE_END], body)
    except InvalidSignature:
        raise HeatprintError("the gallery was changed after the host signed it") from None
    return _FORMAT.load(body)
