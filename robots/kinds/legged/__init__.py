"""A four-legged robot."""

from dataclasses import replace
from pathlib import Path

from robots.kinds.legged.docking import DOCKED, dock_skill, from_the_dock, is_docked, or_docked
from robots.kinds.legged.twin import LeggedTwin
from robots.plugin import (
    BEARINGS_DEG,
    MOTION,
    SET_MODE,
    STOP,
    Args,
    Forecast,
    Kind,
    Scene,
    Skill,
    already_in,
    built_in_driver,
    goto,
    move,
    msg,
    posture,
    route,
    sends,
    turn,
)
from robots.plugin.vision import track_person

_SITS = posture("standing", msg("is sitting. Stand it up first."))
_DOWN = posture("standing", msg("is not on its feet. Stand it up first."))
_ON_DOCK = posture("standing", msg("is on its dock. Stand it up first, which takes it off."))
_NEEDS = {"sitting": _SITS, DOCKED: _ON_DOCK}
STANDING = replace(_SITS, lacking=lambda scene, args: _NEEDS.get(scene.state.posture or "", _DOWN).lacking(scene, args))
ABLE_TO_WALK = or_docked(STANDING)


def _forecast_stand(scene: Scene, args: Args) -> Forecast:
    forecast = sends("stand", 2.0, posture="standing", charging=False)(scene, args)
    return replace(forecast, notes=(msg("it leaves its dock first"),)) if is_docked(scene) else forecast


STAND = Skill(
    name="stand",
    summary="Stand up",
    phrases=("stand", "stand up", "go and stand"),
    needs=MOTION,
    describe=lambda args: msg("stand up"),
    already=already_in("standing"),
    forecast=_forecast_stand,
)

SIT = Skill(
    name="sit",
    summary="Sit down where it is",
    phrases=("sit", "sit down", "go and sit"),
    describe=lambda args: msg("sit down"),
    already=lambda scene, args: already_in(DOCKED if is_docked(scene) else "sitting")(scene, args),
    forecast=sends("sit", 2.0, posture="sitting"),
    moves=False,
    protective=True,
)

KIND = Kind(
    name="legged",
    nouns=("legged robot", "robot dog", "dog", "quadruped"),
    skills=(
        STOP,
        STAND,
        SIT,
        move(tuple(BEARINGS_DEG), STANDING),
        turn(STANDING),
        from_the_dock(goto(ABLE_TO_WALK)),
        from_the_dock(route(ABLE_TO_WALK)),
        dock_skill(ABLE_TO_WALK),
        track_person(STANDING),
        SET_MODE,
    ),
    twin=LeggedTwin,
    drivers={"spot": built_in_driver("spot")},
    postures=("standing", "sitting", DOCKED),
    languages=(Path(__file__).with_name("languages"),),
)
