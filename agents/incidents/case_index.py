"""Which stored case belongs to which incident, so that a word after the event still reaches it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agents.incidents.analysis import Analysis, Cause
from agents.incidents.archivist.archivist import Archivist
from agents.incidents.archivist.query import query_for
from agents.incidents.findings import Attempt, Brief, Diagnosis
from agents.incidents.reanalysis import AnalysisHistory
from agents.incidents.wording import clipped, is_part_of, quoted
from memory.cases import Case, CaseAttempt, new_id
from robots.core.clock import Clock
from robots.core.recording import Recording
from robots.core.text import plain
from robots.site.model import Site

OPEN = "open"
"""The outcome of a case that an operator has commented on before its end."""
_KEPT = 256


@dataclass
class _Page:
    case: str = field(default_factory=new_id)
    outcome: str | None = None
    """None until the case is stored."""
    looks: AnalysisHistory | None = None


class CaseIndex:
    """Any thread may use it."""

    def __init__(self, site: Site, archivist: Archivist | None, clock: Clock) -> None:
        self._site, self._archivist, self._clock = site, archivist, clock
        self._pages: dict[object, _Page] = {}
        self._turning, self._writing = threading.Lock(), threading.RLock()

    def own_case(self, brief: Brief) -> str:
        page = self._page(brief)
        return page.case if page.outcome == OPEN else ""

    def outcome(self, brief: Brief) -> str | None:
        return self._page(brief).outcome

    def steadied(self, brief: Brief, analysis: Analysis, analyse: Callable[[Recording], Analysis]) -> Analysis:
        """At a later look, the analysis joined to the earlier ones and to that of the new lines alone."""
        page = self._page(brief)
        if page.looks and (brief.later or brief.failed):
            unseen = analyse(page.looks.unseen(brief.recording))
            page.looks = page.looks.joined(analysis, unseen, halted_again=bool(brief.failed))
        else:
            page.looks = AnalysisHistory.first(analysis, brief.recording if brief.live else None)
        return page.looks.analysis

    def seen(self, brief: Brief) -> frozenset[Cause]:
        """Every cause that the Analyst has reported in this incident."""
        return looks.causes if (looks := self._page(brief).looks) else frozenset()

    def close(
        self, brief: Brief, diagnosis: Diagnosis, attempts: Sequence[Attempt], outcome: str, by: str
    ) -> str | None:
        if self._archivist is None:
            return None
        with self._writing:
            page = self._page(brief)
            tried = tuple(CaseAttempt(attempt.actions, attempt.recovered) for attempt in attempts)
            if page.outcome == OPEN:
                reasoning = tuple(map(plain, diagnosis.plan.reasoning))
                self._archivist.amend(page.case, attempts=tried, outcome=outcome, reasoning=reasoning)
                if _disproved(brief, attempts):
                    self._archivist.amend(page.case, remedy=(), remedy_by="")
            else:
                case = replace(self._case(brief, diagnosis, outcome, by), attempts=tried)
                self._archivist.keep([case])
                page.case = case.id
            page.outcome = outcome
            return page.case

    def note(self, brief: Brief, diagnosis: Diagnosis, by: str, **changes: Any) -> str | None:
        """Stores an operator's word at once, since an incident from disk never ends."""
        if self._archivist is None:
            return None
        with self._writing:
            if self._page(brief).outcome is None:
                self.close(brief, diagnosis, (), OPEN, by)
            return self._archivist.amend(self._page(brief).case, **changes).id

    def _case(self, brief: Brief, diagnosis: Diagnosis, outcome: str, operator: str) -> Case:
        analysis, now_s = diagnosis.analysis, self._clock.now()
        query = query_for(self._site, brief, analysis)
        return Case(
            id=new_id(),
            at_s=now_s,
            changed_s=now_s,
            **vars(query.tags),
            cause=analysis.cause,
            diagnosed=diagnosis.diagnosed or analysis.cause,
            summary=clipped(plain(analysis.summary), 400),
            outcome=outcome,
            contributing=analysis.contributing,
            signature=query.signature,
            evidence=tuple(plain(quoted(item, 240)) for item in analysis.evidence[:5]),
            reasoning=tuple(map(plain, diagnosis.plan.reasoning)),
            operator=plain(operator),
        )

    def _page(self, brief: Brief) -> _Page:
        key = brief.incident, brief.scene.robot.id, brief.recording.name
        with self._turning:
            self._pages[key] = page = self._pages.pop(key, None) or _Page()
            if len(self._pages) > _KEPT:
                del self._pages[next(iter(self._pages))]
            return page


def _disproved(brief: Brief, attempts: Sequence[Attempt]) -> bool:
    """The named fix was then tried to the end, and never helped."""
    failed = any(is_part_of(brief.remedy, actions) for actions in brief.failed[brief.named_after :])
    helped = any(attempt.recovered and is_part_of(brief.remedy, attempt.actions) for attempt in attempts)
    return bool(brief.remedy) and failed and not helped
