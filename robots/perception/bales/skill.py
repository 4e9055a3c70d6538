"""What taking or stacking a bale by sight needs, and how long it takes."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from backends.vision.detection import VisionUnavailable
from backends.vision.markers import require_opencv
from backends.vision.models import locate
from robots.core.message import msg
from robots.skills.arguments import Unfit

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

    from robots.core.action import Command
    from robots.site.bales import BaleSettings
    from robots.site.model import Robot, Stack
    from robots.trees.rig import Rig

LOOKING_S = 3.0
FRESH_S = 5.0
"""It does not move on a picture older than this."""


def by_sight(order: Command, robot: Robot, stack: Stack, settings: BaleSettings) -> tuple[Command, float]:
    """The order with its tree, and its usual time. Raises `Unfit`."""
    try:
        check_vision(settings)
    except VisionUnavailable as unavailable:
        raise Unfit(msg("It cannot handle bales by sight. {reason}", reason=str(unavailable))) from None

    def tree(rig: Rig) -> Behaviour:
        from robots.perception.bales.tree import handle

        return handle(order, stack, settings, rig)

    mast = settings.mast
    travel_m = mast.side_m + mast.reach_m + mast.lift_m * (1 if order.name == "pick" else 2)
    return replace(order, tree=tree), LOOKING_S + travel_m / mast_speed_m_s(robot, settings)


def slow_looks_s(settings: BaleSettings) -> float:
    """Return the time that one bale's looks may take with the slowest detector that is accepted. Each reads twice."""
    return settings.looks * 2 * FRESH_S


def check_vision(settings: BaleSettings) -> None:
    """It is quick, and loads no model. Raises `VisionUnavailable`."""
    require_opencv()
    if settings.detector and settings.label not in locate(settings.detector).labels:
        raise VisionUnavailable(f"The bale detector has no class “{settings.label}”. Set `[vision.bales] label`.")


def mast_speed_m_s(robot: Robot, settings: BaleSettings) -> float:
    return min(settings.mast.speed_m_s, robot.limits.speed_m_s)
