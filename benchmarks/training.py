"""Times a step of each training stage, and the share of that time spent waiting for its batch."""

import argparse
import contextlib
import time

import jax

from fsr_jax.methods import fsr
from train.config import read_config
from train.hosts import use_cores_as_devices
from train.kinds.fsr import error_stage, recovery_stage
from train.loop import stage_step
from train.sources import load_pictures
from train.stage import Setup

_WARM, _TIMED = 5, 50


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--config", default="x4")
    parser.add_argument("--data", default="sample")
    arguments = parser.parse_args()
    config = read_config(arguments.config, [f"data.source={arguments.data}"])
    use_cores_as_devices(config, hosts=1)
    pictures, _ = load_pictures(config)
    params = jax.device_get(fsr.initial_params(config.model, jax.random.key(0)))
    print(f"{jax.device_count()} x {jax.devices()[0].device_kind}")
    for make_stage in (error_stage, recovery_stage):
        stage = make_stage(Setup(config, pictures), params)
        take_step, state = stage_step(stage, params[stage.network])
        waits, steps = [], []
        with contextlib.closing(stage.batches(range(_WARM + _TIMED))) as batches:
            for _ in range(_WARM + _TIMED):
                asked = time.perf_counter()
                batch = next(batches)
                waits.append(time.perf_counter() - asked)
                state, _ = jax.block_until_ready(take_step(state, batch))
                steps.append(time.perf_counter() - asked)
        seconds = sum(steps[_WARM:])
        print(
            f"{stage.name}: {seconds / _TIMED:.3f} s a step, {sum(waits[_WARM:]) / seconds:.1%} of "
            f"it waiting; {waits[0]:.0f} s for the first batch, with any pool"
        )


if __name__ == "__main__":
    main()
