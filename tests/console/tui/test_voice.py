"""Push-to-talk on the real screen and station, with a scripted microphone and transcriber."""

import asyncio
import queue

import pytest

from backends.speech.sound import Sound, Transcript, VoiceUnavailable
from console.station.transcripts import LEAST_FOR_A_YES, LEAST_FOR_AN_ORDER, NOISE_BELOW
from robots.site.load import load_site

SECOND = Sound(b"\x00\x10" * 16_000)
ORDER = "Send courier 1 to the pharmacy."
FAIR = (LEAST_FOR_AN_ORDER + LEAST_FOR_A_YES) / 2


class Rig:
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
def rig(monkeypatch):
    rig = Rig()
    for part in ("LocalMicrophone", "WhisperTranscriber", "LocalSpeaker"):
        monkeypatch.setattr(f"console.voice.voice_session.{part}", lambda *arguments: rig)
    return rig


@pytest.fixture
def voiced(site_file):
    return lambda table: load_site(site_file(append=f"\n[voice]\n{table}\n"))


async def until(seat, found):
    async with asyncio.timeout(60):
        while not found():
            await seat.pilot.pause(0.02)
    await seat.settle()


async def transcribed(seat, rig, text, confidence):
    rig.transcripts.put(Transcript(text, confidence))
    await until(seat, lambda: not seat.floor.voice.booth.recorder.waiting)


@pytest.fixture
def speak(rig, monkeypatch):
    async def spoke(seat, text, confidence=0.9):
        monkeypatch.setattr("console.tui.voice.monotonic", seat.shift.clock.now)
        await seat.press("f4", "f4")
        await transcribed(seat, rig, text, confidence)

    return spoke


async def test_a_spoken_order_is_shown_proposed_and_confirmed(sit, rig, speak):
    async with sit((80, 24)) as seat:
        await seat.press("f4")
        seat.sees("● REC ███████··· 0:01/0:15", "F4 talk")
        await seat.press("escape")
        assert not rig.open and "REC" not in seat.screen
        await speak(seat, ORDER, FAIR)
        seat.sees(f"› {ORDER}", "type yes or no")
        await speak(seat, "Yes.")
        seat.sees("Sent to courier-1")
        await speak(seat, "", 0)
        seat.sees("No speech was heard")
        await speak(seat, "tello", NOISE_BELOW / 2)
        seat.sees("No clear speech was heard")
        assert seat.floor.prompt.value == ""


async def test_doubt_holds_back_an_order_and_a_yes_but_no_stop(sit, speak):
    async with sit() as seat:
        await speak(seat, ORDER, NOISE_BELOW)
        assert (seat.floor.prompt.value, seat.floor.card.card) == (ORDER, None)
        await seat.press("enter")
        await speak(seat, "Yes, go ahead please.", FAIR)
        assert seat.floor.prompt.value == "Yes, go ahead please." and "Sent to" not in seat.screen
        await seat.press("enter")
        seat.sees("Sent to courier-1")
        seat.floor.prompt.put("half typed")
        await speak(seat, "done", FAIR)
        assert seat.floor.prompt.value == "half typed done"
        await speak(seat, "Stop!", 0.01)
        seat.sees("Stop sent to every robot")


async def test_a_yes_begun_before_the_card_confirms_nothing(sit, rig):
    async with sit() as seat:
        for confidence in (0.99, NOISE_BELOW):
            await seat.press("f4")
            await seat.type(ORDER)
            await seat.press("f4")
            await transcribed(seat, rig, "Yes.", confidence)
            await seat.press("enter")
            assert seat.floor.card.card and "Sent to" not in seat.screen
            await seat.press("ctrl+n")
        assert seat.screen.count("That yes was not for the card") == 2


async def test_a_yes_spoken_before_the_card_was_read_to_its_end_confirms_nothing(sit, rig, monkeypatch):
    async with sit((80, 24)) as seat:
        monkeypatch.setattr("console.tui.voice.monotonic", seat.shift.clock.now)
        await seat.type(", then ".join(f"spot-1 turn left {degrees} degrees" for degrees in range(1, 15)))
        await seat.press("f4", "f4", "pagedown")
        await seat.run(1)
        seat.sees("turn left 14°", "spot-1 in lab")
        assert not seat.floor.card.unread
        await transcribed(seat, rig, "Yes.", 0.99)
        assert seat.shift.journal("confirmed") == []
        seat.sees("out of view")


async def test_a_recording_that_the_person_did_not_end_only_ever_stops(sit, rig, voiced):
    async with sit(site=voiced("limit_s = 2")) as seat:
        await seat.type(ORDER)
        await seat.press("f4")
        rig.on_sound(SECOND)
        await until(seat, lambda: not rig.open)
        await transcribed(seat, rig, "Yes.", 0.99)
        assert seat.floor.prompt.value == "Yes." and seat.floor.card.card
        await seat.press("escape", "f4")
        rig.release("The cable came out.")
        await until(seat, lambda: "The cable came out." in seat.screen)
        await transcribed(seat, rig, "Stop.", 0.99)
        seat.sees("Stop sent to every robot")


async def test_the_site_moves_the_key_forbids_a_spoken_yes_and_has_replies_spoken(sit, rig, voiced):
    async with sit(site=voiced('key = "F10"\nconfirms = false\nspeak = "all"')) as seat:
        await seat.type(ORDER)
        await until(seat, lambda: rig.spoken)
        assert "pharmacy" in rig.spoken[0]
        await seat.press("f4")
        assert not rig.open and "F10 talk" in seat.screen
        await seat.press("f10")
        await seat.type("how is the battery of spot-1?")
        assert rig.spoken[1:] == [None], "it must fall silent for a recording"
        await seat.press("f10")
        await transcribed(seat, rig, "Yes.", 0.99)
        assert seat.floor.prompt.value == "Yes."


async def test_the_stop_key_cannot_become_the_talk_key(sit, rig, voiced):
    async with sit(site=voiced('key = "f12"')) as seat:
        await seat.press("f12")
        seat.sees("f12, which is taken", "Stop sent to every robot", "F4 talk")


async def test_what_is_missing_is_one_line_with_its_remedy(sit, rig, monkeypatch):
    async with sit() as seat:
        rig.broken = "No model. Fetch it."
        await seat.press("f4")
        await until(seat, lambda: not rig.open)
        assert seat.screen.count("No model. Fetch it.") == 1
        monkeypatch.setenv("SSH_CONNECTION", "127.0.0.2 50000 127.0.0.1 22")
        await seat.press("f4")
        seat.sees("SSH carries no microphone", f"@127.0.0.1 --console {seat.floor.voice.booth.door.code}")
        assert not rig.open
