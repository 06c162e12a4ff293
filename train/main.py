"""Trains every stage of a model, and writes WORKDIR/weights.safetensors.

Run the same command again to resume.
"""

import argparse
import dataclasses
import functools
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from fsr_jax.cli.console import Parser, positive_integer, positive_number, run_command
from fsr_jax.cli.startup import prepare_for_jax
from fsr_jax.errors import require


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m train.main", description=__doc__)
    add = parser.add_argument
    add("--config", required=True, help="a name in configs/, such as x4 or smoke, or a YAML file")
    add("--data", nargs="+", metavar="DIR", help="folders of images or of HR and LR; or 'sample'")
    add("--validation", metavar="DIR", help="images to validate on (default: some of --data)")
    add("--base", help="to recover: a method, MODULE:FUNCTION, or a folder of a tool's results")
    add("--workdir", type=Path, metavar="DIR", help="for the results (default: runs/CONFIG)")
    add("--steps", type=positive_integer, metavar="N", help="train each stage for at most N steps")
    add(
        "--minutes",
        type=positive_number,
        metavar="N",
        help="take as many steps as fit in this time",
    )
    add("--profile", metavar="NAME", help="gpu for large batches, or rehearsal for a tiny run")
    add("--init", type=Path, metavar="WEIGHTS", help="start from these weights")
    add("--init-recovery", type=Path, metavar="WEIGHTS", help="but the recovery network from these")
    add(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="change the config, as in error_stage.batch_size=16",
    )
    add = parser.add_argument_group("several hosts, which share the workdir").add_argument
    add("--coordinator", metavar="ADDRESS:PORT", help="where host 0 listens")
    add("--hosts", type=positive_integer, default=1, metavar="N", help="how many there are")
    add("--host", type=int, metavar="I", help="which one this is, from 0")
    return run_command(parser, functools.partial(_train, start=time.monotonic()), argv)


def _train(arguments: argparse.Namespace, start: float) -> None:
    prepare_for_jax()
    # Imported late: the cache must be named first, and a time limit counts the import too.
    from train.config import cap_steps, read_config
    from train.data.datasets import load_dataset
    from train.engine.hosts import join_hosts, use_cores_as_devices
    from train.engine.pace import Clock
    from train.engine.run import train

    require(not (arguments.steps and arguments.minutes), "give --steps or --minutes, not both")
    require(arguments.init or not arguments.init_recovery, "--init-recovery needs --init")
    config = read_config(arguments.config, arguments.set, arguments.profile)
    data = dataclasses.replace(
        config.data,
        source=tuple(arguments.data or config.data.source),
        validation=arguments.validation or config.data.validation,
        base=arguments.base or config.data.base,
    )
    config = dataclasses.replace(config, data=data)
    if arguments.steps:
        config = cap_steps(config, arguments.steps)
    use_cores_as_devices((stage.batch_size for stage in config.stages), arguments.hosts)
    join_hosts(arguments.coordinator, arguments.hosts, arguments.host)
    workdir = arguments.workdir or Path("runs") / Path(arguments.config).stem
    end = arguments.minutes and 60 * arguments.minutes
    dataset, clock = load_dataset(config), Clock(start)
    train(config, dataset, workdir, arguments.init, arguments.init_recovery, clock=clock, end=end)
    print(f"Wrote {workdir / 'weights.safetensors'}")


if __name__ == "__main__":
    sys.exit(main())
