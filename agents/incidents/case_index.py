"""Links each incident to its stored case, so that a remark or a correction after its end still reaches that case."""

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
class _Entry:
    case: str = field(default_factory=new_id)
    outcome: str | None = None
    """None until the case is stored."""
    history: AnalysisHistory | None = None


class CaseIndex:
    """Stores and amends the cases of recent incidents, and remembers their analyses. Any thread may use it."""

    def __init__(self, site: Site, archivist: Archivist | None, clock: Clock) -> None:
        self._site, self._archivist, self._clock = site, archivist, clock
        self._entries: dict[object, _Entry] = {}
        self._indexing, self._writing = threading.Lock(), threading.RLock()

    def own_case(self, brief: Brief) -> str:
        """Return the id of the incident's own case if it is stored and still open, else ""."""
        entry = self._entry(brief)
        return entry.case if entry.outcome == OPEN else ""

    def outcome(self, brief: Brief) -> str | None:
        return self._entry(brief).outcome

    def merged_with_earlier(
        self, brief: Brief, analysis: Analysis, analyse: Callable[[Recording], Analysis]
    ) -> Analysis:
        """Merge a later analysis with the incident's earlier ones, and with an analysis of the new lines alone."""
        entry = self._entry(brief)
        if entry.history and (brief.later or brief.failed):
            unseen = analyse(entry.history.unseen(brief.recording))
            entry.history = entry.history.joined(analysis, unseen, halted_again=bool(brief.failed))
        else:
            entry.history = AnalysisHistory.first(analysis, brief.recording if brief.live else None)
        return entry.history.analysis

    def seen(self, brief: Brief) -> frozenset[Cause]:
        """Return every cause that the Analyst has reported in this incident."""
        return history.causes if (history := self._entry(brief).history) else frozenset()

    def close(
        self, brief: Brief, diagnosis: Diagnosis, attempts: Sequence[Attempt], outcome: str, by: str
    ) -> str | None:
        """Store the incident's case with its outcome, and return its id; None if memory is off."""
        if self._archivist is None:
            return None
        with self._writing:
            entry = self._entry(brief)
            tried = tuple(CaseAttempt(attempt.actions, attempt.recovered) for attempt in attempts)
            if entry.outcome == OPEN:
                reasoning = tuple(map(plain, diagnosis.plan.reasoning))
                self._archivist.amend(entry.case, attempts=tried, outcome=outcome, reasoning=reasoning)
                if _disproved(brief, attempts):
                    self._archivist.amend(entry.case, remedy=(), remedy_by="")
            else:
                case = replace(self._case(brief, diagnosis, outcome, by), attempts=tried)
                self._archivist.keep([case])
                entry.case = case.id
            entry.outcome = outcome
            return entry.case

    def note(self, brief: Brief, diagnosis: Diagnosis, by: str, **changes: Any) -> str | None:
        """Store an operator's remark or correction at once, since an incident from disk never ends."""
        if self._archivist is None:
            return None
        with self._writing:
            if self._entry(brief).outcome is None:
                self.close(brief, diagnosis, (), OPEN, by)
            return self._archivist.amend(self._entry(brief).case, **changes).id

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

    def _entry(self, brief: Brief) -> _Entry:
        key = brief.incident, brief.scene.robot.id, brief.recording.name
        with self._indexing:
            self._entries[key] = entry = self._entries.pop(key, None) or _Entry()
            if len(self._entries) > _KEPT:
                del self._entries[next(iter(self._entries))]
            return entry


def _disproved(brief: Brief, attempts: Sequence[Attempt]) -> bool:
    """Decide whether the fix that an operator named was then tried to the end, and never helped."""
    failed = any(is_part_of(brief.remedy, actions) for actions in brief.failed[brief.named_after :])
    helped = any(attempt.recovered and is_part_of(brief.remedy, attempt.actions) for attempt in attempts)
    return bool(brief.remedy) and failed and not helped
