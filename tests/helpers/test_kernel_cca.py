import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.optimize import brentq
from scipy.spatial.distance import pdist
from sklearn.exceptions import ConvergenceWarning

from helpers import _accuracy, _lowrank, _processor
from helpers._accuracy import Goal, LeftOut, Probes
from helpers.correlation import CCA, KernelCCA
from helpers.datasets import load_mnist
from tests.helpers.two_views import dense, seeds, views


def assert_near_dense(model, X, Y):
    shortfall = dense(X, Y, model.fit(X, Y)) - model.correlations_
    assert shortfall.min() > -1e-5 and shortfall.max() < model.tol
    f, g = model.transform(X, Y)
    assert_allclose(f.T @ g / (len(X) - 1), np.diag(model.correlations_), atol=1e-5)


def awkward(n=450):
    rng = np.random.default_rng(1)
    x, (Z, noise) = rng.uniform(-1, 1, n), rng.normal(size=(2, n, 2))
    far, heavy = Z * np.where(np.arange(n) < 3, 1e9, 1)[:, None], rng.standard_cauchy((n, 2))
    sparse = Z * (x > 0.9)[:, None]
    return {
        "parabola": (x, x**2 + 0.05 * noise[:, 0]),
        "fine ripples": (x, np.sin(25 * x)),
        "independent": (Z, noise),
        "outliers": (far, far + noise),
        "heavy tails": (heavy, heavy + noise),
        "duplicates": (Z.round(), (Z + noise).round()),
        "mostly constant": (sparse, sparse**2 + 0.1 * noise),
        "offset": (Z + 1e9, (Z + noise) * 1e-9),
        "high rank": views(600, 40, 30),
    }


@pytest.mark.parametrize("settings", [{}, {"n_components": 3, "alpha": 1e-8}], ids=str)
@pytest.mark.parametrize("name", awkward())
def test_kernel_cca_matches_the_dense_solution(name, settings):
    assert_near_dense(KernelCCA(**settings), *awkward()[name])


@given(
    seeds,
    st.sampled_from(["rbf", "poly"]),
    st.sampled_from(["auto", "median", 1e-4, (0.1, 3)]),
    st.sampled_from([1e-5, 1e-3, 1]),
    st.integers(5, 120),
)
def test_any_setting_matches_the_dense_solution(seed, kernel, gamma, alpha, n):
    assert_near_dense(KernelCCA(2, kernel, gamma, alpha), *views(n, 3, 2, seed))


@pytest.mark.parametrize(("n", "k"), [(150, 3), (600, 1)])
def test_a_gram_matrix_that_is_the_identity(n, k):
    model = KernelCCA(k, gamma=1e9).fit(*views(n))
    assert_allclose(model.correlations_, 1 / (1 + (n - 1) * 1e-3))


@pytest.mark.parametrize("shared", [2, 20])
def test_a_small_cluster_is_found_when_it_is_all_that_two_tables_share(shared):
    X, Y = np.random.default_rng(0).normal(size=(2, 1000, 5))
    X[:shared], Y[:shared] = X[:shared] / 5 + 1.5, Y[:shared] / 5 + 30
    assert_near_dense(KernelCCA(), X, Y)


@pytest.mark.parametrize(
    "faint, settings",
    [
        ((0.0044, 0.0079), {"gamma": 0.1}),
        ((0.0021, 0.0033), {"kernel": "poly", "degree": 1, "gamma": 1}),
    ],
)
def test_what_both_views_leave_out_adds_up_to_less_than_tol(faint, settings):
    rng = np.random.default_rng(0)
    a = rng.choice([-1.0, 1.0], 1000)
    b = np.where(rng.random(1000) < 0.1, -a, a)
    # Each view holds a faint copy of the other, which is just worth a landmark.
    assert_near_dense(KernelCCA(**settings), np.c_[a, faint[0] * b], np.c_[b, faint[1] * a])


def test_a_table_needs_far_fewer_landmarks_than_the_worst_case():
    X, Y = views(1500, 6, 6)
    model = KernelCCA()
    assert_near_dense(model, X, Y)
    assert max(model.ranks_) < 500


@given(seeds, st.integers(1, 3), st.integers(1, 3))
def test_no_correlation_can_gain_tol_from_a_part_that_the_goal_allows(seed, k, weaker):
    rng, n, alpha, tol = np.random.default_rng(seed), 40, 0.1, 0.01
    X, Y = (A - A.mean(axis=0) for A in views(n, 6, 6, seed))
    model = CCA(k + weaker, alpha).fit(X, Y)
    f, g = model.transform(X, Y)
    remainders = g - model.correlations_ * f
    # The harm is greatest along the remainders, the weaker pairs included.
    H = remainders @ rng.normal(size=(k + weaker, 2))
    goal = Goal(model.correlations_, k, remainders[:, :-1].__getitem__, alpha, tol)
    every_row = Probes(np.arange(n), np.ones(n), n)
    size = brentq(lambda s: goal.excess(LeftOut(s * H @ H.T, H[:, :0], every_row)) - 2, 1e-9, 1e3)
    whole = CCA(k, alpha).fit(np.hstack([X, H * np.sqrt(size)]), Y)
    gain = (whole.correlations_ - model.correlations_[:k]).max()
    assert 0 < gain < 1.1 * tol  # The power method may be a little low.


def test_the_rank_follows_from_the_tolerance():
    X, Y = views(600, 2, 2)
    loose, tight = KernelCCA(tol=0.05), KernelCCA(tol=1e-5)
    assert_near_dense(loose, X, Y)
    assert_near_dense(tight, X, Y)
    assert max(loose.ranks_) < min(tight.ranks_) < 150


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_the_median_ignores_a_common_scale_and_a_rotation(kernel):
    X, Y = views(600, 3, 2)
    turn = np.linalg.qr(X[:3])[0]
    plain = KernelCCA(kernel=kernel, gamma="median").fit(X, Y)
    moved = KernelCCA(kernel=kernel, gamma="median").fit(255 * X @ turn, 1e-6 * Y)
    assert_allclose(moved.transform(255 * X @ turn, 1e-6 * Y), plain.transform(X, Y), atol=0.02)


@pytest.mark.parametrize(("n", "rtol"), [(4, 1e-12), (6, 1e-12), (512, 1e-12), (2000, 0.08)])
def test_the_median_bandwidth(n, rtol):
    pair = views(n, 2, 1)
    expected = [0.5 / np.median(pdist(A, "sqeuclidean")) for A in pair]
    assert_allclose(KernelCCA(gamma="median").fit(*pair).gamma_, expected, rtol=rtol)


def test_unseen_points():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 3000)
    y = x**2 + 0.05 * rng.normal(size=3000)
    model = KernelCCA().fit(x[:300], y[:300])
    assert model.score(x[300:], y[300:]) > 0.97 > 0.1 > abs(CCA().fit(x, y).score(x, y))
    assert_allclose(model.transform(x[-1:]), model.transform(x)[-1:])


def test_a_long_input_misses_no_rare_row_and_holds_no_factor():
    x, y = np.random.default_rng(0).normal(size=(2, 60_000)).round(1)
    x[7777] = y[7777] = 1000  # All that the views share is one row.
    tracemalloc.start()
    model = KernelCCA(gamma=8, alpha=1e-5).fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(x) * min(model.ranks_)
    exact = []
    for values, rows in (np.unique(v, return_inverse=True) for v in (x, y)):
        lengths, U = eigh(np.exp(-8 * np.subtract.outer(values, values) ** 2))
        exact.append((U * np.sqrt(np.maximum(lengths, 0)))[rows])
    assert_allclose(model.correlations_, CCA(alpha=1e-5).fit(*exact).correlations_, atol=1e-3)


def test_a_view_with_one_odd_row_has_a_bandwidth():
    x = np.zeros(50_000)
    x[123] = 2
    assert KernelCCA().fit(x, x).gamma_ == (1 / 8, 1 / 8)


def test_rounding_error_is_reported():
    X, Y = views()
    with pytest.warns(ConvergenceWarning, match="standardise"):
        KernelCCA(kernel="poly", gamma="median", degree=2).fit(X + 1000, Y)


def ages_and_incomes(n=500):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(20, 70, n), rng.lognormal(10.5, 0.5, n)])
    return X, X[:, 0] + rng.normal(0, 3, n)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("n", [500, 3000])
def test_a_large_unit_does_not_hide_a_small_one(kernel, n):
    X, y = ages_and_incomes(2 * n)
    assert KernelCCA(kernel=kernel).fit(X[:n], y[:n]).score(X[n:], y[n:]) > 0.97


def test_one_wild_value_does_not_hide_its_column():
    X, y = ages_and_incomes(1000)
    X[0, 0] = 99999
    assert KernelCCA().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.97


@given(seeds, st.sampled_from(["rbf", "poly"]), st.sampled_from([30, 700]))
def test_no_unit_or_origin_changes_the_default_answer(seed, kernel, n):
    rng = np.random.default_rng(seed)
    X, Y = views(n, 3, 2, seed)
    X[:, 0] = X[:, 0] > 1
    moved = [(A + 100 * rng.normal(size=len(A.T))) for A in (X, Y)]
    moved = [A * 10 ** rng.uniform(-9, 9, len(A.T)) for A in moved]
    plain, model = KernelCCA(kernel=kernel).fit(X, Y), KernelCCA(kernel=kernel).fit(*moved)
    assert_allclose(model.correlations_, plain.correlations_, atol=1e-4)
    assert_allclose(model.transform(*moved), plain.transform(X, Y), atol=0.02)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_constant_columns_are_ignored_even_with_rounding_error(dtype):
    X, Y = (abs(A).astype(dtype) for A in views())
    total = (X / X.sum(axis=1, keepdims=True)).sum(axis=1)
    model = KernelCCA().fit(np.column_stack([X, total, 0 * total]), Y)
    changed = np.column_stack([X, total + 5, total])
    assert_allclose(model.transform(changed), KernelCCA().fit(X, Y).transform(X), atol=1e-4)


def test_a_number_for_gamma_applies_to_the_columns_as_given():
    X, y = ages_and_incomes(200)
    model = KernelCCA(gamma=(1e-9, 0.01))
    assert_near_dense(model, X, y)
    assert model.gamma_ == (1e-9, 0.01) and all((s == 1).all() for s in model.scales_)


def test_a_trial_refuses_only_a_hopeless_kernel_and_before_the_rank_grows(monkeypatch):
    monkeypatch.setattr(_lowrank, "MAX_RANK", 1200)
    ranks, choose = [], _lowrank.FeatureMap._choose

    def recorded(self, *arguments):
        choose(self, *arguments)
        ranks.append(self.rank)

    monkeypatch.setattr(_lowrank.FeatureMap, "_choose", recorded)
    with pytest.raises(ValueError, match="rank above 1,200"):
        KernelCCA().fit(*views(3000, 50, 50))
    assert max(ranks) < 400
    assert 400 < max(KernelCCA(gamma=4).fit(*views(3000, 2, 1)).ranks_) < 1200


def test_pixels_that_are_nearly_always_blank_do_not_take_over():
    digits = load_mnist()[0][:2000].reshape(-1, 784)
    top, bottom = digits[:, :392], digits[:, 392:]
    scores = [
        KernelCCA(gamma=gamma).fit(top[::2], bottom[::2]).score(top[1::2], bottom[1::2])
        for gamma in ("auto", "median")
    ]
    assert scores[0] > scores[1] - 0.05


def test_close_rows_far_from_the_origin_keep_their_distance_in_many_columns():
    X, Y = views(300, 30, 30)
    X[:100] += 1e7
    assert_near_dense(KernelCCA(gamma=0.02), X, Y)


def test_sharing_the_rows_among_threads_changes_nothing(monkeypatch):
    X, Y = views(5000, 2, 2)
    alone = KernelCCA(2).fit(X, Y).transform(X, Y)
    monkeypatch.setattr(_processor, "LONG", 0)
    assert_allclose(KernelCCA(2).fit(X, Y).transform(X, Y), alone, atol=1e-9)


def test_a_few_enormous_kernel_values_do_not_end_the_search():
    X, noise = np.random.default_rng(0).standard_t(2, (2, 1000, 4))
    assert_near_dense(KernelCCA(2, "poly", 0.1, degree=3, tol=1e-4), X, np.abs(X) + noise)


@given(st.integers(2, 6), st.integers(2, 10), st.sampled_from(["auto", 0.01]))
def test_repeated_rows_do_not_invent_a_correlation(a, b, gamma):
    i = np.arange(4000 // (a * b) * a * b)
    x, y = i % a, i // a % b == 0  # exactly independent
    assert KernelCCA(gamma=gamma).fit(x, y).correlations_[0] < 3e-4


def test_a_near_miss_does_not_make_every_row_a_landmark():
    X, Y = views(2000, 12, 12)
    model = KernelCCA()
    assert_near_dense(model, X, Y)
    assert max(model.ranks_) < 1000


@pytest.mark.parametrize("name", ["parabola", "outliers", "heavy tails", "duplicates", "high rank"])
def test_single_precision_costs_little_of_tol(name, monkeypatch):
    X, Y = awkward(3000)[name]
    precisions, call = set(), _lowrank.FeatureMap.__call__

    def recorded(self, rows):
        precisions.add((G := call(self, rows)).dtype.name)
        return G

    monkeypatch.setattr(_lowrank.FeatureMap, "__call__", recorded)
    model = KernelCCA().fit(X, Y)
    assert "float32" in precisions
    f, g = model.transform(X, Y)  # These are in double precision.
    assert_allclose(f.T @ g / (len(X) - 1), [model.correlations_], atol=1e-5)

    precisions.clear()
    monkeypatch.setattr(_lowrank, "SINGLE_SHARE", 0)
    assert_allclose(KernelCCA().fit(X, Y).correlations_, model.correlations_, atol=2e-4)
    assert precisions == {"float64"}


def test_probes_estimate_a_gain_without_bias_and_seldom_too_low(monkeypatch):
    rng, n = np.random.default_rng(0), 400
    H = rng.normal(size=(n, 30)) * rng.lognormal(size=(n, 1))
    E, v = H @ H.T, H[:, :1] + rng.normal(size=(n, 1))
    exact = (v.T @ E @ v).item() / n**2

    def estimates(count):
        draws = (Probes.draw(rng, E.diagonal(), count) for _ in range(300))
        parts = (LeftOut(E[np.ix_(p.rows, p.rows)], H[p.rows, :0], p) for p in draws)
        return np.concatenate([part.high_estimate(v[part.probes.rows]) for part in parts])

    assert np.mean(estimates(128) < exact) < 0.03
    assert_allclose(estimates(10**6), exact)  # Every row is a probe, so nothing is in doubt.
    monkeypatch.setattr(_accuracy, "STANDARD_ERRORS", 0)
    assert_allclose(estimates(128).mean(), exact, rtol=0.03)


def test_too_few_values_in_one_view_are_named_while_the_other_still_grows():
    X, Y = views(3000, 8, 1)
    with pytest.raises(ValueError, match="n_components=4, but the data give only 2"):
        KernelCCA(4).fit(X, Y.round().clip(-1, 1))
