import copy
import pickle

import numpy as np
import pytest

import heatprint
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.methods import method_named
from heatprint.recognition import gallery_contents
from heatprint.simulation.study import Cohort

METHOD, COHORT = method_named("posed-hemd"), Cohort("live", seed=7)


def features(person, visit=0):
    return METHOD.extract(COHORT.capture(person, visit))


@pytest.fixture(scope="module")
def gallery():
    return Gallery.from_references(METHOD, {f"p{i}": [features(i)] for i in range(12)})


def test_a_saved_gallery_is_private_and_answers_the_same(gallery, tmp_path):
    gallery.save(path := tmp_path / "gallery")
    probe = COHORT.capture(3, 1)
    assert Gallery.load(path).identify(probe) == gallery.identify(probe)
    assert gallery.identify(probe).candidates[0][0] == "p3"
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_search_pays_for_the_gallerys_size_and_lists_even_for_a_stranger(gallery):
    found = gallery.identify(COHORT.capture(99, 0), top=3)
    assert (found.outcome, found.reason, len(found.candidates)) == ("nobody", "no_match", 3)
    assert gallery.needed_score == pytest.approx(40.79, abs=0.01)


def test_a_changed_or_cut_gallery_is_refused(gallery):
    data = gallery.to_bytes()
    for at in [*range(48), *range(48, len(data), 499)]:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :]):
            with pytest.raises(HeatprintError):
                Gallery.from_bytes(damaged)


def test_extending_equals_enrolling_at_once_and_adds_nothing_twice(gallery):
    extended = copy.deepcopy(gallery)
    extended.add_references(METHOD, {"p0": [features(0)], "new": [features(20), features(20)]})
    at_once = Gallery.from_references(METHOD, gallery.references() | {"new": [features(20)]})
    assert extended.to_bytes() == at_once.to_bytes()


def test_a_large_gallery_keeps_its_model_until_it_has_grown_by_a_tenth(gallery, monkeypatch):
    monkeypatch.setattr(gallery_contents, "FITTED_PEOPLE", len(gallery))
    grown = copy.deepcopy(gallery)
    grown.enroll("new", COHORT.capture(20, 0))
    assert grown.model.hash == gallery.model.hash
    assert Gallery.from_bytes(grown.to_bytes()).rank(features(20, 1))[0][0] == "new"
    grown.enroll("newer", COHORT.capture(21, 0))
    assert grown.model.hash != gallery.model.hash


def test_paths_strings_and_arrays_give_the_same_answer(gallery, tmp_path):
    image = COHORT.capture(3, 1).frames[0]
    np.save(path := tmp_path / "hand.npy", image)
    gallery.save(str(tmp_path / "gallery"))
    loaded = heatprint.Gallery.load(str(tmp_path / "gallery"))
    first, *others = (loaded.verify("p3", given) for given in (image, image[None], path, str(path)))
    assert others == [first] * 3
    assert first.score.points > loaded.verify("p4", image).score.points
    assert loaded.verify("p3", image, threshold=first.score.points).accepted
    assert loaded.verify("p3", image, threshold=first.score.points + 0.01).reason == "no_match"


def test_a_plate_gallery_is_pickled_before_and_after_it_has_enough_people_to_fit():
    cohort, plates = Cohort("plate"), Gallery("pca")
    ada, bo = (cohort.capture(person, 0) for person in range(2))
    assert plates.enroll("ada", (ada.celsius, ada.seconds)) == 1
    with pytest.raises(HeatprintError, match="at least 2 people"):
        plates.identify(ada)
    plates = pickle.loads(pickle.dumps(plates))
    plates.enroll("bo", [{"celsius": bo.celsius, "seconds": bo.seconds}])
    found = plates.identify(np.stack([bo.celsius, bo.seconds]))
    assert found.candidates[0][0] == "bo"
    assert pickle.loads(pickle.dumps(plates)).identify(bo) == found


@pytest.mark.parametrize("fitted", [False, True])
def test_enrolling_in_a_copy_leaves_the_original_as_it_was(fitted):
    original, stranger = Gallery(), COHORT.capture(1, 0)
    original.enroll("ada", COHORT.capture(0, 0))
    if fitted:
        assert not original.verify("ada", stranger)
    twin = copy.copy(original)
    for person in ("ada", "bo"):
        twin.enroll(person, stranger)
    assert (original.people, twin.people) == (["ada"], ["ada", "bo"])
    assert not original.verify("ada", stranger)


def test_a_capture_with_no_hand_is_left_out_and_a_failed_call_changes_nothing():
    fresh, hand = Gallery(), COHORT.capture(0, 0)
    empty = np.random.default_rng(0).normal(22, 0.05, (120, 160))
    for captures in ([empty], [hand, "missing.png"], [hand, Cohort("plate").capture(0, 0)], []):
        with pytest.raises(HeatprintError):
            fresh.enroll("ada", captures)
    assert (fresh.people, fresh.method) == ([], None)
    with pytest.warns(UserWarning, match="capture 2 is unsuitable"):
        assert fresh.enroll("Zoe\u0308", hand, empty) == 1
    assert "Zo\u00eb" in fresh


IMAGE = np.full((120, 160), 22.0)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda g: g.identify(None), TypeError, "not NoneType"),
        (lambda g: g.identify(IMAGE.tolist()), TypeError, "not list"),
        (lambda g: g.identify(IMAGE.astype(str)), TypeError, "hold numbers"),
        (lambda g: g.identify(IMAGE[0]), HeatprintError, "rows, columns"),
        (lambda g: g.identify(np.ones((2, 44, 23))), HeatprintError, "need their times"),
        (lambda g: g.identify((np.ones((44, 23)),) * 2), TypeError, r"arrays of \(scans, 44"),
        (lambda g: g.identify(IMAGE, top=0), HeatprintError, "top must be"),
        (lambda g: g.identify(IMAGE, mm_per_pixel=-1), HeatprintError, "positive"),
        (lambda g: g.verify(IMAGE, "p0"), TypeError, "person is named by a string"),
        (lambda g: g.verify("ada", IMAGE), HeatprintError, "nobody named 'ada'"),
        (lambda g: g.verify("p0", "missing.png"), HeatprintError, "missing.png: cannot be read"),
        (lambda g: g.verify("p0", IMAGE, threshold="30"), TypeError, "number is needed"),
        (lambda g: g.verify("p0", IMAGE, threshold=np.nan), HeatprintError, "from 0 up"),
        (lambda g: g.enroll(7, IMAGE), TypeError, "not by int"),
        (lambda _: Gallery.load(3), TypeError, "string or a path"),
        (lambda _: Gallery("best"), HeatprintError, "unknown method"),
        (lambda _: Gallery().identify(IMAGE), HeatprintError, "is empty"),
    ],
)
def test_a_mistake_is_named(gallery, call, error, cause):
    with pytest.raises(error, match=cause):
        call(gallery)


def test_saving_replaces_a_gallery_and_nothing_else(gallery, tmp_path):
    gallery.save(tmp_path / "gallery")
    gallery.save(tmp_path / "gallery")
    (tmp_path / "notes").write_text("my gallery")
    with pytest.raises(HeatprintError, match="never replaced"):
        gallery.save(tmp_path / "notes")


def test_a_result_is_true_only_for_the_right_hand(gallery):
    own, strangers = COHORT.capture(3, 0), COHORT.capture(99, 0)
    assert gallery.verify("p3", own, 30) and gallery.identify(own, 5, 30)
    assert not gallery.verify("p3", strangers) and not gallery.identify(strangers)


def test_a_dictionary_may_hold_notes_and_an_array_may_hold_paths(gallery, tmp_path):
    frames = COHORT.capture(3, 1).frames
    arrays = {"frames": frames, "radiometric": True}
    noted = arrays | {"file": "hand.tiff", "mm_per_pixel": None}
    assert gallery.verify("p3", noted) == gallery.verify("p3", arrays)
    with pytest.raises(HeatprintError, match="differ in length"):
        gallery.verify("p3", arrays | {"frames": [[1], [1, 2]]})
    np.save(path := tmp_path / "hand.npy", frames)
    assert Gallery().enroll("ada", np.array([str(path)])) == 1
