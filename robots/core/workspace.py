"""What a kind offers if its robots share a workspace, such as a bench, and work in rounds.

The kind knows the geometry: what is left to do, who reaches what, and how several robots move at once. Who does what,
and when, is left to the fleet's agents. Lengths are in metres, with x to the right of the view and y to its top.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from robots.core.action import Action, Args, Command
from robots.core.message import Message

Point = tuple[float, float]
Bounds = tuple[float, float, float, float]
"""A rectangle as left, bottom, right and top."""


@dataclass(frozen=True)
class Move:
    """One skill, which takes one robot one round."""

    skill: str
    args: Args = field(default_factory=dict)
    uses: frozenset[str] = frozenset()
    """What no other task may use in the same round: an object, a stack, a spot."""
    helper: Move | None = None
    """What another robot, with nothing in hand, must do in the same round."""

    def by(self, robot: str) -> Action:
        return Action(robot, self.skill, self.args)


@dataclass(frozen=True)
class WorkTask:
    """A part of a job, with only the moves that are left of it."""

    key: str
    """A name that stays the same for as long as the task is not done, and comes back if it is undone."""
    title: Message
    moves: tuple[Move, ...]
    """The moves, which one robot does in turn with the item in hand. There is at least one."""
    take: Move | None = None
    """How the item is taken from where it lies now. None if there is no item, or it is in hand."""
    holder: str | None = None
    """The robot that has the item in hand. It does nothing else until it has put it down."""
    after: tuple[str, ...] = ()
    """The tasks that must be done before this one is begun."""
    item: str = ""


@dataclass(frozen=True)
class Handover:
    """A spot that two robots reach, and the move that puts an item down there."""

    spot: str
    move: Move
    free: bool = True


@dataclass(frozen=True)
class RoundPlan:
    """The planned motions of one round."""

    commands: Mapping[str, Command]
    """A command for each robot that was given a move, and for any that must make way. All are sent in one tick."""
    duration_s: float


@dataclass(frozen=True)
class Setback:
    """Why a round cannot be as it was asked for."""

    robots: tuple[str, ...]
    """One robot whose move cannot be done as things stand, or several whose moves do not go together."""
    reason: Message


Planning = Generator[None, None, RoundPlan | tuple[Setback, ...]]
"""The search for a round's plan.

It runs on the station's loop, so it yields every few milliseconds, and it may be dropped.
"""


@dataclass(frozen=True)
class Patch:
    """Something that stays where it is: a tray, a bin, the place of a stack."""

    name: str
    bounds_m: Bounds


@dataclass(frozen=True)
class Thing:
    """A movable object, as the view from above shows it."""

    name: str
    at_m: Point
    letter: str
    """The letter that stands for the thing in the view, and for all of its sort."""
    sort: str
    """What the letter means, as in "red cube"."""
    colour: str = ""
    """One of the terminal's eight colours, by name."""
    height_m: float = 0.0
    """The thing's height. Of things in one place, the highest is drawn."""
    aliases: tuple[str, ...] = ()
    """Other words for its sort."""


@dataclass(frozen=True)
class Figure:
    """A robot, as the view from above shows it."""

    robot: str
    points_m: tuple[Point, ...]
    """The line from the robot's base, by its joints, to its tool."""
    holding: str = ""


@dataclass(frozen=True)
class TopView:
    """A workspace seen from above."""

    bounds_m: Bounds
    patches: tuple[Patch, ...] = ()
    things: tuple[Thing, ...] = ()
    figures: tuple[Figure, ...] = ()


class Survey(Protocol):
    """The workspace at one moment. It never changes, and any thread may ask it anything but to `plan`."""

    @property
    def contacts(self) -> int:
        """How often robots have touched each other since the workspace was opened."""

    def view(self) -> TopView: ...

    def tasks(self, job: str) -> tuple[WorkTask, ...]:
        """List what is left to do of a job, the most pressing first."""

    def unmet(self, job: str) -> tuple[Message, ...]:
        """List what keeps the job from being done, judged by the state of the things alone."""

    def cannot(self, robot: str, move: Move) -> Message | None:
        """Say why the move is beyond this robot.

        It is asked ahead of time, so what the robot holds now does not count.
        """

    def cost_s(self, robot: str, move: Move) -> float:
        """Estimate the time of a move, roughly, so that robots can be compared."""

    def handovers(self, task: WorkTask, giver: str, taker: str) -> tuple[Handover, ...]:
        """List every spot by which the item can pass between the two, free or not, the best first."""

    def plan(self, moves: Mapping[str, Move], still: frozenset[str], attempt: int) -> Planning:
        """Plan the motions of one round together, without moving the robots in `still`.

        Each `attempt` searches anew.
        """


class Workspace(Protocol):
    """The simulation that the twins of one workspace share."""

    def advance(self, seconds: float) -> None:
        """Run the workspace for one tick. The station's loop calls this after the twins have had theirs."""

    def look(self) -> Survey:
        """Return the workspace as the last `advance` left it. Each twin sends this with its state, in every tick."""


@dataclass(frozen=True)
class WorkJob:
    """What a supervisor can ask of the workspace as a whole."""

    name: str
    title: Message
    phrases: Mapping[str, tuple[str, ...]]
    """The phrases, by language.

    `sort|stack` is either word, and `colour?` may be left out. Articles and plurals do not matter.
    """


@dataclass(frozen=True, eq=False)
class Layout:
    """A workspace's file, read and checked. Reading it loads nothing slow."""

    jobs: tuple[WorkJob, ...]
    bounds_m: Bounds
    bases_m: Mapping[str, Point]
    """Where each robot stands, by its id."""
    open: Callable[[int], Workspace]
    """Opens the workspace, given the site's seed. Raises `InputError` if an extra is missing."""
    details: Any = None
    """Whatever else the kind keeps, for its own skills."""
    edition: str = ""
    """A hash of the file, which the site's loader adds."""


ReadLayout = Callable[[Path, tuple[str, ...]], Layout]
"""Reads the file that a zone names as its `workspace`, given the ids of its robots. Raises `InputError`."""
