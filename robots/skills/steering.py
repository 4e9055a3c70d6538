"""Velocities from a key, a manual mode or a tracker: clamped, and good only for a moment."""

import math
from dataclasses import dataclass, replace

from grids.frame import ahead, nearest_cell
from robots.core.action import Command
from robots.core.message import Message, msg
from robots.core.state import AUTONOMOUS
from robots.site.robot import Scene
from robots.skills.arguments import Choice
from robots.skills.check import unmet_needs
from robots.skills.motion import CLEARANCE_CELLS, LOWEST_HEIGHT_M

VELOCITY_LIFE_S = 0.4
_PROBE_CELLS = 0.1


@dataclass(frozen=True)
class Stick:
    """A wanted velocity, as from a joystick. Each axis runs from -1 to 1, as a share of the robot's own limit."""

    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    turn: float = 0.0
    age_s: float = 0.0
    console: int = 0

    @property
    def life_s(self) -> float:
        return VELOCITY_LIFE_S - max(0.0, self.age_s) if math.isfinite(self.age_s) else 0.0


def velocity(stick: Stick, scene: Scene) -> Command | Message:
    """Return the stick's command, or why the robot cannot be steered.

    It needs what a `move` needs, and goes where one can.
    """
    move, limits = scene.robot.skills.get("move"), scene.robot.limits
    if move is None:
        return msg("{robot} takes no velocities.", robot=scene.robot.id)
    if reasons := unmet_needs(move, replace(scene, state=scene.changed(mode=AUTONOMOUS)), {}):
        return reasons[0]
    directions = {option for argument in move.arguments if isinstance(argument, Choice) for option in argument.options}
    axes = {way: _clamped(getattr(stick, way)) * (way in directions) for way in ("forward", "left", "up")}
    scale_m_s = limits.speed_m_s / max(1.0, math.hypot(*axes.values()))
    args = {way: share * scale_m_s for way, share in axes.items()}
    if obstacle := obstacle_ahead(scene, args["forward"], args["left"]):
        return obstacle
    height_m = scene.state.height_m + args["up"] * VELOCITY_LIFE_S
    if (args["up"] > 0 and height_m > limits.max_height_m) or (args["up"] < 0 and height_m < LOWEST_HEIGHT_M):
        args["up"] = 0.0
    args |= {"turn_deg_s": _clamped(stick.turn) * limits.turn_deg_s, "seconds": stick.life_s}
    return Command("velocity", args, "steer")


def obstacle_ahead(scene: Scene, forward_m_s: float, left_m_s: float = 0.0) -> Message | None:
    """Name the keep-out cell or the map's obstacle that one velocity could take the robot into, if there is one."""
    state, zone = scene.state, scene.robot.zone
    if state.position is None or not (speed_m_s := math.hypot(forward_m_s, left_m_s)):
        return None
    bearing_deg = state.heading_deg + math.degrees(math.atan2(left_m_s, forward_m_s))
    reach = speed_m_s * VELOCITY_LIFE_S / zone.cell_m + CLEARANCE_CELLS
    probes, own = math.ceil(reach / _PROBE_CELLS), nearest_cell(state.position)
    swept = {nearest_cell(ahead(state.position, bearing_deg, reach * n / probes)) for n in range(1, probes + 1)} - {own}
    if not scene.keep_out.isdisjoint(swept):
        return msg("A keep-out cell is in the way.")
    # A robot that the map puts inside an obstacle is badly localised, and steering it by hand is the remedy.
    if zone.grid.is_free(own) and not all(map(zone.grid.is_free, swept)):
        return msg("The map has an obstacle in the way.")
    return None


def _clamped(share: float) -> float:
    return max(-1.0, min(1.0, share)) if math.isfinite(share) else 0.0
