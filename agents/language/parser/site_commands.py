"""Reads the English sentences that save a place, review the site file, or close an area with a reason or a time."""

import re
from collections.abc import Callable
from dataclasses import replace

from agents.language.meaning import DialogueContext, KeepOut, Meaning, ReviewSiteFile, SavePlace, Unclear
from robots.core.message import msg
from robots.site.model import Site

_SAVE = re.compile(r"save (?:where (.+?) (?:is|stands)(?: now)?|(.+?)'s (?:position|spot)) as (.+)", re.IGNORECASE)
_REVIEW = re.compile(r"(?:review|reload) (?:the )?site(?: file)?", re.IGNORECASE)
_AREA = re.compile(
    r"(?P<order>(?:(?P<opens>(?:re)?open)|(?:close|block)(?: off)?|keep out of) (?:the )?(?P<what>.+?))"
    r"(?: for (?P<count>\d{1,6}(?:\.\d+)?|an?|half an) ?(?P<unit>s|secs?|seconds?|min|mins|minutes?|h|hours?|days?))?"
    r"(?:,? because(?: of)? (?P<reason>.+))?",
    re.IGNORECASE,
)
_COUNTS = {"a": 1.0, "an": 1.0, "half an": 0.5}
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def read_site_command(
    text: str, site: Site, situation: DialogueContext, read: Callable[[str], Meaning]
) -> Meaning | None:
    """Return None for any other sentence. `read` reads an order that names cells."""
    text = " ".join(text.split()).rstrip(".!")
    if _REVIEW.fullmatch(text):
        return ReviewSiteFile()
    if save := _SAVE.fullmatch(text):
        robots = site.robots_named(save[1] or save[2])
        example = msg("Name one robot, as in “save where {robot} is as Dock 2”.", robot=next(iter(site.robots)))
        return SavePlace(robots[0], save[3].strip("\"'“”")) if len(robots) == 1 else Unclear(example)
    if (area := _AREA.fullmatch(text)) is None:
        return None
    has_terms, order = area["count"] or area["reason"], _of_a_place(area, site, situation)
    if order is None and has_terms and isinstance(with_cells := read(area["order"]), KeepOut):
        order = with_cells
    if order is None or (order.lift and has_terms):
        return None
    count = (area["count"] or "").lower()
    for_s = (_COUNTS.get(count) or float(count)) * _UNITS_S[area["unit"][0].lower()] if count else None
    return replace(order, reason=area["reason"] or order.place or "", for_s=for_s)


def _of_a_place(area: re.Match[str], site: Site, situation: DialogueContext) -> KeepOut | None:
    """Read the order for a place that one zone has. "Open" is one only for a place that is closed."""
    name, places = area["what"].casefold(), ((z, place) for z in site.zones.values() for place in z.places.values())
    found = [(zone, place) for zone, place in places if name in map(str.casefold, (place.name, *place.aliases))]
    if len(found) != 1:
        return None
    zone, place = found[0]
    is_closed = any(s.robot.zone.name == zone.name and place.cell in s.keep_out for s in situation.scenes.values())
    if (area["opens"] or "").lower() == "open" and not is_closed:
        return None
    return KeepOut(zone.name, (place.cell,), bool(area["opens"]), place=place.name)
