import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from heatprint import EmdIndex, emd, transport
from heatprint.transport import MAX_POINTS, Query, bound_vector, transport_plan

LAYOUTS = {
    "cloud": lambda rng, n: rng.normal(size=(n, 2)),
    "duplicates": lambda rng, n: rng.integers(0, 3, (n, 2)).astype(float),
    "pixels": lambda rng, n: rng.integers(0, 30, (n, 2)).astype(float),
    "line": lambda rng, n: np.outer(rng.random(n), [3.0, 1.0]),
    "one place": lambda rng, n: np.ones((n, 2)),
    "outliers": lambda rng, n: rng.normal(size=(n, 2)) * np.where(rng.random((n, 1)) < 0.1, 1e7, 1),
    "far away": lambda rng, n: rng.normal(size=(n, 2)) + 1e8,
}
WEIGHTS = {
    "even": lambda rng, n: np.ones(n),
    "uneven": lambda rng, n: rng.random(n) + 0.01,
    "zeros": lambda rng, n: np.r_[1.0, rng.integers(0, 2, n - 1)],
    "wide": lambda rng, n: 10 ** rng.uniform(-20, 0, n),
}


@st.composite
def weighted_sets(draw, most=70):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(1, most))
    layout, weights = draw(st.sampled_from(list(LAYOUTS))), draw(st.sampled_from(list(WEIGHTS)))
    return LAYOUTS[layout](rng, count), WEIGHTS[weights](rng, count)


def pot(x, y, a, b):
    costs = cdist(x, y)
    scale = costs.max() or 1.0  # POT's own tolerances suit costs near 1
    return scale * ot.emd2(a / a.sum(), b / b.sum(), costs / scale, numItermax=10**7)


def outline(rng, count=128):
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radius = 1 + sum(rng.normal(0, 0.1) * np.cos(k * turn + rng.normal()) for k in range(1, 8))
    return radius[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])


@settings(max_examples=400)
@given(weighted_sets(), weighted_sets())
def test_awkward_sets_agree_with_pot(first, second):
    (x, a), (y, b) = first, second
    diagonal = np.hypot(*np.ptp(np.vstack([x, y]), axis=0))
    assert emd(x, y, a, b) == pytest.approx(pot(x, y, a, b), rel=0, abs=1e-10 * diagonal)


@pytest.mark.parametrize("scale", [1e-100, 1e-4, 1.0, 1e6, 1e25])
@pytest.mark.parametrize("sizes", [(128, 128), (97, 300), (513, 20)])
def test_shuffled_outlines_agree_with_pot_at_any_scale(scale, sizes):
    rng = np.random.default_rng(sizes)
    x, y = (rng.permutation(outline(rng, count)) * scale for count in sizes)
    a, b = (rng.uniform(0.2, 1, count) for count in sizes)
    assert emd(x, y, a, b) == pytest.approx(pot(x, y, a, b), rel=1e-11, abs=0)


def test_a_box_near_the_smallest_float_does_not_overflow():
    x, y = np.random.default_rng(0).random((2, 30, 2))
    assert emd(x * 1e-300, y * 1e-300) / 1e-300 == pytest.approx(emd(x, y), rel=1e-11)


@pytest.mark.parametrize("sizes", [(100, 156), (128, 129), (300, 290)])
def test_exact_costs_solve_what_a_shared_outlier_hides_from_rough_ones(sizes):
    rng = np.random.default_rng(sizes)
    x, y = (np.vstack([[1e8, 0], outline(rng, count - 1)]) for count in sizes)
    a, b = (np.r_[1, rng.dirichlet(np.ones(count - 1))] for count in sizes)
    assert emd(x, y, a, b) == pytest.approx(pot(x[1:], y[1:], a[1:], b[1:]) / 2, rel=1e-3)


@pytest.mark.parametrize("shift", [0.0, 1e-6, 0.02, 0.5, 1e4])
def test_a_shifted_copy_is_as_far_as_it_was_shifted(shift):
    x = outline(np.random.default_rng(0), 600)
    assert emd(x, np.add(x[::-1], [0, shift])) == pytest.approx(shift, rel=1e-9, abs=1e-15)


def test_any_array_like_will_do():
    points = np.array([[0, 0], [9, 9], [0, 2]], np.int16)
    points.flags.writeable = False
    assert emd([(3, 4)], [(0, 0)]) == 5
    assert emd(points[::2], np.asfortranarray([[1.0, 0], [1, 2]]), [2, 2]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("points", "weights", "cause"),
    [
        ([], None, "empty"),
        (np.empty((0, 2)), None, "empty"),
        ([1, 2], None, "shape"),
        ([[1, 2, 3]], None, "shape"),
        ([[0, np.nan]], None, "finite"),
        ([[np.inf, 0]], None, "finite"),
        ([[0, 0], [1, 1]], [2, -1], "negative"),
        ([[0, 0]], [np.nan], "numbers"),
        ([[0, 0]], [np.inf], "finite sum"),
        ([[0, 0]], [0], "positive"),
        ([[0, 0]], [1, 1], "1 points"),
        (np.zeros((MAX_POINTS + 1, 2)), None, "may have"),
    ],
)
def test_bad_sets_are_refused_everywhere(points, weights, cause):
    good = [[0.0, 0.0]]
    for call in (
        lambda: emd(points, good, weights),
        lambda: emd(good, points, None, weights),
        lambda: EmdIndex([points], [weights]),
        lambda: EmdIndex([good]).nearest(points, weights),
    ):
        with pytest.raises(ValueError, match=cause):
            call()


@given(weighted_sets(), weighted_sets())
def test_the_plan_moves_each_points_mass_at_the_stated_cost(first, second):
    (x, a), (y, b) = first, second
    plan = transport_plan(x, y, a, b)
    lengths = np.hypot(*(x[plan.sources] - y[plan.sinks]).T)
    assert np.bincount(plan.sources, plan.masses, len(x)) == pytest.approx(a / a.sum(), abs=1e-10)
    assert np.bincount(plan.sinks, plan.masses, len(y)) == pytest.approx(b / b.sum(), abs=1e-10)
    assert plan.masses @ lengths == pytest.approx(plan.distance, abs=1e-10 * cdist(x, y).max())
    assert plan.distance == emd(x, y, a, b)


def assert_like_brute_force(index, points, weights, probe, k):
    sets = zip(points, weights, strict=True)
    distances = np.array([emd(probe[0], y, probe[1], b) for y, b in sets])
    best = np.argsort(distances, kind="stable")[:k]
    found_distances, found = index.nearest(*probe, k=k)
    assert (index.lower_bounds(*probe) <= distances).all()
    assert found.tolist() == best.tolist()
    assert found_distances.tolist() == distances[best].tolist()


@given(st.lists(weighted_sets(), min_size=1, max_size=12), weighted_sets(), st.integers(1, 6))
def test_the_index_finds_what_brute_force_does_among_awkward_sets(sets, probe, k):
    points, weights = zip(*(sets + sets[:2] + [probe, probe]), strict=True)
    assert_like_brute_force(EmdIndex(points, weights), points, weights, probe, k)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-60, 0), (1e20, 0), (1, 1e6)])
def test_the_index_finds_what_brute_force_does_among_close_rivals(scale, offset):
    rng = np.random.default_rng(1)
    shape = outline(rng)
    points = (shape + rng.normal(0, 0.05, (153, 128, 2))) * scale + offset
    weights = rng.uniform(0.5, 1, (153, 128))
    index = EmdIndex(points[3:], weights[3:])
    for probe in zip(points[:3], weights[:3], strict=True):
        assert_like_brute_force(index, points[3:], weights[3:], probe, 5)


@pytest.mark.parametrize("shortfall", [0.5, 0.99, 3.0])
def test_a_wrong_guess_at_the_kth_distance_changes_no_answer(monkeypatch, shortfall):
    monkeypatch.setattr(transport, "_SHORTFALL", shortfall)
    rng = np.random.default_rng(3)
    points = [outline(rng, count) for count in rng.integers(20, 90, 250)]
    weights = [rng.uniform(0.5, 1, len(own)) for own in points]
    probe = outline(rng), np.ones(128)
    assert_like_brute_force(EmdIndex(points, weights), points, weights, probe, 7)


@given(weighted_sets(most=300), weighted_sets(most=300))
def test_no_bound_shuts_out_a_set_at_the_very_limit(probe, other):
    (x, a), (y, b) = probe, other
    for points, weights in ((y, b), (x + 0.3, a), (x, a)):
        found, _ = EmdIndex([points], [weights]).nearest(x, a, within=emd(x, points, a, weights))
        assert len(found) == 1


def test_a_stack_of_sets_is_searched_and_checked_like_a_list():
    stack = np.random.default_rng(4).normal(size=(30, 20, 2)).astype(np.float32)
    assert_like_brute_force(EmdIndex(stack), stack, [None] * 30, (stack[0] / 2, None), 5)
    stack[-1, -1, -1] = np.nan
    with pytest.raises(ValueError, match="finite"):
        EmdIndex(stack, vectors=np.zeros((30, 256))).nearest(stack[0])


def test_an_index_of_stored_vectors_answers_batches_like_single_queries():
    rng = np.random.default_rng(2)
    sets = [outline(rng, count) for count in rng.integers(20, 90, 60)]
    stored = EmdIndex(sets[8:], vectors=[bound_vector(points) for points in sets[8:]])
    distances, indices = stored.nearest_many(sets[:8], k=3)
    singles = [EmdIndex(sets[8:]).nearest(probe, k=3) for probe in sets[:8]]
    assert np.array_equal(np.stack([distances, indices], axis=1), singles)


def test_a_search_may_find_fewer_than_asked():
    index = EmdIndex([[(0, 0)], [(0, 3)], [(0, 1)]])
    assert index.nearest([(0, 0)])[1].tolist() == [0, 2, 1]
    assert index.nearest([(0, 0)], within=1)[1].tolist() == [0, 2]
    assert EmdIndex([]).nearest([(0, 0)])[1].tolist() == []
    with pytest.raises(ValueError, match="k must"):
        index.nearest([(0, 0)], k=0)


@pytest.mark.parametrize("count", [3, 24, 25, 200])
def test_no_bound_shuts_out_a_shifted_copy_whose_bounds_are_all_tight(count):
    rng = np.random.default_rng(count)
    probe = outline(rng, count)
    for shift in rng.normal(0, 0.3, (20, 2)):
        within = emd(probe, probe + shift)
        assert EmdIndex([probe + shift]).nearest(probe, within=within)[1].tolist() == [0]


def test_one_query_serves_indexes_that_lie_near_and_far():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 2))
    query = Query(x)
    for offset, spread in [(0, 1), (40, 1), (0, 0.01), (3, 100)]:
        sets = offset + spread * rng.normal(size=(40, 60, 2))
        distances, _ = EmdIndex(sets).nearest_to(query, 3, np.inf)
        assert distances.tolist() == sorted(emd(x, each) for each in sets)[:3]
