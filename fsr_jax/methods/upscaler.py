"""What every method builds: a pure function, and the facts that tiling needs."""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from fsr_jax.errors import require
from fsr_jax.imaging.noise import detail

_LEAST_SIDE = 128
# Under this `detail`, divided by the scale, `fsr` and `cnn` agree to about 55 dB.
_SMOOTH = 6.0


@dataclasses.dataclass(frozen=True)
class Upscaler:
    """Upscales float images in 0 to 1. It is pure, so it composes with `jit` and `vmap`.

    A tile that starts at a multiple of `alignment`, and reaches `halo` pixels past the part
    that is kept, gives that part as the whole image would. Both count input pixels.
    """

    upscale_rgb: Callable[..., Array]
    scale: int
    halo: int
    alignment: int = 1
    most_pixels: int | None = None  # For a method that cannot be tiled, the largest input.
    faint: int = 0  # The outer part of the halo, without which tiles still agree to 55 dB.
    # For a method that undoes a blur, the kernel's height and width. Its halo is approximate, and
    # it must see an image's true borders: a mirrored blur is another blur.
    kernel_shape: tuple[int, ...] | None = None
    is_linear: bool = False  # Then the unit of its input makes no difference.
    weights: tuple[tuple[Path, ...], ...] = ()  # The files of each of its models.
    # What takes its place on a tile with no fine detail: quicker, and all but the same there.
    for_smooth: "Upscaler | None" = None
    for_alpha: "Upscaler | None" = None  # What takes its place on an alpha channel.

    @property
    def margin(self) -> int:
        return self.halo - self.faint

    def suited_to(self, tile: np.ndarray) -> "Upscaler":
        if self.for_smooth and detail(tile) * self.scale < _SMOOTH:
            return self.for_smooth
        return self

    def wrapped(self, change: Callable[["Upscaler"], "Upscaler"]) -> "Upscaler":
        """With a `change` made to it, and to those that take its place."""
        smooth, alpha = (x and x.wrapped(change) for x in (self.for_smooth, self.for_alpha))
        return dataclasses.replace(change(self), for_smooth=smooth, for_alpha=alpha)

    def check_size(self, height: int, width: int) -> None:
        require(
            self.most_pixels is None or counted_pixels(height, width) <= self.most_pixels,
            f"{width}x{height} is past this method's limit of {self.most_pixels} pixels at "
            f"x{self.scale}, as it codes the whole image at once",
        )
        rows, columns = self.kernel_shape or (1, 1)
        require(
            rows <= height and columns <= width,
            f"the blur's kernel, {columns}x{rows}, is larger than the image, {width}x{height}",
        )

    def __call__(self, image: ArrayLike, *companions: ArrayLike) -> Array:
        """Maps HxW, HxWx1 or HxWx3 floats to float32 of the same layout, without clipping.

        `companions` are any other images that the method takes, such as a base to improve.
        """
        image = jnp.asarray(image)
        require(
            image.ndim >= 2 and image.shape[2:] in ((), (1,), (3,)) and image.size > 0,
            f"expected an HxW, HxWx1 or HxWx3 image, not shape {image.shape}",
        )
        require(
            jnp.issubdtype(image.dtype, jnp.floating),
            f"expected floats in 0 to 1, not {image.dtype}; fsr_jax.upscale takes integers",
        )
        self.check_size(*image.shape[:2])
        rgb = self.upscale_rgb(*map(_as_rgb, (image, *companions)))
        return rgb[..., : math.prod(image.shape[2:])].reshape(*rgb.shape[:2], *image.shape[2:])


def counted_pixels(height: int, width: int) -> int:
    """Against a method's limit. A thin image is padded, and costs as much as a wider one."""
    return max(height, _LEAST_SIDE) * max(width, _LEAST_SIDE)


def _as_rgb(image: ArrayLike) -> Array:
    layers = jnp.atleast_3d(jnp.asarray(image, jnp.float32))
    return jnp.broadcast_to(layers, (*layers.shape[:2], 3))
