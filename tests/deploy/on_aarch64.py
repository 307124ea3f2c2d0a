"""The pinned aarch64 build, under qemu-user as a Pi 4's processor, decides as this machine does.

Slow, and needs root: `make test-aarch64`. It checks results, and says nothing of speed.
"""

import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

from heatprint.readers import read_capture
from heatprint.readers.recordings import save_capture
from heatprint.simulation import camera, plate
from heatprint.simulation.fakes import FAKES
from heatprint.simulation.hands import Person, Visit
from tests.deploy.debian import PYTHONS, cached, copy_source, debootstrap, pins, run
from tests.support import json_lines, program

pytestmark = pytest.mark.timeout(3600)

ENROLLED, STRANGERS = range(5), range(5, 8)
POINTS = 0.01  # by which scores may differ: the processors round differently
EVIDENCE = 0.01  # likewise, for liveness
HEMD_POINTS = 0.5  # there, rounding can move a whole edge pixel to another cluster


def unpack_debian(suite, root):
    debootstrap(suite, root, ["python3"], "--arch=arm64", "--download-only")
    for package in root.glob("var/cache/apt/archives/*.deb"):
        run("dpkg", "--extract", package, root)


def pinned_wheels(python):
    lines = [
        " --hash=".join([f"{pin.name}{pin.specifier}", *hashes])
        for pin, hashes in pins(python).items()
        if pin.name != "systemd-python"  # it has no wheel, and no part in a decision
    ]
    text = "\n".join(lines)

    def install(folder):
        (folder / "pins.txt").write_text(text)
        glibcs = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
        target = [f"--target={folder}", f"--python-version={python}", *glibcs]
        exactly = [
            "--no-deps",
            "--require-hashes",
            "--only-binary=:all:",
            "--no-compile",
            "--quiet",
        ]
        exactly.append("--ignore-requires-python")  # pip would check its own, not the target's
        pip = ["nice", sys.executable, "-m", "pip", "install", "--platform=manylinux2014_aarch64"]
        run(*pip, *target, *exactly, "--requirement", folder / "pins.txt")

    return cached(f"wheels-{python}-{hashlib.sha256(text.encode()).hexdigest()[:10]}", install)


def heatprint_under(python, paths):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}

    def heatprint(*arguments):
        command = ["nice", *python, "-m", "heatprint", *arguments, "--json"]
        result = run(*command, env=environment, stderr=subprocess.PIPE, check=False)
        assert result.returncode in (0, 1) and result.stdout, result.stderr
        return json_lines(result.stdout)

    return heatprint


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("source") / "copy") / "core"


@pytest.fixture(scope="module")
def native(core):
    return heatprint_under([sys.executable], [core])


@pytest.fixture(scope="module", params=PYTHONS)
def arm(request, core):
    suite, version = request.param, PYTHONS[request.param]
    root = cached(f"{suite}-arm64", lambda draft: unpack_debian(suite, draft))
    python = [program("qemu-aarch64"), "-cpu", "cortex-a72", "-L", root]
    python.append(root / f"usr/bin/python{version}")
    found = run(*python, "-c", "import platform; print(platform.machine())")
    assert found.stdout == "aarch64\n"
    return heatprint_under(python, [core, pinned_wheels(version)])


def save(path, kind, seed, rng, thing=plate.hand):
    path.parent.mkdir(parents=True, exist_ok=True)
    person, visit = Person.random(seed), Visit.random(rng, pegged=kind == "plate")
    if kind == "plate":
        save_capture(path, plate.record(thing(person, visit), rng, scans=3))
    else:
        save_capture(path, camera.live(person, visit, rng, frames=9))


def simulate(folder, kind):
    rng = np.random.default_rng(0)
    for number in range(3):
        for seed in ENROLLED:
            save(folder / f"people/{seed}/{number}.npz", kind, seed, rng)
        for seed in [*ENROLLED, *STRANGERS]:
            save(folder / f"probes/{seed}-{number}.npz", kind, seed, rng)
    for name, fake in FAKES.items() if kind == "plate" else ():
        save(folder / f"probes/{name}.npz", kind, 0, rng, lambda *who, f=fake: f(*who, rng))
    if kind == "camera":  # rigid `hemd` matches well only where a pose is repeated
        later = read_capture(folder / f"people/{ENROLLED[0]}/0.npz")
        frames = later.frames + rng.normal(0, 0.05, later.frames.shape).astype(np.float32)
        save_capture(folder / "probes/same-pose.npz", replace(later, frames=frames))
    return sorted(folder.glob("probes/*"))


def decisions(heatprint, gallery, probes):
    """All that is printed but the numbers, then the scores, then the evidence of liveness."""
    claims = [f"--as={seed}" for seed in ENROLLED]
    lines = heatprint("verify", "--gallery", gallery, *claims, *probes)
    lines += heatprint("identify", "--gallery", gallery, "--top", 1, *probes)
    scored = [each for line in lines for each in line.get("candidates", [line])]
    evidence = [line.pop("liveness_margin", None) for line in lines]
    for line in lines:
        checks = line.get("liveness_checks", {})
        evidence += checks.values()
        line["liveness_checks"] = list(checks)
    return lines, np.array([each.pop("score") for each in scored], float), np.array(evidence, float)


@pytest.mark.parametrize(
    ("kind", "method"),
    [("plate", "rise"), ("plate", "pca-lda"), ("camera", "posed-hemd"), ("camera", "hemd")],
)
def test_both_processors_decide_alike(native, arm, kind, method, tmp_path):
    probes = simulate(tmp_path, kind)
    for name, heatprint in {"native": native, "arm": arm}.items():
        heatprint("enroll", "--gallery", tmp_path / name, "--method", method, tmp_path / "people")
    expected, expected_scores, expected_evidence = decisions(native, tmp_path / "native", probes)
    assert np.nanmax(expected_scores) > np.nanmedian(expected_scores) + 5
    if method in ("rise", "posed-hemd"):
        assert {"accept", "reject"} <= {line["outcome"] for line in expected}
    for enrolled_on in ("native", "arm"):  # a host may be either
        found, scores, evidence = decisions(arm, tmp_path / enrolled_on, probes)
        worst = np.nanmax(np.abs(scores - expected_scores))
        print(f"{method}, enrolled on {enrolled_on}: {len(found)} decisions, within {worst:.1e}")
        assert found == expected
        assert worst < (HEMD_POINTS if method == "hemd" else POINTS)
        np.testing.assert_allclose(evidence, expected_evidence, atol=EVIDENCE)
