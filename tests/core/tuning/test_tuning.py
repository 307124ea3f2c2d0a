"""Estimating parameters, refusing a tuning, its file, and a gallery that adopts it."""

import math
from dataclasses import replace as changed

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from heatprint import Gallery
from heatprint.camera.features import KIND
from heatprint.camera.parameters import DEFAULTS
from heatprint.camera.shapes import Shape
from heatprint.cli import main
from heatprint.errors import Conflict, HeatprintError
from heatprint.evaluation.door_figures import DoorFigures
from heatprint.evaluation.rates import Rate
from heatprint.methods import method_named
from heatprint.plate.casts import pattern_evidence
from heatprint.plate.merging import merge
from heatprint.recognition.safe_ranges import held_within, safe_ranges, with_numbers
from heatprint.recognition.tuning import Tuning
from heatprint.simulation.study import Cohort, write_study
from heatprint.support.packing import Format
from heatprint.tuning import camera, plate
from heatprint.tuning.trial import objections
from heatprint.tuning.volunteer import Volunteer

RISE, USUAL = method_named("rise"), Cohort("plate")
STRICT = Tuning.of(RISE.tuned(RISE.parameters, RISE.prior.scaled(0.2)), 20, simulated=False)


def estimated(estimator, volunteers, method):
    ranges = safe_ranges(method)
    numbers = estimator.estimate(volunteers, method.parameters, ranges)
    return with_numbers(method.parameters, held_within(ranges, numbers))


class Pegless(Cohort):
    def _arrival(self, person, rng):
        who, how = super()._arrival(person, rng)
        return who, changed(how, shift_mm=3 * how.shift_mm, flush_c=1.0)


@pytest.fixture(scope="module")
def volunteers():
    cohort = Pegless("plate")
    maps = [[RISE.extract(cohort.capture(p, visit)) for visit in range(4)] for p in range(5)]
    casts = [[RISE.extract(cohort.attack(p, "silicone", n)) for n in range(2)] for p in range(5)]
    return [Volunteer(own[:2], own[2:], fakes) for own, fakes in zip(maps, casts, strict=True)]


def test_without_attacks_only_the_matcher_is_widened(volunteers):
    tuned = estimated(plate, [one._replace(attacks=[]) for one in volunteers], RISE)
    assert tuned.deformation.shift_mm > 1.3 * RISE.parameters.deformation.shift_mm
    assert tuned.deformation.warmth == RISE.parameters.deformation.warmth
    assert tuned.liveness == RISE.parameters.liveness


def test_with_attacks_liveness_is_fitted_and_still_stops_them(volunteers):
    tuned = estimated(plate, volunteers, RISE)
    assert tuned.liveness != RISE.parameters.liveness

    def passed(parameters):
        return sum(
            pattern_evidence(cast, merge(one.references, parameters), parameters)
            >= parameters.liveness.heat_alone
            for one in volunteers
            for cast in one.attacks
        )

    assert passed(tuned) <= passed(RISE.parameters)


def test_a_camera_finds_the_one_spread_that_is_wider_at_the_site():
    rng = np.random.default_rng(0)
    spreads = np.select([KIND == "size", KIND == "reach"], [0.002, 2.0], 0.05)

    def captures():
        return [Shape.of(False, 0, rng.normal(0, spreads), np.zeros(len(KIND))) for _ in range(2)]

    volunteers = [Volunteer(captures(), captures(), []) for _ in range(10)]
    tuned = estimated(camera, volunteers, method_named("posed-hemd"))
    # The other features agree so well that every pair is put down to the steadiest condition.
    steadiest = min(condition.factor for condition in tuned.within_hand.conditions)
    assert 1.5 < steadiest * tuned.within_hand.reach_mm < 3.0
    assert tuned.within_hand.width_mm <= DEFAULTS.within_hand.width_mm


def door(owners, strangers=0, live=0, let_in=0):
    frr, fmr, apcer, iapar = (Rate(n, 99, 20, 0, 1) for n in (owners, strangers, live, let_in))
    return DoorFigures(30, True, fmr, frr, None, None, None, frr, {"wax": apcer}, {"wax": iapar})


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (door(5, 1, 2, 1), []),
        (door(20, 0, 1, 0), []),
        (door(19, 1, 2, 1), ["it is no better than the defaults"]),
        (door(21, 0, 0, 0), ["it refuses more owners"]),
        (door(0, 2, 2, 1), ["it admits more strangers"]),
        (door(0, 1, 2, 2), ["it admits more wax attacks"]),
        (door(0, 1, 3, 1), ["it passes more wax attacks as live"]),
    ],
)
def test_a_tuning_must_be_better_and_admit_no_more(after, expected):
    assert objections(door(20, 1, 2, 1), after) == expected


def test_a_damaged_file_is_refused():
    data = STRICT.to_bytes()
    assert Tuning.from_bytes(data) == STRICT
    for bad in data[:-20], data[:-30] + bytes([data[-30] ^ 1]) + data[-29:]:
        with pytest.raises(HeatprintError, match="damaged"):
            Tuning.from_bytes(bad)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"changes": {"liveness.heat_alone": -100}}, "heat_alone to -100, outside the safe range"),
        ({"changes": {"liveness.heat_alone_early": math.nan}}, "outside the safe range"),
        ({"changes": {"liveness.owner_share": 0}}, "outside the safe range"),
        ({"changes": {"comparison.rounds": 1e9}}, "outside the safe range"),
        ({"changes": {"liveness.heat_and_pulse": 0}}, "which no tuning may"),
        ({"changes": {"nonsense": 1}}, "which no tuning may"),
        ({"prior": RISE.prior.scaled(1.1)}, "its prior"),
        ({"prior": {"distances": [0.04, 0.05, 0.06, 0.07]}}, "out of order"),
        ({"margin_points": -30}, "margin_points"),
        ({"method": "pca"}, "cannot be tuned"),
    ],
)
def test_a_rewritten_file_with_a_sound_checksum_cannot_leave_the_safe_ranges(fields, cause):
    rewritten = Format("tuning", 1, dict, checksummed=True).dump(
        msgspec.to_builtins(STRICT) | fields
    )
    with pytest.raises(HeatprintError, match=cause):
        Tuning.from_bytes(rewritten)


def test_the_most_lenient_tuning_still_refuses_casts_and_strangers():
    lenient = {
        name: safe.least if name.startswith("liveness") else safe.most
        for name, safe in safe_ranges(RISE).items()
    }
    gallery = Gallery()
    gallery.enroll("ada", [USUAL.capture(0, visit) for visit in range(3)])
    gallery.adopt(Tuning("rise", lenient, RISE.prior, 20, simulated=False))
    for kind in "silicone", "gelatin", "metal":
        assert gallery.verify("ada", USUAL.attack(0, kind), threshold=0).liveness != "passed"
    assert not any(gallery.verify("ada", USUAL.capture(person, 0)) for person in (1, 2, 3))


def test_a_gallery_keeps_a_tuning_as_it_grows_and_drops_it_without_a_trace(tmp_path):
    gallery, probe = Gallery(), USUAL.capture(0, 4)
    gallery.enroll("ada", [USUAL.capture(0, visit) for visit in range(3)])
    untuned = gallery.to_bytes()
    (tmp_path / "tuning").write_bytes(STRICT.to_bytes())
    gallery.adopt(str(tmp_path / "tuning"))
    grown = Gallery.from_bytes(gallery.to_bytes())
    grown.enroll("bob", USUAL.capture(1, 0))
    gallery.drop_tuning()
    assert list(grown) == ["ada", "bob"]
    assert grown.verify("ada", probe).score.points < 5 < gallery.verify("ada", probe).score.points
    assert gallery.to_bytes() == untuned
    for wrong in Tuning.of(method_named("posed-hemd"), 20, False), replace(STRICT, simulated=True):
        with pytest.raises(Conflict):
            gallery.adopt(wrong)


def test_a_margin_comes_off_every_score_and_survives_a_refit():
    gallery, probe = Gallery(), USUAL.capture(0, 4)
    gallery.enroll("ada", [USUAL.capture(0, visit) for visit in range(3)])
    points = gallery.verify("ada", probe).score.points
    gallery.adopt(Tuning.of(RISE, 20, False, margin_points=3.0))
    gallery = Gallery.from_bytes(gallery.to_bytes())
    gallery.enroll("ada", USUAL.capture(0, 0))
    assert gallery.verify("ada", probe).score.points == pytest.approx(points - 3)


def test_too_small_a_study_is_refused_with_the_size_that_is_needed(tmp_path):
    list(write_study(tmp_path / "study", USUAL, people=2, bare=2, gloved=0))
    result = CliRunner().invoke(main, ["tune", str(tmp_path / "study")])
    assert (result.exit_code, "needs 14 people" in result.output) == (2, True)
    assert not (tmp_path / "study.tuning").exists()
