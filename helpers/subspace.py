"""Classifiers that describe each class by a subspace, and compare by angle."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, eigh, svd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_scalar, column_or_1d, gen_batches
from sklearn.utils.extmath import svd_flip
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

BLOCK = 2**20  # Long inputs pass through in blocks of about this many numbers.
MAX_SIDE = 10_000  # An eigenproblem of this order takes minutes, and about 2 GB.
# eigh finds each eigenvalue to 1e-16 of the largest. If a wanted one is below this share of the
# largest, it has fewer than nine correct digits, so we use the SVD instead.
WEAKEST_EIGENVALUE = 1e-7
NEAR = 1e-3  # Samples farther from a subspace than this share of their length are surely outside.


class SubspaceClassifier(ClassifierMixin, BaseEstimator):
    """Assign a sample to the class whose subspace makes the smallest angle with it.

    A class's subspace passes through the origin, and is spanned by the leading directions of
    its uncentred PCA. With orthonormal rows B as its basis, a sample x has cosine ‖Bx‖ / ‖x‖.
    A zero vector has cosine 0 with every class, and ties go to the first class.
    A class may have over 10,000 samples or over 10,000 features, but not both.

    Parameters
    ----------
    n_components : int
        The dimension of each subspace, which must be below the number of features, not counting
        any that is zero throughout or a combination of others. A class whose samples span fewer
        dimensions keeps just those.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    components_ : array of shape (classes, dimensions, features)
        Each class's basis, strongest direction first, padded with rows of zeros.

    Examples
    --------
    >>> model = SubspaceClassifier(1).fit([[2, 0], [0, 5]], ["flat", "upright"])
    >>> model.similarity([[3, 4]]).round(2).tolist(), model.predict([[3, 4]]).tolist()
    ([[0.6, 0.8]], ['upright'])
    """

    def __init__(self, n_components: int = 1) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Find a basis for each class from samples `X` and their labels `y`."""
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only one class, and a classifier needs at least two.")
        if self.n_components >= X.shape[1]:
            raise ValueError(
                f"n_components={self.n_components} must be below n_features={X.shape[1]}: "
                "a subspace that fills the whole space fits every sample perfectly."
            )
        bases = [_basis(X[labels == c], self.n_components) for c in range(len(classes))]
        size = max(map(len, bases))
        if size == 0:
            raise ValueError("X holds only zeros, which have no direction.")
        # The first test is quick, and spares nearly all data the second.
        if _all_near(X, max(bases, key=len)) and len(_basis(X, size + 1)) <= size:
            raise ValueError(
                f"n_components={self.n_components} must be below {size}, the number of dimensions "
                f"that the samples span (their {X.shape[1]} features are not independent): "
                "a subspace that fills the whole space fits every sample perfectly."
            )
        self.classes_ = classes
        self.components_ = np.stack([np.pad(B, [(0, size - len(B)), (0, 0)]) for B in bases])
        return self

    def similarity(self, X: Any) -> np.ndarray:
        """Return the cosine between each item of `X` and each class, with shape (n, classes)."""
        blocks = [squares.sum(axis=2) for squares in self._squared_cosines(X)]
        return np.sqrt(np.concatenate(blocks).clip(0, 1))

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the cosines; or with two classes, the second's cosine minus the first's."""
        cosines = self.similarity(X)
        return cosines[:, 1] - cosines[:, 0] if len(self.classes_) == 2 else cosines

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of the nearest subspace for each item of `X`."""
        winners = self.similarity(X).argmax(axis=1)
        return self.classes_[winners]

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the predictions for dimensions 1, 2, ..., `n_components`, without refitting."""
        blocks = [squares.cumsum(axis=2).argmax(axis=1) for squares in self._squared_cosines(X)]
        winners = np.concatenate(blocks)
        for stage in range(self.n_components):
            yield self.classes_[winners[:, min(stage, winners.shape[1] - 1)]]

    def _squared_cosines(self, X: Any) -> Iterator[np.ndarray]:
        """Yield blocks (items, classes, dimensions) of what each dimension adds to cos²."""
        check_is_fitted(self, "components_")
        X = validate_data(self, X, reset=False)
        directions = self.components_.reshape(-1, X.shape[1])
        for rows in gen_batches(len(X), max(1, BLOCK // max(directions.shape))):
            block = _floats(X[rows], axis=1)
            squares = (block @ directions.T) ** 2
            squares /= np.einsum("ij,ij->i", block, block).clip(min=np.finfo(float).tiny)[:, None]
            yield squares.reshape(len(block), len(self.classes_), -1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Lines through the origin cannot part 2-D blobs.
        return tags


class MutualSubspaceClassifier(SubspaceClassifier):
    """Assign a set of samples to the class whose subspace is nearest to the set's own.

    `X` is a list of sets, each of shape (samples, features), and `y` has one label a set. Sets
    may differ in size. The training sets of a class are pooled into one subspace.

    The winner has the greatest mean squared cosine of the canonical angles. `similarity` gives
    the root of that mean, so a set of one sample has the cosine of `SubspaceClassifier`. If a
    class has fewer dimensions than the set, the missing angles count as right angles.

    Parameters
    ----------
    n_components : int
        The dimension of each class's subspace, as in `SubspaceClassifier`.
    set_components : int, optional
        Keep at most this many dimensions of a set to be classified. It never keeps more than
        `n_components`, or more than its samples span.

    Examples
    --------
    >>> floor, wall = [[1, 0, 0], [0, 2, 0]], [[1, 0, 0], [0, 0, 2], [1, 0, 1]]
    >>> model = MutualSubspaceClassifier(2).fit([floor, wall], ["floor", "wall"])
    >>> (model.similarity([[[3, 1, 0], [1, 1, 0]]]) ** 2).round(2).tolist()
    [[1.0, 0.5]]
    """

    def __init__(self, n_components: int = 1, set_components: int | None = None) -> None:
        self.n_components = n_components
        self.set_components = set_components

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Find a basis for each class from the sets `X` and their labels `y`."""
        if self.set_components is not None:
            check_scalar(self.set_components, "set_components", Integral, min_val=1)
        sets, labels = _check_sets(X), column_or_1d(y, warn=True)
        if len(labels) != len(sets):
            raise ValueError(f"y needs one label a set: {len(sets)} sets, {len(labels)} labels.")
        return super().fit(np.vstack(sets), np.repeat(labels, [len(S) for S in sets]))

    def _squared_cosines(self, X: Any) -> Iterator[np.ndarray]:
        check_is_fitted(self, "components_")
        classes, size, features = self.components_.shape
        for samples in _check_sets(X, features):
            B = _basis(samples, min(size, self.set_components or size))
            # The squared cosines of the canonical angles sum to the squared entries of U Bᵀ.
            squares = (self.components_.reshape(-1, features) @ B.T).reshape(classes, size, -1) ** 2
            # `staged_predict` uses the first k directions of both subspaces, for k = 1, 2, ...
            # So entry (i, j) is added when k reaches max(i, j).
            added = np.tril(squares).sum(axis=2)
            added[:, : len(B)] += np.triu(squares, 1).sum(axis=1)
            yield added[None] / max(len(B), 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _basis(X: np.ndarray, size: int) -> np.ndarray:
    """Return up to `size` leading directions of the uncentred PCA of `X`, as orthonormal rows."""
    used = X.any(axis=0)  # Features that are always zero, like an image's border, cost nothing.
    if not used.any():
        return np.zeros((0, X.shape[1]))
    if min(len(X), used.sum()) > MAX_SIDE:
        raise ValueError(
            f"A class or set of shape {X.shape} exceeds {MAX_SIDE:,} both ways. "
            "Use fewer features (TruncatedSVD keeps the origin) or fewer samples."
        )
    A = _floats(X.compress(used, axis=1))
    size, tall = min(size, *A.shape), A.shape[0] >= A.shape[1]
    # AᵀA and AAᵀ have the same non-zero eigenvalues, so solve the smaller problem.
    # dsyrk(1, M) is the upper triangle of M Mᵀ. NumPy and SciPy each have their own threads,
    # which compete for the cores. So before SciPy's eigh, NumPy's product takes twice as long.
    G = blas.dsyrk(1, A.T if tall else A)
    values, vectors = eigh(G, lower=False, subset_by_index=[len(G) - size, len(G) - 1])
    values, vectors = values[::-1], vectors.T[::-1]
    if len(values) == size and values[-1] > WEAKEST_EIGENVALUE * values[0]:
        directions = vectors if tall else vectors @ A / np.sqrt(values)[:, None]
    else:  # Squaring A has drowned its weak directions in rounding. The slower SVD keeps them.
        _, lengths, vectors = svd(A, full_matrices=False)
        directions = vectors[lengths > _noise(lengths, X)][:size]
    basis = np.zeros((len(directions), X.shape[1]))
    basis[:, used] = svd_flip(None, directions, u_based_decision=False)[1]  # repeatable signs
    return basis


def _all_near(X: np.ndarray, basis: np.ndarray) -> bool:
    """Say whether the samples all lie in or near the subspace of `basis`."""
    for rows in gen_batches(len(X), max(1, BLOCK // X.shape[1])):
        block = _floats(X[rows])
        if np.linalg.norm(block - block @ basis.T @ basis) > NEAR * np.linalg.norm(block):
            return False
    return True


def _noise(lengths: np.ndarray, X: np.ndarray) -> float:
    """Return the singular value of `X` that rounding alone could give, from all its `lengths`."""
    from_storing = np.finfo(np.float32 if X.dtype == np.float32 else float).eps
    from_the_svd = np.finfo(float).eps * max(X.shape)  # as in numpy.linalg.matrix_rank
    return float(max(from_storing * np.linalg.norm(lengths), from_the_svd * lengths[0]))


def _floats(X: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return `X` as float64, with squares that neither overflow nor vanish.

    Input that is already float64 is divided by its largest absolute value along `axis`.
    Integers and smaller floats need no scaling.
    """
    if X.dtype != float:
        return X.astype(float)
    return X / abs(X).max(axis=axis, keepdims=True).clip(min=np.finfo(float).tiny)


def _check_sets(X: Any, features: int | None = None) -> list[np.ndarray]:
    if not hasattr(X, "__len__") or len(X) == 0 or any(np.ndim(S) != 2 for S in X):
        raise ValueError(
            "X must be a list of sets, each of shape (samples, features). For one set, pass [X]."
        )
    sets = [check_array(S, input_name="X") for S in X]
    features = features or sets[0].shape[1]
    for i, S in enumerate(sets):
        if S.shape[1] != features:
            raise ValueError(f"Set {i} has {S.shape[1]} features, but {features} were expected.")
    return sets
