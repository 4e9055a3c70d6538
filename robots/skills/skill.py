"""A skill is declared once. Tools for a model, the parser's vocabulary, help and completion derive from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from grids.grid import Cell, Grid
from robots.core.action import Action, Args, Command
from robots.core.message import Message
from robots.core.state import RobotState
from robots.site.model import Robot, Stock, Zone
from robots.skills.arguments import Argument

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

    from robots.trees.rig import Rig

FROM_STEP = "from_step"
"""The argument with which a mission is taken up where it was left."""
ON_FOOT = ("inspect", "escalate")
"""The steps for a person that neither move the robot nor need its link."""


@dataclass(frozen=True)
class Scene:
    """Everything that a check may look at: one robot as it is now, or as the steps before will leave it."""

    robot: Robot
    state: RobotState
    now_s: float
    stock: Stock = field(default_factory=dict)
    unfinished: Action | None = None
    """The last mission that failed or was stopped."""
    keep_out: frozenset[Cell] = frozenset()
    out_of_service: Message | None = None
    """Why the robot takes no orders: who took it out, or the hazard that holds it."""
    paused: Action | None = None
    """The order that would take up its mission from a file, where that was stopped or failed."""
    hazard: str = ""
    """The report of the hazard that holds it, until a person releases it."""
    stalled_s: float = 0.0
    """For how long the station itself has stalled since its start."""

    @property
    def running_s(self) -> float:
        """A clock that leaves out the station's own stalls, for time limits on the robot."""
        return self.now_s - self.stalled_s

    @property
    def zone(self) -> Zone:
        """With its keep-out cells as obstacles, but for the one that the robot stands in and must be able to leave."""
        zone = self.robot.zone
        return replace(zone, grid=_closed(zone.grid, self.keep_out - {self.state.cell})) if self.keep_out else zone

    @property
    def fresh(self) -> bool:
        return self.state.is_fresh(self.now_s, self.robot.limits.stale_s)

    def is_in_service_for(self, skill: Skill) -> bool:
        """A robot that is out of service can still be brought to rest, and one held for a hazard looked at."""
        if self.hazard and skill.name in ON_FOOT:
            return True
        return self.out_of_service is None or skill.protective or skill.name == "stop"

    def changed(self, **state: Any) -> RobotState:
        return replace(self.state, **state)


@lru_cache(maxsize=32)
def _closed(grid: Grid, cells: frozenset[Cell]) -> Grid:
    return grid.with_obstacles(cells)


@dataclass(frozen=True)
class Need:
    """A precondition. `lacking` gives the reason, with its remedy, or None when the need is met."""

    name: str
    lacking: Callable[[Scene, Args], Message | None]
    guard: bool = False
    """A guard is ticked for as long as the skill runs; other needs are checked at its start."""


@dataclass(frozen=True)
class Forecast:
    """What a skill will send, and what it should leave behind."""

    commands: tuple[Command, ...]
    after: RobotState
    duration_s: float | None
    """None for a skill that runs until it is stopped."""
    path: tuple[Cell, ...] = ()
    notes: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()
    provisions: tuple[Message, ...] = ()
    """What else a yes covers: recoveries, and steps that depend on what cannot be foreseen."""
    reserve_s: float = 0.0
    """The time that those may add."""
    tree: Callable[[Rig], Behaviour] | None = field(default=None, compare=False)
    """Of a mission, whose steps are checked again and guarded one by one."""


@dataclass(frozen=True)
class Skill:
    name: str
    summary: str
    phrases: tuple[str, ...]
    """Ways to ask for it in English; `{name}` stands for an argument. Other languages add theirs in their own file."""
    describe: Callable[[Args], Message]
    forecast: Callable[[Scene, Args], Forecast]
    """Called with checked arguments once every need is met. Raises `Unfit`."""
    arguments: tuple[Argument, ...] = ()
    one_of: tuple[str, ...] = ()
    """Arguments of which exactly one is given; the first one's question asks for it."""
    needs: tuple[Need, ...] = ()
    already: Callable[[Scene, Args], Message | None] = lambda scene, args: None
    """Why there is nothing to do, if so."""
    tree: Callable[[Step, Rig], Behaviour] | None = None
    """The tree that runs it. Without one, the forecast's commands are sent in turn."""
    moves: bool = True
    mission: bool = False
    """Longer work on the map, which `retry_mission` can take up again."""
    resumes: bool = False
    """It takes up the unfinished mission."""
    protective: bool = False
    """It brings the robot to a safe rest, which the station does unasked on a flat battery or a lost link."""
    by_person: bool = False
    take_up: Callable[[Scene, Args], Forecast] | None = None
    """The forecast once it has been begun, if part of its work may be done by then."""
    own_arguments: tuple[Argument, ...] = ()
    """Given by the station, and offered to nobody."""
    edition: str = ""
    """Of a mission: it changes with its file."""
    offered: Callable[[Robot], bool] = lambda robot: True
    """Whether this robot of the kind has it, as the site file equips the robot."""

    def schema(self, robot: Robot) -> dict[str, Any]:
        """The JSON schema of its arguments, with this robot's limits and places."""
        return {
            "type": "object",
            "properties": {argument.name: argument.schema(robot) for argument in self.arguments},
            "required": [a.name for a in self.arguments if a.ask and a.name not in self.one_of],
            "additionalProperties": False,
        }


@dataclass(frozen=True)
class Step:
    """An action that has passed its checks, with its defaults filled in."""

    action: Action
    skill: Skill
    forecast: Forecast

    @property
    def title(self) -> Message:
        return self.skill.describe(self.action.args)

    @property
    def open_ended(self) -> bool:
        """Whether the step moves the robot until someone stops it."""
        return self.skill.moves and self.forecast.duration_s is None


Scenes = Mapping[str, Scene]
"""By robot id."""
