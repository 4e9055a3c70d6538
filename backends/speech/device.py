"""Records and plays sound through PyAudio.

These functions run in a `WorkerProcess`, because ALSA writes to the terminal from C, over the screen.
"""

import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from backends.process import input_closed
from backends.speech.sound import INSTALL, RATE_HZ, SAMPLE_BYTES, Sound, VoiceUnavailable

CHUNKS_A_SECOND = 20


def record(name: str = "") -> Iterator[Sound]:
    """Yield what the named microphone, or else the default one, hears until the process's input is closed."""
    with _portaudio() as audio:
        stream, rate_hz = _open_input(audio, _input_device(audio, name))
        last = False
        while not last:
            # Asked before the read, so that the chunk in which the key was pressed is still sent.
            last = input_closed()
            yield Sound(stream.read(rate_hz // CHUNKS_A_SECOND, exception_on_overflow=False), rate_hz)


def play(path: str) -> None:
    """Play a WAV file to its end, or until the process's input is closed."""
    with _portaudio() as audio, wave.open(path) as file:
        rate_hz = file.getframerate()
        try:
            stream = audio.open(rate_hz, file.getnchannels(), audio.get_format_from_width(SAMPLE_BYTES), output=True)
        except OSError:
            raise VoiceUnavailable("There is no loudspeaker. Choose one in the system's sound settings.") from None
        while not input_closed() and (frames := file.readframes(rate_hz // CHUNKS_A_SECOND)):
            stream.write(frames)
        stream.stop_stream()


@contextmanager
def _portaudio() -> Iterator[Any]:
    try:
        import pyaudio
    except ImportError:
        raise VoiceUnavailable(f"PyAudio is not installed. {INSTALL}") from None
    audio = pyaudio.PyAudio()
    try:
        yield audio
    finally:
        audio.terminate()


def _input_device(audio: Any, name: str) -> dict[str, Any]:
    devices = [audio.get_device_info_by_index(index) for index in range(audio.get_device_count())]
    if not (inputs := [device for device in devices if device["maxInputChannels"]]):
        raise VoiceUnavailable("There is no microphone. Plug one in, or run `watchfloor talk` where there is one.")
    if not name:
        with suppress(OSError):
            return dict(audio.get_default_input_device_info())
    elif named := [device for device in inputs if name.casefold() in device["name"].casefold()]:
        return dict(named[0])
    lacking = f"No microphone is called {name}" if name else "There is no default microphone"
    raise VoiceUnavailable(f"{lacking}. Name one of: {', '.join(device['name'] for device in inputs)}.")


def _open_input(audio: Any, device: dict[str, Any]) -> tuple[Any, int]:
    width = audio.get_format_from_width(SAMPLE_BYTES)
    for rate_hz in (RATE_HZ, int(device["defaultSampleRate"])):
        with suppress(OSError):
            return audio.open(rate_hz, 1, width, input=True, input_device_index=device["index"]), rate_hz
    raise VoiceUnavailable(f"The microphone {device['name']} cannot be opened. Close the program that holds it.")
