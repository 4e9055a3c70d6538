"""The public Python interface: all that a package needs to add a robot kind, or a skill to an existing one."""

from backends.errors import InputError
from grids.grid import Cell
from robots.core.action import Aborted, Action, Args, Command, Result
from robots.core.clock import Clock
from robots.core.driver import Driver, Lens, Picture
from robots.core.message import Message, msg
from robots.core.recording import Level, LogRecord
from robots.core.state import RobotState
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
from robots.kind import DriverType, Extension, Kind, Monitor
from robots.sim.twin import Twin, Work
from robots.site.model import Limits, Robot, Zone
from robots.site.table import Table
from robots.skills.arguments import Argument, Choice, Flag, Index, MapCell, PlaceName, Quantity, Unfit, Words
from robots.skills.motion import SET_MODE, STOP, move, turn
from robots.skills.navigation import Trip, goto, route
from robots.skills.needs import BATTERY, CHARGED, CONNECTED, CONTROL_MODE, MISSION, MOTION, posture
from robots.skills.single import sends
from robots.skills.skill import Forecast, Need, Scene, Skill, Step
from robots.trees.leaves import Leaf, Send
from robots.trees.rig import Rig

__all__ = [
    "BATTERY",
    "CHARGED",
    "CONNECTED",
    "CONTROL_MODE",
    "MISSION",
    "MOTION",
    "SET_MODE",
    "STOP",
    "Aborted",
    "Action",
    "Args",
    "Argument",
    "Cell",
    "Choice",
    "Clock",
    "Command",
    "Driver",
    "DriverType",
    "Errand",
    "Extension",
    "Figure",
    "Flag",
    "Forecast",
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
    "MapCell",
    "Message",
    "Monitor",
    "Move",
    "Need",
    "Patch",
    "Picture",
    "PlaceName",
    "Planning",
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
    "Skill",
    "Step",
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
    "Zone",
    "goto",
    "move",
    "msg",
    "posture",
    "route",
    "sends",
    "turn",
]
