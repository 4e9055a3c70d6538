"""The station's side of voice: the words to listen for, and which transcripts are too doubtful to act on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from agents.dialogue.session import DialogueSession
from agents.dialogue.turn import Utterance
from agents.language import meaning
from backends.speech.models import is_folder
from console.protocol.events import VoiceView
from console.protocol.requests import Say
from robots.site.model import Site

if TYPE_CHECKING:
    from agents.dialogue.services import DialogueServices

NOISE_BELOW = 0.35
"""Below this a transcript is not worth a look."""
LEAST_FOR_AN_ORDER = 0.5
"""An order only makes a card, which the person reads before anything moves."""
LEAST_FOR_A_YES = 0.65
SHORT_WORDS = 2
"""A word or two, such as "done", may act with no card, and Whisper makes them up. They need the bar of a yes."""
MOST_OF_A_FAMILY = 4
MOST_HOTWORD_CHARACTERS = 520
"""Whisper takes about 220 tokens of them."""
_STOP_WORDS = {"en": "Halt. No. Cancel. Stop.", "pt": "Pare. Não. Cancelar. Parar."}
"""These also show Whisper how a single word is written, so that it doubts the word and not the full stop."""


def voice_view(site: Site) -> VoiceView:
    """Settle the defaults and paths of the site's `[voice]` table."""
    voice = site.voice
    language = voice.language or re.split("[-_]", site.language.lower())[0]
    beside = site.path.parent / voice.model
    model = _path(site, voice.model) if is_folder(voice.model) or beside.is_dir() else voice.model
    piper_voice = voice.piper_voice and _path(site, voice.piper_voice)
    return VoiceView(
        model, language, hotwords(site, language), voice.limit_s, voice.key, voice.speak, piper_voice, voice.microphone
    )


def hotwords(site: Site, language: str) -> str:
    """List the site's words for Whisper. None means yes, because Whisper repeats its hotwords when it hears little."""
    words = dict.fromkeys(re.sub(r"[-_]+", " ", word) for word in _words(site, english=language == "en"))
    names = f"{', '.join(words)},"[:MOST_HOTWORD_CHARACTERS].rpartition(",")[0]
    return f"{names}. {_STOP_WORDS.get(language, '')}".strip()


def rate_transcript(
    say: Say, services: DialogueServices, dialogue: DialogueSession
) -> Literal["sure", "fair", "doubtful", "noise"]:
    """Decide how far to trust a sentence. A fair one is handled but confirms nothing. A stop is always sure."""
    if say.confidence is None:
        return "sure"
    reflex = dialogue.reflex(Utterance(say.text, say.selected, confidence=say.confidence))
    meant, clear = reflex and reflex.meaning, say.confidence >= LEAST_FOR_A_YES
    if isinstance(meant, meaning.StopOrder):
        return "sure"
    if isinstance(meant, meaning.No) and (dialogue.proposal is None or clear):
        return "sure"
    if say.confidence < NOISE_BELOW:
        return "noise"
    # A microphone that was left open hears the room, and a sentence that was cut may lack its "not".
    if say.cut or isinstance(meant, meaning.No):
        return "doubtful"
    if isinstance(meant, meaning.Yes):
        return "sure" if clear and services.site.voice.confirms else "doubtful"
    clear_enough = say.confidence >= LEAST_FOR_AN_ORDER and len(say.text.split()) > SHORT_WORDS
    return "fair" if clear or clear_enough else "doubtful"


def _path(site: Site, name: str) -> str:
    """Resolve a path beside the site file. `~` is left for the console, which may run under another account."""
    return name if name.startswith("~") else str(site.path.parent / name)


def _words(site: Site, *, english: bool) -> Iterator[str]:
    """Yield the site's words, the most useful first, since a large site's list is cut."""
    yield from site.voice.hotwords
    families: dict[str, list[str]] = {}
    for robot in site.robots:
        families.setdefault(robot.rstrip("0123456789"), []).append(robot)
    yield from (robot for family in families.values() for robot in family[:MOST_OF_A_FAMILY])
    places = [place for zone in site.zones.values() for place in zone.places.values()]
    yield from (place.name for place in places)
    yield from site.zones
    yield from (alias for robot in site.robots.values() for alias in robot.aliases)
    if english:
        skills = {s.name: s for robot in site.robots.values() for s in robot.skills.values() if not s.by_person}
        yield from (
            word for zone in site.zones.values() for fixture in zone.fixtures.values() for word in fixture.words
        )
        yield from ("checkpoint",) * any(place.checkpoint for place in places)
        yield from ("row", "column", *(robot.kind.name for robot in site.robots.values()), *skills)
    else:
        yield from (alias for place in places for alias in place.aliases)
        yield from (alias for zone in site.zones.values() for alias in zone.aliases)
