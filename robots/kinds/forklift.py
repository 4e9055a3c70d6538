"""A forklift that carries bales between numbered piles and a truck."""

from functools import partial
from pathlib import Path

from robots import missions
from robots.core.action import Args
from robots.core.message import Message, msg
from robots.drivers import vda5050
from robots.kind import Kind
from robots.missions.reader import read_mission
from robots.missions.skill import as_skill
from robots.sim.mast import MastTwin
from robots.sim.twins import ForkliftTwin
from robots.sim.world import World
from robots.site.bales import sight_settings
from robots.site.model import Robot
from robots.skills import motion, navigation
from robots.skills.handling import PARTS, carry
from robots.skills.needs import MISSION
from robots.skills.raised_load import LOWER_LOAD, RaisedLoadMonitor
from robots.skills.skill import Need, Scene, Skill
from robots.skills.stacks import AISLE, PILE, pile_named


def _turns_on_the_spot(scene: Scene, args: Args) -> Message | None:
    if not scene.robot.turns_wide:
        return None
    radius_m = scene.robot.limits.turning_radius_m
    return msg(
        "With its turning radius of {radius:g} m, {robot} cannot turn on the spot.",
        radius=radius_m,
        robot=scene.robot.id,
    )


def _twin(robot: Robot, world: World) -> ForkliftTwin:
    settings = sight_settings(robot)
    return MastTwin(robot, world, settings) if settings else ForkliftTwin(robot, world)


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
    describe=lambda args: msg("load the top bale of {pile} onto the truck", pile=pile_named(args)),
    forecast=partial(carry, to_truck=True),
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
    describe=lambda args: msg("unload one bale from the truck onto {pile}", pile=pile_named(args)),
    forecast=partial(carry, to_truck=False),
    mission=True,
)

MOVE_PILE = as_skill(
    read_mission(Path(missions.__file__).with_name("shipped") / "move_pile_to_truck.yaml"),
    {part.name: part for part in PARTS},
)

KIND = Kind(
    name="forklift",
    nouns=("forklift", "lift truck", "agv"),
    skills=(
        motion.STOP,
        LOAD,
        UNLOAD,
        MOVE_PILE,
        LOWER_LOAD,
        motion.move(("forward", "backward")),
        motion.turn(Need("room to turn", _turns_on_the_spot)),
        navigation.goto(),
        navigation.route(),
        motion.SET_MODE,
    ),
    twin=_twin,
    steered=True,
    monitor=RaisedLoadMonitor,
    parts={LOAD.name: PARTS},
    drivers={"vda5050": vda5050.DRIVER},
)
