"""Extracts the places and numbers from a goal's sentence or a correction, by the letters of `goal_words`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.language.parser.partial_goals import Bales, Deliveries, DeliveryLeg, Side
from agents.language.parser.route_words import Spelling
from agents.language.parser.tokens import Token

SOURCES, TARGETS = "sources", "targets"
MOST_AISLES = 1000
_OTHER_SIDE = {SOURCES: TARGETS, TARGETS: SOURCES}
_AISLES = re.compile(r"aN(?:(?:[-t]|&[f@t]?)a?N(?!b))*|O(?:&O)*a")


@dataclass(frozen=True)
class _Mention:
    side: str | None
    place: str | None
    """None for a number that stands by itself."""
    count: int | None


def legs_of(said: Spelling, side: str | None = None) -> tuple[DeliveryLeg, ...] | None:
    """`side` is where a place belongs that has no "from" or "to". None if one is left without."""
    runs: list[list[_Mention]] = [[]]
    for mention in _mentions(said.tokens, side):
        if mention.place and not mention.side:
            return None
        sides = [earlier.side for earlier in runs[-1] if earlier.place]
        again = bool(mention.place) and len(set(sides)) == 2 and sides[-1] != mention.side
        if again:
            runs.append([])
        runs[-1].append(mention)
    legs = tuple(_leg(run, each="e" in said.letters) for run in runs)
    return tuple(replace(leg, total=leg.total or 1) if legs[1:] and _is_plain(leg) else leg for leg in legs)


def _is_plain(leg: DeliveryLeg) -> bool:
    return len(leg.sources) == len(leg.targets) == 1


def _mentions(tokens: Sequence[Token], side: str | None) -> list[_Mention]:
    mentions: list[_Mention] = []
    count: int | None = None
    at_side = side or SOURCES
    for token in tokens:
        match token.label:
            case "f" | "t":
                side = SOURCES if token.label == "f" else TARGETS
                at_side = _OTHER_SIDE[side]
            case "C" | "V" | "D":
                at_side = SOURCES if token.label == "C" else TARGETS
            case "@":
                side = at_side
            case "N":
                mentions += [_Mention(None, None, count)] * (count is not None)
                count = token.value
            case "P" | "T":
                mentions.append(_Mention(side, token.value, count))
                count = None
    return mentions + [_Mention(None, None, count)] * (count is not None)


def _leg(run: Sequence[_Mention], *, each: bool) -> DeliveryLeg:
    """One number counts them all. Of several, each counts the place after it."""
    counts = [mention.count for mention in run if mention.count is not None]
    sides = {side: [m for m in run if m.place and m.side == side] for side in _OTHER_SIDE}
    for_all = len(counts) == 1 and not any(m.count is not None for side in sides.values() for m in side[1:])
    alone = [m.count for m in run if m.count is not None and (not m.place or len(sides[m.side or ""]) == 1)]
    shared = for_all and each and any(side[1:] for side in sides.values())
    total = None if shared else next(iter(counts if for_all else alone), None)

    def listed(side: Sequence[_Mention]) -> Side:
        own = [None if not side[1:] else counts[0] if shared else None if for_all else m.count for m in side]
        return tuple(zip((mention.place or "" for mention in side), own, strict=True))

    return DeliveryLeg(total, listed(sides[SOURCES]), listed(sides[TARGETS]))


def amended_deliveries(wish: Deliveries, said: Spelling, *, answering: bool) -> Deliveries | None:
    """None where it is not plain what is to change."""
    letters, places = said.letters, [token.value for token in said.tokens if token.label in "PT"]
    if len(wish.legs) > 1 or not re.fullmatch("[!&NPTftCVDKM@xX*e+imn]*", letters):
        return None if letters.strip("!&") else wish
    leg = wish.legs[0]
    if re.fullmatch("[KDM][^N!]*f.*t.*|[^N]*x.*", letters):  # a whole order of its own
        return None
    if re.search("[imn]", letters):
        new = _swapped(leg, letters, places)
    elif answering and re.fullmatch("N(?:&N)+", letters):
        counts, side = [token.value for token in said.tokens if token.label == "N"], _longer(leg)
        named = [place for place, _ in getattr(leg, side)]
        new = _with(leg, side, tuple(zip(named, counts, strict=True)), None) if len(named) == len(counts) else None
    else:
        asked = SOURCES if not leg.sources else TARGETS if not leg.targets else _longer(leg) if answering else None
        adds = "+" in letters
        legs = legs_of(said, asked or _side_like(leg, places) or (_longer(leg) if adds else None))
        new = _merged(leg, legs[0], adds=adds, each="e" in letters) if legs and len(legs) == 1 else None
    return replace(wish, legs=(new,)) if new else None


def _longer(leg: DeliveryLeg) -> str:
    return SOURCES if len(leg.sources) >= len(leg.targets) else TARGETS


def _side_like(leg: DeliveryLeg, places: Sequence[str]) -> str | None:
    """ "The south gate" takes the place of "the north gate"."""
    words = {word for place in places for word in place.split()}
    sides = [side for side in _OTHER_SIDE if any(words & set(place.split()) for place, _ in getattr(leg, side))]
    return sides[0] if len(sides) == 1 else None


def _with(leg: DeliveryLeg, side: str, places: Side, total: int | None) -> DeliveryLeg:
    if len(places) == 1:
        total, places = total or places[0][1], ((places[0][0], None),)
    return DeliveryLeg(total, places, leg.targets) if side == SOURCES else DeliveryLeg(total, leg.sources, places)


def _merged(leg: DeliveryLeg, new: DeliveryLeg, *, adds: bool, each: bool) -> DeliveryLeg | None:
    if not (new.sources or new.targets):
        side = _longer(leg)
        if each and getattr(leg, side)[1:]:
            return _with(leg, side, tuple((place, new.total) for place, _ in getattr(leg, side)), None)
        return None if adds else leg if new.total is None else replace(leg, total=new.total)
    if adds:
        side = SOURCES if new.sources else TARGETS
        old, more = (_counted(getattr(each_leg, side), each_leg.total) for each_leg in (leg, new))
        return None if new.sources and new.targets else _with(leg, side, old + more, None)
    counted = any(count is not None for _, count in (*new.sources, *new.targets))
    total = new.total if new.total is not None or counted else leg.total
    merged = DeliveryLeg(total, new.sources or leg.sources, new.targets or leg.targets)
    was = sum(count or 1 for _, count in getattr(leg, _longer(leg)))
    return replace(merged, total=was) if total is None and _is_plain(merged) and was > 1 else merged


def _counted(side: Side, total: int | None) -> Side:
    return ((side[0][0], total),) if len(side) == 1 else side


def _swapped(leg: DeliveryLeg, letters: str, places: Sequence[str]) -> DeliveryLeg | None:
    """ "B instead of A", "B, not A", "not A, B" and "without A"."""
    shape = re.sub("[!&ft@]", "", letters).replace("T", "P")
    if shape not in ("PiP", "PnP", "nPP", "iPP", "mP", "nP"):
        return None
    old, new = (places[-1], places[0]) if shape[0] == "P" else (places[0], places[1] if places[1:] else None)
    for side in _OTHER_SIDE:
        listed: Side = getattr(leg, side)
        if old in dict(listed):
            rest = tuple((new or old if p == old else p, n) for p, n in listed if new or p != old)
            left = sum(count or 1 for _, count in rest)
            return _with(leg, side, rest, leg.total if new or not rest else left)
    return None


def aisles_in(said: Spelling) -> tuple[tuple[int, ...], Spelling]:
    """The aisles, and the sentence with `A` in their place."""
    aisles: list[int] = []
    tokens = list(said.tokens)
    for match in reversed(list(_AISLES.finditer(said.letters))):
        own: list[int] = []
        for number in re.finditer("(?P<range>(?<=N)[-t]a?)?[NO]", match[0]):
            value = said.tokens[match.start() + number.end() - 1].value
            own += range(own[-1] + 1, min(value, MOST_AISLES) + 1) if number["range"] and value > own[-1] else [value]
        aisles[:0] = own
        tokens[match.start() : match.end()] = [Token("", label="A")]
    return tuple(dict.fromkeys(aisles)), Spelling(tuple(tokens))


def bales_of(said: Spelling) -> Bales | None:
    aisles, rest = aisles_in(said)
    letters, counts = rest.letters, [token.value for token in rest.tokens if token.label == "N"]
    if not re.fullmatch("[!&]*[KDMCVELU][KDMCVLANTbxXft@*e&]*", letters) or len(counts) > 1:
        return None
    if "e" in letters and counts:
        return None
    loading = re.search("(?<![Nb*])@T|tT|A@T|fA|[EU][*f]*A|L|[EC][*Nb]*@A", letters)
    unloading = re.search("[fEU]T|C[*Nb]*@T|tA|U", letters) or (not loading and "@A" in letters)
    if bool(loading) == bool(unloading) and (loading or "A" in letters):
        return None
    skill = "load" if loading else "unload"
    whole = re.search(r"[E*]|UT", letters) or len(aisles) > 1
    if not (counts[0] != 1 and aisles if counts else whole and (aisles or re.search("[EU]T", letters))):
        return None
    return Bales(skill, aisles, counts[0] if counts else None)


def amended_bales(wish: Bales, said: Spelling) -> Bales | None:
    aisles, rest = aisles_in(said)
    letters, counts = rest.letters, [token.value for token in rest.tokens if token.label == "N"]
    if not wish.aisles and re.fullmatch("N(?:&N)*", letters):
        return replace(wish, aisles=tuple(dict.fromkeys(counts)))
    if re.fullmatch("[!&]*[mn][ft@]?A", letters):
        return replace(wish, aisles=tuple(aisle for aisle in wish.aisles if aisle not in aisles))
    if re.fullmatch("[!&]*[ft@]?A&?[in][ft@]?A", letters) and len(aisles) == 2:
        return replace(wish, aisles=tuple(dict.fromkeys(aisles[0] if a == aisles[1] else a for a in wish.aisles)))
    backwards = "tA" if wish.skill == "load" else "fA"
    if (
        not re.fullmatch("[!&ANbft@*+]*", letters)
        or len(counts) > 1
        or backwards in letters
        or (counts and "+" in letters)
    ):
        return None
    aisles = tuple(dict.fromkeys(wish.aisles + aisles)) if "+" in letters else aisles or wish.aisles
    return replace(wish, aisles=aisles, count=counts[0] if counts else None if "*" in letters else wish.count)
