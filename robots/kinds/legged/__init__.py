"""A four-legged robot."""

from dataclasses import replace
from pathlib import Path

from robots.kinds.legged.twin import LeggedTwin
from robots.plugin import (
    BEARINGS_DEG,
    MOTION,
    SET_MODE,
    STOP,
    Kind,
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
STANDING = replace(_SITS, lacking=lambda scene, args: (_SITS if scene.state.posture else _DOWN).lacking(scene, args))

STAND = Skill(
    name="stand",
    summary="Stand up",
    phrases=("stand", "stand up", "go and stand"),
    needs=MOTION,
    describe=lambda args: msg("stand up"),
    already=already_in("standing"),
    forecast=sends("stand", 2.0, posture="standing"),
)

SIT = Skill(
    name="sit",
    summary="Sit down where it is",
    phrases=("sit", "sit down", "go and sit"),
    describe=lambda args: msg("sit down"),
    already=already_in("sitting"),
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
        goto(STANDING),
        route(STANDING),
        track_person(STANDING),
        SET_MODE,
    ),
    twin=LeggedTwin,
    drivers={"spot": built_in_driver("spot")},
    postures=("standing", "sitting"),
    languages=(Path(__file__).with_name("languages"),),
)
