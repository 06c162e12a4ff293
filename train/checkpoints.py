"""A run's folder: what run it belongs to, and each stage's orbax checkpoints."""

import json
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple, Self

import jax
import orbax.checkpoint as ocp
from flax.traverse_util import flatten_dict

from fsr_jax.errors import InputError, require
from fsr_jax.files.atomic import write_atomically
from fsr_jax.records import from_plain
from train.config import Config
from train.step import State

FORMAT_VERSION = 1


class Progress(NamedTuple):
    step: int
    state: State


def claim_workdir(workdir: Path, identity: dict[str, Any]) -> None:
    """Marks `workdir` as this run's, or refuses it if it holds another run's work.

    Orbax restores into a template of the wrong shape without a word, so this is the only guard.
    """
    marker = workdir / "run.json"
    wanted = json.loads(json.dumps({"version": FORMAT_VERSION} | identity))
    advice = "give another --workdir"
    if not any(workdir.glob("checkpoints/*/*")) and not (workdir / "weights.safetensors").exists():
        write_atomically(marker, json.dumps(wanted, indent=2).encode())
        return
    try:
        stored = json.loads(marker.read_bytes())
        # A key that is newer than the run had its default there.
        stored["config"] = from_plain(Config, stored["config"]).as_plain()
        found = flatten_dict(json.loads(json.dumps(stored)), sep=".")
    except (OSError, ValueError, KeyError):
        raise InputError(f"{workdir} holds results but no readable run.json; {advice}") from None
    changes = [
        f"{key.removeprefix('config.')} was {found.get(key)} and is now {value}"
        for key, value in flatten_dict(wanted, sep=".").items()
        if found.get(key) != value
    ]
    require(not changes, f"{workdir} holds another run ({'; '.join(changes)}); {advice}")


class Checkpoints:
    """The newest saved states of one stage."""

    def __init__(self, workdir: Path, stage: str) -> None:
        options = ocp.CheckpointManagerOptions(
            max_to_keep=2, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._manager = ocp.CheckpointManager(
            (workdir / "checkpoints" / stage).absolute(), options=options
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._manager.close()

    def save(self, progress: Progress) -> None:
        self._manager.save(progress.step, args=ocp.args.StandardSave(_as_tree(progress)))

    def latest(self, start: Progress) -> Progress:
        """The newest checkpoint, or `start` if there is none."""
        step = self._manager.latest_step()
        if step is None:
            return start
        tree = self._manager.restore(step, args=ocp.args.StandardRestore(_as_tree(start)))
        moments = jax.tree.unflatten(jax.tree.structure(start.state.optimiser), tree["optimiser"])
        return Progress(step, State(tree["params"], moments, tree.get("average")))


def _as_tree(progress: Progress) -> dict[str, Any]:
    # NumPy arrays carry no placement, so a run resumes on any number of devices.
    params, moments, average = jax.device_get(progress.state)
    tree = {"params": params, "optimiser": jax.tree.leaves(moments)}
    return tree | {"average": average} if average else tree
