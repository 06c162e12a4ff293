import jax
import numpy as np
import pytest

from tests.models import noise
from train.config import read_config
from train.losses import weighted_terms


def terms(listed, sr, hr, chroma_weight=0.3):
    chosen = read_config("smoke", [f"error_stage.loss={listed}"]).error_stage.loss
    return jax.device_get(
        jax.jit(weighted_terms, static_argnums=0)(chosen, sr, hr, chroma_weight, {})
    )


def test_each_term_equals_its_definition_times_its_weight():
    sr, hr = noise(2, 6, 8, 3), noise(2, 6, 8, 3, seed=1)
    error = np.float64(sr - hr)
    spectrum = np.fft.rfft2(error, axes=(1, 2))
    listed = (
        "[l1, {type: l2, weight: 3}, {type: charbonnier, epsilon: 0.1}, {type: fft, weight: 0.5}]"
    )
    assert terms(listed, sr, hr) == pytest.approx(
        {
            "l1": np.abs(error).mean(),
            "l2": 3 * (error**2).mean(),
            "charbonnier": np.hypot(error, 0.1).mean(),
            "fft": 0.5 * np.abs([spectrum.real, spectrum.imag]).mean(),
        },
        rel=1e-5,
    )


def test_the_rms_loss_squares_within_a_patch_and_not_across_them():
    errors = np.zeros((2, 2, 2, 3), np.float32)
    errors[0, 0, 0] = 0.8  # One grey pixel of one patch, whose RMS is 0.4.
    losses = terms("[absolute, rms]", errors, 0 * errors, chroma_weight=0)
    assert [3 * losses["absolute"], 3 * losses["rms"]] == pytest.approx([0.1, 0.2], abs=1e-3)
