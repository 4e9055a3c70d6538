"""Fixtures for every test. A `shift` is one supervisor at a simulated station, as an `InstrumentedStation`."""

import gc
import json
import os
import shutil
import socket
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from console.cli.main import run
from console.protocol.home import DEMO_SITE
from robots.loader.site import load_site

pytest_plugins = ("tests.support.sound_card", "tests.support.sshd")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
_PARSER = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also use real servers and models, and fail on any skip")


def pytest_collection_finish():
    """Freeze the imported modules: collecting their garbage again and again would take a fifth of the run."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("full") and not item.config.getoption("--full"):
        pytest.skip("needs a real server, a real model or the package index; .ci/run runs it with --full")
    if item.get_closest_marker("slow") and not item.config.getoption("--full"):
        pytest.skip("takes seconds, in real time or in processes of its own; .ci/run runs it with --full")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("full"):
            item.add_marker(pytest.mark.timeout(900))
        # Each start of the real screen takes most of a second. The quick suite keeps those of the main screen.
        if "open_console" in item.fixturenames and item.path.name != "test_main_screen.py":
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--full"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped with --full: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_time_zone():
    """Undo the time zone that a console takes from its site."""
    before = os.environ.get("TZ")
    yield
    os.environ.pop("TZ", None)
    os.environ.update({"TZ": before} if before else {})
    time.tzset()


@pytest.fixture(autouse=True)
def isolated(request, tmp_path_factory, monkeypatch):
    """Give each test its own home and no keys. Only a `full` test may leave loopback, to download a model."""
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path_factory.mktemp("home")))
    for name in ("WATCHFLOOR_SITE", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    # No test opens this computer's microphone. PortAudio aborts on a configuration that is empty.
    (no_sound := tmp_path_factory.getbasetemp() / "asound.conf").write_text("pcm.none { type hw; card 99 }\n")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(no_sound))
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    if request.node.get_closest_marker("full"):
        return
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path_factory.getbasetemp() / "no-models"))
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host in ("localhost", "::1") or str(host).startswith("127."), f"a test reached for {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture(scope="session")
def site():
    return load_site(DEMO_SITE)


@pytest.fixture(autouse=True)
def shared_parser(request, site, monkeypatch):
    """Build the demo's parser once. It keeps no state, and building it would take most of a short test's time."""
    from console.station import understanding
    from console.station.simulated import simulated_copy

    def once(given, build=understanding.Understanding):
        if simulated_copy(given) != simulated_copy(site) or request.node.get_closest_marker("full"):
            return build(given)
        if _PARSER not in request.config.stash:
            request.config.stash[_PARSER] = build(given)
        return request.config.stash[_PARSER]

    monkeypatch.setattr(understanding, "Understanding", once)


@pytest.fixture(scope="session")
def samples():
    if not (folder := os.environ.get("WATCHFLOOR_SAMPLES")):
        pytest.skip("WATCHFLOOR_SAMPLES does not name the folder of public recordings and maps")
    return Path(folder)


@pytest.fixture(scope="session")
def detr():
    if not (folder := os.environ.get("WATCHFLOOR_DETR")):
        pytest.skip("WATCHFLOOR_DETR does not name the real detector; `source .ci/install-vision` makes it")
    return Path(folder)


@pytest.fixture(scope="session")
def hands():
    if not (folder := os.environ.get("WATCHFLOOR_HANDS")):
        pytest.skip("WATCHFLOOR_HANDS does not name the hand networks; `source .ci/install-hands` makes them")
    return Path(folder)


@pytest.fixture(scope="session")
def photos():
    if not (folder := os.environ.get("WATCHFLOOR_PHOTOS")):
        pytest.skip("WATCHFLOOR_PHOTOS does not name the photographs; `source .ci/install-vision` fetches them")
    return Path(folder)


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Run `watchfloor` in this process."""

    def invoke(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return CommandResult(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def start_shift(site):
    """Start simulated stations, of the demo unless another site is given, and close them after the test."""
    from tests.support.instrumented_station import InstrumentedStation

    with ExitStack() as stack:
        yield lambda other=None, **options: stack.enter_context(InstrumentedStation(other or site, **options))


@pytest.fixture
def shift(start_shift):
    return start_shift()


@pytest.fixture
def yard(site, shared_parser, tmp_path):
    """Start simulated stations on a drawing. They borrow the demo's parser, since their own is slow to build."""
    from console.station.understanding import understanding_for
    from tests.support.floors import drawn_site
    from tests.support.yard import Yard

    def start(drawing, *, unasked=True, store=None, clock=None, **site_options):
        own, parser = drawn_site(tmp_path, drawing, **site_options), understanding_for(site)
        return stack.enter_context(Yard(own, unasked=unasked, store=store, clock=clock, understanding=parser))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def site_file(tmp_path):
    """Write the demo's site file into a folder of its own, with each `old` replaced by `new`."""

    def write(*changes, append=""):
        shutil.copytree(DEMO_SITE.parent, tmp_path / "site", dirs_exist_ok=True)
        text = DEMO_SITE.read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new, 1)
        (path := tmp_path / "site" / "site.toml").write_text(text + append)
        return path

    return write


@pytest.fixture
def crane_site_file(tmp_path, monkeypatch):
    """Install the plugin `tests.support.pegboard`, and write a site of three cranes with pegs at these places."""
    (info := tmp_path / "pegboard-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: pegboard\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[watchfloor.kinds]\ncrane = tests.support.pegboard:KIND\n")
    monkeypatch.syspath_prepend(tmp_path)

    def write(pegs=None, more=""):
        pegs = pegs or {"red 1": 9, "red 2": 0, "blue 1": -1, "blue 2": 4}
        cranes = {"crane-1": 0, "crane-2": 4, "crane-3": 8}
        tables = {"cranes": cranes, "holes": {"red": -2, "blue": 10}, "pegs": pegs}
        lines = (f"[{name}]\n" + "".join(f'"{k}" = {v}\n' for k, v in table.items()) for name, table in tables.items())
        (tmp_path / "rail.toml").write_text(f"spots = [2, 6]\n{more}\n" + "".join(lines))
        robots = "".join(f'[robots.{crane}]\nkind = "crane"\nzone = "rail"\ndriver = "sim"\n' for crane in cranes)
        (path := tmp_path / "site.toml").write_text(
            f'version = 1\nname = "Rail"\n[zones.rail]\nworkspace = "rail.toml"\n{robots}'
        )
        return path

    return write
