import pytest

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
