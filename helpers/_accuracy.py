"""Are a view's kernel features enough? docs/numerics.md derives the test.

Features G leave out the part E = K - G Gᵀ of the kernel matrix. As the chapter shows, ρf is the
regression of g on this view. So more features help if they can fit the *remainder* g - ρf, and a
pair's *gain* is how far that could raise its ρ². Weaker pairs count too, since one of them might
rise past a wanted pair. We estimate the gains from E's entries at some random rows, the *probes*.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# Near ρ = 1, a poor f can still have a good ρ. So where 1 - ρ² is below this, tol shrinks with it.
LEAST_UNEXPLAINED = 0.2
POWER_STEPS = 12  # These nearly always find the largest eigenvalue to a tenth.
STANDARD_ERRORS = 3  # This many are added to an estimate, so that it errs on the high side.


@dataclass
class Probes:
    """Some of the n rows, each with the chance that it had of being drawn."""

    rows: np.ndarray
    chances: np.ndarray
    n: int

    @classmethod
    def draw(cls, rng: np.random.Generator, diagonal: np.ndarray, count: int) -> "Probes":
        """Draw up to about `count` rows, favouring those with large entries on E's diagonal."""
        # Following the diagonal finds rare rows. Following its root gives steadier estimates.
        roots = np.sqrt(diagonal)
        chances = np.minimum(count / 2 * (diagonal / diagonal.sum() + roots / roots.sum()), 1)
        rows = np.flatnonzero(rng.random(len(chances)) < chances)
        return cls(rows, chances[rows], len(chances))


class Goal:
    """What `tol` allows one view to leave out, given the solution so far.

    `correlations` are those of the k pairs that are wanted, and then of at least one weaker pair.
    `remainders(rows)` returns g - ρf at those rows, with a column for each pair but the last.
    """

    def __init__(
        self, correlations: np.ndarray, k: int, remainders: Callable, alpha: float, tol: float
    ) -> None:
        self.k, self.remainders, self.alpha = k, remainders, alpha
        self.unexplained = np.maximum(1 - correlations**2, np.finfo(float).eps)
        # If ρ rises by tol, then ρ² rises by (2ρ + tol) tol. Write that as a share of 1 - ρ².
        shares = (2 * correlations + tol) * tol / np.maximum(self.unexplained, LEAST_UNEXPLAINED)
        # A wanted ρ² may rise by that much, and a weaker one may rise as high as the last of them.
        allowed = shares * self.unexplained
        allowed[k:] = allowed[k - 1] + (self.unexplained[k:] - self.unexplained[k - 1])
        self.allowed_gains = allowed / 2  # There are two views.
        # An eigenvalue of E / n lowers any 1 - ρ² by a share of at most eigenvalue / α. So if no
        # eigenvalue exceeds this, the view is good enough even in the worst case.
        self.safe_eigenvalue = alpha * shares[k - 1] / 2

    def excess(self, E: "LeftOut") -> float:
        """Return the possible gain divided by the allowed one. Up to 1 is fine."""
        eigenvalue = E.top_eigenvalue()
        gains = E.high_estimate(self.remainders(E.probes.rows)) / self.alpha
        worst_gains = eigenvalue / (eigenvalue + self.alpha) * self.unexplained
        # Measure the first j pairs, and assume the worst of the next, which covers all after it.
        bounds = [
            np.sum(gains[:j] / self.allowed_gains[:j]) + worst_gains[j] / self.allowed_gains[j]
            for j in range(self.k, len(worst_gains))
        ]
        # Each of these is an upper bound, so the least of them is one too.
        return float(min(*bounds, eigenvalue / self.safe_eigenvalue))


class LeftOut:
    """E = K - G Gᵀ at the probes, with weights that make it imitate the whole of E / n."""

    def __init__(self, K: np.ndarray, G: np.ndarray, probes: Probes) -> None:
        self.K, self.G, self.probes = K, G, probes
        self.weights = (probes.n * probes.chances[:, None]) ** -0.5

    def times(self, V: np.ndarray) -> np.ndarray:
        """Multiply V by the probes' stand-in for E / n, without forming it."""
        V = (self.weights * V).astype(self.K.dtype)
        return self.weights * (self.K @ V - self.G @ (self.G.T @ V))

    def top_eigenvalue(self) -> float:
        """Estimate the largest eigenvalue of E / n, by the power method."""
        vector = np.ones((len(self.K), 1))
        for _ in range(POWER_STEPS):
            vector = self.times(vector / (np.linalg.norm(vector) or 1))
        return float(np.linalg.norm(vector))

    def high_estimate(self, V: np.ndarray) -> np.ndarray:
        """Return a high estimate of vᵀEv / n² for each v, from its values at the probes."""
        V, chance_not_drawn = self.weights * V, 1 - self.probes.chances[:, None]
        diagonal = (self.K.diagonal() - np.vecdot(self.G, self.G))[:, None] * self.weights**2
        # Entry (i, j) is seen only if both rows are drawn, and the weights make up for that. An
        # entry on the diagonal needs just one row, so it is weighted too heavily. Take that off.
        terms = V * (self.times(V) - chance_not_drawn * diagonal * V)
        # Drawing a probe adds its term twice, as a row and as a column. A sure probe adds no error.
        error = 2 * np.sqrt(np.sum(chance_not_drawn * terms**2, axis=0))
        return np.maximum(terms.sum(axis=0), 0) + STANDARD_ERRORS * error
