"""The kernels of `KernelCCA`, and the scales and γ that suit a view."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from helpers._views import rounding

SCALE_ROWS = 1024  # These give the scale of a Gaussian column to about 3%.
# The share of a column's values that may lie beyond its scale. On digits and on skewed tables,
# this gave better held-out scores than a half, and it still leaves room for outliers.
OUTLYING = 0.1
EXACT_ROWS = 512  # Up to this many rows, the median distance is taken over all pairs.
SAMPLE_ROWS, SAMPLE_PAIRS = 4096, 16384  # Beyond that, these give it to a few per cent.
DUST = 1e-14  # A difference below this share of the largest value is rounding error.
CANCELLED = 1e-3  # A sum below this share of its terms has lost more than 3 of its 16 digits.
LEAST_VALUE = 0.02  # Kernel values stop at this share of a rounding error, too small to matter.
FAR_FROM_ORIGIN = 100  # Beyond this squared length, a row's distances may lose too many digits.


@dataclass
class Kernel:
    """An RBF kernel, or a polynomial one if it has a degree, on rows that have been prepared."""

    origin: np.ndarray | float
    factor: np.ndarray | float  # √γ, divided by each column's scale
    degree: int
    coef0: float

    def prepare(self, X: np.ndarray) -> np.ndarray:
        return np.subtract(X, self.origin, dtype=float, order="F") * self.factor

    def __call__(self, A: np.ndarray, B: np.ndarray, dtype: type = float) -> np.ndarray:
        if self.degree:
            return (A @ B.T + self.coef0) ** self.degree
        K: np.ndarray = _minus_squared_distances(A, B).astype(dtype, copy=False)
        # Numbers that nearly underflow would slow every later product.
        K.clip(math.log(LEAST_VALUE * np.finfo(dtype).eps), 0, out=K)
        return np.exp(K, out=K)

    def diagonal(self, A: np.ndarray) -> np.ndarray:
        """Return k(a, a) for each row a."""
        return (squares(A) + self.coef0) ** self.degree if self.degree else np.ones(len(A))


def squares(A: np.ndarray) -> np.ndarray:
    """Return the squared length of each row."""
    return np.einsum("ij,ij->i", A, A)


def _minus_squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return -|a - b|² = 2 a·b - |a|² - |b|² for every pair of rows, by one matrix product."""
    a_squares = squares(A)
    left = np.concatenate([A.T, [a_squares, np.ones(len(A))]])
    right = np.concatenate([2 * B.T, [-np.ones(len(B)), -squares(B)]])
    D = left.T @ right
    # For two close rows far from the origin the three terms cancel, so subtract those directly.
    for i in np.flatnonzero(a_squares > FAR_FROM_ORIGIN):
        close = np.flatnonzero(D[i] > -CANCELLED * a_squares[i])
        D[i, close] = -squares(B[close] - A[i])
    return D


def _sample(X: np.ndarray, count: int) -> np.ndarray:
    """Return up to `count` rows in random order, and the same ones every time."""
    rows = np.random.default_rng(0).choice(len(X), min(len(X), count), replace=False)
    return X.take(rows, axis=0).astype(float, copy=False)


def centres_and_scales(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's median, and its scale relative to the other columns.

    Of the values that differ from a column's median, 90% lie within some distance of it. The
    scales are these distances, divided by their geometric mean. Unlike a standard deviation, such
    a scale is not inflated by an outlier, nor tiny for a column that is nearly always 0. A constant
    column has an infinite scale, so it is ignored.
    """
    sample = np.sort(_sample(X, SCALE_ROWS).T)
    centres = sample[:, len(sample.T) // 2]
    distances = np.sort(abs(sample - centres[:, None]))
    slack = 4 * rounding(X) * abs(centres) + DUST * distances[:, -1]
    differing = np.sum(distances > slack[:, None], axis=1)  # These are sorted last.
    scales = distances[range(len(centres)), -1 - (OUTLYING * differing).astype(int)]
    for j in np.flatnonzero(scales <= slack):  # The sample missed the few values that differ.
        farthest = abs(X[:, j] - centres[j]).max()
        scales[j] = farthest if farthest > slack[j] else np.inf
    # Only the ratios matter, since γ is chosen next. This leaves a single column as it is.
    return centres, scales / np.exp(np.log(scales[scales < np.inf]).mean())


def median_gamma(X: np.ndarray, scales: np.ndarray) -> float:
    """Return 1 / (2 × the median squared distance between rows that differ) for X / scales."""
    sample = _sample(X, SAMPLE_ROWS) / scales
    if len(X) <= EXACT_ROWS:
        distances = pdist(sample, "sqeuclidean")
    else:  # Pair each row of the sample with the next few.
        lags = range(1, 1 + SAMPLE_PAIRS // len(sample))
        distances = np.concatenate([squares(sample[lag:] - sample[:-lag]) for lag in lags])
    distances = distances[distances > DUST**2 * squares(sample).max()]
    if not distances.size:  # The sample missed the few rows that differ.
        distances = squares(X / scales - sample[0])
        distances = distances[distances > 0]
    return float(1 / (2 * np.median(distances)))
