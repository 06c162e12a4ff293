"""Scores as Markdown, LaTeX and CSV. Names come from users' files, and stay text in each."""

import csv
import io
import re
import statistics
import unicodedata
from collections.abc import Mapping, Sequence

from eval.scoring.costs import Cost
from eval.scoring.scores import METRICS, Score

type Table = list[list[str]]  # The first row is the heading.

_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "×": "texttimes",  # noqa: RUF001
    "ß": "ss",
    "ø": "o",
}
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True)
)
_BETWEEN = " / "


def summarise(
    scores: Sequence[Score], heading: str, metrics: Sequence[str] = ("psnr", "ssim")
) -> Table:
    """The metrics' means, with a row for each method and a column for each set."""
    sets = list(dict.fromkeys(score.set for score in scores))

    def cell(method: str, name: str) -> str:
        means = (mean_of(scores, each, method, name) for each in metrics)
        return _BETWEEN.join(
            f"{mean:.{METRICS[each].digits}f}" for each, mean in zip(metrics, means, strict=True)
        )

    methods = dict.fromkeys(score.method for score in scores)
    rows = [[method, *(cell(method, name) for name in sets)] for method in methods]
    return [[heading, *sets], *rows]


def mean_of(scores: Sequence[Score], metric: str, method: str, name: str) -> float:
    chosen = (score for score in scores if (score.method, score.set) == (method, name))
    return statistics.fmean(getattr(score, metric) for score in chosen)


def with_costs(table: Table, costs: Mapping[str, Cost]) -> Table:
    def cells(label: str) -> list[str]:
        forms = zip(
            costs.get(label, Cost()), (1e3, 1e9, 1), ("{:,.0f}K", "{:.1f}G", "{:.3f}"), strict=True
        )
        return ["" if value is None else form.format(value / unit) for value, unit, form in forms]

    heading, *rows = table
    return [
        [*heading, "Parameters", "Multiply-adds", "Seconds"],
        *([*x, *cells(x[0])] for x in rows),
    ]


def as_markdown(table: Table) -> str:
    rows = [
        [re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", _one_line(cell)) for cell in row] for row in table
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def as_latex(table: Table, metrics: Sequence[str] = (), sets: int = 0) -> str:
    """A tabular that needs no package.

    In the columns of so many `sets`, the best of each of `metrics` is bold and the next underlined.
    """
    cells = [[_latex_text(cell) for cell in row] for row in table]
    for column in range(1, sets + 1):
        marked = _marked([row[column] for row in table[1:]], metrics)
        for row, cell in zip(cells[1:], marked, strict=True):
            row[column] = cell
    heading, *rows = (" & ".join(row) + r" \\" for row in cells)
    begin = rf"\begin{{tabular}}{{l{'c' * (len(table[0]) - 1)}}}"
    return "\n".join([begin, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _marked(column: Sequence[str], metrics: Sequence[str]) -> list[str]:
    """Figures that are equal as printed share a place. A published row has only the first."""
    cells = [cell.split(_BETWEEN) if cell else [] for cell in column]
    for index, name in enumerate(metrics):
        rivals = [figures for figures in cells if len(figures) > index]
        values = {float(figures[index]) for figures in rivals}
        ranked = sorted(values, reverse=METRICS[name].higher_is_better)
        marks = dict(zip(ranked, ("textbf", "underline"), strict=False))
        for figures in rivals:
            if mark := marks.get(float(figures[index])):
                figures[index] = f"\\{mark}{{{figures[index]}}}"
    return [_BETWEEN.join(figures) for figures in cells]


def _latex_text(text: str) -> str:
    def escaped(character: str) -> str:
        letter, accent = (parts := unicodedata.normalize("NFD", character))[0], parts[1:]
        if character in _LATEX_WORDS:
            return f"\\{_LATEX_WORDS[character]}{{}}"
        if character in "&%$#_{}":
            return f"\\{character}"
        if character in "[]*":  # After a line's end, these would be read as its options.
            return f"{{{character}}}"
        if " " <= character <= "~":
            return character
        if letter.isascii() and letter.isalpha() and accent in _LATEX_ACCENTS:
            return f"\\{_LATEX_ACCENTS[accent]}{{{letter}}}"
        return f"U+{ord(character):04X}"  # The standard fonts lack it.

    return "".join(map(escaped, unicodedata.normalize("NFC", _one_line(text))))


def as_csv(scores: Sequence[Score]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(Score._fields)
    for score in scores:
        writer.writerow(_no_formula(cell) if isinstance(cell, str) else cell for cell in score)
    return text.getvalue()


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _no_formula(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads it."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
