"""Makes up the robot that a recording from disk is taken to be from. Nothing is ever sent to it."""

from dataclasses import replace

from backends.errors import InputError
from grids.grid import Grid
from robots.core.state import RobotState
from robots.core.text import did_you_mean
from robots.loader.plugins import load_kind
from robots.site.model import Site
from robots.site.robot import Robot, Scene
from robots.site.settings import Limits
from robots.site.zone import Place, Zone
from robots.skills.person_steps import PERSON_STEPS

PLACEHOLDER_NAME = "the robot"
_KIND = "delivery"


def placeholder_scene(site: Site, robot: str | None = None) -> Scene:
    """Return the named robot, or else a delivery robot: connected, charged and at its start."""
    chosen = _named(site, robot) if robot else _delivery_robot(site)
    posture = next(iter(chosen.kind.postures), None)
    state = RobotState(0.0, True, 100.0, posture, chosen.start, chosen.heading_deg)
    return Scene(chosen, state, 0.0, chosen.zone.initial_stock())


def _named(site: Site, name: str) -> Robot:
    for robot in site.robots.values():
        if name.casefold() in map(str.casefold, (robot.id, *robot.aliases)):
            return robot
    raise InputError(site.path, "--robot", f"there is no robot `{name}`", did_you_mean(name, site.robots))


def _delivery_robot(site: Site) -> Robot:
    if own := next((robot for robot in site.robots.values() if robot.kind.name == _KIND), None):
        return replace(own, id=PLACEHOLDER_NAME, aliases=(), address=None)
    kind = load_kind(_KIND)
    zone = Zone(PLACEHOLDER_NAME, Grid.empty(1, 2), 1.0, {"charger": Place("charger", (0, 1))}, chargers=("charger",))
    return Robot(
        PLACEHOLDER_NAME, kind, zone, {skill.name: skill for skill in (*kind.skills, *PERSON_STEPS)}, Limits(), (0, 0)
    )
