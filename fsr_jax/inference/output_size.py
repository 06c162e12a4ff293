"""The size that an image is to reach, and the whole-number passes that get it there."""

import dataclasses
import math
import numbers

from fsr_jax.errors import require

LARGEST_SCALE = 16

# What is left to plain resizing, where another pass would take many times as long as the first.
_SLIGHT = 1.25


@dataclasses.dataclass(frozen=True)
class OutputSize:
    """A scale; or, if either is given, a width and a height to fit within."""

    scale: float = 4
    width: int | None = None
    height: int | None = None

    def __post_init__(self) -> None:
        require(
            isinstance(self.scale, numbers.Real) and 1 <= self.scale <= LARGEST_SCALE,
            f"the scale must be a number from 1 to {LARGEST_SCALE}, not {self.scale!r}",
        )
        for side in (self.width, self.height):
            require(
                side is None or (isinstance(side, numbers.Integral) and side > 0),
                f"a width or height must be a positive whole number, not {side!r}",
            )
        # NumPy's small types would overflow in a product.
        for name, kind in (("scale", float), ("width", int), ("height", int)):
            object.__setattr__(self, name, getattr(self, name) and kind(getattr(self, name)))

    @property
    def label(self) -> str:
        """For a file's name: x4, x2.5, w1920 or w1920h1080."""
        sides = {"w": self.width, "h": self.height}
        fitted = "".join(f"{letter}{side}" for letter, side in sides.items() if side)
        return fitted or f"x{self.scale:g}"

    def ratio(self, height: int, width: int) -> float:
        limits = [to / own for to, own in ((self.height, height), (self.width, width)) if to]
        ratio = min(limits, default=self.scale)
        require(
            1 <= ratio <= LARGEST_SCALE,
            f"that size is {ratio:.3g} times {width}x{height}, and the scale must be from 1 "
            f"to {LARGEST_SCALE}",
        )
        return ratio

    def size(self, height: int, width: int) -> tuple[int, int]:
        ratio = self.ratio(height, width)
        return math.floor(height * ratio + 0.5), math.floor(width * ratio + 0.5)


def whole_passes(ratio: float, limit: int) -> list[int]:
    """Factors of at most `limit` whose product covers `ratio`, or leaves little to resize."""
    if ratio <= limit * _SLIGHT:
        return [min(math.ceil(ratio), limit)]
    return [limit, *whole_passes(ratio / limit, limit)]
