"""A forklift's work with bales: whole errands, and the single steps that missions are made of."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from robots.core.action import Args, Command
from robots.core.message import Message, msg
from robots.perception.bales.skill import by_sight, slow_looks_s
from robots.sim.twins import HANDLING_S
from robots.site.bales import sight_settings
from robots.site.model import Robot, Stack
from robots.skills.arguments import Unfit
from robots.skills.navigation import Trip
from robots.skills.needs import MOTION
from robots.skills.skill import Forecast, Scene, Skill
from robots.skills.stacks import AISLE, PILE, no_bale, no_room, pile_named, pile_of, storage_of, truck_of


def carry(scene: Scene, args: Args, *, to_truck: bool) -> Forecast:
    ends = [pile_of(scene.robot, args), truck_of(scene.robot)]
    source, target = ends if to_truck else ends[::-1]
    aboard, trip = scene.state.carrying, Trip(scene)
    if reasons := list(filter(None, (None if aboard else no_bale(scene, *source), no_room(scene, *target, 1)))):
        raise Unfit(*reasons)
    for name, (stack, _) in (("pick", source), ("drop", target))[bool(aboard) :]:
        _park(trip, stack)
        _handle(trip, scene.robot, name, stack)
    if not aboard:
        return _handled(trip, scene.robot)
    warning = msg("It already carries a bale: that one goes to {stack}.", stack=target[1])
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


def _meant(scene: Scene, args: Args) -> tuple[Stack, Message]:
    if len(args) == 1:
        raise Unfit(msg("Give both `aisle` and `pile`, or neither for the truck."))
    return pile_of(scene.robot, args) if args else truck_of(scene.robot)


def _named(args: Args) -> Message:
    return pile_named(args) if args else msg("the truck")


def _forecast_park(scene: Scene, args: Args) -> Forecast:
    _park(trip := Trip(scene), _meant(scene, args)[0])
    return trip.forecast()


def _forecast_handling(name: str, scene: Scene, args: Args) -> Forecast:
    (stack, stack_name), trip = _meant(scene, args), Trip(scene)
    if reason := no_bale(scene, stack, stack_name) if name == "pick" else no_room(scene, stack, stack_name, 1):
        raise Unfit(reason)
    if scene.state.cell != stack.approach or not stack.is_faced(scene.state.heading_deg):
        _park(trip, stack)  # It was moved while its mission was paused.
    _handle(trip, scene.robot, name, stack)
    return _handled(trip, scene.robot, carrying=int(name == "pick"))


def _forecast_rest(scene: Scene, args: Args) -> Forecast:
    trip = Trip(scene)
    if rest := storage_of(scene.robot).rest:
        trip.drive_to(scene.zone.places[rest].cell, rest)
    return trip.forecast()


def _part(name: str, describe: Callable[[Args], Message], forecast: Callable[[Scene, Args], Forecast]) -> Skill:
    return Skill(name, name, (), describe, forecast, (replace(AISLE, ask=None), replace(PILE, ask=None)), needs=MOTION)


PARTS = (
    _part("park", lambda args: msg("park at {stack}", stack=_named(args)), _forecast_park),
    replace(
        _part(
            "take_bale",
            lambda args: msg("take the top bale of {stack}", stack=_named(args)),
            partial(_forecast_handling, "pick"),
        ),
        already=lambda scene, args: msg("It has a bale on its forks.") if scene.state.carrying else None,
    ),
    replace(
        _part(
            "stack_bale",
            lambda args: msg("stack the bale on {stack}", stack=_named(args)),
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
