"""Kernel feature maps with as few features as an accuracy allows."""

import warnings

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist, pdist
from sklearn.exceptions import ConvergenceWarning

from helpers._processor import chunks, threads_for

MAX_RANK = 5000  # Two views of this rank take about 2 GB to solve.
# Once it has freed one large block, glibc reuses memory instead of asking the system for it anew
# in every fit. In a fresh process that saves a quarter of a small fit's time.
np.empty(2**21)


def squares(A: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", A, A)


def median_gamma(X: np.ndarray) -> float:
    """Return 1 / (2 × the median squared distance between rows that differ)."""
    if len(X) <= 512:
        sample, distances = X, pdist(X, "sqeuclidean")
    else:
        rng = np.random.default_rng(0)
        sample = X.take(rng.choice(len(X), min(len(X), 4096), replace=False), axis=0)
        lags = range(1, 1 + 16384 // len(sample))
        distances = np.concatenate([squares(sample[lag:] - sample[:-lag]) for lag in lags])
    distances = distances[distances > 1e-28 * squares(sample).max()]  # Rounding is no distance.
    if not distances.size:  # The sample missed the few rows that differ.
        distances = squares(X - sample[0])
        distances = distances[distances > 0]
    distances.partition(middle := len(distances) // 2)  # Quicker than np.median.
    return float(1 / (distances[middle] + distances[: (len(distances) + 1) // 2].max()))


class Kernel:
    """An RBF kernel, or a polynomial one if it has a degree, on rows prepared by `lift`."""

    def __init__(
        self, X: np.ndarray, gamma: float, degree: int, coef0: float, alpha: float
    ) -> None:
        self.gamma, self.degree, self.coef0, self.alpha = gamma, degree, coef0, alpha
        sample = np.sort(X[:: 1 + len(X) // 64], axis=0)
        self.origin = sample[len(sample) // 2].copy()  # Distances are most exact from the middle.

    def lift(self, X: np.ndarray) -> np.ndarray:
        """Scale the rows, and add columns that let one matrix product do most of the work.

        For the RBF kernel a row becomes (a, -|a|²/2, 1), with a = √(2γ) (x - origin).
        """
        if self.degree:
            return np.column_stack([np.sqrt(self.gamma) * X, np.full(len(X), np.sqrt(self.coef0))])
        A = np.ones((X.shape[1] + 2, len(X)))
        A[:-2] = X.T
        A[:-2] -= self.origin[:, None]
        A[:-2] *= np.sqrt(2 * self.gamma)
        A[-2] = -squares(A[:-2].T) / 2
        return A.T

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        if self.degree:
            return (A @ B.T) ** self.degree
        if -B[:, -2].min() > 1e8 * min(self.alpha, 1e-3):  # Expanding the square would cancel.
            K = cdist(A[:, :-2], B[:, :-2], "sqeuclidean") / -2
        else:  # With B's last two columns swapped, the product is a·b - |a|²/2 - |b|²/2.
            K = A @ np.hstack([B[:, :-2], B[:, :-3:-1]]).T
        if K.min() < -100:  # Values that underflow would slow every later product.
            np.maximum(K, -100, out=K)
        return np.exp(K, out=K)


class FeatureMap:
    """Features G of the rows of X such that G Gᵀ is nearly their kernel matrix K.

    This is pivoted incomplete Cholesky, taken in rounds so that LAPACK does the work: draw
    candidates among the rows worst explained so far, then keep the best of them as landmarks.
    If the landmarks' own kernel matrix is LLᵀ, the features of x are L⁻¹ k(landmarks, x). What
    they leave of k(x, x) is that row's residual.
    """

    def __init__(self, X: np.ndarray, kernel: Kernel, least_rank: int) -> None:
        self.X, self.kernel, self.least_rank = kernel.lift(X), kernel, least_rank
        self.diagonal = squares(self.X) ** kernel.degree if kernel.degree else np.ones(len(X))
        self.rounding = 1e-14 * self.diagonal.max()
        if not np.isfinite(self.rounding):
            raise ValueError(
                "The kernel overflows. Lower gamma or degree, or standardise the data."
            )
        self.rng = np.random.default_rng(0)
        pool = self.rng.choice(len(X), min(len(X), 24 + 2 * least_rank), replace=False)
        self._choose(np.append(pool, self.diagonal.argmax()), kernel.alpha / 2)

    def __call__(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return the features of these rows of X."""
        if self.kept is not None:
            return self.kept[rows]
        K = self.kernel(self.X[rows], self.landmarks)
        return blas.dtrmm(1.0, self.inverse, K.T, lower=True, overwrite_b=True).T

    def refine(self, target: float) -> None:
        """Add landmarks until no eigenvalue of (K - G Gᵀ) / n exceeds the target."""
        n, before = len(self.X), 0
        # A long input is learnt from a sample, where rounds are cheap, then checked on every row.
        # More candidates and a tighter tolerance make a second such check unlikely.
        if n > 4 * MAX_RANK:
            rows, least_count, tolerance = self.rng.choice(n, 2 * MAX_RANK), 900, 3 * target
        else:
            rows, least_count, tolerance = np.arange(n), 288, 6 * target
        while True:
            residuals, error = self._check(rows, target)
            stuck = tolerance < self.rounding and self.rank <= before
            if stuck or (error <= target and (self.rank >= self.least_rank or not error)):
                if len(rows) == n:
                    break
                rows = np.arange(n)  # The sample is satisfied. Are the other rows?
                continue
            if n <= min(max(400, 5 * self.rank), MAX_RANK):  # Few enough to offer them all.
                pool = rows
            elif self.rank < 0.95 * MAX_RANK:  # Draw in proportion to the residuals.
                count = min(max(least_count, 2 * self.rank), MAX_RANK - self.rank)
                keys = residuals / self.rng.exponential(size=len(rows))
                pool = np.append(self.pivots, rows[np.argpartition(keys, -count)[-count:]])
            else:
                raise ValueError(
                    f"This kernel needs a rank above {MAX_RANK:,}, which would exhaust memory. "
                    f"Lower gamma, raise alpha or tol, or fit at most {MAX_RANK:,} rows."
                )
            before = self.rank
            self._choose(pool, tolerance)
            tolerance /= 2
        if max(error, 1e-15 * self.diagonal.mean()) > target:
            message = "Rounding error may exceed tol. Raise alpha, or standardise the data."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def _choose(self, pool: np.ndarray, tolerance: float) -> None:
        """Take landmarks from the pool, worst explained first, until none exceeds the tolerance."""
        self.kept: np.ndarray | None = None
        with threads_for(len(pool)):
            K = self.kernel(self.X[pool], self.X[pool]).T
            L, order, rank, _ = lapack.dpstrf(K, max(tolerance, self.rounding), lower=True)
            if rank < self.least_rank:
                L, order, rank, _ = lapack.dpstrf(K, self.rounding, lower=True)
                rank = min(rank, self.least_rank)
            self.rank, self.pivots = rank, pool[order[:rank] - 1]
            self.landmarks = self.X[self.pivots]
            self.inverse = lapack.dtrtri(L[:rank, :rank], lower=True)[0]  # In its lower half.
            # Keep every row's features if they came for free, or are small.
            if len(pool) == len(self.X) == len(np.unique(pool)):
                self.kept = np.tril(L[:, :rank])[np.argsort(pool[order - 1])]
            elif len(self.X) * rank <= 2e7 and len(self.X) <= 4 * MAX_RANK:
                self.kept = self(slice(None))

    def _check(self, rows: np.ndarray, target: float) -> tuple[np.ndarray, float]:
        """Return the diagonal of K - G Gᵀ, and a high estimate of its top eigenvalue over n."""
        with threads_for(self.rank):
            if self.kept is not None:
                explained = squares(self.kept)
            else:
                explained = np.concatenate([squares(self(rows[c])) for c in chunks(len(rows))])
            residuals = np.maximum(self.diagonal[rows] * (1 - 1e-14) - explained, 0)
            error, size = residuals.mean(), min(max(64, self.rank), 1000)
            # That mean is the sum of the eigenvalues. Where it could change the verdict, the
            # Schatten 4-norm of a sample shows how much of the sum the largest can hold.
            if target < error < target * size:
                totals = residuals.cumsum()
                drawn = totals.searchsorted(self.rng.uniform(0, totals[-1], size))
                A, G, scale = self.X[rows[drawn]], self(rows[drawn]), np.sqrt(residuals[drawn])
                E = (self.kernel(A, A) - G @ G.T) / np.outer(scale, scale * size)
                np.fill_diagonal(E, 0)  # Each entry is 1 / size, which adds just that much.
                error *= min(1, 1 / size + np.sqrt(np.linalg.norm(E @ E.T)))
        return residuals, error
