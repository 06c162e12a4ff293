"""Users' models and peers in one table, with costs, saved results and LaTeX."""

import re
from pathlib import Path

import jax
import numpy as np
import pytest
import skimage.data
from PIL import Image

import fsr_jax
from eval import robustness
from eval.main import main
from eval.reports.tables import as_latex
from eval.scoring.costs import _counted, multiply_adds
from fsr_jax.imaging.metrics import make_pair, psnr
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.passes import Request
from fsr_jax.io.weights import shipped_weights
from tests.commands import error_line
from tests.eval.test_main import read_scores

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PHOTO = skimage.data.astronaut()[30:158, 140:292]
PEER = "--peer", f"[12] Blocks={__name__}:blocks"


def blocks(lr, scale):
    return lr.repeat(scale, 0).repeat(scale, 1)


blocks.parameters = 7000


@pytest.fixture(autouse=True)
def data(in_empty_folder):
    Path("Set").mkdir()
    Image.fromarray(PHOTO).save("Set/a.png")


def test_models_and_peers_share_a_table_and_their_saved_results_score_the_same():
    files = {"Mine": shipped_weights(4), "Other": shipped_weights(4, "fsr-real")}
    models = [f"{name}={path}" for name, path in files.items()]
    rows = "--models", *models, f"Mine={shipped_weights(2)}", *PEER
    assert (
        main(["--data=Set", *rows, "--out=out", "--save", "--show", "a@8,4,20", "Set/a.png"]) == 0
    )
    scores = {row["method"]: float(row["psnr"]) for row in read_scores(Path("out"))}
    lr, hr = make_pair(PHOTO, 4)
    expected = {name: fsr_jax.upscale(lr, weights=path) for name, path in files.items()}
    expected |= {"bicubic": fsr_jax.upscale(lr, 4, "bicubic"), "[12] Blocks": blocks(lr, 4)}
    assert scores == {name: psnr(sr, hr, 4) for name, sr in expected.items()}
    np.testing.assert_array_equal(Image.open("out/results/Mine/Set/a_x4.png"), expected["Mine"])
    page = Path("out/report.html").read_text("utf-8")
    assert re.findall("<option selected>(.*?)<", page) == ["bicubic", "Other"] * 2
    assert main(["--data=Set", "--outputs", "A=out/results/12_Blocks", "--out=again"]) == 0
    assert float(read_scores(Path("again"))[1]["psnr"]) == scores["[12] Blocks"]


@pytest.mark.parametrize(("scale", "size"), [(8, (16, 19)), (2.5, (50, 60))])
def test_any_scale_is_scored_as_it_is_upscaled(scale, size):
    assert main(["--data=Set", f"--scale={scale}", "--methods=bicubic", "--out=out"]) == 0
    hr = PHOTO[: int(size[0] * scale), : int(size[1] * scale)]
    expected = psnr(fsr_jax.upscale(resample(hr, size), scale, "bicubic"), hr, int(scale + 0.5))
    assert float(read_scores(Path("out"))[0]["psnr"]) == pytest.approx(expected, abs=0.01)


def test_costs_are_columns_and_a_plot(capsys):
    assert main(["--data=Set", "--methods=bicubic", *PEER, "--costs", "--out=out"]) == 0
    row = [cell.strip() for cell in capsys.readouterr().out.splitlines()[-1].split("|")[3:-1]]
    assert row[:2] == ["7K", ""] and float(row[2]) >= 0
    assert Image.open("out/time_x4.png").width > 100


def test_each_weight_of_a_kernel_counts_once_for_each_input_pixel():
    kernels = 9 * 6 * 48 + 8 * (9 + 9 + 1) * 48**2 + 8 * 48**2 + 9 * 48**2 + 25 * 6 * 48
    for side in (12, 60):  # The direct form, and Winograd's.
        traced = jax.make_jaxpr(fsr_jax.load("cnn"))(np.zeros((side, side, 3), np.float32))
        assert multiply_adds(traced.jaxpr) == kernels * side**2


def test_the_cost_of_a_mix_counts_each_network_that_runs():
    def parameters(**choice):
        return _counted(Request("cnn", **choice), 4, PHOTO[:12, :12], 0).parameters

    clean, real = parameters(source="clean"), parameters(source="real")
    assert parameters(denoise=0.25) == clean, "blended weights are one network"
    assert parameters(denoise=0.75) == clean + real


def test_latex_marks_the_best_two_and_takes_any_name():
    rows = [["[12] A", "30.10 / 0.300"], ["*é 日", "9.00 / 0.100"], ["C, published", "31.00"]]
    lines = as_latex([["x4", "Set"], *rows, ["D", ""]], ["psnr", "lpips"], 1).splitlines()
    assert lines[4:7] == [
        r"{[}12{]} A & \underline{30.10} / \underline{0.300} \\",
        r"{*}\'{e} U+65E5 & 9.00 / \textbf{0.100} \\",
        r"C, published & \textbf{31.00} \\",
    ]


def test_robustness_makes_degraded_inputs_from_any_folder_and_scores_them_again(capsys):
    assert robustness.main(["real", "--data=Set", "--out=made"]) == 0
    table = capsys.readouterr().out
    assert Image.open("made/x4/noisy/a.png").size == (38, 32)
    gains = {x.split("|")[1].strip(): float(x.split("|")[-2]) for x in table.splitlines()[2:-1]}
    assert gains["fsr"] > gains["fsr, source clean"] + 0.5
    assert robustness.main(["real", "--data=Set", "--inputs=made/x4"]) == 0
    assert capsys.readouterr().out == table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weights=a", "--weights=b"], "give --models"),
        (["--models", "a.safetensors"], "is not NAME=WEIGHTS"),
        (["--models", f"A={shipped_weights(4, 'depth')}"], "upscales no photo"),
        (["--peer", "A=no_such:thing"], "cannot find the upscaler"),
        (["--peer", "A=numpy:add"], "must give uint8 of (128, 152, 3)"),
        (["--metrics=niqe"], "unknown metric 'niqe'"),
        (["--scale=17"], "from 1 to 16"),
        (["--save"], "need --out"),
        (["--save", "--out=Set"], "where results would be scored"),
        (["--out=out", "--show=b"], "no image 'b'"),
        (["--out=out", "--show=a@100,0"], "does not lie within"),
    ],
)
def test_bad_input_gets_one_line(capsys, arguments, message):
    assert message in error_line(capsys, main, "--data=Set", *arguments)
