import signal
import subprocess
import sys
from pathlib import Path

import pytest

from memory.store import Store, StoreError
from robots.core.action import Command

CRASH = """
import os, signal, sys
from pathlib import Path
from console.protocol.home import DEMO_SITE
from memory.store import Store
from robots.loader.site import load_site
from tests.support.instrumented_station import InstrumentedStation

shift = InstrumentedStation(load_site(DEMO_SITE), store=Store(Path(sys.argv[1])))
shift.before_send = lambda robot, command: os.kill(os.getpid(), signal.SIGKILL)
shift.order("forklift-1", "load", aisle=2, pile=3)
shift.confirm()
shift.order("forklift-1", "goto", place="rest")
shift.confirm(queue=True)
shift.settle()
"""


def fail_on(shift, monkeypatch, kinds):
    write = shift.station.journal_writer.journal.write

    def failing(*entries):
        if entries[0].kind in kinds:
            raise StoreError("No space left on device")
        write(*entries)

    monkeypatch.setattr(shift.station.journal_writer.journal, "write", failing)


def test_the_journal_has_who_asked_what_and_why_who_confirmed_and_the_result(shift):
    at_send = []
    shift.before_send = lambda robot, command: at_send.append([entry.kind for entry in shift.journal()])
    shift.say("spot-1, sit")
    shift.say("yes")
    shift.settle()
    proposed, confirmed, dispatched, result = shift.journal("proposed", "confirmed", "dispatched", "result")
    assert (proposed.who, proposed.detail["why"], proposed.text) == ("supervisor", "spot-1, sit", "spot-1: sit down")
    assert (confirmed.who, confirmed.ref) == ("supervisor", proposed.ref)
    assert (result.ref, result.detail["outcome"]) == (dispatched.ref, "succeeded")
    assert at_send[0][-1] == "dispatched"


def test_what_cannot_be_written_is_not_sent(shift, monkeypatch):
    fail_on(shift, monkeypatch, {"dispatched"})
    assert shift.do("spot-1", "goto", place="A").progress == "failed"
    fail_on(shift, monkeypatch, {"confirmed"})
    shift.order("spot-1", "goto", place="A")
    assert shift.confirm().kind == "refusal"
    shift.run(1)
    assert shift.sent == []


def test_a_failing_journal_never_keeps_a_drone_in_the_air(start_shift, monkeypatch):
    shift = start_shift(unasked=True)
    shift.twin("tello-1").place(posture="flying")
    fail_on(shift, monkeypatch, {"proposed", "confirmed", "dispatched", "result"})
    shift.do("tello-1", "land")
    assert shift.twin("tello-1").body.posture == "landed"
    shift.twin("tello-1").place(posture="flying", battery=5)
    shift.run(5)
    assert shift.twin("tello-1").body.posture == "landed"


def test_a_landing_at_shutdown_is_journalled_as_one_that_asked_nobody(shift):
    shift.twin("tello-1").place(posture="flying")
    shift.run(1)
    shift.station.wind_down()
    assert [entry.text for entry in shift.journal("proposed") if entry.robot == "tello-1"] == ["tello-1: land"]
    assert shift.station.fleet.agents["tello-1"].link.held


@pytest.mark.slow
def test_after_a_crash_nothing_is_replayed_and_the_work_is_listed(start_shift, tmp_path):
    path = tmp_path / "store.duckdb"
    crashed = subprocess.run([sys.executable, "-c", CRASH, path], cwd=Path(__file__).parents[2])
    assert crashed.returncode == -signal.SIGKILL
    shift = start_shift(store=Store(path))
    assert shift.agent("forklift-1").link.halting
    shift.run(60)
    assert shift.sent == []
    assert "2 jobs are suspended" in shift.said("notice")[0] and shift.agent("forklift-1").link.held
    card = start_shift(store=shift.store).say("resume").text
    assert "Job 1: load the top bale of aisle 2 pile 3" in card and "Job 2: go to rest" in card


def test_a_goal_that_a_robot_still_pursues_at_the_start_is_cancelled(shift):
    shift.twin("spot-1").start(Command("follow", {"path": [(3, 0), (2, 0), (1, 0), (0, 0)], "speed": 0.5}))
    shift.run(5)
    assert shift.twin("spot-1").body.cell == (3, 0)
