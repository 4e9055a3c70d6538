"""A four-legged robot."""

from dataclasses import replace

from robots.core.message import msg
from robots.drivers import spot
from robots.kind import Kind
from robots.sim.twins import LeggedTwin
from robots.skills import motion, navigation
from robots.skills.needs import MOTION, posture
from robots.skills.single import already_in, sends, track_person
from robots.skills.skill import Skill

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
        motion.STOP,
        STAND,
        SIT,
        motion.move(tuple(motion.BEARINGS_DEG), STANDING),
        motion.turn(STANDING),
        navigation.goto(STANDING),
        navigation.route(STANDING),
        track_person(STANDING),
        motion.SET_MODE,
    ),
    twin=LeggedTwin,
    drivers={"spot": spot.DRIVER},
    postures=("standing", "sitting"),
)
