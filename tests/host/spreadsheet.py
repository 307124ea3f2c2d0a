"""A real spreadsheet program, LibreOffice, run without a screen."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import program

UTF_8, WINDOWS_1252, WINDOWS_1250, MAC_ROMAN = 76, 1, 33, 2  # LibreOffice's own numbers


def csv_options(separator=",", character_set=UTF_8):
    """How LibreOffice opens or saves CSV. On opening, it recognises dates as Excel does."""
    return f"Text - txt - csv (StarCalc):{ord(separator)},34,{character_set},1,,1033,false,true"


@cache
def _profile():
    """Making LibreOffice's settings is half of a conversion, so a process's tests share them."""
    return TemporaryDirectory()


def convert(path, to, opened_as=None):
    """Open a file, save it as `to`, such as "xlsx" or f"csv:{csv_options()}", and give its path."""
    path = Path(path)
    folder = path.parent / "converted"
    profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
    opening = [f"--infilter={opened_as}"] if opened_as else []
    command = [program("soffice"), profile, "--headless", *opening, "--convert-to", to]
    subprocess.run([*command, "--outdir", folder, path], check=True, capture_output=True)
    return folder / f"{path.stem}.{to.partition(':')[0]}"
