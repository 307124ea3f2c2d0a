import shutil
from datetime import UTC, datetime

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from PIL import Image

from heatprint.cli import main
from heatprint.readers.kit_recording import Header, encode_frame, encode_header
from heatprint.readers.recordings import save_capture
from heatprint.simulation.camera import trace
from heatprint.simulation.hands import Person, Visit
from heatprint.support.sealing import new_secret
from heatprint.wire.signed_gallery import kit_key, sign_gallery
from heatprint_edge.kit import observation
from heatprint_edge.kit.case import Case
from heatprint_edge.kit.demo import field_demo
from heatprint_edge.kit.paperwork import Particulars
from tests.support import json_lines


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def examined(*words):
    return json_lines(run("kit", "examine", "--json", *words).stdout)


def reported(case, *options):
    run("kit", "report", case, *options)
    return (case / "report.html").read_text()


def print_of(person, seed):
    rng = np.random.default_rng([person, seed])
    return trace(Person.random(person), Visit.random(rng, pegged=False), rng)


def save_as_if_real(path, footage):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_capture(path, msgspec.structs.replace(footage, simulated=False))


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    field_demo(folder := tmp_path_factory.mktemp("scene"))
    return folder


@pytest.fixture
def case(tmp_path):
    """One print of person-2, on an unstated surface."""
    save_as_if_real(tmp_path / "print.npz", print_of(2, 0))
    run("kit", "add", tmp_path / "case", tmp_path / "print.npz")
    return tmp_path / "case"


def test_the_demo_finds_both_owners_nobody_and_a_faded_print_and_a_rerun_agrees(scene):
    result = run("kit", "examine", "--json", scene / "case", "--top", 3)
    table, gloved, stranger, faded = lines = json_lines(result.stdout)
    assert [line["outcome"] for line in lines[::2]] == ["candidate", "nobody"]
    assert [each["candidates"][0]["person"] for each in (table, gloved)] == ["person-0", "person-3"]
    assert (len(stranger["candidates"]), faded["reason"]) == (3, "no_hand")
    assert table["age"]["low_s"] <= 10 + table["age"]["at_s"] <= table["age"]["high_s"]
    assert {line["origin"] for line in lines} == {"simulated"}
    assert "the same as results/001-examination.json" in result.stderr
    report = (scene / "case/report.html").read_text()
    assert "simulated exhibits" in report and "Candidate: person-0" in report
    assert (report.count("<img"), report.count('"moves"'), "://" in report) == (17, 3, False)
    assert "<th>Note<td>Kitchen table" in report


def test_a_case_that_is_shared_among_the_cores_gives_the_same_bytes(scene, monkeypatch):
    monkeypatch.setattr(observation, "_EXHIBITS_FOR_ALL_CORES", 1)
    result = run("kit", "examine", scene / "case", "--top", 3)
    assert ", the same as results/" in result.stderr


def test_a_mirrored_picture_is_ranked_without_degrees_and_text_stays_text(scene, tmp_path):
    frame = print_of(2, 0).frames[0, :, ::-1]
    grey = np.interp(frame, [frame.min(), frame.max()], [0, 255]).astype(np.uint8)
    Image.fromarray(grey).save(tmp_path / "photo.png")
    case = tmp_path / "case"
    run("kit", "new", case, "--examiner", "<script>x</script>", "--surface", "Plastic")
    refused = run("kit", "add", case, tmp_path / "absent", tmp_path / "photo.png", status=2)
    assert "absent: cannot be read" in refused.stderr
    assert (case / "originals/001-photo.png").read_bytes() == (tmp_path / "photo.png").read_bytes()
    [line] = examined(case, "--gallery", scene / "gallery")
    assert (line["candidates"][0]["person"], line["age"]) == ("person-2", None)
    run("kit", "report", case)
    report = (case / "report.html").read_text()
    assert "<script>" not in report and "&lt;script&gt;" in report
    assert ", mirrored," in report and "without temperatures" in report


def test_the_report_names_whoever_examined(scene, case):
    run("kit", "note", case, "--examiner", "At the scene")
    examined(case, "--gallery", scene / "gallery", "--examiner", "In the lab")
    run("kit", "report", case)
    assert "<th>Examiner<td>In the lab" in (case / "report.html").read_text()
    run("kit", "note", case, "--examiner", "Second")
    examined(case)
    run("kit", "note", case, "--examiner", "Third")
    text = reported(case, "--examiner", "Clerk")
    assert "<th>Examiner<td>Second" in text and "UTC, by Clerk" in text
    assert "<th>Added by<td>At the scene" in text


@pytest.mark.parametrize(
    ("examined_with", "noted", "changed"),
    [
        ("", "--surface foil", "surface"),
        ("--surface plastic", "--exhibit 1 --surface foil", "surface"),
        ("", "--mm-per-pixel 2", "scale"),
        ("--surface plastic", "--surface plastic", None),
        ("--surface plastic", "Remark --examiner Bo", None),
    ],
)
def test_a_result_that_a_note_outdates_is_not_reported(scene, case, examined_with, noted, changed):
    examined(case, "--gallery", scene / "gallery", *examined_with.split())
    warned = "no longer holds" in run("kit", "note", case, *noted.split()).stderr
    text = reported(case)
    assert warned == ("person-2" not in text) == bool(changed)
    assert (f"Not examined since a note changed its {changed}." in text) == bool(changed)


def test_a_file_added_twice_is_one_exhibit_which_can_be_withdrawn(scene, case, tmp_path):
    again = shutil.copy(tmp_path / "print.npz", tmp_path / "copy.npz")
    assert "options are noted" in run("kit", "add", case, again, "--surface", "foil").stdout
    run("kit", "add", case, scene / "gloved.npz")
    first, _ = examined(case, "--gallery", scene / "gallery")
    assert first["reason"] == "surface_holds_no_print"
    text = reported(case)
    assert "simulated exhibits" in text and "gallery holds simulated hands" in text
    run("kit", "withdraw", case, "--exhibit", 2, "Another <case>")
    text = reported(case)
    assert "Withdrawn: Another &lt;case&gt;" in text and "person-3" not in text
    assert len(examined(case)) == 1
    assert "withdrawn" in run("kit", "note", case, "x", "--exhibit", 2, status=2).stderr


def test_a_damaged_interrupted_recording_is_examined_and_said_to_be(scene, tmp_path):
    frame, case = print_of(2, 0).frames[0], Case.create(tmp_path / "case", Particulars())
    _, stream = case.start({"origin": "camera"})
    with stream:
        stream.write(encode_header(Header(*frame.shape, True, None, False)))
        stream.write(b"junk" + encode_frame(frame, 0)[4:] + encode_frame(frame, 1))
    assert "only proportions" not in reported(case.folder)
    [line] = examined(case.folder, "--gallery", scene / "gallery")
    assert (line["damaged_frames"], line["candidates"][0]["person"]) == (1, "person-2")
    text = reported(case.folder)
    assert "Damaged frames left out: 1" in text and "only proportions" in text


def test_a_report_does_not_replace_a_file_that_the_examiner_put_there(case):
    (case / "report.html").write_text("mine")
    assert "never replaced" in run("kit", "report", case, status=2).stderr
    assert (case / "report.html").read_text() == "mine"


def test_paperwork_can_follow_for_one_exhibit_and_adding_can_be_repeated(scene, case, tmp_path):
    added = run("kit", "add", case, tmp_path / "print.npz", scene / "gloved.npz")
    assert "print.npz is already originals/001-print.npz" in added.stdout
    run("kit", "note", case, "By the <sink>", "--exhibit", 2, "--surface", "foil")
    run("kit", "note", case, "--surface", "plastic")
    assert "no exhibit 3" in run("kit", "note", case, "x", "--exhibit", 3, status=2).stderr
    assert "Not every exhibit" in run("kit", "report", case).stderr
    first, second = examined(case, "--gallery", scene / "gallery")
    assert first["age"] and second["reason"] == "surface_holds_no_print"
    assert "Not every exhibit" not in run("kit", "report", case).stderr
    sections = (case / "report.html").read_text().split("<section")
    assert ["<td>By the &lt;sink&gt;" in each for each in sections] == [False, False, True]


def test_foil_holds_no_print(scene, case):
    [line] = examined(case, "--gallery", scene / "gallery", "--surface", "foil")
    assert (line["outcome"], line["reason"]) == ("unsuitable", "surface_holds_no_print")


def test_the_papers_method_is_examined_too(scene, case, tmp_path):
    run("enroll", "--gallery", tmp_path / "hemd", "--method", "hemd", scene / "people")
    assert len(examined(case, "--gallery", tmp_path / "hemd")[0]["candidates"]) == 5


def test_a_changed_case_is_named_and_not_examined(scene, case):
    head = json_lines(run("kit", "check", "--json", case).stdout)[0]["head"]
    run("kit", "check", case, "--head", head[:16])
    assert "rewritten" in run("kit", "check", case, "--head", head[::-1], status=1).stdout
    (case / "originals/001-print.npz").unlink()
    assert run("kit", "check", case, status=1).stdout == "originals/001-print.npz: missing\n"
    for command in (["examine", case, "--gallery", scene / "gallery"], ["report", case]):
        assert "fails its check" in run("kit", *command, status=2).stderr


def test_a_signed_gallery_needs_a_pinned_key_and_its_own_bytes(scene, case, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    key, signed = Ed25519PrivateKey.generate(), tmp_path / "signed"
    kits = [kit_key(new_secret()), run("kit", "key").stdout.upper()]
    data = sign_gallery((scene / "gallery").read_bytes(), key, datetime.now(UTC), kits)
    assert b"person-2" not in data
    signed.write_bytes(data)
    examine = "kit", "examine", case, "--gallery", signed
    assert "not trusted" in run(*examine, status=2).stderr
    run("kit", "trust", public := key.public_key().public_bytes_raw().hex())
    assert "person-2" in run(*examine).stdout
    (tmp_path / "heatprint/kit.key").unlink()
    assert "encrypted to another kit" in run(*examine, status=2).stderr
    signed.write_bytes(data[:-1])
    assert "changed after" in run(*examine, status=2).stderr
    run("kit", "trust", "--forget", public)
    assert "not trusted" in run(*examine, status=2).stderr


def test_ratios_need_a_real_validation_set_exhibit_and_gallery(scene, case, tmp_path):
    lab = tmp_path / "lab"
    for person in range(20, 32):
        save_as_if_real(lab / f"{person}/reference/1.npz", print_of(person, 0))
        save_as_if_real(lab / f"{person}/table/1.npz", print_of(person, 1))
    (lab / "22/table/Thumbs.db").touch()
    (lab / "22/table/monday").mkdir()
    (lab / "22/table/1.npz").rename(lab / "22/table/monday/1.npz")
    run("kit", "add", case, scene / "gloved.npz")
    for person in range(4):
        save_as_if_real(tmp_path / f"people/{person}/1.npz", print_of(person, 1))
    run("enroll", "--gallery", tmp_path / "real", tmp_path / "people")
    against_simulated = examined(case, "--gallery", scene / "gallery", "--validation", lab)
    assert against_simulated[0]["candidates"][0]["likelihood_ratio"] is None
    options = case, "--gallery", tmp_path / "real"
    assert examined(*options)[0]["candidates"][0]["likelihood_ratio"] is None
    real, simulated = examined(*options, "--validation", lab)
    ratios = [candidate["likelihood_ratio"] for candidate in real["candidates"]]
    assert 12 * 11 / 6 >= ratios[0] > 1 > ratios[-1] >= 3 / 12
    assert {candidate["likelihood_ratio"] for candidate in simulated["candidates"]} == {None}
    run("kit", "report", case)
    assert "withheld" in (case / "report.html").read_text()
    for planted, cause in [(scene / "faded.npz", "is simulated"), (lab / "20/table/1.npz", "copy")]:
        shutil.copy(planted, lab / "21/table/2.npz")
        assert cause in run("kit", "examine", *options, "--validation", lab, status=2).stderr
