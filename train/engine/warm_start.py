"""Starting a run from earlier weights, which may be for another scale or architecture."""

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from fsr_jax.errors import require
from fsr_jax.imaging.resample import resampling_matrix
from fsr_jax.methods.model import Model, ModelSettings, Params

# Layers whose outputs are the sub-pixels of a pixel shuffle.
_SHUFFLED = ("tail", "shallow", "gates")


def warm_start(fresh: Params, scale: int, earlier: Model) -> tuple[Params, set[str]]:
    """Takes each tensor of `earlier` that has the name and shape of one in `fresh`.

    Also names the networks that it took whole, and at their own scale.
    """
    wanted, offered = flatten_dict(fresh), flatten_dict(earlier.params)
    for name, value in offered.items():
        if name[1] in _SHUFFLED and scale != earlier.settings.scale:
            offered[name] = _at_scale(value, earlier.settings.scale, scale)
        if name[1] == "fusion" and name in wanted:
            offered[name] = _for_more_blocks(value, wanted[name].shape[2])
    taken = {
        name: offered[name]
        for name, value in wanted.items()
        if name in offered and offered[name].shape == value.shape
    }
    require(bool(taken), "no tensor of the --init weights fits this config's architecture")
    print(f"Warm start: {len(taken)} of {len(wanted)} tensors fit; any others start afresh.")
    whole = set(fresh) - {name[0] for name in wanted.keys() - taken.keys()}
    if not earlier.settings.rounds:
        whole -= {"recovery_network"}  # It was never run, and so never trained.
    return unflatten_dict(wanted | taken), whole if scale == earlier.settings.scale else set()


def whole_recovery(fresh: Params, settings: ModelSettings, earlier: Model) -> Params:
    """The recovery network of `earlier`. Unlike an error network, it is of little use in part."""
    name = "recovery_network"
    wanted, offered = (jax.tree.map(np.shape, each.get(name)) for each in (fresh, earlier.params))
    require(
        bool(wanted and earlier.settings.rounds)
        and (wanted, settings.scale) == (offered, earlier.settings.scale),
        "the --init-recovery weights have no recovery network of this config's scale and shape",
    )
    return {name: earlier.params[name]}


def _for_more_blocks(fusion: np.ndarray, inputs: int) -> np.ndarray:
    """Gives added blocks no weight, so that a deeper network starts with the same result."""
    return np.pad(fusion, [(0, 0), (0, 0), (0, max(inputs - fusion.shape[2], 0)), (0, 0)])


def _at_scale(tensor: np.ndarray, old: int, new: int) -> np.ndarray:
    """Resizes each square of sub-pixels, so that the layer draws much the same image."""
    matrix = resampling_matrix(old, new).toarray().astype(tensor.dtype)
    squares = tensor.reshape(*tensor.shape[:-1], old, old, -1)
    return np.einsum("ia,jb,...abc->...ijc", matrix, matrix, squares).reshape(
        *tensor.shape[:-1], -1
    )
