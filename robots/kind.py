"""A robot kind, and the entry points through which kinds and their extensions arrive."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from backends.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from robots.core.action import Command, Result
    from robots.core.clock import Clock
    from robots.core.driver import Driver
    from robots.core.message import Message
    from robots.core.state import RobotState
    from robots.core.workspace import ReadLayout
    from robots.emulators.emulator import Emulator
    from robots.sim.twin import Twin, TwinCommand
    from robots.sim.world import World
    from robots.site.model import Robot
    from robots.site.table import Table
    from robots.skills.skill import Need, Skill

KINDS_GROUP = "watchfloor.kinds"
EXTENSIONS_GROUP = "watchfloor.extensions"
SIMULATED = "sim"
T = TypeVar("T")


@dataclass(frozen=True)
class DriverType:
    connect: Callable[[Robot, Clock], Driver]
    """Returns at once; the driver connects in the background, to `robot.address` and nowhere else."""
    skills: frozenset[str] | Callable[[Any], frozenset[str]] | None = None
    """The skills that it really has, if not all of the kind's. A function is given the robot's options."""
    needs: Mapping[str, Need] = field(default_factory=dict)
    """What this robot needs for a skill beyond its kind's, by the skill's name."""
    options: type[Table] | None = None
    """The shape of a robot's `options` in the site file."""
    check_address: Callable[[str], object] = str
    """Raises `ValueError` with the remedy."""
    secrets: tuple[str, ...] = ()
    """What `secret_env` must name."""
    optional_secrets: tuple[str, ...] = ()
    cameras: Callable[[Any], bool] = lambda options: False
    """Whether pictures are to be expected."""
    extra: str = ""
    modules: tuple[str, ...] = ()
    """The top-level modules that `extra` installs."""
    emulator: Callable[[], type[Emulator]] | None = None
    corner_pause_s: float | None = None
    """If the robot halts to turn at a route's corners: the time that each costs, besides the turn itself."""
    mast: bool = field(default=False, kw_only=True)
    """It takes a forklift's mast commands and gives pictures with depth, so it can handle bales by sight."""
    follows_by_sight: bool = field(default=False, kw_only=True)
    """The station follows a person from its pictures, with velocities. If not, it gets the command `track_person`."""


class Monitor(Protocol):
    """Works out, from one robot's commands and reports, whether it would be unsafe to leave the robot as it is."""

    def sent(self, command: Command, result: Future[Result], state: RobotState) -> None:
        """Take note of a command that has just gone out, and of the robot's state before it."""

    def unsafe(self, state: RobotState) -> Message | None:
        """Return what is unsafe, with the remedy. It becomes an alert once the robot is not working."""


@dataclass(frozen=True)
class Kind:
    name: str
    nouns: tuple[str, ...]
    """What people call such a robot in English; the first is the one that replies use."""
    skills: tuple[Skill, ...]
    twin: Callable[[Robot, World], Twin]
    drivers: Mapping[str, DriverType] = field(default_factory=dict)
    postures: tuple[str, ...] = ()
    """The first is the one that a twin starts in."""
    guards: tuple[Need, ...] = ()
    """Added to every skill that moves the robot."""
    twin_commands: Mapping[str, TwinCommand] = field(default_factory=dict)
    """How the twin carries out commands that its class has no `do_` method for."""
    steered: bool = False
    """It has a turning radius."""
    parts: Mapping[str, tuple[Skill, ...]] = field(default_factory=dict)
    """Steps that only a mission can use, by the skill that a robot must have to do them."""
    workspace: ReadLayout | None = None
    """If its robots do not drive, but share a workspace and work in rounds."""
    monitor: Callable[[Robot], Monitor] | None = None


@dataclass(frozen=True)
class Extension:
    """What a plugin adds to the kind that its entry point is named after. A skill replaces one of the same name."""

    skills: tuple[Skill, ...] = ()
    guards: tuple[Need, ...] = ()
    drivers: Mapping[str, DriverType] = field(default_factory=dict)
    twin_commands: Mapping[str, TwinCommand] = field(default_factory=dict)


def kind_names() -> list[str]:
    return sorted(entry_points(group=KINDS_GROUP).names)


@cache
def load_kind(name: str) -> Kind:
    """Only the kinds that a site uses are ever imported."""
    kind = _loaded(entry_points(group=KINDS_GROUP)[name], Kind)
    for point in entry_points(group=EXTENSIONS_GROUP, name=name):
        extension = _loaded(point, Extension)
        skills = {skill.name: skill for skill in (*kind.skills, *extension.skills)}
        kind = replace(
            kind,
            skills=tuple(skills.values()),
            guards=kind.guards + extension.guards,
            drivers={**kind.drivers, **extension.drivers},
            twin_commands={**kind.twin_commands, **extension.twin_commands},
        )
    return kind


def _loaded(point: EntryPoint, expected: type[T]) -> T:
    remedy = "Reinstall or remove the package that brings it."
    try:
        value = point.load()
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(point.value, point.group, f"the plugin cannot be loaded ({error})", remedy) from None
    if not isinstance(value, expected):
        raise InputError(point.value, point.group, f"the plugin is not a `{expected.__name__}`", remedy)
    return value
