"""Turns what a tmux pane shows into an SVG: `tmux capture-pane -epN | python tools/screenshot.py OUT.svg`."""

import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from console.tui.drawing.glyphs import GLYPH_SETS, Mosaic

PALETTE = (
    "181a1f e86268 8cc478 e5c06c 61a0e6 be82dc 56becd d0d4dc 4e5563 ff787e a0d88c f5d282 78b4fa d296f0 6ed2e1 ffffff"
)
COLOURS = [(red, green, blue) for red, green, blue in map(bytes.fromhex, PALETTE.split())]
THEME = TerminalTheme(COLOURS[0], COLOURS[7], COLOURS[:8], COLOURS[8:])
WIDTH, HEIGHT, BASELINE = 9, 18, 14
Box = tuple[float, float, float, float]
"""The left, top, width and height of a part of a character."""


def _pixels(mosaic: Mosaic, inset: float = 0) -> dict[str, list[Box]]:
    width, height = WIDTH / mosaic.cols, HEIGHT / mosaic.rows
    boxes = [
        (col * width + inset, row * height + inset, width - 2 * inset, height - 2 * inset)
        for row in range(mosaic.rows)
        for col in range(mosaic.cols)
    ]
    return {mark: [box for n, box in enumerate(boxes) if bits >> n & 1] for bits, mark in enumerate(mosaic.characters)}


BLOCKS = (
    _pixels(GLYPH_SETS["braille"].walls, 1.25)
    | _pixels(GLYPH_SETS["sextants"].walls)
    | _pixels(GLYPH_SETS["quadrants"].walls)
)


def drawn(text: str, style: Style, x: int, y: int) -> Iterator[str]:
    """Yield a run of text as SVG. Each character is placed by itself, so the reader's font does not matter."""
    ink = (style.color.get_truecolor(THEME) if style.color else THEME.foreground_color).hex
    paper = (style.bgcolor.get_truecolor(THEME, False) if style.bgcolor else THEME.background_color).hex
    ink, paper = (paper, ink) if style.reverse else (ink, paper)
    if paper != THEME.background_color.hex:
        yield f'<rect x="{x}" y="{y}" width="{len(text) * WIDTH}" height="{HEIGHT}" fill="{paper}"/>'
    marks = [(x + index * WIDTH, mark) for index, mark in enumerate(text) if not mark.isspace()]
    dim = ' opacity=".6"' * bool(style.dim)
    boxes = [(left + dx, y + dy, *size) for left, mark in marks for dx, dy, *size in BLOCKS.get(mark, ())]
    if blocks := [f"M{left:g} {top:g}h{width:g}v{height:g}h-{width:g}z" for left, top, width, height in boxes]:
        yield f'<path d="{"".join(blocks)}" fill="{ink}"{dim} shape-rendering="crispEdges"/>'
    if letters := [f'<text x="{left}">{escape(mark)}</text>' for left, mark in marks if mark not in BLOCKS]:
        look = ' font-weight="bold"' * bool(style.bold) + dim
        look += ' text-decoration="underline"' * bool(style.underline)
        yield f'<g transform="translate(0 {y + BASELINE})" fill="{ink}"{look}>{"".join(letters)}</g>'


def main(target: Path) -> None:
    lines, console = Text.from_ansi(sys.stdin.read().rstrip("\n")).split("\n", allow_blank=True), Console()
    size = f'width="{max(line.cell_len for line in lines) * WIDTH}" height="{len(lines) * HEIGHT}"'
    font = 'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>']
    parts.append(f'<rect {size} fill="{THEME.background_color.hex}"/>')
    for row, line in enumerate(lines):
        x = 0
        for text, style, _ in line.render(console):
            parts += drawn(text, style or Style(), x, row * HEIGHT)
            x += len(text) * WIDTH
    target.write_text("\n".join([*parts, "</svg>\n"]), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
