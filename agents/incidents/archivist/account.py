"""Sums up the recalled cases in one account: what worked, what failed, and what operators said."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.incidents.archivist.catalogue import MOST, SAME, CaseMatch
from agents.incidents.archivist.query import Query
from agents.incidents.findings import Correction, Precedent, Recall, TrackRecord
from agents.incidents.translatable import (
    capitalized,
    english,
    joined,
    name_of,
)
from agents.incidents.wording import (
    RETRY,
    ago,
    any_of,
    clipped,
    named,
    remedy_label,
    times,
    treatment,
)
from memory.cases import Case
from robots.core.action import Action
from robots.core.message import Message, msg

NOTHING_CLOSE = english(msg("No past case is close to this one."))
POOR_RATING = 2
_SHOWN = 5
_SOMEONE = english(msg("An operator"))
_NEXT_COUNTS = 0.6
"""Each further outcome of a remedy counts this much of the one before, so many far cases cannot outvote a near one."""

Found = Sequence[tuple[Case, CaseMatch]]


@dataclass(frozen=True)
class _Trial:
    """One use of a remedy in a past case."""

    actions: tuple[Action, ...]
    worked: bool
    weight: float
    at_s: float
    taught_by: str = ""
    """Set for an operator's word, which is not a trial that was seen."""


def consolidate(found: Found, query: Query, now_s: float) -> Recall:
    """Turn the matching cases, the most relevant first, into track records and an account."""
    correction = _correction(found, query)
    cause = correction.cause if correction else query.cause
    found = [(case, match) for case, match in found if cause in (case.cause, "unknown") or match.likeness >= SAME]
    if not found:
        return Recall(NOTHING_CLOSE)
    records = _track_records([(case, match) for case, match in found if _teaches(case, cause, query)])
    sentences = [_opening(found, query, now_s), *map(_success, filter(_has_merit, records)), *_said(found, correction)]
    precedents = tuple(_precedent(case, match) for case, match in found[:_SHOWN])
    return Recall(
        english(joined(sentences)), precedents, tuple(map(english, _warnings(found, records))), records, correction
    )


def _correction(found: Found, query: Query) -> Correction | None:
    """Return the latest correction of this very fault's cause, unless it only restored the Analyst's."""
    named = [(c, m) for c, m in found if c.cause_by and m.likeness >= SAME and query.cause in (c.diagnosed, c.cause)]
    if query.settled or not named:
        return None
    case, match = max(named, key=lambda pair: (pair[0].site == query.tags.site, pair[0].corrected_s or 0))
    return (
        Correction(case.id, case.cause, case.cause_by, round(match.likeness, 2)) if case.cause != query.cause else None
    )


def _teaches(case: Case, cause: str, query: Query) -> bool:
    """Decide whether a case says anything about this cause's remedy. With a further fault present, it says little."""
    alone = set(case.contributing) <= set(query.contributing)
    return cause in (case.cause, "unknown") and (alone or bool(case.remedy))


def _trials(case: Case, weight: float) -> Iterator[_Trial]:
    # The attempt that was cut short says nothing, and an operator's word on the fix outranks what was observed.
    attempts = case.attempts[:-1] if case.outcome == "interrupted" else case.attempts
    for tried in attempts:
        if case.remedy and treatment(tried.actions) == treatment(case.remedy):
            yield _Trial(tried.actions, tried.recovered, 0.0, case.at_s)
        else:
            worked = tried.recovered and not case.remedy
            disliked = worked and case.rating is not None and case.rating <= POOR_RATING
            yield _Trial(tried.actions, worked, weight / 4 if disliked else weight, case.at_s)
    if case.remedy:
        yield _Trial(case.remedy, True, weight, case.corrected_s or case.at_s, case.remedy_by or _SOMEONE)


def _track_records(found: Found) -> tuple[TrackRecord, ...]:
    by_remedy: defaultdict[tuple[str, ...], list[_Trial]] = defaultdict(list)
    for case, match in found:
        for trial in _trials(case, match.weight):
            by_remedy[treatment(trial.actions)].append(trial)
    records = [_track_record(trials) for skills, trials in by_remedy.items() if skills not in ((), ("escalate",))]
    return tuple(sorted(records, key=lambda record: (not record.taught_by, record.weight_against - record.weight_for)))


def _track_record(trials: Sequence[_Trial]) -> TrackRecord:
    lesson = max((trial for trial in trials if trial.taught_by), key=lambda trial: trial.at_s, default=None)
    since = _weighed([trial for trial in trials if lesson and trial.at_s >= lesson.at_s])
    taught_by = lesson.taught_by if lesson and since[0] > since[1] else ""
    example = lesson or max(trials, key=lambda trial: (trial.worked, trial.weight))
    actions = tuple(action for action in example.actions if action.skill != RETRY)
    seen = [trial.worked for trial in trials if not trial.taught_by]
    return TrackRecord(actions, sum(seen), len(seen), *_weighed(trials), taught_by)


def _weighed(trials: Sequence[_Trial]) -> tuple[float, float]:
    """Return the weight for the remedy, and the weight against it."""
    sums = {True: 0.0, False: 0.0}
    for rank, trial in enumerate(sorted(trials, key=lambda trial: (-trial.weight, -trial.at_s))):
        sums[trial.worked] += trial.weight * _NEXT_COUNTS**rank
    return round(sums[True], 4), round(sums[False], 4)


def _opening(found: Found, query: Query, now_s: float) -> Message:
    cases = [case for case, _ in found]
    latest = max(cases, key=lambda case: case.at_s)
    causes = any_of(cause for cause, _ in Counter(case.cause for case in cases).most_common(2))
    if query.any_signature:
        what = msg("1 past case") if len(cases) == 1 else msg("{count:,} past cases", count=len(cases))
    else:
        what = msg("1 similar case") if len(cases) == 1 else msg("{count:,} similar cases", count=len(cases))
    what = msg("At least {cases}", cases=what) if len(cases) >= MOST else what
    what = msg("{cases} ({causes})", cases=what, causes=causes)
    if elsewhere := sum(case.site != query.tags.site for case in cases):
        what = msg("{cases}, {count} from another site", cases=what, count=elsewhere)
    return msg(
        "{cases}; the latest was {robot}, {when}.", cases=what, robot=latest.robot, when=ago(now_s - latest.at_s)
    )


def _has_merit(record: TrackRecord) -> bool:
    return bool(record.worked or record.taught_by)


def _success(record: TrackRecord) -> Message:
    name, who = remedy_label(record.actions), name_of(record.taught_by)
    if not record.worked:
        return msg("{who} said that the fix was: {remedy}.", who=who, remedy=name)
    fared = msg(
        "{remedy} worked {worked} of {times}", remedy=capitalized(name), worked=record.worked, times=times(record.tried)
    )
    if record.taught_by:
        return msg("{fared}, and {who} named it as the fix.", fared=fared, who=who)
    return msg("{text}.", text=fared)


def _said(found: Found, correction: Correction | None) -> Iterator[Message]:
    if correction:
        who, cause = correction.operator, named(correction.cause)
        yield msg("{who} corrected the cause to {cause} in case {case}.", who=who, cause=cause, case=correction.case)
    if remarked := next((case for case, _ in found if case.remark), None):
        yield msg("A remark on case {case}: “{remark}”", case=remarked.id, remark=clipped(remarked.remark, 160))


def _warnings(found: Found, records: Sequence[TrackRecord]) -> Iterator[Message]:
    for record in records:
        if failed := record.tried - record.worked:
            name = capitalized(remedy_label(record.actions))
            yield msg("{remedy} failed {failed} of {times}.", remedy=name, failed=failed, times=times(record.tried))
    if declined := sum(case.outcome == "declined" for case, _ in found):
        cases = msg("1 case") if declined == 1 else msg("{count:,} cases", count=declined)
        yield msg("The plan was declined in {cases}.", cases=cases)
    if poor := next((case for case, _ in found if case.rating is not None and case.rating <= POOR_RATING), None):
        yield msg("The handling of case {case} was rated {rating} of 5.", case=poor.id, rating=poor.rating)


def _precedent(case: Case, match: CaseMatch) -> Precedent:
    skills = treatment(case.remedy or (case.attempts[-1].actions if case.attempts else ()))
    outcome = "corrected" if case.remedy else case.outcome
    return Precedent(case.id, case.at_s, case.robot, case.cause, skills, outcome, round(match.likeness, 2))
