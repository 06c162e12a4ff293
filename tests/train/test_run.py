"""Real runs of the smoke config."""

import dataclasses
import json
import shutil

import jax
import numpy as np
import pytest

import fsr_jax
from fsr_jax.imaging.levels import to_float
from fsr_jax.io.weights import read_weights, shipped_weights, weights_hash, write_weights
from fsr_jax.methods import cnn, fsr
from tests.commands import error_line
from tests.models import random_model
from tests.test_released import STORED
from train.config import read_config
from train.data.datasets import load_dataset
from train.data.pairs import Pairs, Tile
from train.engine.run import train
from train.engine.tensorboard import read_board
from train.engine.validation import validate
from train.main import main

CONFIG = read_config("smoke")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    return train(CONFIG, load_dataset(CONFIG), workdir), workdir / "weights.safetensors"


@pytest.fixture(scope="module")
def pairs():
    return Pairs(CONFIG.data.window, 4).for_validation(load_dataset(CONFIG).held_out)


def smoke(workdir, *arguments):
    return ["--config", "smoke", "--workdir", str(workdir), *map(str, arguments)]


def test_a_short_run_improves_held_out_psnr(finished, pairs):
    model, _ = finished
    untrained = dataclasses.replace(
        model, params=fsr.initial_params(CONFIG.model, jax.random.key(0, impl="rbg"))
    )
    before, after = (
        [validate(method.build(each), pairs).psnr for method in (cnn, fsr)]
        for each in (untrained, model)
    )
    assert after[0] > before[0] + 0.1
    assert after[1] > before[1] + 0.1
    assert after[1] > after[0] + 0.03


def test_the_exported_weights_give_the_trainers_output(finished, pairs):
    model, weights = finished
    lr = to_float(pairs[0][0])
    np.testing.assert_array_equal(fsr_jax.load(weights=weights)(lr), fsr.build(model)(lr))


def test_the_recovery_stage_learns_from_what_the_method_computes(finished, pairs):
    model, ((lr, hr), *_) = finished[0], pairs
    (prepare,) = CONFIG.task.stages(CONFIG, [])[1].examples.prepare
    stored = jax.device_get(jax.jit(prepare)(model.params, Tile(0 * lr, hr, np.array(True))))
    np.testing.assert_array_equal(stored.lr, lr)
    draft = stored.draft._replace(estimate=stored.draft.estimate + to_float(hr))
    expected = fsr.draft(model.settings, model.params, jax.device_put(to_float(lr)))
    for ours, theirs in zip(*map(jax.tree.leaves, (draft, expected)), strict=True):
        assert np.abs(ours - theirs).mean() < 2e-4


def test_a_checkpoint_of_version_1_resumes(tmp_path, capsys):
    workdir = shutil.copytree(STORED / "smoke-run", tmp_path / "copy")
    arguments = ["--config", str(STORED / "smoke.yaml"), "--workdir", str(workdir)]
    # Some shipped configs now set these keys, which version 1 lacked.
    newer = "recovery_stage.init_warmup=0", "data.patch_candidates=2"
    assert main([*arguments, "--set", *newer]) == 0
    assert "Resuming error_network from step 100" in capsys.readouterr().out
    logged = read_board(workdir, "error_network")
    assert list(logged["loss"]) == list(range(101, 301))
    stored, *_, last = (value.simple_value for value in logged["validation_psnr"].values())
    assert stored == pytest.approx(29.834, abs=0.005) and last > stored + 0.1
    assert json.loads((workdir / "run.json").read_text())["version"] == 2


def test_a_checkpoint_of_version_1_is_refused_for_other_images(tmp_path, capsys):
    marker = shutil.copytree(STORED / "smoke-run", tmp_path / "copy") / "run.json"
    marker.write_text(marker.read_text().replace('"66c9', '"0000'))
    assert "data.sha256 was 0000" in error_line(capsys, main, *smoke(marker.parent))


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


def test_the_recovery_network_can_start_from_another_file(finished, tmp_path, capsys):
    (model, weights), path = finished, tmp_path / "other.safetensors"
    other = random_model(model.settings, seed=1)
    write_weights(path, other)
    idle = ["--init", weights, "--set", "error_stage.steps=0", "recovery_stage.steps=0"]
    assert main(smoke(tmp_path / "run", *idle, "--init-recovery", path)) == 0
    joined = read_weights(tmp_path / "run" / "weights.safetensors")
    expected = model.params | {"recovery_network": other.params["recovery_network"]}
    jax.tree.map(np.testing.assert_array_equal, joined.params, expected)
    assert joined.training[-1]["init"].split() == [weights_hash(weights), weights_hash(path)]
    unfit = smoke(tmp_path / "unfit", *idle, "--init-recovery", shipped_weights(3))
    assert "no recovery network of this config's" in error_line(capsys, main, *unfit)


def test_tensorboard_gets_the_loss_the_psnr_and_images(finished):
    model, weights = finished
    logged = read_board(weights.parent, "recovery_network")
    steps, window = CONFIG.recovery_stage.steps, 4 * CONFIG.data.window
    assert list(logged["loss"]) == list(range(1, steps + 1))
    last_psnr = model.training[-1]["validation_psnr"]["fsr"]
    assert list(logged["validation_psnr"]) == [0, steps]
    assert max(x.simple_value for x in logged["validation_psnr"].values()) == pytest.approx(
        last_psnr
    )
    assert logged["input_result_target"][steps].image.width == 3 * window


def test_each_round_has_a_stage_that_trains_the_one_recovery_network():
    config = read_config("smoke", ["model.rounds=2"])
    stages = config.task.stages(config, [])
    assert len({stage.name for stage in stages}) == 3
    assert [stage.network for stage in stages[1:]] == ["recovery_network"] * 2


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
        (["--minutes", "0"], "not a positive number"),
        (["--minutes", "1", "--steps", "9"], "not both"),
        (["--profile", "tpu"], "unknown profile 'tpu'"),
        (["--hosts", "2"], "give all of --coordinator, --hosts and --host"),
        (["--coordinator=here", "--hosts=2", "--host=2"], "--host must be from 0 to 1"),
        (["--data", "missing"], "no such folder: missing"),
        (["--data", "empty"], "no images in empty"),
        (["--init", "missing"], "cannot read weights missing"),
        (["--init-recovery", "any"], "--init-recovery needs --init"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.yaml").write_text("model: [")
    (tmp_path / "twice.yaml").write_text("seed: 1\nseed: 2")
    assert message in error_line(capsys, main, "--config", "smoke", *arguments)
    assert not (tmp_path / "runs").exists()
