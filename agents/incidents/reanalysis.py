"""Merges the Analyst's later analyses of a live incident with its first."""

import re
from dataclasses import dataclass, replace
from typing import Self

from agents.incidents.analysis import FOR_PEOPLE, Analysis, Cause, Evidence
from agents.incidents.analyst.verdict import SURE
from robots.core.recording import LogRecord, Recording

_NO_FAULT = ("none", "unknown")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class AnalysisHistory:
    """The merged analysis of one incident, with every cause that has been reported in it."""

    analysis: Analysis
    first_lines: frozenset[int]
    causes: frozenset[Cause]

    @classmethod
    def first(cls, analysis: Analysis, recording: Recording | None) -> Self:
        return cls(analysis, kinds_of_line(recording) if recording else frozenset(), frozenset(analysis.causes))

    def unseen(self, recording: Recording) -> Recording:
        """Return the kinds of line that the first analysis lacked.

        Beside the rest, a later fault reads as a symptom.
        """
        return Recording(recording.name, [line for line in recording.records if kind_of(line) not in self.first_lines])

    def joined(self, whole: Analysis, unseen: Analysis, *, halted_again: bool) -> Self:
        """Merge in a new analysis of the whole log, and one of its new lines alone.

        The onset may have left the last minute by now, so the first cause stands unless another has replaced it. A
        hazard, an emergency stop and an unexplained complaint stay for as long as the incident does.
        """
        earlier, found = self.analysis, [whole]
        if unseen.cause not in _NO_FAULT and (unseen.confidence >= SURE or _for_people(unseen)):
            found.append(unseen)
        causes = [cause for analysis in found for cause in analysis.causes if cause not in _NO_FAULT]
        lead = earlier if whole.cause in _NO_FAULT or earlier.cause in causes else whole
        if lead.cause in _NO_FAULT and causes:
            lead = found[-1]
        if lasting := _for_people(earlier):
            causes += lasting
            found.append(earlier)
        lead = next((analysis for analysis in found if analysis.cause == "hazard"), lead)
        # What a robot says while it waits did not halt it, so only alarming words change the plan then.
        later = whole.unexplained if halted_again else whole.alarming
        unexplained = {kind_of(item): item for item in (*whole.alarming, *earlier.unexplained, *later)}
        evidence: dict[int, Evidence] = {}
        for item in (item for analysis in (lead, *found) for item in analysis.evidence):
            evidence.setdefault(kind_of(item), item)
        others = tuple(cause for cause in dict.fromkeys(causes) if cause != lead.cause)
        analysis = replace(lead, contributing=others, evidence=tuple(evidence.values()), tools=whole.tools)
        analysis = replace(analysis, unexplained=tuple(unexplained.values()))
        return replace(self, analysis=analysis, causes=self.causes.union(causes))


def kinds_of_line(recording: Recording) -> frozenset[int]:
    return frozenset(map(kind_of, recording.records))


def _for_people(analysis: Analysis) -> list[Cause]:
    return [cause for cause in analysis.causes if cause in FOR_PEOPLE]


def kind_of(line: LogRecord | Evidence) -> int:
    """Return a key that is the same for lines that differ only in their numbers."""
    return hash((line.source, _NUMBER.sub("#", line.message)))
