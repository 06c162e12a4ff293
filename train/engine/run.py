"""A whole run: every stage in turn, with the weights file kept up to date."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jax
import numpy as np

from fsr_jax.errors import require
from fsr_jax.io.weights import read_weights, weights_hash, write_weights
from fsr_jax.methods.model import Model, Params
from train.config import Config
from train.data.datasets import Dataset
from train.engine.checkpoints import Progress, latest_checkpoint
from train.engine.hosts import highest_on_any_host
from train.engine.loop import Context, run_stage
from train.engine.pace import Clock, time_fractions
from train.engine.stage import Stage
from train.engine.step import initial_state
from train.engine.trainer import Trainer
from train.engine.warm_start import warm_start, whole_recovery
from train.engine.workdir import claim_workdir, locked
from train.engine.workers import Workers, start_workers

_SECONDS_TO_SAVE = 0.5


def train(
    config: Config,
    dataset: Dataset,
    workdir: Path,
    init: Path | None = None,
    init_recovery: Path | None = None,
    *,
    clock: Clock | None = None,
    end: float | None = None,
    workers: Workers | None = None,
    copy: Path | None = None,
) -> Model:
    """Trains or resumes the run in `workdir`, and writes `weights.safetensors` there and to `copy`.

    With an `end`, the stages take as many steps as fit before `clock` reads that.
    """
    devices = jax.devices()
    for size in (stage.batch_size for stage in config.stages):
        require(
            size % len(devices) == 0,
            f"a batch_size of {size} does not divide among {len(devices)} devices",
        )
    outputs = [workdir / "weights.safetensors", *([copy] if copy else [])]
    run = _Run(config, dataset, init, init_recovery, outputs)
    with ExitStack() as stack:
        stack.enter_context(locked(workdir))
        claim_workdir(workdir, run.identity, dataset)
        count = sum(leaf.size for leaf in jax.tree.leaves(run.start))
        print(
            f"Training {count:,} parameters on {len(dataset.images)} images, validating on "
            f"{len(dataset.held_out)}, with {run.hardware}."
        )
        run.restore(workdir)
        if workers is None:
            workers = stack.enter_context(
                start_workers(dataset.images, config.data.workers, workdir)
            )
        return run.finish(Context(config, workdir, workers, clock or Clock(), run.export), end)


class _Run:
    def __init__(
        self,
        config: Config,
        dataset: Dataset,
        init: Path | None,
        init_recovery: Path | None,
        outputs: Sequence[Path],
    ) -> None:
        self.config, self.outputs = config, outputs
        # The default generator takes three times as long to compile.
        key = jax.random.key(config.seed, impl="rbg")
        self.start = jax.device_get(config.model.initial_params(key))
        self.history: tuple[dict[str, Any], ...] = ()
        self.warm: set[str] = set()
        if init:
            earlier = read_weights(init)
            self.start, self.warm = warm_start(self.start, config.model.scale, earlier)
            self.history = earlier.training
        if init_recovery:
            self.start |= whole_recovery(self.start, config.model, read_weights(init_recovery))
            self.warm |= {"recovery_network"}
        hashes = [weights_hash(path) for path in (init, init_recovery) if path]
        # All that decides the result. Data is known by its content, not by its path.
        self.identity = {
            "config": config.as_plain(),
            "data": {"images": len(dataset.images), "sha256": dataset.sha256},
            "init": " ".join(hashes) or None,
        }
        self.hardware = f"{jax.device_count()} x {jax.devices()[0].device_kind}"
        self.stages = config.task.stages(config, dataset.held_out)
        self.saved: dict[str, Progress] = {}  # Of each stage that has a checkpoint.

    def restore(self, workdir: Path) -> None:
        for stage in self.stages:
            start = self._beginning(stage, self.start)
            if (found := latest_checkpoint(workdir, stage.name, start)) is not start:
                self.saved[stage.name] = found

    def finish(self, context: Context, end: float | None) -> Model:
        params, figures = self.start, {}
        overheads = {} if end is None else self._rehearse(context.workers)
        for stage in self.stages:
            progress = self._where_to_go_on(stage, params)
            if progress.position < stage.config.steps:
                stage_end = end and self._end_of(stage, context.clock(), end, overheads)
                progress = run_stage(stage, params, progress, context, stage_end)
            params = params | {stage.network: progress.result}
            best = progress.best
            figures[stage.method] = best.psnr if best else stage.validate(params).psnr
            if best and best.step != progress.step:
                print(
                    f"{stage.name}: keeping the weights of step {best.step}, which validated best"
                )
        for method, figure in figures.items():
            print(f"{method}: validation PSNR {figure:.3f} dB")
        model = self._best_model()
        if model.settings != self.config.model:
            print(f"The weights have rounds: {model.settings.rounds}, which validated best.")
        return self._write(model, figures)

    def export(self, stage: Stage, progress: Progress) -> None:
        self.saved[stage.name] = progress
        figures = {each.method: saved.best.psnr for each, saved in self._begun() if saved.best}
        self._write(self._best_model(), figures)

    def _begun(self) -> list[tuple[Stage, Progress]]:
        return [
            (stage, self.saved[stage.name]) for stage in self.stages if stage.name in self.saved
        ]

    def _best_model(self) -> Model:
        """A model may do without its later stages, if they are new and have yet to earn a place."""
        params, choices = self.start, []
        for stage, saved in self._begun():
            params = params | {stage.network: saved.result}
            if stage.settings_so_far and saved.best:
                choices.append((saved.best.merit, Model(stage.settings_so_far, params)))
        is_judged = len(choices) == len(self._begun()) > 0
        if not is_judged or self.stages[-1].network in self.warm:
            return Model(self.config.model, params)
        return max(reversed(choices), key=lambda choice: choice[0])[1]

    def _beginning(self, stage: Stage, params: Params) -> Progress:
        state = initial_state(stage.config, params[stage.network])
        return Progress(state, upstream=self._upstream(stage), is_warm=stage.network in self.warm)

    def _upstream(self, stage: Stage) -> int:
        earlier = self.stages[: self.stages.index(stage)]
        return sum(self.saved[each.name].step for each in earlier if each.name in self.saved)

    def _where_to_go_on(self, stage: Stage, params: Params) -> Progress:
        saved = self.saved.get(stage.name) or self._beginning(stage, params)
        if saved.upstream == self._upstream(stage):
            return saved
        # An earlier stage was extended, so this one runs its schedule again, from what it has.
        return saved._replace(position=0.0, upstream=self._upstream(stage), best=None)

    def _unfinished(self) -> dict[Stage, float]:
        """Each stage that has steps to take, and its position."""
        positions: dict[Stage, float] = {}
        for stage in self.stages:
            saved = self.saved.get(stage.name)
            is_current = saved and not positions and saved.upstream == self._upstream(stage)
            position = saved.position if saved and is_current else 0.0
            if position < stage.config.steps:
                positions[stage] = position
        return positions

    def _rehearse(self, workers: Workers) -> dict[Stage, float]:
        """Compiles all that is to come, and gives the seconds of each stage's validate and save."""
        overheads = {}
        for stage in self._unfinished():
            state = initial_state(stage.config, self.start[stage.network])
            trainer = Trainer(stage, self.start, state, workers, self.config.seed, False)
            for row in range(len(stage.examples.prepare)):
                trainer.take(row * stage.examples.shows, np.zeros(1))
            seconds = np.float32(stage.validate(self.start).seconds + _SECONDS_TO_SAVE)
            overheads[stage] = float(highest_on_any_host(seconds))
        return overheads

    def _end_of(self, stage: Stage, now: float, end: float, overheads: dict[Stage, float]) -> float:
        """When the stage's last step must end. Each stage validates before and after its steps."""
        unfinished = self._unfinished()
        free = end - now - 2 * sum(overheads[each] for each in unfinished)
        fraction = time_fractions(list(unfinished), list(unfinished.values()))[0]
        return now + overheads[stage] + max(free, 0) * fraction

    def _write(self, model: Model, figures: dict[str, float]) -> Model:
        left = {stage.name: 1 - at / stage.config.steps for stage, at in self._unfinished().items()}
        record = self.identity | {
            "source": ", ".join(Path(each).resolve().name for each in self.config.data.source),
            "devices": self.hardware,
            "jax": jax.__version__,
            "steps": {name: saved.step for name, saved in self.saved.items()},
            "unfinished": left,
            "validation_psnr": figures,
        }
        model = Model(model.settings, model.params, (*self.history, record))
        for path in self.outputs if jax.process_index() == 0 else ():
            write_weights(path, model, self.config.float16)
        return model
