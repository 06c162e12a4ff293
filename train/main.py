"""Trains every stage of a model, and writes WORKDIR/weights.safetensors.

Run the same command again to resume.
"""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from fsr_jax.cli.console import Parser, positive_integer, run_command
from train.config import cap_steps, read_config
from train.hosts import join_hosts, use_cores_as_devices
from train.run import train
from train.sources import load_pictures


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m train.main", description=__doc__)
    add = parser.add_argument
    add("--config", required=True, help="a name in configs/, such as x4 or smoke, or a YAML file")
    add("--data", metavar="DIR", help="a folder of pictures, or of HR and LR folders; or 'sample'")
    add("--validation", metavar="DIR", help="pictures to validate on (default: some of --data)")
    add("--base", help="to recover: a method, MODULE:FUNCTION, or a folder of a tool's results")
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
    add = parser.add_argument_group("several hosts, which share the workdir").add_argument
    add("--coordinator", metavar="ADDRESS:PORT", help="where host 0 listens")
    add("--hosts", type=positive_integer, default=1, metavar="N", help="how many there are")
    add("--host", type=int, metavar="I", help="which one this is, from 0")
    return run_command(parser, _train, argv)


def _train(arguments: argparse.Namespace) -> None:
    config = read_config(arguments.config, arguments.set)
    data = dataclasses.replace(
        config.data,
        source=arguments.data or config.data.source,
        validation=arguments.validation or config.data.validation,
        base=arguments.base or config.data.base,
    )
    config = dataclasses.replace(config, data=data)
    if arguments.steps:
        config = cap_steps(config, arguments.steps)
    use_cores_as_devices(config, arguments.hosts)
    join_hosts(arguments.coordinator, arguments.hosts, arguments.host)
    workdir = arguments.workdir or Path("runs") / Path(arguments.config).stem
    train(config, *load_pictures(config), workdir, arguments.init)
    print(f"Wrote {workdir / 'weights.safetensors'}")


if __name__ == "__main__":
    sys.exit(main())
