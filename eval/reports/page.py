"""One HTML file that needs no other: the tables, crops, sliders and error maps."""

import base64
import html
import io
import string
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image

from eval.reports.crops import Sample
from eval.reports.tables import Table
from fsr_jax.imaging.metrics import scored_luma

_PAGE = Path(__file__).with_name("page.html")
_BRIGHTEST_ERROR = 40  # In luma levels.


def as_html(tables: Sequence[Table], samples: Sequence[Sample], ours: str) -> str:
    """Each slider opens with the row `ours` on its right."""
    return string.Template(_PAGE.read_text("utf-8")).substitute(
        tables="\n".join(map(_table, tables)),
        samples="\n".join(_sample(sample, ours) for sample in samples),
        brightest_error=_BRIGHTEST_ERROR,
    )


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row(table[0], 'th')}{''.join(row(cells, 'td') for cells in table[1:])}</table>"


def _sample(sample: Sample, ours: str) -> str:
    figures = [_figure("input", sample.lr), _figure("original", sample.hr)]
    for label, result in sample.results.items():
        error = np.abs(scored_luma(result, 0) - scored_luma(sample.hr, 0)) / _BRIGHTEST_ERROR
        error_map = matplotlib.colormaps["inferno"](error, bytes=True)[..., :3]
        figures.append(_figure(label, result, f", {sample.psnrs[label]:.2f} dB", error_map))
    labels = ["input", "original", *sample.results]
    right = labels.index(ours, 2)
    left = next((index for index in range(2, len(labels)) if index != right), 0)

    def options(chosen: int) -> str:
        return "".join(
            f"<option{' selected' * (index == chosen)}>{html.escape(label)}</option>"
            for index, label in enumerate(labels)
        )

    return f"""<section><h2>{html.escape(sample.title)}</h2><div class="sample">
<div class="slider">
<div class="stack"><img alt="the left image"><img alt="the right image"></div>
<input type="range" aria-label="Where the two images meet">
<select aria-label="Left image">{options(left)}</select>
<select aria-label="Right image">{options(right)}</select>
</div>
<div class="crops">{"".join(figures)}</div></div></section>"""


def _figure(label: str, crop: np.ndarray, note: str = "", error: np.ndarray | None = None) -> str:
    images = _image(crop, label) + ("" if error is None else _image(error, f"error of {label}"))
    return f"<figure><figcaption>{html.escape(label + note)}</figcaption>{images}</figure>"


def _image(pixels: np.ndarray, description: str) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    content = base64.b64encode(file.getvalue()).decode()
    return f'<img alt="{html.escape(description)}" src="data:image/png;base64,{content}">'
