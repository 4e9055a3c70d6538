"""Control modes: the skill that chooses who steers a robot, and what the tree of a manual mode may do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from py_trees.behaviour import Behaviour

from robots.core.action import Args, Command
from robots.core.message import Message, msg
from robots.core.state import AUTONOMOUS, KEYBOARD
from robots.site.robot import Forecast, ManualMode, Need, Scene, Skill
from robots.skills.arguments import Choice
from robots.skills.camera_feed import CameraFeed
from robots.skills.needs import BATTERY, CONNECTED
from robots.skills.steering import Stick


class Controls(Protocol):
    """What the yes to a manual mode lets its tree do."""

    @property
    def camera_feed(self) -> CameraFeed: ...

    def scene(self) -> Scene:
        """Return the robot as it is now."""

    def barred(self) -> Message | None:
        """Return why no velocity may go out, whatever the robot's state."""

    def drive(self, stick: Stick) -> Message | None:
        """Send one velocity, which is checked, clamped and soon expires. Return the reason if it was refused."""

    def halt(self) -> None: ...

    def mark_used(self) -> None:
        """Start the mode's idle time again."""

    def rest(self, skill: str, why: Message) -> bool:
        """Have a protective skill, such as a landing, checked, journalled and run. Return whether it began."""

    def note(self, line: Message) -> None:
        """Write a line to the journal."""

    def tell(self, kind: str, line: Message) -> None:
        """Show a line in every console, as a `notice` or a `failure`."""


class ModeTree(Behaviour):
    """The root of a manual mode's tree. It is ticked for as long as the mode lasts and the robot has no other work."""

    @property
    def doing(self) -> Message | None:
        """What the fleet pane shows as the robot's task."""
        return None

    @property
    def over(self) -> Message | None:
        """Why the mode must end, if it must."""
        return None


def offering(skill: Skill, modes: Sequence[ManualMode]) -> Skill:
    """Return `SET_MODE` with these modes among its choices, and any other skill as it is."""
    if skill.arguments != SET_MODE.arguments:
        return skill
    return replace(skill, arguments=(_choice(*(mode.name for mode in modes)),))


def _choice(*own: str) -> Choice:
    manual = (KEYBOARD, *own)
    ask = msg("Which mode: {manual} or autonomous?", manual=[Message(name) for name in manual])
    return Choice("mode", (*manual, AUTONOMOUS), ask=ask)


def _forecast_mode(scene: Scene, args: Args) -> Forecast:
    name, limits = args["mode"], scene.robot.limits
    command = Command("set_mode", {"mode": name}, f"switch to {name} mode")
    forecast = Forecast((command,), scene.changed(mode=name), 0.0)
    if name == AUTONOMOUS:
        return forecast
    if mode := scene.robot.kind.mode(name):
        forecast = mode.explain(forecast, scene)
    else:
        pace = msg("up to {speed:g} m/s, and only while you steer", speed=limits.speed_m_s)
        forecast = replace(forecast, notes=(pace,))
    ends = msg("until you leave, or it is idle for {seconds:g} s", seconds=limits.idle_s)
    return replace(forecast, notes=(*forecast.notes, ends))


def _already_in_mode(scene: Scene, args: Args) -> Message | None:
    if scene.state.mode != args["mode"]:
        return None
    return msg("{robot} is already in {mode} mode.", robot=scene.robot.id, mode=Message(args["mode"]))


def _when_manual(need: Need, scene: Scene, args: Args) -> Message | None:
    return None if args.get("mode") == AUTONOMOUS else need.lacking(scene, args)


SET_MODE = Skill(
    name="set_mode",
    summary="Choose who steers: a person or the robot itself",
    phrases=("switch to {mode} mode", "switch to {mode}", "steer it by {mode}", "{mode} mode", "{mode}"),
    arguments=(_choice(),),
    needs=tuple(Need(need.name, partial(_when_manual, need), guard=True) for need in (CONNECTED, BATTERY)),
    describe=lambda args: msg("switch to {mode} mode", mode=Message(args["mode"])),
    already=_already_in_mode,
    forecast=_forecast_mode,
    moves=False,
)
