"""Prints the PSNR / SSIM table of some methods, and writes it with each picture's scores."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from eval.scoring import load_contender, score_sets
from eval.sets import find_sets
from eval.tables import as_csv, as_latex, as_markdown, summarise
from fsr_jax.cli.console import Parser, positive_integer, run_command
from fsr_jax.errors import require
from fsr_jax.files.atomic import check_writable, write_atomically


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.main", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="<set>/HR folders, or pictures")
    add("--scale", type=positive_integer, default=4, help="default: 4")
    add("--methods", type=_names, default="bicubic,cnn,fsr", help="default: bicubic,cnn,fsr")
    add("--sets", type=_names, default=[], help="such as Set5,Set14 (default: all)")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--out", type=Path, metavar="DIR", help="where to write table.md, table.tex and scores.csv")
    return run_command(parser, _evaluate, argv)


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("give at least one name")
    return list(dict.fromkeys(names))


def _evaluate(arguments: argparse.Namespace) -> None:
    scale, out = arguments.scale, arguments.out
    sets = find_sets(arguments.data, arguments.sets)
    contenders = [load_contender(method, scale, arguments.weights) for method in arguments.methods]
    require(
        not arguments.weights or any(contender.weights_sha256 for contender in contenders),
        "--weights was given, but none of the methods takes weights",
    )
    if out:
        check_writable(out / "scores.csv")
    scores = score_sets(sets, contenders, scale)
    table = summarise(scores)
    files = {
        "scores.csv": as_csv(scores),
        "table.md": as_markdown(table),
        "table.tex": as_latex(table),
    }
    for name, text in files.items() if out else ():
        write_atomically(out / name, text.encode(errors="backslashreplace"))
    print(files["table.md"], end="")


if __name__ == "__main__":
    sys.exit(main())
