"""How long a real robot stands over a command, where its driver's options say so."""

from typing import Protocol, runtime_checkable

from robots.core.state import RobotState
from robots.site.model import Robot


@runtime_checkable
class StatesTimes(Protocol):
    def takes_s(self, command: str, state: RobotState) -> float | None:
        """The usual time of a command that gets the robot nowhere, begun in that state. None for any other."""


def stated_s(robot: Robot, command: str, state: RobotState) -> float | None:
    options = robot.options
    return options.takes_s(command, state) if options is not None and isinstance(options, StatesTimes) else None
