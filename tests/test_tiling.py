import numpy as np

from fsr_jax.methods import fsr
from fsr_jax.pixels import apply_upscaler
from fsr_jax.tiling import split_axis
from tests.models import noise, random_model


def test_spans_cover_the_axis_and_each_is_aligned_with_its_halo():
    rng = np.random.default_rng(0)
    for size, tile, halo, alignment in rng.integers(1, [900, 200, 70, 25], size=(3000, 4)).tolist():
        spans = split_axis(size, tile, halo, alignment)
        assert [pixel for span in spans for pixel in range(size)[span.kept]] == list(range(size))
        assert len({span.seen.stop - span.seen.start for span in spans}) == 1
        for seen, kept in spans:
            assert seen.start % alignment == 0
            assert 0 <= seen.start <= max(kept.start - halo, 0)
            assert size >= seen.stop >= min(kept.stop + halo, size)
            assert seen.stop - seen.start < tile + 2 * halo + 4 * alignment


def test_a_tiled_result_equals_a_whole_one():
    upscaler, picture = fsr.build(random_model()), noise(125, 130, 3)
    counts = []

    def count(tiles):
        counts.append(len(tiles))
        return tiles

    tiled = apply_upscaler(upscaler, picture, tile=25, track=count)
    assert counts[0] >= 4
    np.testing.assert_allclose(tiled, upscaler(picture), atol=2e-5)
