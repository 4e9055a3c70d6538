"""What can go wrong aboard the emulated robot. Each stops it from moving until its remedy is called."""

from dataclasses import dataclass

from robots.core.recording import Level


@dataclass(frozen=True)
class Fault:
    meaning: str
    remedy: str
    node: str
    lines: tuple[tuple[Level, str], ...]
    mended: str
    part: str = ""
    """The diagnostic status that turns to an error. Without one, only a goal shows the fault."""


FAULTS = {
    "motor": Fault(
        "a motor controller drops out",
        "reset_controllers",
        "base_driver",
        (
            (Level.WARN, "No reply from the left motor controller, retrying"),
            (Level.WARN, "No reply from the left motor controller, retrying"),
            (Level.ERROR, "Left motor controller timed out, wheels disabled"),
        ),
        "Left motor controller connected, wheels enabled",
        "base_driver: Status",
    ),
    "lidar": Fault(
        "the lidar falls silent",
        "reset_sensors",
        "lidar_driver",
        (
            (Level.WARN, "No laser scan received for 1.0 seconds"),
            (Level.ERROR, "Lidar read timed out, no scan data from the device"),
        ),
        "Lidar connected, scanning",
        "lidar_driver: Status",
    ),
    "crowd": Fault(
        "people stand in its way",
        "play_audio",
        "collision_monitor",
        (
            (Level.INFO, "Robot to stop due to StopZone polygon"),
            (Level.WARN, "Obstacle detected 0.4 m ahead, the path is blocked"),
        ),
        "Robot to continue normal operation",
    ),
}
