"""The formats that `fsr upscale` reads, with files that other libraries wrote."""

import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import tifffile
from PIL import Image, ImageOps, ImageSequence

import fsr_jax
from fsr_jax.cli.main import main
from fsr_jax.errors import InputError
from fsr_jax.inference import passes
from fsr_jax.io.reading import open_frames, open_image
from fsr_jax.io.writing import Frame, encode
from tests.commands import error_line, save_noise
from tests.models import noise

pytestmark = pytest.mark.usefixtures("in_empty_folder")

QUICK = ["upscale", "--method", "bicubic"]
STORED = Path(__file__).parent.parent / "stored"
COLOURS = (255, 0, 0, 255), (0, 0, 0, 0), (0, 0, 255, 255)


def pixels_of(name):
    return open_image(Path(name)).pixels().squeeze()


def save_animation(name, **options):
    first, *later = (Image.new("RGBA", (8, 6), colour) for colour in COLOURS)
    for frame in (first, *later):
        frame.paste((0, 0, 0, 0), (0, 0, 2, 2))
    first.save(name, save_all=True, append_images=later, **options)


@pytest.mark.parametrize(
    ("name", "channels"),
    [("a.bmp", 3), ("a.tga", 3), ("a.tga", 4), ("a.dds", 4), ("a.ppm", 3), ("a.pgm", 0)],
)
def test_older_formats_are_read_and_become_png(name, channels):
    pixels = save_noise(Path(name), (6, 8, channels) if channels else (6, 8))
    assert main([*QUICK, name]) == 0
    np.testing.assert_array_equal(Image.open("a_x4.png"), fsr_jax.upscale(pixels, 4, "bicubic"))


@pytest.mark.parametrize(("magic", "shape"), [(b"P5", (6, 8)), (b"P6", (6, 8, 3))])
def test_a_16_bit_ppm_keeps_every_bit(magic, shape):
    pixels = np.uint16(65535 * noise(*shape))
    Path("a.ppm").write_bytes(magic + b"\n8 6\n65535\n" + pixels.astype(">u2").tobytes())
    np.testing.assert_array_equal(pixels_of("a.ppm"), pixels)


def test_a_heic_is_turned_upright_once_and_keeps_its_exif_and_its_depth():
    rows, columns = np.indices((32, 48))
    drawn = np.dstack([5 * columns, 7 * rows, 0 * rows + 90])
    assert main([*QUICK, str(STORED / "turned.heic"), "-o", "a.jpg"]) == 0
    result = Image.open("a.jpg")
    assert (result.getexif()[271], result.getexif().get(274, 1)) == ("Pinhole", 1)
    assert np.abs(np.asarray(result.reduce(4)) - np.rot90(drawn, -1)).mean() < 3
    deep = pixels_of(STORED / "deep.heic")
    assert deep.dtype == np.uint16 and np.abs(deep / 257 - drawn).mean() < 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_every_orientation_is_applied_as_pillow_does(name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    for each in (name, "reference.png"):
        save_noise(Path(each), exif=exif)
    np.testing.assert_array_equal(
        pixels_of(name), ImageOps.exif_transpose(Image.open("reference.png"))
    )


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "lzw"},
        {"compression": "zstd"},
        {"tile": (16, 16)},
        {"bigtiff": True},
        {"byteorder": ">"},
    ],
)
def test_a_tiff_of_doubles_is_read_however_it_is_stored(options):
    tifffile.imwrite("a.tif", pixels := np.float64(noise(6, 8, 3)), photometric="rgb", **options)
    np.testing.assert_array_equal(pixels_of("a.tif"), pixels)


@pytest.mark.parametrize(("mode", "options"), [("P", {}), ("1", {"compression": "group4"})])
def test_a_palette_or_fax_tiff_is_read_as_it_looks(mode, options):
    image = Image.fromarray(np.uint8(255 * noise(6, 8, 3))).convert(mode)
    image.save("a.tif", **options)
    np.testing.assert_array_equal(pixels_of("a.tif"), image.convert("RGB" if mode == "P" else "L"))


def test_a_tiff_with_one_huge_strip_and_a_huge_tag_is_read():
    pixels, layers = np.zeros((6000, 4000, 3), np.uint8), (37724, 7, 3 * 10**7, bytes(3 * 10**7))
    pixels[-1, -1] = 9
    tifffile.imwrite("a.tif", pixels, rowsperstrip=6000, compression="zlib", extratags=[layers])
    assert pixels_of("a.tif")[-1, -2:, 0].tolist() == [0, 9]


def test_each_page_of_a_tiff_is_upscaled_and_a_thumbnail_is_not_a_page(capsys):
    pages = np.uint8(255 * noise(6, 8, 3)), np.uint16(9999 * noise(9, 5))
    with tifffile.TiffWriter("a.tif") as writer:
        writer.write(pages[0], description="Two pages", metadata=None)
        writer.write(pages[0][::2, ::2], subfiletype=1, metadata=None)
        writer.write(pages[1], metadata=None)
    assert main([*QUICK, "a.tif"]) == 0
    result = tifffile.TiffFile("a_x4.tif").pages
    assert result[0].description == "Two pages"
    for ours, page in zip(result, pages, strict=True):
        np.testing.assert_array_equal(ours.asarray(), fsr_jax.upscale(page, 4, "bicubic"))
    assert "cannot hold several pages" in error_line(capsys, main, *QUICK, "a.tif", "--format=png")


@pytest.mark.parametrize(
    ("name", "output"),
    [("a.gif", "a_x4.gif"), ("a.png", "a_x4.png"), ("a.webp", "a_x4.webp"), ("a.gif", "b.png")],
)
def test_an_animation_keeps_its_frames_and_their_timing(capsys, name, output):
    options = {"a.gif": {"disposal": 2}, "a.webp": {"lossless": True}}.get(name, {})
    save_animation(name, duration=[40, 250, 90], loop=3, **options)
    assert main([*QUICK, name, *(["-o", output] if output == "b.png" else [])]) == 0
    result = Image.open(output)
    # A GIF counts repeats, and the others count plays.
    assert result.info["loop"] == (4 if output == "b.png" else 3)
    frames = [
        (np.asarray(x.convert("RGBA")), x.info["duration"]) for x in ImageSequence.Iterator(result)
    ]
    assert [delay for _, delay in frames] == [40, 250, 90]
    for (frame, _), colour in zip(frames, COLOURS, strict=True):
        assert frame.shape == (24, 32, 4) and frame[-1, -1, 3] == colour[3]
        np.testing.assert_allclose(frame[-1, -1] * bool(colour[3]), colour, atol=8)
    assert "cannot hold an animation" in error_line(capsys, main, *QUICK, name, "-o", "b.jpg")


def test_one_judgement_serves_all_frames_of_an_animation(monkeypatch):
    save_animation("a.png", duration=50)
    judged, build = [], passes.build_pass
    monkeypatch.setattr(passes, "noise_level", lambda pixels: judged.append(pixels.mean()) or 0)
    monkeypatch.setattr(
        passes, "build_pass", lambda *_: build(passes.Request("bicubic"), 4, passes.CLEAN, {})
    )
    assert main(["upscale", "a.png", "--noise", "auto"]) == 0
    assert len(judged) == 3 and len(set(judged)) == 1


def test_frames_count_towards_the_limit_before_any_is_decoded(capsys):
    tifffile.imwrite("a.tif", shape=(40, 1400, 1400), dtype=np.uint8)
    assert "1,254 megapixels, is past the limit" in error_line(capsys, main, *QUICK, "a.tif")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "TGA", "DDS", "PPM"])
def test_a_damaged_file_is_read_or_refused_in_one_line_and_a_cut_one_is_refused(kind):
    file, rng = io.BytesIO(), np.random.default_rng(0)
    Image.fromarray(skimage.data.astronaut()[:40, :40]).save(file, kind)
    content, path = file.getvalue(), Path(f"a.{kind}")

    def read(damaged):
        return [
            x.pixels().shape[:2] == x.size for x in open_frames(path, damaged) if x.megapixels < 9
        ]

    with pytest.raises(InputError, match="damaged or cut short"):
        read(content[: len(content) * 2 // 3])
    for place in rng.integers(200, size=100):
        try:
            assert all(read(content[:place] + rng.bytes(1) + content[place + 1 :]))
        except InputError as error:
            assert str(error).startswith(f"cannot read {path}: ") and "\n" not in str(error)


def test_a_tiff_that_has_lost_its_later_pages_is_damaged(capsys):
    tifffile.imwrite("a.tif", np.uint8(255 * noise(5, 6, 8)), photometric="minisblack")
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-400])
    assert "damaged" in error_line(capsys, main, *QUICK, "a.tif")


def test_16_bit_rgba_becomes_a_jpeg_in_little_memory():
    pixels = np.zeros((2000, 2000, 4), np.uint16)
    tracemalloc.start()
    encode(Path("a.jpg"), [Frame.plain(pixels)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 2000**2
