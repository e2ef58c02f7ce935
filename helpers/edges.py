"""Edge detectors, and a classifier that learns to imitate one from small windows of an image.

Images are grey, of shape (h, w). Pixels of type uint8 or uint16 are scaled to [0, 1]; any other
numbers are taken as they are.
"""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from skimage import feature, filters
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.validation import check_is_fitted

from helpers._processor import threads_for
from helpers.progress import progress

CHUNK_VALUES = 2**20  # `predict` holds this many window values at a time.
MAX_TRAINING_VALUES = 25_000_000  # With the search tree, these fit in 1 GB.
MAX_WINDOW_VALUES = 250_000_000  # 2 GB
MAX_SIZE = 1001


def windows(image: ArrayLike, size: int = 3) -> np.ndarray:
    """Return the `size` × `size` window around each pixel, mirroring the image at its border.

    The result has shape (h·w, size²). Pixels, and the values in a window, are in reading order.
    A result of more than 2 GB is refused; `EdgeLearner` never needs it whole.

    Examples
    --------
    >>> windows([[1, 2], [3, 4]])[0].tolist()
    [1.0, 1.0, 2.0, 1.0, 1.0, 2.0, 3.0, 3.0, 4.0]
    """
    view = _window_view(_gray(image), size)
    if view.size > MAX_WINDOW_VALUES:
        raise ValueError(f"The windows would fill {view.nbytes / 1e9:.1f} GB. Shrink the image.")
    return view.copy().reshape(-1, size**2)


def edge_map(image: ArrayLike, method: str = "sobel", threshold: float | None = None) -> np.ndarray:
    """Return a boolean map of the edges in a grey image.

    Parameters
    ----------
    image : array of shape (h, w)
    method : {"sobel", "canny"}
        scikit-image's detectors. Canny's smooths with σ = 3.
    threshold : float, optional
        For Sobel, the strength that an edge must exceed; by default Otsu's threshold for this
        image. For Canny, the upper threshold, by default 0.2; the lower is half of it.

    Examples
    --------
    >>> edge_map([[0, 0, 1, 1]]).tolist()
    [[False, True, True, False]]
    """
    if method not in ("sobel", "canny"):
        raise ValueError(f'method must be "sobel" or "canny", not {method!r}.')
    if threshold is not None and not (isinstance(threshold, Real) and threshold >= 0):
        raise ValueError(f"threshold must be None or a number, 0 or more, not {threshold!r}.")
    image = _snap(_gray(image))
    if method == "canny":
        high = 0.2 if threshold is None else threshold
        return feature.canny(image, sigma=3, low_threshold=high / 2, high_threshold=high)
    strength = filters.sobel(image)
    if threshold is None:
        flat = np.ptp(strength) <= 1e-12 * np.abs(image).max()  # Otsu would split rounding errors.
        threshold = np.inf if flat else filters.threshold_otsu(strength)
    return strength > threshold


class EdgeLearner(BaseEstimator):
    """Learn to say whether a pixel is an edge, from the window around it.

    Parameters
    ----------
    classifier : scikit-learn classifier, optional
        By default, the label of the nearest training window (1-NN).
    size : int
        The side of a window, an odd number up to 1,001.
    center : bool
        Subtract each window's own mean from it.
    augment : bool
        Train on all eight flips and turns of each window.

    Attributes
    ----------
    classifier_ : classifier
        The fitted copy of `classifier`.

    Examples
    --------
    >>> step = np.array([[0, 0, 1, 1]])
    >>> learner = EdgeLearner(center=True, augment=True).fit(step, edge_map(step))
    >>> learner.predict([[5], [4], [4]]).ravel().tolist()
    [True, True, False]
    """

    def __init__(
        self, classifier: Any = None, size: int = 3, center: bool = False, augment: bool = False
    ) -> None:
        self.classifier = classifier
        self.size = size
        self.center = center
        self.augment = augment

    def fit(self, image: ArrayLike, edges: ArrayLike, mask: ArrayLike | None = None) -> Self:
        """Learn from the pixels under `mask`, or from all. Both maps have the image's shape.

        The training windows, with their copies, may hold 25 million values in all.
        """
        image = _snap(_gray(image))
        view = _window_view(image, self.size)
        y, mask = _labels(image.shape, edges, mask)
        if y.all() or not y.any():
            found = "only edges" if y.any() else "no edges"
            raise ValueError(f"The training patch has {found}. Move it or enlarge it.")
        copies = 8 if self.augment else 1
        if len(y) * copies * self.size**2 > MAX_TRAINING_VALUES:
            most = MAX_TRAINING_VALUES // (copies * self.size**2)
            raise ValueError(f"Pass a mask of at most {most:,} training pixels, not {len(y):,}.")
        X = view[mask]
        if self.augment:
            X = np.concatenate([np.rot90(x, k, (1, 2)) for x in (X, X.mT) for k in range(4)])
        if self.classifier is not None:
            model = clone(self.classifier)
        elif self.size > 5 and self.center:  # Too many dimensions for a tree to help.
            model = KNeighborsClassifier(1)
        else:
            model = _NearestNeighbor(crowded=self.center)
        self.classifier_ = model.fit(self._rows(X), np.tile(y, copies))
        return self

    def predict(self, image: ArrayLike) -> np.ndarray:
        """Return a boolean map of the edges in `image`, working through it in strips."""
        check_is_fitted(self)
        view = _window_view(_snap(_gray(image)), self.size)
        h, w = view.shape[:2]
        edges = np.empty((h, w), dtype=bool)
        step = max(1, CHUNK_VALUES // view[0].size)
        for top in progress(range(0, h, step), "Finding edges"):
            labels = self.classifier_.predict(self._rows(view[top : top + step]))
            edges[top : top + step] = labels.reshape(-1, w)
        return edges

    def score(self, image: ArrayLike, edges: ArrayLike, mask: ArrayLike | None = None) -> float:
        """Return the F-score under `mask`, or everywhere. It is 1 if neither map has an edge."""
        predicted = self.predict(image)
        y, mask = _labels(predicted.shape, edges, mask)
        return float(f1_score(y, predicted[mask], zero_division=1.0))

    def _rows(self, squares: np.ndarray) -> np.ndarray:
        rows = squares.reshape(-1, self.size**2)
        return rows - rows.mean(axis=1, keepdims=True) if self.center else rows


class _NearestNeighbor:
    """Exact 1-NN for two classes, in k-d trees that cut along the windows' principal axes.

    Turning the axes changes no distance. But neighbouring pixels are so alike that windows lie
    close to a diagonal, which cuts along the pixel axes would separate poorly.
    """

    def __init__(self, crowded: bool) -> None:
        self.crowded = crowded

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        with threads_for(X.shape[1]):
            self.axes = np.linalg.eigh(np.atleast_2d(np.cov(X.T)))[1]
            # A blank sky repeats one window, and a tree would search every copy. Keep the first.
            fingerprints = X @ np.random.default_rng(0).random(X.shape[1])
            first = np.unique(fingerprints, return_index=True)[1]
            X, self.y = X[first] @ self.axes, y[first]
        parts = [X, X[self.y]] if self.crowded else [X]
        self.trees = [KDTree(part, leafsize=32, balanced_tree=False) for part in parts]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        with threads_for(X.shape[1]):
            X, labels = X @ self.axes, np.zeros(len(X), dtype=bool)
        unsure: Any = slice(None)
        if self.crowded:
            # Centring piles the flat windows up, and the very nearest is slow to find. Any near
            # one will do, so long as no edge window is as near.
            reach, near = self.trees[0].query(X, eps=10, workers=-1)
            rivals = self.trees[1].query_ball_point(X, reach, return_length=True, workers=-1)
            unsure = self.y[near] | (rivals > 0)
        labels[unsure] = self.y[self.trees[0].query(X[unsure], workers=-1)[1]]
        return labels


def _gray(image: ArrayLike) -> np.ndarray:
    array = np.asarray(image)
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"image must be a grey (h, w) array of numbers, not {array.dtype} of shape "
            f"{array.shape}. Use read_image(path, gray=True) or skimage.color.rgb2gray."
        )
    if not np.isfinite(array).all():
        raise ValueError("image contains NaN or infinity.")
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return array / np.iinfo(array.dtype).max
    return array.astype(float, copy=False)


def _snap(image: np.ndarray) -> np.ndarray:
    """Undo rounding in floats made from 8 or 16 bits, so that ties fall alike for every type."""
    exact = np.rint(image * 65535) / 65535
    return exact if np.allclose(image, exact, rtol=3e-7, atol=0) else image


def _window_view(image: np.ndarray, size: int) -> np.ndarray:
    if not isinstance(size, Integral) or size < 1 or size % 2 == 0:
        raise ValueError(f"size must be odd and positive, to give a middle pixel, not {size!r}.")
    if size > MAX_SIZE:
        raise ValueError(f"size is the side of one window, at most {MAX_SIZE:,}, not {size:,}.")
    return sliding_window_view(np.pad(image, size // 2, mode="symmetric"), (size, size))


def _labels(shape: tuple, edges: ArrayLike, mask: ArrayLike | None) -> tuple[Any, np.ndarray]:
    """Check both maps, and return the labels under the mask, and the mask."""
    maps = []
    for name, given in ("edges", edges), ("mask", np.ones(shape, bool) if mask is None else mask):
        array = np.asarray(given)
        if array.shape != shape:
            raise ValueError(f"{name} must have the image's shape {shape}, not {array.shape}.")
        if array.dtype != bool and not np.all((array == 0) | (array == 1) | (array == 255)):
            raise ValueError(f"{name} must be a boolean map. The order is image, edges, mask.")
        maps.append(array.astype(bool))
    if not maps[1].any():
        raise ValueError("The mask is empty: it selects no pixel. Is the patch inside the image?")
    return maps[0][maps[1]], maps[1]
