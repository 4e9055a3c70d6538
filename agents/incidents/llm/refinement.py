"""Passes the built-in diagnosis to each agent that has a model. Where a model fails, the built-in result stands."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from agents.incidents import review
from agents.incidents.analysis import Analysis
from agents.incidents.findings import (
    ANALYST,
    ARCHIVIST,
    NO_MODEL_USED,
    SOLVER,
    SUPERVISOR,
    Brief,
    Diagnosis,
    Recall,
    RecoveryPlan,
)
from agents.incidents.llm import analyst, archivist, solver
from agents.incidents.llm.consultation import Consultation
from agents.incidents.solver.playbooks import Playbooks
from agents.incidents.solver.solver import solve
from agents.incidents.solver.task import EMERGENCIES, SolverTask
from agents.incidents.wording import remedy_name, spoken


@dataclass(frozen=True)
class Refinement:
    """One pass of the Analyst's, the Archivist's and the Solver's models over a diagnosis."""

    consultation: Consultation
    brief: Brief
    playbooks: Playbooks
    task_for: Callable[[Brief, Analysis], SolverTask]
    now_s: float

    def of(self, draft: Diagnosis) -> Diagnosis:
        """Return the diagnosis as the models leave it, with notices of what they took."""
        refined, said = self._refined(draft), self.consultation.notices
        if self.consultation.halted:
            refined, said = draft, [*said, f"{SUPERVISOR}: the work was interrupted, so the built-in draft stands."]
        said = said or [NO_MODEL_USED] * (not refined.by_model)
        return replace(refined, notices=tuple(dict.fromkeys((*refined.notices, *said))))

    def _refined(self, draft: Diagnosis) -> Diagnosis:
        analysis = self._analysis(draft)
        if self.consultation.halted:
            return draft
        task = self.task_for(self.brief, analysis or draft.analysis)
        # Memory may have become unreadable since the draft, and a ban must not go with it.
        preferences = tuple(dict.fromkeys((*task.recall.preferences, *draft.recall.preferences)))
        task = replace(task, recall=replace(task.recall, preferences=preferences))
        recall = self._recall(task)
        task = replace(task, recall=recall or task.recall)
        plan = self._plan(task)
        done = [agent for agent, work in ((ANALYST, analysis), (ARCHIVIST, recall), (SOLVER, plan)) if work]
        if not done:
            return draft
        plan, objections = review.reviewed(plan or solve(task).plan, task)
        corrected = analysis.cause if analysis and analysis.cause != task.analysis.cause else draft.diagnosed
        notices = (*draft.notices, *task.recall.notices, *objections)
        by_model = tuple(dict.fromkeys((*draft.by_model, *done)))
        return Diagnosis(task.analysis, task.recall, plan, notices, corrected, by_model)

    def _analysis(self, draft: Diagnosis) -> Analysis | None:
        if self.brief.cause or draft.diagnosed:
            self.consultation.spare(ANALYST, "an operator has named the cause")
        if self.brief.cause or draft.diagnosed or ANALYST in draft.by_model:
            return None
        analysis = self.consultation.ask(
            ANALYST,
            "what does your model find?",
            lambda session: analyst.analyse(session, self.brief, draft.analysis, self.playbooks),
            lambda found: f"{'no fault' if found.cause == 'none' else spoken(found.cause)}, {found.confidence:.0%}",
        )
        return None if analysis is draft.analysis else analysis

    def _recall(self, task: SolverTask) -> Recall | None:
        if not task.recall.precedents:
            self.consultation.spare(ARCHIVIST, "no past case was recalled")
            return None
        return self.consultation.ask(
            ARCHIVIST,
            "what do these cases teach?",
            lambda session: (archivist.consolidate(session, task, self.now_s), ()),
            lambda recall: recall.account,
        )

    def _plan(self, task: SolverTask) -> RecoveryPlan | None:
        if task.emergency or not task.causes:
            # Even a note for a person could talk them into undoing the stop.
            why = f"no model plans after {EMERGENCIES[task.emergency]}" if task.emergency else "nothing is wrong"
            self.consultation.spare(SOLVER, why)
            return None
        return self.consultation.ask(
            SOLVER,
            f"your model's plan for {task.robot}?",
            lambda session: solver.solve(session, task),
            lambda plan: ", else ".join(map(remedy_name, plan.attempts)),
        )
