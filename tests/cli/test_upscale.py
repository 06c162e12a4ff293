"""What `fsr upscale` does with files and names. Most tests use bicubic, which compiles at once."""

import errno
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fsr_jax
from fsr_jax.cli import modes
from fsr_jax.cli.main import main
from fsr_jax.io.reading import open_image
from fsr_jax.io.weights import shipped_weights, weights_hash
from tests.commands import error_line, files, save_noise

QUICK = ["upscale", "--method", "bicubic"]

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_the_default_command_gives_the_librarys_result_beside_the_input():
    pixels = save_noise(Path("фото [1].PNG"), (32, 32, 3))
    assert main(["upscale", "фото [1].PNG"]) == 0
    np.testing.assert_array_equal(Image.open("фото [1]_x4.PNG"), fsr_jax.upscale(pixels))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.png"], "cannot read missing.png: No such file"),
        (["empty.png"], "empty.png: the file is empty"),
        (["text.png"], "text.png: it is not an image of a known format"),
        (["cut.png"], "cut.png: it is damaged"),
        (["cut.jpg"], "cut.jpg: it is damaged"),
        (["paper.png"], "paper.png: it is of the format 'Adobe Portable Document"),
        (["new.jxl"], "it is a JPEG XL, which fsr cannot read"),
        (["shot.nef"], "a camera's raw file"),
        (["a.png", "--format", "jpg", "-o", "b.png"], "disagree"),
        (["a.png", "-"], "- stands for one image"),
        (["large.png", "--scale", "2", "--tile", "2000"], "past the limit of 640x640"),
        (["a.png", "--blur", "large.png"], "limit of 101 pixels"),
        (["nothing"], "no images in nothing"),
        (["a.png", "--method", "best"], "unknown method 'best'; choose from fsr, cnn, fractal"),
        (["a.png", "--scale", "0"], "from 1 to 16, not 0"),
        (["a.png", "--scale", "nan"], "from 1 to 16"),
        (["a.png", "--scale", "2", "--width", "20"], "give --scale, or --width"),
        (["a.png", "--width", "4"], "that size is 0.5 times 8x6"),
        (["a.png", "--method", "quadtree", "--weights", "a.png"], "takes no weights"),
        (["a.png", "--scale", "2", "--weights", shipped_weights(4)], "weights for x4, not x2"),
        (["a.png", "--weights", "a.png", "--source", "clean"], "not both"),
        (["a.png", "--weights", "missing"], "cannot read weights missing"),
        (["a.png", "--weights", "a.png"], "damaged or not weights"),
        (["a.png", "-o", "a.bmp"], "must end in .png"),
        (["a.png", "-o", "text.png/b.png"], "cannot write text.png/b.png: Not a directory"),
        (["a.png", "-o", "text.png"], "text.png exists; --force overwrites it"),
        (["a.png", "-o", "a.png", "--force"], "never overwritten"),
        (["a.png", "-o", "link.png", "--force"], "never overwritten"),
        (["a.png", "cut.png", "-o", "b.png"], "names one file"),
        (["large.png", "--scale", "16"], "past the limit of 1000 megapixels"),
        (["large.png", "--method", "bicubic", "--scale", "6", "-o", "a.webp"], "WebP's limit"),
        (["large.png", "--method", "quadtree"], "3000x2000 is past this method's limit"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(capsys, arguments, message):
    save_noise(Path("a.png"))
    Path("link.png").symlink_to("a.png")
    Image.new("1", (3000, 2000)).save("large.png")
    Path("empty.png").touch()
    Path("text.png").write_text("not an image")
    Path("new.jxl").write_bytes(b"\xff\x0a" + bytes(40))
    Path("paper.png").write_text("%PDF-1.4\n")
    save_noise(Path("shot.nef"), format="TIFF")
    Path("nothing").mkdir()
    for cut in (Path("cut.png"), Path("cut.jpg")):
        save_noise(cut, (64, 64, 3))
        cut.write_bytes(cut.read_bytes()[:2000])
    before = files()
    assert message in error_line(capsys, main, "upscale", *arguments)
    assert files() == before


def test_force_overwrites_another_file():
    save_noise(Path("a.png"))
    Path("b.png").write_text("old")
    assert main([*QUICK, "a.png", "-o", "b.png", "--force"]) == 0
    assert Image.open("b.png").size == (32, 24)


def test_a_bad_file_does_not_stop_a_folder_and_its_layout_is_kept(capsys):
    for name in ("in/a.jpg", "in/sub/z.gif", "in/.hidden.png"):
        save_noise(Path(name))
    Path("in/b.png").touch()
    assert "b.png" in error_line(capsys, main, *QUICK, "in", "-o", "out")
    assert {name for name in files() if name.startswith("out")} == {
        "out/a_x4.jpg",
        "out/sub/z_x4.png",
    }


@pytest.mark.parametrize("output", [[], ["-o", "in/large"]])
def test_a_rerun_skips_what_is_done_and_does_not_upscale_results(capsys, output):
    save_noise(Path("in/a.png"))
    assert main([*QUICK, "in", *output]) == 0
    before = files()
    assert main([*QUICK, "in", *output]) == 0
    assert files() == before
    assert "skipped" in capsys.readouterr().out


def test_a_rerun_from_a_shell_pattern_skips_too():
    save_noise(Path("a.png"))
    assert main([*QUICK, "a.png"]) == 0
    before = files()
    assert main([*QUICK, "a.png", "a_x4.png"]) == 0
    assert files() == before


def edit_the_input():
    save_noise(Path("a.png"), (6, 8))
    os.utime("a.png", (0, 0))  # As when an older copy is restored.


def edit_the_result():
    Image.open("a_x4.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save("a_x4.png")


def flip_a_bit_of_the_result():
    content = bytearray(Path("a_x4.png").read_bytes())
    content[200] ^= 1
    Path("a_x4.png").write_bytes(content)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (edit_the_input, []),
        (edit_the_result, []),
        (flip_a_bit_of_the_result, []),
        (list, ["--method", "nearest", "--compare"]),
        (list, ["--wrap"]),
    ],
)
def test_a_result_is_skipped_only_if_the_same_input_and_options_made_it(capsys, change, options):
    save_noise(Path("a.png"))
    assert main([*QUICK, "a.png"]) == 0
    change()
    before = files()
    assert "a_x4.png exists; --force" in error_line(capsys, main, *QUICK, "a.png", *options)
    assert files() == before


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif", "gif"])
def test_each_format_records_what_made_it_and_still_opens(capsys, suffix):
    save_noise(Path("in/a.bmp"))
    for _ in range(2):
        assert main([*QUICK, "in", "--format", suffix]) == 0
    assert "skipped" in capsys.readouterr().out
    assert sorted(files()) == ["in/a.bmp", f"in/a_x4.{suffix}"]
    with Image.open(f"in/a_x4.{suffix}") as result:
        result.verify()
    assert np.shape(Image.open(f"in/a_x4.{suffix}"))[:2] == (24, 32)
    assert open_image(Path(f"in/a_x4.{suffix}")).pixels().shape[:2] == (24, 32)


@pytest.mark.parametrize(
    ("inputs", "is_ours"),
    [(["a.png", "a_x4.png"], False), (["."], False), (["a.png", "a_x4.png"], True)],
)
def test_an_input_with_a_results_name_and_size_is_not_overwritten(capsys, inputs, is_ours):
    save_noise(Path("a.png"))
    assert main([*QUICK, "a.png"]) == 0
    if not is_ours:
        save_noise(Path("a_x4.png"), (24, 32, 3))
    before = Path("a_x4.png").read_bytes()
    assert "never overwritten" in error_line(capsys, main, *QUICK, *inputs, "--force", "--wrap")
    assert Path("a_x4.png").read_bytes() == before


def test_no_name_or_exception_stops_a_batch_and_nothing_is_passed_over_in_silence(
    capsys, monkeypatch
):
    for name in (
        "in/" + "l" * 250 + ".png",
        os.fsdecode(b"in/\xe9.png"),
        "in/odd.png",
        "far/b.tga",
    ):
        save_noise(Path(name), (5, 5) if "odd" in name else (6, 8))
    Path("in/film.mp4").touch()
    Path("in/linked").symlink_to("../far")
    Path("in/loop").symlink_to(".")
    os.mkfifo("in/pipe.png")
    upscale = modes.upscale_image

    def fail_on_one(request, pixels, *rest, **options):
        assert len(pixels) != 5, "unforeseen"
        return upscale(request, pixels, *rest, **options)

    monkeypatch.setattr(modes, "upscale_image", fail_on_one)
    assert main([*QUICK, "in", "-o", "out"]) == 1
    printed, errors = capsys.readouterr()
    long, odd, pipe = errors.splitlines()
    assert "name too long" in long and "odd.png: AssertionError" in odd and "not a file" in pipe
    assert "Passed over 2 in in, hidden or not images: film.mp4, loop" in printed
    written = {path.as_posix() for path in Path("out").rglob("*.png")}
    assert written == {"out/linked/b_x4.png", os.fsdecode(b"out/\xe9_x4.png")}


@pytest.mark.parametrize(("options", "kind"), [([], "JPEG"), (["--format", "png"], "PNG")])
def test_a_dash_is_standard_input_and_output(capsysbinary, monkeypatch, options, kind):
    save_noise(Path("a.jpg"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.jpg").read_bytes())))
    for arguments in (["-"], ["a.jpg", "-o", "-"]):
        assert main([*QUICK, *arguments, *options]) == 0
        printed, said = capsysbinary.readouterr()
        result = Image.open(io.BytesIO(printed))
        assert (result.format, result.size, b"(32x24)" in said) == (kind, (32, 24), True)
    assert list(files()) == ["a.jpg"] and not Path("-").exists()


def test_a_private_file_stays_private():
    save_noise(Path("a.png"))
    Path("b.png").touch(0o600)
    assert main([*QUICK, "a.png", "-o", "b.png", "--force"]) == 0
    assert Path("b.png").stat().st_mode & 0o777 == 0o600


def test_being_terminated_during_a_write_leaves_no_part_of_a_file(monkeypatch):
    save_noise(Path("a.png"))
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        main([*QUICK, "a.png"])
    assert sorted(files()) == ["a.png", "a_x4.png"]
    assert np.array(Image.open("a_x4.png")).shape == (24, 32, 3)


def test_a_damaged_entry_of_the_compilation_cache_is_mended():
    save_noise(Path("a.png"))
    command = [sys.executable, "-m", "fsr_jax.cli.main", *QUICK, "a.png", "--force"]
    own = {"JAX_COMPILATION_CACHE_DIR": "cache", "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    subprocess.run(command, env=os.environ | own, check=True)
    (entry,) = Path("cache").glob("jit_upsample-*-cache")
    entry.write_bytes(entry.read_bytes()[:50])
    assert not subprocess.run(command, env=os.environ | own, check=True, capture_output=True).stderr
    assert entry.stat().st_size > 1000


@pytest.mark.parametrize(
    ("arguments", "name", "size"),
    [
        (["--scale", "2.5"], "a_x2.5.png", (20, 15)),
        (["--width", "21"], "a_w21.png", (21, 16)),
        (["--width", "100", "--height", "9"], "a_w100h9.png", (12, 9)),
    ],
)
def test_any_size_is_reached_and_named(arguments, name, size):
    save_noise(Path("a.png"))
    assert main([*QUICK, "a.png", *arguments]) == 0
    assert Image.open(name).size == size


def test_a_comparison_holds_both_and_is_not_taken_for_an_input():
    pixels = save_noise(Path("a.png"), (32, 32, 3))
    for _ in range(2):
        assert main(["upscale", ".", "--compare"]) == 0
    assert sorted(files()) == ["a.png", "a_x4.png", "a_x4_compare.png"]
    sheet = np.asarray(Image.open("a_x4_compare.png"))
    np.testing.assert_array_equal(sheet[-128:, :128], fsr_jax.upscale(pixels, 4, "bicubic"))
    np.testing.assert_array_equal(sheet[-128:, -128:], Image.open("a_x4.png"))
    assert sheet[:-128].min() < 100, "it has no labels"


def test_two_inputs_never_land_on_one_output(capsys):
    for name in ("one/a.png", "two/a.png"):
        save_noise(Path(name))
    assert main([*QUICK, "one/a.png", "two/a.png", "-o", "out", "--force"]) == 1
    assert "several results would be written to out/a_x4.png" in capsys.readouterr().err
    assert len(files()) == 2


def test_a_full_disk_leaves_the_old_file_and_no_part_of_the_new(capsys, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_noise(Path("a.png"))
    Path("b.png").write_text("old")
    before = files()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in error_line(capsys, main, *QUICK, "a.png", "-o", "b.png", "--force")
    assert files() == before


def test_info_names_the_shipped_weights(capsys):
    assert main(["info"]) == 0
    assert weights_hash(shipped_weights(4)) in capsys.readouterr().out


def test_help_does_not_import_jax():
    command = [sys.executable, "-X", "importtime", "-m", "fsr_jax.cli.main", "upscale", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--weights" in run.stdout
    assert " jax" not in run.stderr
