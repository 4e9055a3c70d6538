"""A wheeled delivery robot with a speaker, running a ROS navigation stack."""

from dataclasses import replace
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
    PlaceName,
    Scene,
    Skill,
    Trip,
    Unfit,
    Words,
    built_in_driver,
    goto,
    move,
    msg,
    route,
    sends,
    stated_s,
    turn,
)


def _takes_s(scene: Scene, command: str) -> float:
    return stated_s(scene.robot, command, scene.state) or HANDLING_S


def _deliver(scene: Scene, args: Args, *, aboard: bool = False) -> Forecast:
    if args["pickup"] == args["dropoff"]:
        raise Unfit(msg("The pickup and the drop-off are both {place}.", place=args["pickup"]))
    trip = Trip(scene)
    if not aboard:
        trip.drive_to(scene.zone.places[args["pickup"]].cell, args["pickup"])
        trip.do(Command("collect", label="collect the parcel"), _takes_s(scene, "collect"))
    trip.drive_to(scene.zone.places[args["dropoff"]].cell, args["dropoff"])
    trip.do(Command("hand_over", label="hand the parcel over"), _takes_s(scene, "hand_over"))
    earlier = msg("It still carries an earlier parcel.")
    return trip.forecast(*[earlier] * (bool(scene.state.carrying) and not aboard), carrying=0)


def _dock(scene: Scene, args: Args) -> Forecast:
    if scene.zone.charger is None:
        raise Unfit(msg("The zone {zone} has no charger.", zone=scene.zone.name))
    trip = Trip(scene)
    trip.drive_to(scene.zone.places[scene.zone.charger].cell, scene.zone.charger)
    trip.do(Command("dock", label="dock"), _takes_s(scene, "dock"))
    return trip.forecast(charging=True)


def _already_docked(scene: Scene, args: Args) -> Message | None:
    return msg("{robot} is already charging.", robot=scene.robot.id) if scene.state.charging else None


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


DELIVER = Skill(
    name="deliver",
    summary="Collect a parcel at one place and take it to another",
    phrases=(
        "deliver from {pickup} to {dropoff}",
        "take a parcel from {pickup} to {dropoff}",
        "take it from {pickup} to {dropoff}",
        "collect from {pickup} to {dropoff}",
        "go and collect from {pickup} and put it at {dropoff}",
        "a parcel from {pickup} for {dropoff}",
        "go with it from {pickup} to {dropoff}",
        "from {pickup} to {dropoff}",
    ),
    arguments=(
        PlaceName("pickup", ask=msg("Where should it pick up?")),
        PlaceName("dropoff", ask=msg("Where should it drop off?")),
    ),
    needs=MISSION,
    describe=lambda args: msg("deliver from {pickup} to {dropoff}", **args),
    forecast=_deliver,
    take_up=lambda scene, args: _deliver(scene, args, aboard=bool(scene.state.carrying)),
    mission=True,
)

DOCK = Skill(
    name="dock",
    summary="Go to the charger and charge",
    phrases=("dock", "go and dock", "dock at the charger", "put it on the charger", "go to the charger to dock"),
    needs=(CONNECTED, CONTROL_MODE),
    describe=lambda args: msg("dock at the charger"),
    already=_already_docked,
    forecast=_dock,
    mission=True,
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
        DELIVER,
        DOCK,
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
