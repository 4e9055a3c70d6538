"""The input and the output of an interpreter, which only translates: it checks nothing and moves nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from agents.alerts.lifecycle import Alert
from agents.dispatch.commands import JobCommand
from agents.dispatch.goals import GoalProgress
from agents.jobs import Job
from agents.language.question import Question, Show
from agents.safety.envelope import Goal, JobTerms
from agents.safety.proposal import Workload
from memory.journal import Entry
from robots.core.action import Action
from robots.core.message import Catalogue, Message

if TYPE_CHECKING:
    from agents.incidents.phrases import Heard
    from agents.language.records import Records
    from robots.site.robot import Scenes
    from robots.skills.check import Lacking


TurnKind = Literal["proposal", "executed", "cancelled", "stopped", "answer", "clarify", "refusal"]


@dataclass(frozen=True)
class StopOrder:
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
class ResumeOrder:
    """Lift the hold that a stop left, and have the suspended jobs go on."""

    robots: tuple[str, ...]
    jobs: tuple[int, ...] = ()
    """Only these go on, if any are named."""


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
    reason: str = ""
    for_s: float | None = None
    area: int | None = None
    """The one closed area to lift, in place of cells."""
    place: str | None = None
    """The place whose cell it is, if it was named so."""


@dataclass(frozen=True)
class SavePlace:
    """Name the spot where a robot stands."""

    robot: str
    name: str


@dataclass(frozen=True)
class ReviewSiteFile:
    """Bring up the card for the site file's changes."""


@dataclass(frozen=True)
class Recount:
    """The true count of a stack, as the operator gives it."""

    zone: str
    stack: str
    count: int


ShiftCommandName = Literal["acknowledge", "out_of_service", "in_service", "note", "correct_diagnosis"]


@dataclass(frozen=True)
class ShiftCommand:
    """A command that a key also gives, with no card. It is `correct_diagnosis` only if no incident took the words."""

    name: ShiftCommandName
    robots: tuple[str, ...] = ()
    text: str = ""
    """The reason, the note or the cause."""

    def reported(self) -> dict[str, object]:
        """Give the command as a drill prints it."""
        args = {"robot": self.robots[0] if len(self.robots) == 1 else None, "text": self.text}
        return {"name": self.name, "args": {key: value for key, value in args.items() if value}}


@dataclass(frozen=True)
class Answer:
    """The reply to a question, small talk or a negated order."""

    lines: tuple[Message, ...]
    question: Question | None = None
    """What was taken to be asked."""
    show: Show | None = None
    """The view that the console is to bring up."""
    looks: tuple[str, ...] = ()
    """The robots whose cameras are asked for."""


@dataclass(frozen=True)
class Unclear:
    question: Message


@dataclass(frozen=True)
class Unsupported:
    reasons: tuple[Message, ...]


Meaning = (
    StopOrder
    | Yes
    | No
    | Order
    | Goal
    | ResumeOrder
    | JobCommand
    | Mark
    | KeepOut
    | SavePlace
    | ReviewSiteFile
    | Recount
    | ShiftCommand
    | Answer
    | Unclear
    | Unsupported
)


@dataclass(frozen=True)
class ParseResult:
    meaning: Meaning
    language: str = "en"
    """The language to reply in."""
    sure: bool = True
    """False where a language model, if there is one, should be asked."""
    notices: tuple[Message, ...] = ()
    note: object = None
    """The parser's frames, for an answer or a correction to build on."""
    terms: JobTerms = field(default_factory=JobTerms)
    remarks: tuple[Message, ...] = ()
    """For the card: the words that were left out, and how a condition came out."""
    incident_talk: tuple[Heard, ...] = ()
    """What the words mean instead, if they are about an incident."""

    @property
    def lost(self) -> bool:
        """The words were not made out. A question for a missing detail has made them out."""
        return isinstance(self.meaning, Answer | Unclear | Unsupported) and not self.sure


@dataclass(frozen=True)
class Exchange:
    """One earlier turn at this console, and what came of it."""

    text: str
    understood: ParseResult
    kind: TurnKind
    lacking: Lacking | None = None
    """The detail that the check asked for."""
    reply: str = ""


@dataclass(frozen=True)
class DialogueContext:
    scenes: Scenes
    selected: str | None = None
    card: tuple[Action, ...] | None = None
    """The actions of the proposal on this person's screen; None with no card."""
    history: tuple[Exchange, ...] = ()
    """Oldest first."""
    workloads: Mapping[str, Workload] = field(default_factory=dict)
    alerts: tuple[Alert, ...] = ()
    shift: Callable[[], Sequence[Entry]] = tuple
    """Reads this shift's journal."""
    on_text: Callable[[str], None] = lambda piece: None
    """Takes each new piece of a model's reply."""
    interrupted: Callable[[], bool] = lambda: False
    goal: Goal | None = None
    """Of the proposal on this person's screen."""
    goals: tuple[GoalProgress, ...] = ()
    spoken: bool = False
    """The words are a transcript."""
    jobs: Mapping[int, Job] = field(default_factory=dict)
    """The open jobs."""
    records: Records | None = None

    @property
    def under_way(self) -> tuple[str, ...]:
        """The robots that move, or have work that may move them at any moment."""
        working = {robot for robot, workload in self.workloads.items() if workload.task}
        states = ((robot, scene.state) for robot, scene in self.scenes.items())
        return tuple(robot for robot, state in states if state.moving or state.busy or robot in working)


class Interpreter(Protocol):
    """Turns a sentence into its meaning. Any thread may call it."""

    def reflex(self, text: str, situation: DialogueContext) -> ParseResult | None:
        """A stop, a yes or a no, at once and never through a model."""

    def added_stop(self, text: str, situation: DialogueContext) -> ParseResult | None:
        """A stop that `reflex` missed and the tagger finds."""

    def read(self, text: str, situation: DialogueContext) -> ParseResult:
        """The built-in reading, for which no language model is asked."""

    def understand(self, text: str, situation: DialogueContext, draft: ParseResult | None = None) -> ParseResult:
        """The final reading. `draft` is that of `read`, if the caller has it already."""

    def prepare(self) -> None:
        """Load the tagger, so that the first sentence does not wait for it."""

    def catalogue(self, language: str) -> Catalogue: ...

    def vocabulary(self) -> tuple[str, ...]: ...
