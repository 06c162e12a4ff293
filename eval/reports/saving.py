"""Where each result goes, for `--save`."""

import re
from collections.abc import Sequence
from pathlib import Path

from eval.scoring.cases import Case
from fsr_jax.errors import require


def result_paths(
    folder: Path, labels: Sequence[str], cases: Sequence[Case]
) -> dict[tuple[str, Case], Path]:
    """FOLDER/METHOD/SET/IMAGE_x4.png, which `--outputs` reads back."""
    paths, claims = {}, dict[str, str]()
    for case in cases:
        name = f"{Path(case.image).with_suffix('')}_x{case.protocol.scale}.png"
        for label in labels:
            path = folder / (re.sub(r"[^\w+-]+", "_", label).strip("_") or "_") / case.set / name
            own = f"{case.image} by {label}"
            rival = claims.setdefault(str(path).casefold(), own)
            require(rival == own, f"{rival} and {own} would both be saved as {path}")
            paths[label, case] = path
    return paths
