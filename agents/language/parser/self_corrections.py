"""Applies a speaker's own corrections, as in "the north stand, no wait, the south stand"."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.parser.lexicon import Lexicon
from agents.language.parser.tokens import PREPOSITIONS, Token, any_has, at, of_kind, skipping

_MARKERS = ("correction", "no", "cancel", "wait")
_BETWEEN = (*_MARKERS, "comma", "period", "hesitation")
_SMALL = ("determiner", "filler", "please", "instead", "comma", "number_word", "place_word", *PREPOSITIONS)


def repaired(tokens: Sequence[Token], lexicon: Lexicon) -> list[Token]:
    tokens = _marker_first(_without_rejected(list(tokens)))
    index = 0
    while index < len(tokens):
        if _is_marker(tokens, index) and any(map(_sort, tokens[:index])):
            tokens, index = _repaired_at(tokens, index, lexicon)
        else:
            index += 1
    return tokens


def _marker_first(tokens: list[Token]) -> list[Token]:
    """ "…, pile 5 I mean" is "…, I mean pile 5"."""
    marker = skipping(tokens, len(tokens) - 1, -1, "period", "please", "thanks", "comma")
    if not at(tokens, marker).has("correction") or tokens[marker].has("have"):
        return tokens
    end = skipping(tokens, marker - 1, -1, "comma", "correction") + 1
    start = end
    while start > 0 and not tokens[start - 1].has("comma", "period"):
        start -= 1
    said = tokens[start:end]
    if not start or any_has(said, *_MARKERS) or not all(_sort(t) not in (None, "verb") or t.has(*_SMALL) for t in said):
        return tokens
    return [*tokens[:start], tokens[marker], *said]


def _is_marker(tokens: Sequence[Token], index: int) -> bool:
    """Not the "make it" of "and make it sit", nor the "no" of "no crossing (2,4)"."""
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    causes = token.has("have") and after.has("verb")
    causes |= token.has("wish") and not before.has("comma", "period", "edge", *_MARKERS)
    banned = at(tokens, skipping(tokens, index + 1, 1, "place_word"))
    forbids = token.has("no") and (banned.has("inflected", "via", "tread", "revisit") or before.has("with"))
    return token.has(*_MARKERS) and token.kind == "word" and not (causes or forbids or before.has("and", "then"))


def _sort(token: Token) -> str | None:
    """Tokens of one sort can take each other's place."""
    if token.kind in ("place", "cell", "stranger"):
        return "place"
    if token.kind in ("robot", "index", "quantity", "text", "number"):
        return token.kind + token.label
    if token.is_verb and not (token.has("option") and "go" not in token.senses):
        return "verb"
    return "option" if token.has("option") else None


def _without_rejected(tokens: list[Token]) -> list[Token]:
    """Drops the "not courier 1" of "courier 2, not courier 1"."""
    for index, token in enumerate(tokens):
        start = skipping(tokens, index + 1, 1, "determiner", "to")
        sort = _sort(at(tokens, start))
        if not token.has("not", "instead_of") or sort is None or (sort == "verb" and not token.has("instead_of")):
            continue
        if token.has("blocked"):  # "forbidden the cell (0,4)" is a wish of its own
            continue
        others = tokens[:index] + tokens[start + 1 :]
        counted = sort == "number" and any(t.kind in ("index", "quantity") or t.has("numbered") for t in others)
        if (counted or any(_sort(other) == sort for other in others)) and not any_has(tokens[:index], "all"):
            tail = tokens[start + 1 + at(tokens, start + 1).has("but") :]
            return _without_rejected([*tokens[:index], replace(token, tags=frozenset({"filler", "contrast"})), *tail])
    return tokens


def _repaired_at(tokens: list[Token], marker: int, lexicon: Lexicon) -> tuple[list[Token], int]:
    before = tokens[: skipping(tokens, marker - 1, -1, "comma", "period", "hesitation", "or") + 1]
    start = skipping(tokens, marker, 1, *_BETWEEN)
    after = tokens[start:]
    first = skipping(after, 0, 1, *_SMALL, "have")
    opening = at(after, first + (at(after, first).kind == "robot" and at(after, first + 1).is_verb))
    if _sort(opening) == "verb" or (at(after, first).kind == "robot" and any_has(after[:first], "verb")):
        return _restated(before, after, tokens[marker:start])
    taken = 0
    for index, token in enumerate(after):
        if token.has(*_SMALL) and not (token.has("option") and at(after, index + 1).has("edge", "comma", "period")):
            continue
        if (spot := _replaced(before, token, lexicon)) is None:
            break
        before[spot[0]], taken = spot[1], index + 1
    return ([*before, *after[taken:]], len(before)) if taken else (tokens, start)


def _replaced(before: Sequence[Token], new: Token, lexicon: Lexicon) -> tuple[int, Token] | None:
    for index in reversed(range(len(before))):
        old = before[index]
        if new.kind == "number" and (renumbered := with_number(old, new.value, lexicon)):
            return index, renumbered
        if _sort(new) not in (None, "verb") and _sort(old) == _sort(new):
            return index, new
    return None


def with_number(old: Token, number: float, lexicon: Lexicon) -> Token | None:
    if old.kind == "robot" and old.has("numbered"):
        return replace(old, value=lexicon.siblings(old.value, number))
    if old.kind == "quantity" and old.value >= 1:
        return replace(old, value=number)
    return replace(old, value=number) if old.kind == "index" else None


def _restated(before: list[Token], after: list[Token], markers: list[Token]) -> tuple[list[Token], int]:
    """What follows has a verb of its own, and replaces the last step. The robot stays, unless another is named."""
    verbs = [index for index, token in enumerate(before) if token.is_verb or token.is_value]
    if not verbs or (all(token.has("sorry", "comma", "period") for token in markers) and any_has(before, "copula")):
        return [*before, *markers, *after], len(before) + len(markers)
    step = max((index + 1 for index, token in enumerate(before[: verbs[-1]]) if token.has("then", "period")), default=0)
    old = before[step:]
    robots = [] if of_kind(after, "robot") else of_kind(old, "robot")
    only_who = not any(token.is_value or token.has("option") for token in after) and of_kind(after, "robot")
    if only_who and of_kind(old, "robot") and all("go" in t.senses for t in after if t.is_verb):
        new = of_kind(after, "robot")[0]
        return [new if token.kind == "robot" else token for token in before], len(before)
    return [*before[:step], *robots, *after], step + len(robots)
