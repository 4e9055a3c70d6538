"""Extracts route descriptions from a sentence, each as one token: legs, sides to enter from, a wall to follow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agents.language.meaning import DialogueContext
from agents.language.parser.dialogue_state import pending, spoken_of
from agents.language.parser.phrasebook import Phrasebook
from agents.language.parser.route_words import Spelling
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import Token, of_kind
from robots.site.model import Site
from robots.skills.arguments import Quantity
from robots.skills.route_arguments import TOWARDS, Legs

STEPS, ENTER, KEEP_TO, VIA, ORDERED = "steps", "enter", "keep_to", "via", "ordered"
"""The labels of the tokens, which are the names of the arguments that they fill."""
_COMPASS = {"north": "up", "south": "down", "east": "right", "west": "left"}
_USUAL_TURNS_DEG = (30, 45)

# The letters are those of `route_words`.
_STOP = "[CPA]"
_COUNTED = "(?:(?:N[crl]?|Ac)t?A?[HVK]|t?A?[HVK][b@]?(?:N[crl]?|Ac))(?![u-])"
_STRAIGHT = f"s[HVK]?t{_STOP}"
_LEG = re.compile(f"{_COUNTED}|{_STRAIGHT}")
_JOIN = "[,.&>!]*g?"
_LEAD = "(?:F?A?Le?[=so,]*)"
_LEGS = re.compile(f"(?:{_LEAD}g?|(?<![^,.&>!gRn]))(?:{_LEG.pattern})(?:{_JOIN}(?:{_LEG.pattern}))*(?![HVKNu])")
_LISTED = re.compile(
    f"(?P<lead>(?:FA?L?e?|Ls|L=s|st?(?=[*]?e)|st[*])[*=ecso,]*)(?P<stops>{_STOP}(?:[,&>t]*C|[,&>t]+[PA])*)(?:,?o)?"
)
_PASTED = re.compile(f"{_LEAD}?(?:N[.,])?MC(?:[,.&>]*(?:N[.,])?MC)*")
_POINTED_AT = re.compile(r"\*?e(?=[o,]*[CPA])")
_ENDS = r"(?=[,.&>?!]|$)"
_UNCOUNTED = re.compile(f"(?<![^,.&>R])g?t?A?[VK]{_ENDS}")
_ENTER = re.compile(f"(?:v[t@]?(?P<stop>{_STOP})?i?,?|(?<={_STOP}))fA?(?:w[HKS]|[HKS]w|[HKS]|V{_ENDS})(?![_N])")
_KEEP_TO = re.compile(f"g?k+i?[t@]?k?A?(?:[HKS]w+|wf?A?[HKS]|[HKS](?:{_ENDS}|(?=t)))|F(?:A?[HKS]w|A?wf?[HKS])")
_WAYPOINT = re.compile(f"y{_STOP}(?:[,&]+C)*")


@dataclass(frozen=True)
class Leg:
    """So many cells in a direction, or a straight line to a place or a cell."""

    direction: str = ""
    cells: float = 0
    to: str | tuple[int, int] = ""


def tag_with_routes(text: str, book: Phrasebook, site: Site, situation: DialogueContext) -> list[Token]:
    """The tokens of `tag`, which never sees the words of the route talk."""
    spelling = book.route_words.spell(text).with_cells()
    lifted: list[Token] = []
    on_the_ground, measuring = _on_the_ground(spelling, site, situation), _measuring(book, situation)
    for token in _found(spelling, on_the_ground=on_the_ground, measuring=measuring):
        if all(token.end <= other.start or other.end <= token.start for other in lifted):
            lifted.append(token)
            text = text[: token.start] + " " * (token.end - token.start) + text[token.end :]
    tokens = tag(text, book.lexicon)
    return sorted([*tokens, *filter(lambda t: t.label, lifted)], key=lambda t: t.start) if lifted else tokens


def _on_the_ground(spelling: Spelling, site: Site, situation: DialogueContext) -> bool:
    """Whether "up 2" can be about the map, and not about a drone's height."""
    named = [robot for token in of_kind(spelling.tokens, "robot") if not token.has("robot") for robot in token.value]
    meant = [site.robots[r] for r in named or (*spoken_of(situation), situation.selected or "") if r in site.robots]
    return all(
        any(isinstance(argument, Legs) for skill in robot.skills.values() for argument in skill.arguments)
        for robot in (meant if named else meant[:1])
    )


def _measuring(book: Phrasebook, situation: DialogueContext) -> bool:
    """Whether a move or a turn is open, so that a bare number is more likely its distance or its angle."""
    order = pending(situation)
    skill = book.skills.get(order.actions[-1].skill) if order and order.open and order.actions else None
    return any(isinstance(argument, Quantity) for argument in (skill.arguments if skill else ()))


def _found(spelling: Spelling, *, on_the_ground: bool, measuring: bool) -> Iterator[Token]:
    """Where two overlap, the earlier one stands."""
    letters = spelling.letters
    for match in _PASTED.finditer(letters):
        yield _token(spelling, match, STEPS, tuple(Leg(to=cell.value) for cell in spelling.within(match, "C")))
    yield from _listed(spelling)
    # The "up" of "1 right, then up" would be passed over as a particle, so all of that is left to be asked about.
    for match in () if _UNCOUNTED.search(letters) else _LEGS.finditer(letters):
        legs = _legs(spelling, match)
        if legs and _is_spelled_out(match[0], legs, bare_counts=on_the_ground and not measuring):
            yield _token(spelling, match, STEPS, legs)
    for match in _POINTED_AT.finditer(letters):
        yield _token(spelling, match, "", None)
    if on_the_ground and "x" not in letters:
        yield from _hints(spelling)


def _listed(spelling: Spelling) -> Iterator[Token]:
    """A route to follow is spelled out by its corners. One that names places only gives their order."""
    for match in _LISTED.finditer(spelling.letters):
        stops = _stops(spelling.tokens[slice(*match.span("stops"))])
        if of_kind(stops, "cell") and ("s" in match["lead"] or not of_kind(stops[:-1], "place")):
            yield _token(spelling, match, STEPS, tuple(Leg(to=stop.value) for stop in stops))
        elif len(stops) > 1 and "L" in match["lead"]:
            yield replace(_token(spelling, match, ORDERED, True), end=spelling.tokens[match.end("lead") - 1].end)


def _is_spelled_out(letters: str, legs: Sequence[Leg], *, bare_counts: bool) -> bool:
    """ "Straight to A" only means "at once", and "left 20" or "90 left" alone may be a turn."""
    if all(leg.to for leg in legs):
        return len(legs) > 1 and "C" in letters
    if re.search("[crlK]", letters):
        return True
    angle = re.search("H.?N", letters) or any(legs[0].cells % degrees == 0 for degrees in _USUAL_TURNS_DEG)
    return bare_counts and not (len(legs) == 1 and "H" in letters and angle)


def _legs(spelling: Spelling, run: re.Match[str]) -> tuple[Leg, ...]:
    legs: list[Leg] = []
    since = run.start()
    for match in _LEG.finditer(run.string, run.start(), run.end()):
        if "!" in run.string[since : match.start()]:
            del legs[-1:]
        since = match.end()
        if match[0][0] == "s":
            legs.append(Leg(to=spelling.tokens[match.end() - 1].value))
        else:
            cells = next((number.value for number in spelling.within(match, "N")), 1)
            word = spelling.within(match, "HVK")[0].value
            legs.append(Leg(_COMPASS.get(word, word), cells))
    return tuple(legs) if all(leg.direction or leg.to for leg in legs) else ()


def _hints(spelling: Spelling) -> Iterator[Token]:
    letters = spelling.letters
    for match in _ENTER.finditer(letters):
        named = spelling.tokens[match.start("stop")].value if match["stop"] else None
        yield _token(spelling, match, ENTER, (named, _side(spelling, match)))
    for match in _KEEP_TO.finditer(letters):
        yield _token(spelling, match, KEEP_TO, _side(spelling, match))
    for match in _WAYPOINT.finditer(letters):
        if stops := _stops(spelling.within(match, "CPA")):
            yield _token(spelling, match, VIA, tuple(stop.value for stop in stops))


def _stops(tokens: Sequence[Token]) -> list[Token]:
    return of_kind(tokens, "cell", "place")


def _side(spelling: Spelling, match: re.Match[str]) -> str:
    word = spelling.within(match, "HVKS")[0].value
    return str(TOWARDS.get(_COMPASS.get(word, word), word))


def _token(spelling: Spelling, match: re.Match[str], label: str, value: object) -> Token:
    return Token(
        "route", spelling.tokens[match.start()].start, spelling.tokens[match.end() - 1].end, "route", value, label
    )
