"""ROS 1 and ROS 2 delivery robots, through rosbridge."""

from __future__ import annotations

from typing import TYPE_CHECKING

from robots.drivers.ros.address import bridge_address
from robots.drivers.ros.options import RosOptions
from robots.kind import DriverType

if TYPE_CHECKING:
    from robots.core.clock import Clock
    from robots.core.driver import Driver
    from robots.emulators.emulator import Emulator
    from robots.site.model import Robot


def _connect(robot: Robot, clock: Clock) -> Driver:
    from robots.drivers.ros.driver import RosDriver

    return RosDriver.connect(robot, clock)


def _emulator() -> type[Emulator]:
    from robots.emulators.ros.robot import RosEmulator

    return RosEmulator


DRIVER = DriverType(
    connect=_connect,
    skills=RosOptions.skills,
    options=RosOptions,
    check_address=bridge_address,
    cameras=lambda options: bool(options.cameras),
    extra="ros",
    modules=("websockets",),
    emulator=_emulator,
)
