import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from heatprint import CameraClassifier, PlateClassifier
from heatprint.simulation.study import Cohort

PEOPLE, VISITS = 3, 3
NAMES = np.repeat(["ada", "bo", "cy"], VISITS)


def captures(cohort):
    return [cohort.capture(person, visit) for person, visit in np.ndindex(PEOPLE, VISITS)]


@pytest.fixture(scope="module")
def images():
    return np.array([capture.frames[0] for capture in captures(Cohort("live"))])


def test_plate_recordings_pass_through_cross_validation_and_a_search():
    recordings = np.array([(each.celsius, each.seconds) for each in captures(Cohort("plate"))])
    assert cross_val_score(PlateClassifier(), recordings, NAMES, cv=3).mean() == 1
    search = GridSearchCV(PlateClassifier(), {"threshold": [None, 500]}, cv=3, refit=False)
    assert search.fit(recordings, NAMES).cv_results_["mean_test_score"].tolist() == [1, 0]


def test_camera_images_pass_through_cross_validation(images):
    classifier = clone(CameraClassifier(mm_per_pixel=2.5))
    assert classifier.get_params()["mm_per_pixel"] == 2.5
    assert cross_val_score(classifier, images, NAMES, cv=3, error_score="raise").mean() > 0.75


def test_an_image_with_no_hand_is_nobodys(images):
    empty = np.random.default_rng(0).normal(22, 0.05, images.shape[1:])
    fitted = pickle.loads(pickle.dumps(CameraClassifier().fit(images[::3], [7, 0, 4])))
    assert fitted.predict([images[0], empty]).tolist() == [7, -1]
    scores = fitted.decision_function([images[0], empty])
    assert fitted.classes_[scores[0].argmax()] == 7 and not scores[1].any()


def test_mistakes_are_named(images):
    with pytest.raises(NotFittedError):
        CameraClassifier().predict(images)
    with pytest.raises(ValueError, match="the plate's methods are"):
        PlateClassifier("hemd").fit(images, NAMES)
    with pytest.raises(TypeError, match="sequence of captures"):
        CameraClassifier().fit("hand.png", ["ada"])
