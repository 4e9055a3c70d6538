import shutil
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from backends.speech import models
from backends.speech.microphone import LocalMicrophone
from backends.speech.sound import Sound, Transcript, VoiceUnavailable
from backends.speech.speaker import LocalSpeaker, engine
from backends.speech.transcriber import WhisperTranscriber
from console.station.transcripts import LEAST_FOR_A_YES, LEAST_FOR_AN_ORDER, hotwords
from tests.support.polling import eventually
from tests.support.synthesis import TEST_MODEL, noises, piper, voice_file


def test_the_level_is_even_in_decibels():
    levels = [Sound(np.full(100, size, "<i2").tobytes()).level for size in (0, 10, 328, 3277, 32767)]
    assert levels == pytest.approx([0, 0, 1 / 3, 2 / 3, 1], abs=0.01)


def test_no_microphone_is_one_line_and_alsa_says_nothing(capfd):
    with pytest.raises(VoiceUnavailable, match=r"no microphone\. Plug|`voice` extra"):
        LocalMicrophone().check()
    assert capfd.readouterr() == ("", "")


def test_a_missing_extra_model_or_folder_has_its_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr(models, "_download", lambda *arguments: pytest.fail("nobody asked for a download"))
    for installed, name, told in [
        (None, TEST_MODEL, "`voice` extra"),
        (True, TEST_MODEL, "not on this machine. Run `watchfloor talk --fetch-model`"),
        (True, str(tmp_path), "holds no Whisper model"),
    ]:
        monkeypatch.setattr(models, "find_spec", lambda name, installed=installed: installed)
        with pytest.raises(VoiceUnavailable, match=told):
            WhisperTranscriber(name, "en").load()


def test_a_missing_engine_is_told_once(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    speaker = LocalSpeaker("", (troubles := []).append)
    for text in ("one", "two"):
        speaker.say(text, "en")
    eventually(lambda: not speaker._speaking, 120)
    assert troubles == ["Nothing here can speak. Install espeak-ng, or piper with a voice."]
    with pytest.raises(VoiceUnavailable, match="pipx install piper-tts"):
        engine("voice.onnx", "en")


def test_an_engine_is_given_words_and_never_phonemes_or_commands(monkeypatch, tmp_path):
    copy = f"import sys; open({str(given := tmp_path / 'given')!r}, 'w').write(sys.stdin.read()); sys.exit(1)"
    monkeypatch.setattr("backends.speech.speaker.engine", lambda *arguments: [sys.executable, "-c", copy])
    LocalSpeaker("", (troubles := []).append).say("fault [[j'Es]]\n\x010A here", "en")
    eventually(lambda: troubles)
    assert given.read_text() == "fault j'Es 0A here\n"


def test_hush_breaks_off_and_forgets(monkeypatch):
    endless = [sys.executable, "-c", "import time; time.sleep(600)"]
    monkeypatch.setattr("backends.speech.speaker.engine", lambda *arguments: endless)
    speaker = LocalSpeaker("", (troubles := []).append)
    for text in ("one", "two"):
        speaker.say(text, "en")
    child = eventually(lambda: speaker._child)
    speaker.hush()
    eventually(lambda: not speaker._speaking, 30)
    assert (speaker._child, troubles) == (child, []) and child.returncode < 0


@pytest.mark.full
def test_pyaudio_gives_what_the_microphone_heard(sound_card, speech):
    sounds, ends, sentence = [], [], speech("Yes.")
    release = LocalMicrophone().record(sounds.append, ends.append)
    sound_card.hear(sentence)
    release()
    assert eventually(lambda: ends, 120) == [""]
    assert sentence.pcm.strip(b"\0") in b"".join(sound.pcm for sound in sounds)
    with pytest.raises(VoiceUnavailable, match=r"No microphone is called jabra\. Name one of: default"):
        LocalMicrophone("jabra").check()


@pytest.mark.full
def test_whisper_hears_speech_at_any_rate_and_no_noise_and_outlives_a_crash(site, speech, capfd):
    sentence = speech("Send courier one to the pharmacy.")
    with closing(WhisperTranscriber(TEST_MODEL, "en", hotwords(site, "en"))) as whisper:
        heard = whisper.transcribe(sentence)
        assert "courier 1 to the pharmacy" in heard.text.lower() and heard.confidence > LEAST_FOR_AN_ORDER
        for name, noise in noises([sentence] * 5, 1).items():
            made_up = whisper.transcribe(noise)
            if "backwards" in name or name == "crowd":
                assert made_up.confidence < LEAST_FOR_A_YES, (name, made_up)
            else:
                assert made_up == Transcript(), name
        whisper._child.kill()
        whisper._child.wait()
        tripled = Sound(np.repeat(np.frombuffer(sentence.pcm, "<i2"), 3).tobytes(), 48_000)
        assert "pharmacy" in whisper.transcribe(tripled).text
        assert whisper.transcribe(Sound(b"")) == Transcript()
    assert capfd.readouterr() == ("", "")


@pytest.mark.full
def test_a_damaged_model_or_unknown_language_has_its_remedy(speech, tmp_path, monkeypatch):
    with pytest.raises(VoiceUnavailable, match="does not know the language `xx`"):
        WhisperTranscriber(TEST_MODEL, "xx").load()
    shutil.copytree(models.find_model(TEST_MODEL), folder := tmp_path / "model")
    (folder / "model.bin").write_bytes(b"cut short")
    with pytest.raises(VoiceUnavailable, match=r"cannot be loaded .* Remove the folder"):
        WhisperTranscriber(str(folder), "en").load()
    (folder / "model.bin").rename(folder / "model.safetensors")
    (folder / "generation_config.json").write_text("{}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(VoiceUnavailable, match="damaged, or is not Whisper"):
        models.fetch_model(str(folder))
    assert not list((tmp_path / "watchfloor" / "speech").iterdir())


@pytest.mark.full
def test_a_fetched_model_is_converted_and_understands_what_piper_plays(
    sound_card, speech, monkeypatch, tmp_path, site_file
):
    monkeypatch.setenv("PATH", piper().removesuffix("/piper"))
    speaker = LocalSpeaker(voice_file("ljspeech"), (troubles := []).append)
    speaker.say("The battery is low.", "en")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    site = site_file(append=f'\n[voice]\nmodel = "{TEST_MODEL}"')
    subprocess.run([sys.executable, "-m", "console", "talk", "--fetch-model", "--site", site], check=True)
    eventually(lambda: not speaker._speaking, 120)
    with closing(WhisperTranscriber(TEST_MODEL, "en")) as whisper:
        assert not troubles and "battery" in whisper.transcribe(Sound(sound_card.played, 22_050)).text
