"""The values that the microphone, transcriber and speaker share."""

import math
from array import array
from dataclasses import dataclass

from backends.errors import WatchfloorError

RATE_HZ = 16_000
SAMPLE_BYTES = 2
LONGEST_S = 30
"""The longest recording, which is the length of Whisper's window."""
INSTALL = "Reinstall Watchfloor with its `voice` extra."
_QUIETEST_DB = -60.0


class VoiceUnavailable(WatchfloorError):
    """A device, program or model that voice needs does not work. The text gives the cause and the remedy."""


@dataclass(frozen=True)
class Sound:
    """A piece of recorded sound."""

    pcm: bytes
    """The samples: mono, 16 bits, little-endian."""
    rate_hz: int = RATE_HZ

    @property
    def seconds(self) -> float:
        return len(self.pcm) / SAMPLE_BYTES / self.rate_hz

    @property
    def level(self) -> float:
        """The loudness for a meter, from 0 to 1 on a decibel scale."""
        samples = array("h", self.pcm[: len(self.pcm) // SAMPLE_BYTES * SAMPLE_BYTES])
        power = sum(sample * sample for sample in samples) / max(1, len(samples)) / 32768**2
        return max(0.0, 1 - 10 * math.log10(power) / _QUIETEST_DB) if power else 0.0


@dataclass(frozen=True)
class Transcript:
    """What the transcriber heard in one recording."""

    text: str = ""
    """The words, or nothing for silence and noise."""
    confidence: float = 0.0
    """How sure the transcriber is, from 0 to 1."""
