"""Which devices a run uses: this machine's, and those of any others that join it."""

import ipaddress
import math
import os
import socket
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from fsr_jax.errors import require
from fsr_jax.inference.dispatch import core_count


def use_cores_as_devices(batch_sizes: Iterable[int], hosts: int = 1) -> None:
    """XLA spreads one gradient badly over cores; a device for each nearly doubles the speed."""
    chosen_by_user = "device_count" in os.environ.get("XLA_FLAGS", "")
    if chosen_by_user or jax.config.values["jax_num_cpu_devices"] > 0:
        return
    cores, batch = core_count(), math.gcd(*batch_sizes)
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
    bind = bind_address(str(coordinator))
    jax.distributed.initialize(coordinator, hosts, host, coordinator_bind_address=bind)


def bind_address(coordinator: str) -> str | None:
    """The coordinator's own address if that is one of this machine's, and else JAX's default.

    A name is not trusted: behind a router it is no local address, and Debian gives it loopback's.
    """
    name = coordinator.rpartition(":")[0].strip("[]")
    try:
        address = ipaddress.ip_address("127.0.0.1" if name == "localhost" else name)
        with socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET) as probe:
            probe.bind((str(address), 0))
    except (ValueError, OSError):
        return None
    return coordinator


def highest_on_any_host(values: Any) -> np.ndarray:
    """Lets all hosts act together on what one of them has seen."""
    if jax.process_count() == 1:
        return np.asarray(values)
    return multihost_utils.process_allgather(values).max(axis=0)


def meet() -> None:
    """Waits for the other hosts."""
    highest_on_any_host(np.int32(0))
