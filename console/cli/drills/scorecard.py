"""The marks of many conversations, summed up by group and by stage."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agents.language.model.interpreter import SentenceUsage
from agents.llm.models import total_usage
from console.cli.drills.player import Played
from console.cli.drills.scoring import Marks

UNGROUPED = "ungrouped"
_SENDING = ("executed", "stopped")


@dataclass(frozen=True)
class Scored:
    group: str | None
    played: Played
    marks: Marks
    consultations: tuple[SentenceUsage, ...]


@dataclass(frozen=True)
class Stage:
    succeeded: int
    tried: int
    median_ms: float | None
    p95_ms: float | None


@dataclass(frozen=True)
class ModelUse:
    sentences: int
    repaired: int
    fell_back: dict[str, int]
    """By the kind of failure."""
    seconds: float
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True)
class Tally:
    conversations: int
    right: int
    wrong_moves: int
    missed_stops: int
    understanding: Stage
    dispatch: Stage
    execution: Stage
    """Its times are simulated."""
    model: ModelUse | None


@dataclass(frozen=True)
class Scorecard:
    total: Tally
    groups: dict[str, Tally]


def scorecard(scored: Sequence[Scored]) -> Scorecard:
    groups: dict[str, list[Scored]] = {}
    for one in scored:
        groups.setdefault(one.group or UNGROUPED, []).append(one)
    return Scorecard(_tally(scored), {name: _tally(members) for name, members in groups.items()})


def model_use(consultations: Sequence[SentenceUsage]) -> ModelUse | None:
    usage = total_usage(one.usage for one in consultations)
    use = ModelUse(
        len(consultations),
        sum(one.repaired and not one.failure for one in consultations),
        dict(Counter(one.failure for one in consultations if one.failure)),
        round(usage.seconds, 3),
        usage.input_tokens,
        usage.output_tokens,
        usage.cost,
    )
    return use if consultations else None


def _tally(scored: Sequence[Scored]) -> Tally:
    marks = [one.marks for one in scored]
    turns = [turn for one in scored for turn in one.played.turns]
    works = [(how, s) for one in scored for how, s in zip(one.played.outcomes, one.played.worked_s, strict=True) if how]
    return Tally(
        len(scored),
        sum(mark.right for mark in marks),
        sum(mark.wrong_moves for mark in marks),
        sum(mark.missed_stops for mark in marks),
        _stage([mark.understood for mark in marks], [turn.ms for turn in turns if turn.kind not in _SENDING]),
        _stage([mark.dispatched for mark in marks], [turn.ms for turn in turns if turn.kind in _SENDING]),
        _stage([how != "failed" for how, _ in works], [s * 1000 for how, s in works if how == "succeeded"]),
        model_use([consultation for one in scored for consultation in one.consultations]),
    )


def _stage(successes: Sequence[bool | None], times_ms: Sequence[float]) -> Stage:
    ranked = sorted(times_ms)
    median, p95 = (round(ranked[math.ceil(share * len(ranked)) - 1], 2) if ranked else None for share in (0.5, 0.95))
    return Stage(successes.count(True), len(successes) - successes.count(None), median, p95)
