"""The station's side of voice: the words to listen for, and which transcripts are too doubtful to act on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from agents.dialogue.session import DialogueSession, Utterance
from agents.language import meaning as meant
from backends.speech.models import is_folder
from console.protocol.events import VoiceView
from console.protocol.requests import Say
from robots.site.model import Site

if TYPE_CHECKING:
    from agents.dialogue.services import DialogueServices

NOISE = 0.35
"""Below this a transcript is not worth a look."""
SURE = 0.5
"""An order only makes a card, which the person reads before anything moves."""
SURE_OF_A_YES = 0.65
SHORT_WORDS = 2
"""A word or two, such as "done", may act with no card, and is what Whisper makes up. It needs the bar of a yes."""
MOST_OF_A_FAMILY = 4
MOST_HOTWORD_CHARACTERS = 520
"""Whisper takes about 220 tokens of them."""
_CALLS = {"en": "Halt. No. Cancel. Stop.", "pt": "Pare. Não. Cancelar. Parar."}
"""They also show Whisper how a single word is written, so that its doubt is of the word and not of the full stop."""


def voice_view(site: Site) -> VoiceView:
    voice = site.voice
    language = voice.language or re.split("[-_]", site.language.lower())[0]
    beside = site.path.parent / voice.model
    model = _path(site, voice.model) if is_folder(voice.model) or beside.is_dir() else voice.model
    piper_voice = voice.piper_voice and _path(site, voice.piper_voice)
    return VoiceView(
        model, language, hotwords(site, language), voice.limit_s, voice.key, voice.speak, piper_voice, voice.microphone
    )


def hotwords(site: Site, language: str) -> str:
    """Never a word of assent: Whisper repeats its hotwords when it hears little."""
    words = dict.fromkeys(re.sub(r"[-_]+", " ", word) for word in _words(site, english=language == "en"))
    names = f"{', '.join(words)},"[:MOST_HOTWORD_CHARACTERS].rpartition(",")[0]
    return f"{names}. {_CALLS.get(language, '')}".strip()


def weigh(
    say: Say, services: DialogueServices, dialogue: DialogueSession
) -> Literal["sure", "fair", "doubtful", "noise"]:
    """A fair sentence goes on, but can confirm nothing. A stop is sure, however faint."""
    if say.confidence is None:
        return "sure"
    reflex = dialogue.reflex(Utterance(say.text, say.selected, confidence=say.confidence))
    meaning, clear = reflex and reflex.meaning, say.confidence >= SURE_OF_A_YES
    if isinstance(meaning, meant.StopOrder):
        return "sure"
    if isinstance(meaning, meant.No) and (dialogue.proposal is None or clear):
        return "sure"
    if say.confidence < NOISE:
        return "noise"
    # A microphone that was left open hears the room, and a sentence that was cut may lack its "not".
    if say.cut or isinstance(meaning, meant.No):
        return "doubtful"
    if isinstance(meaning, meant.Yes):
        return "sure" if clear and services.site.voice.confirms else "doubtful"
    return "fair" if clear or (say.confidence >= SURE and len(say.text.split()) > SHORT_WORDS) else "doubtful"


def _path(site: Site, name: str) -> str:
    """`~` is left for the console, which may run under another account."""
    return name if name.startswith("~") else str(site.path.parent / name)


def _words(site: Site, *, english: bool) -> Iterator[str]:
    """The most useful first, since a large site's are cut."""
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
        yield from ("aisle", "pile", "bale") * any(zone.storage for zone in site.zones.values())
        yield from ("checkpoint",) * any(place.checkpoint for place in places)
        yield from ("row", "column", *(robot.kind.name for robot in site.robots.values()), *skills)
    else:
        yield from (alias for place in places for alias in place.aliases)
        yield from (alias for zone in site.zones.values() for alias in zone.aliases)
