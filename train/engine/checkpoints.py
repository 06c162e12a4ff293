"""A stage's orbax checkpoints, each with a checksum. docs/training.md has their format."""

import secrets
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint as ocp

from fsr_jax.methods.model import Params
from train.data.datasets import fingerprint
from train.engine.hosts import meet
from train.engine.step import State

_KEPT = 2


class Best(NamedTuple):
    """The weights that validated best so far."""

    params: Params
    step: int
    merit: float
    psnr: float


class Progress(NamedTuple):
    state: State
    step: int = 0
    position: float = 0.0  # Along the schedule; see `pace`.
    upstream: int = 0  # The steps that earlier stages had taken when this one began.
    is_warm: bool = False  # Whether its network had been trained before it began.
    best: Best | None = None

    @property
    def result(self) -> Params:
        return self.best.params if self.best else self.state.result


def save_checkpoint(workdir: Path, stage: str, progress: Progress) -> None:
    folder, tree = _folder(workdir, stage), _as_tree(progress)
    tree["sha256"] = _checksum(tree)
    with ocp.Checkpointer(ocp.StandardCheckpointHandler()) as checkpointer:
        checkpointer.save(folder / str(progress.step), tree)
    if jax.process_index() == 0:
        # Those that a killed run left half written go too.
        for path in [*_newest_first(folder)[_KEPT:], *folder.glob("*.orbax-checkpoint-tmp*")]:
            shutil.rmtree(path)


def latest_checkpoint(workdir: Path, stage: str, start: Progress) -> Progress:
    """The newest sound one, or else `start`. Damaged ones are named, and moved out of the way."""
    found, damaged = start, []
    for path in _newest_first(_folder(workdir, stage)):
        try:
            found = _read(path, start)
            break
        # Orbax and its storage raise errors of many kinds on a damaged file.
        except Exception:
            damaged.append(path)
    meet()
    for path in damaged if jax.process_index() == 0 else ():
        aside = workdir / "damaged" / f"{stage}-{path.name}-{secrets.token_hex(4)}"
        aside.parent.mkdir(exist_ok=True)
        path.rename(aside)
        print(f"The checkpoint {path} is damaged, and was moved to {aside}.")
    meet()
    return found


def _folder(workdir: Path, stage: str) -> Path:
    return (workdir / "checkpoints" / stage).absolute()


def _newest_first(folder: Path) -> list[Path]:
    steps = [path for path in folder.glob("*") if path.name.isdecimal()]
    return sorted(steps, key=lambda path: -int(path.name))


def _read(path: Path, start: Progress) -> Progress:
    is_version_1 = (version_1 := path / "default").is_dir()
    with ocp.Checkpointer(ocp.PyTreeCheckpointHandler()) as checkpointer:
        tree = checkpointer.restore(version_1 if is_version_1 else path)
    moments = jax.tree.unflatten(jax.tree.structure(start.state.optimiser), tree["optimiser"])
    state = State(tree["params"], moments, tree.get("average"), tree.get("opponents"))
    step = int(path.name)
    # Orbax restores arrays of the wrong shape without a word.
    if jax.tree.map(np.shape, state) != jax.tree.map(np.shape, start.state):
        raise ValueError("its tensors do not fit")
    if is_version_1:  # It has the state alone.
        return start._replace(state=state, step=step, position=float(step), is_warm=False)
    if not np.array_equal(tree.pop("sha256"), _checksum(tree)):
        raise ValueError("its checksum does not match")
    position, upstream, is_warm, best_step, merit, psnr = tree["figures"].tolist()
    best = Best(tree["best"], int(best_step), merit, psnr)
    return Progress(state, step, position, int(upstream), bool(is_warm), best)


def _as_tree(progress: Progress) -> dict[str, Any]:
    # NumPy arrays carry no placement, so a run resumes on any number of devices.
    (params, moments, average, opponents), best = progress.state, progress.best
    assert best
    figures = np.array([progress.position, progress.upstream, progress.is_warm, *best[1:]], float)
    tree = {"params": params, "optimiser": jax.tree.leaves(moments), "best": best.params}
    optional = {"average": average, "opponents": opponents}
    return tree | {"figures": figures} | {name: part for name, part in optional.items() if part}


def _checksum(tree: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(fingerprint(tree)), np.uint8)
