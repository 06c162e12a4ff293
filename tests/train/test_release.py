import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import fsr_jax
import train.engine.run
import train.engine.series
from fsr_jax.io.weights import read_weights, shipped_weights, weights_hash
from tests.commands import error_line
from train.release import main

pytestmark = pytest.mark.usefixtures("in_empty_folder")

REHEARSE = ["--rehearse", "--data", "sample"]


def test_a_stopped_rehearsal_goes_on_elsewhere_from_the_exported_files_alone(monkeypatch):
    export = train.engine.run.write_weights

    def stop_at_the_first(path, *rest):
        export(path, *rest)
        if path.name == "recover_x4.safetensors":
            raise KeyboardInterrupt

    both = [*REHEARSE, "--only=recover_x4,recover_x2"]
    with monkeypatch.context() as patched:
        patched.setattr(train.engine.run, "write_weights", stop_at_the_first)
        assert main([*both, "--out=here"]) == 130
    Path("there").mkdir()
    first = Path(shutil.copy("here/recover_x4.safetensors", "there"))
    stopped = read_weights(first)
    assert stopped.training[-1]["unfinished"] == {"recovery_network": 0.25}

    assert main([*both, "--out=there"]) == 0
    x4, x2 = (read_weights(Path(f"there/recover_x{scale}.safetensors")) for scale in (4, 2))
    assert [run["steps"] for run in x4.training] == [{"recovery_network": n} for n in (3, 1)]
    assert x2.training[-1]["init"] == (done := weights_hash(first))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(x2.params))
    flat = np.full((8, 8), 9, np.uint8)
    assert fsr_jax.recover(flat, np.tile(flat, (4, 4)), weights=first).shape == (32, 32)
    assert main([*both, "--out=there"]) == 0
    assert weights_hash(first) == done


@pytest.mark.parametrize(("backend", "is_timed"), [("cpu", True), ("gpu", False)])
def test_a_gpu_gives_a_blended_model_its_steps_and_the_others_its_time(
    monkeypatch, backend, is_timed
):
    runs = []
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    monkeypatch.setattr(
        train.engine.series, "train", lambda config, *_, end, **__: runs.append((config, end))
    )
    assert main(["--data=sample", "--only=fsr_x4,fsr-compressed_x4", "--minutes=1100"]) == 0
    (clean, clean_end), (_, compressed_end) = runs
    assert clean.model.degradation == "varied"
    assert clean_end / 60 == pytest.approx(1000 if is_timed else 1100, rel=0.01)
    assert (compressed_end is not None) == is_timed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only=best"], "unknown model 'best'"),
        (["--only=recover_x2"], "train out/recover_x4.safetensors first"),
        (["--only=fsr_x4"], "holds another architecture"),
    ],
)
def test_bad_input_gets_one_line(capsys, arguments, message):
    Path("out").mkdir()
    shutil.copy(shipped_weights(4), "out")
    assert message in error_line(capsys, main, *REHEARSE, "--out=out", *arguments)
