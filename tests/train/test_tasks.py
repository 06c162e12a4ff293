"""Short runs of the models for recovery, blur and depth."""

from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest
import skimage.data
from PIL import Image

import fsr_jax
from eval import blur, convergence
from fsr_jax.imaging.kernels import gaussian
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import psnr
from fsr_jax.imaging.projection import project
from fsr_jax.imaging.resize import make_lr
from fsr_jax.io.weights import read_weights
from fsr_jax.methods import judge
from tests.commands import error_line
from train import inputs
from train.config import read_config
from train.data.bases import make_base
from train.data.degradations.noise import noisy
from train.data.depth_scenes import generated_scene
from train.engine.tensorboard import read_board
from train.main import main
from train.tasks.recover import with_target

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PHOTO = skimage.data.astronaut()
WEIGHTS = Path("run/weights.safetensors")
TINY = {"blocks": 1, "channels": 8}


def blocky(lr, scale):
    return lr.repeat(scale, 0).repeat(scale, 1)


def too_small(lr, scale):
    return lr


@pytest.fixture
def photos():
    Path("photos").mkdir()
    for index in range(5):
        Image.fromarray(PHOTO[90 * index :][:97, 130:230]).save(f"photos/{index}.png")


def command(config, *arguments, **stages):
    changes = ["data.window=16", "data.pool=16"]
    for name, steps in stages.items():
        changes += [f"model.{name}_network={TINY}", f"{name}_stage.steps={steps}"]
        changes += [f"{name}_stage.{key}" for key in ("batch_size=4", "patch_size=12", "reuse=1")]
        changes += [f"{name}_stage.learning_rate=0.01"]
    return [
        "--config",
        config,
        "--workdir",
        "run",
        "--data",
        "photos",
        *arguments,
        "--set",
        *changes,
    ]


def loss_ratio(stage):
    losses = [value.simple_value for value in read_board(Path("run"), stage)["loss"].values()]
    return np.mean(losses[-len(losses) // 3 :]) / np.mean(losses[: len(losses) // 3])


def test_recovery_learns_from_a_folder_of_a_tools_results(photos):
    assert inputs.main(["--data", "photos", "--out", "small"]) == 0
    Path("large").mkdir()
    for path in Path("small").iterdir():
        Image.fromarray(blocky(np.asarray(Image.open(path)), 4)).save(f"large/{path.stem}_out.png")
    assert main(command("recover_x4", "--base", "large", recovery=150)) == 0
    assert read_weights(WEIGHTS).training[0]["config"]["data"]["base"] == "a folder"
    hr = PHOTO[340:436, 230:326]
    lr = make_lr(hr, 4)
    result = fsr_jax.recover(lr, blocky(lr, 4), weights=WEIGHTS)
    projected = project(*jax.device_put([to_float(blocky(lr, 4)), to_float(lr)]), 7)
    untrained = from_float(np.asarray(projected), np.uint8)
    assert psnr(result, hr, 4) > psnr(untrained, hr, 4) + 0.5


def test_the_papers_network_learns_a_functions_residual_and_its_curve_is_drawn(photos):
    arguments = command("idcnn_x3", "--base", f"{__name__}:blocky", recovery=60)
    assert (
        main([*arguments, "model.degradation=bicubic", "recovery_stage.learning_rate=0.003"]) == 0
    )
    hr = PHOTO[340:436, 230:326]
    lr = make_lr(hr, 3)
    result = fsr_jax.recover(lr, base := blocky(lr, 3), weights=WEIGHTS)
    assert psnr(result, hr, 3) > psnr(base, hr, 3) + 0.5
    assert convergence.main(["run"]) == 0
    assert Image.open("run/convergence.png").width > 500


def test_the_mix_has_good_bases_and_poor_ones():
    base, rng = make_base(read_config("recover_x4")), np.random.default_rng(0)
    hr = PHOTO[300:492, 130:322]
    scores = [psnr(base(make_lr(hr, 4), hr, rng)[1], hr, 4) for _ in range(30)]
    assert np.mean(np.array(scores) > np.max(scores) - 0.3) > 0.2
    assert np.ptp(scores) > 3


def test_a_strong_base_is_its_own_target_in_training_alone():
    config, hr = read_config("recover_x4"), PHOTO[300:492, 130:322]
    lr, scores = make_lr(hr, 4), {True: [], False: []}
    for seed in range(30):
        based = make_base(config)(lr, hr, np.random.default_rng(seed))
        _, sr, target = with_target(based)
        assert based.hr is hr
        assert target is sr or target is hr
        scores[target is sr].append(psnr(sr, hr, 4))
    assert (
        min(scores[True]) > max(scores[False]) - 0.3 and min(scores[False]) < min(scores[True]) - 3
    )


def test_both_stages_of_pnp_learn_to_use_the_noise_level(photos):
    assert main([*command("pnp_x4", error=3, recovery=3), "data.window=25"]) == 0
    for stage in ("error_network", "recovery_network"):
        # The last weights, as three steps need not have given the best ones.
        last = ocp.PyTreeCheckpointer().restore(Path(f"run/checkpoints/{stage}/3").absolute())
        assert last["params"]["block0"]["condition"]["kernel"].any()


def test_the_blur_table_scores_rgb_under_both_equations(photos, capsys):
    for equation in (1, 2):
        capsys.readouterr()
        arguments = f"--data photos --blurs 1.5 --methods bicubic --equation {equation}".split()
        assert blur.main(arguments) == 0
        *_, last, mean, _, _ = capsys.readouterr().out.splitlines()[-1].split("|")
        hr = PHOTO[360:456, 130:230]
        result = fsr_jax.upscale(blur.degrade(hr, gaussian(1.5), 4, equation, False), 4, "bicubic")
        squares = (np.float32(result) - hr)[16:-16, 16:-16] ** 2
        assert last.split()[0] == f"{10 * np.log10(255**2 / squares.mean()):.2f}"
        assert "±" in mean


def test_depth_trains_on_maps_of_any_unit():
    Path("photos").mkdir()
    for index in range(3):
        scene = generated_scene(80, np.random.default_rng(index)) + 2
        scene[:9, :9] = 0
        Image.fromarray(np.float32(scene * 100**index)).save(f"photos/{index}.tif")
    assert main(command("depth_x2", error=3, recovery=150)) == 0
    assert loss_ratio("recovery_network") < 0.9
    assert fsr_jax.upscale_depth(np.ones((16, 16)), 2, weights=WEIGHTS).shape == (32, 32)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recover_x4", "--base", "missing"], "no such folder: missing"),
        (["recover_x4", "--base", "photos"], "must be 100x96"),
        (["recover_x4", "--base", "nowhere:f"], "cannot find the upscaler nowhere:f"),
        (["recover_x4", "--base", f"{__name__}:too_small"], "must give uint8 of (64, 64, 3)"),
        (["smoke", "--base", "cnn"], "data.base has no effect on fsr"),
        (["pnp_x4", "--set", "error_stage.patch_size=12"], "data.window must be at least 25"),
        (["depth_x4"], "it is a colour image"),
    ],
)
def test_bad_input_gets_one_line(photos, capsys, arguments, message):
    assert message in error_line(capsys, main, *command(*arguments, recovery=1))


def test_inputs_are_never_written_among_the_images_or_over_a_file(photos, capsys):
    assert "is within photos" in error_line(capsys, inputs.main, "--data=photos", "--out=photos/LR")
    assert inputs.main(["--data=photos", "--out=small"]) == 0
    assert "0.png exists" in error_line(capsys, inputs.main, "--data=photos", "--out=small")


def test_the_judge_learns_to_tell_noisy_inputs_from_clean_ones(photos, monkeypatch):
    monkeypatch.setattr(judge, "SCALES", (4,))  # Each other one has models to compile.
    changes = [
        *("model.judge_network.channels=4", "data.window=12", "data.pool=32"),
        *(
            "error_stage.patch_size=12",
            "error_stage.batch_size=8",
            "error_stage.learning_rate=0.02",
        ),
        "data.degradations=[downsample, {type: noise, probability: 0.5, level: 20}]",
    ]
    arguments = "--config=judge_x4", "--workdir=run", "--data=photos", "--steps=60"
    assert main([*arguments, "--set", *changes]) == 0
    model, clean = read_weights(WEIGHTS), make_lr(PHOTO[100:196, 130:226], 4)
    crops = to_float(np.stack([clean, noisy(clean, 20, np.random.default_rng(0))]))
    mixes = jax.nn.softmax(judge.scores(model.settings, model.params, jax.device_put(crops)))
    assert (mixes[1, :, -1] > mixes[0, :, -1] + 0.3).all()
