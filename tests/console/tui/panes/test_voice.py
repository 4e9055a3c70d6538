"""Push-to-talk on the real screen and station, with a scripted microphone and transcriber."""

import asyncio
import queue

import pytest

from backends.speech.sound import Sound, Transcript, VoiceUnavailable
from console.station.transcripts import LEAST_FOR_A_YES, LEAST_FOR_AN_ORDER, NOISE_BELOW
from robots.loader.site import load_site

pytestmark = pytest.mark.slow
SECOND = Sound(b"\x00\x10" * 16_000)
ORDER = "Send courier 1 to the pharmacy."
FAIR = (LEAST_FOR_AN_ORDER + LEAST_FOR_A_YES) / 2


class FakeVoice:
    """Stands in for the microphone, the transcriber and the loudspeaker."""

    def __init__(self):
        self.transcripts, self.spoken, self.open, self.broken = queue.Queue(), [], False, ""

    def record(self, on_sound, on_end):
        def release(trouble=""):
            if self.open:
                self.open = False
                on_end(trouble)

        self.open, self.on_sound, self.release = True, on_sound, release
        on_sound(SECOND)
        return release

    def load(self):
        if self.broken:
            raise VoiceUnavailable(self.broken)

    def transcribe(self, sound):
        return self.transcripts.get(timeout=60)

    def say(self, text, language, urgent=False):
        self.spoken.append(text)

    def hush(self):
        self.spoken.append(None)

    def close(self):
        pass


@pytest.fixture
def voice(monkeypatch):
    voice = FakeVoice()
    for part in ("LocalMicrophone", "WhisperTranscriber", "LocalSpeaker"):
        monkeypatch.setattr(f"console.voice.voice_session.{part}", lambda *arguments: voice)
    return voice


@pytest.fixture
def site_with_voice(site_file):
    return lambda table: load_site(site_file(append=f"\n[voice]\n{table}\n"))


async def until(console, found):
    async with asyncio.timeout(60):
        while not found():
            await console.pilot.pause(0.02)
    await console.settle()


async def transcribed(console, voice, text, confidence):
    voice.transcripts.put(Transcript(text, confidence))
    await until(console, lambda: not console.main.voice.session.recorder.waiting)


@pytest.fixture
def speak(voice, monkeypatch):
    async def spoke(console, text, confidence=0.9):
        monkeypatch.setattr("console.tui.panes.voice.monotonic", console.shift.clock.now)
        await console.press("f4", "f4")
        await transcribed(console, voice, text, confidence)

    return spoke


async def test_a_spoken_order_is_shown_proposed_and_confirmed(open_console, voice, speak):
    async with open_console((80, 24)) as console:
        await console.press("f4")
        console.sees("● REC ███████··· 0:01/0:15", "F4 talk")
        await console.press("escape")
        assert not voice.open and "REC" not in console.screen
        await speak(console, ORDER, FAIR)
        console.sees(f"› {ORDER}", "type yes or no")
        await speak(console, "Yes.")
        console.sees("Sent to courier-1")
        await speak(console, "", 0)
        console.sees("No speech was heard")
        await speak(console, "tello", NOISE_BELOW / 2)
        console.sees("No clear speech was heard")
        assert console.main.prompt.value == ""


async def test_doubt_holds_back_an_order_and_a_yes_but_no_stop(open_console, speak):
    async with open_console() as console:
        await speak(console, ORDER, NOISE_BELOW)
        assert (console.main.prompt.value, console.main.card.card) == (ORDER, None)
        await console.press("enter")
        await speak(console, "Yes, go ahead please.", FAIR)
        assert console.main.prompt.value == "Yes, go ahead please." and "Sent to" not in console.screen
        await console.press("enter")
        console.sees("Sent to courier-1")
        console.main.prompt.put("half typed")
        await speak(console, "done", FAIR)
        assert console.main.prompt.value == "half typed done"
        await speak(console, "Stop!", 0.01)
        console.sees("Stop sent to every robot")


async def test_a_yes_begun_before_the_card_confirms_nothing(open_console, voice):
    async with open_console() as console:
        for confidence in (0.99, NOISE_BELOW):
            await console.press("f4")
            await console.type(ORDER)
            await console.press("f4")
            await transcribed(console, voice, "Yes.", confidence)
            await console.press("enter")
            assert console.main.card.card and "Sent to" not in console.screen
            console.sees("That yes was not for the card")
            await console.press("ctrl+n")


async def test_a_yes_spoken_before_the_card_was_read_to_its_end_confirms_nothing(open_console, voice, monkeypatch):
    async with open_console((80, 24)) as console:
        monkeypatch.setattr("console.tui.panes.voice.monotonic", console.shift.clock.now)
        await console.type(", then ".join(f"spot-1 turn left {degrees} degrees" for degrees in range(1, 15)))
        await console.press("f4", "f4", "pagedown")
        await console.run(1)
        console.sees("turn left 14°", "spot-1 in lab")
        assert not console.main.card.unread
        await transcribed(console, voice, "Yes.", 0.99)
        assert console.shift.journal("confirmed") == []
        console.sees("out of view")


async def test_a_recording_that_the_person_did_not_end_only_ever_stops(open_console, voice, site_with_voice):
    async with open_console(site=site_with_voice("limit_s = 2")) as console:
        await console.type(ORDER)
        await console.press("f4")
        voice.on_sound(SECOND)
        await until(console, lambda: not voice.open)
        await transcribed(console, voice, "Yes.", 0.99)
        assert console.main.prompt.value == "Yes." and console.main.card.card
        await console.press("escape", "f4")
        voice.release("The cable came out.")
        await until(console, lambda: "The cable came out." in console.screen)
        await transcribed(console, voice, "Stop.", 0.99)
        console.sees("Stop sent to every robot")


async def test_the_site_moves_the_key_forbids_a_spoken_yes_and_has_replies_spoken(open_console, voice, site_with_voice):
    async with open_console(site=site_with_voice('key = "F10"\nconfirms = false\nspeak = "all"')) as console:
        await console.type(ORDER)
        await until(console, lambda: voice.spoken)
        assert "pharmacy" in voice.spoken[0]
        await console.press("f4")
        assert not voice.open and "F10 talk" in console.screen
        await console.press("f10")
        await console.type("how is the battery of spot-1?")
        assert voice.spoken[1:] == [None], "it must fall silent for a recording"
        await console.press("f10")
        await transcribed(console, voice, "Yes.", 0.99)
        assert console.main.prompt.value == "Yes."


async def test_the_stop_key_cannot_become_the_talk_key(open_console, voice, site_with_voice):
    async with open_console(site=site_with_voice('key = "f12"')) as console:
        await console.press("f12")
        console.sees("f12, which is taken", "Stop sent to every robot", "F4 talk")


async def test_what_is_missing_is_one_line_with_its_remedy(open_console, voice, monkeypatch):
    async with open_console() as console:
        voice.broken = "No model. Fetch it."
        await console.press("f4")
        await until(console, lambda: not voice.open)
        assert console.screen.count("No model. Fetch it.") == 1
        monkeypatch.setenv("SSH_CONNECTION", "127.0.0.2 50000 127.0.0.1 22")
        await console.press("f4")
        console.sees("SSH carries no microphone", f"@127.0.0.1 --console {console.main.voice.session.server.code}")
        assert not voice.open
