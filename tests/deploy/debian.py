"""Debian folders and pinned wheels for the slow tests. They are kept between runs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from packaging.requirements import Requirement

from tests.support import program

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "heatprint-tests")
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}


def run(*command, check=True, **options):
    """Both outputs come back as `stdout`, unless `stderr` is given."""
    options.setdefault("stderr", subprocess.STDOUT)
    options.setdefault("input", "")
    words = list(map(str, command))
    result = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False, **options)
    assert not (check and result.returncode), f"{words}:\n{result.stdout}{result.stderr or ''}"
    return result


def cached(name, make):
    folder = CACHE / name
    if not folder.exists():
        draft = CACHE / f"{name}.draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def debootstrap(suite, folder, packages, *options):
    included = f"--include={','.join(packages)}"
    run("nice", program("debootstrap"), "--variant=minbase", included, *options, suite, folder)


def copy_source(folder):
    folder.mkdir()
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    for name in ("core", "edge", "host", "deploy"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def pins(python, file="requirements.txt"):
    """Each pin that applies to this Python, with its hashes."""
    text = (ROOT / "deploy" / file).read_text().replace("\\\n", "")
    found = {}
    for line in re.findall(r"^\w.*", text, re.MULTILINE):
        pin, *hashes = line.split("--hash=")
        pin = Requirement(pin)
        if not pin.marker or pin.marker.evaluate({"python_full_version": f"{python}.0"}):
            found[pin] = [each.strip() for each in hashes]
    return found
