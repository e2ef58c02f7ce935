"""Cross-validating an RBF SVM over a grid of C and γ without repeating work."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import check_cv
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import check_classification_targets

from helpers._checks import all_positive
from helpers.progress import progress

# Distances and kernel values for this many rows fill 1 GB. Beyond it they are not kept.
MAX_SHARED_ROWS = 8000


def rbf_grid_scores(
    X: ArrayLike,
    y: ArrayLike,
    Cs: ArrayLike,
    gammas: ArrayLike,
    cv: Any = 5,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return the cross-validated accuracy of a standardised RBF SVM at every C and γ.

    The scores are those of `GridSearchCV` over `StandardScaler` and `SVC`. They come sooner
    because distances are shared between values of γ and kernel matrices between values of C,
    and because a margin that has become hard is not fitted again.

    Parameters
    ----------
    X : array of shape (n, features)
    y : array of shape (n,)
        Labels of at least two classes.
    Cs, gammas : sequences of positive numbers
    cv : int, splitter or iterable of (train, test) indices
        As in scikit-learn: a number gives that many stratified folds, unshuffled.
    n_jobs : int, optional
        The number of joblib workers; -1 means every core.

    Returns
    -------
    array of shape (len(gammas), len(Cs))
        Accuracy, averaged over the folds.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> rbf_grid_scores(X, y, Cs=[0.1, 1, 10], gammas=[0.1]).round(2).tolist()
    [[0.88, 0.97, 0.97]]
    """
    X, y = check_X_y(X, y, dtype=(np.float64, np.float32))
    check_classification_targets(y)
    y = np.unique(y, return_inverse=True)[1]
    Cs, gammas = _positive("Cs", Cs), _positive("gammas", gammas)
    folds = list(check_cv(cv, y, classifier=True).split(X, y))
    if not folds or any(len(np.unique(y[train])) < 2 for train, _ in folds):
        raise ValueError("y needs at least two classes in the training part of every fold.")

    # A task is one fold and about six values of γ, which share its distances. So that no worker
    # stands idle at the end, a left-over fold, like the fifth with two workers, is split among all.
    workers, tasks = effective_n_jobs(n_jobs), []
    for number, fold in enumerate(folds):
        left_over = number >= len(folds) - len(folds) % workers
        count = min(len(gammas), max(len(gammas) // 6, workers if left_over else 1))
        tasks += [(fold, slice(i, None, count)) for i in range(count)]
    results = Parallel(n_jobs, return_as="generator")(
        delayed(_fold_scores)(X, y, *fold, Cs, gammas[rows]) for fold, rows in tasks
    )
    total = np.zeros((len(gammas), len(Cs)))
    for scores, (_, rows) in zip(progress(results, "C–γ grid", len(tasks)), tasks):
        total[rows] += scores
    return total / len(folds)


def _fold_scores(
    X: np.ndarray,
    y: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    Cs: np.ndarray,
    gammas: np.ndarray,
) -> np.ndarray:
    scaler = StandardScaler().fit(X[train])
    # The solver takes two classes at a time. Sorted, their kernel values lie together in memory.
    rows = np.arange(len(y))
    train, test = rows[train][np.argsort(y[train], kind="stable")], rows[test]
    n = len(train)
    inputs = scaler.transform(X[np.concatenate([train, test])]).astype(float)
    shared = len(inputs) <= MAX_SHARED_ROWS
    if shared:
        distances = euclidean_distances(inputs, inputs[:n], squared=True)
        np.fill_diagonal(distances, 0)
        inputs = np.empty_like(distances)

    scores = np.empty((len(gammas), len(Cs)))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for row, gamma in zip(scores, gammas):
            if shared:
                np.exp(np.multiply(distances, -gamma, out=inputs), out=inputs)
            svm = SVC(kernel="precomputed" if shared else "rbf", gamma=gamma)
            uncapped = np.empty(0)
            for C in np.unique(Cs):
                svm.C = C
                weights = svm.fit(inputs[:n], y[train]).dual_coef_
                if np.array_equal(weights, uncapped):
                    break  # The solver never touched the last cap, so no higher one can matter.
                uncapped = weights if np.abs(weights).max() < C else np.empty(0)
                row[Cs >= C] = np.mean(svm.predict(inputs[n:]) == y[test])
    return scores


def _positive(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 1 or array.size == 0 or not all_positive(array):
        raise ValueError(f"{name} must be a list of positive numbers, not {values!r}.")
    return array.astype(float)
