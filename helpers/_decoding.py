"""From a picture file to the pixels that a viewer would show.

Pillow does the decoding, except for most TIFFs. Those can hold any kind of number in
many arrangements, and tifffile knows them all.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile
from pillow_heif import HeifColorPrimaries, HeifTransferCharacteristics, register_heif_opener
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

MAX_PIXELS = 250_000_000  # Phones reach 200 megapixels.
LUMA = np.array([0.2125, 0.7154, 0.0721])  # the weights of scikit-image's rgb2gray
STRIP_ROWS = 128  # Mixing to grey takes a float copy of this many rows at a time.
OVERSAMPLING = 3  # Shrinking fast to 3 times the size, and then well, looks like shrinking well.
TIFF_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"  # either byte order; TIFF or BigTIFF
TIFF_MODES = {
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
# Pillow writes "a" for an alpha that the colours have already been multiplied by.
TIFF_ALPHAS: dict[int, str] = {EXTRASAMPLE.UNASSALPHA: "A", EXTRASAMPLE.ASSOCALPHA: "a"}
# A HEIC's codes for the curves of BT.470 M, BT.470 B/G and linear light. Others count as sRGB.
HEIF_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
SRGB_PRIMARIES = HeifColorPrimaries.ITU_R_BT_709_5, HeifColorPrimaries.UNSPECIFIED
SRGB_XY = [0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06]  # white, red, green and blue

# An image in mode L, LA, RGB, RGBA, CMYK or F (0 to 255), its ICC profile and its EXIF orientation.
Decoded = tuple[Image.Image, bytes | None, int]

register_heif_opener()
_limit_lock = Lock()


@contextmanager
def our_size_limit() -> Iterator[None]:
    """Raise Pillow's limit to ours for a while."""
    with _limit_lock:
        Image.init()  # Threads must not race to load Pillow's formats.
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def decode(path: Path, gray: bool, side: int | None, square: bool) -> np.ndarray:
    """Return a picture's pixels. Call this under `our_size_limit`, from any thread."""
    with path.open("rb") as stream, _naming_errors(path):
        image, profile, orientation = _read_tiff(stream) or _read_with_pillow(stream, side)
        if side is not None:
            image = _shrunk(image, side, square)
        image = _upright(_as_shown(image, profile), orientation)
    pixels = np.asarray(image)
    if gray and pixels.ndim == 3:
        strips = range(0, len(pixels), STRIP_ROWS)
        pixels = np.vstack([pixels[top : top + STRIP_ROWS].astype(float) @ LUMA for top in strips])
    elif not gray and pixels.ndim == 2:
        pixels = np.dstack([pixels] * 3)
    pixels = np.divide(pixels, 255, dtype=float)
    return pixels.clip(0, 1, out=pixels)


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    """Name the file in any error that reading it raises."""
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise ValueError(f"{path} is over the limit of {MAX_PIXELS:,} pixels.") from None
    except UnidentifiedImageError:
        raise ValueError(f"Cannot read {path}: it is damaged, or in no known format.") from None
    except MemoryError:
        raise MemoryError(f"There is not enough memory to read {path}.") from None
    except Exception as error:  # Each decoder has its own errors for a damaged file.
        raise ValueError(f"Cannot read {path}: {error}") from None


def _read_tiff(stream: BinaryIO) -> Decoded | None:
    """Decode a TIFF. Return None for any other file, and for a 1-bit, Lab or YCbCr TIFF."""
    if stream.read(4) not in TIFF_SIGNATURES:
        return None
    with TiffFile(stream, offset=0) as file:
        page = file.pages.first
        if page.photometric not in TIFF_MODES or page.bitspersample == 1:
            return None
        if page.imagewidth * page.imagelength * page.imagedepth > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _tiff_image(page), page.iccprofile, page.tags.valueof("Orientation", 1)


def _tiff_image(page: TiffPage) -> Image.Image:
    mode = TIFF_MODES[PHOTOMETRIC(page.photometric)]
    # The axes are (planes, depth, h, w, samples), and the channels are the planes or the samples.
    channels = np.dstack(list(page.asarray(squeeze=False)[:, 0]))
    if page.photometric == PHOTOMETRIC.PALETTE:
        levels = _levels(np.asarray(page.colormap).T[channels[..., 0]], bits=16)
    else:
        levels = _levels(channels[..., : len(mode)], page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        levels = 255 - levels
    alpha = TIFF_ALPHAS.get(page.extrasamples[0], "") if page.extrasamples else ""
    if alpha and mode != "CMYK":
        opacity = _levels(channels[..., -len(page.extrasamples)], page.bitspersample)
        levels = np.dstack([levels, opacity])
        mode += alpha
    if mode == "L":
        return Image.fromarray(levels[..., 0])
    size = page.imagewidth, page.imagelength
    image = Image.frombytes(mode, size, levels.round().astype(np.uint8).tobytes())
    return image.convert(mode.upper())


def _read_with_pillow(stream: BinaryIO, side: int | None) -> Decoded:
    file = Image.open(stream)
    if file.width * file.height > MAX_PIXELS:  # Pillow only warns, up to twice its limit.
        raise Image.DecompressionBombError
    profile = file.info.get("icc_profile") or _heif_profile(file.info.get("nclx_profile"))
    if side is not None:  # JPEG can decode at up to 1/8 scale, and HEIC may hold a thumbnail.
        file.draft(None, (OVERSAMPLING * side, OVERSAMPLING * side))
    image, orientation = _pillow_image(file), 1
    with suppress(SyntaxError, ValueError, struct.error):  # Damaged metadata spoil no picture.
        orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    return image, profile, orientation


def _pillow_image(file: ImageFile) -> Image.Image:
    if file.format == "PNG" and "transparency" in file.info:
        # Pillow scales these pixels to 8 bits, but not the colour that stands for transparent.
        key, stored = file.info["transparency"], file.tile[0][3]
        if stored == "RGB;16B":
            file.info["transparency"] = tuple(value >> 8 for value in key)
        elif stored in ("L;2", "L;4"):
            file.info["transparency"] = key * 255 // (3 if stored == "L;2" else 15)
    file.load()
    if file.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255.
        widened = file.format == "PPM" and file.mode == "I"  # from 16 bits to 32, by Pillow
        values = np.asarray(file, dtype=np.uint16 if widened else None)
        grey = _levels(values, bits=16)
        if "transparency" in file.info:
            grey[values == file.info["transparency"]] = 255
        return Image.fromarray(grey)
    mode = "CMYK" if file.mode == "CMYK" else "L" if file.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if file.has_transparency_data else ""
    return file if file.mode == mode else file.convert(mode)


def _levels(values: np.ndarray, bits: int) -> np.ndarray:
    """Scale stored numbers so that black is 0 and white is 255."""
    if values.dtype == np.uint8 and bits == 8:
        return values
    if values.dtype.kind == "u" and bits <= 16:
        low, high = 0.0, 2**bits - 1
    else:  # Measurements have no agreed white, so widen 0–1 until it holds them all.
        values = np.nan_to_num(values.astype(float, casting="safe"), copy=False, posinf=0, neginf=0)
        low, high = min(0, values.min()), max(1, values.max())
    return ((values - low) / (high - low) * 255).astype(np.float32)


def _heif_profile(tags: dict | None) -> bytes | None:
    """Make an ICC profile from the "nclx" tags, in which a HEIC may name its colour space."""
    if tags is None:
        return None
    curve = tags["transfer_characteristics"]
    if curve == HeifTransferCharacteristics.ITU_R_BT_2100_0_PQ:
        raise ValueError("it is an HDR (PQ) picture. Export it from your photo program as a JPEG.")
    if tags["color_primaries"] not in SRGB_PRIMARIES:
        corners = "white", "red", "green", "blue"
        xy = [tags[f"color_primary_{corner}_{axis}"] for corner in corners for axis in "xy"]
    elif curve in HEIF_GAMMAS:
        xy = SRGB_XY
    else:
        return None
    level = np.linspace(0, 1, 1024, dtype=np.float32)
    # The sRGB curve, from a stored level to an amount of light.
    srgb_light = np.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    light = level ** HEIF_GAMMAS[curve] if curve in HEIF_GAMMAS else srgb_light
    return imagecodecs.cms_profile(
        "rgb", whitepoint=xy[:2], primaries=xy[2:], transferfunction=light
    )


def _shrunk(image: Image.Image, side: int, square: bool) -> Image.Image:
    w, h = image.size
    if square:
        x, y = (w - min(w, h)) / 2, (h - min(w, h)) / 2
        return image.resize((side, side), box=(x, y, w - x, h - y), reducing_gap=OVERSAMPLING)
    scale = min(1, side / max(w, h))
    return image.resize(
        (max(1, round(scale * w)), max(1, round(scale * h))), reducing_gap=OVERSAMPLING
    )


def _as_shown(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert to sRGB, and lay transparency over white."""
    alpha = image.getchannel("A") if image.mode.endswith("A") else None
    if alpha is not None:
        image = image.convert(image.mode[:-1])
    transform = _to_srgb(profile, image.mode.replace("F", "L")) if profile else None
    if transform is not None and image.mode == "F":
        curve = np.asarray(transform.apply(Image.linear_gradient("L")))[:, 0, 1]
        image = Image.fromarray(np.interp(np.asarray(image), range(256), curve).astype(np.float32))
    elif transform is not None:
        image = transform.apply(image)
    elif image.mode == "CMYK":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new(image.mode, image.size, "white"), alpha)
    return image


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:  # Viewers, too, ignore a profile that is damaged or does not fit.
        return None


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    if orientation == 1:
        return image
    image.info = {}  # Other metadata may be damaged, and Pillow would try to rewrite them.
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(image)
