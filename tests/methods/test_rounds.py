import dataclasses

import jax.numpy as jnp
import numpy as np

from fsr_jax.methods import fsr
from tests.models import TINY, noise, random_model

SETTINGS, PARAMS = dataclasses.replace(TINY, rounds=2), random_model().params
FAINT = 0.5 + noise(24, 96, 3) / 255


def after(rounds, lr):
    return np.asarray(fsr.refine(SETTINGS, PARAMS, jnp.asarray(lr), rounds)[0])


def test_a_later_round_acts_only_near_where_the_last_one_changed_much():
    lr = FAINT.copy()
    lr[:, :24] = noise(24, 24, 3)
    change = np.abs(after(2, lr) - after(1, lr))
    assert change[:, : 4 * 24].mean() > 1 / 255
    assert not change[:, 4 * 60 :].any()


def test_it_is_not_run_where_it_would_change_nothing(monkeypatch):
    calls, recover = [], fsr.recover
    monkeypatch.setattr(fsr, "recover", lambda *given: calls.append(1) or recover(*given))
    assert (after(2, FAINT) != after(0, FAINT)).any()
    assert len(calls) == 1
