"""The driver for the DJI Tello, through djitellopy."""

from functools import partial

from robots.core.action import Args
from robots.core.clock import Clock
from robots.core.driver import Driver
from robots.core.message import Message, msg
from robots.drivers.address import host_and_port
from robots.drivers.tello.options import (
    CONTROL_PORT,
    FASTEST_CM_S,
    FLIP_ABOVE_PERCENT,
    SHORTEST_CM,
    SLOWEST_CM_S,
    TelloOptions,
)
from robots.site.robot import DriverType, Need, Robot, Scene


def _within_its_range(scene: Scene, args: Args) -> Message | None:
    if "meters" not in args and "seconds" not in args:
        return None
    speed_m_s = args.get("speed", scene.robot.limits.speed_m_s)
    if not SLOWEST_CM_S <= round(100 * speed_m_s) <= FASTEST_CM_S:
        return msg("A Tello flies at 0.1 to 1 m/s.")
    meters = args.get("meters") or args["seconds"] * speed_m_s
    return msg("A Tello cannot move less than 0.2 m.") if round(100 * meters) < SHORTEST_CM else None


def _above_half(scene: Scene, args: Args) -> Message | None:
    battery = scene.state.battery
    enough = battery is None or not scene.robot.limits.flip_battery <= battery <= FLIP_ABOVE_PERCENT
    return None if enough else msg("A Tello flips only above 50 % battery.")


def _connect(robot: Robot, clock: Clock) -> Driver:
    from robots.drivers.tello.driver import TelloDriver

    return TelloDriver.connect(robot, clock)


DRIVER = DriverType(
    _connect,
    skills=frozenset({"takeoff", "land", "move", "turn", "flip", "set_mode", "track_person"}),
    needs={"move": Need("within its range", _within_its_range), "flip": Need("above half", _above_half)},
    options=TelloOptions,
    check_address=partial(host_and_port, usual_port=CONTROL_PORT),
    cameras=lambda options: True,
    follows_by_sight=True,
    extra="tello",
    modules=("djitellopy",),
)
