"""Recognises a stop that speech recognition wrote as other words, as in "pelt the forklift"."""

import re
from collections.abc import Sequence

from agents.language.meaning import DialogueContext
from agents.language.parser import spelling
from agents.language.parser.lexicon import STOP, Lexicon
from agents.language.parser.tokens import Token, any_has, as_written, of_kind

_BESIDE = ("all", "please", "now", "comma", "period")
_MOST_WORDS = 2
"""Recognition may split a word in two."""
_TELLING_SOUNDS = 3
_VOICELESS = str.maketrans("B0", "PT")
"""Metaphone keeps b and th apart from p and t; a microphone hardly does."""


def misheard_stop(text: str, tokens: Sequence[Token], lexicon: Lexicon, situation: DialogueContext) -> str | None:
    """The stop that was said, should the transcript turn out to mean nothing else.

    It has a word or two beside whom it is for. They sound like a word for stop, or are said to a robot that moves.
    """
    odd = [token for token in tokens if token.kind not in ("robot", "zone") and not _is_beside(token)]
    if not 0 < len(odd) <= _MOST_WORDS or "?" in text:
        return None
    written, robots = as_written(odd, text), of_kind(tokens, "robot")
    if any(odd[0].start < token.start < odd[-1].start for token in robots):
        return None
    addressed = bool(robots or of_kind(tokens, "zone")) or any_has(tokens, "all")
    moving = any(robot in situation.under_way for token in robots for robot in token.value)
    senseless = all(token.plain and not token.has("choose") for token in odd)
    if (moving and senseless) or any(_sounds_like(written, cry, roughly=addressed) for cry in lexicon.cries):
        return text.replace(written, STOP, 1)
    return None


def _is_beside(token: Token) -> bool:
    """Not "a", which may be a word's first syllable."""
    return token.has(*_BESIDE) or (token.has("determiner") and not token.has("indefinite"))


def _sounds_like(written: str, cry: str, *, roughly: bool) -> bool:
    """Noise is often written as a lone word, so that must sound the very same."""
    heard, meant = _sound(written), _sound(cry)
    if len(meant) < _TELLING_SOUNDS:
        return False
    if roughly:
        return spelling.one_edit_apart(heard, meant)
    return heard == meant or (heard == _firm(meant) and len(heard) >= _TELLING_SOUNDS)


def _sound(words: str) -> str:
    return spelling.sound("".join(filter(str.isalpha, words))).translate(_VOICELESS)


def _firm(sound: str) -> str:
    """Many speakers swallow an r or an l before a consonant."""
    return re.sub(r"(?<=.)[RL](?=.)", "", sound)
