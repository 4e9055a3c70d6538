"""The skill of a ground robot that goes to a charger and charges."""

import math

from robots.core.action import Args, Command, Unfit
from robots.core.message import Message, msg
from robots.site.robot import Forecast, Need, Scene, Skill
from robots.skills.arguments import PlaceName
from robots.skills.navigation import Trip
from robots.skills.needs import CONNECTED, CONTROL_MODE
from robots.skills.single_command import stated_s
from robots.skills.ways import open_way

DOCKING_S = 2.0


def dock(*needs: Need) -> Skill:
    """Make the skill. It ends with the command `dock`, and needs no charge in the battery."""
    return Skill(
        name="dock",
        summary="Go to the charger and charge",
        phrases=("dock", "go and dock", "dock at the charger", "put it on the charger", "go to the charger to dock"),
        needs=(CONNECTED, CONTROL_MODE, *needs),
        own_arguments=(PlaceName("place"),),
        describe=lambda args: msg("dock at {place}", **args) if args else msg("dock at the charger"),
        already=_already_docked,
        forecast=_forecast,
        mission=True,
    )


def _already_docked(scene: Scene, args: Args) -> Message | None:
    return msg("{robot} is already charging.", robot=scene.robot.id) if scene.state.charging else None


def _forecast(scene: Scene, args: Args) -> Forecast:
    zone = scene.robot.zone
    if not zone.chargers:
        raise Unfit(msg("The zone {zone} has no charger.", zone=zone.name))
    trip = Trip(scene)

    def unsuitability(name: str) -> tuple[bool, bool, float]:
        taken = scene.chargers_in_use.get(name, scene.robot.id) != scene.robot.id
        is_cut_off = not (zone.ways.is_plain or open_way(zone, trip.position, zone.position_of(zone.places[name])))
        return is_cut_off, taken, math.dist(trip.cell, zone.places[name].cell)

    if (charger := args.get("place") or min(zone.chargers, key=unsuitability)) not in zone.chargers:
        raise Unfit(msg("{place} is not a charger.", place=charger))
    trip.drive_to(zone.places[charger], charger)
    trip.do(Command("dock", label="dock"), stated_s(scene.robot, "dock", scene.state) or DOCKING_S)
    return trip.forecast(charging=True)
