"""The exact nearest-neighbour rule for two classes, made fast for the windows of an image.

We need only the *class* of the nearest example, so most distances are never computed.
docs/numerics.md shows why the shortcuts cannot change an answer.
"""

from typing import Self

import numpy as np
from scipy.spatial import KDTree

# These change the speed and never the answer. They were tuned on scikit-image's photographs.
BLOCK, PIECE = 1024, 256  # This many windows meet this many examples. Their distances fill 1 MB.
FIRST_TRY = 5  # A first try takes this many examples for each value of a window, up to a PIECE.
WIDE_SEARCH = 1.5  # A search is wide if its squared radius is over this many times the mean.


class NearestNeighbor:
    """1-NN on rows `X` with boolean labels `y`, where True, an edge, is the rarer class.

    Matrix products in single precision settle every row that is clearly nearer to one class.
    A k-d tree, which searches by cutting space into boxes, decides near ties in double precision.
    """

    examples: "list[_Examples] | None" = None  # A model stored by release 0.1 has only its tree.

    @np.errstate(all="ignore")  # An overflow only leaves rows unsettled, for the tree.
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        # A blank sky repeats one window many times. Keep the first copy, found by a random sum.
        fingerprints = X @ np.random.default_rng(0).random(X.shape[1])
        first = np.unique(fingerprints, return_index=True)[1]
        X, self.y = X[first], y[first]
        # A tree cuts along the axes. Turning to the principal axes changes no distance, and
        # gives better cuts, because neighbouring pixels are so alike.
        self.axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2].T
        # Only one tree is needed. It is in a list because stored models have that form.
        self.trees = [KDTree(X @ self.axes, leafsize=32, balanced_tree=False)]
        # Subtracting one number from every pixel changes no distance, and smaller values have
        # smaller rounding errors in single precision.
        self.origin = X.mean(axis=1).min()
        self.examples = [_Examples(X[self.y == edge], self.origin) for edge in (False, True)]
        return self

    @np.errstate(all="ignore")
    def predict(self, X: np.ndarray) -> np.ndarray:
        labels, settled = self._settle(X)
        labels[~settled] = self.y[self.trees[0].query(X[~settled] @ self.axes)[1]]
        return labels

    def _settle(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a label for each row, and whether it is certain. Distances here are squared."""
        labels, settled = np.zeros((2, len(X)), dtype=bool)
        if self.examples is None:
            return labels, settled
        others, edges = self.examples
        order, rows, lengths = _by_length(X, self.origin)
        longest = max(others.longest, edges.longest)
        single = np.finfo(np.float32)
        # Rounding changes no squared distance by more than half of this.
        rounding = (X.shape[1] + 4) * single.eps * (lengths + longest) ** 2 + single.tiny

        # 1. Try a few non-edge examples. 2. Look for an edge example that is nearer than those.
        to_other = others.nearest_of_a_few(rows, lengths)
        to_edge = edges.nearest_within(rows, lengths, to_other + 2 * rounding)
        # 3. Only where there is one, look for a non-edge example that is nearer still.
        again = np.flatnonzero(to_edge <= to_other + rounding)
        squared_radius = (to_edge + 2 * rounding)[again]
        to_other[again] = np.minimum(
            to_other[again], others.nearest_within(rows[again], lengths[again], squared_radius)
        )
        labels[order] = to_edge < to_other
        settled[order] = np.abs(to_edge - to_other) > rounding
        return labels, settled


class _Examples:
    """The examples of one class, sorted by length, to be searched by rows sorted likewise."""

    def __init__(self, X: np.ndarray, origin: float) -> None:
        _, rows, self.lengths = _by_length(X, origin)
        self.longest = self.lengths.max(initial=0)
        # With x followed by a 1, one product gives −2 e·x + ‖e‖², which is ‖x − e‖² − ‖x‖².
        self.weights = np.column_stack([-2 * rows[:, :-1], self.lengths**2])

    def nearest_of_a_few(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return each row's least squared distance to a few examples of about its own length."""
        count = min(FIRST_TRY * rows.shape[1], PIECE)
        # Find where each block's shortest row falls among the examples, and take those around it.
        places = np.searchsorted(self.lengths, lengths[::BLOCK])
        lasts = (places + count // 2).clip(min=count).clip(max=len(self.lengths))
        return self._nearest(rows, (lasts - count).clip(min=0), lasts) + lengths**2

    def nearest_within(
        self, rows: np.ndarray, lengths: np.ndarray, squared_radius: np.ndarray
    ) -> np.ndarray:
        """Return each row's least squared distance to an example, if below `squared_radius`.

        By the triangle inequality, ‖x − e‖ ≥ |‖x‖ − ‖e‖|. So we can skip every example that is
        much shorter or much longer than the row.
        """
        # The widest search in a block sets the work for all its rows, so group the wide searches.
        wide = squared_radius > WIDE_SEARCH * squared_radius.sum() / len(squared_radius)
        order = np.argsort(wide, kind="stable")
        rows, lengths = rows.take(order, axis=0), lengths[order]
        radius = np.sqrt(squared_radius[order])
        starts, least = np.arange(0, len(rows), BLOCK), np.empty_like(squared_radius)
        # `reduceat` finds the least, or the greatest, in each block.
        firsts = np.searchsorted(self.lengths, np.fmin.reduceat(lengths - radius, starts))
        lasts = np.searchsorted(self.lengths, np.fmax.reduceat(lengths + radius, starts))
        least[order] = self._nearest(rows, firsts, lasts) + lengths**2
        return least

    def _nearest(self, rows: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Compare each block of rows with its own run of examples, from first to last."""
        least = np.full(len(rows), np.inf, dtype=np.float32)
        for start, first, last in zip(range(0, len(rows), BLOCK), firsts, lasts):
            block, best = rows[start : start + BLOCK].T, least[start : start + BLOCK]
            for i in range(first, last, PIECE):
                products = self.weights[i : min(i + PIECE, last)] @ block
                np.minimum(best, products.min(axis=0), out=best)
        return least


def _by_length(X: np.ndarray, origin: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the order of the rows by length, the sorted rows with a 1 added, and the lengths."""
    rows = np.ones((len(X), X.shape[1] + 1), dtype=np.float32)
    np.subtract(X, origin, out=rows[:, :-1])
    lengths = np.sqrt(np.einsum("ij,ij->i", rows[:, :-1], rows[:, :-1]))
    order = np.argsort(lengths)
    return order, rows.take(order, axis=0), lengths[order]
