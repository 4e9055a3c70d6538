"""The one gate. An `Authorisation` is made here and nowhere else, and nothing runs without one.

It is a pure state machine: no clock, store or driver.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from agents.jobs import JobState
from agents.safety.presence import Presence
from agents.safety.proposal import Draft, Proposal, as_shown
from robots.core.action import Args
from robots.core.state import AUTONOMOUS, KEYBOARD
from robots.site.model import Approval
from robots.site.robot import Step

UNASKED_DEAF_S = 1.0
Restate = Callable[[str, str, Args], Args]
"""Gives a robot's arguments for a skill as a changed site has them: a place by its new name, or a lower speed."""


@dataclass(frozen=True)
class Card:
    """A proposal as it stands on one person's screen."""

    proposal: int
    shown_s: float
    asked: bool


@dataclass(frozen=True)
class Confirmation:
    """An operator's yes, with all that the gate needs to judge it."""

    proposal: int | None
    """The id that was on the person's screen when they began to answer."""
    operator: str
    begun_s: float
    """When they began to type or speak, or pressed the key."""
    queue: bool = False
    unread: bool = False
    """Part of the card has never been in view."""
    overtaking: bool = False
    """An earlier sentence of theirs has no reply yet, and may be what the yes is meant for."""
    spoken: bool = False
    presence: Presence | None = None


@dataclass(frozen=True)
class Authorisation:
    """The gate's permission to run one proposal."""

    proposal: Proposal
    by: str
    by_person: bool = False
    queue: bool = False
    presence: Presence | None = None
    """The presence of the operator who confirmed. Manual modes and open-ended steps end with it."""


def is_standing(authorisation: Authorisation) -> bool:
    return not authorisation.by_person and authorisation.proposal.intent.source not in ("protection", "mode")


def restated_steps(steps: Iterable[Step], restate: Restate) -> tuple[Step, ...]:
    actions = ((step, step.action) for step in steps)
    return tuple(replace(s, action=replace(a, args=restate(a.robot, a.skill, a.args))) for s, a in actions)


def restated(authorisation: Authorisation, restate: Restate) -> Authorisation:
    """Return the same yes in the terms of a changed site."""
    proposal = authorisation.proposal
    if envelope := proposal.envelope:
        tasks = (
            replace(c, task=replace(c.task, args=restate((c.robots or envelope.robots)[0], c.task.skill, c.task.args)))
            for c in envelope.checked_tasks
        )
        envelope = replace(envelope, checked_tasks=tuple(tasks))
    attempts = tuple(restated_steps(steps, restate) for steps in proposal.attempts)
    return replace(authorisation, proposal=replace(proposal, attempts=attempts, envelope=envelope))


class Denial(Enum):
    """Why a yes did not count."""

    NOTHING_WAITING = auto()
    OTHER_CARD = auto()
    TOO_SOON = auto()
    UNREAD = auto()
    OVERTAKING = auto()
    EXPIRED = auto()
    CHANGED = auto()


class Gate:
    """Holds the open proposals, and authorises one on a yes, a standing approval or a protective need."""

    def __init__(self, approvals: Iterable[Approval]) -> None:
        self.approvals = tuple(approvals)
        self.open: dict[int, Proposal] = {}

    def offer(self, proposal: Proposal) -> None:
        self.open[proposal.id] = proposal

    def close(self, proposal: int) -> Proposal | None:
        return self.open.pop(proposal, None)

    def answerable(self, yes: Confirmation, card: Card | None, now_s: float) -> Proposal | Denial:
        """Return the proposal that this yes answers, or why it answers none."""
        if yes.overtaking:
            return Denial.OVERTAKING
        if card is None or card.proposal not in self.open:
            return Denial.NOTHING_WAITING
        if yes.proposal != card.proposal:
            return Denial.OTHER_CARD
        if yes.begun_s < card.shown_s + (0.0 if card.asked else UNASKED_DEAF_S):
            return Denial.TOO_SOON
        if yes.unread:
            return Denial.UNREAD
        shown = self.open[card.proposal]
        return Denial.EXPIRED if now_s >= shown.expires_s else shown

    def confirm(self, yes: Confirmation, card: Card | None, now_s: float, again: Draft) -> Authorisation | Denial:
        """Authorise the proposal on the card if it still stands. `again` is its intent, checked at this moment."""
        shown = self.answerable(yes, card, now_s)
        if isinstance(shown, Denial):
            return shown
        self.close(shown.id)
        if not isinstance(again, Proposal) or not shown.still_stands(again):
            return Denial.CHANGED
        return Authorisation(as_shown(shown, again), yes.operator, True, yes.queue or shown.intent.queue, yes.presence)

    def standing(self, proposal: Proposal) -> Authorisation | None:
        """Authorise a proposal whose every step and job one standing approval covers.

        It may lift no hold or pause, interrupt nothing, and take up no suspended job that it does not name as a step.
        """
        if proposal.lifts or proposal.unpauses or proposal.interrupts or not (proposal.steps or proposal.jobs):
            return None
        allowed = (JobState.PROPOSED, JobState.WAITING) if proposal.intent.give_to else (JobState.PROPOSED,)
        if any(job.state not in allowed for job in proposal.jobs):
            return None
        wanted: set[tuple[tuple[str, ...], str]] = {
            ((step.action.robot,), step.action.skill) for step in proposal.every_step
        }
        wanted |= {(job.robots, step.skill) for job in proposal.jobs for step in job.steps}
        for approval in self.approvals:
            if all(approval.covers(proposal.intent.source, robots, skill) for robots, skill in wanted):
                return Authorisation(proposal, f"standing approval “{approval.name}”")
        return None

    def protective(self, proposal: Proposal) -> Authorisation | None:
        if proposal.intent.source != "protection" or not all(step.skill.protective for step in proposal.every_step):
            return None
        return Authorisation(proposal, "protection")

    def under_mode(self, proposal: Proposal, yes: Authorisation) -> Authorisation | None:
        """Let a person's yes to a manual mode cover a landing or a sit that is asked for through it, until a stop."""
        modes = {s.action.robot: s.action.args["mode"] for s in yes.proposal.steps if s.skill.name == "set_mode"}
        # The keyboard only steers. Its operator asks for a landing at the prompt.
        asking = {robot for robot, mode in modes.items() if mode not in (AUTONOMOUS, KEYBOARD)}
        covered = all(step.skill.protective and step.action.robot in asking for step in proposal.every_step)
        unstopped = proposal.permits.items() <= yes.proposal.permits.items()
        if not (proposal.steps and yes.by_person and covered and unstopped):
            return None
        return Authorisation(proposal, f"yes of {yes.by} to {modes[proposal.steps[0].action.robot]} mode")
