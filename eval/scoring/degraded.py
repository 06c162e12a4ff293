"""Gains over bicubic on inputs of several kinds, each of which has a folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eval.reports.tables import Table
from eval.scoring.cases import find_cases
from eval.scoring.datasets import Dataset
from eval.scoring.protocol import Protocol
from eval.scoring.scores import checked_metrics, score_cases
from eval.scoring.upscalers import other_function, our_method, require_distinct
from fsr_jax.errors import require
from fsr_jax.imaging.metrics import whole_multiple
from fsr_jax.inference.passes import Request
from fsr_jax.io.reading import read_rgb8
from fsr_jax.io.writing import write_image
from fsr_jax.methods.registry import SOURCES
from fsr_jax.schema import from_plain
from train.config_files import read_preset
from train.data.degradations import Operation, Sample, apply_all


def write_inputs(images: Dataset, scale: int, folder: Path) -> None:
    """Each image in each kind of configs/trials/real.yaml."""
    require(
        not any(folder.glob("*")), f"{folder} is not empty; give --inputs to score what is there"
    )
    for kind, plain in read_preset("trial", "real").items():
        operations, rng = from_plain(tuple[Operation, ...], plain, kind), np.random.default_rng(0)
        for name, path in images.images.items():
            hr = whole_multiple(read_rgb8(path), scale)
            lr = apply_all(operations, Sample(hr, hr, scale, is_fixed=True), rng).lr
            write_image((folder / kind / name).with_suffix(".png"), lr)


def degraded_table(
    images: Dataset, scale: int, folder: Path, peers: Sequence[tuple[str, str]], lpips: bool
) -> Table:
    """`folder` holds a folder for each kind, or the inputs of one."""
    kinds = sorted(path for path in folder.glob("*/") if path.is_dir()) or [folder]
    all_cases = [find_cases([images], Protocol(scale, inputs=str(x.absolute()))) for x in kinds]
    metrics = checked_metrics(["psnr", *["lpips"] * lpips], all_cases[0])
    requests = [Request("bicubic"), Request(), Request(texture=1)]
    requests += [] if lpips else [Request(source=source) for source in SOURCES]
    entries = [our_method(request, all_cases[0]) for request in requests]
    entries += [other_function(*each) for each in peers]
    require_distinct(entries)
    each_kind = [
        [
            [[getattr(score, name) for name in metrics] for score in scored.scores]
            for scored in score_cases(cases, entries, metrics)
        ]
        for cases in all_cases
    ]
    means = np.mean(each_kind, axis=1)  # By kind, row and metric.
    means = np.concatenate([means, means.mean(axis=0, keepdims=True)])
    table = [[f"x{scale}", *(kind.name for kind in kinds), "Mean", *["Mean LPIPS"] * lpips]]
    for row, entry in enumerate(entries):
        psnrs = means[:, row, 0]
        cells = (
            [f"{x:+.2f}" for x in psnrs - means[:, 0, 0]] if row else [f"{x:.2f}" for x in psnrs]
        )
        table.append([entry.label, *cells, *(f"{x:.3f}" for x in means[-1, row, 1:])])
    return table
