import csv

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy import ndimage

import fsr_jax
from eval import demo
from eval.main import main
from eval.reports.tables import as_csv, as_latex, as_markdown, summarise
from eval.scoring.protocol import Protocol
from eval.scoring.scores import Score
from fsr_jax.imaging.metrics import make_pair, psnr, scored_luma
from fsr_jax.io.weights import shipped_weights, weights_hash
from tests.commands import error_line, save_noise


def read_scores(folder):
    with (folder / "scores.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_table_is_the_mean_of_the_scores_that_it_writes(tmp_path, capsys):
    photo = skimage.data.astronaut()
    crops = {"Mine/HR/a.png": photo[:130, :129], "Set5/HR/b.png": photo[200:328, :128]}
    crops |= {"Set5/HR/c.png": photo[300:428, 300:428], "Set5/LR/ignored.png": photo[:32, :32]}
    for name, crop in crops.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(crop).save(tmp_path / name)
    out = tmp_path / "out"
    assert main(["--data", str(tmp_path), "--methods", "bicubic,cnn", "--out", str(out)]) == 0

    rows = read_scores(out)
    assert list(rows[0])[:6] == ["set", "image", "method", "scale", "psnr", "ssim"]
    assert [row["image"] for row in rows[::2]] == ["b.png", "c.png", "a.png"]
    assert [row["weights_sha256"] for row in rows[:2]] == ["", weights_hash(shipped_weights(4))]
    lr, hr = make_pair(crops["Mine/HR/a.png"], 4)
    assert float(rows[5]["psnr"]) == psnr(fsr_jax.upscale(lr, method="cnn"), hr, 4)
    mean = f"{(float(rows[1]['psnr']) + float(rows[3]['psnr'])) / 2:.2f}"
    printed = capsys.readouterr().out
    assert printed == (out / "table.md").read_text()
    assert printed.splitlines()[3].split("|")[2].split()[0] == mean
    assert f"cnn & \\textbf{{{mean}}} / " in (out / "table.tex").read_text()


def test_one_image_scores_the_same_however_it_was_saved(tmp_path):
    grey = skimage.data.camera()[100:164, 200:264]
    opaque = np.full_like(grey, 255)
    forms = {"grey.png": grey, "16.png": grey * np.uint16(257), "float.tif": np.float32(grey / 255)}
    forms |= {"rgb.PNG": np.dstack([grey] * 3), "rgba.png": np.dstack([grey] * 3 + [opaque])}
    for name, pixels in forms.items():
        Image.fromarray(pixels).save(tmp_path / name)
    assert main(["--data", str(tmp_path), "--methods", "bicubic", "--out", str(tmp_path)]) == 0
    scores = [(row["psnr"], row["ssim"]) for row in read_scores(tmp_path)]
    assert scores == [scores[0]] * len(forms)


def test_ssim_equals_its_definition():
    first = skimage.data.astronaut()[100:140, 200:250]
    second = np.roll(first, 1, axis=0)
    x, y = scored_luma(first, 4), scored_luma(second, 4)

    def local(values):
        return ndimage.gaussian_filter(values, 1.5, radius=5)[5:-5, 5:-5]

    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    means, squares = local(x) * local(y), local(x) ** 2 + local(y) ** 2
    above = (2 * means + c1) * (2 * (local(x * y) - means) + c2)
    below = (squares + c1) * (local(x * x + y * y) - squares + c2)
    assert Protocol(4).measure(first, second)[1] == pytest.approx(np.mean(above / below))


def test_users_names_stay_text():
    scores = [Score("<b>|50%_\\x", "=1+1.png", "cnn", 4, 30.0, 0.9, "", "")]
    assert r"| \<b\>\|50%\_\\x |" in as_markdown(summarise(scores, "x4"))
    assert r"\textless{}b\textgreater{}\textbar{}50\%\_\textbackslash{}x" in as_latex(
        summarise(scores, "x4")
    )
    assert ",'=1+1.png," in as_csv(scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "missing"], "no such folder"),
        (["--data", "empty"], "no images in empty"),
        (["--data", "tiny"], "too small to score"),
        (["--data", "mixed"], "cannot read mixed/b.png"),
        (["--data", "good", "--sets", "Set5"], "no set 'Set5'"),
        (["--data", "good", "--methods", "best"], "unknown method 'best'"),
        (["--data", "good", "--scale", "3", "--weights", shipped_weights(4)], "for x4, not x3"),
        (["--data", "good", "--methods", "bicubic", "--weights", "w"], "none of the methods"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    for folder, side in [("tiny", 19), ("good", 20), ("mixed", 20)]:
        save_noise(tmp_path / folder / "a.png", (side, side))
    (tmp_path / "mixed" / "b.png").write_text("not an image")
    assert message in error_line(capsys, main, *arguments)


def test_the_demo_prints_the_psnr_of_the_image_that_it_writes(tmp_path, capsys):
    assert demo.main(["--out", str(tmp_path)]) == 0
    result = np.array(Image.open(tmp_path / "fsr_x4.png"))
    assert (
        f"fsr x4: PSNR {psnr(result, skimage.data.astronaut(), 4):.2f} dB"
        in capsys.readouterr().out
    )
    np.testing.assert_array_equal(
        np.array(Image.open(tmp_path / "comparison.png"))[-512:, -512:], result
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Set5", (28.43, 0.8113)),
        ("Set14", (26.09, 0.7049)),
        ("B100", (25.96, 0.6682)),
        ("Urban100", (23.14, 0.6582)),
    ],
)
def test_bicubic_gives_the_known_row(real_data, tmp_path, name, expected):
    data = real_data / "benchmarks"
    assert main([f"--data={data}", f"--sets={name}", "--methods=bicubic", f"--out={tmp_path}"]) == 0
    rows = read_scores(tmp_path)
    assert np.mean([float(row["psnr"]) for row in rows]) == pytest.approx(expected[0], abs=0.01)
    assert np.mean([float(row["ssim"]) for row in rows]) == pytest.approx(expected[1], abs=0.0002)
