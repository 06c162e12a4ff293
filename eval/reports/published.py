"""Other people's figures: luma PSNR on the four standard sets, with bicubic inputs.

SelfExSR, VDSR and EDSR are as Table 2 of the fractal paper prints them. The others are their
authors' figures, for networks of about our size. SMFANet+'s are those of its training on DF2K.
"""

# The standard sets, in the order in which papers print them, and how many images each has.
STANDARD_SETS = {"Set5": 5, "Set14": 14, "B100": 100, "Urban100": 100}

_ROWS: dict[float, dict[str, tuple[float, ...]]] = {
    2: {
        "SelfExSR": (36.49, 32.22, 31.18, 29.54),
        "VDSR": (37.53, 33.03, 31.90, 30.76),
        "RLFN": (38.07, 33.72, 32.22, 32.33),
        "EDSR": (38.11, 33.92, 32.32, 32.93),
        "the fractal paper": (38.16, 33.98, 32.31, 32.96),
    },
    3: {
        "SelfExSR": (32.58, 29.16, 28.29, 26.44),
        "VDSR": (33.66, 29.77, 28.82, 27.14),
        "IMDN": (34.36, 30.32, 29.09, 28.17),
        "EDSR": (34.66, 30.52, 29.25, 28.80),
        "the fractal paper": (34.70, 30.57, 29.26, 28.81),
    },
    4: {
        "SelfExSR": (30.31, 27.40, 26.84, 24.79),
        "VDSR": (31.35, 28.01, 27.29, 25.18),
        "RLFN": (32.24, 28.62, 27.60, 26.17),
        "SMFANet+": (32.51, 28.87, 27.74, 26.56),
        "ESC-FP": (32.56, 28.87, 27.75, 26.90),
        "PFT-light": (32.63, 28.97, 27.78, 27.20),
        "EDSR": (32.46, 28.80, 27.71, 26.64),
        "the fractal paper": (32.48, 28.84, 27.72, 26.64),
    },
}


def published_rows(scale: float, counts: dict[str, int]) -> list[list[str]]:
    """Rows for sets with these counts of images. Only a whole standard set gets a figure."""
    whole = [name for name, count in counts.items() if STANDARD_SETS.get(name) == count]
    rows = []
    for method, figures in _ROWS.get(scale, {}).items() if whole else ():
        by_set = dict(zip(STANDARD_SETS, figures, strict=True))
        cells = (f"{by_set[name]:.2f}" if name in whole else "" for name in counts)
        rows.append([f"{method}, published", *cells])
    return rows
