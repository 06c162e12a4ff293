"""Real runs of the smoke config."""

import dataclasses
import os
import shutil
import signal

import jax
import numpy as np
import pytest

import fsr_jax
import train.run
from fsr_jax.errors import InputError
from fsr_jax.files.weights import read_weights, weights_hash
from fsr_jax.imaging.levels import to_float
from fsr_jax.methods import cnn, fsr
from tests.commands import error_line, save_noise
from train.checkpoints import claim_workdir
from train.config import read_config
from train.main import main
from train.sources import load_pictures
from train.stages import error_stage, recovery_stage
from train.validation import mean_psnr, validation_pairs

CONFIG = read_config("smoke")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    return train.run.train(CONFIG, *load_pictures(CONFIG), workdir), workdir / "weights.safetensors"


@pytest.fixture(scope="module")
def pairs():
    return validation_pairs(load_pictures(CONFIG)[1], CONFIG.data.window, 4)


def smoke(workdir, *arguments):
    return ["--config", "smoke", "--workdir", str(workdir), *map(str, arguments)]


def test_a_short_run_improves_held_out_psnr(finished, pairs):
    model, _ = finished
    untrained = dataclasses.replace(
        model, params=fsr.initial_params(CONFIG.model, jax.random.key(0))
    )
    before, after = (
        [mean_psnr(method.build(each), pairs) for method in (cnn, fsr)]
        for each in (untrained, model)
    )
    assert after[0] > before[0] + 0.1
    assert after[1] > before[1] + 0.1
    assert after[1] > after[0] + 0.03


def test_the_exported_weights_give_the_trainers_output(finished, pairs):
    model, weights = finished
    small = to_float(pairs[0][0])
    np.testing.assert_array_equal(fsr_jax.upscale(small, weights=weights), fsr.build(model)(small))


def test_the_recovery_stage_learns_from_what_the_method_computes(finished):
    model, _ = finished
    whole = dataclasses.replace(CONFIG.recovery_stage, patch_size=CONFIG.data.window, batch_size=1)
    config = dataclasses.replace(CONFIG, recovery_stage=whole)
    stage = recovery_stage(config, load_pictures(CONFIG)[0], model.params)
    draft = jax.jit(fsr.draft, static_argnums=0)
    misfits = []
    for step in range(24):
        small, target, stored = jax.tree.map(lambda x: x[0], stage.batch(step))
        stored = stored._replace(estimate=stored.estimate + to_float(target))
        expected = draft(model.settings, model.params, to_float(small))
        parts = zip(*map(jax.tree.leaves, (stored, expected)), strict=True)
        misfits.append(max(np.abs(ours - theirs).mean() for ours, theirs in parts))
    # Only the patches that were not turned afterwards can agree: one in eight.
    assert min(misfits) < 2e-4


def test_an_interrupted_run_resumes_to_the_same_bytes(finished, tmp_path, monkeypatch, capsys):
    def interrupted_stage(*arguments):
        stage = error_stage(*arguments)

        def batch(step):
            if step == 27:
                os.kill(os.getpid(), signal.SIGTERM)
            return stage.batch(step)

        return dataclasses.replace(stage, batch=batch)

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setitem(train.run.STAGES, "fsr", [interrupted_stage])
        main(smoke(tmp_path))
    assert stop.value.code == 128 + signal.SIGTERM
    assert main(smoke(tmp_path)) == 0
    printed = capsys.readouterr().out
    assert "Resuming error_network from step 27" in printed
    assert "validation PSNR" in printed and " left" in printed
    assert weights_hash(tmp_path / "weights.safetensors") == weights_hash(finished[1])


def test_another_runs_folder_is_refused_and_the_change_is_named(finished, tmp_path, capsys):
    workdir = shutil.copytree(finished[1].parent, tmp_path / "copy")
    assert "seed was 0 and is now 1" in error_line(capsys, main, *smoke(workdir, "--set", "seed=1"))
    assert weights_hash(workdir / "weights.safetensors") == weights_hash(finished[1])


def test_a_warm_start_takes_what_fits_and_records_both_runs(finished, tmp_path):
    model, weights = finished
    changes = ["error_stage.steps=0", "recovery_stage.steps=0", "model.recovery_network.blocks=2"]
    assert main(smoke(tmp_path, "--init", weights, "--set", *changes)) == 0
    grown = read_weights(tmp_path / "weights.safetensors")
    assert grown.params["recovery_network"].pop("block1")
    jax.tree.map(np.testing.assert_array_equal, grown.params, model.params)
    assert [run["init"] for run in grown.training] == [None, weights_hash(weights)]


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    config = read_config("smoke", ["error_stage.learning_rate=1e30"])
    with pytest.raises(InputError, match="the loss became"):
        train.run.train(config, *load_pictures(config), tmp_path)
    assert not (tmp_path / "weights.safetensors").exists()
    claim_workdir(tmp_path, {"config": "a lower rate"})  # Nothing was saved, so it is free.


def test_a_folder_is_split_by_picture_and_bad_files_are_counted(tmp_path, capsys):
    for width in range(70, 75):
        save_noise(tmp_path / f"{width}.png", (64, width))
    save_noise(tmp_path / "small.png", (63, 90, 3))
    (tmp_path / "broken.jpg").write_text("not a picture")
    training, held_out = load_pictures(read_config("smoke", [f"data.source={tmp_path}"]))
    assert [picture.shape for picture in held_out] == [(64, 72, 3)]
    assert [picture.shape[1] for picture in training] == [70, 71, 73, 74]
    assert "skipped 2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "x9"], "unknown config 'x9'"),
        (["--config", "broken.yaml"], "not valid YAML"),
        (["--config", "twice.yaml"], "the key 'seed' is given twice"),
        (["--set", "model.depth=3"], "unknown key 'model.depth'"),
        (["--set", "seed"], "takes key=value"),
        (["--set", "error_stage.steps=many"], "error_stage.steps must be a whole number"),
        (["--set", "model.collage.stride=4"], "model.collage: stride must divide range_size"),
        (["--set", "error_stage.batch_size=6"], "does not divide among 4 devices"),
        (["--data", "missing"], "no such folder: missing"),
        (["--data", "empty"], "no pictures in empty"),
        (["--init", "missing"], "cannot read weights missing"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.yaml").write_text("model: [")
    (tmp_path / "twice.yaml").write_text("seed: 1\nseed: 2")
    assert message in error_line(capsys, main, "--config", "smoke", *arguments)
    assert not (tmp_path / "runs").exists()
