"""Reads numbers in words and in figures, and joins them with their units into quantities."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agents.language.parser.tokens import Token, at, joined, skipping

Rule = Callable[[Sequence[Token], int], tuple[int, Sequence[Token]] | None]
"""Looks at the tokens from an index on, and gives how many it takes and what stands in their place."""


def rewritten(tokens: Sequence[Token], *rules: Rule) -> list[Token]:
    """Applies each rule in turn over the whole sentence."""
    for rule in rules:
        done: list[Token] = []
        index = 0
        while index < len(tokens):
            length, made = rule(tokens, index) or (1, [tokens[index]])
            done += made
            index += length
        tokens = done
    return list(tokens)


def read_numbers(tokens: Sequence[Token]) -> list[Token]:
    return rewritten(tokens, _compound, _decimal, _fraction, _mixed, _ordinal_figure)


def read_quantities(tokens: Sequence[Token]) -> list[Token]:
    return rewritten(tokens, _quantity, _rate, _sum)


def _spoken(token: Token) -> bool:
    return token.kind == "number" and token.text[-1].isalpha()


def _number(tokens: Sequence[Token], index: int, length: int, value: float) -> tuple[int, list[Token]]:
    return length, [joined(tokens[index : index + length], "number", _tidy(value))]


def _tidy(value: float) -> float:
    return int(value) if float(value).is_integer() else round(value, 6)


def _compound(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    """ "Forty five", "two hundred and ten", and "one eighty" where the "one" belongs to no name."""
    if not _spoken(tokens[index]) or tokens[index].value < 1:
        return None
    total, end = tokens[index].value, index + 1
    named = at(tokens, index - 1).kind == "robot"
    while True:
        gap = int(at(tokens, end).has("and") and total >= 20)
        if not _spoken(part := at(tokens, end + gap)) or part.value < 1:
            break
        if part.value == 100 and total < 10 and not gap:
            total *= 100
        elif total < 4 and part.value >= 20 and not named:
            total = total * 100 + part.value
        elif total >= 20 and total % (100 if part.value >= 10 else 10) == 0 and part.value < 100:
            total += part.value
        else:
            break
        end += gap + 1
    return _number(tokens, index, end - index, total) if end > index + 1 else None


def _decimal(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    whole, mark, part = tokens[index], at(tokens, index + 1), at(tokens, index + 2)
    if whole.kind == part.kind == "number" and mark.text == "," and at(tokens, index + 3).has("unit"):
        if whole.end + 1 != part.start or not (whole.text + part.text).isdecimal():
            return None
        return _number(tokens, index, 3, float(whole.text + "." * (len(part.text) != 3) + part.text))
    point = index + (whole.kind == "number" and (whole.value == 0 or at(tokens, index - 1).kind != "robot"))
    end = point + 1
    while at(tokens, end).kind == "number" and str(tokens[end].value).isdecimal():
        end += 1
    if not at(tokens, point).has("point") or end == point + 1 or at(tokens, end).text == ",":
        return None
    digits = "".join(str(token.value) for token in tokens[point + 1 : end])
    return _number(tokens, index, end - index, (whole.value if point > index else 0) + float(f"0.{digits}"))


def _fraction(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    above, mark, below = tokens[index], at(tokens, index + 1), at(tokens, index + 2)
    if above.kind == below.kind == "number" and mark.text == "/" and 0 < above.value < below.value:
        return _number(tokens, index, 3, above.value / below.value)
    if above.has("indefinite") and _spoken(mark) and not 1 <= mark.value < 100:
        return _number(tokens, index, 2, mark.value)
    return None


def _mixed(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    whole, part = tokens[index], at(tokens, index + 2)
    if whole.kind == part.kind == "number" and at(tokens, index + 1).has("and") and 0 < part.value < 1:
        return _number(tokens, index, 3, whole.value + part.value)
    return None


def _ordinal_figure(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    figure, ending = tokens[index], at(tokens, index + 1)
    if figure.kind == "number" and ending.has("ordinal_ending") and ending.start == figure.end:
        return 2, [joined([figure, ending], "ordinal", figure.value)]
    return None


def _unit(token: Token) -> tuple[float, str]:
    factor, unit = token.label.split(" ", 1)
    return float(factor), unit


def _quantity(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    first = tokens[index]
    one = first.has("indefinite") or (first.has("more") and first.has("same"))  # "another metre"
    if first.kind != "number" and not (one and at(tokens, index - 1).kind != "quantity"):
        return None
    amount, end = first.value or int(first.kind != "number"), skipping(tokens, index + 1, 1, "more")
    if 0 < amount < 1:
        end = skipping(tokens, end, 1, "of", "indefinite")
    # A transcript marks a pause with a comma: "back 2, meters". In "aisle 2, second pile" the unit is none.
    if (
        at(tokens, end).has("comma")
        and first.kind == "number"
        and skipping(tokens, end + 2, 1, "period") == len(tokens)
    ):
        end += not at(tokens, end + 1).has("turns")
    unit = at(tokens, end)
    if not unit.has("unit") or (unit.has("turns") and amount >= 1 and not unit.has("full_turn")):
        return None
    if first.kind != "number" and at(tokens, index - 1).has("unit") and at(tokens, index - 2).kind == "number":
        return None
    half = at(tokens, end + 2)
    if at(tokens, end + 1).has("and") and _spoken(half) and half.value < 1 and not at(tokens, end + 3).has("unit"):
        amount, end = amount + half.value, end + 2
    factor, name = _unit(unit)
    quantity = joined(tokens[index : end + 1], "quantity", _tidy(amount * factor), name)
    return end + 1 - index, [quantity]


def _rate(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    amount, per, time = tokens[index], at(tokens, index + 1), at(tokens, index + 2)
    if amount.kind != "quantity" or not per.has("per", "indefinite") or not time.has("unit"):
        return None
    factor, name = _unit(time)
    return 3, [joined([amount, per, time], "quantity", _tidy(amount.value / factor), f"{amount.label}/{name}")]


def _sum(tokens: Sequence[Token], index: int) -> tuple[int, list[Token]] | None:
    """ "One metre twenty centimetres"."""
    large, end = tokens[index], index + 1 + at(tokens, index + 1).has("and")
    small = at(tokens, end)
    if large.kind != "quantity" or small.kind != "quantity" or large.label != small.label:
        return None
    if not small.value < 1 <= large.value or (
        at(tokens, end + 1).senses - {at(tokens, end + 1).text} and end > index + 1
    ):
        return None
    return end + 1 - index, [replace(large, end=small.end, value=_tidy(large.value + small.value))]
