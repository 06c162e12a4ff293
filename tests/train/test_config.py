import pytest

from fsr_jax.errors import InputError
from fsr_jax.files.weights import all_shipped_weights, read_weights, shipped_weights
from train.config import CONFIGS, cap_steps, read_config


@pytest.mark.parametrize("name", [path.stem for path in CONFIGS.glob("*.yaml")])
def test_every_shipped_config_trains_its_last_stage(name):
    config = read_config(name)
    assert config.stages[-1].steps > 0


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


@pytest.mark.parametrize(
    ("kind", "scale"), [key for key in all_shipped_weights() if key[0] != "quadtree-net"]
)
def test_the_configs_describe_the_shipped_models(kind, scale):
    names = {"fsr": f"x{scale}", "fsr-compressed": f"x{scale}_compressed"}
    config = read_config(names.get(kind, f"{kind}_x{scale}"))
    assert config.model == read_weights(shipped_weights(scale, kind)).settings
