import gc
import os
from pathlib import Path

import jax
import pytest

from fsr_jax.cli.startup import keep_memory

# Tracing makes many lasting objects, and sweeping them often slows the suite.
gc.set_threshold(100_000)
keep_memory()
# Most of the suite's time is compilation, so LLVM runs fewer passes.
# XLA_FLAGS= runs the suite on the code that users get.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1")
# Set before JAX starts: the training tests compare four devices with one.
jax.config.update("jax_num_cpu_devices", 4)
jax.config.update("jax_numpy_rank_promotion", "raise")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left to finish one alone."""
    slowest = "test_processes", "test_run", "test_tasks", "test_paper", "test_extending"
    items.sort(key=lambda item: item.path.stem not in slowest)


@pytest.fixture(scope="session", autouse=True)
def share_compilations(tmp_path_factory):
    """Among the workers and the processes that tests start; and not with the user's own cache."""
    base = tmp_path_factory.getbasetemp()
    cache = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
    os.environ["XDG_CACHE_HOME"] = cache
    for name, value in [
        ("jax_compilation_cache_dir", cache),
        ("jax_compilation_cache_max_size", 2**30),  # With a limit, JAX locks the folder.
        ("jax_persistent_cache_min_compile_time_secs", 0.1),
    ]:
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds benchmarks/ and formats/; see docs/development.md."""
    if not os.environ.get("FSR_DATA"):
        pytest.skip("set FSR_DATA to the folder of real data")
    return Path(os.environ["FSR_DATA"])


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
