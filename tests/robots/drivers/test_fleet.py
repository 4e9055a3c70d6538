"""Real drivers in a site: their keys, their extras, and a fleet in which one robot hangs."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from backends.errors import InputError
from console.protocol.requests import Stop
from robots.core.clock import SystemClock
from robots.drivers import opening
from robots.drivers.address import host_and_port
from robots.loader.site import load_site
from tests.support.polling import eventually

TWIN = 'kind = "drone"\ndriver = "sim"'
REAL = 'kind = "drone"\ndriver = "tello"\n'


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ('address = "udp://127.0.0.1"', r"tello-1\.address: .*HOST or HOST:PORT"),
        ('address = "127.0.0.1:99999"', r"tello-1\.address: .*HOST or HOST:PORT"),
        ('address = "me:hunter2@127.0.0.1"', r"tello-1\.address: .*secret_env"),
        ('address = "127.0.0.1"\noptions = { state_prot = 1 }', r"tello-1\.options\.state_prot: .*mean `state_port`"),
        ('address = "127.0.0.1"\noptions = { state_port = 8889 }', r"tello-1\.options: .*three different ports"),
        ('address = "127.0.0.1"\nsecret_env = { password = "P" }', r"secret_env\.password: this driver has no such"),
        ('address = "tello.example"\nemulated = true', r"tello-1\.emulated: it would mark a real robot"),
        ('address = "127.0.0.1"\nlike = "telo"', r"tello-1\.like: .*mean `tello`"),
    ],
)
def test_a_mistake_names_the_key_and_the_remedy(site_file, keys, error):
    with pytest.raises(InputError, match=error) as raised:
        load_site(site_file((TWIN, REAL + keys)))
    assert "hunter2" not in str(raised.value)


def test_only_the_port_of_an_address_may_be_left_out():
    assert [host_and_port(text, 80) for text in (" Dog.Local ", "[::1]:9")] == [("dog.local", 80), ("::1", 9)]


def test_a_missing_extra_names_its_install_command(site_file, monkeypatch, cli):
    monkeypatch.setattr(opening, "find_spec", lambda module: None)
    path = site_file((TWIN, REAL + 'address = "127.0.0.1:9"'))
    driver = opening.open_driver(load_site(path).robots["tello-1"], SystemClock())
    assert not driver.state().connected
    for ran in (cli("doctor", "--site", path), cli("emulate", "tello", "--demo")):
        assert ran.status != 0 and "pip install 'watchfloor[tello]'" in ran.out + ran.err


def test_an_unknown_emulator_is_refused_with_the_nearest(cli):
    ran = cli("emulate", "telo", "--demo")
    assert ran.status == 2 and "Did you mean `tello`?" in ran.err


def test_a_robot_that_hangs_delays_neither_another_nor_the_stop(emulated, start_live_shift):
    started = emulated("tello")
    shift = start_live_shift(started)
    assert shift.order("tello, take off").kind == "success"
    started.emulator.mute = True
    shift.begin("tello, go forward 1 meter")
    assert shift.order("courier 1, turn left 20 degrees").text.startswith("courier-1")
    shift.begin("courier 1, go to the bookshop")
    eventually(lambda: shift.view("courier-1").moving)
    shift.session.send(Stop())
    eventually(lambda: all(shift.view(robot).stop_confirmed for robot in ("courier-1", "tello-1")))
    assert "stop" in started.emulator.heard and not any(sent.startswith("forward") for sent in started.emulator.heard)


def test_emulate_writes_a_site_with_no_real_robot_in_it(emulated, site_file, cli, stack):
    emulated("tello")
    other = f'\n[robots.tello-2]\n{REAL}zone = "warehouse"\nstart = [1, 1]\naddress = "127.0.0.1:9"\n'
    command = [sys.executable, "-m", "console", "emulate", "drone", "--robot", "tello-1", "--json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = stack.enter_context(subprocess.Popen([*command, "--site", site_file(append=other)], **pipes))
    stack.callback(process.terminate)
    told = json.loads(process.stdout.readline())
    with Path(told["site"]).open("rb") as file:
        robots = tomllib.load(file)["robots"]
    assert {name: table.get("address") for name, table in robots.items() if table["driver"] != "sim"} == {
        "tello-1": told["address"]
    }
    print("hot", file=process.stdin, flush=True)
    assert process.stderr.readline() == "Now it overheats.\n"
    assert "calls for help: overheating" in cli("doctor", "--site", told["site"]).out
    process.terminate()
    assert process.wait() == 0
