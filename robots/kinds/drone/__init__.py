"""A small indoor drone."""

from pathlib import Path

from robots.kinds.drone.twin import TAKEOFF_HEIGHT_M, DroneTwin
from robots.plugin import (
    BEARINGS_DEG,
    MISSION,
    MOTION,
    SET_MODE,
    STOP,
    Args,
    Choice,
    Kind,
    Message,
    Need,
    Scene,
    Skill,
    already_in,
    built_in_driver,
    move,
    msg,
    posture,
    sends,
    turn,
)
from robots.plugin.vision import track_person

FLYING = posture("flying", msg("is landed. Take off first."))


def _charged_for_flip(scene: Scene, args: Args) -> Message | None:
    battery, least = scene.state.battery, scene.robot.limits.flip_battery
    if battery is None or battery >= least:
        return None
    return msg("A flip needs {least:g} % battery, and it has {battery} %.", least=least, battery=int(battery))


TAKEOFF = Skill(
    name="takeoff",
    summary="Take off and hover",
    phrases=("takeoff", "take off", "go airborne", "put it in the air", "takeoff up"),
    needs=MISSION,
    describe=lambda args: msg("take off"),
    already=already_in("flying"),
    forecast=sends("takeoff", 3.0, posture="flying", height_m=TAKEOFF_HEIGHT_M),
)

LAND = Skill(
    name="land",
    summary="Land where it is",
    phrases=("land", "go and land", "take it in to land", "put it on the ground"),
    describe=lambda args: msg("land"),
    already=already_in("landed"),
    forecast=sends("land", 3.0, posture="landed", height_m=0.0),
    moves=False,
    protective=True,
)

FLIP = Skill(
    name="flip",
    summary="Flip in the air",
    phrases=("flip {direction}", "do a flip to the {direction}"),
    arguments=(Choice("direction", tuple(BEARINGS_DEG), ask=msg("Which way: forward, backward, left or right?")),),
    needs=(*MOTION, FLYING, Need("charged for a flip", _charged_for_flip)),
    describe=lambda args: msg("flip {way}", way=Message(args["direction"])),
    forecast=sends("flip", 2.0),
)

KIND = Kind(
    name="drone",
    nouns=("drone", "quadcopter", "copter", "uav", "quad", "quadrotor"),
    skills=(
        STOP,
        TAKEOFF,
        LAND,
        move((*BEARINGS_DEG, "up", "down"), FLYING),
        turn(FLYING),
        FLIP,
        track_person(FLYING),
        SET_MODE,
    ),
    twin=DroneTwin,
    drivers={"tello": built_in_driver("tello")},
    postures=("landed", "flying"),
    languages=(Path(__file__).with_name("languages"),),
)
