import pickle
import struct
import subprocess
import sys
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from skimage import data
from skimage.color import rgb2gray
from skimage.transform import downscale_local_mean

from helpers import _decoding
from helpers.images import list_images, read_folder, read_image

CAT = data.chelsea()[40:232:4, 80:336:4]  # 48 × 64
RAMP = np.linspace(0, 65535, 48 * 64).astype(np.uint16).reshape(48, 64)
FORMATS = ["jpg", "png", "webp", "tif", "gif", "heic", "bmp"]
# How a camera stores the upright picture `a` under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def save(path, picture=CAT, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    best = {} if path.suffix == ".tif" else {"quality": 95}
    picture.save(path, **best | options)
    return path


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags.tobytes()


def png(path, width, height, bits, colour_type, rows, key=b""):
    """Write a PNG by hand, for the kinds that Pillow cannot write."""
    header = struct.pack(">2I5B", width, height, bits, colour_type, 0, 0, 0)
    chunks = [b"IHDR" + header, *[b"tRNS" + key] * bool(key)]
    chunks += [b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)), b"IEND"]
    body = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    return path


def linear_grey_profile():
    """An ICC profile which says that the numbers are proportional to light."""
    white = struct.pack(">3i", 63190, 65536, 54061)
    header = struct.pack(">I4xI", 188, 0x02100000) + b"mntrGRAYXYZ " + bytes(12) + b"acsp"
    tags = struct.pack(">I4s2I4s2I", 2, b"wtpt", 156, 20, b"kTRC", 176, 12)
    header = (header.ljust(68, b"\0") + white).ljust(128, b"\0")
    return header + tags + b"XYZ \0\0\0\0" + white + b"curv" + bytes(8)


def assert_close(got, want, error=0.02):
    assert got.shape == want.shape and got.dtype == float
    assert got.min() >= 0 and got.max() <= 1
    assert np.abs(got - want).mean() <= error


@pytest.mark.parametrize("suffix", FORMATS)
def test_formats_in_any_case_and_script(tmp_path, suffix):
    path = save(tmp_path / f"猫 żółć.{suffix.upper()}")
    assert_close(read_image(str(path)), CAT / 255)
    assert_close(read_image(path, gray=True), rgb2gray(read_image(path)), 1e-12)


def test_the_contents_decide_the_format(tmp_path):
    assert_close(read_image(save(tmp_path / "a.heic").rename(tmp_path / "a.jpg")), CAT / 255)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_orientation(tmp_path, suffix, orientation):
    save(tmp_path / "a" / f"a.{suffix}", STORED[orientation](CAT), exif=exif(orientation))
    save(tmp_path / "b" / "b.png")
    assert_close(read_image(tmp_path / "a" / f"a.{suffix}"), CAT / 255)
    assert_close(*read_folder(tmp_path, 16)[0])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_a_turned_16_bit_scan(tmp_path, compression, orientation):
    path, tag = tmp_path / "a.tif", (274, "H", 1, orientation)
    tifffile.imwrite(path, STORED[orientation](RAMP), compression=compression, extratags=[tag])
    assert_close(read_image(path, gray=True), RAMP / 65535, 1e-7)


@pytest.mark.filterwarnings("ignore:.*EXIF")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("damage", [b"Exif\0\0nonsense", b"Exif\0\0II*\0", exif(0), exif(6)[:17]])
def test_damaged_metadata_do_not_matter(tmp_path, suffix, damage):
    path = save(tmp_path / f"a.{suffix}", exif=damage, icc_profile=b"nonsense")
    assert_close(read_image(path), CAT / 255)


@pytest.mark.parametrize(
    "mode, suffix",
    [("1", "png"), ("1", "tif"), ("L", "jpg"), ("L", "heic"), ("LA", "png"), ("P", "png")]
    + [("CMYK", "jpg"), ("CMYK", "tif"), ("LAB", "tif"), ("RGBA", "webp")],
)
def test_modes(tmp_path, mode, suffix):
    picture = Image.fromarray(CAT).convert(mode)
    path = save(tmp_path / "a" / f"a.{suffix}", picture)
    want = np.asarray(picture.convert("RGB")) / 255
    assert_close(read_image(path), want)
    assert_close(read_folder(tmp_path, 48)[0][0], rgb2gray(want)[:, 8:56])


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bits(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(cv2.imencode(path.suffix, RAMP)[1])
    assert_close(read_image(path, gray=True), RAMP / 65535, 1e-7)
    assert_close(read_image(path), np.dstack([RAMP] * 3) / 65535, 1e-7)
    if suffix != "pgm":
        colour = np.dstack([RAMP, RAMP // 2, RAMP[::-1]])
        path.write_bytes(cv2.imencode(path.suffix, colour[..., ::-1])[1])
        assert_close(read_image(path), colour / 65535, 1 / 255)


def test_10_bit_heic(tmp_path):
    for mode, pixels in [("I;16", RAMP), ("RGB;16", np.dstack([RAMP] * 3))]:
        pillow_heif.from_bytes(mode, (64, 48), pixels.tobytes()).save(tmp_path / "a.heic")
        assert_close(read_image(tmp_path / "a.heic", gray=True), RAMP / 65535)


@pytest.mark.parametrize(
    "pixels, options",
    [
        (RAMP, {"byteorder": ">"}),
        (65535 - RAMP, {"photometric": "miniswhite"}),
        (np.float32(RAMP / 65535), {}),
        (np.float32(RAMP) - 1000, {}),
        (np.where(RAMP, np.float32(RAMP), np.nan), {}),
        (np.int32(RAMP) * 7, {}),
    ],
)
def test_scientific_tiffs(tmp_path, pixels, options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert_close(read_image(tmp_path / "a.tif", gray=True), RAMP / 65535, 1e-6)


@settings(max_examples=150)
@given(
    dtype=st.sampled_from(["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]),
    layout=st.sampled_from(["grey", "contig", "separate"]),
    options=st.fixed_dictionaries(
        {
            "byteorder": st.sampled_from("<>"),
            "compression": st.sampled_from([None, "zlib", "lzw", "packbits", "zstd"]),
            "tile": st.sampled_from([None, (16, 32)]),
            "bigtiff": st.booleans(),
        }
    ),
)
def test_any_arrangement_of_numbers_in_a_tiff(tmp_path_factory, dtype, layout, options):
    path, want = tmp_path_factory.mktemp("tiff") / "a.tif", CAT / 255
    want[0, :2] = [[0], [1]]
    want = want[..., 1] if layout == "grey" else want
    low, high = (0, 1) if dtype[0] == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    stored = (low + want * (high - low) * (1 - 1e-12)).astype(dtype)
    if layout != "grey":
        options |= {"photometric": "rgb", "planarconfig": layout}
    tifffile.imwrite(path, np.moveaxis(stored, 2, 0) if layout == "separate" else stored, **options)
    assert np.abs(read_image(path, gray=layout == "grey") - want).max() < 1.5 / 255


@pytest.mark.parametrize(
    "mode, compression",
    [("1", "group4"), ("P", "tiff_lzw"), ("LA", "tiff_lzw"), ("YCbCr", "jpeg")]
    + [(mode, "jpeg") for mode in ("L", "RGB", "CMYK")],
)
def test_the_tiffs_of_scanners_and_editors(tmp_path, mode, compression):
    picture = Image.fromarray(CAT).convert(mode)
    path = save(tmp_path / "a.tif", picture, compression=compression)
    assert_close(read_image(path), np.asarray(picture.convert("RGB")) / 255, 0.03)


@pytest.mark.parametrize("dtype, white", [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("extra", ["assocalpha", "unassalpha", "unspecified"])
@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
def test_a_tiffs_extra_channel(tmp_path, dtype, white, extra, photometric):
    colour, alpha = CAT[..., : 3 if photometric == "rgb" else 1] / 255, RAMP[..., None] / 65535
    stored = np.dstack([colour * alpha if extra == "assocalpha" else colour, alpha]) * white
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, stored.astype(dtype), photometric=photometric, extrasamples=[extra])
    want = colour if extra == "unspecified" else 1 + alpha * (colour - 1)
    assert_close(read_image(path), np.broadcast_to(want, CAT.shape), 0.01)


def test_a_tiff_with_a_16_bit_palette(tmp_path):
    palette = np.uint16(np.outer([1, 0.5, 0], np.arange(65536)))
    tifffile.imwrite(tmp_path / "a.tif", RAMP, photometric="palette", colormap=palette)
    assert_close(read_image(tmp_path / "a.tif"), palette.T[RAMP] / 65535, 1 / 255)


def test_a_tiff_of_12_bits_and_one_past_the_limit(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "a.tif", RAMP >> 4, bitspersample=12)
    assert_close(read_image(tmp_path / "a.tif", gray=True), (RAMP >> 4) / 4095, 1e-6)
    monkeypatch.setattr(_decoding, "MAX_PIXELS", 100)
    with pytest.raises(ValueError, match="a.tif is over the limit"):
        read_image(tmp_path / "a.tif")


def test_a_heics_colour_tags_are_obeyed(tmp_path):
    def tagged(pixels, primaries, curve):
        tags = {"color_primaries": primaries, "transfer_characteristics": curve}
        return read_image(save(tmp_path / "a.heic", np.tile(np.uint8(pixels), (64, 64, 1)), **tags))

    # sRGB's pure red, as Display P3 writes it; and half of full light, on a linear scale.
    assert np.allclose(tagged([234, 51, 35], 12, 13), [1, 0, 0], atol=0.05)
    assert np.allclose(tagged([128] * 3, 2, 8), 0.737, atol=0.01)
    for primaries in 1, 2:
        assert np.allclose(255 * tagged([234, 51, 35], primaries, 2), [234, 51, 35], atol=2)
    with pytest.raises(ValueError, match="a.heic.*HDR"):
        tagged([128] * 3, 9, 16)


@pytest.mark.parametrize("suffix", ["png", "webp", "tif", "heic"])
def test_alpha_is_laid_over_white(tmp_path, suffix):
    alpha = np.uint8(RAMP >> 8)[..., None]
    path = save(tmp_path / "a" / f"a.{suffix}", np.dstack([CAT, alpha]))
    want = 1 + alpha / 255 * (CAT / 255 - 1)
    assert_close(read_image(path), want)
    small = downscale_local_mean(rgb2gray(want)[:, 8:56], 4)
    assert_close(read_folder(tmp_path, 12)[0][0], small)


@pytest.mark.parametrize(
    "bits, colour_type, row, key",
    [
        (2, 0, [0b01_00_0000], [0, 1]),
        (4, 0, [0x70], [0, 7]),
        (8, 0, [7, 0], [0, 7]),
        (16, 0, [7, 9, 0, 0], [7, 9]),
        (8, 2, [1, 2, 3, 0, 0, 0], [0, 1, 0, 2, 0, 3]),
        (16, 2, [1, 9, 2, 9, 3, 9] + [0] * 6, [1, 9, 2, 9, 3, 9]),
        (16, 4, [7, 7, 0, 0, 0, 0, 255, 255], []),
    ],
)
def test_transparency_keys(tmp_path, bits, colour_type, row, key):
    path = png(tmp_path / "a.png", 2, 1, bits, colour_type, [bytes(row)], bytes(key))
    assert_close(read_image(path, gray=True), np.array([[1, 0]]), 1e-12)


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_a_transparent_palette_entry(tmp_path, suffix):
    picture = Image.frombytes("P", (2, 1), bytes([0, 1]))
    picture.putpalette([0, 255, 0, 255, 0, 0])
    path = save(tmp_path / f"a.{suffix}", picture, transparency=0)
    assert read_image(path).tolist() == [[[1, 1, 1], [1, 0, 0]]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_a_colour_profile_is_obeyed(tmp_path, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    path = save(tmp_path / f"a.{suffix}", CAT[..., ::-1], icc_profile=swapped)
    assert_close(read_image(path), CAT / 255)


@pytest.mark.parametrize("pixels", [RAMP, np.uint8(RAMP // 257)])
def test_a_grey_profile_is_obeyed(tmp_path, pixels):
    path = save(tmp_path / "a.png", pixels, icc_profile=linear_grey_profile())
    light = RAMP / 65535
    want = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    assert_close(read_image(path, gray=True), want, 0.005)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tif", "heic", "mpo"])
def test_the_first_of_several_frames(tmp_path, suffix):
    second = [Image.fromarray(255 - CAT)]
    path = save(tmp_path / f"a.{suffix}", save_all=True, append_images=second)
    assert_close(read_image(path), CAT / 255)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_truncated_file_is_named(tmp_path, suffix, kept):
    path = save(tmp_path / "a" / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"Cannot read .*cut.{suffix}"):
        read_folder(tmp_path)


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("height", [13_000, 90_000])
def test_our_size_limit_stands_in_for_pillows(tmp_path, monkeypatch, height):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    for name in "a.png", "a.tif":
        assert_close(read_image(save(tmp_path / name)), CAT / 255)
    with pytest.raises(ValueError, match="huge.png is over the limit of 250,000,000"):
        read_image(png(tmp_path / "huge.png", 20_000, height, 8, 0, []))
    assert Image.MAX_IMAGE_PIXELS == 100
    assert _decoding.MAX_PIXELS > 16_384 * 12_288


@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 70), st.integers(0, 255))
def test_any_shape_and_size(tmp_path_factory, h, w, side, level):
    root = tmp_path_factory.mktemp("flat")
    path = save(root / "a" / "a.png", np.full((h, w, 3), level, np.uint8))
    assert_close(read_folder(root, side)[0], np.full((1, side, side), level / 255), 1e-12)
    small = read_image(path, gray=True, max_side=side)
    assert max(small.shape) == min(side, max(h, w))
    assert np.allclose(small.shape, np.array([h, w]) * max(small.shape) / max(h, w), atol=1)


def test_a_large_photo_is_shrunk_faithfully_in_little_memory(tmp_path, monkeypatch):
    photo = np.asarray(Image.fromarray(data.coffee()).resize((2560, 1920)))
    path = save(tmp_path / "a" / "a.jpg", np.rot90(photo), exif=exif(6))
    grey = rgb2gray(photo)
    assert_close(read_image(path, True, max_side=128), downscale_local_mean(grey, 20), 0.006)
    shrunk = Mock(wraps=_decoding._shrunk)  # tracemalloc cannot see Pillow's own memory.
    monkeypatch.setattr(_decoding, "_shrunk", shrunk)
    tracemalloc.start()
    small = read_folder(tmp_path)[0][0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_close(small, downscale_local_mean(grey[:, 320:-320], 30), 0.006)
    assert peak < photo.nbytes / 10
    assert shrunk.call_args.args[0].size == (1920 // 8, 2560 // 8)


@pytest.mark.filterwarnings("error")
def test_a_messy_folder(tmp_path):
    root = tmp_path / ".hidden parent"
    wanted = ["$5/b.PNG", "cafe\u0301/2024/may/a.jpg", "cafe\u0301/z.HEIC", "猫.db/a.gif"]
    for level, name in reversed(list(enumerate(wanted))):
        save(root / name, np.full((20, 30, 3), 60 * level, np.uint8))
    for name in [".ipynb_checkpoints/a.png", "$5/.ipynb_checkpoints/a.png", "$5/@eaDir/a.jpg"]:
        save(root / name)
    clutter = "._b.PNG .DS_Store Thumbs.db desktop.ini b.AAE b.MOV b.mp4 b.PNG.json b.xmp"
    for name in [*(f"$5/{name}" for name in clutter.split()), "__MACOSX/$5/._b.PNG", "Thumbs.db"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"\0\5\x16\7")
    pictures, labels = read_folder(root, size=8)
    assert labels.tolist() == ["$5", "café", "café", "猫.db"]
    assert np.allclose(255 * pictures.mean(axis=(1, 2)), [0, 60, 120, 180], atol=2)
    assert list_images(root)[0] == [root / name for name in wanted]


def test_a_folder_in_colour(tmp_path):
    save(tmp_path / "a" / "a.png"), save(tmp_path / "b" / "b.png", RAMP)
    colour = read_folder(tmp_path, 48, gray=False)[0]
    assert_close(colour, np.array([CAT / 255, np.dstack([RAMP] * 3) / 65535])[:, :, 8:56], 1e-6)
    assert_close(rgb2gray(colour), read_folder(tmp_path, 48)[0], 1e-12)


def folder_of(root, names):
    for name in names.split():
        save(root / f"{name}.png", np.zeros((2, 2), np.uint8))
    return read_folder(root, 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrapper", ["", "archive", "archive/pets"])
@pytest.mark.parametrize(
    "names, labels, splits",
    [
        ("cat/1 dog/1", "cat dog", "- -"),
        ("cat/1", "cat", "-"),
        ("bus/a/1 train/a/1", "bus train", "- -"),
        ("test_tube/1 toy_train/1", "test_tube toy_train", "- -"),
        ("test/cat/1 train/cat/1 train/dog/1", "cat cat dog", "test train train"),
        ("Training_Set/cat/1 val2017/dog/a/1", "cat dog", "train validation"),
        ("seg_test/seg_test/cat/1 seg_train/seg_train/dog/1", "cat dog", "test train"),
        ("test/bus/1 test/train/1 train/train/1", "bus train train", "test test train"),
        ("cat/test/1 cat/train/1 dog/test/1 dog/train/1", "cat cat dog dog", "test train " * 2),
    ],
)
def test_layouts(tmp_path, wrapper, names, labels, splits):
    folder_of(tmp_path / wrapper, names)
    pictures = read_folder(tmp_path, 2)
    assert pictures[1].tolist() == list_images(tmp_path)[1].tolist() == labels.split()
    assert [split or "-" for split in pictures.splits] == splits.split()
    assert pictures.files == [tmp_path / wrapper / f"{name}.png" for name in names.split()]
    assert len(set(pictures.groups)) == len(pictures.files)


def test_subfolders_of_a_class_are_groups(tmp_path):
    names = "test/cat/1 test/cat/tom/1 train/cat/1 train/cat/tom/may/2 train/dog/tom/1"
    pictures = pickle.loads(pickle.dumps(folder_of(tmp_path, names)))
    groups = "test/cat/1.png cat/tom train/cat/1.png cat/tom dog/tom"
    assert pictures.groups.tolist() == groups.split()
    assert isinstance(pictures, tuple) and len(pictures) == 2


def test_pictures_without_a_class_are_reported(tmp_path):
    with pytest.raises(ValueError, match="test and train are not classes"):
        folder_of(tmp_path, "test/1 train/1")
    with pytest.warns(UserWarning, match="3 file"):
        assert folder_of(tmp_path, "predict/1 train/cat/1")[1].tolist() == ["cat"]
    with pytest.warns(UserWarning, match="cover.png"):
        pictures = folder_of(tmp_path / "other", "pets/cover pets/cat/1 pets/dog/1")
    assert pictures[1].tolist() == ["cat", "dog"]


@pytest.mark.filterwarnings("error")
@pytest.mark.skipif(sys.platform == "win32", reason="Links need an administrator.")
def test_linked_folders_are_followed(tmp_path):
    folder_of(tmp_path / "store", "cat/1 dog/1")
    (tmp_path / "links" / "pets").mkdir(parents=True)
    for name in "cat", "dog":
        (tmp_path / "links" / "pets" / name).symlink_to(tmp_path / "store" / name)
    assert list_images(tmp_path / "links")[1].tolist() == ["cat", "dog"]


def test_many_pictures_keep_their_order_and_a_damaged_one_is_named(tmp_path):
    for i in range(40):  # Large and small files alternate, so readers finish out of turn.
        side = 10 if i % 2 else 400
        save(tmp_path / "a" / f"{i:02}.png", np.full((side, side), i, np.uint8))
    assert_close(read_folder(tmp_path, 2)[0][:, 0, 0], np.arange(40) / 255, 1e-12)
    (tmp_path / "a" / "17.png").write_bytes(b"not a picture")
    with pytest.raises(ValueError, match="17.png"):
        read_folder(tmp_path)


def test_an_interruption_abandons_the_waiting_files(tmp_path, monkeypatch):
    for i in range(200):
        save(tmp_path / "a" / f"{i}.png", np.zeros((2, 2), np.uint8))
    begun, usual, leaving = [], Image.MAX_IMAGE_PIXELS, threading.Event()

    def interrupted(*_):
        raise KeyboardInterrupt

    class Pool(ThreadPoolExecutor):
        def shutdown(self, *arguments, **options):
            leaving.set()
            super().shutdown(*arguments, **options)

    def slowly(file, *_, **__):
        begun.append(file)
        assert file.name in ("0.png", "1.png") or leaving.wait(10)  # the first batch

    monkeypatch.setattr("helpers.images.ThreadPoolExecutor", Pool)
    monkeypatch.setattr("helpers.images.decode", slowly)
    monkeypatch.setattr("helpers.images.progress", lambda items, *_: map(interrupted, items))
    with pytest.raises(KeyboardInterrupt):
        read_folder(tmp_path)
    assert len(begun) < 200 and usual == Image.MAX_IMAGE_PIXELS


def test_other_files_left_out_are_reported(tmp_path):
    save(tmp_path / "a" / "a.png"), save(tmp_path / "loose.png")
    (tmp_path / "a" / "raw.CR2").touch()
    with pytest.warns(UserWarning, match="2 file.*a.raw.CR2, loose.png$"):
        assert len(read_folder(tmp_path)[0]) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Links need an administrator.")
def test_a_link_cannot_lead_in_a_circle(tmp_path):
    save(tmp_path / "a" / "a.png")
    (tmp_path / "a" / "again").symlink_to(tmp_path)
    with pytest.warns(UserWarning, match="again"):
        assert len(read_folder(tmp_path)[0]) == 1


def test_mistakes_are_named(tmp_path):
    path = save(tmp_path / "cats" / "a.png")
    (tmp_path / "dogs").mkdir()
    for call, error, message in [
        (lambda: read_folder(tmp_path / "nowhere"), FileNotFoundError, "no folder .*nowhere"),
        (lambda: read_folder(path), FileNotFoundError, "no folder .*a.png"),
        (lambda: read_folder(path.parent), ValueError, "cats has no subfolders"),
        (lambda: read_folder(tmp_path), ValueError, "dogs has no pictures"),
        (lambda: read_folder(64, tmp_path), ValueError, "size must be a whole number"),
        (lambda: read_folder(tmp_path, (64, 64)), ValueError, "size must be a whole number"),
        (lambda: read_image(path, max_side=0), ValueError, "max_side must be"),
        (lambda: read_image(tmp_path / "b.png"), FileNotFoundError, "b.png"),
        (lambda: read_image(path.parent), OSError, "cats"),
        (lambda: read_image(CAT), TypeError, "PathLike"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_importing_needs_no_scientific_stack():
    code = "import sys, helpers.images; assert not {'scipy', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
