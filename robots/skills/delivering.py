"""The skill of a ground robot that takes a load from one named place to another."""

from collections.abc import Callable

from robots.core.action import Args, Unfit
from robots.core.message import msg
from robots.site.robot import Forecast, Need, Robot, Scene, Skill
from robots.skills.arguments import PlaceName
from robots.skills.navigation import Trip
from robots.skills.needs import MISSION

Handling = Callable[[Trip, Scene, str], None]
"""Adds to a trip the drive to a place, and the command that takes or leaves the load there. Raises `Unfit`."""


def deliver(take: Handling, leave: Handling, *needs: Need, holds_one: bool = False) -> Skill:
    """Make the skill from a kind's own ways to take a load and to leave it.

    A robot that `holds_one` load at most takes no second: the one that it has goes to the drop-off.
    """

    def forecast(scene: Scene, args: Args, *, aboard: bool = False) -> Forecast:
        _check_places(scene.robot, args)
        trip, has_another = Trip(scene), bool(scene.state.carrying) and not aboard
        if not (aboard or (has_another and holds_one)):
            take(trip, scene, args["pickup"])
        leave(trip, scene, args["dropoff"])
        if has_another and holds_one:
            warning = msg("It already carries a load: that one goes to {place}.", place=args["dropoff"])
        else:
            warning = msg("It still carries an earlier parcel.")
        return trip.forecast(*[warning] * has_another, carrying=0)

    return Skill(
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
        needs=(*MISSION, *needs),
        describe=lambda args: msg("deliver from {pickup} to {dropoff}", **args),
        forecast=forecast,
        take_up=lambda scene, args: forecast(scene, args, aboard=bool(scene.state.carrying)),
        mission=True,
        check_possible=_check_places,
    )


def _check_places(robot: Robot, args: Args) -> None:
    if args["pickup"] == args["dropoff"]:
        raise Unfit(msg("The pickup and the drop-off are both {place}.", place=args["pickup"]))
