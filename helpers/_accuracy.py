"""Are a view's kernel features enough? docs/numerics.md derives the test.

Features G leave out the part E = K - G Gᵀ of the kernel matrix. Adding that part could raise a
correlation in two ways. It could explain what f misses of its partner g, or it could help a weaker
pair of functions to overtake. We estimate both from E's entries at a few *probe* rows.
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
    """Rows drawn in proportion to E's diagonal, with weights that undo the bias of that draw."""

    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, diagonal: np.ndarray, count: int) -> "Probes":
        totals = diagonal.cumsum()
        rows = totals.searchsorted(rng.uniform(0, totals[-1], count))
        return cls(rows, np.sqrt(diagonal.mean() / (count * diagonal[rows])))


class Goal:
    """What `tol` allows one view to leave out, given the solution so far.

    `correlations` are those of the k pairs that are wanted, and then that of the runner-up.
    `misses(rows)` returns g - ρf at those rows, with a column for each wanted pair.
    """

    def __init__(self, correlations: np.ndarray, misses: Callable, alpha: float, tol: float):
        self.misses, self.alpha = misses, alpha
        *unexplained, of_runner_up = np.maximum(1 - correlations**2, np.finfo(float).eps)
        # If ρ rises by tol, then ρ² rises by (2ρ + tol) tol. Write that as a share of 1 - ρ².
        shares = (2 * correlations[:-1] + tol) * tol / np.maximum(unexplained, LEAST_UNEXPLAINED)
        # Each of the three limits below is halved, because there are two views.
        self.allowed_gains = shares * unexplained / 2
        # An eigenvalue of E / n lowers any 1 - ρ² by a share of at most eigenvalue / α.
        self.harmless = alpha * shares[-1] / 2
        # A smaller eigenvalue than this cannot lift the runner-up to the last wanted ρ plus tol.
        self.overtaking = alpha * (1 - (1 - shares[-1]) * unexplained[-1] / of_runner_up) / 2

    def excess(self, E: np.ndarray, probes: Probes) -> float:
        """Return how many times too large E is, from its entries at the probes. Up to 1 is fine."""
        E = E * np.outer(probes.weights, probes.weights)  # Now its eigenvalues imitate E / n.
        eigenvalue = _top_eigenvalue(E)
        gains = _high_estimate(E, self.misses(probes.rows) * probes.weights[:, None]) / self.alpha
        measured_case = np.sum(gains / self.allowed_gains) + eigenvalue / self.overtaking
        worst_case = eigenvalue / self.harmless
        return float(min(measured_case, worst_case))  # Passing either test is enough.


def _top_eigenvalue(E: np.ndarray) -> float:
    """Return the largest eigenvalue by the power method: multiply a vector by E again and again."""
    vector = np.ones(len(E))
    for _ in range(POWER_STEPS):
        vector = E @ (vector / (np.linalg.norm(vector) or 1))
    return float(np.linalg.norm(vector))


def _high_estimate(E: np.ndarray, V: np.ndarray) -> np.ndarray:
    """Return a high estimate of vᵀEv for each column v of V."""
    # The weights are right only for two separate draws, so leave out each probe's own entry.
    terms = V * (E @ V - E.diagonal()[:, None] * V)
    # Each probe is both a row and a column, which doubles the standard error.
    error = 2 * np.sqrt(len(V)) * terms.std(axis=0)
    return np.maximum(terms.sum(axis=0), 0) + STANDARD_ERRORS * error
