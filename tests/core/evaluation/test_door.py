import csv
import shutil

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binomtest

from heatprint import Gallery
from heatprint.cli import main
from heatprint.evaluation.door_figures import door_figures, recommended_threshold
from heatprint.evaluation.door_trials import (
    DoorTrial,
    Enrollment,
    StrangerTry,
    Try,
    plan_enrollment,
    run_door_trial,
)
from heatprint.evaluation.rates import rate
from heatprint.evaluation.study import Study, StudyFile, list_study
from heatprint.methods import method_named
from heatprint.readers.recordings import save_capture
from heatprint.recognition.attempt import Probe
from heatprint.recognition.captures import CueRecord
from heatprint.simulation.study import Cohort
from tests.support import json_lines


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def file(person="ada", attack=""):
    return StudyFile("x", person, "1", attack=attack)


def trial(owners=(), strangers=(), attacks=()):
    enrollment = Enrollment({"ada": [], "bo": []}, [], False)
    strangers = [StrangerTry(file(), "bo", points) for points in strangers]
    return DoorTrial(enrollment, None, {"ada": None}, list(owners), strangers, list(attacks))


@pytest.mark.parametrize("wrong", [0, 3, 20])
def test_more_tries_by_the_same_people_do_not_narrow_an_interval(wrong):
    exact = binomtest(wrong, 20).proportion_ci()
    for tries_each in (1, 50):
        found = rate([(person, person < wrong) for person in range(20)] * tries_each)
        assert (found.low, found.high) == pytest.approx(exact)


def test_an_interval_holds_the_truth_when_a_few_people_make_all_the_errors():
    rng, held = np.random.default_rng(0), 0
    for _ in range(200):
        chances, tries = rng.beta(0.05, 0.95, 20), rng.integers(1, 12, 20)
        found = rate((p, rng.random() < chances[p]) for p in np.repeat(range(20), tries))
        held += found.low <= 0.05 <= found.high
    assert held >= 190


def test_each_refusal_counts_where_it_belongs():
    owners = [
        Try(file(), 30, "passed", None),
        Try(file(), 29, "passed", None),
        Try(file(), 50, "failed", "not_live"),
        Try(file(), 50, "not_checked", None),  # which `verify` accepts, and a door does not
        Try(file(), 8, "not_checked", "low_contrast"),
        Try(file(), None, "not_checked", "no_hand"),
        Try(file("bo"), None, "not_checked", "not_enrolled"),
    ]
    wax = [(40, "passed", None), (10, "passed", None), (40, "failed", "not_live")]
    attacks = [Try(file(attack="wax"), *each) for each in wax]
    found = door_figures(trial(owners, [5, 30], attacks))
    rates = found._asdict() | {"apcer": found.apcer["wax"], "iapar": found.iapar["wax"]}
    assert {name: each[:2] for name, each in rates.items() if isinstance(each, tuple)} == {
        "fmr": (1, 2),
        "fnmr": (1, 4),
        "fta": (2, 7),
        "fte": (1, 2),
        "bpcer": (2, 4),
        "frr": (6, 7),
        "apcer": (2, 3),
        "iapar": (1, 3),
    }


def test_still_images_give_no_liveness_rates_and_hide_no_attack():
    still = 40, "not_checked", None
    found = door_figures(trial([Try(file(), *still)], attacks=[Try(file(attack="wax"), *still)]))
    assert (found.bpcer, found.apcer, found.frr.share) == (None, {"wax": None}, 0)
    assert found.iapar["wax"].share == 1


def test_hands_that_were_asked_to_move_and_did_not_are_refused(tmp_path):
    files = [StudyFile(f"{visit}.npz", "ada", str(visit)) for visit in range(2)]
    still = msgspec.structs.replace(Cohort("live").capture(0, 0), cues=CueRecord((), False))
    for each in files:
        save_capture(tmp_path / each.file, still)
    found = door_figures(run_door_trial(Study(tmp_path, files), method_named("posed-hemd")))
    assert (found.fnmr.share, found.bpcer.share, found.frr.share) == (0, 1, 1)


def test_an_attack_that_only_an_early_look_passes_is_counted(tmp_path):
    cohort, rise = Cohort("plate"), method_named("rise")
    files = [StudyFile(f"{visit}.npz", "ada", str(visit // 3)) for visit in range(4)]
    for visit, each in enumerate(files):
        save_capture(tmp_path / each.file, cohort.capture(0, visit))
    hand, cast = cohort.capture(0, 5), cohort.attack(0, "silicone")
    fading = np.where(hand.seconds < 6, hand.celsius, cast.celsius)  # like skin only at first
    save_capture(tmp_path / "wax.npz", attack := msgspec.structs.replace(hand, celsius=fading))
    study = Study(tmp_path, [*files, StudyFile("wax.npz", "ada", "attacks", attack="wax")])
    found = run_door_trial(study, rise)
    whole = Probe(found.model, attack, threshold=0).verdict({"": [found.templates["ada"]]})
    assert (whole.liveness != "passed", door_figures(found).apcer["wax"].share) == (True, 1)


def test_the_recommended_threshold_rises_past_strangers_and_never_falls():
    assert recommended_threshold(trial(strangers=[3, 12])) == 30
    assert recommended_threshold(trial(strangers=[3, 41])) == 42
    assert recommended_threshold(trial(strangers=[3] * 998 + [35.5, 70])) == 36


@pytest.mark.parametrize(
    ("visits", "enrolled", "tried"),
    [("1234", 2, 2), ("12", 1, 1), ("111222333", 3, 6), ("1222", 1, 3), ("111", 2, 1)],
)
def test_the_first_visits_enroll_and_the_last_never_does(visits, enrolled, tried):
    files = [StudyFile(str(number), "ada", visit) for number, visit in enumerate(visits)]
    plan = plan_enrollment([file(attack="wax"), *files])
    assert (plan.references, plan.probes) == ({"ada": files[:enrolled]}, files[-tried:])
    assert plan.same_visit == (visits == "111")


@pytest.mark.parametrize(
    "title", ["Attack", "attack_type", "Kind of fake", "is_attack", "Attack (y/n)"]
)
def test_any_word_but_those_for_a_real_hand_marks_an_attack(tmp_path, title):
    cells = ["", "No", "bona_fide", "Bona fide", "N/A", "0.0", "\N{EN DASH}", "YES", "Water  Glove"]
    for number in range(len(cells)):
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/x").touch()
    rows = "".join(f"{number}/x,{cell}\n" for number, cell in enumerate(cells))
    (tmp_path / "captures.csv").write_text(f"File,{title}\n" + rows, "utf-8")
    kinds = [entry.attack for entry in list_study(tmp_path)]
    assert kinds == [""] * 7 + ["unspecified", "water glove"]


@pytest.mark.parametrize("table", [None, "file,attack\n", "file,attack\nada/attacks/wax/x,\n"])
def test_a_file_among_the_attacks_is_one_without_its_row(tmp_path, table):
    for name in ("ada/attacks/wax/x", "ada/attacks/x", "ada/visit-1/x", "bo/attacks"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    if table:
        (tmp_path / "captures.csv").write_text(table)
    assert [entry.attack for entry in list_study(tmp_path)] == ["wax", "unspecified", "", ""]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One of its attacks is the victim's own hand, one is damaged, and one has no victim."""
    folder = tmp_path_factory.mktemp("door") / "study"
    run("simulate", "--people", 4, "--scans", 2, "--attack", "metal", folder)
    (folder / "person-2/attacks/metal.npz").write_bytes(b"\0cut")
    extra = {"person-1/attacks/own.npz": "person-1/visit-3", "absent/own.npz": "person-3/visit-3"}
    with (folder / "captures.csv").open("a") as table:
        for name, visit in extra.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes((folder / visit / "plate.npz").read_bytes())
            table.write(f"{name},,,,,=own\n")
    return Study(folder, list_study(folder))


def test_attacks_are_no_tries_and_the_door_decides_as_verify_does(study, tmp_path):
    result = run("evaluate", "--json", "--threshold", 20, "--out", tmp_path, study.folder)
    door, other, *_ = json_lines(result.stdout)
    assert (door["tries"], door["frr_counts"]["tries"], door["threshold"]) == (4, 4, 20)
    assert door["apcer"] == door["iapar"] == {"metal": 0, "=own": 1}
    assert door["apcer_counts"]["metal"]["tries"] == 3
    assert door["fmr"] < 0.1 and door["fmr_interval"][1] > 0.5
    assert 1 < door["decision_s"] <= door["decision_90_s"] < 10
    assert door["decision_counts"]["played"] == 4
    assert other["fmr"] is None
    assert "absent/own.npz: left out" in result.stderr
    assert "person-2/attacks/metal.npz: left out" in result.stderr

    gallery = Gallery()
    for person, references in plan_enrollment(study.files).references.items():
        gallery.enroll(person, map(study.capture, references))
    with (tmp_path / "door.csv").open() as table:
        owners = [row for row in csv.DictReader(table) if row["role"] == "owner"]
    verdicts = [gallery.verify(o["person"], study.folder / o["file"], threshold=20) for o in owners]
    assert [f"{one.score.points:.4f}" for one in verdicts] == [row["score"] for row in owners]
    assert np.mean([not one.accepted for one in verdicts]) == door["frr"]


def test_the_report_says_how_many_tries_were_not_played_to_the_door(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "study")
    (folder / "person-1/visit-3/plate.npz").write_bytes(b"\0cut")
    assert "3 of the owners' 4 tries were also played" in run("evaluate", folder).stdout
    assert "at most about 0.1 of" in (tmp_path / "study-report/report.html").read_text()


def test_enroll_leaves_attacks_out_and_verify_takes_a_threshold(study, tmp_path):
    gallery, probe = tmp_path / "gallery", study.folder / "person-1/visit-1/plate.npz"
    enrolled = json_lines(run("enroll", "--json", "--gallery", gallery, study.folder).stdout)
    assert len(enrolled) == 12 and all("visit" in line["file"] for line in enrolled)
    claim = "verify", "--gallery", gallery, "--as", "person-1", probe, "--threshold"
    assert [run(*claim, points).exit_code for points in (30, 500, "nan")] == [0, 1, 2]


def test_a_gallery_of_the_first_visits_gives_a_try_the_score_that_the_door_gave(study, tmp_path):
    gallery = "--gallery", tmp_path / "gallery"
    enrolled = json_lines(run("enroll", "--json", "--first-visits", *gallery, study.folder).stdout)
    assert len(enrolled) == 8 and not any("visit-3" in line["file"] for line in enrolled)
    tried, *_ = run_door_trial(study, method_named("rise")).owners
    claim = "--as", tried.file.person, study.folder / tried.file.file
    (verdict,) = json_lines(run("verify", "--json", *gallery, *claim).stdout)
    assert verdict["score"] == pytest.approx(tried.points, abs=1e-3)


def test_some_people_are_measured_alone_and_a_stranger_is_in_no_model(study):
    fits = []

    class Watched(type(method_named("rise"))):
        def prior_for(self, people):
            fits.append(len(people))
            return super().prior_for(people)

    people = {"person-1", "person-3", "person-4"}
    strangers = run_door_trial(study, Watched(), people).strangers
    assert fits == [3, 2, 2, 2]
    assert {(one.file.person, one.claimed) for one in strangers} == {
        (stranger, claimed) for stranger in people for claimed in people - {stranger}
    }
    assert door_figures(run_door_trial(study, method_named("rise"), {"person-1"})).fmr is None
