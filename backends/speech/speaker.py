"""Speaks text through piper or espeak-ng. Both are GPL programs, so they are run and never imported."""

import re
import shutil
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Protocol

from backends.process import ChildProcess, WorkerProcess
from backends.speech import device
from backends.speech.sound import VoiceUnavailable

MOST_WAITING = 3
TIMEOUT_S = 60.0
_REMEDY = "Check the voice, the language and the sound settings."
_ESPEAK_VOICES = {"en": "en-us", "pt": "pt-br"}


class Speaker(Protocol):
    """Something that says sentences aloud. None of its methods waits."""

    def say(self, text: str, language: str, *, urgent: bool = False) -> None:
        """Queue a sentence. An urgent one breaks off whatever is being said."""

    def hush(self) -> None:
        """Stop speaking, and drop the queued sentences."""


def engine(piper_voice: str, language: str) -> list[str]:
    """Build the command that turns text on its input into a WAV file. The caller appends the file's path."""
    if not piper_voice:
        if program := shutil.which("espeak-ng"):
            return [program, "-v", _ESPEAK_VOICES.get(language, language), "-b", "1", "--stdin", "-w"]
        raise VoiceUnavailable("Nothing here can speak. Install espeak-ng, or piper with a voice.")
    if not (program := shutil.which("piper")):
        raise VoiceUnavailable("piper is not installed. Run `pipx install piper-tts`, or name no piper voice.")
    voice = Path(piper_voice).expanduser()
    if missing := [file for file in (voice, Path(f"{voice}.json")) if not file.is_file()]:
        raise VoiceUnavailable(f"There is no {missing[0]}. A piper voice is an .onnx file with its .onnx.json.")
    return [program, "--model", str(voice), "--output_file"]


def _as_words(text: str) -> str:
    """Remove what an engine would not read as words: [[phonemes]], and control characters, which are commands."""
    return " ".join(re.sub(r"[\[\]\x00-\x1f]", " ", text).split())


class LocalSpeaker:
    """Speaks through this computer's loudspeaker, and tells `on_trouble` of each new failure."""

    def __init__(self, piper_voice: str, on_trouble: Callable[[str], None]) -> None:
        self._piper_voice, self._on_trouble = piper_voice, on_trouble
        self._lock = threading.Lock()
        self._waiting: deque[tuple[str, str]] = deque(maxlen=MOST_WAITING)
        self._child: ChildProcess | None = None
        self._speaking = self._hushed = False
        self._trouble = ""

    def say(self, text: str, language: str, *, urgent: bool = False) -> None:
        if urgent:
            self.hush()
        with self._lock:
            self._waiting.append((text, language))
            if not self._speaking:
                self._speaking = True
                threading.Thread(target=self._work, name="speaker", daemon=True).start()

    def hush(self) -> None:
        with self._lock:
            self._waiting.clear()
            self._hushed = True
            if self._child:
                self._child.kill()

    def _work(self) -> None:
        while sentence := self._next():
            trouble = ""
            try:
                self._speak(*sentence)
            except VoiceUnavailable as unavailable:
                trouble = str(unavailable)
            except (OSError, subprocess.TimeoutExpired) as error:
                trouble = f"Speaking failed ({type(error).__name__}). Run `watchfloor doctor`."
            if not self._hushed:
                if trouble and trouble != self._trouble:
                    self._on_trouble(trouble)
                self._trouble = trouble

    def _next(self) -> tuple[str, str] | None:
        with self._lock:
            self._hushed, self._speaking = False, bool(self._waiting)
            return self._waiting.popleft() if self._waiting else None

    def _speak(self, text: str, language: str) -> None:
        command = engine(self._piper_voice, language)
        with tempfile.NamedTemporaryFile(prefix="watchfloor-", suffix=".wav") as file:
            self._synthesise([*command, file.name], text)
            if not self._hushed:
                self._play(file.name)

    def _synthesise(self, command: list[str], text: str) -> None:
        with closing(ChildProcess(command)) as child:
            self._register(child)
            child.communicate(_as_words(text).encode(errors="replace") + b"\n", TIMEOUT_S)
            if child.returncode:
                raise VoiceUnavailable(f"{Path(command[0]).name} failed. {_REMEDY}")

    def _play(self, path: str) -> None:
        with closing(WorkerProcess()) as child:
            self._register(child)
            try:
                child.call(partial(device.play, path), TIMEOUT_S)
            except (ChildProcessError, RuntimeError):
                raise VoiceUnavailable(f"The loudspeaker failed. {_REMEDY}") from None

    def _register(self, child: ChildProcess) -> None:
        """Make this the process that `hush` kills, and kill it now if `hush` came first."""
        with self._lock:
            self._child = child
            if self._hushed:
                child.kill()
