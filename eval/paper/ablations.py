"""Tables 1 and 3: variants of the paper's network, each trained on the same small budget."""

import contextlib
import dataclasses
import functools
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
from jaxtyping import Array

from eval.paper.crops import Pairs, mean_psnr, read_crops, timed
from eval.reports.tables import Table
from fsr_jax.fractal.quadtree import encode
from fsr_jax.imaging.colour import luma
from fsr_jax.methods import bicubic, quadtree_net
from fsr_jax.methods.quadtree import decoded, in_colour
from fsr_jax.schema import with_changes
from train.config import Config, read_config
from train.data.datasets import load_dataset
from train.engine.run import train

type Upscale = Callable[[Array], Array]

# What sets the paper's configs apart from a budget that two cores can afford.
_BUDGET = (
    "model.error_network.channels=32",
    "model.error_network.blocks=4",
    "error_stage.batch_size=8",
    "error_stage.patch_size=24",
    # Against the loss of so small a patch, the paper's penalty shrinks the blocks to nothing.
    "error_stage.weight_decay=0",
    "data.pool=128",
)

# Residual blocks: the published PSNR and seconds on B100, then on Urban100.
_TABLE_1 = {
    3: ("31.46", "0.053", "31.48", "0.058"),
    5: ("31.52", "0.061", "31.58", "0.063"),
    8: ("31.61", "0.063", "31.63", "0.065"),
    10: ("31.69", "0.073", "31.72", "0.072"),
}
# Each row's network, and its published PSNR.
_TABLE_3: dict[str, tuple[dict[str, Any], str]] = {
    "deep, plain": ({"branches": ("deep",), "block": "plain"}, "30.13"),
    "deep, residual blocks": ({"branches": ("deep",)}, "30.39"),
    "deep and shallow, plain": ({"block": "plain"}, "30.20"),
    "deep and shallow, residual blocks": ({}, "30.57"),
    "shallow alone": ({"branches": ("shallow",)}, ""),
}


def table_1(data: Path, source: str, steps: int, overrides: Sequence[str]) -> Table:
    config = _config(2, source, steps, overrides)
    sets = {name: read_crops(data, name, 2) for name in ("B100", "Urban100")}
    networks = list(_trained(config, [{"blocks": blocks} for blocks in _TABLE_1]))
    table = [["Blocks"], *([str(blocks)] for blocks in _TABLE_1), ["bicubic, no code"]]
    for index, (name, pairs) in enumerate(sets.items()):
        score, coding_seconds = _scorer(config, pairs)
        table[0] += [f"{name}, published", f"{name}, measured"]
        for row, network, published in zip(table[1:], networks, _TABLE_1.values(), strict=False):
            psnr, seconds = score(network)
            row.append(f"{published[2 * index]} dB, {published[2 * index + 1]} s")
            row.append(f"{psnr:.2f} dB, {seconds:.3f} s + {coding_seconds:.2f} s coding")
        table[-1] += ["", f"{_bicubic_psnr(pairs, 2):.2f} dB"]
    return table


def table_3(data: Path, source: str, steps: int, overrides: Sequence[str]) -> Table:
    config, pairs = _config(3, source, steps, overrides), read_crops(data, "Set14", 3)
    networks = list(_trained(config, [network for network, _ in _TABLE_3.values()]))
    score, _ = _scorer(config, pairs)
    return [
        ["The error is upscaled by", "Set14 x3, published", "measured"],
        ["bicubic", "29.74", f"{score(bicubic.build(3).upscale_rgb)[0]:.2f}"],
        *(
            [name, published, f"{score(network)[0]:.2f}"]
            for (name, (_, published)), network in zip(_TABLE_3.items(), networks, strict=True)
        ),
        ["bicubic, no code", "27.55", f"{_bicubic_psnr(pairs, 3):.2f}"],
    ]


def _config(scale: int, source: str, steps: int, overrides: Sequence[str]) -> Config:
    # As in the paper's config, the rate halves three times.
    schedule = f"error_stage.steps={steps}", f"error_stage.halving_steps={-(-steps // 4)}"
    config = read_config(f"paper_x{scale}", [*_BUDGET, *schedule, *overrides])
    return dataclasses.replace(config, data=dataclasses.replace(config.data, source=(source,)))


def _trained(config: Config, variants: Sequence[dict[str, Any]]) -> Iterator[Upscale]:
    dataset = load_dataset(config)
    for changes in variants:
        network = with_changes(config.model.error_network, changes)
        settings = dataclasses.replace(config.model, error_network=network)
        # The table alone goes to standard output.
        with tempfile.TemporaryDirectory() as workdir, contextlib.redirect_stdout(sys.stderr):
            model = train(dataclasses.replace(config, model=settings), dataset, Path(workdir))
        yield functools.partial(quadtree_net.upsample_error, settings, model.params)


def _scorer(config: Config, pairs: Pairs) -> tuple[Callable[[Upscale], tuple[float, float]], float]:
    """Codes each image once. Gives what scores and times an error's upsampler, and coding time."""
    model = config.model

    def decode_twice(lr: Array) -> list[Array]:
        code = encode(luma(jax.device_put(lr))[..., 0], model.quadtree)
        return [
            decoded(code, lr.shape, scale, model.quadtree, model.decode)
            for scale in (1, model.scale)
        ]

    inputs = [lr for lr, _ in pairs]
    decodes, coding_seconds = timed(decode_twice, inputs)
    errors = [
        jax.device_get(luma(jax.device_put(lr))) - at_one
        for lr, (at_one, _) in zip(inputs, decodes, strict=True)
    ]

    def score(upscale: Upscale) -> tuple[float, float]:
        sr_errors, seconds = timed(upscale, errors)
        results = [
            in_colour(*jax.device_put((sr + error, lr)))
            for (_, sr), error, lr in zip(decodes, sr_errors, inputs, strict=True)
        ]
        return mean_psnr(results, pairs, model.scale), seconds

    return score, coding_seconds


def _bicubic_psnr(pairs: Pairs, scale: int) -> float:
    return mean_psnr(timed(bicubic.build(scale), [lr for lr, _ in pairs])[0], pairs, scale)
