"""Training images of two kinds that photo sets lack: screens, and strictly regular facades."""

import functools
import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

# Pillow draws shapes without antialiasing, so they are drawn this much larger and then reduced.
_FINE = 2
_LETTERS = list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + "     .,:()/")
_TILE = 48

type Colour = tuple[int, ...]


def screen(side: int, scale: int, rng: np.random.Generator) -> np.ndarray:
    """Panels, rules and text for an input of `side` pixels, drawn `scale` times larger."""
    pixel = scale * _FINE
    palette = [_colour(rng) for _ in range(4)]
    canvas = Image.new("RGB", (side * pixel, side * pixel), palette[0])
    pen = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(3, 8) * max(side // 24, 1) ** 2):
        fill, ink = (palette[index] for index in rng.permutation(len(palette))[:2])
        # A screen's straight edges lie between its pixels, which no photo's do.
        left, top = (rng.integers(-12, side - 6, size=2) * pixel).tolist()
        width, height = (rng.integers(2, 32, size=2) * pixel).tolist()
        box, line = (left, top, left + width - 1, top + height - 1), int(rng.integers(3)) * pixel
        match rng.integers(8):
            case 0 | 1:
                pen.rectangle(box, fill, ink, line)
            case 2:
                pen.rounded_rectangle(box, int(rng.integers(2, 9)) * pixel, fill, ink, line)
            case 3:
                pen.line((rng.random(6) * side * pixel).tolist(), ink, max(line, pixel))
            case 4:
                pen.ellipse(box, fill, ink, line)
            case _:
                words = "\n".join("".join(rng.choice(_LETTERS, 8)) for _ in range(2))
                font = _font(int(rng.triangular(9, 11, 26)) * pixel)
                bolder = int(rng.choice([0, 0, 1, pixel // 3]))
                pen.text((left, top), words, ink, font, stroke_width=bolder)
    return np.asarray(canvas.reduce(_FINE))


def facade(backdrop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A repeating pattern in perspective, in the colours of a square patch and laid over it."""
    side = len(backdrop)
    colours = rng.choice(backdrop.reshape(-1, 3), 5) * rng.uniform(0.3, 1.7, size=(5, 1))
    tile = np.tile(colours[0], (_TILE, _TILE, 1))
    for colour in colours[1 : rng.integers(2, 6)]:
        rows, columns = (slice(*np.sort(rng.choice(_TILE, 2, replace=False))) for _ in range(2))
        tile[rows, columns if rng.random() < 0.5 else slice(None)] = colour

    down, across = np.ogrid[-1 : 1 : side * _FINE * 1j, -1 : 1 : side * _FINE * 1j]
    depth = 1 + rng.uniform(-0.2, 0.2) * down + rng.uniform(-0.2, 0.2) * across

    def position(angle: float) -> np.ndarray:
        period = np.exp(rng.uniform(np.log(5), np.log(56)))  # In pixels of the result.
        along = (np.cos(angle) * down + np.sin(angle) * across) / depth
        return np.floor(along * side / 2 / period * _TILE).astype(int) % _TILE

    angle = rng.normal(0, rng.choice([0.1, 1.0]))
    crossing = rng.normal(angle + np.pi / 2, 0.3)
    pattern = tile.clip(0, 255).astype(np.uint8)[position(angle), position(crossing)]
    smooth = Image.fromarray(pattern).resize((side, side), Image.Resampling.BICUBIC)
    return np.asarray(Image.blend(smooth, Image.fromarray(backdrop), rng.uniform(0.05, 0.5)))


def _colour(rng: np.random.Generator) -> Colour:
    """Screens are mostly white, black and grey."""
    grey = rng.choice([0, 255, 255, *rng.integers(256, size=2).tolist()])
    return tuple(rng.integers(256, size=3).tolist()) if rng.random() < 0.35 else (int(grey),) * 3


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
