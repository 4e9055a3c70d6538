import asyncio
import json
import threading

import pytest

from agents.worker import ThreadWorker
from backends.chat.protocol import ChatError, ChatReply
from console.protocol import codec
from console.protocol.trials import GuideTrial, StartBatch, TrialEvent
from tests.support.scripted_chat import ScriptedModel, ScriptedModels
from tests.support.trial_plans import DOUBTS, SOUND, THROUGH_THE_WALL


async def until(seat, *parts):
    async with asyncio.timeout(30):
        while not all(part in seat.screen for part in parts):
            await seat.run(0)


async def open_with(seat, path):
    """Trials wait for a person, so they need threads of their own."""
    station = seat.shift.station
    station.worker = ThreadWorker(station.post)
    await seat.palette("batch")
    await seat.press("enter")
    await seat.type(str(path))


@pytest.fixture
def prompts(tmp_path):
    (path := tmp_path / "prompts.txt").write_text("[checkpoints A] Go to A [/red] \x1b[2J[b]now\n")
    return path


async def test_a_batch_with_guidance_from_setup_to_a_saved_file(sit, site, prompts, tmp_path):
    model = ScriptedModel(ChatReply(THROUGH_THE_WALL, reasoning=DOUBTS), SOUND)
    async with sit((80, 24), models=ScriptedModels(site, planner=model)) as seat:
        seat.floor.listeners.append((heard := []).append)
        await open_with(seat, prompts)
        await seat.press("r")
        await until(seat, "scripted needs guidance")
        seat.sees("dead end; i made a mistake", "Go to A [/red] [b]now", "0/1 trials", "^X STOP ALL", "SIMULATED")
        await seat.press("escape")
        await seat.run(1)
        seat.sees("A trial waits for guidance", "Fleet")
        await seat.palette("batch")
        await seat.press("g")
        await seat.type("Use row 0")
        await until(seat, "done", "1/1 trials")
        seat.sees("850", "1000", "(1 given)")
        await seat.press("3")
        seat.sees("high-level", "collision", "admissions")
        await seat.press("4")
        seat.sees("3 @ . 1 A", "Missed checkpoints: none")
        await seat.press("s")
        await seat.type(str(tmp_path / "out.jsonl"))
        await until(seat, "Saved")
        assert (seat.shift.sent, seat.floor.card.card) == ([], None)
    assert "Use row 0" in model.requests[1].messages[-1].text
    assert json.loads((tmp_path / "out.jsonl").read_text())["guidance"] == "given"
    events = [event for event in heard if isinstance(event, TrialEvent)]
    assert len({type(event) for event in events}) == 4
    assert [codec.decode(codec.encode(event), codec.EVENTS) for event in events] == events


async def test_a_bad_file_a_skip_the_stop_key_and_a_cancel(sit, site, prompts):
    release = threading.Event()
    hangs = lambda request: (release.wait(30), ChatError("interrupted", "it was interrupted"))[1]  # noqa: E731
    model = ScriptedModel(f"{DOUBTS}\nFAIL no", hangs)
    async with sit((160, 48), models=ScriptedModels(site, planner=model)) as seat:
        await open_with(seat, moved := prompts.with_name("later.txt"))
        await seat.press("r")
        await until(seat, "cannot be read")
        moved.write_text("Go to A\nGo to B\n")
        await seat.press("r")
        await until(seat, "needs guidance")
        await seat.press("x")
        await until(seat, "1/2 trials", "(1 skipped)")
        await seat.press("ctrl+x", "c")
        await until(seat, "cancelled", "1 of 2 trials", "STOPP")
        await seat.press("f2")
        assert seat.floor.alerts.has_focus
        release.set()


def test_requests_travel_over_the_socket():
    for request in (StartBatch(models=("a", "b")), GuideTrial(3, "Go up")):
        assert codec.decode(codec.encode(request), codec.REQUESTS) == request
