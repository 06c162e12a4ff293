"""Scores each contender on each picture."""

from collections.abc import Sequence
from typing import NamedTuple

from tqdm import tqdm

from eval.cases import Case
from eval.contenders import Contender
from eval.samples import Sample, cut_sample, shown_cases


class Score(NamedTuple):
    """One row of scores.csv."""

    set: str
    image: str
    method: str
    scale: int
    psnr: float
    ssim: float
    protocol: str
    weights_sha256: str


def score_cases(
    cases: Sequence[Case], contenders: Sequence[Contender]
) -> tuple[list[Score], list[Sample]]:
    """Every score, and crops of a few results for the report."""
    scores, samples, shown = [], [], shown_cases(cases)
    for case in tqdm(cases, unit="picture", disable=None, leave=False):
        protocol, (small, target) = case.protocol, case.pair()
        results, psnrs = {}, {}
        for label, enlarge, sha256 in contenders:
            results[label] = enlarge(case, small)
            psnrs[label], ssim = protocol.measure(results[label], target)
            figures = protocol.scale, psnrs[label], ssim
            scores.append(Score(case.set, case.image, label, *figures, protocol.name, sha256))
        if case in shown:
            samples.append(cut_sample(case, small, target, results, psnrs))
    return scores, samples
