"""Helpers for tests that use real programs and processes."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

HEATPRINT = [sys.executable, "-m", "heatprint"]


def missing(what):
    """Skip for want of something that CI installs, and fail there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def program(name):
    return shutil.which(name) or missing(name)


def heatprint(*arguments, **options):
    command = [*HEATPRINT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def eventually(condition, timeout_s=60.0):
    """The condition's first true value."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"still false after {timeout_s} s"
        time.sleep(0.02)
    return value
