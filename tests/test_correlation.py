import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist, pdist
from skimage import data
from skimage.transform import resize, rotate
from sklearn.datasets import load_linnerud
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import _lowrank
from helpers.correlation import CCA, KernelCCA

seeds = st.integers(0, 2**32 - 1)
both = pytest.mark.parametrize("Model", [CCA, KernelCCA])


def views(n=200, p=4, q=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X @ rng.normal(size=(p, q)) / np.sqrt(p) + rng.normal(size=(n, q))


def textbook(X, Y):
    """The cosines of the angles between the centred column spaces."""
    return np.cos(subspace_angles(X - X.mean(axis=0), Y - Y.mean(axis=0)))[::-1]


def dense(X, Y, model):
    """The correlations from the whole of both kernel matrices."""
    n, roots = len(X), []
    kernel = getattr(model, "kernel", "linear")
    for A, gamma in zip((X, Y), getattr(model, "gamma_", (1, 1))):
        A = A.reshape(n, -1)
        if kernel == "rbf":
            K = np.exp(-gamma * cdist(A, A, "sqeuclidean"))
        else:
            K = (gamma * A @ A.T + model.coef0) ** model.degree if kernel == "poly" else A @ A.T
        values, U = eigh(K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean(), driver="evd")
        values[values < 1e-15 * values[-1]] = 0
        roots.append(U * np.sqrt(values / (values + (n - 1) * model.alpha)))
    return np.linalg.svd(roots[0].T @ roots[1], compute_uv=False)[: model.n_components]


def assert_near_dense(model, X, Y):
    shortfall = dense(X, Y, model.fit(X, Y)) - model.correlations_
    assert shortfall.min() > -1e-5 and shortfall.max() < model.tol
    f, g = model.transform(X, Y)
    assert_allclose(f.T @ g / (len(X) - 1), np.diag(model.correlations_), atol=1e-5)


def test_linnerud():
    model = CCA(3).fit(*load_linnerud(return_X_y=True))
    assert_allclose(model.correlations_, [0.7956, 0.2006, 0.0726], atol=5e-5)


@given(seeds, st.integers(1, 6), st.integers(1, 6), st.booleans())
def test_units_offsets_and_useless_columns_change_nothing(seed, p, q, padded):
    X, Y = views(60, p, q, seed)
    rng = np.random.default_rng(seed)
    table = (X + 10.0 ** rng.integers(0, 8, p)) * 10.0 ** rng.integers(-9, 9, p)
    if padded:
        table = np.column_stack([table, table[:, 0], 3 * table[:, -1], np.full(60, 0.1), 0 * X])
    model = CCA(min(p, q)).fit(table, Y)
    assert model.ranks_ == (p, q)
    assert_allclose(model.correlations_, textbook(X, Y), atol=1e-6)
    f, g = model.transform(table, Y)
    eye, rho = np.eye(min(p, q)), np.diag(model.correlations_)
    assert_allclose(np.cov(f.T, g.T), np.block([[eye, rho], [rho, eye]]), atol=1e-6)
    assert_allclose(f, (table - model.x_mean_) @ model.x_weights_)
    assert model.score(table, Y) == pytest.approx(model.correlations_.mean(), abs=1e-6)


@given(seeds, st.sampled_from([0, 1e-9, 1e-3, 10]), st.integers(0, 6))
def test_redundant_columns_give_the_answer_of_their_span(seed, alpha, spread):
    rng = np.random.default_rng(seed)
    X, Y = views(80, 4, 3, seed)
    X = X * 10.0 ** rng.integers(-spread, spread + 1, 4)
    shares = rng.dirichlet(np.ones(3))  # Turning a column into three changes no length.
    table = np.column_stack([X[:, 1:], X[:, :1] * np.sqrt(shares), np.full(80, 7.1)])
    model, plain = CCA(3, alpha).fit(table, Y), CCA(3, alpha).fit(X, Y)
    assert model.ranks_ == (4, 3)
    assert_allclose(model.correlations_, plain.correlations_, atol=1e-7)
    assert_allclose(abs(model.transform(table)), abs(plain.transform(X)), atol=1e-5)


@pytest.mark.parametrize("size", [1e-3, 1e-6, 1e-9])
def test_a_signal_in_the_small_difference_of_two_columns_is_kept(size):
    common, signal = np.random.default_rng(0).normal(size=(2, 500))
    model = CCA().fit(np.column_stack([common, common + size * signal, common]), signal)
    assert model.ranks_ == (2, 1)
    assert model.correlations_[0] == pytest.approx(1)


def test_redundant_columns_need_no_copy_of_the_data():
    X, Y = views(100_000, 10, 10)
    X = np.column_stack([X, np.eye(3)[X[:, :3].argmax(axis=1)], 0 * X[:, 0]])
    tracemalloc.start()
    model = CCA().fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.ranks_ == (12, 10) and peak < X.nbytes / 5


@given(seeds, st.sampled_from(["f4", "f8"]), st.sampled_from([0, 10, 1000]), st.booleans())
def test_rounding_error_is_not_a_direction(seed, dtype, offset, awkward):
    X, Y = views(40, seed=seed)
    X = (abs(X) + offset).astype(dtype)
    if awkward:  # A nearly redundant column, which takes the third route.
        Y[:, 0] = Y[:, 1] + 1e-6 * Y[:, 0]
    total = (X / X.sum(axis=1, keepdims=True)).sum(axis=1)
    for extra in X[:, 1] / 10, X[:, 0] + X[:, 2], total:
        model = CCA().fit(np.column_stack([X, extra]), Y)
        assert model.ranks_ == (4, 3)
        assert_allclose(model.correlations_, textbook(X.astype(float), Y)[0], atol=1e-3)
    with pytest.raises(ValueError, match="X is constant"):
        CCA().fit(total, Y)


@both
def test_single_precision_is_only_a_way_of_storing(Model):
    X, Y = (A.astype("f4") + 100 for A in views())
    expected = Model().fit(X.astype(float), Y.astype(float)).transform(X.astype(float))
    assert_allclose(Model().fit(X, Y).transform(X), expected, atol=1e-9)


@both
def test_the_columns_of_y_are_held_to_their_names(Model):
    X, Y = load_linnerud(return_X_y=True, as_frame=True)
    model = Model().fit(X, Y)
    assert model.score(X, Y) == model.score(X, Y.to_numpy())
    with pytest.raises(ValueError, match="Y needs its columns.*Weight"):
        model.score(X, Y[Y.columns[::-1]])
    with pytest.raises(ValueError, match="one sample is"):
        model.transform(X.iloc[0])


def test_nearly_dependent_columns():
    x = np.linspace(0, 1, 3000)
    Y = np.column_stack([np.sin(30 * x), np.cos(40 * x)])
    orthogonal = np.polynomial.legendre.legvander(2 * x - 1, 12)[:, 1:]
    model = CCA(2).fit(np.vander(x, 13), Y)
    assert_allclose(model.correlations_, textbook(orthogonal, Y), atol=1e-6)


@given(seeds, st.sampled_from([3, 29, 30, 400]), st.sampled_from([1e-3, 1, 100]))
def test_ridge_and_the_linear_kernel_match_the_dual(seed, p, alpha):
    X, Y = views(30, p, 3, seed)
    model, twin = CCA(2, alpha).fit(X, Y), KernelCCA(2, "linear", alpha=alpha).fit(X, Y)
    assert_allclose(model.correlations_, dense(X, Y, model), atol=1e-6)
    assert_array_equal(twin.transform(X, Y), model.transform(X, Y))


@given(seeds, st.integers(0, 3), st.booleans())
def test_wide_views_match_the_dual_with_or_without_repeated_rows(seed, repeats, both_wide):
    X, Y = views(20, 60, 25 if both_wide else 4, seed)
    X[:repeats], Y[:repeats] = X[-1], Y[-1]
    model = CCA(3, 0.1).fit(X + 1000, Y)
    assert model.ranks_ == (19 - repeats, 19 - repeats if both_wide else 4)
    assert_allclose(model.correlations_, dense(X, Y, model), atol=1e-7)
    f, g = model.transform(X + 1000, Y)
    assert_allclose(f.T @ g / 19, np.diag(model.correlations_), atol=1e-7)
    assert_allclose(f.var(axis=0, ddof=1) + 0.1 * np.sum(model.x_weights_**2, axis=0), 1)


def test_ridge_shares_a_weight_between_repeated_columns_in_any_units():
    X, Y = views()
    X = X * [1, 0.1, 1e9, 1]
    repeated = CCA(2, 0.5).fit(np.column_stack([X, X[:, 1], np.full(200, 1e18)]), Y)
    merged = CCA(2, 0.5).fit(X * [1, np.sqrt(2), 1, 1], Y)
    assert_allclose(repeated.correlations_, merged.correlations_, atol=1e-6)
    assert_allclose(repeated.x_weights_[1], repeated.x_weights_[4], atol=1e-6)


@both
def test_pixels_frames_and_single_columns(Model):
    X, Y = ((np.clip(A, -3, 3) * 40 + 128).astype(np.uint8) for A in views())
    expected = Model().fit(X / 1, Y[:, :1] / 1).transform(X / 1)
    assert_allclose(Model().fit(X, Y[:, 0]).transform(X), expected)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = Model().fit(frame, pd.Series(Y[:, 0]))
    assert_allclose(model.transform(frame), expected, atol=1e-6)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame[list("dcba")])
    assert Model().fit(list(Y[:, 0]), X).transform([5.0, 6.0]).shape == (2, 1)


@given(seeds)
def test_signs_do_not_depend_on_the_order_of_rows(seed):
    X, Y = views(seed=seed)
    assert_allclose(CCA(3).fit(X[::-1], Y[::-1]).x_weights_, CCA(3).fit(X, Y).x_weights_, atol=1e-8)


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
    st.sampled_from(["median", 1e-4, (0.1, 3)]),
    st.sampled_from([1e-5, 1e-3, 1]),
    st.integers(5, 120),
)
def test_any_setting_matches_the_dense_solution(seed, kernel, gamma, alpha, n):
    assert_near_dense(KernelCCA(2, kernel, gamma, alpha), *views(n, 3, 2, seed))


@pytest.mark.parametrize(("n", "k"), [(150, 3), (600, 1)])
def test_a_gram_matrix_that_is_the_identity(n, k):
    model = KernelCCA(k, gamma=1e9).fit(*views(n))
    assert_allclose(model.correlations_, 1 / (1 + (n - 1) * 1e-3))


def test_the_rank_follows_from_the_tolerance():
    X, Y = views(600, 2, 2)
    loose, tight = KernelCCA(tol=0.05), KernelCCA(tol=1e-5)
    assert_near_dense(loose, X, Y)
    assert_near_dense(tight, X, Y)
    assert max(loose.ranks_) < min(tight.ranks_) < 150


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_scale_and_rotation_change_nothing(kernel):
    X, Y = views(600, 3, 2)
    turn = np.linalg.qr(X[:3])[0]
    plain = KernelCCA(kernel=kernel).fit(X, Y)
    moved = KernelCCA(kernel=kernel).fit(255 * X @ turn, 1e-6 * Y)
    assert_allclose(moved.transform(255 * X @ turn, 1e-6 * Y), plain.transform(X, Y), atol=0.02)


@pytest.mark.parametrize(("n", "rtol"), [(4, 1e-12), (6, 1e-12), (512, 1e-12), (2000, 0.08)])
def test_the_median_bandwidth(n, rtol):
    pair = views(n, 2, 1)
    expected = [0.5 / np.median(pdist(A, "sqeuclidean")) for A in pair]
    assert_allclose(KernelCCA().fit(*pair).gamma_, expected, rtol=rtol)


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


def test_too_few_samples_are_refused_without_a_penalty():
    CCA().fit(*views(8))
    for pair in views(7), views(20, 500, 1):
        with pytest.raises(ValueError, match="guaranteed.*alpha"):
            CCA().fit(*pair)


@both
def test_bad_data(Model):
    X, Y = views()
    for pair, message in [
        ((X, np.where(Y > 2, np.nan, Y)), "Y contains NaN"),
        ((X, Y[1:]), "same length"),
        ((X, 0 * Y + 0.1), "Y is constant"),
        ((X[:1], Y[:1]), "1 sample"),
        ((X.reshape(-1, 2, 2), Y), "dim 3"),
        ((X * 1e200, Y), "Rescale"),
    ]:
        with pytest.raises(ValueError, match=message):
            Model().fit(*pair)
    with pytest.raises(ValueError, match="n_components=2, but the data give only 1"):
        Model(2).fit(X, np.column_stack([Y[:, 0] > 0] * 3))
    model = Model().fit(X, Y)
    for pair, message in [((Y, X), "X has 3"), ((X, X), "Y has 4"), ((X[:1], Y[:1]), "constant")]:
        with pytest.raises(ValueError, match=message):
            model.score(*pair)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n_components", [0, 1.5, 200]),
        ("alpha", [0, -1, np.nan, "1"]),
        ("kernel", ["sigmoid"]),
        ("gamma", ["scale", 0, None, (1, 2, 3), (1, np.inf)]),
        ("degree", [0, 2.5]),
        ("coef0", [-1]),
        ("tol", [0, 1]),
    ],
)
def test_bad_settings_are_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            KernelCCA(**{name: value}).fit(*views())


def test_rounding_error_is_reported():
    X, Y = views()
    with pytest.warns(ConvergenceWarning, match="standardise"):
        KernelCCA(kernel="poly", degree=2).fit(X + 1000, Y)


def test_fits_that_would_exhaust_memory_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="exhaust memory.*PCA"):
        CCA(alpha=1).fit(np.broadcast_to(np.arange(5001.0)[:, None], (5001, 5001)), range(5001))
    monkeypatch.setattr(_lowrank, "MAX_RANK", 100)
    KernelCCA(gamma=100).fit(*views(100))
    for n in 200, 2000:
        with pytest.raises(ValueError, match="exhaust memory. Lower gamma"):
            KernelCCA(gamma=100).fit(*views(n))


@both
def test_pipelines_searches_and_pickles(Model):
    X, Y = views()
    assert make_pipeline(Model(2), Ridge()).fit(X, Y).score(X, Y) > 0.1
    best = GridSearchCV(Model(), {"alpha": [0.01, 1]}, cv=2).fit(X, Y).best_estimator_
    assert_array_equal(pickle.loads(pickle.dumps(best)).transform(X), best.transform(X))


def exceptions(model):
    reasons = {
        "check_fit1d": "A 1-D view is accepted, as one column.",
        "check_n_features_in_after_fitting": "It calls score(y=...), and our second view is Y.",
    }
    if type(model) is CCA:
        reason = (
            "Any class named CCA must return a pair from fit_transform, which breaks pipelines."
        )
        for check in "general", "data_not_an_array":
            reasons[f"check_transformer_{check}"] = reason
    return reasons


class Renamed(CCA):
    """Takes the checks that scikit-learn alters for the name CCA."""


@parametrize_with_checks(
    [CCA(), Renamed(), KernelCCA()],
    expected_failed_checks=exceptions,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("side", [64, 128, 300])
@pytest.mark.parametrize("alpha", [0, 1e-3])
def test_a_silhouette_held_as_three_equal_channels_has_rank_one(side, alpha):
    shape = resize(data.horse().astype(float), (side, side))
    x, y = shape.reshape(-1, 1), rotate(shape, 45).reshape(-1, 1)
    model = CCA(alpha=alpha).fit(np.tile(x, 3), np.tile(y, 3))
    assert model.ranks_ == (1, 1)
    assert model.score(np.tile(x, 3), np.tile(y, 3)) == pytest.approx(CCA().fit(x, y).score(x, y))
