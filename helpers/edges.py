"""Edge detectors, and a classifier that learns to imitate one from small windows of an image.

Images are grey, of shape (h, w). Pixels of type uint8 or uint16 are scaled to [0, 1]; any other
numbers are taken as they are.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import cpu_count
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from skimage import feature, filters
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import f1_score
from sklearn.utils.validation import check_is_fitted

from helpers._nearest import NearestNeighbor as _NearestNeighbor  # Pickles look for this name.
from helpers._processor import threads_for
from helpers.progress import progress

CHUNK_VALUES = 2**20  # Each thread of `predict` holds this many window values, or 8 MB.
MAX_TRAINING_VALUES = 25_000_000  # With the copies that fitting makes, these fill about 1 GB.
MAX_WINDOW_VALUES = 250_000_000  # 2 GB
MAX_SIZE = 1001  # One such window fills 8 MB. A larger number is probably the size of an image.
FLAT = 1e-12  # far above rounding (1e-16), and far below one step of a 32-bit image (2e-10)
CANNY_THRESHOLD = 0.2  # scikit-image's default, for an image from 0 to 1
# Confusing 0–1 with 0–255 scales an image by 255. A change of lighting scales it by much less
# than this limit.
MAX_SCALE_RATIO = 50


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
        image. For Canny, the upper threshold; the lower is half of it. It is 0.2 by default,
        or 0.2 of the image's range if that is wider than 1.

    Examples
    --------
    >>> edge_map([[0, 0, 1, 1]]).tolist()
    [[False, True, True, False]]
    """
    if method not in ("sobel", "canny"):
        raise ValueError(f'method must be "sobel" or "canny", not {method!r}.')
    if threshold is not None and not (isinstance(threshold, Real) and threshold >= 0):
        raise ValueError(f"threshold must be None or a number, 0 or more, not {threshold!r}.")
    image = _undo_rounding(_gray(image))
    if method == "canny":
        high = CANNY_THRESHOLD * max(1, np.ptp(image)) if threshold is None else threshold
        return feature.canny(image, sigma=3, low_threshold=high / 2, high_threshold=high)
    strength = filters.sobel(image)
    if threshold is None:
        # A flat image has strengths that differ only by rounding, and Otsu would split even those.
        flat = np.ptp(strength) <= FLAT * np.abs(image).max()
        threshold = np.inf if flat else filters.threshold_otsu(strength)
    return strength > threshold


class EdgeLearner(BaseEstimator):
    """Learn to say whether a pixel is an edge, from the window around it.

    What it learns holds for one scale of brightness. So it refuses an image whose values are
    over 50 times larger or smaller than those of the training image, such as 0–255 after 0–1.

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

    _training_scale: "_Scale | None" = None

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
        pixels = _undo_rounding(_gray(image))
        view = _window_view(pixels, self.size)
        y, mask = _labels(pixels.shape, edges, mask)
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
        rows, y = self._rows(X), np.tile(y, copies)
        if self.classifier is None:
            with threads_for(rows.shape[1]):
                self.classifier_ = _NearestNeighbor().fit(rows, y)
        else:
            self.classifier_ = clone(self.classifier).fit(rows, y)
        self._training_scale = _Scale(np.asarray(image).dtype, pixels.min(), pixels.max())
        return self

    def predict(self, image: ArrayLike) -> np.ndarray:
        """Return a boolean map of the edges in `image`, working through it in strips."""
        check_is_fitted(self)
        pixels = _undo_rounding(_gray(image))
        self._check_scale(_Scale(np.asarray(image).dtype, pixels.min(), pixels.max()))
        view = _window_view(pixels, self.size)
        # Our own classifier takes one strip on each core. Any other arranges its own threads.
        ours = self.classifier is None
        workers = cpu_count() if ours else 1
        count = workers * math.ceil(view.size / (workers * CHUNK_VALUES))
        strips = np.array_split(view, min(count, len(view)))
        one_thread_each = threads_for(self.size**2) if ours else nullcontext()
        with one_thread_each, ThreadPoolExecutor(workers) as pool:
            run = pool.map if ours else map
            labels = run(lambda strip: self.classifier_.predict(self._rows(strip)), strips)
            edges = list(progress(labels, "Finding edges", len(strips)))
        return np.concatenate(edges).astype(bool).reshape(pixels.shape)

    def score(self, image: ArrayLike, edges: ArrayLike, mask: ArrayLike | None = None) -> float:
        """Return the F-score under `mask`, or everywhere. It is 1 if neither map has an edge."""
        predicted = self.predict(image)
        y, mask = _labels(predicted.shape, edges, mask)
        return float(f1_score(y, predicted[mask], zero_division=1.0))

    def _rows(self, squares: np.ndarray) -> np.ndarray:
        rows = squares.reshape(-1, self.size**2)
        if self.center:  # einsum adds up short rows three times as fast as `mean` does.
            return rows - np.einsum("ij->i", rows)[:, None] / self.size**2
        return rows

    def _check_scale(self, new: "_Scale") -> None:
        old = self._training_scale
        if old is None or new.low == new.high == 0:  # Black is black on every scale.
            return
        if old.dtype == new.dtype and new.dtype in (np.uint8, np.uint16):
            return  # Both were divided by the same maximum, so their scales agree.
        for large, small in (old, new), (new, old):
            # With centring, a constant added to the image is harmless, so only the range counts.
            extent = large.high - large.low if self.center else max(large.high, -large.low)
            if extent > MAX_SCALE_RATIO * max(small.high, -small.low):
                raise ValueError(
                    f"This image is on another scale than the training image: {new.low:.3g} to "
                    f"{new.high:.3g} ({new.dtype}), against {old.low:.3g} to {old.high:.3g} "
                    f"({old.dtype}). Only uint8 and uint16 are scaled to 0–1 for you. Bring both "
                    "to 0–1, for example with image / 255 in place of image.astype(float)."
                )


class _Scale(NamedTuple):
    """The type that an image came in, and its least and greatest value after `_gray`."""

    dtype: np.dtype
    low: float
    high: float


def _gray(image: ArrayLike) -> np.ndarray:
    """Check an image and return it as floats."""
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


def _undo_rounding(image: np.ndarray) -> np.ndarray:
    """Return the exact pixel values, if `image` is a rounded copy of an 8-bit or 16-bit image.

    Those values are multiples of 1/65535, since 1/255 = 257/65535. With them, a tie between two
    distances, or with a threshold, is decided in the same way whatever the image's type.
    """
    exact = np.rint(image * 65535) / 65535
    rounding = 2.5 * np.finfo(np.float32).eps  # that of a division and a product in float32
    return exact if np.all(np.abs(image - exact) <= rounding * np.abs(image)) else image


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
