import importlib
import sys

import numba
import pytest

from heatprint.cli.progress import announce_compiling
from heatprint.kernels import jit

CALLER = """from heatprint.kernels.jit import kernel
from toy_callee import number
@kernel
def answer():
    return number()
"""
CALLEE = """from heatprint.kernels.jit import leaf
@leaf
def number():
    return {}
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs the kernel as a new process would. Gives its answer, and whether it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "toy_caller.py").write_text(CALLER)
    (tmp_path / "toy_callee.py").write_text(CALLEE.format(1))

    def run():
        jit._fingerprint.cache_clear()
        importlib.invalidate_caches()
        answer = importlib.import_module("toy_caller").answer
        result = answer(), bool(answer.stats.cache_hits)
        del sys.modules["toy_caller"], sys.modules["toy_callee"]
        return result

    return run


def test_an_edit_to_a_callee_is_never_stale(start, tmp_path):
    assert [start(), start()] == [(1, False), (1, True)]
    (tmp_path / "toy_callee.py").write_text(CALLEE.format(2))
    assert [start(), start()] == [(2, False), (2, True)]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-50], lambda data: data[:500] + bytes(99) + data[599:]],
)
def test_a_damaged_cache_heals(start, tmp_path, damage):
    start()
    (cached,) = tmp_path.glob("__pycache__/*.nbc")
    cached.write_bytes(damage(cached.read_bytes()))
    assert [start(), start()] == [(1, False), (1, True)]


def test_kernels_run_where_nothing_can_be_written(start, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert [start(), start()] == [(1, False), (1, True)]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    assert [start(), start()] == [(1, False), (1, False)]


def test_a_command_says_that_it_is_compiling_only_when_it_is(start, capsys):
    announce_compiling()
    start()
    first = capsys.readouterr()
    assert (first.out, first.err.count("\n"), "compiling" in first.err) == ("", 1, True)
    start()
    assert capsys.readouterr() == ("", "")


def test_a_programs_own_numba_code_may_share_parts_with_a_kernel():
    assert jit.kernel(lambda number: min(number, 3.0, 4.0))(5.0) == 3
    assert numba.njit(lambda number: min(number, 3.0, 4.0))(2.0) == 2
