import ctypes
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        (["serve"], signal.SIGTERM),
        pytest.param(["serve"], signal.SIGHUP, marks=pytest.mark.full),
        pytest.param(["serve"], signal.SIGINT, marks=pytest.mark.full),
        pytest.param(["emulate", "tello", "--json"], signal.SIGTERM, marks=pytest.mark.full),
    ],
)
def test_a_signal_that_the_kernel_hands_to_another_thread_ends_the_command(command, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "console", *command, "--demo"], **pipes) as process:
        try:
            assert process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            others = {int(thread.name) for thread in Path(f"/proc/{process.pid}/task").iterdir()} - {process.pid}
            assert any(ctypes.CDLL(None).tgkill(process.pid, thread, ending) == 0 for thread in sorted(others))
            assert process.wait(60) == 0
        finally:
            process.kill()
