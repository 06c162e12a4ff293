"""What decides a collage, and the geometry that follows from it."""

import dataclasses
import math

from fsr_jax.errors import require
from fsr_jax.imaging.resize import KERNEL_RADIUS


@dataclasses.dataclass(frozen=True)
class CollageSettings:
    """Lengths are in pixels of the match plane."""

    reduction: int = 2  # The picture's size over the match plane's.
    range_size: int = 6
    stride: int = 3  # From one range to the next; divides `range_size`.
    cell: int = 8  # Ranges along a side of the square that shares a search window.
    # One collage for each: what a cell's side (cell * stride) shrinks to among the domains.
    # The contraction ratio is the quotient of the two, so 16 means 24 / 16 = 1.5.
    shrunk_cells: tuple[int, ...] = (20, 16)
    radius: int = 24  # How far the window reaches from a cell's centre, among the domains.
    matches: int = 4  # Domains averaged for each range.
    isometries: bool = False  # Whether domains are also tried turned and mirrored.
    max_contrast: float = 1.2
    error_floor: float = 2.0  # A match weighs 1 / (error + this), in squared 8-bit levels.
    passes: int = 1  # Of the fixed-point loop.
    rehearsed: bool = False  # Whether ranges are matched against a rehearsal of the domains.
    blank: bool = False  # The control of an ablation: fsr is given zeros for its collages.

    def __post_init__(self) -> None:
        numbers = dataclasses.asdict(self)
        shrunk_cells = numbers.pop("shrunk_cells")
        del numbers["isometries"], numbers["rehearsed"], numbers["blank"]
        for name, value in numbers.items():
            require(value > 0, f"{name} must be positive")
        require(self.range_size % self.stride == 0, "stride must divide range_size")
        require(
            self.matches <= (2 * self.radius) ** 2, "the radius holds fewer domains than matches"
        )
        require(
            all(0 < side < self.cell * self.stride for side in shrunk_cells),
            "shrunk_cells must lie between 0 and cell * stride",
        )

    @property
    def changes(self) -> int:
        """How many planes of change the collages of all ratios give."""
        return len(self.shrunk_cells) * (2 if self.rehearsed else 1)

    @property
    def largest_ratio(self) -> float:
        return self.cell * self.stride / min(self.shrunk_cells)

    @property
    def lead(self) -> int:
        """How far outside the plane the first range starts."""
        return (self.range_size - self.stride) // 2

    @property
    def window_size(self) -> int:
        return 2 * self.radius + self.range_size - 1

    @property
    def alignment(self) -> int:
        """The side of a cell in the picture: the period with which the collage repeats."""
        return self.cell * self.stride * self.reduction

    @property
    def halo(self) -> int:
        """How far past a cell's edge, in pixels of the picture, a value can change its collage."""
        window = (self.radius + math.ceil(self.range_size / 2) + 1) * self.reduction
        reach = self.largest_ratio * (window + KERNEL_RADIUS * (self.reduction + 1))
        # Ranges overlap the next cell, so its window counts too; its centre is half a cell away.
        own_range = (self.range_size + KERNEL_RADIUS) * self.reduction
        one_pass = self.alignment / 2 + max(reach, own_range)
        earlier_passes = (self.passes - 1) * math.ceil(one_pass / self.alignment) * self.alignment
        return math.ceil(one_pass) + earlier_passes
