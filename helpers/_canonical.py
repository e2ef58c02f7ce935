"""The solver of both kinds of CCA: gather covariances, whiten each view, and take an SVD."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import blas, eigh, lapack

from helpers._processor import add_up, workers_for

Arrays = Sequence[np.ndarray]
ROUGH_MEAN_ROWS = 256  # Their mean is near enough to the true one to protect the variances.
SMALL = 24  # Up to this size, a whole SVD was measured to be quicker than a part of one.


def moments(features: Sequence[Callable], n: int, dtype: type = float) -> tuple[Arrays, Arrays]:
    """Return the two means, and Cxx, Cyy and Cxy, asking for a chunk of features at a time."""
    # The exact means are known only at the end. Subtracting a large mean then would cancel the
    # digits that hold the variances, so a rough mean is subtracted first.
    some_rows = slice(0, n, 1 + n // ROUGH_MEAN_ROWS)
    shifts = [of_view(some_rows).mean(axis=0, dtype=float).astype(dtype) for of_view in features]

    def sums(rows: slice) -> Arrays:
        F, G = (
            (of_view(rows) - shift).astype(dtype, copy=False)
            for of_view, shift in zip(features, shifts)
        )
        ones: np.ndarray = np.ones(len(F), dtype)
        return ones @ F, ones @ G, F.T @ F, G.T @ G, F.T @ G

    x_sum, y_sum, xx, yy, xy = add_up(sums, n, workers_for(n, sum(map(len, shifts))))
    x_mean, y_mean = np.divide(x_sum, n), np.divide(y_sum, n)
    return (shifts[0] + x_mean, shifts[1] + y_mean), (
        (xx - np.outer(x_mean, x_sum)) / (n - 1),
        (yy - np.outer(y_mean, y_sum)) / (n - 1),
        (xy - np.outer(x_mean, y_sum)) / (n - 1),
    )


def solve(Cxx: np.ndarray, Cyy: np.ndarray, Cxy: np.ndarray, k: int) -> tuple[np.ndarray, Arrays]:
    """Return the k largest canonical correlations, and the weights of each view.

    Cxx and Cyy include any penalty. Cholesky gives Cxx = TxᵀTx with Tx triangular, so Tx⁻¹ whitens
    X, like the chapter's W. The correlations are the singular values of M = Tx⁻ᵀ Cxy Ty⁻¹. With U
    and V its singular vectors, the weights are Tx⁻¹U and Ty⁻¹V. BLAS's `dtrsm` multiplies by the
    inverse of a triangular matrix.
    """
    Tx, Ty = _cholesky(Cxx), _cholesky(Cyy)
    M = blas.dtrsm(1, Tx, Cxy, trans_a=True)
    M = blas.dtrsm(1, Ty, M, side=1, overwrite_b=True)  # side=1 multiplies from the right.
    U, correlations, V = _top_svd(M, k)
    return np.minimum(correlations, 1), (blas.dtrsm(1, Tx, U), blas.dtrsm(1, Ty, V))


def _cholesky(C: np.ndarray) -> np.ndarray:
    T, failed = lapack.dpotrf(C)
    if failed:
        raise ValueError("alpha is lost in rounding error. Raise it, or standardise the data.")
    return T


def _top_svd(M: np.ndarray, k: int) -> Arrays:
    """Return U, the k largest singular values of M, and V. U and V have k columns."""
    p, q = M.shape
    if p > q:
        return _top_svd(M.T, k)[::-1]
    if p > SMALL:
        # The left vectors are the top eigenvectors of MMᵀ, which `dsyrk` forms. Where eigenvalues
        # are tied, LAPACK can return too few of them, and then the whole SVD is needed after all.
        top = eigh(blas.dsyrk(1, M), lower=False, subset_by_index=(p - k, p - 1))[1]
        if top.shape[1] == k:
            U, values, Vt = np.linalg.svd(top.T @ M, full_matrices=False)
            return top @ U, values, Vt.T
    U, values, Vt = np.linalg.svd(M, full_matrices=False)
    return U[:, :k], values[:k], Vt[:k].T
