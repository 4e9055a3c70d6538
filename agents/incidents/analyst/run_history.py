"""Works out how a run went: what it recovered from, whether it ended well, and what came only with its shutdown."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agents.incidents.analysis import Cause
from agents.incidents.analyst.clues import Clue
from agents.incidents.analyst.knowledge import GRADES, AnalystKnowledge
from agents.incidents.analyst.lines import ReadTemplate
from robots.core.recording import Level

_NEVER = -1
_FLAPS, _LAST_LINES = 2, 2
_PLAIN = 0.7
_LEFT_WHEN_OVER, _LEFT_WHEN_IT_MATTERED = 0.42, 0.72


@dataclass(frozen=True)
class RunHistory:
    """The positions in the log at which the run started, succeeded, failed, recovered and shut down."""

    marks: Mapping[str, Sequence[int]]
    cleared: Mapping[Cause, Sequence[int]]
    mended: frozenset[str]
    """The sources that reported good news after the last of their warnings."""
    last_complaint: int
    last_line: int
    has_death: bool

    def last(self, role: str) -> int:
        """Return the position of the last line with this role, or -1."""
        return _last(self.marks[role])

    def is_shutting_down(self, place: int) -> bool:
        return _last_before(self.marks["shutdown"], place) > _last_before(self.marks["startup"], place)

    @property
    def last_calm(self) -> int:
        """The position at which start-up or a landing last went well."""
        return max(self.last("ready"), self.last("rested"))

    @property
    def has_calm(self) -> bool:
        return self.last_calm != _NEVER

    @property
    def ends_in_warnings(self) -> bool:
        return self.last_complaint >= max(0, self.last_line - _LAST_LINES)

    @property
    def settled(self) -> bool:
        """Whether all trouble came before a start-up that went well, and no process died of it."""
        return self.last("ready") > self.last_complaint and not (self.has_death or self.ended_badly)

    @property
    def ended_well(self) -> bool:
        return self.last("success") > self.last("failure")

    @property
    def ended_badly(self) -> bool:
        return self.last("failure") > self.last("success")


def _last(places: Sequence[int]) -> int:
    return places[-1] if places else _NEVER


def _last_before(places: Sequence[int], place: int) -> int:
    return places[n - 1] if (n := bisect_right(places, place)) else _NEVER


def history_of(read: Sequence[ReadTemplate]) -> RunHistory:
    """Build the run's history from the lines that have been read."""
    marks = {
        role: sorted(place for each in read if role in each.reading.roles for place in each.template.places)
        for role in ("success", "failure", "ready", "rested", "shutdown", "startup")
    }
    cleared: dict[Cause, list[int]] = {}
    for each in read:
        for cause in each.reading.cleared:
            cleared.setdefault(cause, []).extend(each.template.places)
    history = RunHistory(
        marks,
        {cause: sorted(places) for cause, places in cleared.items()},
        _mended(read),
        max((each.template.places[-1] for each in read if each.complains), default=_NEVER),
        max((each.template.places[-1] for each in read), default=_NEVER),
        any(sign.cause == "software_crash" for each in read for sign in each.reading.signs),
    )
    if marks["shutdown"]:
        marks["failure"] = [place for place in marks["failure"] if not history.is_shutting_down(place)]
    return history


def _mended(read: Sequence[ReadTemplate]) -> frozenset[str]:
    good_news = [each for each in read if "well" in each.reading.roles and not each.reading.signs]
    good, bad = (
        dict(sorted((each.template.record.source, each.template.places[-1]) for each in news))
        for news in (good_news, [each for each in read if each.complains])
    )
    return frozenset(source for source, place in bad.items() if good.get(source, _NEVER) > place)


def discount_recovered(clues: Sequence[Clue], history: RunHistory, knowledge: AnalystKnowledge) -> list[Clue]:
    """Drop the clues from an ordinary shutdown, and weaken those of faults that the run got over, with symptoms."""
    kept = [
        c for c in clues if c.weight and not (history.is_shutting_down(c.first) and history.is_shutting_down(c.last))
    ]
    episodes = {
        cause: (min(firsts), places[-1])
        for cause, places in history.cleared.items()
        if (firsts := [c.first for c in kept if c.cause == cause and c.weight >= GRADES["fair"]])
    }
    weighed = []
    for clue in kept:
        left = _weight_left(clue, history, clue.cause in knowledge.lasting)
        spans = [span for cause, span in episodes.items() if clue.cause in knowledge.explains[cause]]
        if any(began <= clue.first and clue.last < ended for began, ended in spans):
            left = _LEFT_WHEN_OVER
        weighed.append(clue if left == 1 else replace(clue, weight=clue.weight * left, over=True))
    return weighed


def _weight_left(clue: Clue, history: RunHistory, lasting: bool) -> float:
    is_vague, is_decisive = clue.weight < _PLAIN, clue.weight >= GRADES["decisive"]
    clearings = history.cleared.get(clue.cause, ())
    if history.settled and not lasting:
        return _LEFT_WHEN_OVER
    if history.last("success") > clue.last:
        mattered = lasting and not is_vague
    elif _last(clearings) > clue.last:
        flapped = min(len(clearings) - bisect_right(clearings, clue.first), clue.evidence.count) >= _FLAPS
        mattered = flapped or (history.ended_badly and history.last("failure") >= clue.first)
        is_decisive = is_decisive and (lasting or clue.evidence.count > 1 or history.last_complaint > clue.last)
    else:
        is_slight = clue.evidence.level < Level.ERROR and not (is_decisive or lasting or history.ended_badly)
        is_mended = clue.evidence.source in history.mended and (is_vague or clue.evidence.count <= _FLAPS)
        went_on = is_slight and (is_mended or history.last("ready") > clue.last)
        return _LEFT_WHEN_OVER if went_on or (is_vague and history.last_calm > clue.last) else 1.0
    return _LEFT_WHEN_IT_MATTERED if mattered or is_decisive else _LEFT_WHEN_OVER


def open_trouble(read: Sequence[ReadTemplate], history: RunHistory) -> list[ReadTemplate]:
    """Return the errors and failures that nothing later made good."""
    recovered, started = history.last("success"), history.last_calm
    return [
        each
        for each in read
        if (last := each.template.places[-1]) > recovered
        and not history.is_shutting_down(each.template.places[0])
        and ("failure" in each.reading.roles or (last > started and _is_open_error(each, history)))
    ]


def _is_open_error(each: ReadTemplate, history: RunHistory) -> bool:
    reading, last = each.reading, each.template.places[-1]
    was_cleared = any(_last(history.cleared.get(sign.cause, ())) > last for sign in reading.signs)
    return each.template.record.level >= Level.ERROR and "noise" not in reading.roles and not was_cleared
