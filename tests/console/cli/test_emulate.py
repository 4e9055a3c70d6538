import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import tomli_w

from agents.dispatch.requests import JobRequest
from backends.errors import InputError
from console.cli.emulate import stage_mishap
from robots.emulators import rehearsal
from robots.emulators.emulator import Emulator
from robots.loader.site import load_site
from tests.support.polling import PATIENCE_S, eventually
from tests.support.real_drivers import LiveShift

RosEmulator = pytest.importorskip("robots.emulators.ros.emulator", reason="needs the ros extra").RosEmulator
ROS = {"driver": "ros", "options": dict(RosEmulator.OPTIONS)}
VDA = {"manufacturer": "acme", "serial": "7", "map_id": "hall", "station_type": "floor", "load_type": "EPAL"}


@pytest.fixture
def mixed_site(tmp_path):
    """Two ROS robots, a VDA 5050 vehicle and a twin. Nothing listens at the addresses of the real ones."""
    (tmp_path / "hall.txt").write_text(("." * 16 + "\n") * 12)
    (tmp_path / "missions").mkdir()
    (tmp_path / "missions" / "round.yaml").write_text(
        "version: 1\nname: round\nsummary: Go round\nphrases: [do the round]\nsteps: [{do: goto, with: {place: a}}]\n"
    )
    places = {name: {"x_m": x_m, "y_m": y_m} for name, x_m, y_m in (("a", 1.2, 1.2), ("b", 3.2, 1.2))}
    places |= {"c": [2, 2], "d": [2, 6], "e": [2, 11], "f": [6, 11], "gate": {"cell": [9, 0], "heading_deg": 90}}
    slow = [{"from": [0, 14], "to": [1, 15], "speed_m_s": 0.2}]
    robots = {
        "amr-1": {"kind": "delivery", "start": "gate", **ROS, "address": "ws://127.0.0.1:9"},
        "amr-2": {"kind": "delivery", "start": [0, 10], **ROS, "address": "ws://127.0.0.1:9"},
        "tug-1": {"kind": "forklift", "start": {"x_m": 0.2, "y_m": 4.7}, "driver": "vda5050", "address": "127.0.0.1:9"},
        "twin-1": {"kind": "delivery", "start": [11, 15], "driver": "sim"},
    }
    robots["tug-1"]["options"] = VDA | {"handling_s": 1}
    data = {
        "version": 1,
        "name": "hall",
        "missions": "missions",
        "limits": {"speed_m_s": 1.5, "turn_deg_s": 180, "stale_s": 10},
        "zones": {"hall": {"map": "hall.txt", "cell_m": 0.5, "places": places, "slow": slow}},
        "robots": {name: table | {"zone": "hall"} for name, table in robots.items()},
        "approvals": [{"name": "scripts", "sources": ["script"], "robots": ["*"], "skills": ["deliver", "round"]}],
    }
    (path := tmp_path / "site.toml").write_text(tomli_w.dumps(data))
    return path


@pytest.mark.parametrize(
    ("arguments", "drivers"),
    [
        ([], {"amr-1": "ros", "amr-2": "ros", "tug-1": "vda5050"}),
        (["ros"], {"amr-1": "ros"}),
        (["ros", "forklift", "ROS"], {"amr-1": "ros", "tug-1": "vda5050", "amr-2": "ros"}),
        (["--robot", "amr-*", "--robot", "twin-1=ros"], {"amr-1": "ros", "amr-2": "ros", "twin-1": "ros"}),
        (["forklift", "--robot", "hall"], {"tug-1": "vda5050"}),
    ],
)
def test_the_arguments_choose_robots_and_drivers(cli, mixed_site, monkeypatch, arguments, drivers):
    asked = []

    def refuse(site, chosen, folder, options):
        asked.append(chosen)
        raise InputError(site.path, "", "no emulator starts in this test")

    monkeypatch.setattr(rehearsal, "emulate", refuse)
    cli("emulate", *arguments, "--site", mixed_site)
    assert asked == [drivers]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--demo"], "no real robot"),
        (["--demo", "tello", "tello"], "no further robot"),
        (["--demo", "--robot", "curier-1"], "Did you mean `courier-1`?"),
        (["--demo", "--robot", "courier-1=tello"], "no emulator `tello` for courier-1"),
    ],
)
def test_a_choice_that_fits_no_robot_is_refused(cli, arguments, words):
    ran = cli("emulate", *arguments)
    assert ran.status == 2 and words in ran.err


def test_a_mishap_goes_only_to_the_robot_that_is_named(site, tmp_path):
    class Silent(Emulator):
        def garble(self):
            pass

    with ExitStack() as stack:
        emulators = {name: Silent(site.robots[name], tmp_path) for name in ("courier-1", "courier-2")}
        for emulator in emulators.values():
            stack.callback(emulator.close)
        for line, said, cut in (
            ("cut", "Say which robot", [False, False]),
            ("courier-3 cut", "No emulated robot", [False, False]),
            ("Courier-2  CUT", "courier-2: Now the link goes dead.", [False, True]),
            ("all restor", "Did you mean `restore`?", [False, True]),
            ("all restore", "courier-1: Now all is well", [False, False]),
        ):
            assert said in stage_mishap(emulators, line)
            assert [emulator.is_cut for emulator in emulators.values()] == cut


@pytest.mark.full
def test_ros_and_vda_5050_robots_take_jobs_together_in_one_rehearsal(mixed_site, monkeypatch):
    command = [sys.executable, "-m", "console", "emulate", "--json", "--site", mixed_site]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        stack.callback(process.terminate)
        told = [json.loads(process.stdout.readline()) for _ in range(3)]
        for variable, value in (pair for line in told for pair in line["environment"].items()):
            monkeypatch.setenv(variable, value)
        (path,) = {Path(line["site"]) for line in told}
        real, copy = load_site(mixed_site), load_site(path)
        assert (copy.zones, copy.approvals) == (real.zones, real.approvals)
        addresses = {robot.id: robot.address for robot in copy.robots.values() if robot.emulated}
        assert addresses == {line["robot"]: line["address"] for line in told}
        assert not set(addresses.values()) & {robot.address for robot in real.robots.values()}

        shift = LiveShift(path)
        stack.callback(shift.live.shut_down)
        for name in addresses:
            eventually(lambda name=name: (view := shift.view(name)) and view.fresh and view.position)
            assert shift.view(name).position == pytest.approx(real.robots[name].start, abs=0.1)
        assert shift.view("amr-1").heading_deg == pytest.approx(90, abs=1)
        trips = {"amr-1": "ab", "tug-1": "cd", "amr-2": "ef"}
        jobs = [JobRequest("deliver", {"pickup": a, "dropoff": b}, robot=name) for name, (a, b) in trips.items()]
        shift.station.post(lambda: shift.station.dispatcher.submit(jobs, "script", "a script"))
        ends = {name: real.zones["hall"].places[trip[1]].cell for name, trip in trips.items()}

        def states():
            return [job.state for job in list(shift.station.fleet.board.every_job()) if job.source == "script"]

        eventually(lambda: states() == ["done"] * 3, 6 * PATIENCE_S)
        eventually(lambda: all(shift.view(name).position == pytest.approx(ends[name], abs=0.6) for name in ends))
