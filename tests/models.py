"""Small models with random weights, for properties that must hold whatever the weights."""

import jax
import numpy as np

from fsr_jax.fractal.collage import CollageSettings
from fsr_jax.methods.model import Model, ModelSettings
from fsr_jax.networks.backbones.deep_shallow import DeepShallow
from fsr_jax.networks.recovery import RecoveryNetworkSettings

TINY = ModelSettings(
    error_network=DeepShallow(blocks=3, channels=8),
    collage=CollageSettings(cell=4, shrunk_cells=(8,), radius=4, matches=3),
    recovery_network=RecoveryNetworkSettings(blocks=1, channels=8),
)


def random_model(settings=TINY, seed=0):
    """Every tensor is random, biases and last layers too, so no path starts switched off."""
    rng = np.random.default_rng(seed)
    shapes = jax.eval_shape(lambda: settings.initial_params(jax.random.key(0)))

    def draw(like):
        fan_in = np.prod(like.shape[:-1])
        return (0.6 * rng.normal(size=like.shape) / np.sqrt(fan_in)).astype(np.float32)

    return Model(settings, jax.tree.map(draw, shapes))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, dtype=np.float32)
