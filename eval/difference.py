"""Prints how far one method's PSNR lies above another's, with a paired bootstrap interval."""

import argparse
import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from eval.reports.tables import Table, as_markdown
from fsr_jax.cli.console import Parser, run_command
from fsr_jax.errors import InputError, require

_RESAMPLES = 10_000

type Scores = dict[tuple[str, str, str, str], float]  # By scale, protocol, set and image.


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.difference", description=__doc__)
    for side in ("first", "second"):
        parser.add_argument(f"{side}_file", type=Path, help="a scores.csv that eval.main wrote")
        parser.add_argument(f"{side}_method", help="a method in it")
    return run_command(parser, _compare, argv)


def bootstrap_interval(differences: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the mean, over sets drawn from these images with replacement."""
    if len(differences) < 2:
        return float(differences[0]), float(differences[0])
    options = {"n_resamples": _RESAMPLES, "method": "percentile", "rng": np.random.default_rng(0)}
    low, high = stats.bootstrap([differences], np.mean, **options).confidence_interval
    return float(low), float(high)


def _compare(arguments: argparse.Namespace) -> None:
    first = _read(arguments.first_file, arguments.first_method)
    second = _read(arguments.second_file, arguments.second_method)
    shared = [key for key in first if key in second]
    require(bool(shared), "the two have no image in common at one scale and protocol")
    table: Table = [["Set", "Images", "Mean difference in dB", "95% interval"]]
    for group in dict.fromkeys(key[:3] for key in shared):
        differences = np.array([first[key] - second[key] for key in shared if key[:3] == group])
        low, high = bootstrap_interval(differences)
        figures = f"{len(differences)}", f"{differences.mean():+.3f}", f"{low:+.3f} to {high:+.3f}"
        table.append([f"{group[2]} x{group[0]}", *figures])
    print(as_markdown(table), end="")


def _read(path: Path, method: str) -> Scores:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            scores = {
                (row["scale"], row["protocol"], row["set"], row["image"]): float(row["psnr"])
                for row in csv.DictReader(file)
                if row["method"] == method
            }
    except (KeyError, TypeError, ValueError, csv.Error):
        raise InputError(f"{path} is not a scores.csv as eval.main writes it") from None
    require(bool(scores), f"{path} has no scores for '{method}'")
    return scores


if __name__ == "__main__":
    sys.exit(main())
