"""Haar wavelet features: where an image changes, in a quarter as many numbers as it has pixels."""

import numpy as np
from numpy.typing import ArrayLike

from helpers._checks import whole

CHUNK_PIXELS = 2**16  # Images pass through in batches of this size, which the cache can hold.


def rescale(values: ArrayLike, n_bins: int) -> np.ndarray:
    """Sort the magnitudes of `values` into equal bins numbered 1 to `n_bins`.

    With m the magnitudes less the least of them, the result is 1 + floor(n_bins · m / max m),
    capped at `n_bins`, as in MATLAB's ``wcodemat``. Magnitudes that are all equal, apart from
    rounding, go in bin 1.

    Parameters
    ----------
    values : array of any shape
    n_bins : int

    Returns
    -------
    array of the same shape
        Whole numbers, held as floats.

    Examples
    --------
    >>> rescale([0, -1, 2.5, 4], n_bins=4).tolist()
    [1.0, 2.0, 3.0, 4.0]
    """
    values = _numbers(values, "values", n_bins)
    row = values.astype(float).reshape(1, -1)
    return _rescale_rows(row, n_bins, _rounding(row, values.dtype)).reshape(values.shape)


def wavelet_features(images: ArrayLike, n_bins: int = 64) -> np.ndarray:
    """Return rescale(cH) + rescale(cV) for one level of the Haar transform of each image.

    Each band of each image is rescaled on its own, so brightness, contrast and the type of the
    pixels do not matter. An odd side is first made even by repeating its last row or column.

    Parameters
    ----------
    images : array of shape (n, h, w)
        Grey images of one size. With w of 3 or 4 and h of 8 or more, the array is taken for
        one colour picture, and refused.
    n_bins : int

    Returns
    -------
    array of shape (n, ⌈h/2⌉, ⌈w/2⌉)
        Whole numbers from 2 to twice `n_bins`, held as floats.

    Examples
    --------
    >>> wavelet_features([[[0, 0, 0, 9], [0, 0, 0, 9]]]).tolist()
    [[[2.0, 65.0]]]
    """
    images = _numbers(images, "images", n_bins)
    if images.ndim != 3 or (images.shape[2] in (3, 4) and images.shape[1] >= 8):
        raise ValueError(
            f"images must be a stack of grey images, (n, h, w), not {images.shape}. Convert "
            "colour with skimage.color.rgb2gray, and pass a single image as [image]."
        )
    n, h, w = images.shape
    features = np.zeros((n, (h + 1) // 2, (w + 1) // 2))
    step = max(1, CHUNK_PIXELS // (h * w))
    for start in range(0, n, step):
        x, out = images[start : start + step], features[start : start + step]
        noise = _rounding(x.reshape(len(x), -1), x.dtype)
        if h % 2 or w % 2:
            x = np.pad(x, [(0, 0), (0, h % 2), (0, w % 2)], mode="edge")
        # The same operations as pywt.dwt2, in the same order, so that rounding is the same too.
        top, bottom = (np.multiply(x[:, i::2], np.sqrt(0.5), dtype=float) for i in (0, 1))
        low, high = (top + bottom) * np.sqrt(0.5), (top - bottom) * np.sqrt(0.5)
        for band in high[..., ::2] + high[..., 1::2], low[..., ::2] - low[..., 1::2]:
            out += _rescale_rows(band.reshape(len(x), -1), n_bins, noise).reshape(out.shape)
    return features


def _rescale_rows(rows: np.ndarray, n_bins: int, noise: np.ndarray) -> np.ndarray:
    """Rescale each row in place. One that spreads no wider than its `noise` is constant."""
    np.abs(rows, out=rows)
    rows -= rows.min(axis=1, keepdims=True)
    spread = rows.max(axis=1)
    rows *= n_bins
    rows /= np.where(spread > noise, spread, np.inf)[:, None]
    np.floor(rows, out=rows)
    rows += 1
    return np.minimum(rows, n_bins, out=rows)


def _rounding(rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Return, for each row, the largest difference that rounding alone could explain."""
    largest = np.maximum(rows.max(axis=1).astype(float), -rows.min(axis=1).astype(float))
    if not np.isfinite(largest).all():
        raise ValueError("The input contains NaN or infinity.")
    stored = float(np.finfo(dtype).eps) if dtype.kind == "f" else 0
    return max(2 * stored, 1e-14) * largest


def _numbers(values: ArrayLike, name: str, n_bins: int) -> np.ndarray:
    whole("n_bins", n_bins)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"The {name} must all have the same size.") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    return array
