"""Are a view's kernel features enough? docs/numerics.md derives the test.

Features G leave out the part E = K - G Gᵀ of the kernel matrix. Adding that part could raise a
correlation in two ways. It could explain what f misses of its partner g, or it could help a weaker
pair of functions to overtake. We estimate both from E's entries at a few *probe* rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

LEAST_UNEXPLAINED = 0.2  # Where 1 - ρ² is below this, tol shrinks with it, to keep f accurate.
POWER_STEPS = 12  # These find the largest eigenvalue to about a tenth.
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
        *wanted, runner_up = np.maximum(1 - correlations**2, np.finfo(float).eps)
        # Each 1 - ρ² may fall by this share of itself. Half of that is for each view.
        shares = (2 * correlations[:-1] + tol) * tol / np.maximum(wanted, LEAST_UNEXPLAINED)
        self.gains = shares * wanted / 2
        # An eigenvalue of E / n lowers any 1 - ρ² by a share of at most eigenvalue / α.
        self.harmless = alpha * shares[-1] / 2
        self.overtaking = alpha * (1 - (1 - shares[-1]) * wanted[-1] / runner_up) / 2

    def excess(self, E: np.ndarray, probes: Probes) -> float:
        """Return how many times too large E is, from its entries at the probes. Up to 1 is fine."""
        E = E * np.outer(probes.weights, probes.weights)  # Now its eigenvalues imitate E / n.
        eigenvalue = _top_eigenvalue(E)
        gains = _mean_product(E, self.misses(probes.rows) * probes.weights[:, None]) / self.alpha
        measured = np.sum(gains / self.gains) + eigenvalue / self.overtaking
        return float(min(measured, eigenvalue / self.harmless))


def _top_eigenvalue(E: np.ndarray) -> float:
    """Return the largest eigenvalue by the power method: multiply a vector by E again and again."""
    vector = np.ones(len(E))
    for _ in range(POWER_STEPS):
        vector = E @ (vector / (np.linalg.norm(vector) or 1))
    return float(np.linalg.norm(vector))


def _mean_product(E: np.ndarray, V: np.ndarray) -> np.ndarray:
    """Return a high estimate of vᵀEv for each column v of V."""
    terms = V * (E @ V - E.diagonal()[:, None] * V)  # A probe paired with itself is no fair pair.
    error = 2 * np.sqrt(len(V)) * terms.std(axis=0)
    return np.maximum(terms.sum(axis=0), 0) + STANDARD_ERRORS * error
