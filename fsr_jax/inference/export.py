"""A method as an ONNX model, which jax2onnx generates from the same Flax code."""

import importlib.util

import jax
from jaxtyping import Array

from fsr_jax.errors import InputError, require
from fsr_jax.methods.upscaler import Upscaler

_OPSET = 17  # Old enough for the hosts in common use.


def as_onnx(upscaler: Upscaler) -> bytes:
    """It maps `input`, Nx3xHxW floats in 0 to 1 of any size, to `output` in the same form."""
    require(
        bool(importlib.util.find_spec("jax2onnx")),
        "exporting needs the export extra: pip install '.[export]'",
    )
    import jax2onnx
    import onnx_ir
    from onnx_ir.passes.common import RemoveUnusedNodesPass

    # jax2onnx deep-copies symbolic sides, and JAX can fail on a copy of their scope.
    setattr(jax.export.SymbolicScope, "__deepcopy__", lambda scope, _: scope)  # noqa: B010

    def upscale(lr: Array) -> Array:
        with jax.disable_jit():  # This unrolls the loop over blocks, which few hosts could run.
            return upscaler.upscale_rgb(lr).clip(0, 1)

    try:
        model = jax2onnx.to_onnx(
            upscale,
            [("batch", "height", "width", 3)],
            model_name="fsr-jax",
            opset=_OPSET,
            return_mode="ir",
            inputs_as_nchw=[0],
            outputs_as_nchw=[0],
            input_names=["input"],
            output_names=["output"],
        )
    # A backbone that needs to know the image's size fails somewhere in either library.
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError(f"jax2onnx cannot convert its network for any size ({reason})") from None
    return onnx_ir.to_proto(RemoveUnusedNodesPass()(model).model).SerializeToString()
