"""The driver for Boston Dynamics Spot, through bosdyn-client."""

import logging
import os
from functools import cache, partial
from typing import TYPE_CHECKING

from robots.core.action import Args
from robots.core.message import Message, msg
from robots.drivers.address import host_and_port
from robots.drivers.spot.options import PORT, SpotOptions
from robots.site.robot import DriverType, Need, Scene

if TYPE_CHECKING:
    from robots.core.clock import Clock
    from robots.core.driver import Driver
    from robots.site.robot import Robot


@cache
def quieten() -> None:
    """Silence gRPC and the SDK before they load. gRPC writes to stderr, and the SDK's debug lines hold the password."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    logging.getLogger("bosdyn").addHandler(logging.NullHandler())
    logging.getLogger("bosdyn").setLevel(logging.WARNING)


def _camera_is_placed(scene: Scene, args: Args) -> Message | None:
    """Require the site file to say which camera to use and where it points, since none looks straight ahead."""
    robot, camera = scene.robot, scene.robot.camera
    if robot.simulated or (camera.name in robot.options.cameras and "yaw_deg" in camera.model_fields_set):
        return None
    return msg(
        "Say in the `camera` of {robot} which of its cameras to look through, with its `yaw_deg`.", robot=robot.id
    )


def _placed_if_the_mode_looks(scene: Scene, args: Args) -> Message | None:
    """Require a placed camera of a manual mode that uses one, or it could not tell which way leads to its person."""
    mode = scene.robot.kind.mode(args.get("mode"))
    return _camera_is_placed(scene, args) if mode and mode.uses_camera and scene.robot.options.cameras else None


def _connect(robot: "Robot", clock: "Clock") -> "Driver":
    quieten()
    from robots.drivers.spot.driver import SpotDriver

    return SpotDriver.connect(robot, clock)


DRIVER = DriverType(
    connect=_connect,
    skills=SpotOptions.skills,
    needs={
        "track_person": Need("a camera", _camera_is_placed),
        "set_mode": Need("a camera", _placed_if_the_mode_looks),
    },
    options=SpotOptions,
    check_address=partial(host_and_port, usual_port=PORT),
    check_zone=SpotOptions.check_zone,
    secrets=("username", "password"),
    cameras=lambda options: bool(options.cameras),
    follows_by_sight=True,
    extra="spot",
    modules=("bosdyn", "cryptography"),
    corner_pause_s=2.0,
)
