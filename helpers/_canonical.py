"""The linear algebra of CCA: gather covariances, whiten each view, and take an SVD."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.linalg import blas, eigh, lapack, qr, solve_triangular
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from helpers._processor import chunks, threads_for

Arrays = Sequence[np.ndarray]
Axes = tuple[np.ndarray, np.ndarray]  # directions as rows, and the unit of each column
_divide = partial(solve_triangular, check_finite=False)  # R⁻¹B, or R⁻ᵀB with trans="T"


def moments(features: Sequence[Callable], widths: Sequence[int], n: int) -> tuple[Arrays, Arrays]:
    """Return the two means and Cxx, Cyy and Cxy, asking for a chunk of features at a time.

    The features should be nearly centred or small. Only upper triangles of Cxx and Cyy are filled.
    """
    p, q = widths
    Cxx, Cyy, Cxy = (np.zeros(shape, order="F") for shape in [(p, p), (q, q), (p, q)])
    x_mean, y_mean = np.zeros(p), np.zeros(q)

    def add(weight: float, F: np.ndarray, G: np.ndarray) -> None:
        """Add multiples of FᵀF, GᵀG and FᵀG in place."""
        blas.dsyrk(weight, F.T, 1.0, Cxx, overwrite_c=True)
        blas.dsyrk(weight, G.T, 1.0, Cyy, overwrite_c=True)
        blas.dgemm(weight, F.T, G.T, 1.0, Cxy, trans_b=True, overwrite_c=True)

    for rows in chunks(n):
        F, G = (f(rows) for f in features)
        add(1 / (n - 1), F, G)
        x_mean += blas.dgemv(1 / n, F.T, np.ones(len(F)))
        y_mean += blas.dgemv(1 / n, G.T, np.ones(len(G)))
    add(-n / (n - 1), x_mean[None], y_mean[None])  # This centres all three.
    return (x_mean, y_mean), (Cxx, Cyy, Cxy)


def solve(covariances: Arrays, alpha: float, k: int) -> tuple[np.ndarray, Arrays]:
    """Return the k largest canonical correlations, and the weights of each view.

    Cholesky gives Cxx + αI = RxᵀRx, and likewise Ry. The correlations are the singular values of
    M = Rx⁻ᵀ Cxy Ry⁻¹. With U and V its singular vectors, the weights are Rx⁻¹U and Ry⁻¹V.
    """
    Cxx, Cyy, Cxy = covariances
    if (p := len(Cxx)) > len(Cyy):  # U is found from MMᵀ, so put the narrower view first.
        rho, weights = solve((Cyy, Cxx, Cxy.T), alpha, k)
        return rho, weights[::-1]
    with threads_for(len(Cyy)):
        Rx, Ry = _cholesky(Cxx, alpha), _cholesky(Cyy, alpha)

        def times_Mt(U: np.ndarray) -> np.ndarray:
            return _divide(Ry, Cxy.T @ _divide(Rx, U), trans="T")

        def times_MMt(U: np.ndarray) -> np.ndarray:
            return _divide(Rx, Cxy @ _divide(Ry, times_Mt(U)), trans="T")

        U = None
        if k == 1 and p > 500:  # Lanczos never forms M, but with k > 1 it could miss a tie.
            MMt = LinearOperator((p, p), times_MMt, dtype=float)
            start = np.random.default_rng(0).normal(size=p)
            with suppress(ArpackError), threads_for(1):
                U = eigsh(MMt, 1, v0=start, maxiter=20, tol=1e-10)[1]
        if U is None:
            M = blas.dtrsm(1.0, Ry, _divide(Rx, Cxy, trans="T"), side=1, overwrite_b=True)
            U = eigh(M @ M.T, subset_by_index=(p - k, p - 1))[1]
            if U.shape[1] < k:  # Asked for a subset, LAPACK too can lose a tie.
                U = eigh(M @ M.T, driver="evd")[1][:, -k:]
        V, rho, turn = np.linalg.svd(times_Mt(U), full_matrices=False)
        return np.minimum(rho, 1), (_divide(Rx, U @ turn.T), _divide(Ry, V))


def _cholesky(C: np.ndarray, alpha: float) -> np.ndarray:
    R, failed = lapack.dpotrf(C + alpha * np.eye(len(C)))
    if failed:
        raise ValueError("alpha is lost in rounding error. Raise it, or standardise the data.")
    return R


def rounding(A: np.ndarray) -> float:
    """Return the relative error that storage and a little arithmetic may have left in A."""
    return 2e-15 + float(np.finfo(A.dtype).eps)


def linear_moments(views: Arrays, alpha: float) -> tuple[Arrays, Arrays, Arrays]:
    """Return the means, the covariances, and the bases that these are taken in, if any.

    Covariances are quick to gather but square the condition number, so there are three routes.
    """
    n, widths = len(views[0]), [A.shape[1] for A in views]
    if max(widths) < n:
        shifts = [_mean(A[:: 1 + n // 256]) for A in views]  # A rough mean saves a pass.
        centred = [lambda rows, A=A, s=s: A[rows] - s for A, s in zip(views, shifts)]
        with threads_for(sum(widths), n):
            offsets, (Cxx, Cyy, Cxy) = moments(centred, widths, n)
        means = [shift + offset for shift, offset in zip(shifts, offsets)]
        noises = [rounding(A) * np.abs(mean) for A, mean in zip(views, means)]
        with threads_for(max(widths)):
            # Independent columns: the covariances will do as they are.
            if all(_well_conditioned(C - np.diag(e**2)) for C, e in zip((Cxx, Cyy), noises)):
                return means, (Cxx, Cyy, Cxy), []
            # Redundant columns: leave out the directions in which nothing varies.
            Cxx, Cyy = (np.triu(C) + np.triu(C, 1).T for C in (Cxx, Cyy))
            x, y = map(_varying_axes, views, (Cxx, Cyy), noises)
            if x and y:
                P, Q = _basis(*x, alpha), _basis(*y, alpha)
                return means, (P.T @ Cxx @ P, Q.T @ Cyy @ Q, P.T @ Cxy @ Q), [P, Q]
    # Nearly redundant columns, or more columns than rows: factorise the data themselves.
    with threads_for(min(n, max(widths))):
        means = [_mean(A) for A in views]
        (F, P), (G, Q) = (_reduced(A, mean, alpha) for A, mean in zip(views, means))
        return means, (F.T @ F / (n - 1), G.T @ G / (n - 1), F.T @ G / (n - 1)), [P, Q]


def _mean(A: np.ndarray) -> np.ndarray:
    return A[0] + (A - A[0].astype(float)).mean(axis=0)  # Exact for a constant column.


def _well_conditioned(C: np.ndarray) -> bool:
    if np.diag(C).min() <= 0:
        return False
    scale = np.sqrt(np.diag(C))
    R, failed = lapack.dpotrf(C / np.outer(scale, scale))
    return not failed and lapack.dpocon(R, 1.0)[0] > 1e-7


def _varying_axes(A: np.ndarray, C: np.ndarray, noise: np.ndarray) -> Axes | None:
    """Return the axes along which A varies, or None if one is too weak for its covariance C."""
    varies = np.diag(C) > noise**2
    scale = np.sqrt(np.where(varies, np.diag(C), 1))
    values, V = eigh(C * np.outer(varies / scale, varies / scale), driver="evd")
    V *= varies[:, None]
    floors = (rounding(A) + noise / scale) ** 2 @ V**2  # the variance that rounding could give
    weak = values < 1e-7 + floors
    if weak.sum() > np.sum(~varies):  # Only the data can say whether a weak axis is empty.
        axes, origin = V[:, weak] / scale[:, None], _mean(A[:256])
        squares = sum(np.sum(((A[rows] - origin) @ axes) ** 2) for rows in chunks(len(A)))
        blur = 1e-11 + 1e-14 * values[-1] / np.sqrt(values[~weak].min(initial=1))  # eigh's error
        if squares / len(A) > floors[weak].sum() + blur**2:
            return None
    return V[:, ~weak].T, scale


def _reduced(A: np.ndarray, mean: np.ndarray, alpha: float) -> Arrays:
    """Return A's coordinates in a basis of all that exceeds rounding error, and that basis."""
    centred = A - mean
    # Centred rows sum to zero, so the first follows from the rest. If those are independent,
    # with Gram matrix RᵀR, then Rᵀ holds their coordinates.
    if len(A) <= A.shape[1] and _well_conditioned(K := blas.dsyrk(1, centred[1:].T, trans=1)):
        R = lapack.dpotrf(K)[0]
        return np.vstack([-R.T.sum(axis=0), R.T]), blas.dtrsm(1, R, centred[1:].T, side=1)
    scale = np.abs(A).max(axis=0).astype(float).clip(1e-300)  # units in which all round alike
    R = np.linalg.qr(centred / scale, "r")
    _, lengths, Vt = np.linalg.svd(R, full_matrices=False)
    # Rounding in the data, and in QR's sums, which on repeated values grows with every row.
    noise = rounding(A) * np.sqrt(A.size) + 2e-16 * len(A) * (abs(Vt) @ np.linalg.norm(R, axis=0))
    basis = _basis(Vt[lengths > noise] * (np.ptp(A, axis=0) > 0), scale, alpha)
    return centred @ basis, basis


def _basis(axes: np.ndarray, scale: np.ndarray, alpha: float) -> np.ndarray:
    if alpha == 0:
        return (axes / scale).T
    # The penalty needs orthonormal axes in the given units. QR is accurate with large rows first.
    order = np.argsort(-scale)
    return qr((axes * scale).T[order], mode="economic", pivoting=True)[0][np.argsort(order)]
