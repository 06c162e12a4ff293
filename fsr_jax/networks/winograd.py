"""A 3x3 convolution by Winograd's F(4x4, 3x3), as Lavin and Gray (2016) give it.

Each 4x4 tile of the result takes 36 products for a pair of channels, in place of 144. With d a
6x6 tile of the input and g the kernel, the tile is  A' [(G g G') * (B' d B)] A.  On a CPU, where
XLA multiplies matrices well and convolves poorly, this nearly halves the time.

A training patch fits in cache whole, and `convolve` transforms it by matrix products. An image
does not, so `convolve_in_bands` takes a few rows at a time, and transforms by sums of slices.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

_TILE, _SEEN = 4, 6
_BAND = 3 * _TILE


def _transforms() -> tuple[np.ndarray, ...]:
    """B', G and A', from interpolation at five points and infinity."""
    points = np.array([0.0, 1, -1, 2, -2])

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    # Scaled so that B' is of small whole numbers, most of which need no multiplication.
    scales = np.array([4, 6, 6, 24, 24, 1])[:, None]
    from_input = np.rint(scales * np.linalg.inv(evaluation(_SEEN)).T)
    return from_input, evaluation(3) / scales, evaluation(_TILE).T


_B, _G, _A = _transforms()
# For both axes at once.
_FROM_INPUT, _FROM_KERNEL, _TO_OUTPUT = (np.kron(x, x).astype(np.float32) for x in (_B, _G, _A))


@jax.jit  # So that layers of one shape are traced once.
def convolve_in_bands(
    image: Float[Array, "b h w c"], kernel: Float[Array, "3 3 c d"]
) -> Float[Array, "b h w d"]:
    """Correlates, with zeros outside the image, as `flax.linen.Conv` does."""
    count, height, width, channels = image.shape
    padding = (0, 0), (1, 1 + -height % _BAND), (1, 1 + -width % _TILE), (0, 0)
    padded, spectra = jnp.pad(image, padding), _transform(_FROM_KERNEL, kernel.swapaxes(0, 1))

    def from_input(lines: Array, axis: int) -> Array:
        span = lines.shape[axis] - _SEEN + 1
        taps = [jax.lax.slice_in_dim(lines, tap, tap + span, _TILE, axis) for tap in range(_SEEN)]
        return jnp.stack(_combinations(_B, taps))

    def band(top: Array) -> Array:
        rows = jax.lax.dynamic_slice_in_dim(padded, top, _BAND + 2, 1, allow_negative_indices=False)
        tiles = from_input(from_input(rows, 1), 3)
        products = tiles.reshape(_SEEN**2, -1, channels) @ spectra
        across = jnp.stack(_combinations(_A, list(products.reshape(*tiles.shape[:-1], -1))), -2)
        return jnp.stack(_combinations(_A, list(across)), 2)

    bands = jax.lax.map(band, jnp.arange(0, height, _BAND))
    result = bands.swapaxes(0, 1).reshape(count, len(bands) * _BAND, -1, kernel.shape[-1])
    return result[:, :height, :width]


def _combinations(matrix: np.ndarray, terms: list[Array]) -> list[Array]:
    """`matrix @ terms`, with the zeros left out. With lax, as jnp traces much slower."""
    return [
        functools.reduce(
            jax.lax.add,
            (jax.lax.mul(x, np.float32(w)) for w, x in zip(row, terms, strict=True) if w),
        )
        for row in matrix
    ]


def convolve(
    image: Float[Array, "*b h w c"], kernel: Float[Array, "3 3 c d"]
) -> Float[Array, "*b h w d"]:
    """The same, in a form that has a quick gradient."""
    *batch, height, width, channels = image.shape
    to_whole_tiles = (0, 0), (0, -height % _TILE), (0, -width % _TILE), (0, 0)
    padded = jnp.pad(image.reshape(-1, height, width, channels), to_whole_tiles)
    count, rows, columns = len(padded), *(side // _TILE for side in padded.shape[1:3])
    tiles = padded.reshape(count, rows, _TILE, columns, _TILE, channels).transpose(2, 4, 0, 1, 3, 5)
    result = _convolve_tiles(tiles, kernel).transpose(2, 3, 0, 4, 1, 5)
    result = result.reshape(*batch, rows * _TILE, columns * _TILE, -1)
    return result[..., :height, :width, :]


# Tiles have the axes (row in tile, column in tile, image, row of tiles, column of tiles,
# channel), so that each transform is one matrix product with a long side.
@jax.custom_vjp
def _convolve_tiles(tiles: Array, kernel: Array) -> Array:
    return _forward(tiles, kernel)[0]


def _forward(tiles: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    spectra = _transform(_FROM_INPUT, _with_margins(_with_margins(tiles, 0), 1))
    result = _transform(_TO_OUTPUT, spectra @ _transform(_FROM_KERNEL, kernel))
    return result.reshape(*tiles.shape[:-1], -1), (spectra, kernel)


def _backward(saved: tuple[Array, Array], cotangent: Array) -> tuple[Array, Array]:
    """Written out, since the derived one scatters the margins, which is slow."""
    spectra, kernel = saved
    by_input, _ = _forward(cotangent, kernel[::-1, ::-1].swapaxes(2, 3))
    by_spectrum = jnp.einsum("pnc,pnd->pcd", spectra, _transform(_TO_OUTPUT.T, cotangent))
    return by_input, _transform(_FROM_KERNEL.T, by_spectrum).reshape(kernel.shape)


_convolve_tiles.defvjp(_forward, _backward)


def _transform(matrix: np.ndarray, tiles: Array) -> Array:
    """Maps the leading axes, which span one tile, to one axis. The channels stay last."""
    outputs, inputs = matrix.shape
    return (jnp.asarray(matrix) @ tiles.reshape(inputs, -1)).reshape(outputs, -1, tiles.shape[-1])


def _with_margins(tiles: Array, axis: int) -> Array:
    """Adds to each tile the nearest line of its two neighbours along `axis`."""

    def from_neighbour(line: int, shift: int) -> Array:
        moved = [(0, 0, 0)] * tiles.ndim
        moved[axis + 3] = shift, -shift, 0
        return jax.lax.pad(jax.lax.index_in_dim(tiles, line, axis), 0.0, moved)

    return jnp.concatenate([from_neighbour(_TILE - 1, 1), tiles, from_neighbour(0, -1)], axis)
