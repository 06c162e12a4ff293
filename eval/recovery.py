"""Prints what `fsr recover` adds to some bases, beside what plain projection adds."""

import argparse
import collections
import sys
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
from PIL import Image
from tqdm import tqdm

from eval.reports.tables import as_markdown
from eval.scoring.cases import find_cases
from eval.scoring.datasets import find_sets
from eval.scoring.protocol import Protocol
from eval.scoring.upscalers import Entry, Result, other_function, other_tool, our_method
from fsr_jax.cli.console import (
    Parser,
    comma_separated,
    named,
    positive_integer,
    run_command,
    user_path,
)
from fsr_jax.errors import about
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import psnr
from fsr_jax.imaging.projection import project
from fsr_jax.inference.passes import Request
from fsr_jax.inference.recovery import apply_to_base, cleaned, load_recovery
from fsr_jax.methods.model import ProjectionSettings

_project = jax.jit(project, static_argnames="radius")


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.recovery", description=__doc__)
    add, names = parser.add_argument, comma_separated(str)
    add("--data", type=Path, required=True, metavar="DIR", help="<set>/HR folders, or images")
    add("--sets", type=names, default=[], help="such as Set5,B100 (default: all)")
    add("--scale", type=positive_integer, default=4, help="default: 4")
    add("--bases", type=names, default="lanczos,fsr", help="our methods, or lanczos")
    add("--outputs", **named(user_path, "DIR"), help="another tool's results, as one more base")
    add(
        "--peer",
        **named(str, "MODULE:FUNCTION"),
        help="or another upscaler, as function(lr, scale)",
    )
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    return run_command(parser, _evaluate, argv)


def _evaluate(arguments: argparse.Namespace) -> None:
    scale, radius = arguments.scale, ProjectionSettings.radius
    cases = find_cases(find_sets(arguments.data, arguments.sets), Protocol(scale))
    bases = [
        _lanczos(scale) if name == "lanczos" else our_method(Request(name), cases)
        for name in arguments.bases
    ]
    bases += [other_tool(name, folder, cases) for name, folder in arguments.outputs]
    bases += [other_function(label, name) for label, name in arguments.peer]
    recovery, scores = load_recovery(scale, arguments.weights), collections.defaultdict(list)
    for case in tqdm(cases, unit="image", disable=None, leave=False):
        lr, hr = case.pair()
        clean, _ = cleaned(lr, arguments.weights)
        for index, base in enumerate(bases):
            sr = base.result(case, lr).sr
            projected = np.asarray(_project(to_float(sr), to_float(lr), radius))
            with about(f"{base.label}'s result for {case.path}", "recover"):
                recovered = apply_to_base(recovery, clean, sr)
            results = sr, from_float(projected, np.uint8), recovered
            scores[index, case.set].append([psnr(each, hr, scale) for each in results])
    table = [
        [f"x{scale} PSNR", "Set", "Base", "Projected", "Recovered", "Over base", "Over projected"]
    ]
    for (index, name), rows in sorted(scores.items(), key=lambda item: item[0][0]):
        means = np.mean(rows, axis=0)
        gains = (f"{means[2] - other:+.3f}" for other in means[:2])
        table.append([bases[index].label, name, *(f"{mean:.2f}" for mean in means), *gains])
    print(as_markdown(table), end="")


def _lanczos(scale: int) -> Entry:
    def result(_: object, lr: np.ndarray) -> Result:
        size = scale * lr.shape[1], scale * len(lr)
        return Result(np.asarray(Image.fromarray(lr).resize(size, Image.Resampling.LANCZOS)))

    return Entry("lanczos", result)


if __name__ == "__main__":
    sys.exit(main())
