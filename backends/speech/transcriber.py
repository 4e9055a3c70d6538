"""Turns speech into text, with a Whisper model in a process of its own."""

import io
import math
import os
import wave
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from backends.errors import first_line
from backends.process import WorkerProcess
from backends.speech.models import find_model
from backends.speech.sound import INSTALL, RATE_HZ, SAMPLE_BYTES, Sound, Transcript, VoiceUnavailable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


T = TypeVar("T")
TIMEOUT_S = 120.0
MOST_THREADS = 4
NICENESS = 5
TOKENS_A_SECOND = 8
"""A limit on the transcript's length, above the rate at which anyone speaks."""
MOST_TOKENS = 200
REPETITIVE = 2.4
"""The compression ratio above which a transcript is taken to repeat itself."""


class Transcriber(Protocol):
    """Turns recordings into text.

    `load` and `transcribe` are slow, take one thread at a time, and raise `VoiceUnavailable`.
    """

    def load(self) -> None: ...

    def transcribe(self, sound: Sound) -> Transcript: ...

    def close(self) -> None: ...


class WhisperTranscriber:
    """Transcribes with faster-whisper in a worker process, which is started again after a crash."""

    def __init__(self, model: str, language: str, hotwords: str = "") -> None:
        self._model, self._language, self._hotwords = model, language, hotwords
        self._child: WorkerProcess | None = None
        self._folder = ""

    def load(self) -> None:
        if self._child and self._child.poll() is None:
            return
        self.close()
        self._folder = str(find_model(self._model))
        try:
            self._child = WorkerProcess(NICENESS)
        except OSError as error:
            raise VoiceUnavailable(f"The speech model cannot start ({error.strerror}). Free some memory.") from None
        self._call(partial(_load, self._folder, self._language))

    def transcribe(self, sound: Sound) -> Transcript:
        self.load()
        return self._call(partial(_transcribe, self._folder, self._language, sound, self._hotwords))

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()

    def _call(self, work: Callable[[], T]) -> T:
        if (child := self._child) is None:
            raise VoiceUnavailable("The speech model was closed. Say it again.")
        try:
            return child.call(work, TIMEOUT_S)
        except VoiceUnavailable:
            self.close()
            raise
        except (ChildProcessError, RuntimeError):
            self.close()
            remedy = "Say it again; if it recurs, take a smaller `[voice] model`."
            raise VoiceUnavailable(f"The speech model stopped. {remedy}") from None


class _Whisper:
    """The model itself, which only the worker process loads."""

    def __init__(self, folder: str, language: str) -> None:
        try:
            from faster_whisper import WhisperModel
        except ImportError as error:
            raise VoiceUnavailable(f"faster-whisper does not load ({first_line(error)}). {INSTALL}") from None
        try:
            threads = min(MOST_THREADS, os.cpu_count() or 1)
            self._model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=threads, local_files_only=True)
        except Exception as error:  # noqa: BLE001 - the tokenizer raises a bare `Exception`
            cause = f"The speech model in {folder} cannot be loaded ({first_line(error)})."
            raise VoiceUnavailable(f"{cause} Remove the folder, and run `watchfloor talk --fetch-model`.") from None
        if language not in self._model.supported_languages:
            remedy = "Check `[voice] language`, and that `model` is multilingual."
            raise VoiceUnavailable(f"The speech model does not know the language `{language}`. {remedy}")
        self._language = language

    def transcribe(self, sound: Sound, hotwords: str) -> Transcript:
        most_tokens = min(MOST_TOKENS, int(TOKENS_A_SECOND * (sound.seconds + 1)))
        # One greedy pass: a beam was no better on commands, and retrying at random is slow exactly on noise.
        found, _ = self._model.transcribe(
            _samples(sound),
            self._language,
            hotwords=hotwords,
            vad_filter=True,
            beam_size=1,
            temperature=0.0,
            without_timestamps=True,
            condition_on_previous_text=False,
            max_new_tokens=most_tokens,
        )
        if not (segments := list(found)):
            return Transcript()
        confidence = math.exp(min(segment.avg_logprob for segment in segments))
        # Whisper is surest of all when it is caught in a loop.
        if any(len(segment.tokens) >= most_tokens - 1 for segment in segments):
            confidence = 0.0
        elif any(segment.compression_ratio > REPETITIVE for segment in segments):
            confidence /= 2
        text = " ".join(segment.text.strip() for segment in segments).rstrip(", ")
        return Transcript(text, confidence) if any(letter.isalnum() for letter in text) else Transcript()


def _samples(sound: Sound) -> "NDArray[np.float32]":
    import numpy as np
    from faster_whisper import decode_audio

    pcm = sound.pcm[: len(sound.pcm) // SAMPLE_BYTES * SAMPLE_BYTES]
    if sound.rate_hz == RATE_HZ or not pcm:
        return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, SAMPLE_BYTES, sound.rate_hz, 0, "NONE", ""))
        writer.writeframes(pcm)
    file.seek(0)
    return np.asarray(decode_audio(file, RATE_HZ), np.float32)


@cache
def _whisper(folder: str, language: str) -> _Whisper:
    return _Whisper(folder, language)


def _load(folder: str, language: str) -> None:
    _whisper(folder, language)


def _transcribe(folder: str, language: str, sound: Sound, hotwords: str) -> Transcript:
    return _whisper(folder, language).transcribe(sound, hotwords)
