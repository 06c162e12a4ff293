"""Runs one stage to its end, from its newest checkpoint."""

import collections
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from fsr_jax.errors import require
from fsr_jax.methods.model import Params
from train.board import Board
from train.checkpoints import Checkpoints, Progress
from train.hosts import highest_on_any_host
from train.optimiser import make_optimiser
from train.progress import Reporter
from train.stage import Stage
from train.step import State, Step, in_bfloat16, make_step

# A loss is read this much later, so that a GPU has its next steps to go on with.
_STEPS_AHEAD = 2


def run_stage(stage: Stage, params: Params, workdir: Path, interval: int) -> Params:
    """Trains the stage's network among `params`; saves and validates every `interval` steps."""
    total = stage.config.steps
    take_step, start = stage_step(stage, params[stage.network])
    with ExitStack() as stack:
        checkpoints = stack.enter_context(Checkpoints(workdir, stage.name))
        done, state = checkpoints.latest(Progress(0, start))
        if done == total:
            return params | {stage.network: state.result}
        if done:
            print(f"Resuming {stage.name} from step {done}.")
        batches = stack.enter_context(closing(stage.batches(range(done, total))))
        reporter = stack.enter_context(closing(Reporter(stage.name, done, total)))
        board = stack.enter_context(closing(Board(workdir, stage.name, done)))
        signals = stack.enter_context(_deferred_signals())
        losses: collections.deque[tuple[int, Array]] = collections.deque()

        def report_losses(left: int) -> None:
            while len(losses) > left:
                step, value = losses[0][0], float(losses.popleft()[1])
                _require_finite(value, "the loss", step)
                reporter.advance(step, value)
                board.loss(step, value)

        for step, batch in enumerate(batches, done + 1):
            state, loss = take_step(state, batch)
            losses.append((step, loss))
            report_losses(left=0 if jax.default_backend() == "cpu" else _STEPS_AHEAD)
            stop = highest_on_any_host(max(signals, default=0))
            if step % interval and step < total and not stop:
                continue
            report_losses(left=0)
            saved = jax.device_get(state)
            _require_finite(saved, "the weights or moments", step)
            checkpoints.save(Progress(step, saved))
            if not stop:
                validation = stage.validate(params | {stage.network: saved.result})
                reporter.say(step, f"validation PSNR {validation.psnr:.3f} dB")
                board.validation(step, validation)
                stop = highest_on_any_host(max(signals, default=0))
            if stop:
                reporter.say(step, "saved; the same command resumes")
                raise SystemExit(128 + stop)
    return params | {stage.network: saved.result}


def stage_step(stage: Stage, params: Params) -> tuple[Step, State]:
    """The stage's step on all devices, and its state before the first one."""
    config, optimiser = stage.config, make_optimiser(stage.config)
    is_quicker = jax.default_backend() != "cpu"
    loss = in_bfloat16(stage.loss) if config.bfloat16 and is_quicker else stage.loss
    start = State(params, jax.jit(optimiser.init)(params), params if config.ema else None)
    return make_step(loss, optimiser, jax.devices(), config.ema), jax.device_get(start)


def _require_finite(values: Any, name: str, step: int) -> None:
    require(
        all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)),
        f"{name} became NaN or infinite at step {step}; any earlier checkpoint is kept. "
        "Try a lower learning_rate",
    )


@contextmanager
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
