"""Trains every stage of a model, and writes WORKDIR/weights.safetensors.

Run the same command again to resume.
"""

import argparse
import dataclasses
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import jax

from fsr_jax.cli.console import Parser, positive_integer, run_command
from train.config import Config, cap_steps, read_config
from train.run import train
from train.sources import load_pictures


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m train.main", description=__doc__)
    add = parser.add_argument
    add("--config", required=True, help="a name in configs/, such as x4 or smoke, or a YAML file")
    add("--data", metavar="DIR", help="a folder of pictures, or 'sample' for scikit-image's")
    add("--validation", metavar="DIR", help="pictures to validate on (default: some of --data)")
    add("--workdir", type=Path, metavar="DIR", help="for the results (default: runs/CONFIG)")
    add("--steps", type=positive_integer, metavar="N", help="train each stage for at most N steps")
    add("--init", type=Path, metavar="WEIGHTS", help="start from these weights")
    add(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="change the config, as in error_stage.batch_size=16",
    )
    return run_command(parser, _train, argv)


def _train(arguments: argparse.Namespace) -> None:
    config = read_config(arguments.config, arguments.set)
    data = dataclasses.replace(
        config.data,
        source=arguments.data or config.data.source,
        validation=arguments.validation or config.data.validation,
    )
    config = dataclasses.replace(config, data=data)
    if arguments.steps:
        config = cap_steps(config, arguments.steps)
    _use_cores_as_devices(config)
    workdir = arguments.workdir or Path("runs") / Path(arguments.config).stem
    train(config, *load_pictures(config), workdir, arguments.init)
    print(f"Wrote {workdir / 'weights.safetensors'}")


def _use_cores_as_devices(config: Config) -> None:
    """XLA spreads one gradient badly over cores; a device for each nearly doubles the speed."""
    chosen_by_user = "device_count" in os.environ.get("XLA_FLAGS", "")
    if chosen_by_user or jax.config.values["jax_num_cpu_devices"] > 0:
        return
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    batch = math.gcd(*(stage.batch_size for stage in config.stages))
    count = max(count for count in range(1, cores + 1) if batch % count == 0)
    jax.config.update("jax_num_cpu_devices", count)


if __name__ == "__main__":
    sys.exit(main())
