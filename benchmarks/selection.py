"""`rbf_grid_scores` beside `GridSearchCV`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import (
    load_breast_cancer,
    load_digits,
    load_iris,
    make_blobs,
    make_classification,
    make_moons,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import Row, race
from helpers.selection import rbf_grid_scores


def grid_search(X: Any, y: Any, Cs: Any, gammas: Any, n_jobs: int) -> np.ndarray:
    grid = {"svc__C": Cs, "svc__gamma": gammas}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, refit=False, n_jobs=n_jobs)
    return search.fit(X, y).cv_results_["mean_test_score"].reshape(len(Cs), -1).T


def rows() -> Iterator[Row]:
    wide = np.logspace(-2, 10, 13), np.logspace(-9, 3, 13)
    usual = np.logspace(-2, 3, 6), np.logspace(-4, 1, 6)
    digits = load_digits(return_X_y=True)
    blobs = make_blobs(7000, centers=2, random_state=1)
    moons = make_moons(5000, noise=0.2, random_state=0)
    # Start the workers that both sides will use.
    rbf_grid_scores(digits[0], digits[1], [1], [1], n_jobs=2)
    cases: list[tuple[str, Any, Any, int, int | None]] = [
        ("digits, 6×6, one core", digits, usual, 1, 4),
        ("digits, 6×6, two cores", digits, usual, 2, 4),
        ("digits, 5×4", digits, (np.logspace(-1, 3, 5), np.logspace(-4, -1, 4)), 1, 4),
        ("digits, 4×4", digits, (np.logspace(0, 3, 4), np.logspace(-4, -1, 4)), 1, 4),
        ("digits, 3×3", digits, ([1, 10, 100], [1e-3, 1e-2, 0.1]), 1, None),
        ("digits, 1×1", digits, ([1], [0.01]), 1, 1),
        ("7,000 points in two blobs, 3×3", blobs, ([0.1, 1, 10], [0.01, 0.1, 1]), 1, 1),
        ("5,000 points in two moons, 3×1", moons, ([1, 10, 100], [1]), 1, 1),
        ("iris, 13×13, one core", load_iris(return_X_y=True), wide, 1, 2),
        ("breast cancer, 6×6", load_breast_cancer(return_X_y=True), usual, 1, None),
        (
            "6,000 × 100, 3×2",
            make_classification(6000, 100, random_state=1),
            ([1, 10, 100], [1e-3, 1e-2]),
            1,
            None,
        ),
    ]
    for name, data, grid, n_jobs, goal in cases:
        ours, theirs = (
            partial(f, data[0], data[1], grid[0], grid[1], n_jobs=n_jobs)
            for f in (rbf_grid_scores, grid_search)
        )
        yield race(f"C–γ grid: {name}", ours, "GridSearchCV", theirs, np.allclose, goal)
