import os
from pathlib import Path

import jax
import pytest

# Set before JAX starts: the training tests compare four devices with one.
jax.config.update("jax_num_cpu_devices", 4)
jax.config.update("jax_numpy_rank_promotion", "raise")


@pytest.fixture(scope="session", autouse=True)
def leave_the_users_cache_alone(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds benchmarks/ and formats/; see docs/development.md."""
    if not os.environ.get("FSR_DATA"):
        pytest.skip("set FSR_DATA to the folder of real data")
    return Path(os.environ["FSR_DATA"])


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
