"""A fixed arm with a gripper, which shares a bench with others."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from robots.kinds.arm.forecast import forecast
from robots.kinds.arm.layout import read_layout
from robots.kinds.arm.names import AreaName, ThingName
from robots.kinds.arm.survey import BenchSurvey
from robots.kinds.arm.twin import ArmTwin
from robots.plugin import (
    CONNECTED,
    STOP,
    Args,
    Argument,
    Kind,
    Message,
    Quantity,
    Scene,
    Skill,
    msg,
)

THING = ThingName("thing", ask=msg("Which thing?"))
IN_HAND = ThingName("thing")
"""Left out, it is what the arm holds."""


def _named(args: Args) -> object:
    return args.get("thing") or msg("what it holds")


def _placing(args: Args) -> Message:
    if "onto" in args:
        return msg("put {name} on {where}", name=_named(args), where=args["onto"])
    return msg("put down {name}", name=_named(args))


def _holding(args: Args) -> Message:
    if "over" in args:
        return msg("hold {name} over {over}", name=args["thing"], over=args["over"])
    return msg("hold {name} steady", name=args["thing"])


def _wiping(args: Args) -> Message:
    name = args.get("thing") or msg("the crumbs")
    return (
        msg("wipe {name} into {into}", name=name, into=args["into"])
        if "into" in args
        else msg("wipe up {name}", name=name)
    )


def _waiting(args: Args) -> Message:
    return msg("wait {seconds:g} s", seconds=args["seconds"]) if "seconds" in args else msg("draw back and wait")


def _already(name: str, scene: Scene, args: Args) -> Message | None:
    sight = cast(BenchSurvey, scene.state.survey).sight
    things = [item.name for item in sight.bench.of_sort(args.get("thing", ""))]
    if name == "pick" and (held := sight.held.get(scene.robot.id)) in things and not sight.stands(held):
        return msg("{robot} is already holding {name}.", robot=scene.robot.id, name=held)
    if name == "open" and all(thing in sight.slid_m and sight.is_open(thing) for thing in things):
        return msg("{name} is already open.", name=args["thing"])
    return None


def _skill(
    name: str, summary: str, describe: Callable[[Args], Message], arguments: tuple[Argument, ...], *phrases: str
) -> Skill:
    return Skill(
        name=name,
        summary=summary,
        phrases=phrases,
        arguments=arguments,
        needs=(CONNECTED,),
        describe=describe,
        forecast=partial(forecast, name),
        already=partial(_already, name),
    )


SKILLS = (
    _skill(
        "pick",
        "Pick up a thing from the bench",
        lambda args: msg("pick up {name}", name=args["thing"]),
        (THING,),
        "pick up the {thing}",
        "collect the {thing}",
        "take the {thing}",
    ),
    _skill(
        "place",
        "Put a thing on an area, or down on the bench",
        _placing,
        (IN_HAND, AreaName("onto")),
        "put the {thing} onto the {onto}",
        "take the {thing} to the {onto}",
        "put the {thing} down",
        "drop the {thing}",
        "let go of the {thing}",
        "release the {thing}",
    ),
    _skill(
        "hold",
        "Keep a thing steady, where it is or over an area",
        _holding,
        (THING, AreaName("over")),
        "hold the {thing}",
        "hold the {thing} steady",
        "steady the {thing}",
        "hold the {thing} over the {over}",
    ),
    _skill(
        "open",
        "Slide a box's lid open",
        lambda args: msg("open {name}", name=args["thing"]),
        (THING,),
        "open the {thing}",
        "open the lid of the {thing}",
    ),
    _skill(
        "pour",
        "Empty one vessel into another",
        lambda args: msg("pour {name} into {into}", name=_named(args), into=args["into"]),
        (IN_HAND, ThingName("into", ask=msg("Into what?"))),
        "pour the {thing} into the {into}",
    ),
    _skill(
        "wipe",
        "Wipe crumbs into an area, with a sponge",
        _wiping,
        (ThingName("thing"), AreaName("into")),
        "wipe the {thing} into the {into}",
        "wipe up the {thing}",
        "sweep the {thing} into the {into}",
        "sweep up the {thing}",
    ),
    _skill(
        "wait",
        "Draw back out of the other arms' way, or keep still for a time",
        _waiting,
        (Quantity("seconds", "s", lambda robot: 3600.0),),
        "draw back",
        "stand clear",
        "move aside",
        "fold up",
        "get out of the way",
    ),
)

KIND = Kind(
    name="arm",
    nouns=("arm", "robot arm", "manipulator"),
    skills=(STOP, *SKILLS),
    twin=ArmTwin,
    workspace=read_layout,
    languages=(Path(__file__).with_name("languages"),),
)
