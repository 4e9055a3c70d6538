"""A wheeled delivery robot with a speaker, running a ROS navigation stack."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from robots.kinds.delivery.twin import HANDLING_S, DeliveryTwin
from robots.plugin import (
    CONNECTED,
    CONTROL_MODE,
    MISSION,
    SET_MODE,
    STOP,
    Args,
    Command,
    Forecast,
    Kind,
    Message,
    Scene,
    Skill,
    Trip,
    Words,
    built_in_driver,
    deliver,
    dock,
    goto,
    move,
    msg,
    route,
    sends,
    stated_s,
    turn,
)


def _handle(name: str, label: str, load: int, trip: Trip, scene: Scene, place: str) -> None:
    trip.drive_to(scene.zone.places[place], place)
    trip.do(Command(name, label=label, load=load), stated_s(scene.robot, name, scene.state) or HANDLING_S)


def _retry(scene: Scene, args: Args) -> Forecast:
    if scene.unfinished is None:
        note = msg("no unfinished mission is on record, so it only rearms its navigation")
        return Forecast((Command("rearm", label="rearm the navigation"),), scene.state, 1.0, notes=(note,))
    skill, args = scene.robot.skills[scene.unfinished.skill], scene.unfinished.args
    forecast = (skill.take_up or skill.forecast)(scene, args)
    return replace(forecast, notes=(skill.describe(args), *forecast.notes))


def _reset(name: str, title: Message, summary: str, phrases: tuple[str, ...], *, moves: bool = False) -> Skill:
    return Skill(
        name=name,
        summary=summary,
        phrases=phrases,
        needs=(CONNECTED, CONTROL_MODE) if moves else (CONNECTED,),
        describe=lambda args: title,
        forecast=sends(name, 2.0),
        moves=moves,
    )


PLAY_AUDIO = Skill(
    name="play_audio",
    summary="Say something through its speaker",
    phrases=("announce {text}", "play {text}"),
    arguments=(Words("text", ask=msg("What should it say?")),),
    needs=(CONNECTED,),
    describe=lambda args: msg("announce “{text}”", text=args["text"]),
    forecast=sends("play_audio", 3.0),
    moves=False,
)

RETRY_MISSION = Skill(
    name="retry_mission",
    summary="Take up the mission that failed or was stopped",
    phrases=("retry the mission", "retry", "restart the mission", "try the mission again"),
    needs=MISSION,
    describe=lambda args: msg("retry the mission"),
    forecast=_retry,
    resumes=True,
)

KIND = Kind(
    name="delivery",
    nouns=("courier", "delivery robot", "delivery bot"),
    skills=(
        STOP,
        deliver(
            partial(_handle, "collect", "collect the parcel", 1),
            partial(_handle, "hand_over", "hand the parcel over", -1),
        ),
        dock(),
        move(("forward", "backward")),
        turn(),
        goto(),
        route(),
        PLAY_AUDIO,
        RETRY_MISSION,
        _reset("relocalize", msg("relocalize"), "Find itself on the map again", ("relocalize",), moves=True),
        _reset("clear_costmap", msg("clear the costmap"), "Forget the obstacles it has seen", ("clear the costmap",)),
        _reset(
            "reset_controllers",
            msg("reset the controllers"),
            "Restart the motor controllers",
            ("reset the controllers",),
        ),
        _reset("reset_sensors", msg("reset the sensors"), "Restart the sensor drivers", ("reset the sensors",)),
        SET_MODE,
    ),
    twin=DeliveryTwin,
    drivers={"ros": built_in_driver("ros")},
    languages=(Path(__file__).with_name("languages"),),
)
