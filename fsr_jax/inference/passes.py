"""The weights and passes for an image. The command, `upscale` and the scorer all choose here."""

import dataclasses
import functools
import numbers
import os
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.alpha import fill_hidden, has_alpha
from fsr_jax.imaging.noise import MOST_NOISE, has_blocks, noise_level
from fsr_jax.inference.crops import Crops, spread_crops
from fsr_jax.inference.mixes import CLEAN, Mix, asked_mix, finding, judged_mix, with_texture
from fsr_jax.inference.models import Part, has_sources, own_model, shipped_parts
from fsr_jax.inference.output_size import LARGEST_SCALE, whole_passes
from fsr_jax.inference.values import as_colours
from fsr_jax.io.image_file import ImageFile
from fsr_jax.io.kernels import read_kernel
from fsr_jax.io.weights import WeightsPath, check_model, shipped_scales
from fsr_jax.methods import adapter, nearest
from fsr_jax.methods.blend import blend
from fsr_jax.methods.model import Model
from fsr_jax.methods.registry import find_method, weights_for
from fsr_jax.methods.rescaled import at_smaller_scale
from fsr_jax.methods.upscaler import Upscaler


@dataclasses.dataclass(frozen=True)
class Request:
    """What the user asked for. Whatever is None is chosen for each image."""

    method: str | None = None
    weights: WeightsPath = None
    source: str | None = None
    quality: float | None = None
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    denoise: float | None = None
    texture: float = 0

    def __post_init__(self) -> None:
        find_method(self.method_name)
        self.textured(self.mix)
        require(
            self.chooses_weights or (self.denoise is None and not self.texture),
            "denoise and texture go with the shipped weights of fsr and cnn",
        )

    @property
    def method_name(self) -> str:
        default = "pnp-recovery" if {"blur", "noise"} & set(self.options) else "fsr"
        return default if self.method is None else self.method

    @property
    def mix(self) -> Mix | None:
        return asked_mix(self.source, self.quality, self.denoise)

    def textured(self, mix: Mix | None) -> Mix:
        return with_texture(mix or CLEAN, self.texture)

    @property
    def chooses_weights(self) -> bool:
        return self.weights is None and has_sources(weights_for(self.method_name))

    @functools.cached_property
    def own_model(self) -> Model:
        """Read once, so that a whole batch gets the same weights from a file that is changing."""
        return own_model(Path(self.weights or ""))


class Plan(NamedTuple):
    passes: list[Upscaler]  # To run in turn. Plain resizing does whatever they leave.
    notes: list[str]  # What was found, for the user.


def choose_passes(
    request: Request, ratio: float, pixels: np.ndarray | None = None, file: ImageFile | None = None
) -> Plan:
    """The passes that upscale `pixels`, which may be those of a `file`, by about `ratio`.

    Without pixels, it only shows whether the request can be met, and at what sizes.
    """
    name, options, notes = request.method_name, dict(request.options), []
    method, model = find_method(name), weights_for(name)
    is_shipped = model and request.weights is None
    limit = max(shipped_scales(str(model))) if is_shipped else method.max_scale or LARGEST_SCALE
    first, *later = whole_passes(ratio, limit)

    @functools.cache
    def crops() -> Crops | None:
        return None if pixels is None else spread_crops(_visible_colours(pixels, stretch=True))

    mix = request.mix
    if pixels is not None and not mix and request.chooses_weights and request.texture < 1:
        mix = judged_mix(crops(), first)
        notes.append(finding(mix))
    if pixels is not None and not mix and "blur" in options:
        mix = _mix_by_compression(_visible_colours(pixels), file)
    if isinstance(options.get("noise"), str) and options["noise"] == "auto":
        options["noise"] = (
            0 if pixels is None else min(noise_level(_visible_colours(pixels)), MOST_NOISE)
        )
        notes.append(f"noise measured as {options['noise']:.1f}")

    upscaler = build_pass(request, first, request.textured(mix), options, crops)
    if pixels is not None and has_alpha(pixels) and request.chooses_weights:
        # Alpha has none of the colours' faults. A mask of two levels is aliased, though.
        alpha = pixels[..., -1]
        is_hard = first > 1 and ((alpha == alpha.min()) | (alpha == alpha.max())).all()
        mix = {"real": 1} if is_hard else CLEAN
        for_alpha = build_pass(request, first, mix, options, lambda: spread_crops(alpha))
        upscaler = dataclasses.replace(upscaler, for_alpha=for_alpha)
    # Only the first pass sees the file's artefacts, blur and noise.
    rest = Request(method.later_passes) if method.later_passes else request
    passes = [upscaler, *(build_pass(rest, factor, CLEAN, rest.options) for factor in later)]
    return Plan([] if method.is_resize and ratio % 1 else passes, notes)


def build_pass(
    request: Request,
    scale: int,
    mix: Mix,
    options: Mapping[str, Any],
    crops: Callable[[], Crops | None] = lambda: None,
) -> Upscaler:
    """A model that has an adapter is suited to the image of the `crops`."""
    name = request.method_name
    method, model_name = find_method(name), weights_for(name)
    require(
        isinstance(scale, numbers.Integral) and scale >= 1,
        f"the scale must be a positive whole number, not {scale!r}",
    )
    scale = int(scale)
    for option in options:
        choices = ", ".join(method.options) or "none"
        require(option in method.options, f"unknown option '{option}'; {name} takes {choices}")
    if isinstance(options.get("blur"), str | os.PathLike):
        options = {**options, "blur": read_kernel(Path(options["blur"]))}
    if "blur" in options:
        options = {**options, "compression": 1.0 - mix.get("clean", 0)}
    require(bool(model_name) or request.weights is None, f"{name} takes no weights")
    if scale == 1 and (not model_name or (request.chooses_weights and mix == CLEAN)):
        return nearest.build(1)  # There is nothing to clean, or nothing to clean with.
    if model_name is None:
        limit = method.max_scale or scale
        require(scale <= limit, f"the {name} method goes up to x{limit}")
        return pkgutil.resolve_name(method.build)(scale, **options)
    if request.weights is None:
        parts = shipped_parts(model_name, scale, mix if request.chooses_weights else CLEAN)
    else:
        model, path = request.own_model, Path(request.weights)
        check_model(model, path, [model_name], model.settings.scale if scale == 1 else scale)
        parts = [Part(1, model, (path,))]

    def built(part: Part) -> Upscaler:
        settings, upscaler = part.model.settings, _adapted(part.model, crops).build(name, **options)
        upscaler = dataclasses.replace(upscaler, weights=(part.paths,))
        return at_smaller_scale(upscaler, scale, settings) if upscaler.scale > scale else upscaler

    return blend(built(parts[0]), built(parts[1]), parts[1].weight) if parts[1:] else built(*parts)


def _adapted(model: Model, crops: Callable[[], Crops | None]) -> Model:
    if not (model.settings.adapter and (seen := crops())):
        return model
    shifts = seen.mean_of(functools.partial(adapter.shifts, model.settings, model.params))
    return dataclasses.replace(model, params=adapter.adapted(model.params, np.float32(shifts)))


def _visible_colours(pixels: np.ndarray, stretch: bool = False) -> np.ndarray:
    if has_alpha(pixels):
        pixels = fill_hidden(pixels[..., :-1], np.nan_to_num(pixels[..., -1]))
    return as_colours(pixels, pixels, stretch)


def _mix_by_compression(colours: np.ndarray, file: ImageFile | None) -> Mix | None:
    """For a known blur, which the judge would find too, and which hides how harsh a save was."""
    if file and file.lossy:
        return asked_mix("compressed", file.quality, None)
    return {"compressed": 1} if has_blocks(colours) else None
