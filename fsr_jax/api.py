"""The library's entry points. `fsr_jax.inference` does their work."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fsr_jax.errors import require
from fsr_jax.inference.channels import upscale_image
from fsr_jax.inference.depth import apply_to_frame, load_depth
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.inference.passes import Request, build_pass
from fsr_jax.inference.recovery import recover_image
from fsr_jax.io.pillow import plain_pixels
from fsr_jax.io.weights import WeightsPath
from fsr_jax.methods.upscaler import Upscaler


def load(
    method: str = "fsr",
    scale: int = 4,
    *,
    weights: WeightsPath = None,
    source: str = "clean",
    quality: float | None = None,
    texture: float = 0,
    **options: Any,
) -> Upscaler:
    """Builds a method as a pure function of float images, for use under `jit` and `vmap`.

    `weights` is a file that the trainer wrote. The default is a shipped one, which `source`
    chooses: "clean"; "compressed" for an image that has been a JPEG, of `quality` if known; or
    "real" for one with unknown blur, noise and compression.
    `texture`, from 0 to 1, trades faithfulness for a crisper look.
    `options` change the method; docs/usage.md lists them.

    >>> import jax, numpy, fsr_jax
    >>> jax.vmap(fsr_jax.load("bicubic", 2))(numpy.zeros((5, 8, 8, 3))).shape
    (5, 16, 16, 3)
    """
    request = Request(method, weights, source, quality, texture=texture)
    require(bool(request.mix), "load sees no pixels to judge; give it a source, or use upscale")
    return build_pass(request, scale, request.textured(request.mix), options)


def upscale(
    image: ArrayLike,
    scale: float = 4,
    method: str | None = None,
    *,
    weights: WeightsPath = None,
    source: str = "auto",
    quality: float | None = None,
    denoise: float | None = None,
    texture: float = 0,
    width: int | None = None,
    height: int | None = None,
    wrap: bool = False,
    tile: int | None = None,
    **options: Any,
) -> np.ndarray:
    """Upscales an HxW or HxWxC array of uint8, uint16 or floats, and keeps its dtype.

    Two channels are grey and alpha, and four are RGBA; alpha is not premultiplied. A batch,
    NxHxWxC, is upscaled image by image. `scale` is any number from 1, which only cleans, to 16; a
    `width` or `height` to fit takes its place. `wrap` keeps a repeating texture seamless. Large
    images are upscaled in tiles, which leaves no seams; `tile` sets their side in input pixels.

    The weights are judged from the pixels, unless `source` or `denoise`, a strength from 0 to 1,
    chooses them. The other arguments are those of `load`, and `noise` may be "auto". The default
    method is fsr or, given `blur` or `noise`, pnp-recovery.

    >>> import numpy, fsr_jax
    >>> fsr_jax.upscale(numpy.full((1, 1), 200, numpy.uint8), 2, "bicubic").tolist()
    [[200, 200], [200, 200]]
    """
    request = Request(method, weights, source, quality, options, denoise, texture)
    pixels, size = plain_pixels(image), OutputSize(scale, width, height)
    if pixels.ndim == 4 and len(pixels):
        return np.stack([upscale_image(request, x, size, tile=tile, wrap=wrap)[0] for x in pixels])
    return upscale_image(request, pixels, size, tile=tile, wrap=wrap)[0]


def upscale_depth(
    frame: ArrayLike,
    scale: int = 4,
    *,
    fill_holes: bool = False,
    recovery: bool = True,
    weights: WeightsPath = None,
    tile: int | None = None,
) -> np.ndarray:
    """Upscales an HxW frame of depths or disparities, and removes its noise and outliers.

    The unit and the dtype are kept. Zero, NaN and infinity mean no reading, and stay as they are
    unless `fill_holes` is given. Without `recovery`, edges are ramps of a pixel or two.

    >>> import numpy, fsr_jax
    >>> fsr_jax.upscale_depth(numpy.array([[1500, 0]], numpy.uint16), 2).tolist()
    [[1500, 1500, 0, 0], [1500, 1500, 0, 0]]
    """
    return apply_to_frame(
        load_depth(scale, weights, recovery), plain_pixels(frame), fill_holes, tile
    )


def recover(
    small: ArrayLike,
    base: ArrayLike,
    *,
    denoise: float | None = None,
    weights: WeightsPath = None,
    tile: int | None = None,
) -> np.ndarray:
    """Improves `base`, any upscaler's result for the LR image `small`, and keeps its dtype.

    Both are images as `upscale` takes them. `weights` is a file that the trainer wrote; the
    default serves any upscaler at x2, x3 and x4. With that, `small` is first cleaned as
    `upscale` cleans at scale 1, by `denoise` if it is given.
    """
    return recover_image(plain_pixels(small), plain_pixels(base), weights, tile, denoise)[0]
