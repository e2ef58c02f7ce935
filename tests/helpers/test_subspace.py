import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.linalg import orth, subspace_angles
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.subspace import MutualSubspaceClassifier, SubspaceClassifier

X, y = load_digits(return_X_y=True)
SETS = [X[y == c][start : start + 3 + c] for start in range(0, 90, 15) for c in range(10)]
LABELS = list("abcdefghij") * 6
seeds = st.integers(0, 1000)


def leading(A, r):
    return np.linalg.svd(np.asarray(A, float), full_matrices=False)[2][:r].T


def textbook(X, y, r, points):
    lengths = [np.linalg.norm(points @ leading(X[y == c], r), axis=1) for c in np.unique(y)]
    return np.transpose(lengths) / np.linalg.norm(points, axis=1, keepdims=True)


# The poor_score tag waives one demand, 83% on 2-D blobs, which lines through the origin miss.
@parametrize_with_checks([SubspaceClassifier()])
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check skips itself.
    check(estimator)


# The other checks pass a 2-D table, and this estimator takes a list of sets.
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimators_unfitted,
    ],
)
def test_scikit_learn_checks_that_apply_to_sets(check):
    check("MutualSubspaceClassifier", MutualSubspaceClassifier())


@given(seeds, st.integers(1, 40), st.integers(2, 30), st.integers(1, 29))
def test_cosines_match_an_svd_for_any_shape(seed, n, d, r):
    rng = np.random.default_rng(seed)
    data, points = rng.normal(size=(3 * n, d)), rng.normal(size=(9, d))
    labels, r = np.arange(3 * n) % 3, min(r, d - 1)
    model = SubspaceClassifier(r).fit(data, labels)
    assert np.allclose(model.similarity(points), textbook(data, labels, r, points))


@given(seeds, st.sampled_from([1e-200, -1, 3, 1e200]))
def test_a_rotation_and_a_scale_change_nothing(seed, scale):
    moved = scale * X[:300] @ orth(np.random.default_rng(seed).normal(size=(64, 64)))
    cosines = SubspaceClassifier(5).fit(moved, y[:300]).similarity(moved)
    assert np.allclose(cosines, textbook(X[:300], y[:300], 5, X[:300]))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int64, np.float16, np.float32, bool])
@pytest.mark.parametrize("shape", [(1500, 40), (30, 700)])
def test_narrow_types_lose_no_precision(dtype, shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape)
    pixels = pixels > 99 if dtype is bool else pixels.astype(dtype)
    labels, floats = np.arange(len(pixels)) % 2, pixels.astype(float)
    cosines = SubspaceClassifier(6).fit(pixels, labels).similarity(pixels)
    assert np.allclose(cosines, textbook(floats, labels, 6, floats), rtol=0, atol=1e-10)


def test_a_large_offset_does_not_drown_the_weak_directions():
    data = X + 1e8
    model = SubspaceClassifier(5).fit(data, y)
    assert subspace_angles(model.components_[0].T, leading(data[y == 0], 5)).max() < 1e-5


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_a_class_keeps_only_the_directions_that_it_spans(dtype):
    rng = np.random.default_rng(0)
    line = np.outer(rng.normal(size=20), rng.normal(size=8))
    data = np.vstack([line, rng.normal(size=(20, 8)), np.zeros((20, 8))]).astype(dtype)
    model = SubspaceClassifier(4).fit(data, np.repeat([0, 1, 2], 20))
    assert model.components_.any(axis=2).sum(axis=1).tolist() == [1, 4, 0]


def test_equal_eigenvalues_still_give_a_full_basis():
    model = SubspaceClassifier(7).fit(np.vstack([np.eye(50) - 0.02] * 2), np.repeat([0, 1], 50))
    assert np.allclose(model.components_[0] @ model.components_[0].T, np.eye(7))


def test_signs_do_not_depend_on_the_order_of_the_rows():
    forwards, backwards = (SubspaceClassifier(5).fit(X[::s], y[::s]) for s in (1, -1))
    assert np.allclose(forwards.components_, backwards.components_)


def test_zero_vectors_have_cosine_zero():
    assert not SubspaceClassifier(3).fit(X, y).similarity(np.zeros((2, 64))).any()
    assert not MutualSubspaceClassifier(3).fit(SETS, LABELS).similarity([np.zeros((2, 64))]).any()


@pytest.mark.parametrize(
    ("make", "data", "labels"),
    [
        (SubspaceClassifier, X[:80], y[:80]),
        (MutualSubspaceClassifier, SETS, LABELS),
        (lambda r: MutualSubspaceClassifier(r, set_components=2), SETS, LABELS),
    ],
)
def test_stages_equal_refits(make, data, labels):
    new = [X[i : i + 1 + i % 7] for i in range(40)] if data is SETS else X[-200:]
    stages = list(make(14).fit(data, labels).staged_predict(new))
    assert len(stages) == 14
    for r, stage in enumerate(stages, 1):
        assert np.array_equal(stage, make(r).fit(data, labels).predict(new))


def test_long_inputs_pass_through_in_blocks():
    model, many = SubspaceClassifier(30).fit(X, y), np.tile(X.astype(np.uint8), (40, 1))
    tracemalloc.start()
    guesses = model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(guesses, np.tile(model.predict(X), 40))
    assert peak < 50e6  # All the projections at once would take 170 MB.


@given(seeds, st.integers(1, 12), st.integers(1, 8))
def test_sets_match_scipys_angles(seed, size, r):
    samples = np.random.default_rng(seed).normal(size=(size, 64))
    classes = [leading(np.vstack(SETS[c::10]), r) for c in range(10)]
    squares = [np.mean(np.cos(subspace_angles(U, leading(samples, r))) ** 2) for U in classes]
    model = MutualSubspaceClassifier(r).fit(SETS, LABELS)
    assert np.allclose(model.similarity([samples]) ** 2, squares)


def test_a_set_of_copies_of_one_sample_is_that_sample():
    mutual = MutualSubspaceClassifier(5).fit(X[:, None], y)
    copies = np.repeat(X[:20, None], 3, axis=1)
    single = SubspaceClassifier(5).fit(X, y)
    assert np.allclose(mutual.similarity(copies), single.similarity(X[:20]))


def test_sets_work_in_a_grid_search_and_a_pickle():
    frames = [pd.DataFrame(samples) for samples in SETS]
    search = GridSearchCV(MutualSubspaceClassifier(), {"n_components": [1, 5]}, cv=2)
    restored = pickle.loads(pickle.dumps(search.fit(frames, LABELS)))
    direct = MutualSubspaceClassifier(**search.best_params_).fit(SETS, LABELS)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert np.allclose(restored.decision_function(frames), direct.similarity(SETS))


@pytest.mark.parametrize(
    ("model", "data", "labels", "message"),
    [
        (SubspaceClassifier(64), X, y, "below n_features=64"),
        (SubspaceClassifier(0), X, y, "n_components"),
        (SubspaceClassifier(0.9), X, y, "n_components"),
        (SubspaceClassifier(), X, 0 * y, "one class"),
        (SubspaceClassifier(), X[:1], y[:1], "one class"),
        (SubspaceClassifier(), y, X, "2D array"),
        (SubspaceClassifier(), X, y[1:], "inconsistent numbers"),
        (SubspaceClassifier(), X * np.nan, y, "NaN"),
        (SubspaceClassifier(), 0 * X, y, "only zeros"),
        (MutualSubspaceClassifier(), X, y, "list of sets"),
        (MutualSubspaceClassifier(), LABELS, SETS, "list of sets"),
        (MutualSubspaceClassifier(), [], [], "list of sets"),
        (MutualSubspaceClassifier(), SETS, y, "one label a set"),
        (MutualSubspaceClassifier(), [X, X[:, :9]], [0, 1], "Set 1 has 9 features"),
        (MutualSubspaceClassifier(), [X, X[:0]], [0, 1], "0 sample"),
        (MutualSubspaceClassifier(), [X, X * np.nan], [0, 1], "NaN"),
        (MutualSubspaceClassifier(2, 0), SETS, LABELS, "set_components"),
    ],
)
def test_bad_input_is_named_and_leaves_no_model(model, data, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(data, labels)
    with pytest.raises(NotFittedError):
        model.predict(data)


@given(seeds, st.sampled_from(["zero", "copy", "mixed"]), st.sampled_from([float, np.float32]))
@example(256, "copy", np.float32)  # One class's basis misses the others by more than rounding.
def test_features_that_add_no_dimension_make_no_room(seed, kind, dtype):
    iris, species = load_iris(return_X_y=True)
    rng = np.random.default_rng(seed)
    extra = {"zero": np.zeros((4, 2)), "copy": np.eye(4, 2), "mixed": rng.normal(size=(4, 2))}
    wider = np.c_[iris, iris @ extra[kind]] * 10 ** rng.uniform(-2, 2, 6)
    for r in 4, 5:
        with pytest.raises(ValueError, match="must be below 4"):
            SubspaceClassifier(r).fit(wider.astype(dtype), species)
        with pytest.raises(ValueError, match="must be below 4"):
            MutualSubspaceClassifier(r).fit(wider.astype(dtype).reshape(3, 50, 6), [0, 1, 2])
    SubspaceClassifier(3).fit(wider.astype(dtype), species)


def test_a_class_too_large_both_ways_is_refused(monkeypatch):
    monkeypatch.setattr("helpers.subspace.MAX_SIDE", 30)
    SubspaceClassifier().fit(X[:100], y[:100])
    SubspaceClassifier().fit(X[:, :30], y)
    with pytest.raises(ValueError, match="fewer features"):
        SubspaceClassifier().fit(X, y)
