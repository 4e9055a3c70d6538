"""Recognises a stop that was mistyped, or whose words are split by the robot's name."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.parser import spelling
from agents.language.parser.lexicon import STOP, Lexicon
from agents.language.parser.normalise import Word
from agents.language.parser.tokens import Token, at, skipping

_BREAKS = ("comma", "period", "edge", "because", "before", "so")
_AROUND = ("all", "now", "please", "determiner", "comma", "period")
_LEADING = ("please", "now", "hesitation", "greeting", "wait", "no", "halt", "filler")


def with_stops(tokens: list[Token], words: Sequence[Word], lexicon: Lexicon) -> list[Token]:
    said = [token for token in tokens if token.kind != "robot" and not token.has(*_AROUND)]
    typed = {word.start: word.text for word in words}
    for index, token in enumerate(tokens):
        word = typed.get(token.start, "")
        if token.kind not in ("word", "number") or " " in token.text or token.has("stop"):
            continue
        alone = len(said) == 1 and said[0] is token and _is_nearly_stop(token.text)
        if alone or (_commands_alone(tokens, index) and _is_a_slip(tokens, index, word, lexicon)):
            tokens[index] = Token(token.text, token.start, token.end, tags=frozenset({"stop"}))
    return _rejoined(tokens, lexicon)


def _is_nearly_stop(word: str) -> bool:
    """A slip can make another word of it, as in "stoop everything"."""
    return len(word) >= len(STOP) and not word.endswith("s") and spelling.one_edit_apart(word, STOP)


def _is_a_slip(tokens: Sequence[Token], index: int, word: str, lexicon: Lexicon) -> bool:
    """A word that nobody listed may be any slip away; a listed one only a slip of the finger, and of no other use."""
    token = tokens[index]
    whom = _is_whom(at(tokens, skipping(tokens, index + 1, 1, "determiner")))
    if word in lexicon.cries and not token.has("halt"):
        return token.plain or (whom and token.senses <= {word})
    a_form = any(lexicon.base_forms(word)) and not (whom and token.senses <= {token.text})
    if word not in lexicon.words and not a_form:
        return len(word) > 2 and any(spelling.one_edit_apart(word, cry) for cry in lexicon.cries)
    idle = (
        token.plain or token.has("adjective", "deed") or (token.has("tread") and not token.senses - {token.text, "go"})
    )
    idle |= token.has("filler") and whom and at(tokens, index + 1).has("determiner")
    return idle and not token.has("inflected") and any(spelling.mistyped(word, cry) for cry in lexicon.cries)


def _commands_alone(tokens: Sequence[Token], index: int) -> bool:
    """It stands where an order's verb would, and has nothing to it but whom it is for."""
    start = index - 1
    while at(tokens, start).kind == "robot" or at(tokens, start).has(*_LEADING, "all", "determiner"):
        start -= 1
    repeated = at(tokens, start).text == tokens[index].text
    if not (at(tokens, start).has(*_BREAKS) or repeated) or at(tokens, index - 1).has("determiner"):
        return False
    end = next(i for i in range(index + 1, len(tokens) + 1) if at(tokens, i).has(*_BREAKS))
    rest = [token for token in tokens[index + 1 : end] if token.text != tokens[index].text]
    if any(token.is_value or token.has("to", "particle") for token in rest):
        return False
    following = at(rest, skipping(rest, 0, 1, "determiner", "please", "now"))
    if _is_whom(following):
        return following.kind == "robot" or len(rest) <= 3 or not any(token.senses - {token.text} for token in rest)
    return following.has("edge", "work") and not any(token.is_value for token in tokens)


def _rejoined(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """ "Shut all the robots down" is "shut down", and a "stop at" that leads to no place is a stop."""
    for index, token in enumerate(tokens):
        end = index + 1
        while at(tokens, end).kind == "robot" or at(tokens, end).has("determiner", "all", "it", "of", "list"):
            end += 1
        whole = lexicon.known.get((*token.text.split(), *at(tokens, end).text.split()))
        if index + 1 < end < len(tokens) and whole and whole.has("stop", "halt"):
            tags = whole.tags | (token.tags & {"inflected"})
            tokens[index] = replace(whole, start=token.start, end=token.end, tags=tags)
            del tokens[end]
        elif token.text.startswith(f"{STOP} ") and token.senses and at(tokens, index + 1).has("edge", "now", "period"):
            tokens[index] = token.tagged("stop")
        elif token.text.endswith(f" {STOP}") and token.senses and end > index + 1 and _is_whom(tokens[end - 1]):
            tokens[index] = replace(token, senses=frozenset()).tagged("stop")
    return tokens


def _is_whom(token: Token) -> bool:
    return token.kind == "robot" or token.has("all", "it")
