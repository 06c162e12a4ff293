"""A series of runs under one time limit, which goes on from nothing but the exported weights."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax

from fsr_jax.errors import require
from fsr_jax.io.weights import read_weights
from fsr_jax.schema import from_plain
from train.config import Config, read_config
from train.config_files import read_preset
from train.data.datasets import load_dataset
from train.engine.hosts import use_cores_as_devices
from train.engine.pace import Clock
from train.engine.run import train
from train.engine.workdir import locked
from train.engine.workers import start_workers

_WARMUP_WHEN_CONTINUED = 50  # The optimiser's moments are not exported, and must form again.


@dataclasses.dataclass(frozen=True)
class Item:
    """A row of `configs/releases/photos.yaml`."""

    name: str
    config: str
    time: float
    init: str = ""
    set: tuple[str, ...] = ()  # Changes to its config, as `--set` takes them.
    # Then a GPU takes only the config's steps. In all that would fit into its time, the weights
    # would drift too far from those that they are blended with.
    stays_close: bool = False


class _Job(NamedTuple):
    output: Path
    workdir: Path
    config: Config
    init: Path | None
    time: float  # With none, it takes its config's steps.


def release_plan() -> tuple[Item, ...]:
    return from_plain(tuple[Item, ...], read_preset("release", "photos"), "the release")


def train_series(
    out: Path,
    only: Sequence[str],
    data: dict[str, Any],
    is_rehearsal: bool,
    clock: Clock,
    end: float | None,
) -> None:
    """`data` holds changes to each config's `data`."""
    names = [item.name for item in release_plan()]
    for name in only:
        require(name in names, f"unknown model '{name}'; choose from {', '.join(names)}")
    items = [item for item in release_plan() if item.name in (only or names)]
    profile = "rehearsal" if is_rehearsal else None
    configs = (read_config(item.config, (), profile) for item in items)
    use_cores_as_devices(stage.batch_size for config in configs for stage in config.stages)
    profile = profile or (None if jax.default_backend() == "cpu" else "gpu")
    with locked(out):
        jobs = [job for item in items if (job := _what_is_left(item, profile, data, out))]
        for job in jobs:
            is_coming = any(job.init == other.output for other in jobs)
            require(not job.init or is_coming or job.init.exists(), f"train {job.init} first")
        if jobs:
            _train_all(jobs, out, clock, end)
    print(f"{', '.join(item.name for item in items)}: finished, in {out}")


def _train_all(jobs: Sequence[_Job], out: Path, clock: Clock, end: float | None) -> None:
    dataset = load_dataset(jobs[0].config)
    require(
        all(image.lr is None for image in (*dataset.images, *dataset.held_out) if image),
        "supplied LR images fit one scale only; give --data the HR ones alone",
    )
    with start_workers(dataset.images, jobs[0].config.data.workers, out) as workers:
        for index, job in enumerate(jobs):
            now, own_end = clock(), None
            if end and job.time:
                own_end = now + max(end - now, 0) * job.time / sum(x.time for x in jobs[index:])
            print(f"{job.output.stem}:")
            shared: dict[str, Any] = {"clock": clock, "workers": workers}
            train(
                job.config, dataset, job.workdir, job.init, end=own_end, copy=job.output, **shared
            )


def _what_is_left(item: Item, profile: str | None, data: dict[str, Any], out: Path) -> _Job | None:
    config, output = read_config(item.config, item.set, profile), out / f"{item.name}.safetensors"
    time = 0 if item.stays_close and profile == "gpu" else item.time
    config = dataclasses.replace(config, data=dataclasses.replace(config.data, **data))
    if not output.exists():
        init = out / f"{item.init}.safetensors" if item.init else None
        return _Job(output, _new_workdir(out, item.name), config, init, time)
    model = read_weights(output)
    require(
        dataclasses.replace(model.settings, rounds=config.model.rounds) == config.model,
        f"{output} holds another architecture; give another --out",
    )
    record = model.training[-1] if model.training else {}
    if not record.get("unfinished"):
        return None
    rest = _continued(config, record)
    fraction = sum(each.steps for each in rest.stages) / sum(each.steps for each in config.stages)
    return _Job(output, _new_workdir(out, item.name), rest, output, time * fraction)


def _continued(config: Config, record: dict[str, Any]) -> Config:
    """Each stage takes the rest of its steps, from the rate that it had fallen to."""
    changes: dict[str, Any] = {}
    for name, stage in zip(config.stage_names, config.stages, strict=True):
        kind, earlier = name.removesuffix("_stage"), record["config"][name]
        parts = [part for key, part in record["unfinished"].items() if key.startswith(kind)]
        left = max(parts, default=0)
        changes[name] = dataclasses.replace(
            stage,
            steps=math.ceil(earlier["steps"] * left),
            learning_rate=earlier["learning_rate"] * (left or 1),
            init_warmup=stage.init_warmup if left == 1 else _WARMUP_WHEN_CONTINUED,
        )
    return dataclasses.replace(config, **changes)


def _new_workdir(out: Path, name: str) -> Path:
    earlier = [int(path.name) for path in (out / "runs" / name).glob("*") if path.name.isdecimal()]
    return out / "runs" / name / str(max(earlier, default=0) + 1)
