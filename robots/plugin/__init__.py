"""The public Python interface: all that a package needs to add a robot kind, or a skill to an existing one.

What works with pictures is apart, in `robots.plugin.vision` and `robots.plugin.rendering`.
"""

from backends.errors import InputError
from grids.grid import Cell
from robots.core.action import Aborted, Action, Args, Command, NeedsDetail, Result, Unfit
from robots.core.clock import Clock
from robots.core.driver import Driver, Lens, Monitor, Picture
from robots.core.message import Message, msg
from robots.core.recording import Level, LogRecord
from robots.core.state import RobotState
from robots.core.text import did_you_mean
from robots.core.workspace import (
    Figure,
    Handover,
    Layout,
    Move,
    Patch,
    Planning,
    RoundPlan,
    Setback,
    Survey,
    Thing,
    TopView,
    WorkJob,
    Workspace,
    WorkTask,
)
from robots.drivers.errand import Errand
from robots.drivers.remote import LinkDown, RemoteDriver, Velocity
from robots.emulators.built_in import built_in_driver
from robots.loader.plugins import Extension
from robots.missions.skill import mission_skill
from robots.sim.twin import Twin, Work
from robots.sim.world import World
from robots.site.robot import (
    Argument,
    DriverType,
    Forecast,
    Kind,
    ManualMode,
    Need,
    Predicate,
    Robot,
    Scene,
    SiteSection,
    Skill,
    Step,
)
from robots.site.settings import Limits
from robots.site.table import AnyCase, Name, Table
from robots.site.tomlfile import known_name, read_toml, validated
from robots.site.zone import Fixture, Stack, Stock, Zone, ZoneSection
from robots.skills.arguments import Choice, Flag, Index, MapCell, PlaceName, Quantity, Words
from robots.skills.delivering import deliver
from robots.skills.docking import dock
from robots.skills.modes import SET_MODE, Controls, ModeTree
from robots.skills.motion import BEARINGS_DEG, LOWEST_HEIGHT_M, STOP, move, turn
from robots.skills.navigation import Trip, goto, route
from robots.skills.needs import BATTERY, CHARGED, CONNECTED, CONTROL_MODE, MISSION, MOTION, posture
from robots.skills.rig import Rig
from robots.skills.single_command import already_in, sends, stated_s
from robots.skills.steering import VELOCITY_LIFE_S, Stick
from robots.skills.trees import Guard, Leaf, Send

__all__ = [
    "BATTERY",
    "BEARINGS_DEG",
    "CHARGED",
    "CONNECTED",
    "CONTROL_MODE",
    "LOWEST_HEIGHT_M",
    "MISSION",
    "MOTION",
    "SET_MODE",
    "STOP",
    "VELOCITY_LIFE_S",
    "Aborted",
    "Action",
    "AnyCase",
    "Args",
    "Argument",
    "Cell",
    "Choice",
    "Clock",
    "Command",
    "Controls",
    "Driver",
    "DriverType",
    "Errand",
    "Extension",
    "Figure",
    "Fixture",
    "Flag",
    "Forecast",
    "Guard",
    "Handover",
    "Index",
    "InputError",
    "Kind",
    "Layout",
    "Leaf",
    "Lens",
    "Level",
    "Limits",
    "LinkDown",
    "LogRecord",
    "ManualMode",
    "MapCell",
    "Message",
    "ModeTree",
    "Monitor",
    "Move",
    "Name",
    "Need",
    "NeedsDetail",
    "Patch",
    "Picture",
    "PlaceName",
    "Planning",
    "Predicate",
    "Quantity",
    "RemoteDriver",
    "Result",
    "Rig",
    "Robot",
    "RobotState",
    "RoundPlan",
    "Scene",
    "Send",
    "Setback",
    "SiteSection",
    "Skill",
    "Stack",
    "Step",
    "Stick",
    "Stock",
    "Survey",
    "Table",
    "Thing",
    "TopView",
    "Trip",
    "Twin",
    "Unfit",
    "Velocity",
    "Words",
    "Work",
    "WorkJob",
    "WorkTask",
    "Workspace",
    "World",
    "Zone",
    "ZoneSection",
    "already_in",
    "built_in_driver",
    "deliver",
    "did_you_mean",
    "dock",
    "goto",
    "known_name",
    "mission_skill",
    "move",
    "msg",
    "posture",
    "read_toml",
    "route",
    "sends",
    "stated_s",
    "turn",
    "validated",
]
