"""Prints a table of some methods' scores, and writes it with each image's, and with a report."""

import argparse
import itertools
import math
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from eval.reports.crops import Sample, Square, crop_sample, shown_cases
from eval.reports.page import as_html
from eval.reports.plot import as_plot
from eval.reports.published import published_rows
from eval.reports.saving import result_paths
from eval.reports.tables import as_csv, as_latex, as_markdown, mean_of, summarise, with_costs
from eval.scoring.cases import Case, find_cases
from eval.scoring.costs import measure_cost
from eval.scoring.datasets import find_sets
from eval.scoring.fetch import fetch_benchmarks
from eval.scoring.protocol import Protocol
from eval.scoring.scores import Score, checked_metrics, score_cases
from eval.scoring.upscalers import (
    Entry,
    other_function,
    other_tool,
    our_method,
    own_models,
    require_distinct,
)
from fsr_jax.cli.console import Parser, comma_separated, named, run_command, user_path
from fsr_jax.errors import require
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.inference.passes import Request
from fsr_jax.io.atomic import check_writable, write_atomically
from fsr_jax.io.writing import write_image
from fsr_jax.methods.registry import AUTO, SOURCES, find_method, weights_for


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.main", description=__doc__)
    add, names, numbers = parser.add_argument, comma_separated(str), comma_separated(float)
    add("--data", type=Path, required=True, metavar="DIR", help="<set>/HR folders, or images")
    add("--fetch", action="store_true", help="download the standard sets to --data, if need be")
    add("--scale", type=numbers, default="4", help="such as 2,3,4,8")
    add("--sets", type=names, default=[], help="such as Set5,Set14 (default: all)")
    add("--inputs", default="", metavar="DIR", help="supplied LR images, such as LR_bicubic")
    add = parser.add_argument_group("rows").add_argument
    add("--methods", type=names, help="default: bicubic,cnn,fsr; beside other rows, bicubic")
    add("--weights", type=Path, action="append", metavar="FILE", help="for those methods")
    add("--source", type=names, help=f"a row for each of {','.join((AUTO, *SOURCES))}")
    add("--texture", type=numbers, help="a row for each, such as 0,1")
    add("--models", **named(user_path, "WEIGHTS"), help="your own models")
    add("--peer", **named(str, "MODULE:FUNCTION"), help="other upscalers, as function(lr, scale)")
    add("--outputs", **named(user_path, "DIR"), help="other tools' results")
    add("--ensemble", action="store_true", help="average our methods over 8 orientations")
    add = parser.add_argument_group("figures and files").add_argument
    add("--metrics", type=names, default="psnr,ssim", help="of psnr,ssim,lpips")
    add("--rgb", action="store_true", help="score red, green and blue, in place of luma")
    add("--costs", action="store_true", help="add parameters, multiply-adds and measured time")
    add("--out", type=Path, metavar="DIR", help="for the tables, scores.csv and report.html")
    add("--save", action="store_true", help="write every result under --out")
    add(
        "--show",
        action="extend",
        nargs="+",
        default=[],
        metavar="IMAGE[@LEFT,TOP[,SIDE]]",
        help="the report's images and crops",
    )
    return run_command(parser, _evaluate, argv)


def _evaluate(arguments: argparse.Namespace) -> None:
    out = arguments.out
    require(out or not (arguments.save or arguments.show), "--save and --show need --out")
    scales = [_checked_scale(scale) for scale in arguments.scale]
    if arguments.fetch:
        fetch_benchmarks(arguments.data)
    sets = find_sets(arguments.data, arguments.sets)
    all_cases = [find_cases(sets, Protocol(x, arguments.rgb, arguments.inputs)) for x in scales]
    all_entries = [_entries(arguments, cases) for cases in all_cases]
    metrics = checked_metrics(arguments.metrics, list(itertools.chain(*all_cases)))
    shown, paths = dict[Case, list[Square | None]](), dict[tuple[str, Case], Path]()
    for cases, entries in zip(all_cases, all_entries, strict=True):
        shown |= shown_cases(cases, arguments.show)
        if arguments.save:
            paths |= result_paths(out / "results", [entry.label for entry in entries], cases)
    for each in sets if arguments.save else ():
        is_within = (out / "results").resolve().is_relative_to(each.folder.resolve())
        require(not is_within, f"{out} is within {each.folder}, where results would be scored")
    if out:
        check_writable(out / "scores.csv")

    counts = {each.name: len(each.images) for each in sets}
    all_scores, samples, tables, files = list[Score](), list[Sample](), [], dict[str, bytes]()
    for cases, entries in zip(all_cases, all_entries, strict=True):
        protocol, scores = cases[0].protocol, []
        for scored in score_cases(cases, entries, metrics):
            scores += scored.scores
            samples += [crop_sample(scored, square) for square in shown.get(scored.case, ())]
            for label, result in scored.results.items() if arguments.save else ():
                write_image(paths[label, scored.case], result)
        table = summarise(scores, protocol.heading(metrics), metrics)
        if protocol == Protocol(protocol.scale) and "psnr" in metrics:
            table += published_rows(protocol.scale, counts)
        if arguments.costs:
            costs = {entry.label: measure_cost(entry, cases[0]) for entry in entries}
            table, title = with_costs(table, costs), f"x{protocol.scale}: {', '.join(counts)}"
            points = {
                label: (
                    seconds,
                    statistics.fmean(mean_of(scores, "psnr", label, x) for x in counts),
                )
                for label, (*_, seconds) in costs.items()
                if seconds
            }
            files[f"time_x{protocol.scale}.png"] = as_plot(points, title)
        tables.append(table)
        all_scores += scores

    markdown = "\n".join(map(as_markdown, tables))
    print(markdown, end="")
    texts = {
        "scores.csv": as_csv(all_scores),
        "table.md": markdown,
        "table.tex": "\n".join(as_latex(table, metrics, len(sets)) for table in tables),
        "report.html": as_html(tables, samples, _ours(all_entries[0])),
    }
    files |= {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    for name, content in files.items() if out else ():
        write_atomically(out / name, content)


def _checked_scale(scale: float) -> float:
    OutputSize(scale)
    return int(scale) if scale == math.floor(scale) else scale


def _entries(arguments: argparse.Namespace, cases: Sequence[Case]) -> list[Entry]:
    has_others = arguments.outputs or arguments.models or arguments.peer
    methods = arguments.methods or (["bicubic"] if has_others else ["bicubic", "cnn", "fsr"])
    weights, *more = arguments.weights or [None]
    require(not more, "--weights takes one file; for several, give --models NAME=WEIGHTS ...")
    require(not (weights and arguments.source), "give --weights or --source, not both")
    for option in ("weights", "source", "texture"):
        require(
            any(map(weights_for, methods)) or not vars(arguments)[option],
            f"--{option} was given, but none of the methods takes weights",
        )
    variants = list(itertools.product(arguments.source or [None], arguments.texture or [0]))

    def requests(name: str) -> list[Request]:
        plain = Request(name, weights if weights_for(name) else None)
        if not (plain.chooses_weights or (plain.weights and arguments.texture)):
            return [plain]
        return [Request(name, weights, source, texture=texture) for source, texture in variants]

    entries = [our_method(x, cases, arguments.ensemble) for name in methods for x in requests(name)]
    entries += own_models(arguments.models, cases, arguments.ensemble)
    entries += [other_function(*each) for each in arguments.peer]
    entries += [other_tool(name, folder, cases) for name, folder in arguments.outputs]
    require_distinct(entries)
    return entries


def _ours(entries: Sequence[Entry]) -> str:
    """The row that a report is about: the user's last model, or else fsr, or else the last."""

    def rank(entry: Entry) -> tuple[bool, ...]:
        if not entry.request or find_method(entry.request.method_name).is_resize:
            return ()
        return bool(entry.request.weights), entry.request.method_name == Request().method_name

    return max(reversed(entries), key=rank).label


if __name__ == "__main__":
    sys.exit(main())
