"""PSNR against time."""

import io
from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter


def as_plot(points: Mapping[str, tuple[float, float]], title: str) -> bytes:
    """A PNG, from each row's seconds and PSNR."""
    figure, file = Figure(figsize=(6.4, 4), layout="constrained"), io.BytesIO()
    axes = figure.subplots()
    marks = [
        axes.scatter(*point, s=50, marker="osD^vP*X"[index % 8])
        for index, point in enumerate(points.values())
    ]
    axes.set(xscale="log", xlabel="Seconds for a result of 1280x720", ylabel="PSNR in dB")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3, which="both")
    axes.set_title(title, parse_math=False)
    for text in figure.legend(marks, list(points), loc="outside right center").get_texts():
        text.set_parse_math(False)
    figure.savefig(file, dpi=110)
    return file.getvalue()
