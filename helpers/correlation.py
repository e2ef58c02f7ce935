"""Canonical correlation analysis, linear and with kernels, on one solver."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from helpers._canonical import Arrays, linear_moments, moments, rounding, solve
from helpers._checks import all_positive, number, whole
from helpers._lowrank import MAX_RANK, FeatureMap, Kernel, median_gamma
from helpers._processor import chunks, threads_for


class _TwoViews(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """What the estimators share. Each adds `_fit` and `_project`."""

    n_components: int
    alpha: float
    _y_columns: tuple = ()
    _fit: Callable[..., None]
    _project: Callable[..., np.ndarray]

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from two views of the same samples, each of shape (n, features) or (n,)."""
        whole("n_components", self.n_components)
        number("alpha", self.alpha)
        views = self._views([X, Y], reset=True)
        for name, A in zip("XY", views):
            slack, parts = 4 * rounding(A) * abs(A[0]), [slice(-1, None), *chunks(len(A))]
            if all((abs(A[rows] - A[0]) <= slack).all() for rows in parts):
                raise ValueError(f"{name} is constant, so nothing can correlate with it.")
            if not 1e-100 < float(max(A.max(), -A.min())) < 1e100:
                raise ValueError(f"The values of {name} are too large or small. Rescale them.")
        self._fit(views)
        self._n_features_out, self._y_width = self.n_components, views[1].shape[1]
        self._y_columns = tuple(getattr(Y, "columns", ()))
        return self

    def transform(self, X: ArrayLike, Y: ArrayLike | None = None) -> Any:
        """Return the pair of projections, each (n, components), or that of X alone."""
        return self._projections([X])[0] if Y is None else self._projections([X, Y])

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """Return the Pearson correlation of the projections, averaged over the components."""
        f, g = self._projections([X, Y])
        if not (np.ptp(f, axis=0).all() and np.ptp(g, axis=0).all()):
            raise ValueError("A projection of these samples is constant: it has no correlation.")
        return float(np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(f.T, g.T)]))

    def _projections(self, given: list) -> tuple[np.ndarray, ...]:
        check_is_fitted(self, "correlations_")
        views = self._views(given, reset=False)
        with threads_for(self.n_components):
            return tuple(
                np.vstack([self._project(view, A[rows]) for rows in chunks(len(A))])
                for view, A in enumerate(views)
            )

    def _views(self, given: list, reset: bool) -> Arrays:
        if len(given) == 2 and given[1] is None:
            raise ValueError("The estimator requires y to be passed, but the target y is None.")
        options = {"dtype": (float, "f4"), "ensure_2d": False, "ensure_min_samples": 1 + reset}
        views = [check_array(A, input_name=name, **options) for name, A in zip("XY", given)]
        if not reset and views[0].ndim == 1 and self.n_features_in_ > 1:
            raise ValueError("A 1-D X is one column. Reshape your data: one sample is X[:1].")
        views = [A.reshape(len(A), -1) for A in views]
        named = given[0] if hasattr(given[0], "columns") else views[0]
        validate_data(self, named, reset=reset, skip_check_array=True)
        if len(views) == 2:
            n, (m, width) = len(views[0]), views[1].shape
            if n != m:
                raise ValueError(f"X and Y need the same length, but have {n} and {m} rows.")
            if not reset and width != self._y_width:
                raise ValueError(f"Y has {width} features, but had {self._y_width} in fit.")
            columns = tuple(getattr(given[1], "columns", ()))
            if not reset and columns != self._y_columns and set(columns) == set(self._y_columns):
                raise ValueError(f"Y needs its columns in the order of fit: {self._y_columns}.")
        return views

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


class CCA(_TwoViews):
    """Canonical correlation analysis, in closed form.

    Finds f = (X - mean) a and g = (Y - mean) b that maximise
    cov(f, g) / √((var f + α‖a‖²)(var g + α‖b‖²)), where variances divide by n - 1.
    Weights are scaled to make each bracket 1. The largest weight in each a is positive.

    Parameters
    ----------
    n_components : int
        The number of pairs, at most the smaller rank of the centred views.
    alpha : float
        The ridge penalty. Zero is refused if the two ranks add up to n or more, because a
        correlation of 1 is then guaranteed.

    Attributes
    ----------
    correlations_ : array of shape (n_components,)
        The maxima, largest first. With a penalty they lie below the Pearson correlations.
    x_weights_, y_weights_ : arrays of shape (features, n_components)
    x_mean_, y_mean_ : arrays of shape (features,)
    ranks_ : pair of int
        The rank of each centred view, not counting variation within its type's rounding error.

    Notes
    -----
    A view may exceed 5,000 rows or 5,000 columns, but not both.

    Examples
    --------
    >>> from sklearn.datasets import load_linnerud
    >>> X, Y = load_linnerud(return_X_y=True)
    >>> CCA(n_components=3).fit(X, Y).correlations_.round(4).tolist()
    [0.7956, 0.2006, 0.0726]
    """

    def __init__(self, n_components: int = 1, alpha: float = 0.0) -> None:
        self.n_components = n_components
        self.alpha = alpha

    def _fit(self, views: Arrays) -> None:
        n, width = len(views[0]), max(A.shape[1] for A in views)
        if min(n, width) > MAX_RANK:
            raise ValueError(
                f"A view of {n:,} × {width:,} would exhaust memory. "
                f"Reduce it to {MAX_RANK:,} columns or fewer, with PCA for example."
            )
        means, covariances, bases = linear_moments(views, self.alpha)
        ranks = covariances[2].shape
        if self.alpha == 0 and sum(ranks) >= n:
            raise ValueError(
                f"With {n} samples and views of rank {ranks[0]} and {ranks[1]}, a correlation "
                "of 1 is guaranteed. Set alpha above 0, or use more samples."
            )
        _enough(self.n_components, min(ranks))
        self.correlations_, (a, b) = solve(covariances, self.alpha, self.n_components)
        if bases:
            a, b = bases[0] @ a, bases[1] @ b
        signs = _signs(a)
        self.x_weights_, self.y_weights_ = a * signs, b * signs
        self.x_mean_, self.y_mean_ = means
        self.ranks_ = ranks

    def _project(self, view: int, A: np.ndarray) -> np.ndarray:
        return (A - (self.x_mean_, self.y_mean_)[view]) @ (self.x_weights_, self.y_weights_)[view]


class KernelCCA(_TwoViews):
    """Kernel canonical correlation analysis, through a low-rank feature map.

    Finds kernel functions f and g that maximise
    cov(f, g) / √((var f + α‖f‖²)(var g + α‖g‖²)), where variances divide by n - 1.
    Pivoted incomplete Cholesky (Bach and Jordan 2002) gives each view r features, and the
    solver of `CCA` does the rest. Time grows as n r², and memory as n + r².

    Parameters
    ----------
    n_components : int
    kernel : {"rbf", "poly", "linear"}
        exp(-γ‖x - z‖²), (γ x·z + coef0) to the power `degree`, or x·z, which gives `CCA`.
    gamma : float, pair of floats or "median"
        "median" is 1 / (2 × the median squared distance between rows that differ), in each
        view. Beyond 512 rows it is estimated from a fixed sample of about 16,000 pairs.
    alpha : float
        The ridge penalty. Only the linear kernel allows zero.
    degree : int
    coef0 : float
        Settings of the polynomial kernel.
    tol : float
        How far a correlation may fall below that of the full kernel matrices. The ranks follow
        from it, by a cautious estimate of the error. A fit that needs a rank above 5,000 is
        refused, and one that rounding keeps from this accuracy gives a warning.

    Attributes
    ----------
    correlations_ : array of shape (n_components,)
        The maxima, largest first. They lie below the Pearson correlations that `score` uses.
    gamma_, ranks_ : pairs
        Each view's γ and number of features.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 200)
    >>> round(KernelCCA().fit(x, x**2).score(x, x**2), 2)
    1.0
    """

    def __init__(
        self,
        n_components: int = 1,
        kernel: str = "rbf",
        gamma: float | tuple[float, float] | str = "median",
        alpha: float = 1e-3,
        *,
        degree: int = 3,
        coef0: float = 1.0,
        tol: float = 1e-3,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol

    def _fit(self, views: Arrays) -> None:
        if self.kernel not in ("rbf", "poly", "linear"):
            raise ValueError(f'kernel must be "rbf", "poly" or "linear", not {self.kernel!r}.')
        whole("degree", self.degree)
        number("coef0", self.coef0)
        number("tol", self.tol, 1e-9, below=1)
        doubles = [A.astype(float, copy=False) for A in views]
        self.gamma_ = self._gammas(doubles)
        self._linear = None
        if self.kernel == "linear":
            self._linear = CCA(self.n_components, self.alpha).fit(*views)
            self.correlations_, self.ranks_ = self._linear.correlations_, self._linear.ranks_
            return
        if self.alpha == 0:
            raise ValueError("Set alpha above 0: unpenalised kernel functions can match anything.")
        maps = self._feature_maps(doubles)
        self.ranks_ = tuple(m.rank for m in maps)
        self.correlations_, weights, means = self._solve(maps)
        # To project a new point, only its kernel values with the landmarks are needed.
        signs = _signs((maps[0](slice(256)) - means[0]) @ weights[0])
        self._functions = [
            (m.kernel, m.landmarks, np.tril(m.inverse).T @ w * signs, mean @ w * signs)
            for m, mean, w in zip(maps, means, weights)
        ]

    def _feature_maps(self, views: Arrays) -> list[FeatureMap]:
        """Give each view just enough features to keep the correlations within `tol`."""
        n, k = len(views[0]), self.n_components
        _enough(k, min(n, MAX_RANK) - 1)
        constant = int(self.kernel == "rbf" or self.coef0 > 0)  # Centring removes this feature.
        degree = self.degree if self.kernel == "poly" else 0
        maps = [
            FeatureMap(A, Kernel(A, gamma, degree, self.coef0, self.alpha), k + constant)
            for A, gamma in zip(views, self.gamma_)
        ]

        # If features miss a variance of at most εα in any direction, then 1 - ρ² is too large by
        # at most a factor 1 + ε for each view. Rough features put a floor under ρ, which sets ε.
        rho = self._solve(maps)[0][-1] if min(m.rank for m in maps) >= k else 0
        rho = max(min(rho, 0.9), self.tol)
        epsilon = np.sqrt((1 - (rho - self.tol) ** 2) / (1 - rho**2)) - 1
        for m in maps:
            m.refine(epsilon * self.alpha * (n - 1) / n)
        _enough(k, min(m.rank for m in maps) - constant, f" with gamma={self.gamma!r}")
        return maps

    def _solve(self, maps: list[FeatureMap]) -> tuple[np.ndarray, Arrays, Arrays]:
        """Return the correlations, weights and means of linear CCA on these features."""
        ranks = [m.rank for m in maps]
        with threads_for(sum(ranks)):
            means, covariances = moments(maps, ranks, len(maps[0].X))
        return *solve(covariances, self.alpha, self.n_components), means

    def _gammas(self, views: Arrays) -> tuple[float, ...]:
        if isinstance(self.gamma, str) and self.gamma == "median":
            return tuple(median_gamma(A) for A in views)
        gamma = np.asarray(self.gamma)
        if gamma.shape not in ((), (2,)) or not all_positive(gamma):
            raise ValueError(f'gamma must be "median" or 1 or 2 positive numbers: {self.gamma!r}.')
        return tuple(map(float, np.broadcast_to(gamma, 2)))

    def _project(self, view: int, A: np.ndarray) -> np.ndarray:
        if self._linear is not None:
            return self._linear._project(view, A)
        kernel, landmarks, coefficients, mean = self._functions[view]
        return kernel(kernel.lift(A), landmarks) @ coefficients - mean


def _signs(A: np.ndarray) -> np.ndarray:
    """Return the sign of each column's largest entry; of near ties, the first."""
    largest = (np.abs(A) >= (1 - 1e-6) * np.abs(A).max(axis=0)).argmax(axis=0)
    return np.copysign(1, A[largest, range(A.shape[1])])


def _enough(n_components: int, available: int, setting: str = "") -> None:
    if n_components > available:
        raise ValueError(
            f"n_components={n_components}, but the data give only {available}{setting}."
        )
