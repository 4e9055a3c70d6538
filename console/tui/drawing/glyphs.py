"""The sets of characters that the map can be drawn with, and the choice of one for a terminal."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SETTING = "WATCHFLOOR_MAP_GLYPHS"
_DRAW_THEIR_OWN_SEXTANTS = ("kitty", "foot", "wezterm", "ghostty", "contour")
_FIRST_VTE_WITH_SEXTANTS = 6000


@dataclass(frozen=True)
class Mosaic:
    """Characters that show a small grid of pixels. Pixel n, counted row by row, is bit n of a character's index."""

    rows: int
    cols: int
    characters: str


@dataclass(frozen=True)
class GlyphSet:
    """What a terminal can draw: the pixels of walls and of lanes, and stand-ins for the marks that it lacks."""

    name: str
    walls: Mosaic
    lanes: Mosaic
    stand_ins: Mapping[int, int] = field(default_factory=dict, compare=False)


def _sextant(bits: int) -> str:
    """Return a block of six pixels. Unicode's range of them leaves out the four that it had before."""
    older = {0: " ", 21: "▌", 42: "▐", 63: "█"}
    return older.get(bits) or chr(0x1FB00 + bits - 1 - (bits > 21) - (bits > 42))


def _braille(bits: int) -> str:
    dots = (0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80)
    return chr(0x2800 + sum(dot for n, dot in enumerate(dots) if bits >> n & 1)) if bits else " "


DOTS = Mosaic(4, 2, "".join(map(_braille, range(256))))
_CONSOLE_FONT = dict.fromkeys(map(ord, DOTS.characters[1:]), ord("•")) | str.maketrans(
    "╵╷╴╶╯╮╰╭╹╻╸╺┃━┛┓┗┏┫┣┻┳╋◇ϟ□●‖✗▸◂▴▾↗↖↙↘∘╱╲◎",
    "││──┘┐└┌║║══║═╝╗╚╔╣╠╩╦╬♦$P•=x><^v/\\/\\∙/\\O",
)
_ASCII = dict.fromkeys(map(ord, DOTS.characters[1:]), ord("@")) | str.maketrans(
    "│╵╷─╴╶╯╮╰╭┤├┴┬┼┃╹╻━╸╺┛┓┗┏┫┣┻┳╋◇ϟ□●■‖✗▸◂▴▾►◄▲▼→←↑↓↗↖↙↘∘·╱╲◎☺░◆▕▏°×…▒▓▁▂▃▄▅▆▇█",
    "|||---+++++++++!!!===*********o$P@O:x><^v><^v><^v/\\/\\o./\\O&:*|| x~%@__--==##",
)
GLYPH_SETS = {
    glyphs.name: glyphs
    for glyphs in (
        GlyphSet("sextants", Mosaic(3, 2, "".join(map(_sextant, range(64)))), DOTS),
        GlyphSet("quadrants", Mosaic(2, 2, " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"), DOTS),
        GlyphSet("braille", DOTS, DOTS),
        GlyphSet("halves", Mosaic(2, 1, " ▀▄█"), Mosaic(1, 1, " ·"), _CONSOLE_FONT),
        GlyphSet("ascii", Mosaic(2, 1, ' "_#'), Mosaic(1, 1, " ."), _ASCII),
    )
}


def glyphs_for(environment: Mapping[str, str], encoding: str) -> GlyphSet:
    """Return the set that the setting names, or else the finest that this terminal is sure to draw."""
    if chosen := GLYPH_SETS.get(environment.get(SETTING, "").strip().casefold()):
        return chosen
    term, vte = environment.get("TERM", ""), environment.get("VTE_VERSION", "")
    if "utf" not in encoding.casefold() or term.startswith(("vt1", "vt2", "dumb")):
        return GLYPH_SETS["ascii"]
    if term.startswith("linux"):
        return GLYPH_SETS["halves"]
    # Under tmux the variable is that of the terminal which started the server, and another may be attached.
    new_vte = vte.isdecimal() and int(vte) >= _FIRST_VTE_WITH_SEXTANTS and term.startswith("xterm")
    return GLYPH_SETS["sextants" if new_vte or any(name in term for name in _DRAW_THEIR_OWN_SEXTANTS) else "quadrants"]
