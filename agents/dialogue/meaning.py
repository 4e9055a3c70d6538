"""What understanding is given, and what it gives back. It translates; it checks nothing and moves nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from agents.fleet.goals.goal import Goal
from robots.action import Action
from robots.message import Message

if TYPE_CHECKING:
    from agents.alerts.lifecycle import Alert
    from memory.journal import Entry
    from robots.skills.check import Lacking
    from robots.skills.skill import Scenes
    from robots.state import RobotState

TurnKind = Literal["proposal", "executed", "cancelled", "stopped", "answer", "clarify", "refusal"]


@dataclass(frozen=True)
class Stop:
    """It pauses a mission."""

    robots: tuple[str, ...]
    cancel: bool = field(default=False, compare=False)
    """The mission is given up as well."""


@dataclass(frozen=True)
class Yes:
    """Plainly a yes, and nothing else."""

    queue: bool = False
    """After the robot's present work, and not in its place."""


@dataclass(frozen=True)
class No:
    pass


@dataclass(frozen=True)
class Order:
    """An action may lack arguments, or hold impossible ones: the check asks or refuses."""

    actions: tuple[Action, ...]
    together: bool = False
    """Different robots start at once, and not one after the other."""
    queue: bool = False


@dataclass(frozen=True)
class Resume:
    """Lift the hold that a stop left."""

    robots: tuple[str, ...]


@dataclass(frozen=True)
class Mark:
    """A step for a person is done, or has failed."""

    done: bool
    robot: str | None = None


@dataclass(frozen=True)
class KeepOut:
    """Close cells to every robot, or lift that; lifting with no cells lifts all of the zone's."""

    zone: str
    cells: tuple[tuple[int, int], ...]
    lift: bool = False


@dataclass(frozen=True)
class Recount:
    """How many bales a stack really holds."""

    zone: str
    stack: str
    bales: int


@dataclass(frozen=True)
class Answer:
    """The reply to a question, small talk or a negated order."""

    lines: tuple[Message, ...]
    note: object = None
    """Whatever understanding wants to find again in the history, to follow "and courier-2?"."""


@dataclass(frozen=True)
class Unclear:
    question: Message
    note: object = None
    """Whatever understanding wants to find again in the history, such as the order so far."""


@dataclass(frozen=True)
class Unsupported:
    reasons: tuple[Message, ...]
    note: object = None


Meaning = Stop | Yes | No | Order | Goal | Resume | Mark | KeepOut | Recount | Answer | Unclear | Unsupported


@dataclass(frozen=True)
class Understood:
    meaning: Meaning
    language: str = "en"
    """The language to reply in."""
    sure: bool = True
    """False where a language model, if there is one, should be asked."""
    notices: tuple[Message, ...] = ()
    note: object = None
    """Of a goal: what was said so far, for an answer or a correction to build on."""

    @property
    def lost(self) -> bool:
        """The words were not made out. A question for a missing detail has made them out."""
        if isinstance(self.meaning, Unclear | Unsupported):
            return (self.meaning.note is None and self.note is None) or not self.sure
        return isinstance(self.meaning, Answer) and not self.sure


@dataclass(frozen=True)
class Exchange:
    """One earlier turn at this console, and what came of it."""

    text: str
    understood: Understood
    kind: TurnKind
    lacking: Lacking | None = None
    """The detail that the check asked for."""
    reply: str = ""


@dataclass(frozen=True)
class Duty:
    """What the station knows of a robot's work."""

    task: Message | None = None
    queued: int = 0
    held: bool = False
    why_stopped: Message | None = None
    """Why its last job ended early, if it did."""
    after: RobotState | None = None
    """As its present work should leave it."""
    left_s: float | None = 0.0
    """The most that this work should still take; None if nobody can say."""
    on_mission: bool = False
    """That work is a mission from a file."""
    coming_to_rest: bool = False
    hold_reason: str = ""


@dataclass(frozen=True)
class GoalProgress:
    zone: str
    title: Message
    done: int
    total: int
    elapsed_s: float
    crew: Mapping[str, Message | None]
    """The robots that still take part, and what each has in hand."""
    waiting: Mapping[str, str]
    """Who waits for whom."""
    out: tuple[str, ...]
    outcome: str | None
    """None while it is under way."""
    stranded: tuple[Action, ...] = ()
    """Tasks that ended after their load was handled."""
    unfetched: tuple[Action, ...] = ()
    """Those of them that ended while the load was being taken."""
    named: tuple[str, ...] = ()
    """The robots that the order was limited to."""

    def aboard(self, scenes: Scenes) -> tuple[Action, ...]:
        """Those whose robot has the load still, or has yet to take it."""
        open_ = {a.robot: a for a in self.stranded if scenes[a.robot].unfinished == a}
        return tuple(a for a in open_.values() if scenes[a.robot].state.carrying or a in self.unfetched)


@dataclass(frozen=True)
class Situation:
    scenes: Scenes
    selected: str | None = None
    card: tuple[Action, ...] | None = None
    """The actions of the proposal on this person's screen; None with no card."""
    history: tuple[Exchange, ...] = ()
    """Oldest first."""
    duties: Mapping[str, Duty] = field(default_factory=dict)
    alerts: tuple[Alert, ...] = ()
    shift: Callable[[], Sequence[Entry]] = tuple
    """Reads this shift's journal."""
    on_text: Callable[[str], None] = lambda piece: None
    """Takes each new piece of a model's reply."""
    interrupted: Callable[[], bool] = lambda: False
    goal: Goal | None = None
    """Of the proposal on this person's screen."""
    goals: tuple[GoalProgress, ...] = ()
    unfinished_goals: Mapping[str, Goal] = field(default_factory=dict)
    spoken: bool = False
    """The words are a transcript."""

    @property
    def under_way(self) -> tuple[str, ...]:
        """The robots that move, or have work that may move them at any moment."""
        working = {robot for robot, duty in self.duties.items() if duty.task}
        states = ((robot, scene.state) for robot, scene in self.scenes.items())
        return tuple(robot for robot, state in states if state.moving or state.busy or robot in working)
