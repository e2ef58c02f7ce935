"""`read_folder` beside a plain Pillow loop, on photographs the size of a phone's."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps
from skimage import data
from skimage.color import rgb2gray

from benchmarks.harness import Row, race
from helpers.images import read_folder


def write_photos(root: Path, count: int, size: tuple[int, int], suffix: str) -> None:
    """Write enlarged photographs with sensor noise, which makes files as big as a phone's."""
    noise = np.random.default_rng(0).integers(0, 12, (size[1], size[0], 1), dtype=np.uint8)
    for name in ["coffee", "chelsea"]:
        pixels = np.asarray(Image.fromarray(getattr(data, name)()).resize(size)).clip(max=243)
        first = root / name / f"0{suffix}"
        first.parent.mkdir()
        Image.fromarray(pixels + noise).save(first, quality=90, compress_level=1)
        for i in range(1, count // 2):
            first.with_stem(str(i)).write_bytes(first.read_bytes())


def pillow_loop(root: Path) -> np.ndarray:
    images = []
    for path in sorted(root.glob("*/*")):
        with Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            images.append(rgb2gray(np.asarray(ImageOps.fit(image, (64, 64)))))
    return np.array(images)


def same(ours: tuple[np.ndarray, np.ndarray], theirs: np.ndarray) -> bool:
    return np.abs(ours[0] - theirs).mean() < 1 / 255


def rows() -> Iterator[Row]:
    for name, count, size, suffix, goal in [
        ("10 JPEGs of 12 megapixels", 10, (4032, 3024), ".jpg", 2),
        ("100 JPEGs of 12 megapixels", 100, (4032, 3024), ".jpg", 2),
        ("2 JPEGs of 50 megapixels", 2, (8160, 6120), ".jpg", 2),
        ("4 PNGs of 3 megapixels", 4, (2048, 1536), ".png", None),
        ("1,000 JPEGs of 160 × 120", 1000, (160, 120), ".jpg", None),
        ("1,000 PNGs of 32 × 32", 1000, (32, 32), ".png", None),
    ]:
        with TemporaryDirectory() as folder:
            write_photos(Path(folder), count, size, suffix)
            ours, theirs = partial(read_folder, folder), partial(pillow_loop, Path(folder))
            yield race(f"Reading a folder: {name}", ours, "a Pillow loop", theirs, same, goal)
