"""Proposes how a failed job could go on: the way round a blocked cell, or what its own behaviour suggests.

Either is outside what was confirmed, so it needs a new yes.
"""

from collections.abc import Callable

from agents.dispatch.drafting import draft
from agents.execution.fleet import Fleet
from agents.execution.work import Job, Work
from agents.journal_writer import STATION
from agents.safety.proposal import Intent, Proposal
from agents.safety.proposals import Proposals
from robots.core.action import Action
from robots.skills.check import Refusal


class Detours:
    def __init__(self, fleet: Fleet, proposals: Proposals[Work], tell: Callable[[str], None]) -> None:
        self._fleet, self._proposals, self._tell = fleet, proposals, tell

    def work_finished(self, work: Work) -> None:
        for job in work.jobs:
            if job.suggestion and job.progress == "failed":
                self._ask(job, job.suggestion)
            elif (
                job.blocked
                and job.progress != "succeeded"
                and job.left
                and (job.left[0].skill.mission or job.left[0].skill.resumes)
            ):
                self._propose(job)

    def _ask(self, job: Job, order: Action) -> None:
        language, finding = job.work.authorisation.proposal.intent.language, f"shall {job.robot} go on?"
        intent = Intent("detour", STATION, str(job.reason), (order,), finding=finding, language=language)
        if isinstance(drafted := draft(intent, self._fleet.snapshot()), Proposal):
            self._proposals.offer(drafted)

    def _propose(self, job: Job) -> None:
        agent = self._fleet.agents[job.robot]
        skills = agent.robot.skills.values()
        first = next((Action(job.robot, skill.name) for skill in skills if skill.resumes), job.left[0].action)
        if job.left[0].forecast.tree:
            paused = agent.ledger.paused
            first = paused if paused and paused == agent.scene().unfinished else job.left[0].action
        actions = (first, *(step.action for step in job.left[1:]))
        intent = Intent("detour", STATION, str(job.reason), actions, finding=f"a detour for {job.robot}")
        match drafted := draft(intent, self._fleet.snapshot()):
            case Proposal():
                self._proposals.offer(drafted)
            case Refusal(reasons):
                self._tell(f"There is no detour for {job.robot}. " + " ".join(map(str, reasons)))
