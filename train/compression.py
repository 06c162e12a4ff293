"""Inputs as a camera or a web site leaves them: shrunk, a little noisy, and saved as JPEG."""

import io

import numpy as np
from PIL import Image

_KERNELS = {Image.Resampling.BICUBIC: 0.8, Image.Resampling.LANCZOS: 0.1, Image.Resampling.BOX: 0.1}
_QUALITIES = 35, 100
_NOISY_SHARE, _MOST_NOISE = 0.3, 3.0  # In 8-bit levels.
_FULL_CHROMA_SHARE = 0.25
_JPEG_PERIOD = 16


def compressed_input(target: np.ndarray, scale: int, rng: np.random.Generator) -> np.ndarray:
    """A random 8-bit RGB input for `target`, whose sides are multiples of `scale`."""
    height, width = (side // scale for side in target.shape[:2])
    kernel = list(_KERNELS)[rng.choice(len(_KERNELS), p=list(_KERNELS.values()))]
    small = np.asarray(Image.fromarray(target).resize((width, height), kernel))
    noise = rng.uniform(0, _MOST_NOISE) * (rng.random() < _NOISY_SHARE)
    small = np.clip(np.rint(rng.normal(small, noise)), 0, 255).astype(np.uint8)

    # With the blocks always at the corner, a network would learn to find them by the border.
    top, left = rng.integers(_JPEG_PERIOD, size=2)
    file = io.BytesIO()
    Image.fromarray(np.pad(small, ((top, 0), (left, 0), (0, 0)), "symmetric")).save(
        file,
        "JPEG",
        quality=int(rng.integers(*_QUALITIES, endpoint=True)),
        subsampling="4:4:4" if rng.random() < _FULL_CHROMA_SHARE else "4:2:0",
    )
    return np.asarray(Image.open(file))[top:, left:]
