"""Takes every proposal through the gate, and writes each step of its life to the journal."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Generic, Protocol, TypeVar

from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.card_text import proposal_text
from agents.safety.gate import Authorisation, Card, Confirmation, Denial, Gate, is_standing
from agents.safety.proposal import Draft, Intent, Proposal, Snapshot
from robots.core.action import Action
from robots.core.clock import Clock
from robots.core.message import Message
from robots.site.changes import SiteChange
from robots.site.model import Site
from robots.skills.check import Refusal

W = TypeVar("W")
W_co = TypeVar("W_co", covariant=True)


class Executor(Protocol[W_co]):
    """The part of the fleet that proposals need: its state, and a way to start work."""

    def snapshot(self, robots: Iterable[str] | None = None) -> Snapshot: ...

    def run(self, authorisation: Authorisation) -> W_co:
        """Start the authorised work, and return a handle on it."""


@dataclass(frozen=True)
class Changed:
    """The result of a yes that did not count, because the same intent now checks out differently."""

    now: Draft


class Proposals(Generic[W]):
    """The open proposals of a station, and the only caller of its gate."""

    def __init__(
        self,
        site: Site,
        fleet: Executor[W],
        draft: Callable[[Intent, Snapshot], Draft],
        journal_writer: JournalWriter,
        clock: Clock,
        on_declined: Callable[[Proposal, str], None],
    ) -> None:
        self._site, self._fleet, self._journal_writer, self._clock = site, fleet, journal_writer, clock
        self._gate = Gate(site.approvals)
        self._ids = count(journal_writer.journal.last_number("proposed") + 1)
        self._draft, self._on_declined = draft, on_declined

    @property
    def open(self) -> dict[int, Proposal]:
        return self._gate.open

    def offer(self, proposal: Proposal) -> Proposal:
        """Give the proposal an id, journal it and open it for an operator's answer."""
        self._gate.offer(proposal := self._registered(proposal))
        return proposal

    def ask(self, intent: Intent) -> Draft:
        """Check an intent of the station's own, and offer it if it makes a proposal."""
        drafted = self._draft(intent, self._snapshot(intent))
        return self.offer(drafted) if isinstance(drafted, Proposal) else drafted

    def confirm(self, yes: Confirmation, card: Card | None) -> W | Denial | Changed | Refusal:
        """Check the proposal on the card again, and run it if the gate accepts the yes."""
        shown = self._gate.answerable(yes, card, self._clock.now())
        if isinstance(shown, Denial):
            return shown
        again = self._draft(shown.intent, self._snapshot(shown.intent))
        verdict = self._gate.confirm(yes, card, self._clock.now(), again)
        if isinstance(verdict, Authorisation):
            return self._run(verdict, spoken=yes.spoken) or Refusal((UNWRITABLE,))
        if verdict is not Denial.CHANGED:
            return verdict
        self._journal_writer.write("withdrawn", STATION, "the state changed before the yes", ref=shown.id)
        return Changed(self.offer(again) if isinstance(again, Proposal) else again)

    def unattended(self, intent: Intent) -> W | None:
        """Run the intent now if it is protective or a standing approval covers it."""
        proposal = self._draft(intent, self._snapshot(intent))
        if not isinstance(proposal, Proposal):
            return None
        authorise = self._gate.protective if intent.source == "protection" else self._gate.standing
        authorisation = authorise(proposal) and authorise(self._registered(proposal))
        return self._run(authorisation) if authorisation else None

    def under_mode(self, action: Action, why: Message, mode: Authorisation) -> W | None:
        """Run the landing or the sit that a manual mode asks for, if the yes to the mode covers it."""
        language = mode.proposal.intent.language
        intent = Intent("mode", mode.by, str(why), (action,), language=language)
        proposal = self._draft(intent, self._fleet.snapshot([action.robot]))
        if not isinstance(proposal, Proposal) or not self._gate.under_mode(proposal, mode):
            return None
        authorisation = self._gate.under_mode(self._registered(proposal), mode)
        return self._run(authorisation) if authorisation else None

    def decline(self, proposal: int, operator: str) -> None:
        if declined := self._gate.close(proposal):
            self._journal_writer.write("declined", operator, "no", ref=proposal)
            self._on_declined(declined, operator)

    def withdraw(self, proposal: int, why: str) -> None:
        if self._gate.close(proposal):
            self._journal_writer.write("withdrawn", STATION, why, ref=proposal)

    def withdraw_for(self, robots: Collection[str], why: str) -> None:
        """Withdraw every open proposal that involves one of these robots."""
        for proposal in [p for p in self.open.values() if any(robot in robots for robot in p.permits)]:
            self.withdraw(proposal.id, why)

    def take_up(self, change: SiteChange) -> list[Proposal]:
        """Follow a changed site, which the fleet has already. Withdraw and return the proposals that it outdates."""
        self._site, self._gate.approvals = change.new, change.new.approvals
        outdated = [proposal for proposal in self.open.values() if self._is_outdated(proposal, change)]
        for proposal in outdated:
            self.withdraw(proposal.id, "the site file changed")
        return outdated

    def still_allows(self, authorisation: Authorisation) -> bool:
        """Decide whether a yes holds yet. A standing approval's goes with that approval."""
        return not is_standing(authorisation) or self._gate.standing(authorisation.proposal) is not None

    def expire(self) -> list[Proposal]:
        """Withdraw the proposals whose time is up, and return them."""
        expired = [proposal for proposal in self.open.values() if self._clock.now() >= proposal.expires_s]
        for proposal in expired:
            self.withdraw(proposal.id, "it expired")
        return expired

    def _is_outdated(self, shown: Proposal, change: SiteChange) -> bool:
        robots = {*shown.permits, *shown.intent.resume, *(robot for job in shown.jobs for robot in job.robots)}
        if not change.leaving.isdisjoint(robots.union(shown.intent.any_of)):
            return True
        if change.touched.isdisjoint(robots):
            return False
        # A card for jobs or for a goal names its places, and checking it again would not show that one has changed.
        zones = {change.old.robots[robot].zone.name for robot in robots & change.touched}
        if (shown.jobs or shown.envelope) and any(
            change.moved[z] or change.gone[z] or change.renamed[z] for z in zones
        ):
            return True
        if change.slowed & robots and shown.steps:
            return True
        again = self._draft(shown.intent, self._snapshot(shown.intent))
        return not (isinstance(again, Proposal) and shown.still_stands(again))

    def _snapshot(self, intent: Intent) -> Snapshot:
        robots = [*(action.robot for action in chain(intent.actions, *intent.fallbacks)), *intent.resume]
        return self._fleet.snapshot(None if intent.goal or intent.give_to else robots)

    def _registered(self, proposal: Proposal) -> Proposal:
        proposal = replace(proposal, id=next(self._ids), expires_s=self._clock.now() + self._site.proposal_s)
        intent = proposal.intent
        robot = next(iter(proposal.permits)) if len(proposal.permits) == 1 else None
        actions = [[vars(step.action) for step in attempt] for attempt in proposal.attempts]
        detail: dict[str, object] = {
            "source": intent.source,
            "why": intent.why,
            "attempts": actions,
            "incident": intent.incident,
        }
        if proposal.jobs:
            detail["jobs"] = [job.id for job in proposal.jobs]
        self._journal_writer.write("proposed", intent.who, proposal_text(proposal), robot, proposal.id, **detail)
        return proposal

    def _run(self, authorisation: Authorisation, *, spoken: bool = False) -> W | None:
        proposal = authorisation.proposal
        text = "yes" + ", spoken" * spoken + ", queued" * authorisation.queue
        written = self._journal_writer.write("confirmed", authorisation.by, text, ref=proposal.id)
        to_rest = proposal.steps and all(step.skill.protective for step in proposal.every_step)
        return self._fleet.run(authorisation) if written or to_rest else None
