"""The draft of a recovery plan, on which the Solver's checks work."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from agents.incidents.analysis import Cause
from agents.incidents.findings import TrackRecord
from agents.incidents.solver.task import SolverTask
from agents.incidents.translatable import (
    message_of,
)
from agents.incidents.wording import remedy_label, treatment
from robots.core.action import Action
from robots.core.message import Message

UNPROVEN = 0.3
"""The chance given to a remedy that is neither a playbook's first nor on record."""
_FIRST_CHOICE = 0.7
_PRIOR_WEIGHT = 0.5


@dataclass
class Option:
    """One remedy that the plan may use, with what speaks for it."""

    actions: tuple[Action, ...]
    why: Message
    prior: float = UNPROVEN
    fits: bool = True
    """The evidence does not rule the remedy out."""
    precaution: bool = False
    record: TrackRecord | None = None
    wanted: int = 0
    """How strongly an operator has asked for it: 3 just now, 2 as a standing preference, 1 in a similar case."""
    textbook: bool = False

    @property
    def name(self) -> Message:
        return remedy_label(self.actions)

    @property
    def skills(self) -> tuple[str, ...]:
        return treatment(self.actions)

    @property
    def chance(self) -> float:
        """The playbook's guess, moved by the outcomes on record."""
        good, bad = (self.record.weight_for, self.record.weight_against) if self.record else (0.0, 0.0)
        return (self.prior * _PRIOR_WEIGHT + good) / (_PRIOR_WEIGHT + good + bad)


@dataclass
class PlanDraft:
    """The remedies that are left for each cause, and the attempts made from them so far."""

    options: dict[Cause, list[Option]]
    attempts: list[tuple[Action, ...]] = field(default_factory=list)
    ruled_out: list[Message] = field(default_factory=list)
    """A sentence for each remedy that an operator's word has taken from the plan."""
    justification: Message = field(default_factory=lambda: Message(""))

    def every(self) -> Iterator[Option]:
        return (option for options in self.options.values() for option in options)

    def drop(self, unfit: Callable[[Option], object]) -> list[Option]:
        """Remove the options that are unfit, and return them."""
        dropped = list(filter(unfit, self.every()))
        self.options = {cause: [o for o in options if not unfit(o)] for cause, options in self.options.items()}
        return dropped

    def option(self, cause: Cause, actions: tuple[Action, ...], why: Message) -> Option:
        """Return the option with these skills, which is added if there is none."""
        known = next((option for option in self.options[cause] if option.skills == treatment(actions)), None)
        if known is None:
            self.options[cause].append(known := Option(actions, why))
        return known


def from_playbooks(task: SolverTask) -> PlanDraft:
    """Start a draft with the playbooks' remedies for the task's causes."""
    return PlanDraft({cause: _textbook(task, cause) for cause in task.causes})


def _textbook(task: SolverTask, cause: Cause) -> list[Option]:
    options = []
    for remedy in task.playbooks.causes[cause].remedies:
        actions, fits = task.playbooks.actions(task.robot, remedy), remedy.fits(task.evidence_text)
        if fits or not remedy.when:
            why = message_of(remedy.why)
            options.append(Option(actions, why, fits=fits, precaution=remedy.before_all, textbook=True))
    for first in options[:1]:
        first.prior = _FIRST_CHOICE
    firsts = {option.skills: option for option in reversed(options)}
    return [option for option in options if firsts[option.skills] is option]
