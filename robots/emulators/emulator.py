"""The base class of the emulators, through which the contract suite and `watchfloor emulate` use them."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from robots.emulators.body import Body
from robots.site.robot import Robot

LOOPBACK = "127.0.0.1"
SLOW_S = 2.0
MAX_HEARD = 10_000
LAP_S = 7.3


class Emulator(ABC):
    """A robot that listens on loopback from the moment that it is made. `folder` is for files such as a certificate."""

    OPTIONS: ClassVar[Mapping[str, Any]] = {}
    """The driver's options for a robot that the site has not set up for this driver."""

    def __init__(self, robot: Robot, folder: Path) -> None:
        self.robot, self.folder = robot, folder
        self.body = Body(robot)
        self.address = ""
        self.options: dict[str, Any] = {}
        """Options that must differ for the driver to reach it; None takes one out."""
        self.secrets: dict[str, str] = {}
        self.heard: deque[Any] = deque(maxlen=MAX_HEARD)
        """The messages that the emulator has received."""
        self.delay_s = 0.0
        """How late the emulator answers. It still acts at once, and its state keeps coming."""
        self.is_cut = False

    def cut(self) -> None:
        """Let nothing pass either way, and tell no one, as when a robot drives out of range."""
        self.is_cut = True

    def restore(self) -> None:
        """Undo every mishap."""
        self.is_cut, self.delay_s, self.body.stalled = False, 0.0, False

    def delay(self) -> None:
        self.delay_s = SLOW_S

    def block(self) -> None:
        self.body.stalled = True

    @abstractmethod
    def garble(self) -> None:
        """Send a burst of what no driver expects, on every channel."""

    def mishaps(self) -> dict[str, tuple[str, Callable[[], None]]]:
        """Return the faults that a person can inject, by the word to type, each with its description and trigger."""
        return {
            "cut": ("the link goes dead", self.cut),
            "delay": (f"replies come {SLOW_S:g} s late", self.delay),
            "garble": ("it sends garbage", self.garble),
            "block": ("it cannot move", self.block),
            "restore": ("all is well again", self.restore),
        }

    def close(self) -> None:
        self.body.close()


def sweep_box(width: int, height: int) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of a bar that moves along a picture, so that it does not look frozen."""
    left = round(time.monotonic() % LAP_S / LAP_S * width * 0.8)
    return left, round(height * 0.9), left + width // 5, height
