"""A site of one imagined robot on a bare map, for planning and for trials, where nothing is to move."""

from pathlib import Path

from agents.language.meaning import DialogueContext
from grids.formats.load import DEFAULT_CELL_M, Map
from grids.grid import Cell
from robots.core.state import RobotState
from robots.loader.plugins import load_kind
from robots.site.model import Site
from robots.site.robot import Robot, Scene
from robots.site.settings import Limits, MemorySettings, ModelSettings
from robots.site.zone import Place, Zone

ROBOT = "robot-1"
KIND = "legged"
SKILLS = ("goto", "route")


def one_robot_site(path: Path, floor: Map, start: Cell) -> tuple[Site, DialogueContext]:
    """Return the site and a dialogue context in which its robot stands ready on `start`, and is selected."""
    places = {name: Place(name, cell, checkpoint=True) for name, cell in floor.checkpoints.items()}
    zone = Zone("the map", floor.grid, floor.cell_m or DEFAULT_CELL_M, places, origin=floor.origin)
    kind = load_kind(KIND)
    robot = Robot(ROBOT, kind, zone, {s.name: s for s in kind.skills if s.name in SKILLS}, Limits(), start)
    state = RobotState(at_s=0, connected=True, battery=100, posture=kind.postures[0], position=start)
    site = Site(path.stem, path, {zone.name: zone}, {ROBOT: robot}, ModelSettings(), MemorySettings())
    return site, DialogueContext({ROBOT: Scene(robot, state, now_s=0)}, selected=ROBOT)
