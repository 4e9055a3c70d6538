import asyncio
import json
import threading

import pytest

from agents.worker import ThreadWorker
from backends.chat.protocol import ChatError, ChatReply
from console.protocol import codec
from console.protocol.trials import GuideTrial, StartBatch, TrialEvent
from console.tui.panes.alerts import AlertsPane
from tests.support.scripted_chat import ScriptedModel, ScriptedModels
from tests.support.trial_plans import DOUBTS, SOUND, THROUGH_THE_WALL


async def until(console, *parts):
    async with asyncio.timeout(30):
        while not all(part in console.screen for part in parts):
            await console.run(0)


async def open_with(console, path):
    """Trials wait for a person, so they need threads of their own."""
    station = console.shift.station
    station.worker = ThreadWorker(station.post)
    await console.palette("batch")
    await console.press("enter")
    await console.type(str(path))


@pytest.fixture
def prompts(tmp_path):
    (path := tmp_path / "prompts.txt").write_text("[checkpoints A] Go to A [/red] \x1b[2J[b]now\n")
    return path


@pytest.mark.slow
async def test_a_batch_with_guidance_from_setup_to_a_saved_file(open_console, site, prompts, tmp_path):
    model = ScriptedModel(ChatReply(THROUGH_THE_WALL, reasoning=DOUBTS), SOUND)
    async with open_console((80, 24), models=ScriptedModels(site, planner=model)) as console:
        console.state.events.subscribe(console.app, (heard := []).append, immediate=True)
        await open_with(console, prompts)
        await console.press("r")
        await until(console, "scripted needs guidance")
        console.sees("dead end; i made a mistake", "Go to A [/red] [b]now", "0/1 trials", "^X STOP ALL", "SIMULATED")
        await console.press("escape")
        await console.run(1)
        console.sees("A trial waits for guidance", "Fleet")
        await console.palette("batch")
        await console.press("g")
        await console.type("Use row 0")
        await until(console, "done", "1/1 trials")
        console.sees("850", "1000", "(1 given)")
        await console.press("3")
        console.sees("high-level", "collision", "admissions")
        await console.press("4")
        console.sees("3 @ . 1 A", "Missed checkpoints: none")
        await console.press("s")
        await console.type(str(tmp_path / "out.jsonl"))
        await until(console, "Saved")
        assert (console.shift.sent, console.main.card.card) == ([], None)
    assert "Use row 0" in model.requests[1].messages[-1].text
    assert json.loads((tmp_path / "out.jsonl").read_text())["guidance"] == "given"
    events = [event for event in heard if isinstance(event, TrialEvent)]
    assert len({type(event) for event in events}) == 4
    assert [codec.decode(codec.encode(event), codec.EVENTS) for event in events] == events


async def test_a_bad_file_a_skip_the_stop_key_and_a_cancel(open_console, site, prompts):
    release = threading.Event()
    hangs = lambda request: (release.wait(30), ChatError("interrupted", "it was interrupted"))[1]  # noqa: E731
    model = ScriptedModel(f"{DOUBTS}\nFAIL no", hangs)
    async with open_console((160, 48), models=ScriptedModels(site, planner=model)) as console:
        await open_with(console, moved := prompts.with_name("later.txt"))
        await console.press("r")
        await until(console, "cannot be read")
        moved.write_text("Go to A\nGo to B\n")
        await console.press("r")
        await until(console, "needs guidance")
        await console.press("x")
        await until(console, "1/2 trials", "(1 skipped)")
        await console.press("ctrl+x", "c")
        await until(console, "cancelled", "1 of 2 trials", "STOPP")
        await console.press("f2")
        assert console.main.pane(AlertsPane).has_focus
        release.set()


def test_requests_travel_over_the_socket():
    for request in (StartBatch(models=("a", "b")), GuideTrial(3, "Go up")):
        assert codec.decode(codec.encode(request), codec.REQUESTS) == request
