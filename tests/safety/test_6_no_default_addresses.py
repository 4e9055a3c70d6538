import socket
from dataclasses import replace

import pytest

from backends.errors import InputError
from console.protocol.requests import InjectFault
from robots.loader import site as load
from robots.loader.plugins import load_kind
from robots.site.robot import DriverType


@pytest.fixture
def messages(monkeypatch):
    """Gives the drone kind a driver that only notes where it was asked to connect."""
    asked = []
    drone = replace(load_kind("drone"), drivers={"radio": DriverType(lambda robot, clock: asked.append(robot.address))})
    monkeypatch.setattr("robots.loader.zones.load_kind", lambda name: drone if name == "drone" else load_kind(name))
    return asked


def test_a_real_driver_has_no_default_address(site_file, messages):
    with pytest.raises(InputError, match=r"robots\.tello-1\.address: it is missing"):
        load.load_site(site_file(('kind = "drone"\ndriver = "sim"', 'kind = "drone"\ndriver = "radio"')))


def test_a_drill_never_connects_to_a_real_robot(site_file, messages, cli, tmp_path):
    site = site_file(('kind = "drone"\ndriver = "sim"', 'kind = "drone"\ndriver = "radio"\naddress = "127.0.0.1:9"'))
    (drills := tmp_path / "drills.jsonl").write_text('{"say": ["tello-1 take off", "yes"]}')
    (played,) = cli("drill", drills, "--site", site, "--json").lines
    assert played["turns"][1]["outcome"] == "succeeded"
    assert messages == []


def test_a_demo_shift_opens_no_socket_even_where_downloads_are_allowed(start_shift, monkeypatch):
    reached = []
    monkeypatch.delenv("HF_HUB_OFFLINE")
    for name in ("connect", "connect_ex", "sendto", "bind"):
        monkeypatch.setattr(socket.socket, name, lambda self, *address: reached.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **options: reached.append(address) or [])
    shift = start_shift(unasked=True)
    shift.station.warm()
    shift.send(InjectFault("courier-1", "controller"))
    shift.run(10)
    shift.say("yes")
    shift.say("what can you do?")
    shift.run(20)
    assert "Recovered" in shift.said("success")[-1]
    assert reached == []
