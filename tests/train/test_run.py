"""Real runs of the smoke config."""

import copy
import dataclasses
import json
import shutil

import jax
import numpy as np
import pytest

import fsr_jax
import train.run
from fsr_jax.errors import InputError
from fsr_jax.files.weights import read_weights, weights_hash
from fsr_jax.imaging.levels import to_float
from fsr_jax.methods import cnn, fsr
from tests.commands import error_line
from train.board import read_board
from train.checkpoints import claim_workdir
from train.config import read_config
from train.kinds import stages_of
from train.kinds.fsr import recovery_stage
from train.main import main
from train.pairs import validation_pairs
from train.sources import load_pictures
from train.stage import Setup
from train.validation import validate

CONFIG = read_config("smoke")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    return train.run.train(CONFIG, *load_pictures(CONFIG), workdir), workdir / "weights.safetensors"


@pytest.fixture(scope="module")
def pairs():
    return validation_pairs(load_pictures(CONFIG)[1], CONFIG.data.window, CONFIG.model)


def smoke(workdir, *arguments):
    return ["--config", "smoke", "--workdir", str(workdir), *map(str, arguments)]


def test_a_short_run_improves_held_out_psnr(finished, pairs):
    model, _ = finished
    untrained = dataclasses.replace(
        model, params=fsr.initial_params(CONFIG.model, jax.random.key(0))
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
    small = to_float(pairs[0][0])
    np.testing.assert_array_equal(fsr_jax.load(weights=weights)(small), fsr.build(model)(small))


def test_the_recovery_stage_learns_from_what_the_method_computes(finished):
    model, _ = finished
    whole = dataclasses.replace(CONFIG.recovery_stage, patch_size=CONFIG.data.window, batch_size=1)
    config = dataclasses.replace(CONFIG, recovery_stage=whole)
    stage = recovery_stage(Setup(config, load_pictures(CONFIG)[0]), model.params)
    draft = jax.jit(fsr.draft, static_argnums=0)
    misfits = []
    for step in range(24):
        small, target, stored = jax.tree.map(lambda x: np.asarray(x)[0], stage.batch(step))
        stored = stored._replace(estimate=stored.estimate + to_float(target))
        expected = draft(model.settings, model.params, to_float(small))
        parts = zip(*map(jax.tree.leaves, (stored, expected)), strict=True)
        misfits.append(max(np.abs(ours - theirs).mean() for ours, theirs in parts))
    # Only the patches that were not turned afterwards can agree: one in eight.
    assert min(misfits) < 2e-4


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


def test_tensorboard_gets_the_loss_the_psnr_and_pictures(finished):
    model, weights = finished
    logged = read_board(weights.parent, "recovery_network")
    steps, window = CONFIG.recovery_stage.steps, 4 * CONFIG.data.window
    assert list(logged["loss"]) == list(range(1, steps + 1))
    last_psnr = model.training[-1]["validation_psnr"]["fsr"]
    assert logged["validation_psnr"][steps].simple_value == pytest.approx(last_psnr)
    assert logged["input_result_target"][steps].image.width == 3 * window


def test_a_run_from_before_a_key_existed_had_its_default(finished, tmp_path):
    workdir = shutil.copytree(finished[1].parent, tmp_path / "copy")
    identity = json.loads((workdir / "run.json").read_text())
    older = copy.deepcopy(identity)
    del older["config"]["error_stage"]["ema"]
    (workdir / "run.json").write_text(json.dumps(older))
    claim_workdir(workdir, identity)
    identity["config"]["error_stage"]["ema"] = 0.9
    with pytest.raises(InputError, match=r"ema was 0\.0 and is now 0\.9"):
        claim_workdir(workdir, identity)


def test_each_round_has_a_stage_that_trains_the_one_recovery_network():
    config = read_config("smoke", ["model.rounds=2"])
    stages = [make(Setup(config, []), {}) for make in stages_of(config.model)]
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
        (["--hosts", "2"], "give all of --coordinator, --hosts and --host"),
        (["--coordinator=here", "--hosts=2", "--host=2"], "--host must be from 0 to 1"),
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
