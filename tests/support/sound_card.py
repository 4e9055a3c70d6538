"""A sound card made of ALSA's `file` plugin, which PyAudio opens like any other."""

import fcntl
import os
import select
import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

from tests.support.polling import eventually
from tests.support.synthesis import TEST_MODEL, piper, spoken


class SoundCard:
    """A card whose microphone is a pipe, silent between sentences, and whose speaker is a file."""

    def __init__(self, folder):
        self.config, self._played = folder / "asound.conf", folder / "played.raw"
        os.mkfifo(microphone := folder / "microphone")
        self._pipe = os.open(microphone, os.O_RDWR)
        fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, 2**20)
        self.config.write_text(f"""pcm.!default {{
            type asym
            capture.pcm {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{microphone}" }}
            playback.pcm {{ type file; slave.pcm {{ type null }}; file "{self._played}"; truncate true }}
        }}""")
        self._closed = threading.Event()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def hear(self, sound):
        """Play a sound into the microphone, and return once a recording has taken all of it."""
        os.write(self._pipe, sound.pcm)
        eventually(lambda: not self._unread(), within_s=120)

    @property
    def played(self):
        return self._played.read_bytes() if self._played.exists() else b""

    def close(self):
        self._closed.set()
        self._feeder.join()
        os.close(self._pipe)

    def _unread(self):
        return select.select([self._pipe], [], [], 0)[0]

    def _feed(self):
        while not self._closed.wait(0.05):
            if not self._unread():
                os.write(self._pipe, bytes(1600))


@pytest.fixture
def sound_card(isolated, tmp_path_factory, monkeypatch):
    if not (find_spec("pyaudio") and hasattr(fcntl, "F_SETPIPE_SZ")):
        pytest.skip("needs the voice extra, and ALSA")
    card = SoundCard(tmp_path_factory.mktemp("sound"))
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(card.config))
    yield card
    card.close()


@pytest.fixture(scope="session")
def speech():
    """Turn a sentence into sound. The model that will transcribe it is fetched first."""
    if not (find_spec("faster_whisper") and piper()):
        pytest.skip("needs the voice extra and piper; .ci/install-voice installs them")
    subprocess.run(
        [sys.executable, "-c", f"from backends.speech.models import *; fetch_model('{TEST_MODEL}')"], check=True
    )
    return lambda sentence: spoken([sentence], "ljspeech")[0]
