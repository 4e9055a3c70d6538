import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from tests.support.guide_reader import INSTALL, GuideReader, exchanges
from tests.support.layouts import write_ros_map
from tests.support.manual import DOCS, ROOT, blocks_of

pytestmark = pytest.mark.slow
GUIDES = sorted((DOCS / "guides").glob("*.md"))
INSTALLS = [
    command
    for guide in GUIDES
    for block in blocks_of(guide)
    for command, _ in exchanges(block.text, "$")
    if command.startswith(INSTALL)
]


@pytest.fixture
def reader(cli, monkeypatch):
    """A new user in an empty folder, with no WATCHFLOOR_HOME. The path is short, since a socket lies under it."""
    with TemporaryDirectory() as folder, monkeypatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("WATCHFLOOR_HOME")
        patch.setenv("HF_HUB_OFFLINE", "1")
        for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            patch.setenv(variable, folder)
        with closing(GuideReader(cli)) as reader:
            yield reader


def test_your_first_shift(reader):
    reader.follow("first-shift")


@pytest.fixture
def own_map(reader):
    """The reader's ROS map: a hall of 24 by 10 m with two rows of racks."""
    shades = np.pad(np.full((96, 236), 254), 2)
    for top, left in product((15, 70), range(30, 200, 50)):
        shades[top : top + 12, left : left + 30] = 0
    Path("maps").mkdir()
    write_ros_map(Path("maps/depot.yaml"), shades, 0.1)


def set_up_a_site(reader):
    """Follow the guide, and see that the places that were pointed at are in the file, with its comments."""
    reader.follow("set-up-your-site")
    text = Path("depot/site.toml").read_text()
    places = tomllib.loads(text)["zones"]["depot"]["places"]
    assert places["workshop"]["x_m"] - places["receiving"]["x_m"] > 5 and "# Limits for every robot" in text


@pytest.mark.full
def test_from_the_depot_sample_to_a_first_delivery_with_no_cell_typed(reader, samples):
    shutil.copytree(samples / "grids/ros/nav2_depot", "maps", copy_function=shutil.copyfile)
    Path("maps").chmod(0o700)
    set_up_a_site(reader)


def test_set_up_your_site_and_when_something_goes_wrong(reader, own_map):
    set_up_a_site(reader)
    reader.follow("when-something-goes-wrong")


@pytest.mark.full
def test_connect_a_robot(reader, own_map):
    reader.follow("set-up-your-site")
    reader.follow("connect-a-robot")


def test_every_guide_is_followed_here():
    tests = Path(__file__).read_text("utf-8")
    assert [guide.name for guide in GUIDES if f'follow("{guide.stem}")' not in tests] == []


@pytest.mark.full
def test_the_install_commands_work_one_after_another(tmp_path):
    uv = shutil.which("uv") or ROOT / ".tools" / "bin" / "uv"
    settings = {"UV_TOOL_DIR": tmp_path, "UV_TOOL_BIN_DIR": tmp_path / "bin", "UV_PYTHON": sys.executable}
    for command in sorted(INSTALLS, key=len):
        environment = os.environ | settings | {"UV_COMPILE_BYTECODE": "0"}
        subprocess.run([uv, *shlex.split(command)[1:]], cwd=ROOT, env=environment, check=True)
        subprocess.run([tmp_path / "bin" / "watchfloor", "--version"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "watchfloor" / "bin" / "python", "-c", "import websockets"], check=True)
