import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers import selection
from helpers.selection import rbf_grid_scores

X, y = load_iris(return_X_y=True)


def one_at_a_time(X, y, Cs, gammas, cv=5):
    def score(C, gamma):
        model = make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma))
        return cross_val_score(model, X, y, cv=cv).mean()

    return [[score(C, gamma) for C in Cs] for gamma in gammas]


def test_matches_the_library_in_the_degenerate_corners():
    grid = [1e9, 1, 10, 0.01, 100, 10], [1e-7, 0.1, 1000]
    np.testing.assert_allclose(rbf_grid_scores(X, y, *grid), one_at_a_time(X, y, *grid))


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from(["f8", "f4", "i4"]))
def test_matches_the_library_on_any_labels_and_splitter(seed, classes, dtype):
    X, y = make_blobs(45, 3, centers=classes, cluster_std=5, random_state=seed)
    case = (X * 10).astype(dtype), np.array(list("zbca"))[y], [0.1, 10, 1e3, 1e4], [0.05, 2]
    cv = ShuffleSplit(2, test_size=15, random_state=seed)
    np.testing.assert_allclose(rbf_grid_scores(*case, cv), one_at_a_time(*case, cv))


@given(st.integers(0, 999), st.sampled_from([0.01, 0.3, 10]))
def test_a_hard_margin_is_not_moved_by_a_higher_c(seed, gamma):
    X, y = make_blobs(60, 4, centers=3, cluster_std=3, random_state=seed)
    hard = SVC(C=1e9, gamma=gamma).fit(X, y).dual_coef_
    least_C = abs(hard).max() / selection.HARD_MARGIN
    assert np.array_equal(SVC(C=least_C, gamma=gamma).fit(X, y).dual_coef_, hard)


def test_long_tables_and_workers_give_the_same_scores(monkeypatch):
    case = X, y, [0.1, 10], [0.01, 0.1, 1]
    expected = rbf_grid_scores(*case)
    np.testing.assert_allclose(rbf_grid_scores(*case, n_jobs=2), expected)
    monkeypatch.setattr(selection, "MAX_SHARED_ROWS", 10)
    assert not selection._worth_sharing(*map(np.asarray, case))
    np.testing.assert_allclose(rbf_grid_scores(*case), expected)


@given(st.integers(0, 999), st.integers(2, 7), st.sampled_from([1e-9, 0.5, 1e4]), st.booleans())
def test_the_vote_is_libsvms(seed, classes, gamma, soft):
    rng = np.random.default_rng(seed)
    labels = 3 * np.repeat(np.arange(classes), rng.integers(3, 9, classes))
    points = rng.normal(size=(len(labels) + 50, 2))
    kernel = rbf_kernel(points, points[:-50], gamma)
    svm = SVC(kernel="precomputed", C=0.01 if soft else 100).fit(kernel[:-50], labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selection, "BATCH_VALUES", 100)
        assert np.array_equal(selection._vote(svm, kernel), svm.predict(kernel))


@pytest.mark.parametrize(("spread", "shared"), [(0.5, False), (20, True)])
def test_kernel_matrices_are_built_only_for_many_support_vectors(spread, shared):
    X, y = make_blobs(800, centers=2, cluster_std=spread, random_state=0)
    case = X, y, np.array([1.0, 10]), np.array([0.1])
    assert selection._worth_sharing(*case) == shared
    np.testing.assert_allclose(rbf_grid_scores(*case), one_at_a_time(*case))


@pytest.mark.parametrize("workers", [2, 3, 5, 16])
@pytest.mark.parametrize("grid", [([1], np.logspace(-4, 2, 13)), ([9, 0.1, 1], [0.01, 1])])
def test_every_split_of_the_work_covers_the_grid_once(workers, grid):
    case = X[::3], y[::3], *grid
    with joblib.parallel_config(backend="threading"):
        scores = rbf_grid_scores(*case, n_jobs=workers)
    np.testing.assert_allclose(scores, one_at_a_time(*case))


def test_a_dask_cluster_gives_the_same_scores():
    from distributed import Client

    case = X, y, [0.1, 10], [0.01, 0.1, 1]
    cluster = Client(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        scores = rbf_grid_scores(*case, n_jobs=-1)
        assert sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())
    np.testing.assert_allclose(scores, rbf_grid_scores(*case))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((y, X, [1], [1]), "2D array"),
        ((X, y[1:], [1], [1]), "inconsistent numbers"),
        ((X * np.nan, y, [1], [1]), "NaN"),
        ((X, y * 0, [1], [1]), "two classes"),
        ((X[:1], y[:1], [1], [1]), "number of samples"),
        ((X, X[:, 0], [1], [1]), "continuous"),
        ((X, y, [], [1]), "Cs must be"),
        ((X, y, [1], ["scale"]), "gammas must be"),
        ((X, y, [1], [-1]), "gammas must be"),
    ],
)
def test_bad_input_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        rbf_grid_scores(*arguments)
