"""The skill of following a person: what its card says, and the tree that runs it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from backends.vision.detection import PERSON, VisionUnavailable
from backends.vision.models import locate
from robots.core.action import Args, Command, Unfit
from robots.core.message import Message, msg
from robots.core.text import without_accents
from robots.site.robot import Forecast, Need, Robot, Scene, Skill, Step
from robots.skills.arguments import Words
from robots.skills.needs import MISSION

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

    from robots.skills.rig import Rig


COMMAND = "track_person"
IN_VIEW_DEG = 10.0
"""How far inside the picture's edge the way ahead must lie."""


def forecast_tracking(scene: Scene, args: Args) -> Forecast:
    robot, description = scene.robot, args["holding"]
    watched = msg("while you press a key every {seconds:g} s", seconds=robot.limits.idle_s)
    if _tracks_by_itself(robot):
        return Forecast((Command(COMMAND, args, "look for the person"),), scene.state, None, notes=(watched,))
    if abs(robot.camera.yaw_deg) > robot.camera.fov_deg / 2 - IN_VIEW_DEG:
        raise Unfit(msg("The camera of {robot} does not look ahead. Name one that does.", robot=robot.id))
    try:
        thing = _thing(robot, description)
    except VisionUnavailable as unavailable:
        blind = msg("No person detector is set up, so it will find nobody and stay where it is.")
        if not robot.simulated:
            raise Unfit(msg("It cannot follow anyone. {reason}", reason=str(unavailable))) from None
        return Forecast((), scene.state, None, warnings=(blind, msg("{reason}", reason=str(unavailable))))
    keeps = msg(
        "{meters:g} m behind, at up to {speed:g} m/s", meters=robot.vision.follow_m, speed=robot.limits.speed_m_s
    )
    return Forecast(
        (),
        scene.state,
        None,
        notes=(msg("the nearest who fits"), keeps, watched),
        warnings=tuple(_doubts(scene, description, thing)),
    )


def tracking_tree(step: Step, rig: Rig) -> Behaviour:
    from robots.perception.tracking.follow import Follow
    from robots.skills.trees import Send

    if step.forecast.commands:
        return Send(step.forecast.commands[0], rig)
    description, thing = step.action.args["holding"], HeldObject(())
    with suppress(VisionUnavailable):  # the behaviour meets it again, and says so
        thing = _thing(rig.scene().robot, description)
    return Follow(step.action, thing.labels, rig)


def _tracks_by_itself(robot: Robot) -> bool:
    """Say whether the robot takes `track_person` itself, rather than be steered by the station's tracker."""
    if robot.simulated:
        return COMMAND in robot.kind.twin_commands
    return not robot.kind.drivers[robot.driver].follows_by_sight


def _thing(robot: Robot, description: str) -> HeldObject:
    labels = locate(robot.vision.detector).labels
    if PERSON not in labels:
        raise VisionUnavailable("The detector has no class “person”. Name another in `[vision] detector`.")
    return thing_named(description, labels)


def _doubts(scene: Scene, description: str, thing: HeldObject) -> list[Message]:
    doubts = []
    if not thing.labels:
        doubts.append(
            msg(
                "The detector does not know “{thing}”. If a language model is in use, it chooses among the people in "
                "view by their colours and places. If not, nobody will be found.",
                thing=description,
            )
        )
    elif thing.unchecked:
        doubts.append(
            msg("It looks for any {label}, and cannot check “{words}”.", label=thing.labels[0], words=thing.unchecked)
        )
    if scene.state.position is None:
        doubts.append(msg("Its position is unknown, so the way has not been checked for obstacles."))
    return doubts


def track_person(*needs: Need) -> Skill:
    return Skill(
        name="track_person",
        summary="Follow the person who holds an object, until stopped",
        phrases=("follow the person holding a {holding}", "follow the person", "follow holding a {holding}", "follow"),
        arguments=(Words("holding", 40, ask=msg("What is the person holding?")),),
        needs=(*MISSION, *needs),
        describe=lambda args: msg("follow the person holding: {holding}", holding=args["holding"]),
        forecast=forecast_tracking,
        tree=tracking_tree,
    )


_ARTICLES = {"a", "an", "the", "his", "her", "their", "some", "that", "um", "uma", "o", "os", "as"}
_ENDS_THE_NAME = {"in", "on", "under", "over", "at", "near", "and", "by", "of", "na", "no", "em", "e"}


@dataclass(frozen=True)
class HeldObject:
    """The thing that an order says a person holds, in the detector's terms."""

    labels: tuple[str, ...]
    """The detector's labels for the thing; empty if it knows none."""
    unchecked: str = ""
    """The words that say more than a label does, such as a colour."""


def thing_named(text: str, labels: Iterable[str]) -> HeldObject:
    """Find the labels for a thing's name.

    Only the noun counts, so "orange vest" is no orange. The noun ends an English name, and begins a Portuguese one.
    """
    known = {label for label in labels if label and label != PERSON}
    said = [word for word in re.findall(r"\w+", text) if word.lower() not in _ARTICLES]
    words = _words(" ".join(takewhile(lambda word: word.lower() not in _ENDS_THE_NAME, said)))
    names = [(_words(label), label, "en") for label in known] + [name for name in _names() if name[1] in known]
    fits = [
        (len(name), start, label)
        for name, label, language in names
        if words[(start := 0 if language == "pt" else len(words) - len(name)) :][: len(name)] == name and name
    ]
    if not fits:
        return HeldObject(())
    length, start, _ = max(fits)
    found = {label for own, _, label in fits if own == length}
    return HeldObject(tuple(sorted(found)), " ".join(said[:start] + said[start + length :]))


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+", without_accents(text.lower()))]


@cache
def _names() -> list[tuple[list[str], str, str]]:
    tables = tomllib.loads(Path(__file__).with_name("object_names.toml").read_text("utf-8"))
    return [
        (_words(name), label, language)
        for language, table in tables.items()
        for label, names in table.items()
        for name in names.split(",")
    ]
