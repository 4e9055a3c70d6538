"""Decides among the hypotheses, and says how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agents.incidents.analysis import Cause
from agents.incidents.analyst.clues import GUESS
from agents.incidents.analyst.course import Course
from agents.incidents.analyst.knowledge import Knowledge
from agents.incidents.analyst.weighing import Hypothesis

SURE = 0.8
_ENOUGH_IN_TROUBLE, _ENOUGH, _ENOUGH_AFTER_SUCCESS = 0.27, 0.45, 0.55
_ENOUGH_AT_THE_END = 0.32
_IN_DOUBT, _SERIOUS_RIVAL, _FIRM_GUESS = 0.78, 0.75, 0.25
_IN_OWN_RIGHT = 0.68
_MOST_CONFIDENCE = 0.97
_CALIBRATION = ((0.0, 0.0), (0.6, 0.55), (0.8, 0.7), (0.9, SURE), (_MOST_CONFIDENCE, _MOST_CONFIDENCE))
"""From the rules' score to a confidence. On logs that the rules were not written for, scores from 0.8 to 0.9 were
right about seven times in ten, and higher ones nearly always."""


@dataclass(frozen=True)
class Verdict:
    cause: Cause
    confidence: float
    contributing: tuple[Cause, ...] = ()


UNKNOWN = Verdict("unknown", 0.3)


def decide(
    hypotheses: Sequence[Hypothesis], course: Course, knowledge: Knowledge, *, in_trouble: bool, puzzles: int
) -> Verdict:
    """`puzzles` counts the kinds of warning that were not understood."""
    if hazard := next((each for each in hypotheses if each.cause == "hazard"), None):
        others = _in_own_right(hazard, [each for each in hypotheses if each is not hazard])
        return Verdict("hazard", _calibrated(min(_MOST_CONFIDENCE, hazard.score_alone + 0.1)), others)
    top = hypotheses[0].score if hypotheses else 0.0
    if top >= (_ENOUGH_IN_TROUBLE if in_trouble else _enough(course)):
        return _for_fault(hypotheses[0], hypotheses[1:], course, knowledge)
    if in_trouble:
        return UNKNOWN
    confidence = (
        (0.95 if course.ended_well else 0.85 if course.has_calm else 0.75) - 0.35 * top - 0.06 * min(puzzles, 4)
    )
    return Verdict("none", _calibrated(confidence))


def _calibrated(score: float) -> float:
    (low, least), (high, most) = next(span for span in pairwise(_CALIBRATION) if score <= span[1][0])
    return round(least + (most - least) * (score - low) / (high - low), 2)


def _enough(course: Course) -> float:
    if course.ended_well:
        return _ENOUGH_AFTER_SUCCESS
    return _ENOUGH_AT_THE_END if course.ends_in_warnings and not course.has_calm else _ENOUGH


def _in_own_right(best: Hypothesis, others: Sequence[Hypothesis]) -> tuple[Cause, ...]:
    lines = {clue.first for clue in best.clues}
    apart = [other for other in others if not other.follows_from and other.clues[0].first not in lines]
    return tuple(other.cause for other in apart if other.score >= _IN_OWN_RIGHT and other.is_specific)


def _for_fault(best: Hypothesis, others: Sequence[Hypothesis], course: Course, knowledge: Knowledge) -> Verdict:
    rival = max((other.score for other in others), default=0.0) / best.score
    confidence = min(_MOST_CONFIDENCE, best.score + 0.04) * (1 - 0.28 * min(1.0, rival) ** 4)
    if _leaves_doubt(best, course) or any(_contests(other, best, knowledge) for other in others):
        confidence = min(confidence, _IN_DOUBT)
    return Verdict(best.cause, _calibrated(confidence), _in_own_right(best, others))


def _leaves_doubt(best: Hypothesis, course: Course) -> bool:
    """Many vague signs do not add up to certainty, and neither does one that the run outlived."""
    return not best.is_specific or (course.ended_well and course.last("success") > best.clues[0].last)


def _contests(other: Hypothesis, best: Hypothesis, knowledge: Knowledge) -> bool:
    """A serious rival came first, or an unknown line before the fault sounds like something that can bring it about."""
    if other.score_alone >= _SERIOUS_RIVAL and other.onset.first < best.onset.first - 2:
        return True
    is_upstream = best.cause in knowledge.explains[other.cause]
    return is_upstream and any(
        clue.reason == GUESS and clue.weight >= _FIRM_GUESS and clue.first <= best.onset.first for clue in other.clues
    )
