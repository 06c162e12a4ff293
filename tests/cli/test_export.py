import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import skimage.data

import fsr_jax
from fsr_jax.cli.main import main
from tests.commands import error_line, files
from tests.test_released import STORED

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(
    "choice",
    # The first needs a resize too, and the second ends with the projection.
    [{"scale": 2, "source": "real"}, {"scale": 4, "weights": STORED / "smoke.safetensors"}],
    ids=["shipped", "own"],
)
def test_onnx_runtime_agrees_with_jax_at_any_size(choice):
    # In a process of its own, as jax2onnx patches JAX.
    options = "--method=cnn", *(f"--{key}={value}" for key, value in choice.items()), "-o", "a.onnx"
    subprocess.run([sys.executable, "-m", "fsr_jax.cli.main", "export", *options], check=True)
    session, upscaler = onnxruntime.InferenceSession("a.onnx"), fsr_jax.load("cnn", **choice)
    for height, width in ((48, 48), (3, 17)):
        lr = skimage.data.astronaut()[::4, ::4][:height, :width] / np.float32(255)
        (sr,) = session.run(["output"], {"input": lr.transpose(2, 0, 1)[None]})
        assert sr.shape == (1, 3, upscaler.scale * height, upscaler.scale * width)
        np.testing.assert_allclose(
            sr[0].transpose(1, 2, 0), upscaler(lr).clip(0, 1), atol=0.1 / 255
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method=fsr", "-o", "b.onnx"], "fsr cannot be exported; only cnn can"),
        (["-o", "a.onnx"], "a.onnx exists"),
        (["-o", "b.png"], "must be named .onnx"),
    ],
)
def test_bad_input_gets_one_line(capsys, arguments, message):
    Path("a.onnx").write_text("mine")
    assert message in error_line(capsys, main, "export", *arguments)
    assert files() == {"a.onnx": b"mine"}
