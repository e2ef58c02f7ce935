"""Reading your own pictures, as a viewer would show them."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from helpers._decoding import decode, our_size_limit
from helpers._folders import find_pictures
from helpers.progress import progress

READERS = min(os.cpu_count() or 1, 4)  # Each holds one picture in memory.
TINY_BYTES = 4000  # Such a file keeps Python busy, not the decoder, so more readers only queue.
BATCHES = 100  # Handing a small file to a thread on its own takes longer than reading it.


class Pictures(tuple[np.ndarray, np.ndarray]):
    """What `read_folder` returns: the pair ``(images, labels)``, with more in its attributes.

    Attributes
    ----------
    files : list of Path
        Where each picture came from.
    groups : str array of shape (n,)
        Pictures in one subfolder of a class, such as ``oak/tree 3``, share a group. Any other
        picture is a group of its own. Pass these to a splitter such as `StratifiedGroupKFold`.
    splits : str array of shape (n,)
        ``"train"``, ``"validation"`` or ``"test"`` where the folders say so, and otherwise ``""``.
    """

    files: list[Path]
    groups: np.ndarray
    splits: np.ndarray


def read_image(path: str | Path, gray: bool = False, *, max_side: int | None = None) -> np.ndarray:
    """Return the picture in a JPEG, PNG, WebP, TIFF, GIF or HEIC file.

    The picture is turned upright, its colour profile is converted to sRGB, and transparency
    is laid over white. An animation or a file of several pages gives its first picture.
    16-bit grey keeps every bit, and colour keeps eight a channel. Floats, signed numbers and
    32-bit numbers have no agreed white, so the range 0–1 is widened until it holds them all.
    A file of more than 250 megapixels, or an HDR (PQ) HEIC, is refused before it is decoded.

    Parameters
    ----------
    path : str or Path
        The file.
    gray : bool
        Return one channel, mixed as by ``skimage.color.rgb2gray``.
    max_side : int, optional
        Shrink a larger picture until its longer side has this many pixels. A whole colour
        picture takes 24 MB a megapixel.

    Returns
    -------
    float array of shape (h, w, 3), or (h, w) if `gray`
        Red, green and blue, from 0 to 1.

    Examples
    --------
    >>> from matplotlib.cbook import get_sample_data
    >>> path = get_sample_data("grace_hopper.jpg", asfileobj=False)
    >>> read_image(path).shape, read_image(path, gray=True, max_side=75).shape
    ((600, 512, 3), (75, 64))
    """
    if max_side is not None:
        _check_side("max_side", max_side)
    with our_size_limit():
        return decode(Path(path).expanduser(), gray, max_side, square=False)


def read_folder(path: str | Path, size: int = 64, gray: bool = True) -> Pictures:
    """Read a folder that has one subfolder of pictures for each class.

    The files are those of `list_images`, in its order. Each is read as by `read_image`, up to
    four at a time, and its central square is scaled to `size` × `size`. The result unpacks
    into two arrays, and also says which pictures belong together: see `Pictures`.

    Returns
    -------
    images : float array of shape (n, size, size), or (n, size, size, 3) unless `gray`
        From 0 to 1.
    labels : str array of shape (n,)
        The names of the class folders.

    Examples
    --------
    >>> images, labels = read_folder("~/Pictures/leaves")  # doctest: +SKIP
    >>> pictures = read_folder("~/Pictures/leaves", gray=False)  # doctest: +SKIP
    >>> in_test_set = pictures.splits == "test"  # doctest: +SKIP
    """
    _check_side("size", size)
    files, labels, groups, splits = zip(*find_pictures(path))
    images = np.empty((len(files), size, size) if gray else (len(files), size, size, 3))

    def read(batch: np.ndarray) -> None:
        for i in batch:
            images[i] = decode(files[i], gray, size, square=True)

    batches = np.array_split(range(len(files)), min(len(files), BATCHES))
    tiny = all(files[batch[0]].stat().st_size < TINY_BYTES for batch in batches)
    with our_size_limit(), ThreadPoolExecutor(1 if tiny else READERS) as pool:
        results: Any = pool.map(read, batches)
        with closing(results):  # After Ctrl-C, this cancels the batches that are still waiting.
            list(progress(results, "Reading pictures", len(batches)))
    pictures = Pictures((images, np.array(labels)))
    pictures.files, pictures.groups, pictures.splits = (
        list(files),
        np.array(groups),
        np.array(splits),
    )
    return pictures


def list_images(path: str | Path) -> tuple[list[Path], np.ndarray]:
    """Return the picture files in the class folders of `path`, sorted by name, and their labels.

    A file's label is the name of its class folder, however deep inside it the file lies. The
    class folders may be inside ``train``, ``validation`` and ``test`` folders, or inside one
    folder that only wraps them, as after unpacking an archive.

    Hidden files, system clutter and a phone's videos and sidecar files are passed over in
    silence. One warning tells of anything else that is left out, such as a camera's raw files.
    """
    entries = find_pictures(path)
    return [entry.file for entry in entries], np.array([entry.label for entry in entries])


def _check_side(name: str, pixels: int) -> None:
    # scikit-learn's check_scalar would do, but it takes a second to import.
    if not isinstance(pixels, Integral) or isinstance(pixels, bool) or pixels < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, not {pixels!r}.")
