"""A daemon's settings: one TOML file, in which an unknown key is an error."""

from pathlib import Path
from typing import TypeVar

import msgspec

from heatprint.errors import HeatprintError


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of a settings file and of each table in it."""


S = TypeVar("S", bound=Section)


def load_settings(path: Path, shape: type[S]) -> S:
    """Read the file. A relative `Path` in it is taken from the file's own folder."""
    try:
        return msgspec.toml.decode(
            path.read_text("utf-8-sig"),
            type=shape,
            dec_hook=lambda _, text: path.absolute().parent / text,
        )
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HeatprintError(f"{path}: {error}") from error
