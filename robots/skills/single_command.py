"""Forecasts for skills that come down to one command, and how long a real robot says that such a command takes."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from robots.core.action import Args, Command
from robots.core.message import Message, msg
from robots.core.state import RobotState
from robots.site.robot import Forecast, Robot, Scene


def sends(name: str, duration_s: float, **after: object) -> Callable[[Scene, Args], Forecast]:
    """Make the forecast of a skill that sends its arguments as one command; `after` is the state that it changes."""

    def forecast(scene: Scene, args: Args) -> Forecast:
        takes_s = stated_s(scene.robot, name, scene.state) or duration_s
        return Forecast((Command(name, args, name.replace("_", " ")),), scene.changed(**after), takes_s)

    return forecast


def already_in(posture: str) -> Callable[[Scene, Args], Message | None]:
    def already(scene: Scene, args: Args) -> Message | None:
        if scene.state.posture != posture or scene.state.busy:
            return None
        return msg("{robot} is already {posture}.", robot=scene.robot.id, posture=Message(posture))

    return already


@runtime_checkable
class CommandDurations(Protocol):
    """A driver's options that can say how long its robot stands over a command."""

    def takes_s(self, command: str, state: RobotState) -> float | None:
        """Return the usual time of a command that leaves the robot in place, or None for any other."""


def stated_s(robot: Robot, command: str, state: RobotState) -> float | None:
    options = robot.options
    return options.takes_s(command, state) if options is not None and isinstance(options, CommandDurations) else None
