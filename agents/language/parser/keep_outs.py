"""Reads orders that close cells to every robot or open them again. They have no card, so every word must fit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from agents.language.meaning import DialogueContext, KeepOut, Meaning, ParseResult, Unclear, Unsupported
from agents.language.parser import dialogue_state
from agents.language.parser.reading import ClauseReader
from agents.language.parser.route_words import Spelling
from agents.language.parser.tokens import of_kind
from robots.core.message import msg
from robots.site.model import Site
from robots.site.zone import Zone

Span = tuple[int, int] | None
"""The first and the last row or column; None for all of them."""

# The letters are those of `route_words`.
_CELL = r"c?(?:\(N,?N\)|N,N)"
_SPAN = re.compile("N(?:[-tA][rl]?N)?")
_SPANS = f"f?{_SPAN.pattern}(?:[,&]+{_SPAN.pattern})*"
_BY_CORNERS = f"{_CELL}(?:[-tA]{_CELL})?"
_AREA = re.compile(f"{_BY_CORNERS}|r{_SPANS}(?:[,&@f]*l{_SPANS})?|l{_SPANS}(?:[,&@f]*r{_SPANS})?")
_AROUND = re.compile("[OQWXYUmZRAct@f*=,:.&]*")
_MIXED_UP = re.compile("[XWm=R].*[YU]|[YU].*[XWm=R]|[OQ].*Y")
_NAMES_A_PLACE = re.compile("A(?![OQZrlcN(])")


@dataclass(frozen=True)
class Unplaced:
    """A keep-out that waits to be told its zone."""

    areas: tuple[tuple[Span, Span], ...]
    lift: bool


def read_keep_out(reader: ClauseReader, situation: DialogueContext) -> ParseResult | None:
    """None for any other sentence, such as one that tells a robot what to avoid on its way."""
    spelling, note = reader.book.route_words.spell(reader.text), dialogue_state.last_note(situation)
    letters, zones = spelling.letters, {token.value for token in of_kind(spelling.tokens, "zone")}
    if isinstance(note, Unplaced) and re.fullmatch("[,!@fA]*Z[.,]*", letters):
        return ParseResult(_placed(note, reader.site.zones[zones.pop()]))
    rest, areas = _AREA.sub("", letters), tuple(_areas(spelling))
    if not _is_about_keep_outs(spelling, rest, situation):
        return None
    lift = bool(re.search("Y.*[OQ]|U", rest))
    plain = _AROUND.fullmatch(rest) and not (len(zones) > 1 or _MIXED_UP.search(rest) or _NAMES_A_PLACE.search(letters))
    whole = all(type(number.value) is int for number in of_kind(spelling.tokens, "number"))
    if not (plain and whole and (areas or (lift and re.search(r"Q|\*", rest)))):
        question = msg(
            "Which cells? Say “keep out of (2,3) in {zone}” or “lift all keep-outs”.", zone=min(reader.site.zones)
        )
        return ParseResult(Unclear(question))
    wish = Unplaced(areas, lift)
    if zone := _zone(zones, reader.site, situation):
        return ParseResult(_placed(wish, zone))
    return ParseResult(Unclear(msg("In which zone: {zones}?", zones=list(reader.site.zones)), wish))


def _is_about_keep_outs(spelling: Spelling, rest: str, situation: DialogueContext) -> bool:
    """`rest` are the letters outside its cells."""
    for_one_robot = any(not token.has("robot") for token in of_kind(spelling.tokens, "robot"))
    if for_one_robot or re.search("[gP?]|^[n=]", spelling.letters):
        return False
    has_cells = rest != spelling.letters
    if re.search("[Ym].*[OQ]", rest) or (has_cells and re.search("[OQXU]", rest) and "W" not in rest):
        return bool(_AROUND.fullmatch(rest)) or bool(re.match("[YmXU]", rest))
    pending = dialogue_state.pending(situation)
    amends = pending and pending.open and not re.search(r"[Z*]", rest)
    return has_cells and "W" in rest and not amends and bool(_AROUND.fullmatch(rest))


def _areas(spelling: Spelling) -> Iterator[tuple[Span, Span]]:
    for match in _AREA.finditer(spelling.letters):
        if re.fullmatch(_BY_CORNERS, match[0]):
            numbers = [number.value for number in spelling.within(match, "N")]
            yield (min(numbers[::2]), max(numbers[::2])), (min(numbers[1::2]), max(numbers[1::2]))
            continue
        spans: dict[str, list[Span]] = {"r": [], "l": []}
        for span in _SPAN.finditer(match.string, match.start(), match.end()):
            axis = re.findall("[rl]", match.string[match.start() : span.start()])[-1]
            ends = [number.value for number in spelling.within(span, "N")]
            spans[axis].append((min(ends), max(ends)))
        yield from product(spans["r"] or [None], spans["l"] or [None])


def _zone(named: set[str], site: Site, situation: DialogueContext) -> Zone | None:
    if named or len(site.zones) == 1:
        return site.zones[min(named or site.zones)]
    robot = site.robots.get(situation.selected or "")
    return robot.zone if robot else None


def _placed(wish: Unplaced, zone: Zone) -> Meaning:
    cells: dict[tuple[int, int], None] = {}
    for rows, cols in wish.areas:
        (top, bottom), (left, right) = rows or (0, zone.grid.rows - 1), cols or (0, zone.grid.cols - 1)
        for corner in ((top, left), (bottom, right)):
            if not zone.grid.holds(corner):
                return Unsupported((msg("{cell} is off the map.", cell=corner),))
        cells |= dict.fromkeys(product(range(top, bottom + 1), range(left, right + 1)))
    return KeepOut(zone.name, tuple(cells), wish.lift)
