"""A camera's picture as text: two pixels a character, which passes through SSH and tmux like any other text."""

from base64 import b64decode
from collections.abc import Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import zip_longest
from typing import Literal

from console.protocol.events import THUMBNAIL_SIDE_PX, Pictured, Thumbnail
from console.tui.drawing.lines import CAUTION, QUIET, Line, Span
from robots.core.text import plain

Palette = Literal["truecolor", "256", "shades"]
"""Sixteen colours are the terminal's own and may be any, so they count as none."""
Rgb = tuple[int, int, int]
GAP = 2
LEAST_COLUMNS = 24
OLD_S = 3.0
_SHADES = " ░▒▓█"
_CUBE = (0, 95, 135, 175, 215, 255)


def palette_of(color_system: str | None) -> Palette:
    """Choose the palette from Rich's name for the terminal's colours."""
    return "truecolor" if color_system == "truecolor" else "256" if color_system == "256" else "shades"


@lru_cache(maxsize=16)
def picture_lines(shown: Pictured, width: int, rows: int, palette: Palette) -> tuple[Line, ...]:
    """Draw the cameras side by side, as many as fit, each under its name and age."""
    abreast = max(1, min(len(shown.thumbnails), (width + GAP) // (LEAST_COLUMNS + GAP)))
    columns, lines = max(1, (width + GAP) // abreast - GAP), list[Line]()
    for first in range(0, len(shown.thumbnails), abreast):
        blocks = [_block(shown, each, columns, rows, palette) for each in shown.thumbnails[first : first + abreast]]
        widths = [max(map(_length, block)) + GAP for block in blocks]
        for parts in zip_longest(*blocks, fillvalue=()):
            padded = [(*part, (" " * (own - _length(part)), "")) for part, own in zip(parts, widths, strict=True)]
            lines.append(Line(tuple(span for part in padded for span in part)[:-1], wrap=False))
    return tuple(lines)


def _length(spans: Sequence[Span]) -> int:
    return sum(len(text) for text, _ in spans)


def _block(shown: Pictured, thumbnail: Thumbnail, columns: int, rows: int, palette: Palette) -> list[tuple[Span, ...]]:
    name = " ".join(plain(f"{shown.robot} {thumbnail.camera}").split())
    age = f", {thumbnail.age_s:.1f} s old" + ", SIMULATED" * shown.simulated
    caption = (name[-max(12, columns - len(age)) :] + age)[:columns]
    try:
        picture = list(_drawn(thumbnail.jpeg, columns, rows, palette))
    except (OSError, ValueError):
        picture = [(("damaged picture"[:columns], CAUTION),)]
    return [((caption, CAUTION if thumbnail.age_s > OLD_S else QUIET),), *picture]


def _drawn(jpeg: str, columns: int, rows: int, palette: Palette) -> Iterator[tuple[Span, ...]]:
    from PIL import Image, ImageOps

    whole = Image.open(BytesIO(b64decode(jpeg)), formats=["JPEG"])
    if max(whole.size) > THUMBNAIL_SIDE_PX:
        raise ValueError("it is too large")
    scale = min(columns / whole.width, 2 * rows / whole.height)
    width, height = max(1, round(whole.width * scale)), 2 * max(1, round(whole.height * scale / 2))
    image = whole.convert("RGB").resize((width, height), Image.Resampling.LANCZOS)
    if palette == "shades":
        grey = image.convert("L")
        # Five shades need the whole range, but a dark or covered picture must not be given a contrast that it lacks.
        image = (ImageOps.autocontrast(grey, 1) if grey.entropy() > 6 else grey).convert("RGB")
    data = image.tobytes()
    pixels = list(zip(data[::3], data[1::3], data[2::3], strict=True))
    for top in range(0, len(pixels), 2 * width):
        yield tuple(_cell(pixels[at], pixels[at + width], palette) for at in range(top, top + width))


def _cell(upper: Rgb, lower: Rgb, palette: Palette) -> Span:
    if palette == "truecolor":
        return "▀", f"#{bytes(upper).hex()} on #{bytes(lower).hex()}"
    if palette == "256":
        return "▀", f"color({_numbered(upper)}) on color({_numbered(lower)})"
    if abs(upper[0] - lower[0]) > 110:
        return "▀" if upper > lower else "▄", ""
    return _SHADES[(upper[0] + lower[0]) * len(_SHADES) // 511], ""


def _numbered(colour: Rgb) -> int:
    """Choose the nearer of the colour cube and the grey ramp. Rich's own choice tints every pale surface."""
    steps = [min(range(6), key=lambda step: abs(_CUBE[step] - part)) for part in colour]
    grey = max(0, min(23, round((sum(colour) / 3 - 8) / 10)))
    from_cube = sum((_CUBE[step] - part) ** 2 for step, part in zip(steps, colour, strict=True))
    from_grey = sum((8 + 10 * grey - part) ** 2 for part in colour)
    return 232 + grey if from_grey <= from_cube else 16 + 36 * steps[0] + 6 * steps[1] + steps[2]
