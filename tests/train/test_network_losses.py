"""LPIPS with a tiny planted VGG, and runs with the losses that have networks."""

import collections
import importlib.metadata
import io
import pickle
from pathlib import Path

import huggingface_hub
import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest
import safetensors.numpy
from PIL import Image
from scipy import signal

from eval.main import main as score
from fsr_jax.imaging.levels import from_float
from fsr_jax.io.weights import read_weights
from tests.commands import error_line
from tests.eval.test_main import read_scores
from tests.models import noise
from train import lpips
from train.config import read_config
from train.engine.checkpoints import Progress, latest_checkpoint
from train.engine.step import initial_state
from train.engine.tensorboard import read_board
from train.main import main
from train.network_losses import Adversarial

pytestmark = pytest.mark.usefixtures("in_empty_folder")

LEVELS, WIDTH = [[0, 2], [5, 7], [10, 12, 14], [17, 19, 21], [24, 26, 28]], 4


def save_as_old_pytorch(path, vectors):
    class Storage(str):
        pass

    class Tensor(str):
        def __reduce__(self):
            return print, (Storage(self), 0)  # In place of PyTorch's function, which is never run.

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            return ("storage", "float", f"key{value}") if type(value) is Storage else None

    file, order = io.BytesIO(), [*vectors][::-1]
    state = collections.OrderedDict((name, Tensor(name)) for name in vectors)
    for part in (1, 2, {}, state, [f"key{name}" for name in order]):
        Pickler(file, 2).dump(part)
    for name in order:
        file.write(len(vectors[name]).to_bytes(8, "little") + vectors[name].tobytes())
    path.write_bytes(file.getvalue())


@pytest.fixture
def planted(tmp_path, monkeypatch):
    rng, tensors = np.random.default_rng(0), {}
    for number in (number for level in LEVELS for number in level):
        shape = WIDTH, WIDTH if number else 3, 3, 3
        tensors[f"features.{number}.weight"] = np.float32(rng.normal(0, 0.3, shape))
        tensors[f"features.{number}.bias"] = noise(WIDTH, seed=number)
    heads = {f"lin{level}.model.1.weight": noise(WIDTH, seed=level) for level in range(5)}
    safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors")
    save_as_old_pytorch(tmp_path / "vgg.pth", heads)
    monkeypatch.setenv("FSR_LPIPS", str(tmp_path))
    return tensors, list(heads.values())


def plain_lpips(tensors, heads, *images):
    shift, scale = np.array([[-0.030, -0.088, -0.188], [0.458, 0.448, 0.450]])
    both, total = [np.moveaxis((2 * x - 1 - shift) / scale, -1, 0) for x in images], 0
    for level, head in zip(LEVELS, heads, strict=True):
        for number in level:
            kernels, bias = (tensors[f"features.{number}.{part}"] for part in ("weight", "bias"))
            padded = [np.pad(x, [(0,), (1,), (1,)]) for x in both]
            both = [
                np.concatenate([signal.correlate(x, k, "valid") for k in kernels]) for x in padded
            ]
            both = [np.maximum(x + bias[:, None, None], 0) for x in both]
        first, second = (x / (np.linalg.norm(x, axis=0) + 1e-10) for x in both)
        total += np.tensordot(head, (first - second) ** 2, 1).mean()
        both = [np.maximum(x[:, :-1:2], x[:, 1::2]) for x in both]
        both = [np.maximum(x[..., :-1:2], x[..., 1::2]) for x in both]
    return total


def test_the_lpips_column_equals_its_definition(planted, capsys):
    hr, sr = (from_float(noise(36, 44, 3, seed=seed), np.uint8) for seed in (0, 1))
    for folder, image in (("data", hr), ("theirs", sr)):
        Path(folder).mkdir()
        Image.fromarray(image).save(f"{folder}/a.png")
    assert score(["--data=data", "--outputs", "A=theirs", "--metrics=lpips,psnr", "--out=out"]) == 0
    expected = plain_lpips(*planted, sr / 255, hr / 255)
    assert float(read_scores(Path("out"))[1]["lpips"]) == pytest.approx(expected, rel=1e-4)
    printed = capsys.readouterr().out
    assert "x4 PSNR / LPIPS" in printed and f" / {expected:.4f} " in printed


def test_missing_weights_are_named(monkeypatch, capsys):
    def offline(*_):
        raise huggingface_hub.errors.LocalEntryNotFoundError("offline")

    def not_installed(name):
        raise importlib.metadata.PackageNotFoundError(name)

    Image.new("RGB", (32, 32)).save("a.png")
    arguments = capsys, score, "--data=.", "--methods=bicubic", "--metrics=lpips"
    monkeypatch.setenv("FSR_LPIPS", "nowhere")
    assert "cannot read LPIPS's weights, nowhere/" in error_line(*arguments)
    monkeypatch.delenv("FSR_LPIPS")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr(importlib.metadata, "distribution", not_installed)
    assert "pip install --no-deps lpips" in error_line(*arguments)
    monkeypatch.setattr(lpips, "_heads_in_package", Path)
    assert "needs timm/vgg16.tv_in1k" in error_line(*arguments)


def test_each_player_is_moved_only_by_its_own_term():
    term, sr, hr = Adversarial(channels=2), noise(1, 8, 8, 3), noise(1, 8, 8, 3, seed=1)
    params = term.trained_params(jax.random.key(0, impl="rbg"))

    @jax.jit
    def moved(weights):
        def total(params, sr):
            terms = term.terms(params, sr, hr)
            return weights[0] * terms["adversarial"] + weights[1] * terms["discriminator"]

        gradients = jax.grad(total, (0, 1))(params, sr)
        return [sum(abs(leaf).sum() for leaf in jax.tree.leaves(x)) > 0 for x in gradients]

    assert [moved(weights) for weights in np.eye(2)] == [[False, True], [True, False]]


def test_the_discriminator_is_in_the_checkpoint_and_not_in_the_weights(planted):
    changes = [
        *("model.rounds=0", "model.error_network.channels=4", "float16=true"),
        *("error_stage.patch_size=4", "error_stage.batch_size=4", "checkpoint_steps=10"),
        "error_stage.loss=[perceptual, {type: adversarial, channels: 2}]",
    ]
    assert main(["--config=smoke", "--workdir=run", "--steps=20", "--set", *changes]) == 0
    folder = Path("run/checkpoints/error_network").absolute()
    with ocp.Checkpointer(ocp.PyTreeCheckpointHandler()) as checkpointer:
        first, last = (checkpointer.restore(folder / step) for step in ("10", "20"))
    kernels = [x["opponents"]["adversarial"]["realness"]["kernel"] for x in (first, last)]
    assert (kernels[0] != kernels[1]).any()
    start = Progress(initial_state(read_config("smoke", changes).error_stage, first["params"]))
    resumed = latest_checkpoint(Path("run"), "error_network", start).state.opponents
    np.testing.assert_array_equal(resumed["adversarial"]["realness"]["kernel"], kernels[1])
    curves = read_board(Path("run"), "error_network")
    assert {"loss/perceptual", "loss/adversarial", "loss/discriminator"} <= set(curves)
    # Though its PSNR is worse than at the start, the result is the last step's.
    assert curves["validation_psnr"][20].simple_value < curves["validation_psnr"][0].simple_value
    exported = read_weights(Path("run/weights.safetensors")).params
    assert set(exported) == {"error_network", "recovery_network"}
    np.testing.assert_array_equal(
        exported["error_network"]["tail"]["kernel"], np.float16(last["params"]["tail"]["kernel"])
    )
