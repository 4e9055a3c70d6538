"""A program on a real pseudo-terminal of 160 by 48, and what Linux says that a process costs."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE_S = 120.0
STOP_KEY = "\x18"


class Terminal:
    """A pseudo-terminal whose output is read as it comes, so that the program never waits for it."""

    def __init__(self, master: int, pid: int) -> None:
        self._master, self.pid, self.bytes_drawn = master, pid, 0
        self._chunks: list[tuple[float, bytes]] = []
        self._drawn = threading.Condition()
        threading.Thread(target=self._read, daemon=True).start()

    def press(self, keys: str) -> float:
        """Type the keys and return when, by `time.monotonic`, which all processes share."""
        with self._drawn:
            self._chunks.clear()
        at_s = time.monotonic()
        os.write(self._master, keys.encode())
        return at_s

    def drawn_s(self, text: str) -> float:
        """Wait for this text, and return when it first reached the terminal since the last key."""
        seen, read = b"", 0
        deadline_s = time.monotonic() + PATIENCE_S
        with self._drawn:
            while True:
                for at_s, chunk in self._chunks[read:]:
                    if text.encode() in (seen := seen[-200:] + chunk):
                        return at_s
                read = len(self._chunks)
                if not self._drawn.wait(deadline_s - time.monotonic()):
                    raise TimeoutError(f"{text!r} was never drawn")

    def _read(self) -> None:
        with suppress(OSError):
            while chunk := os.read(self._master, 1 << 16):
                at_s = time.monotonic()
                with self._drawn:
                    self.bytes_drawn += len(chunk)
                    self._chunks.append((at_s, chunk))
                    self._drawn.notify()


@contextmanager
def running(command: list[str], terminal: int = subprocess.DEVNULL) -> Iterator[int]:
    """Run a command, yield its process id, and end it with SIGTERM."""
    environment = os.environ | {"TERM": "xterm-256color"}
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment)
    try:
        yield process.pid
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_S)
        process.kill()


@contextmanager
def on_a_terminal(command: list[str]) -> Iterator[Terminal]:
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
    try:
        with running(command, terminal) as pid:
            yield Terminal(master, pid)
    finally:
        os.close(terminal)
        os.close(master)


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(pid: int, *, peak: bool = False) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM" if peak else "VmRSS"].split()[0]) * 1024 / 1e6
