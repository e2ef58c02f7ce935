"""Linear CCA for any columns: independent, dependent, or more of them than there are rows.

Covariances are quick to gather, but they square small differences between columns, which then
vanish in rounding error. So each view is first described by *coordinates* whose covariances can
be trusted. There are three routes to them, which docs/numerics.md derives.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.linalg import blas, lapack

from helpers._canonical import Arrays, moments, solve
from helpers._kernels import squares
from helpers._processor import chunks, side_by_side, workers_for
from helpers._views import require_components, rounding

# A column is dependent if the others explain all but this share of its variance. Covariances
# have 16 digits, so the remaining columns give an answer with about 9.
DEPENDENT = 1e-7
# Among columns that depend on each other, we prefer to keep the one of largest variance. Otherwise
# the penalty can be lost in rounding error. So for each column, DEPENDENT is multiplied by
# (the largest variance / its own variance) to this power.
PREFERENCE_POWER = 0.1
BLOCK = 64  # Work space for this many columns lets LAPACK take them in blocks.


@dataclass
class Table:
    """Some rows, and what is known of their columns."""

    rows: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    noise: np.ndarray  # the variance that rounding alone could give each column

    def between(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the covariances of some columns with others, given their indices."""
        return self.covariance.take(some, axis=0).take(others, axis=1)

    def centred(self, chunk: slice, columns: np.ndarray) -> np.ndarray:
        return self.rows[chunk].take(columns, axis=1) - self.mean[columns]

    def covariance_with(self, columns: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the covariances of some columns with other values for the same samples."""
        parts = (self.centred(c, columns).T @ other[c] for c in chunks(len(other)))
        return reduce(np.add, parts) / (len(other) - 1)


@dataclass
class Coordinates:
    """Some of a table's own columns, followed by extra columns for what those leave out."""

    kept: np.ndarray  # the indices of the table's own columns
    extra: np.ndarray  # the values of the extra columns
    covariance: np.ndarray  # of all the coordinates
    axes: np.ndarray  # The centred rows times these weights are the coordinates.
    null_space: np.ndarray  # Each column holds weights that give a zero projection.


class LinearCCA:
    """The k components of two views. Each list has an item for X and an item for Y."""

    def __init__(self, views: Arrays, alpha: float, k: int) -> None:
        n = len(views[0])
        bases = [_wide_route(A) if A.shape[1] >= n else None for A in views]
        (X, Y), Cxy, self.means, variances = _gather(views, bases)
        x, y = side_by_side(workers_for(n, sum(Cxy.shape)), _coordinates, (X, Y))
        self.ranks = len(x.covariance), len(y.covariance)
        if alpha == 0 and sum(self.ranks) >= n:
            raise ValueError(
                f"With {n} samples and views of rank {self.ranks[0]} and {self.ranks[1]}, a "
                "correlation of 1 is guaranteed. Set alpha above 0, or use more samples."
            )
        require_components(k, min(self.ranks))

        (P, Sxx), (Q, Syy) = _penalise(x, alpha), _penalise(y, alpha)
        self.correlations, (u, v) = solve(Sxx, Syy, _cross_covariance(X, x, Y, y, Cxy), k)

        def widen(view: int, A: np.ndarray) -> np.ndarray:
            """Undo the wide route, so that A has a row for each of the view's own columns."""
            return A if bases[view] is None else bases[view] @ A

        a, b = P @ u, Q @ v
        Cff, Cgg = u.T @ x.covariance @ u, v.T @ y.covariance @ v  # of the projections f and g
        self.weights = [widen(0, a), widen(1, b)]
        self.loadings = [
            _correlations(widen(0, X.covariance @ a), variances[0], Cff.diagonal()),
            _correlations(widen(1, Y.covariance @ b), variances[1], Cgg.diagonal()),
        ]
        self.slopes = np.linalg.solve(Cff, widen(1, Cxy.T @ a).T)  # least squares, from f to Y


def _gather(views: Arrays, bases: list) -> tuple[list[Table], np.ndarray, Arrays, Arrays]:
    """Return a table for each view and their Cxy, then the views' own means and variances."""
    n = len(views[0])
    narrow = [A if Q is None else (A - A[0].astype(float)) @ Q for A, Q in zip(views, bases)]
    centres, covariances = moments([A.__getitem__ for A in narrow], n)
    tables, means, variances = [], [], []
    for i, (A, Q) in enumerate(zip(views, bases)):
        centre, C = centres[i], covariances[i]
        mean = centre if Q is None else A.mean(axis=0, dtype=float)
        variance = C.diagonal() if Q is None else (A - mean).var(axis=0, ddof=1)
        noise = rounding(A) ** 2 * (mean**2 + variance)
        tables.append(Table(narrow[i], centre, C, noise if Q is None else noise @ Q**2))
        means.append(mean)
        # An infinite variance makes a constant column's loading 0.
        variances.append(np.where(variance > noise, variance, np.inf))
    return tables, covariances[2], means, variances


def _wide_route(A: np.ndarray) -> np.ndarray:
    """Return n - 1 orthonormal axes that span the differences between A's n rows.

    Along these axes the view has fewer columns than rows, so one of the other routes can follow.
    """
    differences = A[1:] - A[0].astype(float)
    # If the differences D are independent, Cholesky of DDᵀ = RᵀR gives the axes DᵀR⁻¹ quickly.
    gram = blas.dsyrk(1, differences.T, trans=True)
    R, pivots, rank, _ = lapack.dpstrf(gram, tol=DEPENDENT * gram.diagonal().max())
    if rank == len(differences):
        return blas.dtrsm(1, R, differences[pivots - 1].T, side=1, overwrite_b=True)
    order = np.argsort(-np.abs(differences).max(axis=0))  # QR is accurate with large units first.
    return _orthonormal(differences.take(order, axis=1).T)[np.argsort(order)]


def _coordinates(table: Table) -> Coordinates:
    """Sort the columns into constant, independent and dependent ones, and take their route."""
    variance = table.covariance.diagonal()
    (varying,) = (variance > table.noise).nonzero()
    share = DEPENDENT * (variance.max() / variance[varying]) ** PREFERENCE_POWER
    # Pivoted Cholesky keeps taking the column that those before it explain least. In these
    # units, it should stop when no column has a variance above 1 left.
    unit = np.sqrt(share * variance[varying] + table.noise[varying])
    C = table.between(varying, varying) / unit / unit[:, None]
    R, order, rank, _ = lapack.dpstrf(C, tol=1)
    if rank == len(varying):
        return _independent_route(table, varying)
    order -= 1  # LAPACK counts from 1.
    R = R[:rank, :rank] * unit[order[:rank]]
    return _dependent_route(table, varying[order[:rank]], varying[order[rank:]], R)


def _independent_route(table: Table, kept: np.ndarray) -> Coordinates:
    """Use the columns as they are."""
    axes = np.eye(len(table.mean)).take(kept, axis=1)
    return Coordinates(kept, table.rows[:, :0], table.between(kept, kept), axes, axes[:, :0])


def _dependent_route(
    table: Table, kept: np.ndarray, dependent: np.ndarray, R: np.ndarray
) -> Coordinates:
    """Replace each dependent column by its residual from a least-squares fit to the kept ones.

    RᵀR is the covariance of the kept columns. The residuals come from the rows themselves, so
    they have digits that the covariances lost. They form a new table, which is treated in turn.
    """
    n = len(table.rows)
    residuals = np.empty((n, len(dependent)))
    slopes = lapack.dpotrs(R, table.between(kept, dependent))[0]
    noise = table.noise[dependent] + table.noise[kept] @ slopes**2
    # The fit is only as exact as the covariances. What it missed is fitted to the residuals, and
    # if that is more than rounding error they are computed once more.
    for _ in range(2):
        unexplained = np.zeros(slopes.shape)  # covariances of the kept columns with the residuals
        for c in chunks(n):
            A = table.centred(c, kept)
            residuals[c] = table.centred(c, dependent) - A @ slopes
            unexplained += A.T @ residuals[c] / (n - 1)
        correction = lapack.dpotrs(R, unexplained)[0]
        slopes += correction
        # Each sum is the variance of the change in one residual. Stop if every change has at most
        # half the standard deviation of the noise, which is a quarter of its variance.
        if ((correction * unexplained).sum(axis=0) <= noise / 4).all():
            break

    own = _independent_route(table, kept)
    weights = np.eye(len(table.mean)).take(dependent, axis=1)
    weights[kept] = -slopes
    redundant = squares(residuals.T) / (n - 1) <= noise
    if redundant.all():
        return Coordinates(kept, own.extra, own.covariance, own.axes, weights)

    covariance = residuals.T @ residuals / (n - 1)
    rest = _coordinates(Table(residuals, np.zeros(len(dependent)), covariance, noise))
    if len(rest.kept) < len(dependent):
        residuals = np.concatenate([residuals.take(rest.kept, axis=1), rest.extra], axis=1)
    rank = len(kept)
    joint = np.zeros((rank + len(rest.covariance),) * 2)  # Residuals and kept are uncorrelated.
    joint[:rank, :rank], joint[rank:, rank:] = own.covariance, rest.covariance
    return Coordinates(
        kept,
        extra=residuals,
        covariance=joint,
        axes=np.concatenate([own.axes, weights @ rest.axes], axis=1),
        null_space=np.concatenate([weights[:, redundant], weights @ rest.null_space], axis=1),
    )


def _cross_covariance(
    X: Table, x: Coordinates, Y: Table, y: Coordinates, Cxy: np.ndarray
) -> np.ndarray:
    """Return the covariances of the coordinates x with y. Cxy lacks those of extra columns."""
    C = Cxy.take(x.kept, axis=0).take(y.kept, axis=1)
    if x.extra.size:
        C = np.concatenate([C, Y.covariance_with(y.kept, x.extra).T])
    if y.extra.size:
        columns = X.covariance_with(x.kept, y.extra), x.extra.T @ y.extra / (len(y.extra) - 1)
        C = np.concatenate([C, np.concatenate(columns)], axis=1)
    return C


def _penalise(coordinates: Coordinates, alpha: float) -> Arrays:
    """Return the axes of the coordinates, and their covariance with the penalty added."""
    axes = coordinates.axes
    if alpha == 0:
        return axes, coordinates.covariance
    if coordinates.null_space.size:
        # Weight in the null space changes no projection, and would only be penalised.
        null = _orthonormal(coordinates.null_space)
        axes = axes - null @ (null.T @ axes)
    return axes, coordinates.covariance + alpha * (axes.T @ axes)


def _orthonormal(A: np.ndarray) -> np.ndarray:
    """Return the Q of A = QR. LAPACK is called directly, as wrappers dominate on small tables."""
    space = BLOCK * A.shape[1]
    return lapack.dorgqr(*lapack.dgeqrf(A, space)[:2], space, overwrite_a=True)[0]


def _correlations(C: np.ndarray, row_variances: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return C / np.sqrt(row_variances)[:, None] / np.sqrt(variances)
