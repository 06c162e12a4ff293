"""What a score is measured under. docs/evaluation.md gives the steps."""

import dataclasses
import math
from fractions import Fraction

import numpy as np
from skimage.metrics import structural_similarity

from fsr_jax.imaging.metrics import decibels, scored_luma, whole_multiple
from fsr_jax.imaging.resample import resample
from fsr_jax.imaging.resize import make_lr

_SSIM_WINDOW = 11  # What scikit-image makes of a Gaussian of width 1.5.


@dataclasses.dataclass(frozen=True)
class Protocol:
    scale: float  # An `int` if it is whole.
    rgb: bool = False  # Or luma.
    inputs: str = ""  # The folder of supplied inputs; with none, they are made as MATLAB does.
    border: int = 0  # Pixels left out on each side, if not as many as the scale.

    @property
    def name(self) -> str:
        """For scores.csv."""
        inputs = f"supplied-{self.inputs}" if self.inputs else "matlab-bicubic"
        return f"{inputs}/8-bit-rgb/{'rgb' if self.rgb else 'bt601-y'}/cut-{self._border}"

    @property
    def ratio(self) -> Fraction:
        """At 5/2, the original is cropped to a multiple of 5, and the input has 2 for each."""
        return Fraction(str(self.scale))

    @property
    def least_side(self) -> int:
        side = 2 * self._border + _SSIM_WINDOW
        return side + -side % self.ratio.numerator

    def heading(self, metrics: list[str]) -> str:
        supplied = f", inputs from {self.inputs}" if self.inputs else ""
        return f"x{self.scale} {'RGB ' if self.rgb else ''}{' / '.join(metrics).upper()}{supplied}"

    def cropped(self, image: np.ndarray) -> np.ndarray:
        return whole_multiple(image, self.ratio.numerator)

    def input_for(self, hr: np.ndarray) -> np.ndarray:
        if self.ratio.denominator == 1:
            return make_lr(hr, self.ratio.numerator)
        return resample(hr, (int(hr.shape[0] / self.ratio), int(hr.shape[1] / self.ratio)))

    def measure(self, result: np.ndarray, hr: np.ndarray) -> tuple[float, float]:
        """PSNR and SSIM, of 8-bit RGB images."""
        return self.psnr(result, hr), self.ssim(result, hr)

    def psnr(self, result: np.ndarray, hr: np.ndarray) -> float:
        return decibels(self._scored(result) - self._scored(hr))

    def ssim(self, result: np.ndarray, hr: np.ndarray) -> float:
        """With the settings of Wang et al.'s own code."""
        ssim = structural_similarity(
            self._scored(result),
            self._scored(hr),
            channel_axis=-1,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
            data_range=255,
        )
        return float(ssim)

    @property
    def _border(self) -> int:
        return self.border or math.ceil(self.scale)

    def _scored(self, rgb: np.ndarray) -> np.ndarray:
        border = self._border
        return (
            rgb[border:-border, border:-border].astype(float)
            if self.rgb
            else scored_luma(rgb, border)[..., None]
        )
