"""Boston Dynamics Spot, through bosdyn-client."""

import logging
import os
from functools import cache, partial
from typing import TYPE_CHECKING

from robots.core.action import Args
from robots.core.message import Message, msg
from robots.core.state import GESTURE
from robots.drivers.address import host_and_port
from robots.drivers.spot.options import PORT, SpotOptions
from robots.kind import DriverType
from robots.skills.skill import Need, Scene

if TYPE_CHECKING:
    from robots.core.clock import Clock
    from robots.core.driver import Driver
    from robots.emulators.emulator import Emulator
    from robots.site.model import Robot


@cache
def _quieten() -> None:
    """Before gRPC is loaded: it writes straight to stderr, and the SDK's debug lines hold the password."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    logging.getLogger("bosdyn").addHandler(logging.NullHandler())
    logging.getLogger("bosdyn").setLevel(logging.WARNING)


def _camera_is_placed(scene: Scene, args: Args) -> Message | None:
    """None of its cameras looks straight ahead."""
    robot, camera = scene.robot, scene.robot.camera
    if robot.simulated or (camera.name in robot.options.cameras and "yaw_deg" in camera.model_fields_set):
        return None
    return msg(
        "Say in the `camera` of {robot} which of its cameras to look through, with its `yaw_deg`.", robot=robot.id
    )


def _hands_are_placed(scene: Scene, args: Args) -> Message | None:
    """Or it could not tell which way leads towards a hand."""
    return _camera_is_placed(scene, args) if args.get("mode") == GESTURE and scene.robot.options.cameras else None


def _connect(robot: "Robot", clock: "Clock") -> "Driver":
    _quieten()
    from robots.drivers.spot.driver import SpotDriver

    return SpotDriver.connect(robot, clock)


def _emulator() -> "type[Emulator]":
    _quieten()
    from robots.emulators.spot.emulator import SpotEmulator

    return SpotEmulator


DRIVER = DriverType(
    connect=_connect,
    skills=frozenset({"stop", "stand", "sit", "move", "turn", "goto", "route", "set_mode", "track_person"}),
    needs={"track_person": Need("a camera", _camera_is_placed), "set_mode": Need("a camera", _hands_are_placed)},
    options=SpotOptions,
    check_address=partial(host_and_port, usual_port=PORT),
    secrets=("username", "password"),
    cameras=lambda options: bool(options.cameras),
    follows_by_sight=True,
    extra="spot",
    modules=("bosdyn", "cryptography"),
    emulator=_emulator,
    corner_pause_s=2.0,
)
