"""What `doctor` says of voice."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Literal

from backends.speech.microphone import LocalMicrophone
from backends.speech.sound import VoiceUnavailable
from backends.speech.speaker import engine
from backends.speech.transcriber import WhisperTranscriber
from console.station.transcripts import voice_view
from console.voice.sockets import ssh_addresses
from robots.site.model import Site

Verdict = Literal["ok", "note", "problem"]


def check_voice(site: Site) -> Iterator[tuple[str, Verdict, str]]:
    """A site that has no `[voice]` table may not want it, and a microphone may be on another computer."""
    voice = voice_view(site)
    with closing(WhisperTranscriber(voice.model, voice.language)) as transcriber:
        lacking: Verdict = "problem" if site.voice.model_fields_set else "note"
        yield "voice", *_tried(transcriber.load, f"{voice.model} loads, and listens for `{voice.language}`", lacking)
    if ssh_addresses()[0]:
        yield "microphone", "note", "SSH carries none. Run `watchfloor talk` on your own computer."
        return
    yield "microphone", *_tried(LocalMicrophone(voice.microphone).check, "it opens", "note")
    if voice.speak != "off":
        well = f"{'piper' if voice.piper_voice else 'espeak-ng'} is installed"
        yield "speaking", *_tried(lambda: engine(voice.piper_voice, voice.language), well, "problem")


def _tried(check: Callable[[], object], well: str, otherwise: Verdict) -> tuple[Verdict, str]:
    try:
        check()
    except VoiceUnavailable as unavailable:
        return otherwise, str(unavailable)
    return "ok", well
