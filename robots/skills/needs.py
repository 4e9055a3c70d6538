"""The preconditions that skills share."""

from robots.core.action import Args
from robots.core.message import Message, msg
from robots.core.state import AUTONOMOUS
from robots.site.robot import Need, Scene


def _connected(scene: Scene, args: Args) -> Message | None:
    if scene.fresh:
        return None
    if problem := scene.state.link_problem:
        return msg("{robot} is not connected: {problem}.", robot=scene.robot.id, problem=problem.rstrip("."))
    return msg("{robot} is not connected, so its state is unknown. Check its link.", robot=scene.robot.id)


def _not_flat(scene: Scene, args: Args) -> Message | None:
    battery, least = scene.state.battery, scene.robot.limits.critical_battery
    if battery is None:
        return msg("{robot} has not reported its battery.", robot=scene.robot.id) if scene.fresh else None
    if battery >= least or _heads_for_charger(scene, args):
        return None
    return msg(
        "The battery of {robot} is at {battery} %, under the critical {least:g} %. Charge it first.",
        robot=scene.robot.id,
        battery=int(battery),
        least=least,
    )


def _charged(scene: Scene, args: Args) -> Message | None:
    battery, limits = scene.state.battery, scene.robot.limits
    if (
        battery is None
        or not limits.critical_battery <= battery < limits.low_battery
        or _heads_for_charger(scene, args)
    ):
        return None
    return msg(
        "The battery of {robot} is low at {battery} %, and this needs {least:g} %. Charge it first.",
        robot=scene.robot.id,
        battery=int(battery),
        least=limits.low_battery,
    )


def _heads_for_charger(scene: Scene, args: Args) -> bool:
    return args.get("place") in scene.robot.zone.chargers


def _autonomous(scene: Scene, args: Args) -> Message | None:
    if scene.state.mode == AUTONOMOUS:
        return None
    mode = Message(scene.state.mode)
    return msg("{robot} is in {mode} mode. Switch it to autonomous first.", robot=scene.robot.id, mode=mode)


def posture(wanted: str, reason: Message) -> Need:
    """Make the need for a posture. `reason` follows the robot's name, as in "is landed. Take off first."."""

    def lacking(scene: Scene, args: Args) -> Message | None:
        if scene.state.posture == wanted or not scene.fresh:
            return None
        return msg("{robot} {reason}", robot=scene.robot.id, reason=reason)

    return Need(wanted, lacking, guard=True)


CONNECTED = Need("connected", _connected, guard=True)
BATTERY = Need("battery", _not_flat, guard=True)
CONTROL_MODE = Need("control mode", _autonomous, guard=True)
CHARGED = Need("charged", _charged)

MOTION = (CONNECTED, BATTERY, CONTROL_MODE)
MISSION = (*MOTION, CHARGED)
