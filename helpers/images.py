"""Reading your own pictures, as a viewer would show them."""

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from helpers._checks import whole
from helpers._decoding import decode, our_size_limit
from helpers.progress import progress

READERS = min(os.cpu_count() or 1, 4)  # Each holds one picture in memory.
PICTURES = ".jpg .jpeg .jfif .png .webp .tif .tiff .gif .heic .heif .hif .avif .bmp .pgm .ppm"
SIDECARS = ".db .ini .aae .xmp .json .thm .identifier .mov .mp4 .m4v .3gp .mp"
CLUTTER = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
CLUTTER |= {"lost+found", "Icon\r"}


def read_image(path: str | Path, gray: bool = False, *, max_side: int | None = None) -> np.ndarray:
    """Return the picture in a JPEG, PNG, WebP, TIFF, GIF or HEIC file.

    The picture is turned upright, its colour profile is converted to sRGB, and transparency
    is laid over white. An animation or a file of several pages gives its first picture.
    16-bit grey keeps every bit, and 16-bit colour the top eight. A file of more than 250
    megapixels is refused before it is decoded.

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
        whole("max_side", max_side)
    with our_size_limit():
        return decode(Path(path).expanduser(), gray, max_side, square=False)


def read_folder(path: str | Path, size: int = 64) -> tuple[np.ndarray, np.ndarray]:
    """Read a folder that has one subfolder of pictures for each class.

    The files are those of `list_images`, in its order. Each is read as by `read_image`, up to
    four at a time, and its central square is scaled to `size` × `size`.

    Returns
    -------
    images : float array of shape (n, size, size)
        Grey, from 0 to 1.
    labels : str array of shape (n,)
        The names of the subfolders.

    Examples
    --------
    >>> images, labels = read_folder("~/Pictures/leaves")  # doctest: +SKIP
    """
    whole("size", size)
    files, labels = list_images(path)
    images = np.empty((len(files), size, size))
    with our_size_limit(), ThreadPoolExecutor(READERS) as pool:
        pictures: Any = pool.map(lambda file: decode(file, True, size, square=True), files)
        with closing(pictures):  # After Ctrl-C, this cancels the files that are still waiting.
            for i, picture in enumerate(progress(pictures, "Reading pictures", len(files))):
                images[i] = picture
    return images, labels


def list_images(path: str | Path) -> tuple[list[Path], np.ndarray]:
    """Return the picture files in the subfolders of `path`, sorted by name, and their labels.

    A file's label is the name of its subfolder, however deep inside it the file lies. Hidden
    files, system clutter and a phone's videos and sidecar files are passed over in silence.
    One warning tells of anything else that is left out, such as a camera's raw files.
    """
    root = Path(path).expanduser()
    if not root.is_dir():
        raise FileNotFoundError(f"There is no folder {root.absolute()}.")
    folders = [entry for entry in _entries(root) if entry.is_dir()]
    if not folders:
        raise ValueError(f"{root} has no subfolders. Put each class in a subfolder of its own.")
    files, labels = [], []
    left_out = [entry for entry in _entries(root) if entry not in folders]
    for folder in folders:
        found = list(_walk(folder))
        pictures = [file for file in found if file.suffix.lower() in PICTURES.split()]
        if not pictures:
            raise ValueError(f"The class folder {folder} has no pictures ({PICTURES}).")
        files += pictures
        labels += [normalize("NFC", folder.name)] * len(pictures)
        left_out += sorted(set(found) - set(pictures))
    if left_out:
        names = ", ".join(os.path.relpath(file, root) for file in left_out[:5])
        warnings.warn(
            f"Left out {len(left_out)} file(s), not pictures or not in a class folder: {names}"
            + ", …" * (len(left_out) > 5),
            stacklevel=1,
        )
    return files, np.array(labels)


def _entries(folder: Path) -> list[Path]:
    """List a folder without its clutter, in the same order on every system."""
    return [
        entry
        for entry in sorted(folder.iterdir(), key=lambda entry: normalize("NFC", entry.name))
        if not (entry.name.startswith(".") or entry.name in CLUTTER)
        and (entry.suffix.lower() not in SIDECARS.split() or entry.is_dir())
    ]


def _walk(folder: Path) -> Iterator[Path]:
    for entry in _entries(folder):  # A link to a folder could lead in a circle.
        yield from _walk(entry) if entry.is_dir() and not entry.is_symlink() else [entry]
