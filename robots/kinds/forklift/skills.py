"""A forklift's skills with bales: whole trips, and the single steps that missions are made of."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from robots.kinds.forklift.settings import sight_settings
from robots.kinds.forklift.storage import AISLE, PILE, PREDICATES, stack_of, stack_title, storage_in, storage_of
from robots.kinds.forklift.twin import HANDLING_S
from robots.kinds.forklift.vision.handling import by_sight, slow_looks_s
from robots.plugin import (
    MISSION,
    MOTION,
    Args,
    Command,
    Forecast,
    Message,
    Robot,
    Scene,
    Skill,
    Stack,
    Trip,
    Unfit,
    deliver,
    mission_skill,
    msg,
)


def _carry(scene: Scene, args: Args, *, to_truck: bool) -> Forecast:
    ends = [stack_of(scene.robot, args), storage_of(scene.robot).truck]
    source, target = ends if to_truck else ends[::-1]
    aboard, trip = scene.state.carrying, Trip(scene)
    refusals = None if aboard else source.refusal(scene.stock, -1), target.refusal(scene.stock, 1)
    if any(refusals):
        raise Unfit(*filter(None, refusals))
    for name, stack in (("pick", source), ("drop", target))[bool(aboard) :]:
        _park(trip, stack)
        _handle(trip, scene.robot, name, stack)
    if not aboard:
        return _handled(trip, scene.robot)
    warning = msg("It already carries a bale: that one goes to {stack}.", stack=target.title)
    return _handled(trip, scene.robot, warning, carrying=0)


def _park(trip: Trip, stack: Stack) -> None:
    trip.drive_to(stack.approach, stack.name, stack.heading_deg)


def _handle(trip: Trip, robot: Robot, name: str, stack: Stack) -> None:
    # A job is halted once it overruns its forecast, and a real mast is far slower than the twin's.
    handling_s = getattr(robot.options, "handling_s", HANDLING_S)
    label, change = ("take the top bale", -1) if name == "pick" else ("stack the bale", 1)
    command = Command(name, {"stack": stack.name}, label, (stack.name, change))
    if settings := sight_settings(robot):
        command, handling_s = by_sight(command, robot, stack, settings)
    trip.do(command, handling_s)


def _handled(trip: Trip, robot: Robot, *warnings: Message, **state: object) -> Forecast:
    forecast = trip.forecast(*warnings, **state)
    if (settings := sight_settings(robot)) is None:
        return forecast
    reserve_s = slow_looks_s(settings) * sum(command.tree is not None for command in forecast.commands)
    return replace(forecast, notes=(*forecast.notes, msg("by sight")), reserve_s=reserve_s)


def _handle_at(name: str, trip: Trip, scene: Scene, place: str) -> None:
    """Drive to a place, and pick or drop there. Only a place that is a stack, as the truck is, keeps a count."""
    load = 1 if name == "pick" else -1
    if stack := scene.zone.stacks.get(place):
        if reason := stack.refusal(scene.stock, -load):
            raise Unfit(reason)
        _park(trip, stack)
        _handle(trip, scene.robot, name, stack)
        return
    trip.drive_to(scene.zone.places[place], place)
    label = "pick the load up" if name == "pick" else "put the load down"
    trip.do(Command(name, {"stack": place}, label, load=load), getattr(scene.robot.options, "handling_s", HANDLING_S))


def _can_deliver(robot: Robot) -> bool:
    """A delivery needs two places that are not for standing idle. By sight it finds only piles and the truck."""
    zone, storage = robot.zone, storage_in(robot.zone)
    places = zone.places.keys() - {*zone.chargers, *zone.parking, storage and storage.rest}
    return len(places) > 1 and sight_settings(robot) is None


def _forecast_park(scene: Scene, args: Args) -> Forecast:
    _park(trip := Trip(scene), stack_of(scene.robot, args))
    return trip.forecast()


def _forecast_handling(name: str, scene: Scene, args: Args) -> Forecast:
    stack, trip = stack_of(scene.robot, args), Trip(scene)
    if reason := stack.refusal(scene.stock, -1 if name == "pick" else 1):
        raise Unfit(reason)
    if scene.state.cell != stack.approach or not stack.is_faced(scene.state.heading_deg):
        _park(trip, stack)  # It was moved while its mission was paused.
    _handle(trip, scene.robot, name, stack)
    return _handled(trip, scene.robot, carrying=int(name == "pick"))


def _forecast_rest(scene: Scene, args: Args) -> Forecast:
    trip = Trip(scene)
    if rest := storage_of(scene.robot).rest:
        trip.drive_to(scene.zone.places[rest], rest)
    return trip.forecast()


def _part(name: str, describe: Callable[[Args], Message], forecast: Callable[[Scene, Args], Forecast]) -> Skill:
    return Skill(name, name, (), describe, forecast, (replace(AISLE, ask=None), replace(PILE, ask=None)), needs=MOTION)


PARTS = (
    _part("park", lambda args: msg("park at {stack}", stack=stack_title(args)), _forecast_park),
    replace(
        _part(
            "take_bale",
            lambda args: msg("take the top bale of {stack}", stack=stack_title(args)),
            partial(_forecast_handling, "pick"),
        ),
        already=lambda scene, args: msg("It has a bale on its forks.") if scene.state.carrying else None,
    ),
    replace(
        _part(
            "stack_bale",
            lambda args: msg("stack the bale on {stack}", stack=stack_title(args)),
            partial(_forecast_handling, "drop"),
        ),
        already=lambda scene, args: None if scene.state.carrying else msg("Its forks are empty."),
    ),
    replace(
        _part("return_to_rest", lambda args: msg("return to rest"), _forecast_rest),
        arguments=(),
        already=lambda scene, args: None if storage_of(scene.robot).rest else msg("Its zone has no place of rest."),
    ),
)
"""With no aisle and pile, a step means the truck."""


LOAD = Skill(
    name="load",
    summary="Take the top bale of a pile to the truck",
    phrases=(
        "load from {aisle} {pile}",
        "take it from {aisle} {pile}",
        "load from {aisle} {pile} to the truck",
        "from {aisle} {pile} to the truck",
        "take a bale from {aisle} {pile} to the truck",
        "take a bale from {aisle} {pile}",
        "go and collect a bale from {aisle} {pile}",
        "collect from {aisle} {pile} and put it on the truck",
        "a bale from {aisle} {pile} to the truck",
        "a bale from {aisle} {pile}",
        "take from {aisle} {pile} to the truck",
    ),
    arguments=(AISLE, PILE),
    needs=MISSION,
    describe=lambda args: msg("load the top bale of {pile} onto the truck", pile=stack_title(args)),
    forecast=partial(_carry, to_truck=True),
    mission=True,
)
UNLOAD = Skill(
    name="unload",
    summary="Take one bale from the truck onto a pile",
    phrases=(
        "unload to {aisle} {pile}",
        "take a bale from the truck to {aisle} {pile}",
        "take a bale to {aisle} {pile}",
        "go and collect a bale from the truck and put it on {aisle} {pile}",
        "a bale to {aisle} {pile}",
        "take from the truck to {aisle} {pile}",
        "from the truck to {aisle} {pile}",
    ),
    arguments=(AISLE, PILE),
    needs=MISSION,
    describe=lambda args: msg("unload one bale from the truck onto {pile}", pile=stack_title(args)),
    forecast=partial(_carry, to_truck=False),
    mission=True,
)
_DELIVER = deliver(partial(_handle_at, "pick"), partial(_handle_at, "drop"), holds_one=True)
DELIVER = replace(_DELIVER, phrases=(*_DELIVER.phrases, "take a bale from {pickup} to {dropoff}"), offered=_can_deliver)
MOVE_PILE = mission_skill(Path(__file__).with_name("move_pile_to_truck.yaml"), PARTS, (AISLE, PILE), PREDICATES)
