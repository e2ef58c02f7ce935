"""From a picture file to the pixels that a viewer would show. Pillow does the decoding."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile
from pillow_heif import register_heif_opener

MAX_PIXELS = 250_000_000  # Phones reach 200 megapixels.
LUMA = np.array([0.2125, 0.7154, 0.0721])  # the weights of scikit-image's rgb2gray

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
    with _opened(path) as file:
        if side is not None:  # JPEG can decode at up to 1/8 scale, and HEIC may hold a thumbnail.
            file.draft(None, (3 * side, 3 * side))
        image = _decoded(file)
        if side is not None:
            image = _shrunk(image, side, square)
        image = _upright(_as_shown(image, file.info.get("icc_profile")), file)
    pixels = np.asarray(image)
    if gray and pixels.ndim == 3:
        pixels = np.einsum("hwc,c->hw", pixels, LUMA)  # Unlike @, this makes no float copy.
    elif not gray and pixels.ndim == 2:
        pixels = np.dstack([pixels] * 3)
    pixels = np.divide(pixels, 255, dtype=float)
    return pixels.clip(0, 1, out=pixels)


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile]:
    """Open a picture, and name the file in any error that reading it raises."""
    with path.open("rb") as stream:
        try:
            with Image.open(stream) as file:
                if file.width * file.height > MAX_PIXELS:  # Pillow only warns, up to twice this.
                    raise Image.DecompressionBombError
                yield file
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise ValueError(f"{path} is over the limit of {MAX_PIXELS:,} pixels.") from None
        except UnidentifiedImageError:
            raise ValueError(f"Cannot read {path}: it is damaged, or in no known format.") from None
        except MemoryError:
            raise MemoryError(f"There is not enough memory to read {path}.") from None
        except Exception as error:  # Each decoder has its own errors for a damaged file.
            raise ValueError(f"Cannot read {path}: {error}") from None


def _decoded(file: ImageFile) -> Image.Image:
    """Reduce Pillow's many modes to L, LA, RGB, RGBA, CMYK and F (floats from 0 to 255)."""
    if file.format == "PNG" and "transparency" in file.info:
        # Pillow scales these pixels to 8 bits, but not the colour that stands for transparent.
        key, stored = file.info["transparency"], file.tile[0][3]
        if stored == "RGB;16B":
            file.info["transparency"] = tuple(value >> 8 for value in key)
        elif stored in ("L;2", "L;4"):
            file.info["transparency"] = key * (85 if stored == "L;2" else 17)
    file.load()
    if file.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255.
        values, tags = np.asarray(file), getattr(file, "tag_v2", {})
        if file.mode.startswith("I;16") or file.format == "PPM" and file.mode == "I":
            low, high = 0.0, 2 ** tags.get(ExifTags.Base.BitsPerSample, [16])[0] - 1
        else:  # Measurements have no agreed white, so widen 0–1 until it holds them all.
            values = np.nan_to_num(values, posinf=0, neginf=0)
            low, high = min(0, float(values.min())), max(1, float(values.max()))
        grey = (values.astype(np.float32) - low) / (high - low) * 255
        if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # Scanners may call 0 white.
            grey = 255 - grey
        if "transparency" in file.info:
            grey[values == file.info["transparency"]] = 255
        return Image.fromarray(grey)
    mode = "CMYK" if file.mode == "CMYK" else "L" if file.mode in ("1", "L", "LA") else "RGB"
    mode += "A" * file.has_transparency_data
    return file if file.mode == mode else file.convert(mode)


def _shrunk(image: Image.Image, side: int, square: bool) -> Image.Image:
    w, h = image.size
    if square:
        x, y = (w - min(w, h)) / 2, (h - min(w, h)) / 2
        return image.resize((side, side), box=(x, y, w - x, h - y), reducing_gap=3)
    scale = min(1, side / max(w, h))
    return image.resize((max(1, round(scale * w)), max(1, round(scale * h))), reducing_gap=3)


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


def _upright(image: Image.Image, file: Image.Image) -> Image.Image:
    """Turn `image` as the loaded `file` asks, whatever state its other metadata are in."""
    orientation = 1
    with suppress(SyntaxError, ValueError, struct.error):
        orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    image.info = {}
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(image)
