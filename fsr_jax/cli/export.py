"""`fsr export`."""

import argparse

import jax

from fsr_jax.cli.jobs import check_outputs
from fsr_jax.errors import about, require
from fsr_jax.inference.export import as_onnx
from fsr_jax.inference.mixes import CLEAN
from fsr_jax.inference.passes import Request, build_pass
from fsr_jax.io.atomic import write_atomically
from fsr_jax.methods.registry import METHODS, find_method


def run(arguments: argparse.Namespace) -> int:
    name, output, weights = arguments.method, arguments.output, arguments.weights
    choices = ", ".join(each for each, method in METHODS.items() if method.exports)
    require(find_method(name).exports, f"{name} cannot be exported; only {choices} can")
    require(not (weights and arguments.source), "give --weights or --source, not both")
    require(output.suffix.lower() == ".onnx", f"the output must be named .onnx, not {output}")
    check_outputs([weights or output.parent], [output], arguments.force)
    jax.config.update("jax_platforms", "cpu")  # A GPU would get weights in half precision.
    strengths = {"denoise": arguments.denoise, "texture": arguments.texture}
    request = Request(name, weights, arguments.source, **strengths)
    mix = request.textured(request.mix)
    require(arguments.scale > 1 or bool(weights) or mix != CLEAN, "at scale 1, give --source real")
    upscaler = build_pass(request, arguments.scale, mix, {})
    with about(weights or name, "export"):
        write_atomically(output, as_onnx(upscaler))
    print(f"Wrote {output}: {name} at x{upscaler.scale}")
    return 0
