"""Test speech from piper's public voices, for the voice benchmark and tests. It is kept between runs."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import platformdirs

from backends.speech.sound import RATE_HZ, Sound

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
TEST_MODEL = "openai/whisper-tiny"
PAUSE_S = 0.3
_KEPT = platformdirs.user_cache_path("watchfloor-tests")


def piper() -> str | None:
    """Find piper on the PATH, or where .ci/install-voice puts it."""
    return shutil.which("piper", path=f"{os.environ['PATH']}{os.pathsep}{_KEPT / 'piper' / 'bin'}")


def voice_file(voice: str) -> str:
    """Fetch a voice in another process: the hub's client reads its settings once, perhaps while a test was offline."""
    fetch = "import sys, huggingface_hub as h; print([h.hf_hub_download(sys.argv[1], f) for f in sys.argv[2:]][0])"
    command = [sys.executable, "-c", fetch, "rhasspy/piper-voices", VOICES[voice], f"{VOICES[voice]}.json"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def spoken(sentences: Sequence[str], voice: str) -> list[Sound]:
    """Synthesise each sentence between two pauses. Piper's randomness is off, so every run hears the same."""
    (folder := _KEPT / "speech" / voice).mkdir(parents=True, exist_ok=True)
    files = {sentence: folder / hashlib.sha256(sentence.encode()).hexdigest()[:16] for sentence in sentences}
    if lacking := {sentence: file for sentence, file in files.items() if not file.exists()}:
        _synthesise(lacking, voice, folder)
    pause = bytes(2 * int(PAUSE_S * RATE_HZ))
    return [Sound(pause + files[sentence].read_bytes() + pause) for sentence in sentences]


def with_noise(sound: Sound, below_db: float, seed: int) -> Sound:
    """Add white noise, this far below the sound's own mean power."""
    samples = np.frombuffer(sound.pcm, "<i2").astype(np.float64)
    noise = np.random.default_rng(seed).normal(0, samples.std() / 10 ** (below_db / 20), len(samples))
    return Sound(np.clip(samples + noise, -32768, 32767).astype("<i2").tobytes())


def noises(speech: Sequence[Sound], seed: int) -> dict[str, Sound]:
    """Make what a microphone may hear when nobody gives an order. Some noises are made of the given speech."""
    random, time_s = np.random.default_rng(seed), np.arange(2 * RATE_HZ) / RATE_HZ
    white = random.normal(0, 1, len(time_s))
    rumble = np.convolve(white, np.ones(40) / 6, "same")
    voices = [np.frombuffer(speech[index].pcm, "<i2") / 8000 for index in random.permutation(len(speech))[:5]]
    made = {
        "silence": white * 0,
        "faint hiss": white * 0.005,
        "loud hiss": white * 0.5,
        "rumble": rumble,
        "motor": sum(np.sin(2 * np.pi * random.uniform(118, 122) * n * time_s) / n for n in range(1, 12)) + rumble / 4,
        "beeper": np.sin(2 * np.pi * random.uniform(800, 1400) * time_s) * (time_s % 0.8 < 0.4),
        "knocks": white * np.exp(-(time_s % random.uniform(0.3, 0.7)) * 60) * 2,
        "cough": (rumble + white / 3) * np.exp(-abs(time_s - random.uniform(0.5, 1.5)) * 14) * 2,
        "crowd": sum(np.roll(np.resize(voice, len(time_s)), random.integers(len(time_s))) for voice in voices) / 4,
        "speech backwards": voices[0][::-1],
        "a syllable backwards": np.pad(voices[1][RATE_HZ // 2 : RATE_HZ * 4 // 5][::-1], RATE_HZ // 2),
    }
    return {name: Sound(np.clip(wave * 8000, -32768, 32767).astype("<i2").tobytes()) for name, wave in made.items()}


def _synthesise(files: dict[str, Path], voice: str, folder: Path) -> None:
    from faster_whisper import decode_audio

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        steady = ["--noise-scale", "0", "--noise-w-scale", "0"]
        command = [piper() or "piper", "--model", voice_file(voice), "--output-dir", scratch, *steady]
        environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
        subprocess.run(command, input="\n".join(files).encode(), check=True, capture_output=True, env=environment)
        made = sorted(Path(scratch).iterdir(), key=lambda path: int(path.stem))
        for wav, file in zip(made, files.values(), strict=True):
            wav.write_bytes((decode_audio(str(wav), RATE_HZ) * 0.8 * 32767).astype("<i2").tobytes())
            wav.rename(file)
