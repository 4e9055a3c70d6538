"""Velocities from a key, a gesture or a tracker: clamped, and good only for a moment."""

import math
from dataclasses import dataclass, replace

from robots.action import Command
from robots.message import Message, msg
from robots.skills.arguments import Choice
from robots.skills.check import unmet_needs
from robots.skills.motion import CLEARANCE_CELLS, LOWEST_HEIGHT_M, ahead
from robots.skills.skill import Scene
from robots.state import AUTONOMOUS, nearest_cell

VELOCITY_LIFE_S = 0.4


@dataclass(frozen=True)
class Stick:
    """Each axis runs from -1 to 1, as a share of the robot's own limit."""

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
    """The command, or why the robot cannot be steered. It needs what a `move` needs, and goes where one can."""
    move, limits = scene.robot.skills.get("move"), scene.robot.limits
    if move is None:
        return msg("{robot} takes no velocities.", robot=scene.robot.id)
    if reasons := unmet_needs(move, replace(scene, state=scene.changed(mode=AUTONOMOUS)), {}):
        return reasons[0]
    directions = {option for argument in move.arguments if isinstance(argument, Choice) for option in argument.options}
    axes = {way: _clamped(getattr(stick, way)) * (way in directions) for way in ("forward", "left", "up")}
    scale_m_s = limits.speed_m_s / max(1.0, math.hypot(*axes.values()))
    args = {way: share * scale_m_s for way, share in axes.items()}
    if _enters_keep_out(scene, args["forward"], args["left"]):
        return msg("A keep-out cell is in the way.")
    height_m = scene.state.height_m + args["up"] * VELOCITY_LIFE_S
    if (args["up"] > 0 and height_m > limits.max_height_m) or (args["up"] < 0 and height_m < LOWEST_HEIGHT_M):
        args["up"] = 0.0
    args |= {"turn_deg_s": _clamped(stick.turn) * limits.turn_deg_s, "seconds": stick.life_s}
    return Command("velocity", args, "steer")


def _enters_keep_out(scene: Scene, forward_m_s: float, left_m_s: float) -> bool:
    if scene.state.position is None or not (speed_m_s := math.hypot(forward_m_s, left_m_s)):
        return False
    bearing_deg = scene.state.heading_deg + math.degrees(math.atan2(left_m_s, forward_m_s))
    reach = speed_m_s * VELOCITY_LIFE_S / scene.zone.cell_m + CLEARANCE_CELLS
    swept = {nearest_cell(ahead(scene.state.position, bearing_deg, reach * part / 8)) for part in range(1, 9)}
    return not scene.keep_out.isdisjoint(swept - {scene.state.cell})


def _clamped(share: float) -> float:
    return max(-1.0, min(1.0, share)) if math.isfinite(share) else 0.0
