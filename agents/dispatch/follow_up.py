"""Follows up the jobs that cannot go on by themselves: it has them go on, gives them to another robot, or asks."""

from dataclasses import replace

from agents import jobs
from agents.execution.fleet import Fleet
from agents.execution.observer import Tell
from agents.execution.robot_agent import RobotAgent
from agents.execution.run import Run, Work
from agents.jobs import Job, JobState, Source
from agents.journal_writer import STATION
from agents.safety.card_text import MOST_JOB_LINES, like_sets
from agents.safety.proposal import Intent, Proposal
from agents.safety.proposals import Proposals
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.skills.check import Refusal

WELL_S = 3.0
"""How long a robot must be well again before its job may go on."""
SHORT_OUTAGE_S = 30.0
"""A job goes on by itself after its robot's link was lost for less than this. After longer, a person is asked."""
REASSIGN_S = 120.0
"""A job that is not bound to its robot goes to another once a fault has held it up for so long."""
RETRY_S = 30.0
"""A card to go on that cannot be made, as with a low battery, is tried again after so long."""
MOST_ON_A_CARD = 500
UNASKED_SOURCES = ("script", "api", "restart", "charging", "parking", "site")
"""Cards from these sources come again by themselves for as long as they are needed."""


class FollowUps:
    """Resumes, reassigns or asks about suspended jobs. Only the station's loop calls it."""

    def __init__(self, fleet: Fleet, proposals: Proposals[Work], calendar: Clock, tell: Tell) -> None:
        self._fleet, self._board, self._runner = fleet, fleet.board, fleet.runner
        self._proposals, self._calendar, self._tell = proposals, calendar, tell
        self._well_s: dict[str, float] = {}
        self._settled: dict[int, float] = {}
        """For each job, the suspension whose card was declined. One that expires comes again."""
        self._retry_s: dict[int, float] = {}
        self._offers_restart = True

    def tick(self) -> None:
        now_s = self._calendar.now()
        for agent in self._fleet.agents.values():
            if agent.run is None and agent.in_hand:
                self._runner.check_load(agent.in_hand)
            if (job := agent.in_hand) is None or job.cause is None or agent.run:
                self._well_s.pop(agent.robot.id, None)
            elif self._may_go_to_another(job, agent):
                self._runner.put(jobs.put_off(job, now_s))
                line = msg("Job {number} goes from {robot} to another robot.", number=job.id, robot=job.robot)
                self._tell("notice", line, job.language)
            elif not _is_well(agent):
                self._well_s.pop(agent.robot.id, None)
            elif now_s - self._well_s.setdefault(agent.robot.id, now_s) >= WELL_S and not agent.in_incident:
                self.goes_on(agent.robot.id, may_be_unasked=True)
        self._offer_cards()

    def goes_on(self, robot: str, *, may_be_unasked: bool) -> bool:
        """Have the job go on that a robot's trouble suspended, or ask for that. Return whether none is held up."""
        agent, now_s = self._fleet.agents[robot], self._calendar.now()
        if agent.in_hand and not agent.run:
            self._runner.check_load(agent.in_hand)
        if (job := agent.in_hand) is None or job.cause not in ("fault", "link"):
            return job is None or job.cause is None
        was_short = job.cause == "link" and self._well_s.get(robot, now_s) - job.changed_s < SHORT_OUTAGE_S
        has_a_yes = job.id in self._runner.authorisations and job.zone not in self._fleet.paused
        is_in_doubt = job.load_is_in_doubt(agent.link.state())
        if may_be_unasked and was_short and has_a_yes and not is_in_doubt and _is_well(agent):
            self._runner.put(jobs.confirmed(job, job.by, now_s))
            line = msg("{robot} is back, and goes on with job {number}.", robot=robot, number=job.id)
            self._tell("notice", line, job.language)
            return True
        is_due = self._settled.get(job.id) != job.changed_s and now_s >= self._retry_s.get(job.id, 0.0)
        if is_due and not (agent.run or self._cards_for(robot)) and _is_well(agent):
            self._ask(job, job.reason, Intent("detour", STATION, "", job.actions(robot)[:1]))
        return False

    def run_ended(self, run: Run) -> None:
        """Put to the operator the order that a failed behaviour would go on with."""
        if run.suggestion and run.progress == "failed":
            language = run.authorisation.proposal.intent.language
            finding = f"shall {run.robot} go on?"
            self._proposals.ask(
                Intent("detour", STATION, str(run.reason), (run.suggestion,), finding=finding, language=language)
            )

    def job_changed(self, job: Job, before: Job | None) -> None:
        if before and before.robot and before.cause in ("fault", "link"):
            self._settled.pop(job.id, None)
            self._retry_s.pop(job.id, None)
            for proposal in self._cards_for(before.robot):
                self._proposals.withdraw(proposal.id, "its job is no longer suspended")

    def proposal_declined(self, proposal: Proposal, operator: str) -> None:
        if proposal.intent.source == "restart":
            self._offers_restart = False
        for robot in proposal.permits if proposal.intent.source == "detour" else ():
            if in_hand := self._fleet.agents[robot].in_hand:
                self._settled[in_hand.id] = in_hand.changed_s
        for listed in () if proposal.intent.give_to else proposal.jobs:
            if (job := self._board.open.get(listed.id)) and job.state is JobState.PROPOSED:
                self._runner.cancel(job, msg("It was declined."), operator)

    def _cards_for(self, robot: str) -> list[Proposal]:
        return [p for p in self._proposals.open.values() if p.intent.source == "detour" and robot in p.permits]

    def _may_go_to_another(self, job: Job, agent: RobotAgent) -> bool:
        if (
            job.is_bound
            or len(job.robots) < 2
            or job.id not in self._runner.authorisations
            or job.zone in self._fleet.paused
        ):
            return False
        is_overdue = job.cause in ("fault", "link") and self._calendar.now() - job.changed_s >= REASSIGN_S
        return is_overdue or (agent.out_of_service is not None and job.cause != "restart")

    def _ask(self, job: Job, why: Message | None, intent: Intent) -> None:
        intent = replace(intent, why=str(why), finding=f"shall {job.robot} go on?", language=job.language)
        if isinstance(drafted := self._proposals.ask(intent), Refusal):
            if job.id not in self._retry_s:
                line = msg("Job {number} cannot go on now. {reason}", number=job.id, reason=list(drafted.reasons))
                self._tell("notice", line, job.language)
            self._retry_s[job.id] = self._calendar.now() + RETRY_S

    def _offer_cards(self) -> None:
        """Keep a card open for the jobs that wait for a first yes, and one for those that a restart suspended."""
        cards = list(self._proposals.open.values())
        for card in cards:
            is_moot = not any((job := self._board.open.get(j.id)) and job.state is j.state for j in card.jobs)
            if card.intent.give_to:
                is_moot = not any(job.id in self._board.open for job in card.jobs)
            if is_moot and (card.intent.source in ("script", "api", "restart") or _is_for_a_changed_site(card)):
                self._proposals.withdraw(card.id, "its jobs no longer wait for it")
        listed = {job.id for card in cards if card.intent.source != "prompt" for job in card.jobs}
        # A caller that sends job after job has one card at a time, so that it cannot bury the others.
        callers = {card.intent.who for card in cards if card.intent.source == "api" and not card.intent.give_to}
        unlisted: dict[tuple[Source, str], list[Job]] = {}
        for job in self._board.open.values():
            if job.state is JobState.PROPOSED and job.id not in listed and job.by not in callers:
                unlisted.setdefault((job.source, job.by), []).append(job)
        for (source, by), waiting in unlisted.items():
            asked = waiting[:MOST_ON_A_CARD]
            if source == "api":  # Nobody here has seen a caller's jobs, so each must have its line on the card.
                asked = [job for alike in like_sets(asked)[:MOST_JOB_LINES] for job in alike]
            why = f"{by} sent this, and no standing approval covers it."
            finding = f"jobs from {by}" if source == "api" else f"jobs from the {source}"
            self._proposals.ask(Intent(source, by, why, jobs=tuple(job.id for job in asked), finding=finding))
        if self._offers_restart and not any(card.intent.source == "restart" for card in cards):
            self._offers_restart = any(job.cause == "restart" for job in self._board.open.values())
            if self._offers_restart:
                why = "The station was restarted, so every job is suspended."
                intent = Intent("restart", STATION, why, resume=tuple(self._fleet.agents), finding="go on?", urgency=1)
                self._proposals.ask(intent)


def _is_for_a_changed_site(card: Proposal) -> bool:
    return card.intent.source == "detour" and bool(card.intent.jobs)


def _is_well(agent: RobotAgent) -> bool:
    """Decide whether a robot could go on as it stands. One that was left in an unsafe state needs a person first."""
    state, link = agent.link.state(), agent.link
    is_unsafe = agent.monitor is not None and agent.monitor.unsafe(state) is not None
    is_barred = link.held or link.halting or state.trouble or agent.scene().out_of_service
    return not (is_barred or is_unsafe) and agent.why_immobile() is None
