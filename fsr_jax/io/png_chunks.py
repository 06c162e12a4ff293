"""A PNG's chunks of colour and text, carried whole: libvips drops one, and garbles the other."""

import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_AFTER_HEADER = len(_SIGNATURE) + 25
_COLOUR_KINDS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_XMP_KEY = b"XML:com.adobe.xmp"
_UNIT = 100_000
_USUAL_GAMMA = 1 / 2.2
_SRGB_CHROMATICITIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_SRGB_CODE_POINTS = bytes([1, 13, 0, 1])

type Chunks = Mapping[bytes, bytes]  # By kind, each whole: length, kind, data and checksum.


def colour_chunks(content: bytes) -> Chunks:
    return {kind: chunk for kind, chunk in _chunks(content) if kind in _COLOUR_KINDS}


def text_chunks(content: bytes) -> tuple[bytes, ...]:
    """But for XMP, which other formats can hold too."""
    text = (chunk for kind, chunk in _chunks(content) if kind in _TEXT_KINDS)
    return tuple(chunk for chunk in text if not chunk.startswith(_XMP_KEY, 8))


def xmp_chunks(xmp: bytes) -> list[bytes]:
    """As its standard has it. libvips would write it as compressed Latin-1."""
    return [chunk(b"iTXt", _XMP_KEY + bytes(5) + xmp)] if xmp else []


def chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def is_animated(content: bytes) -> bool:
    return any(kind == b"acTL" for kind, _ in _chunks(content))


def delays(content: bytes) -> list[float]:
    """Of an animation's frames, in milliseconds. Pillow tells them only by decoding."""
    parts = (struct.unpack_from(">HH", x, 28) for kind, x in _chunks(content) if kind == b"fcTL")
    return [1000 * numerator / (denominator or 100) for numerator, denominator in parts]


def with_chunks(png: bytes, colour: Chunks, text: Sequence[bytes]) -> bytes:
    present = colour_chunks(png)
    added = [chunk for kind, chunk in colour.items() if kind not in present]
    return b"".join([png[:_AFTER_HEADER], *added, *text, memoryview(png)[_AFTER_HEADER:]])


def exponent_to_usual_gamma(chunks: Chunks) -> float:
    """The power that gives values in 0 to 1 the same look in a file that states no gamma."""
    stated = _numbers(chunks, b"gAMA")
    if b"sRGB" in chunks or not any(stated) or abs(stated[0] - _USUAL_GAMMA) < 0.01:
        return 1.0
    return _USUAL_GAMMA / stated[0]


def has_other_primaries(chunks: Chunks) -> bool:
    """Whether the chunks name other colours than sRGB's."""
    if b"cICP" in chunks:
        return chunks[b"cICP"][8:-4] != _SRGB_CODE_POINTS
    pairs = zip(_numbers(chunks, b"cHRM"), _SRGB_CHROMATICITIES, strict=False)
    return b"sRGB" not in chunks and any(abs(stated - usual) > 0.005 for stated, usual in pairs)


def _numbers(chunks: Chunks, kind: bytes) -> list[float]:
    data = chunks.get(kind, b"")[8:-4]
    return [number / _UNIT for number in struct.unpack_from(f">{len(data) // 4}I", data)]


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """All but those of pixels."""
    start = len(_SIGNATURE)
    while (kind := content[start + 4 : start + 8]) not in (b"IEND", b""):
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if kind not in (b"IDAT", b"fdAT") and end <= len(content):
            yield kind, content[start:end]
        start = end
