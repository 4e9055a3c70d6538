"""Takes words that are no cry in themselves for one, from how and when they were said."""

import re
from collections.abc import Sequence

from agents.language.meaning import DialogueContext
from agents.language.parser import spelling
from agents.language.parser.marking import Marked, all_have, any_has
from agents.language.parser.tokens import as_written
from agents.language.parser.vocabulary import Vocabulary

MOST_WORDS = 10
_SHORTEST_SHOUT = 3
_TELLING_SOUNDS = 3
_ADDRESSED = ("robot", "robots", "zone", "all")
_VOICELESS = str.maketrans("B0", "PT")
"""Metaphone keeps b and th apart from p and t; a microphone hardly does."""


def calls_back(words: Sequence[Marked], situation: DialogueContext) -> bool:
    """With no card and no question to decline, "wait!" and "no no no" can only be meant for the robots."""
    is_asked = bool(situation.history) and situation.history[-1].kind == "clarify"
    # A situation with no workloads is a first look for a stop, which knows nothing of the conversation.
    if (
        situation.card
        or is_asked
        or not situation.workloads
        or not all_have(words, "no", "wait", "cancel", "urges", "mark")
    ):
        return False
    recent = [exchange.kind for exchange in situation.history[-3:] if exchange.kind != "answer"]
    just_sent, exclaimed = recent[-1:] == ["executed"], any(word.text == "!" for word in words)
    noes, waits = (sum(word.has(name) for word in words) for name in ("no", "wait"))
    if waits > 1 or (waits and exclaimed) or (just_sent and any_has(words, "wait", "cancel")):
        return True
    return noes > 0 and (noes + exclaimed + just_sent > 2 - just_sent or (exclaimed and bool(situation.under_way)))


def is_an_outcry(words: Sequence[Marked], text: str, situation: DialogueContext) -> bool:
    """Decide whether a sentence that means nothing else is short and urgent, while robots move."""
    said = [word for word in words if not word.has("mark")]
    if not situation.under_way or not 0 < len(said) <= MOST_WORDS or "?" in text:
        return False
    is_glad = any_has(said, "yes", "thanks", "reassure") or all_have(said, "agreeing", "determiner")
    if (is_glad and not any_has(said, "no", "not")) or any_has(said, "core", "stop"):
        return False
    named = {robot for word in said if word.has("robot", "robots") for robot in word.token.value}
    if named and named.isdisjoint(situation.under_way):
        return False
    texts = [word.text for word in said]
    is_shouted = text.isupper() and sum(map(str.isalpha, text)) >= _SHORTEST_SHOUT
    is_repeated = len(texts) > 1 and (texts[0] == texts[1] or len(set(texts)) <= len(texts) / 2)
    return "!" in text or is_shouted or is_repeated or bool(re.search(r"([^\W\d])\1\1", text))


def misheard_stop(
    words: Sequence[Marked], text: str, cries: Sequence[str], vocabulary: Vocabulary, situation: DialogueContext
) -> str | None:
    """Return the stop that a transcript may stand for, as "pelt the forklift" does.

    It has a word or two beside whom it is for, which no pattern has. They sound like a cry, or robots are moving.
    """
    odd = [word for word in words if not word.has(*_ADDRESSED, "whom", "mark", "please", "determiner")]
    if not 0 < len(odd) <= 2 or "?" in text or any(not word.has("word", "part") for word in odd):
        return None
    if any_has(odd, "yes", "no", "thanks") or any(
        word.has("robot") and odd[0].token.start < word.token.start < odd[-1].token.start for word in words
    ):
        return None
    article = [word for word in words[: words.index(odd[0])][-1:] if word.text == "a"]  # "a board" for "abort"
    written = as_written([word.token for word in (*article, *odd)], text)
    is_addressed = any_has(words, *_ADDRESSED)
    moves = any(robot in situation.under_way for word in words if word.has("robot") for robot in word.token.value)
    is_senseless = not any(vocabulary.is_common(word.text) for word in odd)
    if (any_has(odd, "cries") and not odd[1:]) or (is_senseless and (moves or is_an_outcry(words, text, situation))):
        return text.replace(written, "stop", 1)
    heard = _sound(written)
    for meant in (sound for sound in map(_sound, cries) if len(sound) >= _TELLING_SOUNDS):
        # Noise is often written as a lone word, so that must sound the very same.
        is_near = (
            is_addressed
            and len(heard) >= _TELLING_SOUNDS
            and not all(vocabulary.is_basic(word.text) for word in odd)
            and spelling.one_edit_apart(heard, meant)
        )
        if is_near or heard == meant or (heard == _firm(meant) and len(heard) >= _TELLING_SOUNDS):
            return text.replace(written, "stop", 1)
    return None


def _sound(words: str) -> str:
    return spelling.sound("".join(filter(str.isalpha, words))).translate(_VOICELESS)


def _firm(sound: str) -> str:
    """Leave out an r or an l before a consonant, as many speakers do."""
    return re.sub(r"(?<=.)[RL](?=.)", "", sound)
