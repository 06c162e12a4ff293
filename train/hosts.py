"""Which devices a run uses: this machine's, and those of any others that join it."""

import math
import os
import sys

import jax
import numpy as np
from jax.experimental import multihost_utils

from fsr_jax.errors import require
from train.config import Config


def use_cores_as_devices(config: Config, hosts: int) -> None:
    """XLA spreads one gradient badly over cores; a device for each nearly doubles the speed."""
    chosen_by_user = "device_count" in os.environ.get("XLA_FLAGS", "")
    if chosen_by_user or jax.config.values["jax_num_cpu_devices"] > 0:
        return
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    batch = math.gcd(*(stage.batch_size for stage in config.stages))
    counts = [count for count in range(1, cores + 1) if batch % (count * hosts) == 0]
    jax.config.update("jax_num_cpu_devices", max(counts, default=1))


def join_hosts(coordinator: str | None, hosts: int, host: int | None) -> None:
    """Waits for the other hosts, if there are any."""
    if coordinator is None and host is None and hosts == 1:
        return
    require(
        coordinator is not None and host is not None and hosts > 1,
        "for several hosts, give all of --coordinator, --hosts and --host",
    )
    require(host in range(hosts), f"--host must be from 0 to {hosts - 1}")
    require(
        str(coordinator).rpartition(":")[2].isdecimal(),
        f"--coordinator takes ADDRESS:PORT, not '{coordinator}'",
    )
    jax.distributed.initialize(coordinator, hosts, host, coordinator_bind_address=coordinator)


def highest_on_any_host(value: int) -> int:
    """Lets all hosts act together on what one of them has seen."""
    if jax.process_count() == 1:
        return value
    return int(multihost_utils.process_allgather(np.int32(value)).max())
