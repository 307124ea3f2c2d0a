"""`hemd` and `posed-hemd`, on simulated people and on copies of real outlines."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heatprint.camera import hands
from heatprint.camera.features import DIGIT, KIND
from heatprint.camera.hands import find_hands, poses_of_largest_hand
from heatprint.camera.parameters import DEFAULTS, CameraParameters, Weighing
from heatprint.gallery import Gallery
from heatprint.kernels.misfit import outlier_correction
from heatprint.methods import method_named
from heatprint.readers import read_capture
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.recognition.methods.hemd import Print, Prints
from heatprint.recognition.methods.posed_hemd import Shape, Shapes
from heatprint.recognition.scores import DEFAULT_THRESHOLD, ScoreCalibration
from heatprint.simulation import camera
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.study import Cohort
from heatprint.support.packing import pack
from heatprint.transport import bound_vector, emd
from tests.core.reposing import Puppet, outlines, picture

HEMD, POSED = method_named("hemd"), method_named("posed-hemd")
PEOPLE = range(10)


def shown(person, visit, how=camera.live, **options):
    rng = np.random.default_rng([person, visit])
    return how(Person.random(person), Visit.random(rng, pegged=False), rng, **options)


@pytest.fixture(scope="module")
def references():
    return {str(i): [POSED.extract(shown(i, visit)) for visit in range(3)] for i in PEOPLE}


@pytest.fixture(scope="module")
def gallery(references):
    return Gallery.from_bytes(Gallery.from_references(POSED, references).to_bytes())


def points(gallery, probe):
    scores = gallery.model.scores(probe, list(gallery.templates.values()))
    return np.array([score.points for score in scores])


def rank_one(gallery, captures):
    firsts = [gallery.identify(capture).candidates[:1] for capture in captures]
    return np.mean([bool(first) and first[0][0] == str(i) for i, first in enumerate(firsts)])


def test_owners_pass_and_strangers_do_not(gallery):
    owners = [points(gallery, POSED.extract(shown(i, 9)))[i] for i in PEOPLE]
    strangers = [points(gallery, POSED.extract(shown(i, 0))) for i in range(100, 115)]
    assert np.mean(np.array(owners) >= DEFAULT_THRESHOLD) >= 0.8
    assert np.max(strangers) < DEFAULT_THRESHOLD


def test_strangers_with_alike_hands_do_not_pass_where_one_person_is_enrolled():
    alike = Cohort("live", 7, variety=0.6)
    shapes = [POSED.extract(alike.capture(person, 0)) for person in range(12)]
    for owner in shapes:
        alone = Gallery.from_references(POSED, {"owner": [owner]})
        strangers = [points(alone, shape)[0] for shape in shapes if shape is not owner]
        assert max(strangers) < DEFAULT_THRESHOLD


def test_the_same_footage_always_gives_the_very_same_features():
    for footage in (shown(0, 0), shown(0, 0, camera.trace, age_s=60)):
        with ThreadPoolExecutor(2) as threads:
            assert len(set(map(pack, threads.map(POSED.extract, [footage] * 4)))) == 1


def test_a_model_keeps_its_parameters_and_scores_by_them(gallery, references):
    lenient = CameraParameters(weighing=Weighing(other_hand_evidence=1000))
    tuned = Gallery.from_references(POSED.with_parameters(lenient), references)
    other_hand = msgspec.structs.replace(references["3"][0], left=True)
    assert points(Gallery.from_bytes(tuned.to_bytes()), other_hand)[3] > DEFAULT_THRESHOLD
    assert points(gallery, other_hand)[3] < 3


def test_the_other_hand_is_found_by_a_search_but_does_not_verify(gallery):
    footage = shown(3, 9)
    mirrored = msgspec.structs.replace(footage, frames=footage.frames[:, ::-1])
    assert gallery.identify(mirrored).candidates[0][0] == "3"
    assert points(gallery, POSED.extract(mirrored))[3] < 3


@pytest.mark.parametrize("options", [{}, {"glove": True}, {"age_s": 30, "frames": 5}])
def test_prints_are_matched_to_bare_hands(gallery, options):
    assert rank_one(gallery, [shown(i, 9, camera.trace, **options) for i in PEOPLE]) >= 0.8


def test_prints_become_candidates_even_among_a_few_live_hands(gallery):
    found = [gallery.identify(shown(i, 9, camera.trace, age_s=15)) for i in PEOPLE]
    named = {i: each.candidates[0][0] for i, each in enumerate(found) if each.reason is None}
    assert len(named) >= 4
    assert all(person == str(i) for i, person in named.items())


def test_a_hand_has_less_evidence_for_an_enrolled_print_than_the_print_has_for_it(references):
    hand, mark = references["3"][0], POSED.extract(shown(3, 9, camera.trace))
    weighing = Weighing(withheld_evidence=(0.0, 0.0, 0.0))
    method, site = POSED.with_parameters(CameraParameters(weighing=weighing)), POSED.basis_type()
    assert method.distances(site, hand, [Shapes([mark])]) > 1.2 * method.distances(
        site, mark, [Shapes([hand])]
    )


def test_a_site_cannot_loosen_the_scale_past_what_holds_for_poor_captures(gallery):
    distance = 1.01 * POSED.loosest.distances[-1]
    loose = ScoreCalibration(POSED.prior, bound=POSED.prior.scaled(2))
    assert loose.score(distance).points > DEFAULT_THRESHOLD
    assert loose.no_looser_than(POSED.loosest).score(distance).points < DEFAULT_THRESHOLD
    assert gallery.model.calibration.score(distance).points < DEFAULT_THRESHOLD


def test_a_finger_that_is_hidden_at_rest_is_measured_while_the_hand_moves():
    rng = np.random.default_rng(0)
    visit = replace(Visit.random(rng, pegged=False), turn_deg=90.0, shift_mm=np.array([85.0, 0]))
    moved = replace(visit, shift_mm=np.array([62.0, 0]))
    resting, moving = (camera.live(Person.random(1), each, rng, 3) for each in (visit, moved))
    film = Footage(np.concatenate([resting.frames, moving.frames[:1]]), radiometric=True)
    middle_reach = (KIND == "reach") & (DIGIT == 2)
    assert np.isinf(POSED.extract(resting).extra_variances[middle_reach])
    assert np.isfinite(POSED.extract(film).extra_variances[middle_reach])


def test_a_capture_that_shows_too_little_is_refused_with_its_cause():
    rng = np.random.default_rng(0)
    visit = replace(Visit.random(rng, pegged=False), turn_deg=90.0)
    cut = replace(visit, shift_mm=np.array([140.0, 0]))
    closed = replace(visit, digits_deg=np.array([-14.0, 3.0, 0.0, -3.0, -6.0]))
    refusals = [POSED.extract(camera.live(Person.random(1), each, rng)) for each in (cut, closed)]
    assert refusals == [Unsuitable("cut_off"), Unsuitable("fingers_together")]


def test_enrollment_asks_for_another_pose_until_it_has_one(references):
    assert "spread differently" in POSED.enrollment_advice(references["0"][:1] * 3)
    assert POSED.enrollment_advice(references["0"]) is None


def test_a_missing_finger_lowers_the_score_and_keeps_the_rank(gallery):
    whole = POSED.extract(shown(4, 9))
    partial = msgspec.structs.replace(
        whole, extra_variances=np.where(DIGIT == 4, np.inf, whole.extra_variances)
    )
    assert points(gallery, partial).argmax() == 4
    assert points(gallery, partial)[4] < points(gallery, whole)[4]


def test_with_nothing_measured_nobody_comes_close(gallery):
    whole = POSED.extract(shown(4, 9))
    blank = msgspec.structs.replace(
        whole, extra_variances=np.full_like(whole.extra_variances, np.inf)
    )
    assert points(gallery, blank).max() < 3


def test_size_is_evidence_only_where_the_scale_is_known(gallery):
    def own_points(mm_per_pixel):
        footage = msgspec.structs.replace(shown(2, 9), mm_per_pixel=mm_per_pixel)
        return points(gallery, POSED.extract(footage))[2]

    assert own_points(2.6) < own_points(None) < own_points(2.2)


def test_a_thumb_tucked_in_or_flung_out_still_matches(gallery):
    for thumb_deg in (-14, -85):
        rng = np.random.default_rng(0)
        visit = replace(Visit.random(rng), digits_deg=np.array([thumb_deg, -10, 0, 10, 24]))
        assert gallery.identify(camera.live(Person.random(5), visit, rng)).candidates[0][0] == "5"


def test_a_reference_of_the_wrong_hand_does_not_spoil_the_others(gallery, references):
    model, probe = gallery.model, POSED.extract(shown(0, 9))
    clean, mixed = references["0"], [references["1"][0], *references["0"]]
    scores = model.scores(probe, [model.template(clean), model.template(mixed)])
    assert scores[0] == scores[1]


def test_a_search_gives_what_comparing_with_everyone_does(references):
    people = [[shape] for shapes in references.values() for shape in shapes]
    basis = POSED.fit(people)
    templates = [POSED.template(basis, shapes) for shapes in people]
    for probe in (POSED.extract(shown(i, 9)) for i in (1, 200)):
        distances = POSED.distances(basis, probe, templates)
        indices, found = zip(*POSED.searcher(basis, templates)(probe, 5), strict=True)
        assert list(indices) == distances.argsort()[:5].tolist()
        assert found == pytest.approx(np.sort(distances)[:5])


def test_a_shortlist_keeps_the_owner_among_a_crowd(references):
    rng, shapes = np.random.default_rng(0), [own[0] for own in references.values()]
    spreads = np.std([shape.values for shape in shapes], axis=0)
    crowd = [
        Shape.of(False, 0, shape.values + rng.normal(0, spreads), shape.extra_variances)
        for shape in shapes * 20
    ]
    brief = POSED.with_parameters(CameraParameters(weighing=Weighing(shortlisted=0)))
    basis, templates = POSED.fit(list(references.values())), [Shapes([s]) for s in shapes + crowd]
    for owner in (1, 2, 3):
        probe = references[str(owner)][1]
        ((found, distance),) = brief.searcher(basis, templates)(probe, 1)
        assert found == owner
        assert distance == pytest.approx(POSED.distances(basis, probe, [templates[owner]])[0])


def test_agreeing_on_an_unusual_hand_counts_for_more(references):
    site = POSED.fit(list(references.values()))
    usual = Shape.of(False, 0, np.array(site.mean), np.zeros(len(KIND)))
    long_index = usual.values + 4 * ((KIND == "reach") & (DIGIT == 1))
    unusual = Shape.of(False, 0, long_index, usual.extra_variances)
    of_usual, of_unusual = (POSED.distances(site, s, [Shapes([s])])[0] for s in (usual, unusual))
    assert of_unusual < of_usual


def test_a_real_hand_passes_among_people_who_are_nothing_like_it(samples, references):
    paths = sorted((samples / "cold-hand").glob("*.tif"))[6:11]
    real = [POSED.extract(read_capture(path)) for path in paths]
    gallery = Gallery.from_references(POSED, references | {"real": real[::2]})
    assert min(points(gallery, probe)[-1] for probe in real[1::2]) >= DEFAULT_THRESHOLD


def test_the_line_where_a_print_ran_off_its_surface_is_not_measured():
    (hand,) = find_hands(footage := shown(2, 9, camera.trace, age_s=15))
    rows, columns = np.indices(footage.frames.shape[1:])
    on_hand_mm = hand.frame.to_hand(columns + 1j * rows)
    off = on_hand_mm.imag < -82
    cut = np.where(off, np.median(footage.frames), footage.frames)
    shape = POSED.extract(msgspec.structs.replace(footage, frames=cut))
    seen = np.isfinite(shape.extra_variances[KIND == "reach"])
    assert seen.tolist() == [True, False, False, False, True]


def test_a_print_is_told_from_a_patterned_surface_by_its_fading():
    rng = np.random.default_rng(0)
    scene = camera.trace_scene(Person.random(3), Visit.random(rng, False), rng, age_s=40)
    sensor, pattern_c = camera.SimulatedCamera(rng), rng.normal(0, 1, (120, 160))
    ends = [sensor.frame(scene, s) + cv2.GaussianBlur(pattern_c, (0, 0), 2) for s in (0, 60)]
    still, fading = (
        poses_of_largest_hand(Footage(np.repeat(np.float32(frames), 16, axis=0), True), DEFAULTS)[0]
        for frames in (ends[:1] * 2, ends)
    )
    assert fading.clutter < 0.6 * still.clutter


def test_reposed_copies_of_real_outlines_are_identified(samples):
    rng = np.random.default_rng(0)
    puppets = [Puppet(image, rng) for image in outlines(samples)[5::10]]
    enrolled = {str(i): [POSED.extract(picture(p.pose(rng)))] for i, p in enumerate(puppets)}
    gallery = Gallery.from_references(POSED, enrolled)
    assert rank_one(gallery, [picture(puppet.pose(rng)) for puppet in puppets]) >= 0.9


@pytest.mark.parametrize("method", [HEMD, POSED], ids=lambda method: method.name)
def test_turned_and_shifted_real_outlines_are_identified(samples, method):
    images = outlines(samples)[::10]
    enrolled = {str(i): [method.extract(picture(image))] for i, image in enumerate(images)}
    copies = []
    for i, image in enumerate(images):
        turn = cv2.getRotationMatrix2D((80, 80), 47 * i, 1) + np.array([[0, 0, 35], [0, 0, 45]])
        copies.append(picture(cv2.warpAffine(image, turn, (240, 240))))
    assert rank_one(Gallery.from_references(method, enrolled), copies) >= 0.95


def test_hemd_lets_the_five_nearest_prints_vote():
    def at(y):
        points = np.array([[0, y]], np.float32)
        return Print(points, None, bound_vector(points))

    templates = [Prints([at(1)]), Prints([at(2), at(3), at(4)]), Prints([at(5), at(6), at(7)])]
    assert [owner for owner, _ in HEMD.searcher(None, templates)(at(0), 3)] == [1, 0, 2]
    assert HEMD.distances(None, at(0), templates) == pytest.approx([1, 2, 5])


def test_hemd_compares_sizes_only_where_both_are_known_and_an_evaluation_names_as_a_search_does():
    rng = np.random.default_rng(0)

    def drawn():
        points = rng.normal(size=(8, 2)).astype(np.float32)
        return Print(points, [None, 40.0, 55.0][rng.integers(3)], bound_vector(points))

    def distance(a, b):
        return emd(a.points, b.points * (b.size_mm / a.size_mm if a.size_mm and b.size_mm else 1))

    templates = [Prints([drawn() for _ in range(4)]) for _ in range(5)]
    for probe in (drawn() for _ in range(20)):
        distances, named = HEMD.compare(None, probe, templates)
        least = [min(distance(probe, each) for each in own.references) for own in templates]
        assert distances == pytest.approx(least, rel=1e-5)
        assert named == HEMD.searcher(None, templates)(probe, 1)[0][0]


def test_a_capture_is_searched_once_and_again_whenever_it_is_given_again(gallery, monkeypatch):
    searches, search, footage = [], hands.propose_hands, shown(0, 5)
    monkeypatch.setattr(hands, "propose_hands", lambda *given: searches.append(1) or search(*given))
    Gallery().enroll("ada", footage)
    assert gallery.verify("0", footage) and len(searches) == 2
    footage.frames[:] = shown(1, 5).frames  # as a program that reuses its buffer does
    assert not gallery.verify("0", footage)


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32), count=st.integers(1, 12))
def test_the_kernel_agrees_with_widening_the_covariance_outright(seed, count):
    rng = np.random.default_rng(seed)
    root, difference = rng.normal(size=(count, count + 2)), rng.normal(size=count)
    covariance, extra_variances = root @ root.T + np.eye(count), rng.choice([0, 0.5, 30], count)
    precision = np.linalg.inv(covariance)

    def cost(covariance):
        square = difference @ np.linalg.solve(covariance, difference)
        return square + np.linalg.slogdet(covariance).logabsdet

    (change,), _ = outlier_correction(
        precision, difference[None] @ precision, extra_variances[None], np.inf
    )
    expected = (
        cost(covariance + np.diag(extra_variances))
        - np.log(extra_variances[extra_variances > 0]).sum()
    )
    assert cost(covariance) + change == pytest.approx(expected)


def test_the_kernel_excuses_one_wild_measure():
    changes, outliers = outlier_correction(
        np.eye(3), np.array([[0, 50.0, 1], [0, 2, 1]]), np.zeros((2, 3)), 8.0
    )
    assert outliers.tolist() == [1, 0]
    assert changes == pytest.approx([1 + np.log(2500) - 2500, 0])
