"""Kernel CCA on features that stand in for the kernel matrices, improved until they are enough.

Features G approximate the kernel matrix K. A row's *error* is its entry on the diagonal of
K - G Gᵀ, which is the chapter's eᵢ. We first make rough features from a few random rows. Each
*round* then chooses all the landmarks again, from the old ones and some new candidates. After it,
`_accuracy.py` finds the view's *excess*: how much ρ might still gain, divided by what tol allows.
"""

import math
import warnings
from functools import partial

import numpy as np
from scipy.linalg import lapack
from sklearn.exceptions import ConvergenceWarning

from helpers._accuracy import Goal, LeftOut, Probes
from helpers._canonical import Arrays, moments, solve
from helpers._kernels import Kernel, squares
from helpers._processor import side_by_side, threads_for, workers_for

MAX_RANK = 5000  # Two views of this rank take about 2 GB to solve.
FULL = 0.95  # At this share of MAX_RANK, there is too little room for another round.
ROUNDING = 1e-14  # An error below this share of k(x, x) comes from rounding.
LEAST_ERROR = 1e-15  # Rounding leaves this share of k(x, x) in doubt, however high the rank.

# Products are twice as quick in single precision, and that is often exact enough.
SINGLE_SHARE = 0.2  # It is used only if it is expected to cost less than this share of tol.
SINGLE_ROUNDING = 1e-6  # It typically changes a row's error by up to this.
SINGLE_PIVOT = 2e-5  # So a landmark with a smaller error than this needs double precision.

# These change the speed and not the accuracy. They were tuned on photographs and on tables.
FIRST_CANDIDATES = 24  # for the rough features
CANDIDATES = 200  # for the round after those
PIVOT_TOLERANCE = 100  # At first, a landmark's error must exceed this times the safe eigenvalue.
TIGHTENING = 8  # Each round divides that tolerance by this.
# To bring an excess down to AIM, the rank must grow about (excess / AIM) ** GROWTH_POWER times.
AIM, GROWTH_POWER = 0.6, 0.7
MOST_GROWTH = 3  # That is only a guess, so one round multiplies the rank by no more than this.
ALL_ROWS = 4  # Offering every row is quicker than more rounds, up to this many times the pool.
WEAKER_PAIRS = 6  # `Goal` is told of this many pairs beyond those that are wanted.
PROBE_SHARE = 0.05  # This times rank × √n probes cost a small part of what a round does.
FEWEST_PROBES, MOST_PROBES = 128, 1000
CLOSER_LOOK = 3  # A view that narrowly fails is tested again with this many times the probes.
BANDS, NARROWEST_BAND = 8, 32  # G is computed in this many bands of columns.

# To refuse a view early, one *trial* takes MAX_RANK landmarks at once, without choosing among them.
TRIAL_WORK = 0.02  # Once n × rank² is this share of MAX_RANK³, a round costs as much as a trial.
TRIAL_PROBES = 1000
# If nearly all were useful, choosing would gain little, so a small excess is enough to refuse.
# Otherwise the rounds, which do choose, may do far better than the trial.
EXCESS_IF_USEFUL, EXCESS_OTHERWISE = 1.5, 100
USEFUL_SHARE = 0.98  # "Nearly all" means that more than this share passed PIVOT_TOLERANCE.


class FeatureMap:
    """Features G of the rows of X such that G Gᵀ is nearly their kernel matrix K.

    This is pivoted incomplete Cholesky, taken in rounds so that LAPACK does the work: draw
    candidates, favouring the rows worst explained so far, then keep the best of them as landmarks
    (pivots). If the landmarks' own kernel matrix is LLᵀ, the features of x are
    L⁻¹ k(landmarks, x). What their squares leave of k(x, x) is that row's error.
    """

    def __init__(
        self, X: np.ndarray, kernel: Kernel, least_rank: int, alpha: float, tol: float
    ) -> None:
        self.X, self.kernel, self.least_rank = kernel.prepare(X), kernel, least_rank
        self.diagonal = kernel.diagonal(self.X)
        self.rounding = ROUNDING * self.diagonal.max()
        if not np.isfinite(self.rounding):
            raise ValueError("The kernel overflows. Lower gamma or degree.")
        # Whitening divides a rounding error by a variance, which can be as small as alpha.
        self.single = np.finfo(np.float32).eps * self.diagonal.max() / alpha < SINGLE_SHARE * tol
        self.rng = np.random.default_rng(0)
        self.rank, self.rounds, self.stuck, self.had_trial = 0, 0, False, False
        count = min(len(X), FIRST_CANDIDATES + 2 * least_rank)
        pool = np.append(self.rng.choice(len(X), count, replace=False), self.diagonal.argmax())
        self._choose(pool, alpha / 2)  # The penalty hides variances much below alpha.

    def __call__(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return the features of these rows of X, and note how much of each row they explain."""
        if self.stored is not None:
            return self.stored[rows]
        K = self.kernel(self.X[rows], self.landmarks, self.inverse.dtype.type)
        G, width = np.empty_like(K), max(NARROWEST_BAND, self.rank // BANDS)
        for start in range(0, self.rank, width):  # G = K L⁻ᵀ, skipping the zeros of that triangle
            stop = start + width
            np.matmul(K[:, :stop], self.inverse[start:stop, :stop].T, out=G[:, start:stop])
        self.explained[rows] = np.vecdot(G, G)
        return G

    def project(self, rows: slice | np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the features of these rows times the weights, without forming the features."""
        return self.kernel(self.X[rows], self.landmarks) @ (self.inverse.T @ weights)

    def errors(self) -> np.ndarray:
        """Return the diagonal of K - G Gᵀ. Every row's features must have been asked for."""
        errors = np.maximum((1 - ROUNDING) * self.diagonal - self.explained, 0)
        return errors + SINGLE_ROUNDING if self.inverse.dtype == np.float32 else errors

    def excess(self, goal: Goal) -> float:
        """Return how many times too large K - G Gᵀ is for the goal."""
        errors = self.errors()
        if self.stuck or not errors.any():
            return 0  # More rounds cannot help. `kernel_cca` warns if too much is left.
        if self.rank < self.least_rank:
            return np.inf
        # The eigenvalues of (K - G Gᵀ) / n add up to the mean error, so none is larger than that.
        if errors.mean() <= goal.safe_eigenvalue:
            return float(errors.mean() / goal.safe_eigenvalue)
        if not self.rounds:  # The rough features serve only to find the first errors.
            return np.inf
        count = int(PROBE_SHARE * self.rank * math.sqrt(len(self.X)))
        count = min(max(count, FEWEST_PROBES), MOST_PROBES)
        excess = goal.excess(self._left_out(errors, count))
        # Much of an excess is the allowance for chance, which falls in proportion to the probes.
        if 1 < excess < 2 * CLOSER_LOOK:
            return goal.excess(self._left_out(errors, CLOSER_LOOK * count))
        return excess

    def candidates(self, goal: Goal, excess: float) -> np.ndarray:
        """Return the rows from which to choose the next landmarks."""
        n = len(self.X)
        count = max(CANDIDATES, math.isqrt(n))  # More rows have more rare ones.
        needed = self.rank * (excess / AIM) ** GROWTH_POWER
        if self.rounds:
            count = max(count // 2, int(min(needed, MOST_GROWTH * self.rank)) - self.rank)
        pool_size = self.rank + count
        soon_needed = n <= needed and n <= ALL_ROWS * pool_size
        if n <= MAX_RANK and (n <= pool_size or soon_needed):
            return np.arange(n)
        if self.rank >= FULL * MAX_RANK or self._fails_trial(goal, needed):
            raise ValueError(
                f"This kernel seems to need a rank above {MAX_RANK:,}, which would exhaust memory. "
                f"Lower gamma, raise alpha or tol, or fit at most {MAX_RANK:,} rows."
            )
        return self._pool(min(count, MAX_RANK - self.rank))

    def grow(self, pool: np.ndarray, goal: Goal) -> None:
        before = self.rank
        tolerance = PIVOT_TOLERANCE * goal.safe_eigenvalue / TIGHTENING**self.rounds
        self._choose(pool, tolerance)
        self.rounds += 1
        # If even the strictest round adds nothing, only rounding error is left to explain.
        self.stuck = tolerance < self.rounding and self.rank <= before

    def _left_out(self, errors: np.ndarray, count: int) -> LeftOut:
        probes = Probes.draw(self.rng, errors, count)
        A, G = self.X[probes.rows], self(probes.rows)
        return LeftOut(self.kernel(A, A, G.dtype.type), G, probes)

    def _pool(self, count: int) -> np.ndarray:
        """Return the landmarks, and `count` other rows drawn in proportion to their errors."""
        # Keeping the largest of these keys makes such a draw, and never takes a row twice.
        keys = self.errors() / self.rng.exponential(size=len(self.X))
        return np.append(self.pivots, np.argpartition(keys, -count)[-count:])

    def _choose(self, pool: np.ndarray, tolerance: float) -> None:
        """Take landmarks from the pool, worst explained first, until none exceeds the tolerance."""
        n = len(self.X)
        with threads_for(len(pool)):
            K = self.kernel(self.X[pool], self.X[pool]).T  # LAPACK stores a matrix by columns.
            np.fill_diagonal(K, self.diagonal[pool])  # Rounding must not pick the first pivot.
            L, order, rank, _ = lapack.dpstrf(K, max(tolerance, self.rounding), lower=True)
            if rank < self.least_rank:
                L, order, rank, _ = lapack.dpstrf(K, self.rounding, lower=True)
                rank = min(rank, self.least_rank)
            pool = pool[order - 1]  # LAPACK counts from 1.
            # Single precision could hide a small pivot, or be the reason why the rank did not rise.
            single_is_safe = rank > self.rank and L[rank - 1, rank - 1] ** 2 > SINGLE_PIVOT
            self.rank, self.pivots, self.landmarks = rank, pool[:rank], self.X[pool[:rank]]
            self.inverse = np.tril(lapack.dtrtri(L[:rank, :rank], lower=True)[0])
            self.explained = np.full(n, np.nan)
            self.stored: np.ndarray | None = None
            if len(pool) == n == len(np.unique(pool)):  # Then L holds the features of every row.
                self.stored = np.tril(L[:, :rank])[np.argsort(pool)]
                self.explained = squares(self.stored)
            elif self.single and single_is_safe and not self.kernel.degree:
                self.inverse = self.inverse.astype(np.float32)

    def _fails_trial(self, goal: Goal, needed: float) -> bool:
        """Say whether MAX_RANK landmarks, all drawn at once, clearly fall short of the goal.

        This takes one factorisation, where reaching that rank in rounds takes several.
        """
        n = len(self.X)
        due = self.rank >= CANDIDATES and n * self.rank**2 > TRIAL_WORK * MAX_RANK**3
        if self.had_trial or not due or min(n, needed) <= MAX_RANK:
            return False
        self.had_trial = True
        probes = Probes.draw(self.rng, self.errors(), TRIAL_PROBES)
        A = self.X[np.append(self._pool(MAX_RANK - self.rank), probes.rows)]
        K = self.kernel(A, A).T
        # A repeated row would make Cholesky fail, so add a harmless amount to the diagonal.
        K[np.diag_indices_from(K)] += goal.safe_eigenvalue / 10
        L, failed = lapack.dpotrf(K, lower=True, overwrite_a=True, clean=False)
        # Cholesky subtracts what earlier rows explain. The probes come last, so their block
        # factorises what the landmarks leave out: last @ last.T is K - G Gᵀ on the probe rows.
        last = np.tril(L[MAX_RANK:, MAX_RANK:])
        left_out = LeftOut(last @ last.T, last[:, :0], probes)  # An empty G subtracts nothing.
        useful = np.mean(L.diagonal()[:MAX_RANK] ** 2 > PIVOT_TOLERANCE * goal.safe_eigenvalue)
        allowed = EXCESS_IF_USEFUL if useful > USEFUL_SHARE else EXCESS_OTHERWISE
        return not failed and goal.excess(left_out) > allowed


def kernel_cca(
    maps: list[FeatureMap], alpha: float, k: int, tol: float
) -> tuple[np.ndarray, Arrays, Arrays]:
    """Improve the maps until they are within `tol`, and return correlations, weights and means."""
    n = len(maps[0].X)

    def remainders(view: int, rows: np.ndarray) -> np.ndarray:
        f, g = (maps[v].project(rows, weights[v]) - means[v] @ weights[v] for v in (view, 1 - view))
        return (g - correlations * f)[:, :-1]

    while True:
        columns = sum(m.rank for m in maps)
        # With every row's features stored, the covariances are a small part of the work.
        quick = all(m.single for m in maps) and any(m.stored is None for m in maps)
        with threads_for(columns):
            means, (Cxx, Cyy, Cxy) = moments(maps, n, np.float32 if quick else float)
            for C in Cxx, Cyy:
                C[np.diag_indices_from(C)] += alpha
            correlations, weights = solve(Cxx, Cyy, Cxy, min(k + WEAKER_PAIRS, *Cxy.shape))
            # If the features give fewer pairs, the others are 0.
            lacking = k + WEAKER_PAIRS - len(correlations)
            correlations = np.append(correlations, np.zeros(lacking))
            weights = [np.hstack([w, np.zeros((len(w), lacking))]) for w in weights]
            goals = [
                Goal(correlations, k, partial(remainders, view), alpha, tol) for view in (0, 1)
            ]
            excesses = list(side_by_side(workers_for(n, columns), FeatureMap.excess, maps, goals))
        if sum(excesses) <= 2:  # One view may use what the other leaves of its allowance.
            break
        pools = [(m, g, m.candidates(g, e)) for m, g, e in zip(maps, goals, excesses) if e > 1]
        for m, goal, pool in pools:
            m.grow(pool, goal)

    for m in maps:
        left_out = m.errors().mean() if m.stuck else 0
        if max(left_out, LEAST_ERROR * m.diagonal.mean()) > goals[0].safe_eigenvalue:
            message = "Rounding error may exceed tol. Raise alpha, or standardise the data."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return correlations[:k], [w[:, :k] for w in weights], means
