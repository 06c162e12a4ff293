"""The quadtree search as a plain float64 brute force."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def turned(blocks, isometry):
    blocks = blocks.swapaxes(-1, -2) if isometry & 4 else blocks
    return blocks[..., :: -1 if isometry & 2 else 1, :: -1 if isometry & 1 else 1]


def halved(blocks):
    *batch, side, _ = blocks.shape
    return blocks.reshape(*batch, side // 2, 2, side // 2, 2).mean(axis=(-3, -1), dtype=np.float64)


def least_errors(ranges, area, step, max_contrast):
    """Each range's lowest mean squared error over all domains of `area` and all isometries."""
    size = ranges.shape[-1]
    domains = halved(sliding_window_view(area, (2 * size, 2 * size))[::step, ::step])
    domains = np.stack([turned(domains, each) for each in range(8)]).reshape(-1, size**2)
    domains = domains - domains.mean(axis=1, keepdims=True)
    wanted = ranges.reshape(len(ranges), -1).astype(np.float64)
    wanted = wanted - wanted.mean(axis=1, keepdims=True)
    products, energy = wanted @ domains.T, (domains**2).sum(axis=1)
    contrast = np.clip(products / np.maximum(energy, 1e-300), -max_contrast, max_contrast)
    errors = (wanted**2).sum(axis=1)[:, None] - 2 * contrast * products + contrast**2 * energy
    return errors.min(axis=1) / size**2
