"""Are a view's kernel features enough? docs/numerics.md derives the test.

Features G leave out the part E = K - G Gᵀ of the kernel matrix. Adding that part could raise a
correlation in two ways. It could explain what f misses of its partner g, or it could help a weaker
pair of functions to overtake. We estimate both from E's entries at some *probe* rows.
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
    `misses(rows)` returns g - ρf at those rows, with a column for each pair but the last.
    """

    def __init__(
        self, correlations: np.ndarray, k: int, misses: Callable, alpha: float, tol: float
    ) -> None:
        self.k, self.misses, self.alpha = k, misses, alpha
        self.unexplained = np.maximum(1 - correlations**2, np.finfo(float).eps)
        # If ρ rises by tol, then ρ² rises by (2ρ + tol) tol. Write that as a share of 1 - ρ².
        shares = (2 * correlations + tol) * tol / np.maximum(self.unexplained, LEAST_UNEXPLAINED)
        # A wanted ρ² may rise by that much, and a weaker one may rise as high as the last of them.
        rises = shares * self.unexplained
        rises[k:] = rises[k - 1] + (self.unexplained[k:] - self.unexplained[k - 1])
        self.allowed_gains = rises / 2  # There are two views.
        # An eigenvalue of E / n lowers any 1 - ρ² by a share of at most eigenvalue / α.
        self.harmless = alpha * shares[k - 1] / 2

    def excess(self, E: "LeftOut") -> float:
        """Return how many times too large E is. Up to 1 is fine."""
        eigenvalue = E.top_eigenvalue()
        gains = E.high_estimate(self.misses(E.probes.rows)) / self.alpha
        # Count the measured gains of the first few pairs, and assume the worst of all the others.
        measured = np.cumsum(gains / self.allowed_gains[:-1])
        others = eigenvalue / (eigenvalue + self.alpha) * self.unexplained / self.allowed_gains
        # Any such split after the wanted pairs will do, and so will assuming the worst of all.
        return float(min(*(measured + others[1:])[self.k - 1 :], eigenvalue / self.harmless))


class LeftOut:
    """E = K - G Gᵀ at the probes, with weights that make it imitate the whole of E / n."""

    def __init__(self, K: np.ndarray, G: np.ndarray, probes: Probes) -> None:
        self.K, self.G, self.probes = K, G, probes
        self.weights = (probes.n * probes.chances[:, None]) ** -0.5

    def times(self, V: np.ndarray) -> np.ndarray:
        """Return E V, which is quicker than forming E."""
        V = (self.weights * V).astype(self.K.dtype)
        return self.weights * (self.K @ V - self.G @ (self.G.T @ V))

    def top_eigenvalue(self) -> float:
        """Return it by the power method: multiply a vector by E again and again."""
        vector = np.ones((len(self.K), 1))
        for _ in range(POWER_STEPS):
            vector = self.times(vector / (np.linalg.norm(vector) or 1))
        return float(np.linalg.norm(vector))

    def high_estimate(self, V: np.ndarray) -> np.ndarray:
        """Return a high estimate of vᵀEv / n² for each v, from its values at the probes."""
        V, doubt = self.weights * V, 1 - self.probes.chances[:, None]
        diagonal = (self.K.diagonal() - np.vecdot(self.G, self.G))[:, None] * self.weights**2
        # The weights allow for two draws, but a probe's own entry needed only one.
        terms = V * (self.times(V) - doubt * diagonal * V)
        # Each probe is both a row and a column, which doubles the standard error.
        error = 2 * np.sqrt(np.sum(doubt * terms**2, axis=0))
        return np.maximum(terms.sum(axis=0), 0) + STANDARD_ERRORS * error
