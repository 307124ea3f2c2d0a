"""`enroll`, `identify` and `verify`, as a script would use them."""

import os
import shutil
import unicodedata

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from heatprint.cli import enroll, main
from heatprint.gallery import Gallery
from heatprint.readers.recordings import save_capture
from heatprint.simulation.study import Cohort
from tests.core.reposing import outlines
from tests.support import json_lines

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PLATE, CAMERA = Cohort("plate", seed=5), Cohort("live", seed=5)
PEOPLE = ["Ann Lee", "Zoë, O'Neil", "007"]
ANN, ZOE, _ = PEOPLE


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(*words, status=0):
    return json_lines(run(*words, "--json", status=status).stdout)


def refusal(*words):
    return run(*words, status=2).stderr.splitlines()[-1]


def save(path, cohort, person, visit):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_capture(path, cohort.capture(person, visit))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """For each kind: people, their gallery, and a new capture of Ann."""
    folder = tmp_path_factory.mktemp("made")
    for kind, cohort in {"plate": PLATE, "camera": CAMERA}.items():
        for person, visit in np.ndindex(len(PEOPLE), 2):
            save(folder / kind / PEOPLE[person] / f"{visit}.npz", cohort, person, visit)
        save(folder / f"{kind}.npz", cohort, 0, 3)
        run("enroll", "--gallery", folder / f"{kind}.gallery", folder / kind)
    cv2.imwrite(str(folder / "blank.png"), np.zeros((120, 160), np.uint8))
    return folder


@pytest.fixture(autouse=True)
def here(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path, dirs_exist_ok=True))
    return tmp_path


@pytest.mark.parametrize("kind", ["plate", "camera"])
def test_the_owner_is_accepted_and_another_rejected(kind):
    verify = ["verify", f"./{kind}.npz", "--gallery", f"{kind}.gallery", "--as", ANN]
    assert "accept" in run(*verify).stdout
    owner, other = lines(*verify, "--as", ZOE, status=1)
    keys = "file person outcome reason score score_basis liveness liveness_margin liveness_checks"
    assert list(owner) == keys.split()
    assert list(owner.values())[:4] == [f"./{kind}.npz", ANN, "accept", None]
    assert (other["person"], other["outcome"], other["reason"]) == (ZOE, "reject", "no_match")
    assert owner["score"] >= 30 > other["score"]


@pytest.mark.parametrize("kind", ["plate", "camera"])
@pytest.mark.parametrize(("top", "listed"), [(1, 1), (99, 3)])
def test_identify_lists_each_person_once_and_best_first(kind, top, listed):
    (line,) = lines("identify", "--gallery", f"{kind}.gallery", "--top", top, f"{kind}.npz")
    people, scores = ([each[key] for each in line["candidates"]] for key in ("person", "score"))
    assert (line["outcome"], line["reason"], people[0]) == ("candidate", None, ANN)
    assert len(set(people)) == len(people) == listed and scores == sorted(scores, reverse=True)


def test_identify_mirrors_and_verify_does_not():
    frame = CAMERA.capture(0, 3).frames[0]
    np.savetxt("still.csv", frame, delimiter=",")
    np.savetxt("mirrored.csv", frame[:, ::-1], delimiter=",")
    given = ["--gallery", "camera.gallery", "--mm-per-pixel", 2.2, "still.csv", "mirrored.csv"]
    assert [line["candidates"][0]["person"] for line in lines("identify", *given)] == [ANN, ANN]
    still, mirrored = lines("verify", "--as", ANN, *given, status=1)
    assert (still["outcome"], still["liveness"]) == ("accept", "not_checked")
    assert mirrored["outcome"] == "reject"


@pytest.mark.parametrize("command", [["identify"], ["verify", "--as", ANN]])
def test_a_bad_file_gets_a_line_and_the_rest_go_on(command):
    shutil.copy("camera.npz", odd := os.fsdecode(b"caf\xe9 \n.npz"))
    files = ["absent", "plate.npz", "camera", "blank.png", odd]
    *bad, blank, good = found = lines(*command, "--gallery", "camera.gallery", *files, status=2)
    assert [line["file"] for line in found] == files
    assert all(list(line) == ["file", "error"] for line in bad)
    assert (blank["reason"], blank.get("score"), good["reason"]) == ("no_hand", None, None)


def test_a_name_may_be_typed_with_another_spelling_of_its_accent():
    typed = unicodedata.normalize("NFD", ZOE)
    (line,) = lines("verify", "--gallery", "plate.gallery", "--as", typed, f"plate/{ZOE}/0.npz")
    assert (line["person"], line["outcome"]) == (typed, "accept")


def test_a_gallery_says_that_it_is_simulated_once_any_reference_is():
    identify = ["identify", "--gallery", "plate.gallery", "plate.npz"]
    assert "simulated" not in run(*identify).stderr
    run("simulate", "--people", 1, "--visits", 1, "--scans", 2, "study")
    for folder in ("study", "plate"):
        assert "simulated" in run("enroll", "--gallery", "plate.gallery", folder).stderr
    assert "holds simulated hands" in run(*identify).stderr


def test_bad_usage_is_named():
    verify = ["verify", "plate.npz", "--as", ANN, "--gallery"]
    assert "nobody named 'Bob'" in refusal(*verify, "plate.gallery", "--as", "Bob")
    assert "does not exist" in refusal(*verify, "absent")
    assert "not a Heatprint gallery" in refusal(*verify, "blank.png")
    for scale in ("nan", 0, 1e-300, 1e300):
        assert "positive" in refusal(*verify, "plate.gallery", "--mm-per-pixel", scale)
    assert "no folder for a person" in refusal("enroll", "--gallery", "new", f"plate/{ANN}")


def test_enroll_never_overwrites_another_file_or_method(here):
    for file, why in {
        "blank.png": "not a Heatprint gallery",
        "plate.gallery": "one method",
    }.items():
        before = (here / file).read_bytes()
        assert why in refusal("enroll", "--gallery", file, "--method", "pca", "plate")
        assert (here / file).read_bytes() == before


def test_enroll_names_what_it_cannot_use_and_keeps_the_rest(here):
    (bob := here / "camera" / "Bob").mkdir()
    for file in ("blank.png", "plate.npz"):
        shutil.copy(file, bob)
    (bob / "empty.png").touch()
    (bob / "Thumbs.db").touch()
    result = run("enroll", "--json", "--gallery", "new/folder/gallery", "camera", status=2)
    said = {line["file"]: line.get("outcome", "error") for line in json_lines(result.stdout)}
    assert {file: what for file, what in said.items() if what != "enrolled"} == {
        "camera/Bob/blank.png": "unsuitable",
        "camera/Bob/empty.png": "error",
        "camera/Bob/plate.npz": "error",
    }
    assert "no usable capture of Bob" in result.stderr
    assert set(Gallery.load(here / "new/folder/gallery").templates) == set(PEOPLE)


def test_enroll_warns_of_a_stray_file_but_not_of_a_collections_paperwork(here):
    for name in ("consent.txt", "volunteers.json", "stray.png"):
        (here / "camera" / name).touch()
    warnings = run("enroll", "--gallery", "camera.gallery", "camera").stderr.splitlines()
    assert [line.split(":")[0] for line in warnings if "left out" in line] == ["camera/stray.png"]


def test_enroll_extends_a_gallery_by_what_is_new(here):
    save(here / "camera" / "Bob" / "a" / "0.npz", CAMERA, 9, 0)
    shutil.copy("blank.png", here / "camera" / ANN)
    assert "unsuitable (no_hand)" in run("enroll", "--gallery", "camera.gallery", "camera").stdout
    references = Gallery.load(here / "camera.gallery").references()
    assert {p: len(own) for p, own in references.items()} == dict.fromkeys(PEOPLE, 2) | {"Bob": 1}


def test_enroll_asks_for_another_pose_of_whoever_showed_one(here):
    save(here / "camera" / "Bob" / "0.npz", CAMERA, 9, 0)
    warnings = run("enroll", "--gallery", "camera.gallery", "camera").stderr.splitlines()
    assert warnings[-1].startswith("Bob: these captures show one pose")


def test_reading_on_all_cores_gives_the_same_gallery(here, monkeypatch):
    monkeypatch.setattr(enroll, "_FILES_FOR_ALL_CORES", 1)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    (here / "camera" / ANN / "empty.png").touch()
    (here / "camera" / ANN / "notes.txt").write_text("cold hands")
    said = run("enroll", "--gallery", "again", here / "camera", status=2).stdout
    assert "the file is empty" in said and "no grid" in said
    assert (here / "again").read_bytes() == (here / "camera.gallery").read_bytes()


@pytest.mark.parametrize(
    ("method", "least"), {"pca": 2, "pca-lda": 2, "mrmr-knn": 2, "mrmr-svm": 5}.items()
)
def test_a_method_names_its_minimum_and_works_from_there(here, method, least):
    for person in range(least - 1):
        save(here / "few" / str(person) / "0.npz", PLATE, person, 0)
    command = ["enroll", "--json", "--gallery", "new", "--method", method, "few"]
    result = run(*command, status=2)
    assert f"at least {least} people" in result.stderr
    assert not result.stdout and not (here / "new").exists()
    save(here / "few" / "last" / "0.npz", PLATE, least, 0)
    run(*command)
    (line,) = lines("identify", "--gallery", "new", "few/0/0.npz")
    assert line["candidates"][0]["person"] == "0"


def degenerate(celsius, seconds):
    rng, lone = np.random.default_rng(0), np.full_like(celsius, np.nan)
    lone[0, 20, 10] = 30
    for odd_c in (lone, celsius * np.nan, celsius * 0 + 33, celsius + 273, celsius * 1e8, -celsius):
        yield odd_c, seconds
    for factor in (0, -1, 1e-12, 1e8, 1e300, np.nan):
        yield celsius, seconds.astype(float) * factor
    yield celsius.astype(float) * 1e306, seconds
    yield celsius, rng.permuted(seconds)
    yield celsius[:1], seconds[:1]
    yield rng.uniform(20, 35, celsius.shape), seconds


@pytest.mark.parametrize("method", ["rise", "pca-lda"])
def test_degenerate_recordings_break_nothing_and_are_never_accepted(here, method):
    run("enroll", "--gallery", "new", "--method", method, "plate")
    (odd := here / "plate" / "odd").mkdir()
    recording = PLATE.capture(0, 3)
    for number, (celsius, seconds) in enumerate(degenerate(recording.celsius, recording.seconds)):
        np.savez(odd / f"{number}.npz", celsius=celsius, seconds=seconds)
    files = list(odd.iterdir())
    for command in (["inspect"], ["identify", "--gallery", "new"]):
        assert len(lines(*command, *files, status=2)) == len(files)
    verdicts = lines("verify", "--gallery", "new", "--as", ANN, *files, status=2)
    assert {line.get("outcome") for line in verdicts} == {"reject", None}
    run("enroll", "--gallery", "new", "plate", status=2)


@pytest.mark.parametrize(("dtype", "start_s"), [("f2", 0), (">f8", -100), ("f8", 1.8e9)])
def test_a_recordings_precision_and_clock_do_not_matter(dtype, start_s):
    recording = PLATE.capture(0, 3)
    seconds = recording.seconds.astype(dtype) + start_s
    np.savez("other.npz", celsius=recording.celsius.astype(dtype), seconds=seconds)
    a, b = lines("verify", "--gallery", "plate.gallery", "--as", ANN, "plate.npz", "other.npz")
    assert b["score"] == pytest.approx(a["score"], abs=1)


def test_real_outlines_enroll_and_turned_copies_are_identified_by_hemd(here, samples):
    copies = []
    for i, image in enumerate(outlines(samples)[::4]):
        (here / "real" / str(i)).mkdir(parents=True)
        cv2.imwrite(f"real/{i}/hand.png", image)
        turn = cv2.getRotationMatrix2D((80, 80), 47 * i, 1) + np.array([[0, 0, 35], [0, 0, 45]])
        copies.append(f"{i}.png")
        cv2.imwrite(copies[-1], cv2.warpAffine(image, turn, (240, 240)))
    run("enroll", "--gallery", "new", "--method", "hemd", "real")
    found = lines("identify", "--gallery", "new", *copies)
    right = [line["file"] == f"{line['candidates'][0]['person']}.png" for line in found]
    assert np.mean(right) >= 0.95
