"""Extracts a skill's free text, such as an announcement, so that no later stage reads an order into it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agents.language.parser.phrasebook import Pattern, Phrasebook
from agents.language.parser.tokens import PREPOSITIONS, Token, any_has, at, skipping

_QUOTED = re.compile(r"""["“«](.+?)["”»]|(?<!\w)['‘](.+?)['’](?!\w)""")
_ENDS_A_NOUN = ("edge", "comma", "period", "and", "then", "but", "so", "please", "now", "because", *PREPOSITIONS)


def with_free_text(tokens: Sequence[Token], text: str, book: Phrasebook) -> list[Token]:
    tokens = _described(tokens)
    patterns = [pattern for pattern in book.patterns if pattern.lead_in]
    for index, token in enumerate(tokens):
        for pattern in patterns:
            if pattern.lead_in in token.senses and _led_in(tokens, index, pattern):
                span = (
                    _noun(tokens, index + 1) if pattern.short else _quoted(tokens, index, text) or _rest(tokens, index)
                )
                if span and (pattern.short or not _is_a_deed(tokens[span[0] : span[1]], text)):
                    lifted = free_text(tokens[span[0] : span[1]], text, short=pattern.short)
                    return [*tokens[: span[0]], lifted, *with_free_text(tokens[span[1] :], text, book)]
    return tokens


def free_text(tokens: Sequence[Token], text: str, *, short: bool) -> Token:
    if short and (span := _noun(tokens, 0)):
        tokens = tokens[span[0] : span[1]]
    start, end = tokens[0].start, tokens[-1].end
    words = " ".join(text[start:end].split()).strip("\"'“”‘’«»")
    return Token(words, start, end, "text", words)


def _described(tokens: Sequence[Token]) -> list[Token]:
    """In "follow the man in the red shirt", "in" does the work of "holding"."""
    tokens, senses = list(tokens), {sense for token in tokens for sense in token.senses}
    for index, token in enumerate(tokens if "follow" in senses and "holding" not in senses else ()):
        span = token.has("at", "from") and "person" in at(tokens, index - 1).senses and _noun(tokens, index + 1)
        if span and all(t.kind == "word" and not t.has("you", "before") for t in tokens[span[0] : span[1]]):
            tokens[index] = replace(token, senses=frozenset({"holding"}), tags=frozenset({"skill"}))
    return tokens


def _led_in(sentence: Sequence[Token], index: int, pattern: Pattern) -> bool:
    """ "I said stop" and "the sign says" lead nothing in. A person may be described before the order comes."""
    tokens = sentence[: index + 1]
    if pattern.short and any(t.has("person", "someone", "we") or "person" in t.senses for t in tokens[-4:]):
        tokens = [*sentence[index + 1 :], *tokens]
    before = at(tokens, len(tokens) - 2)
    reported = tokens[-1].has("inflected") or before.has("we") or any_has(tokens, "stop")
    return pattern.senses <= {sense for token in tokens for sense in token.senses} and (pattern.short or not reported)


def _is_a_deed(tokens: Sequence[Token], text: str) -> bool:
    """ "Play some music" gives no words to say."""
    return any_has(tokens, "deed") and all(t.has("deed", "determiner") for t in tokens) and not _QUOTED.search(text)


def _noun(tokens: Sequence[Token], index: int) -> tuple[int, int] | None:
    start = end = skipping(tokens, index, 1, "determiner", "filler", "particle")
    while not at(tokens, end).has(*_ENDS_A_NOUN, "stop", "correction", "no") and at(tokens, end).kind != "robot":
        end += 1
    end = skipping(tokens, end - 1, -1, "filler") + 1
    return (start, end) if end > start and not any_has(tokens[start:end], "it", "person") else None


def _quoted(tokens: Sequence[Token], lead_in: int, text: str) -> tuple[int, int] | None:
    if not (quote := _QUOTED.search(text, tokens[lead_in].end)):
        return None
    inside = [i for i, token in enumerate(tokens) if quote.start() < token.start < quote.end()]
    return (inside[0], inside[-1] + 1) if inside else None


def _rest(tokens: Sequence[Token], lead_in: int) -> tuple[int, int] | None:
    """To the end of the sentence, less the robot that is to say it and the next step."""
    start = skipping(tokens, lead_in + 1, 1, "determiner") if at(tokens, lead_in + 2).has("speech") else lead_in + 1
    if at(tokens, start).has("to") or (" " in tokens[lead_in].text and at(tokens, start).has("stop")):
        return None
    start = skipping(tokens, start, 1, "speech")
    named = skipping(tokens, start + 1, 1, "determiner")
    if at(tokens, start).has(*PREPOSITIONS) and at(tokens, named).kind == "robot":
        start = skipping(tokens, named + 1, 1, "possessive", "speech")
    start = skipping(tokens, start, 1, "comma", "speech")
    start = end = start + at(tokens, start).has("relative")
    if at(tokens, start).has("it") and at(tokens, start + 1).has("comma", "please", "now"):
        return None
    while not (at(tokens, end).has("edge", "then") or _ends_a_sentence(tokens, end)):
        end += 1
    end = skipping(tokens, end - 1, -1, "and", "comma") + 1
    if at(tokens, end - 1).kind == "robot" and at(tokens, end - 2).has("comma", *PREPOSITIONS):
        end -= 2
    return (start, end) if end > start + at(tokens, start).has("it", "someone") else None


def _ends_a_sentence(tokens: Sequence[Token], index: int) -> bool:
    """A dictated mark may be a word of the text, as in "the grace period is over"."""
    return tokens[index].has("period") and (not tokens[index].text[0].isalpha() or index == len(tokens) - 1)
