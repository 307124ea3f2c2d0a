"""The commands on files when nothing has been compiled yet, as after a plain `pip install`."""

import os
import tempfile
from pathlib import Path

from commands import study, timed
from harness import main

TARGET_S = 5


def first_use(folder, subject):
    """Each command starts from an empty kernel cache, so it gains nothing from the one before."""
    files, gallery = study(folder / subject, subject, 5, 3), folder / f"{subject}.gallery"
    figures = {}
    for command, *rest in [
        ("enroll", folder / subject),
        ("identify", files[0]),
        ("verify", "--as", files[0].parts[-3], files[0]),
    ]:
        os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
        figures[command] = timed(command, "--gallery", gallery, *rest, target_s=TARGET_S)
    return figures


def measure(quick):
    """Whole processes that have to compile their kernels, on five simulated people"""
    with tempfile.TemporaryDirectory() as scratch:
        return {subject: first_use(Path(scratch), subject) for subject in ("live", "plate")}


if __name__ == "__main__":
    main(measure)
