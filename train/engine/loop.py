"""Runs one stage to its end. This is the project's only training loop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from fsr_jax.errors import require
from fsr_jax.methods.model import Params
from train.config import Config
from train.engine.checkpoints import Best, Progress, save_checkpoint
from train.engine.hosts import highest_on_any_host
from train.engine.optimiser import make_schedule
from train.engine.pace import Clock, Pace
from train.engine.progress import Reporter
from train.engine.stage import Stage
from train.engine.step import MOST_STEPS
from train.engine.tensorboard import Board
from train.engine.trainer import Trainer
from train.engine.workers import Workers
from train.losses import network_terms


class Context(NamedTuple):
    """What all stages of a run share."""

    config: Config
    workdir: Path
    workers: Workers
    clock: Clock
    export: Callable[[Stage, Progress], None]


def run_stage(
    stage: Stage, params: Params, progress: Progress, context: Context, end: float | None = None
) -> Progress:
    """Trains the stage's network among `params`, until the clock reads `end` if that is given."""
    config, workdir, workers, clock, export = context
    total, interval = stage.config.steps, config.checkpoint_steps
    if progress.position:
        print(f"Resuming {stage.name} from step {progress.step}.")
    trainer = Trainer(stage, params, progress.state, workers, config.seed, starts_full=end is None)
    schedule = jax.jit(make_schedule(stage.config))
    with ExitStack() as stack:
        reporter = stack.enter_context(closing(Reporter(stage.name, total, end and end - clock())))
        board = stack.enter_context(closing(Board(workdir, stage.name, progress.step)))
        signals = stack.enter_context(_deferred_signals())

        def validated(progress: Progress) -> Progress:
            result = progress.state.result
            validation = stage.validate(params | {stage.network: result})
            reporter.validation(progress.step, validation)
            board.validation(progress.step, validation)
            # Hosts may round differently, and must keep the same weights.
            merit = float(highest_on_any_host(np.float32(validation.merit)))
            # A perceptual or adversarial loss gives up PSNR on purpose, so its last weights count.
            is_scored = not network_terms(stage.config.loss)
            if is_scored and progress.best and progress.best.merit >= merit:
                return progress
            return progress._replace(best=Best(result, progress.step, merit, validation.psnr))

        def stop_signal() -> int:
            return int(highest_on_any_host(np.int32(max(signals, default=0))))

        if progress.best is None:
            progress = validated(progress)
        pace = Pace(progress.position, total, clock(), end)
        while progress.position < total:
            done = progress.step
            most = min(trainer.most_steps, interval - done % interval)
            positions = pace.next(progress.position, clock(), most)
            count = len(positions) - 1
            rates = np.asarray(schedule(np.resize(positions, MOST_STEPS)))[:count]
            terms = trainer.take(done, _eased(rates, stage, progress))
            progress = progress._replace(step=done + count, position=float(positions[-1]))
            _require_finite(terms, "the loss", progress.step)
            reporter.advance(progress.step, progress.position, terms)
            board.losses(done, terms)

            stop = stop_signal()
            is_due = progress.step % interval == 0 or progress.position >= total
            if not (is_due or stop):
                continue
            progress = progress._replace(state=trainer.state)
            _require_finite(progress.state, "the weights or moments", progress.step)
            # A chance stop must not add a candidate for the best, or resuming would not be exact.
            progress = validated(progress) if is_due else progress
            save_checkpoint(workdir, stage.name, progress)
            export(stage, progress if is_due else validated(progress))
            if stop := stop_signal():
                reporter.say(progress.step, "saved; the same command resumes")
                raise SystemExit(128 + stop)
    return progress


def _eased(rates: np.ndarray, stage: Stage, progress: Progress) -> np.ndarray:
    """A few steps at the full rate would undo more of a trained network than they could mend."""
    if not (progress.is_warm and stage.config.init_warmup):
        return rates
    steps = progress.step + 1 + np.arange(len(rates))
    return np.minimum(rates, stage.config.learning_rate * (steps / stage.config.init_warmup) ** 2)


def _require_finite(values: Any, name: str, step: int) -> None:
    require(
        all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)),
        f"{name} became NaN or infinite by step {step}; any earlier checkpoint is kept. "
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
