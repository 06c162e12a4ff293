"""Another upscaler as a function, MODULE:FUNCTION. Training, scoring and timing all take one."""

import pkgutil
import threading
from typing import Any

import numpy as np

from fsr_jax.errors import InputError, require
from fsr_jax.inference.output_size import OutputSize


class Peer:
    """Calls `function(lr, scale)`, which takes and gives HxWx3 `uint8`, and checks the result."""

    def __init__(self, name: str) -> None:
        try:
            self.function: Any = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot find the upscaler {name}: {error}") from None
        require(callable(self.function), f"the upscaler {name} is not a function")
        self._name, self._one_at_a_time = name, threading.Lock()

    def __call__(self, lr: np.ndarray, scale: float) -> np.ndarray:
        with self._one_at_a_time:
            sr = np.asarray(self.function(lr.copy(), scale))
        shape = *OutputSize(scale).size(*lr.shape[:2]), 3
        require(
            sr.shape == shape and sr.dtype == np.uint8,
            f"{self._name} gave {sr.dtype} of shape {sr.shape}, and must give uint8 of {shape}",
        )
        return sr
