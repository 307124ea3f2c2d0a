import pytest

from heatprint import gallery as galleries
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.methods import method_named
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
    extended = gallery.extended({"p0": [features(0)], "new": [features(20), features(20)]})
    at_once = Gallery.from_references(METHOD, gallery.references() | {"new": [features(20)]})
    assert extended.to_bytes() == at_once.to_bytes()


def test_a_large_gallery_keeps_its_model_until_it_has_grown_by_a_tenth(gallery, monkeypatch):
    monkeypatch.setattr(galleries, "FITTED_PEOPLE", len(gallery))
    grown = gallery.extended({"new": [features(20)]})
    assert grown.model.hash == gallery.model.hash
    assert Gallery.from_bytes(grown.to_bytes()).rank(features(20, 1))[0][0] == "new"
    assert grown.extended({"newer": [features(21)]}).model.hash != gallery.model.hash
