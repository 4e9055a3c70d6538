"""Binds numbers and letters to what they name: "the third courier", "aisle two", "(3,4)", "checkpoint see"."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agents.language.parser.lexicon import Lexicon
from agents.language.parser.quantities import rewritten
from agents.language.parser.tokens import Token, at, joined, skipping

Made = tuple[int, list[Token]] | None
_AXES = ("row", "column")
_AFTER_A_NAME = (
    *("edge", "comma", "period", "and", "or", "then", "but", "so", "to", "via", "avoid", "except", "at", "for"),
    *("first", "last", "before", "after", "please", "not", "correction", "when", "now", "with", "from", "instead"),
)


def bind_names(tokens: Sequence[Token], lexicon: Lexicon, text: str) -> list[Token]:
    return rewritten(
        tokens,
        partial(_misheard_number, lexicon),
        partial(_numbered, lexicon),
        partial(_ranked, lexicon),
        _row_and_column,
        _pair,
        partial(_letter, lexicon, text),
        _labelled_place,
        partial(_misheard_preposition, lexicon),
    )


def _label(token: Token, lexicon: Lexicon) -> str | None:
    return min(token.senses & {*lexicon.labels, *_AXES}, default=None) if token.kind == "word" else None


def _misheard_number(lexicon: Lexicon, tokens: Sequence[Token], index: int) -> Made:
    """ "Aisle to pile for". After a robot's name such a word is a number only where it can be nothing else."""
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    meant = lexicon.known.get((lexicon.misheard.get((token.text,), ""),))
    if not meant or meant.kind != "number" or after.kind == "number":
        return None
    described = at(tokens, index - 2).has("determiner") or at(tokens, index - 2).kind == "ordinal"
    if (after.has("unit") and (after.kind == "word" or after.has("inflected")) and not after.has("turns")) or (
        after.has("point") and token.text != "to"
    ):
        return 1, [joined([token], "number", meant.value)]
    if before.kind == "robot":
        opens = at(tokens, index - 2).has("edge", "period", "comma") or token.has("for")
        fits = after.has("to", "edge", "comma", "period") or (opens and after.kind == "word" and len(after.senses) > 1)
        fits = (fits and not token.has("free")) or not token.has("to", "for", "free")
        fits &= any(lexicon.numbers.get(robot) == meant.value for robot in before.value)
    else:
        fits = bool(_label(before, lexicon)) and not after.has("determiner") and after.kind != "place"
        fits &= "whole" not in at(tokens, index - 2).senses
    return (1, [joined([token], "number", meant.value)]) if fits and not described else None


def _numbered(lexicon: Lexicon, tokens: Sequence[Token], index: int) -> Made:
    """ "Courier number 2", "piles 3 and 4"."""
    name = tokens[index]
    if name.kind != "robot" and not _label(name, lexicon):
        return None
    end = skipping(tokens, index + 1, 1, "number_word") + (at(tokens, index + 1).text == ":" and name.kind != "robot")
    end += (
        name.kind != "robot" and at(tokens, end).has("copula", "correction") and at(tokens, index - 1).has("determiner")
    )
    if at(tokens, end).text == "no":
        end += 1 + (at(tokens, end + 1).text == ".")
    if not _is_label_number(tokens, end, name):
        return None
    made = [_bound(name, tokens[end], lexicon)]
    while at(tokens, end + 1).has("and", "or") or (at(tokens, end + 1).text == "," and name.has("inflected")):
        following = skipping(tokens, end + 2, 1, "and")
        if not _is_label_number(tokens, following, name) or at(tokens, following + 1).has("cargo"):
            break
        made += [
            tokens[end + 1].tagged("list"),
            _bound(replace(name, start=tokens[following].start), tokens[following], lexicon),
        ]
        end = following
    return end + 1 - index, made


def _is_label_number(tokens: Sequence[Token], index: int, name: Token) -> bool:
    number, after = at(tokens, index), at(tokens, index + 1)
    if number.kind != "number" or (after.has("unit") and after.text != "s" and not after.has("turns")):
        return False
    if name.kind != "robot":
        return True
    counts = after.has("times") or (after.has("cargo") and (len(name.value) == 1 or number.has("indefinite")))
    glued = at(tokens, index - 1).end + 1 == number.start and number.text.isdecimal() and number.value == 1
    return isinstance(number.value, int) and (glued or not counts) and not (len(name.value) == 1 and number.value > 29)


def _ranked(lexicon: Lexicon, tokens: Sequence[Token], index: int) -> Made:
    rank, name = tokens[index], at(tokens, index + 1)
    if rank.kind == "ordinal" and (name.kind == "robot" or _label(name, lexicon)):
        if name.has("numbered") or (name.kind == "robot" and not at(tokens, index - 1).has("determiner", "edge")):
            return None
        return 2, [_bound(name, rank, lexicon)]
    return None


def _bound(name: Token, number: Token, lexicon: Lexicon) -> Token:
    if name.kind != "robot":
        return joined([name, number], "index", number.value, _label(name, lexicon) or "")
    robots = tuple(robot for robot in name.value if lexicon.numbers.get(robot) == number.value)
    return joined([name, number], "robot", robots).tagged("numbered")


def _row_and_column(tokens: Sequence[Token], index: int) -> Made:
    end = skipping(tokens, index + 1, 1, "comma", "and", "of", "at")
    axes = {token.label: token.value for token in (tokens[index], at(tokens, end)) if token.kind == "index"}
    if axes.keys() != set(_AXES):
        return None
    return end + 1 - index, [joined(tokens[index : end + 1], "cell", (axes["row"], axes["column"]))]


def _pair(tokens: Sequence[Token], index: int) -> Made:
    """ "(3,4)", "3,4" and "cell 3 4"."""
    start = index + tokens[index].has("place_word")
    opened = at(tokens, start).text == "("
    row = start + opened
    col = row + 1 + (at(tokens, row + 1).text == "," or at(tokens, row + 1).has("pair_word"))
    if at(tokens, row).kind != "number" or at(tokens, col).kind != "number" or at(tokens, col + 1).has("unit"):
        return None
    if at(tokens, index - 1).has("not") and not opened:
        return None
    if col == row + 1 and row == index and not at(tokens, index - 1).has("to", "via", "avoid"):
        return None
    end = col + 1 + (opened and at(tokens, col + 1).text == ")")
    return end - index, [joined(tokens[index:end], "cell", (tokens[row].value, tokens[col].value))]


def _letter(lexicon: Lexicon, text: str, tokens: Sequence[Token], index: int) -> Made:
    """A place whose name is also a word of grammar, as "A" is, has to stand where a name can."""
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    ends = (
        after.has(*_AFTER_A_NAME)
        or after.kind in ("ordinal", "cell")
        or bool({"ordered", "not ordered"} & after.senses)
    )
    ends |= after.kind == "place" and len(after.text) == 1
    ends &= not after.has("unit") or (
        at(tokens, index + 2).has("edge", "comma", "and", "period") and not before.has("for")
    )
    ends &= not (after.kind == "cell" and after.text[0].isalpha())
    ends &= not (before.kind == "number" and before.value < 1)
    labelled = before.has("place_word")
    if token.kind == "place" and token.has("determiner", "and", "to", "at"):
        capital = text[token.start].isupper() and not before.has("edge", "period") and not text.isupper()
        article_here = token.has("to") and after.kind in ("place", "cell") and not labelled
        if capital or ((labelled or ends) and not article_here) or after.has("copula"):
            return 1, [joined([token], "place", token.value)]
        return 1, [replace(token, kind="word", value=None)]
    if before.has("to") and at(tokens, index - 2).has("wish", "wants", "have") and token.has("copula"):
        return None
    if token.kind != "word" or not (labelled or (ends and before.has("to", "then", "and", "via", "comma"))):
        return None
    letter = lexicon.misheard.get((token.text,), token.text)
    if len(letter) == 1 and (place := lexicon.known.get((letter,))) and place.kind == "place":
        return 1, [joined([token], "place", place.value)]
    if len(token.text) == 1 and token.text.isalpha() and (token.plain or (text[token.start].isupper() and labelled)):
        return 1, [joined([token], "place", token.text.upper())]
    return None


def _misheard_preposition(lexicon: Lexicon, tokens: Sequence[Token], index: int) -> Made:
    """ "Go two checkpoint A"."""
    token, target = tokens[index], at(tokens, skipping(tokens, index + 1, 1, "determiner"))
    meant = lexicon.known.get((lexicon.misheard.get((token.text,), ""),))
    if token.kind == "number" and meant and meant.has("to") and target.kind in ("place", "cell", "index"):
        return 1, [replace(meant, start=token.start, end=token.end)]
    return None


def _labelled_place(tokens: Sequence[Token], index: int) -> Made:
    label, place = tokens[index], at(tokens, index + 1)
    if label.has("place_word") and label.kind == "word" and place.kind in ("place", "cell"):
        return 2, [replace(place, start=label.start)]
    return None
