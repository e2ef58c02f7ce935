"""Canonical correlation analysis, linear and with kernels, on one solver."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, check_scalar

from helpers._canonical import Arrays
from helpers._kernels import Kernel, centres_and_scales, median_gamma
from helpers._linear import LinearCCA
from helpers._lowrank import MAX_RANK, FeatureMap, kernel_cca
from helpers._processor import threads_for
from helpers._views import TwoViews, check_number, require_components

# The sign of f is arbitrary. We choose it so that, in this many first rows, the value
# of largest magnitude is positive.
SIGN_ROWS = 256
TIE = 1e-6  # Sizes within this share of each other count as equal, whatever rounding does.


class CCA(TwoViews):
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
    >>> exercises, body = load_linnerud(return_X_y=True)
    >>> model = CCA(n_components=3).fit(exercises, body)
    >>> model.correlations_.round(4).tolist()
    [0.7956, 0.2006, 0.0726]
    >>> model.y_loadings_[:, 0].round(2).tolist()  # weight, waist and pulse
    [-0.62, -0.93, 0.33]
    >>> model.transform(y=body).shape, model.predict(exercises).shape
    ((20, 3), (20, 3))
    """

    def __init__(self, n_components: int = 1, alpha: float = 0.0) -> None:
        self.n_components = n_components
        self.alpha = alpha

    @property
    def x_loadings_(self) -> np.ndarray:
        """The correlation of each column of X (rows) with each f, or 0 for a constant column."""
        self._require("_loadings")
        return self._loadings[0]

    @property
    def y_loadings_(self) -> np.ndarray:
        """The correlation of each column of Y (rows) with each g, or 0 for a constant column."""
        self._require("_loadings")
        return self._loadings[1]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the least-squares prediction of Y from X's projections, in Y's units."""
        self._require("_slopes")
        Y = self.y_mean_ + self._projections(X, None)[0] @ self._slopes
        return Y[:, 0] if self._y_is_flat else Y

    def _require(self, attribute: str) -> None:
        check_is_fitted(self, "correlations_")
        message = "This %(name)s was saved without loadings or predictions. Fit it again."
        check_is_fitted(self, attribute, msg=message)

    def _fit(self, views: Arrays) -> None:
        n, width = len(views[0]), max(A.shape[1] for A in views)
        if min(n, width) > MAX_RANK:
            raise ValueError(
                f"A view of {n:,} × {width:,} would exhaust memory. "
                f"Reduce it to {MAX_RANK:,} columns or fewer, with PCA for example."
            )
        with threads_for(min(n, width), max(n, width)):
            found = LinearCCA(views, self.alpha, self.n_components)
        signs = _signs(found.weights[0])
        self.correlations_, self.ranks_ = found.correlations, found.ranks
        self.x_mean_, self.y_mean_ = found.means
        self.x_weights_, self.y_weights_ = (weights * signs for weights in found.weights)
        self._loadings = [loadings * signs for loadings in found.loadings]
        self._slopes = found.slopes * signs[:, None]

    def _project(self, view: int, A: np.ndarray) -> np.ndarray:
        return (A - (self.x_mean_, self.y_mean_)[view]) @ (self.x_weights_, self.y_weights_)[view]


class KernelCCA(TwoViews):
    """Kernel canonical correlation analysis, through a low-rank feature map.

    Finds kernel functions f and g that maximise
    cov(f, g) / √((var f + α‖f‖²)(var g + α‖g‖²)), where variances divide by n - 1.
    Pivoted incomplete Cholesky (Bach and Jordan 2002), on sampled candidates, gives each view r
    features, and the solver of `CCA` does the rest. Time grows as n r², and memory as n + r².

    Parameters
    ----------
    n_components : int
    kernel : {"rbf", "poly", "linear"}
        exp(-γ‖x - z‖²), (γ x·z + coef0) to the power `degree`, or x·z, which gives `CCA` with
        the same `alpha` and ignores `gamma`.
    gamma : "auto", "median", float or pair of floats
        "median" is 1 / (2 × the median squared distance between rows that differ), in each
        view. Beyond 512 rows it is estimated from a fixed sample of about 16,000 pairs.
        "auto" first centres each column on its median and divides it by its spread, so that no
        column's unit matters. Every other choice takes the columns as they are, which suits
        columns that share a unit and should count in proportion to their spread. Beyond 1,024
        rows, the medians and spreads come from a fixed sample.
    alpha : float
        The ridge penalty. Only the linear kernel allows zero.
    degree : int
    coef0 : float
        Settings of the polynomial kernel.
    tol : float
        How far a correlation may fall below that of the full kernel matrices. The ranks follow
        from it, by a cautious estimate of the error. A fit that is expected to need a rank above
        5,000 is refused, and one that rounding keeps from this accuracy gives a warning.

    Attributes
    ----------
    correlations_ : array of shape (n_components,)
        The maxima, largest first. They lie below the Pearson correlations that `score` uses.
    scales_ : pair of arrays of shape (features,)
        What each column is divided by. With "auto", a constant column has an infinite scale.
    gamma_, ranks_ : pairs
        Each view's γ, which applies after that division, and its number of features.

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
        gamma: float | tuple[float, float] | str = "auto",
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
        check_scalar(self.degree, "degree", Integral, min_val=1)
        check_number(self.coef0, "coef0")
        check_number(self.tol, "tol", least=1e-9, below=1)
        kernels, self.scales_, self.gamma_ = zip(*map(self._kernel, views, self._gammas()))
        self._linear = None
        if self.kernel == "linear":
            self._linear = CCA(self.n_components, self.alpha).fit(*views)
            self.correlations_, self.ranks_ = self._linear.correlations_, self._linear.ranks_
            return
        if self.alpha == 0:
            raise ValueError("Set alpha above 0: unpenalised kernel functions can match anything.")

        k = self.n_components
        require_components(k, min(len(views[0]), MAX_RANK) - 1)
        # These kernels have a constant feature, which centring removes.
        lost_to_centring = int(self.kernel == "rbf" or self.coef0 > 0)
        least_rank = k + lost_to_centring
        maps = [
            FeatureMap(A, kernel, least_rank, self.alpha, self.tol)
            for A, kernel in zip(views, kernels)
        ]
        correlations, weights, means = kernel_cca(maps, self.alpha, k, self.tol)
        available = min(m.rank for m in maps) - lost_to_centring
        require_components(k, available, f" with gamma={self.gamma!r}")
        self.correlations_, self.ranks_ = correlations, (maps[0].rank, maps[1].rank)
        with threads_for(k):
            signs = _signs(maps[0].project(slice(SIGN_ROWS), weights[0]) - means[0] @ weights[0])
            # To project a new point, only its kernel values with the landmarks are needed.
            self._functions = [
                (m.kernel, m.landmarks, m.inverse.T @ w * signs, mean @ w * signs)
                for m, mean, w in zip(maps, means, weights)
            ]

    def _gammas(self) -> list:
        """Return the `gamma` setting of each view."""
        if isinstance(self.gamma, str) and self.gamma in ("auto", "median"):
            return [self.gamma] * 2
        gamma = np.asarray(self.gamma)
        numbers = gamma.shape in ((), (2,)) and gamma.dtype.kind in "iuf"
        if not (numbers and np.all((gamma > 0) & (gamma < np.inf))):
            raise ValueError(
                f'gamma must be "auto", "median" or 1 or 2 positive numbers, not {self.gamma!r}.'
            )
        return np.broadcast_to(gamma, 2).astype(float).tolist()

    def _kernel(self, A: np.ndarray, setting: float | str) -> tuple[Kernel, np.ndarray, float]:
        """Return the kernel of one view, with its scales and its γ."""
        origin, scales = centres_and_scales(A)
        if setting != "auto" or self.kernel == "linear":
            scales = np.ones_like(scales)
            # Moving the origin would change a polynomial kernel. It does not change an RBF kernel.
            if self.kernel == "poly":
                origin = np.zeros_like(origin)
        gamma = median_gamma(A, scales) if isinstance(setting, str) else setting
        degree = self.degree if self.kernel == "poly" else 0
        return Kernel(origin, np.sqrt(gamma) / scales, degree, self.coef0), scales, gamma

    def _project(self, view: int, A: np.ndarray) -> np.ndarray:
        if self._linear is not None:
            return self._linear._project(view, A)
        kernel, landmarks, coefficients, mean = self._functions[view]
        return kernel(kernel.prepare(A), landmarks) @ coefficients - mean

    def __setstate__(self, state: dict) -> None:
        """Load a pickle. Those without `scales_` hold their kernels in another form."""
        super().__setstate__(state)
        if "correlations_" not in state or "scales_" in state:
            return
        self.scales_ = np.ones(self.n_features_in_), np.ones(self._y_width)
        self._functions = []
        for old, landmarks, coefficients, mean in state.get("_functions", []):
            origin = 0 if old.degree else old.origin
            landmarks = landmarks[:, :-1] if old.degree else landmarks[:, :-2] / np.sqrt(2)
            kernel = Kernel(origin, np.sqrt(old.gamma), old.degree, old.coef0)
            self._functions.append((kernel, landmarks, coefficients, mean))


def _signs(A: np.ndarray) -> np.ndarray:
    """Return the sign of each column's entry of largest magnitude. In a near tie, use the first."""
    sizes = np.abs(A)
    largest = (sizes >= (1 - TIE) * sizes.max(axis=0)).argmax(axis=0)
    return np.copysign(1, A[largest, np.arange(A.shape[1])])
