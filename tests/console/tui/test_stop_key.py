import os
import signal
import sys

from tests.support.polling import eventually
from tests.support.terminal import on_a_terminal

FROZEN_SCREEN = """
import sys, threading
from pathlib import Path
from console.tui.app import WatchfloorApp

class Line:
    def send(self, request):
        if type(request).__name__ == "Stop":
            Path(sys.argv[1], "stop").touch()

def connect(listener):
    app.call_later(lambda: (Path(sys.argv[1], "frozen").touch(), threading.Event().wait()))
    return Line()

app = WatchfloorApp(connect)
app.run()
"""


def test_the_stop_key_passes_a_screen_that_is_stuck(tmp_path):
    with on_a_terminal([sys.executable, "-c", FROZEN_SCREEN, str(tmp_path)]) as terminal:
        eventually((tmp_path / "frozen").exists)
        terminal.press("\x18")
        eventually((tmp_path / "stop").exists)
        os.kill(terminal.pid, signal.SIGKILL)
