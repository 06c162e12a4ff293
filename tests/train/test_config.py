import pytest

from fsr_jax.errors import InputError
from fsr_jax.io.weights import all_shipped_weights, read_weights, shipped_weights
from fsr_jax.networks.backbones.attention import Attention
from train.config import cap_steps, read_config
from train.config_files import CONFIGS
from train.engine.series import release_plan


@pytest.mark.parametrize("name", [path.stem for path in CONFIGS.glob("*.yaml")])
def test_every_shipped_config_trains_its_last_stage(name):
    config = read_config(name)
    assert config.stages[-1].steps > 0


@pytest.mark.parametrize("profile", ["gpu", "rehearsal"])
def test_the_release_has_every_shipped_photo_model_under_each_profile(profile):
    shipped = {path.stem for (name, _), path in all_shipped_weights().items() if name != "depth"}
    assert {item.name for item in release_plan()} == shipped
    sizes = {read_config(item.config, (), profile).stages[0].batch_size for item in release_plan()}
    assert sizes == {64 if profile == "gpu" else 4}


def test_another_backbone_drops_the_keys_of_the_one_before():
    overrides = ["model.error_network.type=attention", "model.error_network.heads=2"]
    assert read_config("x4", overrides).model.error_network == Attention(heads=2)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.error_network.type=vit", "must be one of deep_shallow, attention, not 'vit'"),
        ("error_stage.loss=[l1, l1]", "takes each type once"),
        ("error_stage.loss=[{type: l1, epsilon: 1}]", "unknown key 'error_stage.loss.epsilon'"),
        ("model.degradation=mine", "unknown degradation 'mine'"),
        ("data.degradations={type: noise, level: [9, 1]}", r"a range as \[low, high\]"),
        ("data.degradations={type: one_of, operations: [grey, jpeg]}", "add up to 2"),
        ("data.degradations={type: downsample, filters: sinc}", "filters must be among"),
    ],
)
def test_a_wrong_plugin_is_named(override, message):
    with pytest.raises(InputError, match=message):
        read_config("x4", [override])


def test_a_projection_that_would_put_the_degradations_back_is_refused():
    with pytest.raises(InputError, match=r"needs model\.projection\.final=false"):
        read_config("smoke", ["data.degradations=jpeg"])


def test_overrides_change_one_key_and_keep_its_neighbours():
    overrides = [
        "seed=1e3",
        "error_stage.learning_rate=1e-3",
        "model.error_network.branches=[deep]",
    ]
    config, plain = read_config("smoke", overrides), read_config("smoke")
    assert (config.seed, config.error_stage.learning_rate) == (1000, 0.001)
    assert config.model.error_network.branches == ("deep",)
    assert config.model.error_network.channels == plain.model.error_network.channels


def test_steps_caps_each_stage_and_lengthens_none():
    config = cap_steps(read_config("smoke", ["error_stage.steps=9", "recovery_stage.steps=3"]), 5)
    assert (config.error_stage.steps, config.recovery_stage.steps) == (5, 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = (CONFIGS / "smoke.yaml").read_text()
    (tmp_path / "mine.yaml").write_text(text, encoding, newline="\r\n")
    assert read_config(str(tmp_path / "mine.yaml")) == read_config("smoke")


def test_a_config_changes_only_its_own_keys_of_the_one_that_it_extends(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: smoke\nseed: 7")
    (tmp_path / "mine.yaml").write_text("extends: base.yaml\nerror_stage: {steps: 3}")
    assert read_config(str(tmp_path / "mine.yaml")) == read_config(
        "smoke", ["seed=7", "error_stage.steps=3"]
    )
    (tmp_path / "base.yaml").write_text("extends: mine.yaml")
    with pytest.raises(InputError, match="extends itself"):
        read_config(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(("kind", "scale"), all_shipped_weights())
def test_the_configs_describe_the_shipped_models(kind, scale):
    names = {"fsr": f"x{scale}", "fsr-compressed": f"x{scale}_compressed", "fsr-real": "x4_real"}
    names["fsr-texture"] = "x4_texture"
    config = read_config(names.get(kind, f"{kind}_x{scale}"))
    assert config.model == read_weights(shipped_weights(scale, kind)).settings


def test_the_shipped_weights_fit_their_budget():
    assert sum(path.stat().st_size for path in all_shipped_weights().values()) < 22e6
