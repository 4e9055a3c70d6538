import os
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.guide_reader import INSTALL, GuideReader, exchanges
from tests.support.manual import DOCS, ROOT, blocks_of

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


def test_set_up_your_site_and_when_something_goes_wrong(reader):
    reader.follow("set-up-your-site")
    reader.follow("when-something-goes-wrong")


@pytest.mark.full
def test_connect_a_robot(reader):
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
