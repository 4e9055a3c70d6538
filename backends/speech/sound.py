"""What the parts of voice pass to one another."""

import math
from array import array
from dataclasses import dataclass

from backends.errors import WatchfloorError

RATE_HZ = 16_000
SAMPLE_BYTES = 2
LONGEST_S = 30
"""Whisper's window."""
INSTALL = "Reinstall Watchfloor with its `voice` extra."
_QUIETEST_DB = -60.0


class VoiceUnavailable(WatchfloorError):
    """Its text is one line: why, and the remedy."""


@dataclass(frozen=True)
class Sound:
    pcm: bytes
    """Mono, 16 bits, little-endian."""
    rate_hz: int = RATE_HZ

    @property
    def seconds(self) -> float:
        return len(self.pcm) / SAMPLE_BYTES / self.rate_hz

    @property
    def level(self) -> float:
        """Loudness for a meter, from 0 to 1, even in decibels."""
        samples = array("h", self.pcm[: len(self.pcm) // SAMPLE_BYTES * SAMPLE_BYTES])
        power = sum(sample * sample for sample in samples) / max(1, len(samples)) / 32768**2
        return max(0.0, 1 - 10 * math.log10(power) / _QUIETEST_DB) if power else 0.0


@dataclass(frozen=True)
class Transcript:
    text: str = ""
    """Empty for silence and noise."""
    confidence: float = 0.0
    """From 0 to 1."""
