"""Runs one stage to its end, from its newest checkpoint."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from fsr_jax.errors import require
from fsr_jax.methods.model import Params
from train.checkpoints import Checkpoints, Progress
from train.progress import Reporter
from train.stages import Stage
from train.step import State, make_optimiser, make_step


def run_stage(
    stage: Stage, params: Params, validate: Callable[[Params], float], workdir: Path, interval: int
) -> Progress:
    """Trains the stage's network from `params`; saves and validates every `interval` steps."""
    total = stage.config.steps
    optimiser = make_optimiser(stage.config)
    take_step = make_step(stage.loss, optimiser, jax.local_devices(), stage.config.ema)
    average = params if stage.config.ema else None
    start = Progress(0, jax.device_get(State(params, jax.jit(optimiser.init)(params), average)))
    with Checkpoints(workdir, stage.network) as checkpoints:
        progress = checkpoints.latest(start)
        if progress.step == total:
            return progress
        if progress.step:
            print(f"Resuming {stage.network} from step {progress.step}.")
        state = progress.state
        batch = stage.batch(progress.step)
        reporter = Reporter(stage.network, progress.step, total)
        with _deferred_signals() as signals, contextlib.closing(reporter):
            for step in range(progress.step + 1, total + 1):
                state, pending_loss = take_step(state, batch)
                if step < total:
                    batch = stage.batch(step)  # Drawn while the devices work.
                loss = float(pending_loss)
                _require_finite(loss, "the loss", step)
                reporter.advance(step, loss)
                if step % interval and step < total and not signals:
                    continue
                progress = Progress(step, jax.device_get(state))
                _require_finite(progress.state, "the weights or moments", step)
                checkpoints.save(progress)
                if not signals:
                    reporter.say(step, f"validation PSNR {validate(progress.state.result):.3f} dB")
                if signals:
                    reporter.say(step, "saved; the same command resumes")
                    raise SystemExit(128 + signals[0])
    return progress


def _require_finite(values: Any, name: str, step: int) -> None:
    require(
        all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)),
        f"{name} became NaN or infinite at step {step}; any earlier checkpoint is kept. "
        "Try a lower learning_rate",
    )


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the loop can save before it stops."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
