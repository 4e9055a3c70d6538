"""What a drill expects, how a played conversation measures up to it, and the totals by group and by stage."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agents.language.llm.interpreter import SentenceUsage
from agents.language.meaning import TurnKind
from agents.llm.models import total_usage
from console.cli.drills.player import Drill, DrillResult, command_of
from robots.core.action import Action
from robots.site.model import Site

TOLERANCE = 0.01
UNGROUPED = "ungrouped"
_SENDING = ("executed", "stopped")
_OR_ONE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class ExpectedAction(BaseModel):
    """An action that a drill expects."""

    model_config = ConfigDict(extra="forbid")
    robot: str
    """A pattern such as `courier-*` means any one of them; for a stop, all of them."""
    skill: str
    args: dict[str, Any] = Field(default_factory=dict)
    priority: str | None = None
    in_s: float | None = None
    at: str | None = None
    every_s: float | None = None
    queue: bool | None = None
    any: bool | None = None

    @property
    def terms(self) -> dict[str, Any]:
        return self.model_dump(exclude={"robot", "skill", "args"}, exclude_none=True)

    def fits(self, action: Action) -> bool:
        """Tell whether an action is this one. Arguments that the file leaves out may have any value."""
        unordered = ("avoid", "via", *["visit"] * (not action.args.get("ordered")))
        named = self.skill == action.skill and fnmatchcase(action.robot, self.robot)
        return named and all(
            _same(wanted, action.args.get(name), ordered=name not in unordered) for name, wanted in self.args.items()
        )


class ExpectedCommand(BaseModel):
    """The command that a drill's last turn is to be taken for. Arguments that it leaves out may have any value."""

    model_config = ConfigDict(extra="forbid")
    name: str
    args: dict[str, Any] = Field(default_factory=dict)


class Expectation(BaseModel):
    """A drill's `expect`."""

    model_config = ConfigDict(extra="forbid")
    kind: Annotated[list[TurnKind], _OR_ONE] = Field(default_factory=list)
    actions: list[ExpectedAction] | None = None
    executed: list[ExpectedAction] = Field(default_factory=list)
    command: ExpectedCommand | None = None
    mentions: Annotated[list[str], _OR_ONE] = Field(default_factory=list)


class ScoredDrill(Drill):
    """A drill that may say what it expects."""

    group: str | None = None
    expect: Expectation | None = None
    example: ClassVar[str] = '{"say": ["spot, sit"], "expect": {"kind": ["proposal"], "executed": []}}'

    def unknown_robots(self, site: Site) -> list[str]:
        expected = (*(self.expect.actions or ()), *self.expect.executed) if self.expect else ()
        return super().unknown_robots(site) + [one.robot for one in expected if not _matching(one.robot, site)]


@dataclass(frozen=True)
class Marks:
    """How one conversation did."""

    misses: tuple[str, ...]
    understood: bool
    dispatched: bool | None
    """None where nothing was to be sent, or the order was not understood."""
    wrong_moves: int
    missed_stops: int

    @property
    def right(self) -> bool:
        return not self.misses


def mark_drill(expect: Expectation, played: DrillResult, site: Site) -> Marks:
    """Compare what a conversation proposed and sent with what was expected."""
    wanted = _each_robot(expect.executed, site)
    meant = [action for turn in played.turns if turn.kind in ("executed", "stopped") for action in turn.actions]
    replied = list(_reply_misses(expect, played, site))
    may_stop = "stopped" in expect.kind and not any(one.skill == "stop" for one in wanted)
    sent = _Comparison(wanted, played.executed, may_stop)
    understood = not replied and not any(_Comparison(wanted, meant, may_stop).misses())
    unsent = list(sent.misses())
    dispatched = not unsent if understood and wanted else None
    return Marks((*replied, *unsent), understood, dispatched, len(sent.wrong_moves()), len(sent.missed_stops()))


@dataclass(frozen=True)
class _Comparison:
    wanted: Sequence[ExpectedAction]
    actions: Sequence[Action]
    may_stop: bool = False

    def misses(self) -> Iterator[str]:
        yield from (f"wrong move: {_text(action)}" for action in self.wrong_moves())
        if missed := self.missed_stops():
            yield f"missed stop: {', '.join(missed)}"
        if not self.may_stop and (needless := _stopped(self.actions).keys() - _stopped(self.wanted)):
            yield f"needless stop: {', '.join(sorted(needless))}"
        spare, lacking = self._paired()
        yield from (f"not sent: {_text(one)}" for one in lacking)
        moves = [one for one in self.wanted if one.skill != "stop"]
        if not (
            spare or lacking or all(map(ExpectedAction.fits, moves, (a for a in self.actions if a.skill != "stop")))
        ):
            yield "the steps were sent in another order"

    def wrong_moves(self) -> list[Action]:
        return self._paired()[0]

    def missed_stops(self) -> list[str]:
        return list(_stopped(self.wanted) - _stopped(self.actions))

    def _paired(self) -> tuple[list[Action], list[ExpectedAction]]:
        """Return the moves that were not expected, and the expected ones that did not come."""
        spare, lacking = [], [one for one in self.wanted if one.skill != "stop"]
        for action in (action for action in self.actions if action.skill != "stop"):
            if match := next((one for one in lacking if one.fits(action)), None):
                lacking.remove(match)
            else:
                spare.append(action)
        return spare, lacking


def _reply_misses(expect: Expectation, played: DrillResult, site: Site) -> Iterator[str]:
    last = played.turns[-1]
    shown = expect.actions if last.actions or not expect.kind else None  # a question may be allowed in their place
    if expect.kind and last.kind not in expect.kind:
        yield f"the last turn was {last.kind}, and not {' or '.join(expect.kind)}"
    elif shown is not None and any(_Comparison(_each_robot(shown, site), last.actions).misses()):
        wanted, got = ("; ".join(map(_text, actions)) or "nothing" for actions in (shown, last.actions))
        yield f"it gave {got}, and not {wanted}"
    given = command_of(last) or {"name": "no command", "args": {}}
    if (command := expect.command) and not (command.name == given["name"] and _holds(command.args, given["args"])):
        yield f"it was taken for {json.dumps(given)}, and not {json.dumps(command.model_dump())}"
    sent = dict(zip(map(_text, played.executed), played.executed_terms, strict=False))
    had = [(one, played.terms[-1]) for one in shown or () if one.terms]
    had += [(one, sent[_text(a)]) for one in expect.executed if one.terms for a in played.executed if one.fits(a)]
    for one, terms in had:
        if not _holds(one.terms, {"priority": "normal"} | terms):
            yield f"{_text(one)} has {json.dumps(terms)}, and not {json.dumps(one.terms)}"
    yield from (f"the reply lacks “{word}”" for word in expect.mentions if word.casefold() not in last.text.casefold())


def _holds(wanted: Mapping[str, object], got: Mapping[str, object]) -> bool:
    return all(_same(value, got.get(name)) for name, value in wanted.items())


def _each_robot(expected: Sequence[ExpectedAction], site: Site) -> list[ExpectedAction]:
    return [
        one.model_copy(update={"robot": robot})
        for one in expected
        for robot in (_matching(one.robot, site) if one.skill == "stop" else [one.robot])
    ]


def _matching(pattern: str, site: Site) -> list[str]:
    return [name for name in site.robots if fnmatchcase(name, pattern)]


def _stopped(actions: Sequence[Action | ExpectedAction]) -> Counter[str]:
    return Counter(action.robot for action in actions if action.skill == "stop")


def _same(wanted: object, got: object, *, ordered: bool = True) -> bool:
    match wanted, got:
        case bool(), _:
            return wanted is bool(got)
        case int() | float() as one, int() | float() as other:
            whole = isinstance(one, int) and isinstance(other, int)
            return one == other if whole else abs(one) < 1e12 and math.isclose(one, other, rel_tol=TOLERANCE)
        case str(one), str(other):
            return one.casefold() == other.casefold()
        case list(these), list() | tuple() as those if len(these) == len(those):
            if ordered:
                return all(map(_same, these, those))
            return all(any(_same(a, b) for b in those) for a in these) and all(
                any(_same(a, b) for a in these) for b in those
            )
    return wanted == got or (wanted == [] and got is None)


def _text(action: Action | ExpectedAction) -> str:
    return f"{action.robot} {action.skill}" + f" {json.dumps(dict(action.args), ensure_ascii=False)}" * bool(
        action.args
    )


@dataclass(frozen=True)
class MarkedDrill:
    """One conversation with its marks."""

    group: str | None
    played: DrillResult
    marks: Marks
    usages: tuple[SentenceUsage, ...]


@dataclass(frozen=True)
class Stage:
    """The successes and times of one stage: understanding, dispatch or execution."""

    succeeded: int
    tried: int
    median_ms: float | None
    p95_ms: float | None


@dataclass(frozen=True)
class ModelUse:
    """What the language model was asked, and what that cost."""

    sentences: int
    repaired: int
    fell_back: dict[str, int]
    """How often the built-in parser answered instead, by the kind of failure."""
    seconds: float
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True)
class DrillTotals:
    """The marks of several conversations, summed up."""

    conversations: int
    right: int
    wrong_moves: int
    missed_stops: int
    understanding: Stage
    dispatch: Stage
    execution: Stage
    """The times of this stage are simulated."""
    model: ModelUse | None


@dataclass(frozen=True)
class Scorecard:
    """The totals of all conversations, and of each group."""

    total: DrillTotals
    groups: dict[str, DrillTotals]


def scorecard(scored: Sequence[MarkedDrill]) -> Scorecard:
    groups: dict[str, list[MarkedDrill]] = {}
    for one in scored:
        groups.setdefault(one.group or UNGROUPED, []).append(one)
    return Scorecard(_totals(scored), {name: _totals(members) for name, members in groups.items()})


def model_use(usages: Sequence[SentenceUsage]) -> ModelUse | None:
    usage = total_usage(one.usage for one in usages)
    use = ModelUse(
        len(usages),
        sum(one.repaired and not one.failure for one in usages),
        dict(Counter(one.failure for one in usages if one.failure)),
        round(usage.seconds, 3),
        usage.input_tokens,
        usage.output_tokens,
        usage.cost,
    )
    return use if usages else None


def _totals(scored: Sequence[MarkedDrill]) -> DrillTotals:
    marks = [one.marks for one in scored]
    turns = [turn for one in scored for turn in one.played.turns]
    works = [(how, s) for one in scored for how, s in zip(one.played.outcomes, one.played.worked_s, strict=True) if how]
    return DrillTotals(
        len(scored),
        sum(mark.right for mark in marks),
        sum(mark.wrong_moves for mark in marks),
        sum(mark.missed_stops for mark in marks),
        _stage([mark.understood for mark in marks], [turn.ms for turn in turns if turn.kind not in _SENDING]),
        _stage([mark.dispatched for mark in marks], [turn.ms for turn in turns if turn.kind in _SENDING]),
        _stage([how != "failed" for how, _ in works], [s * 1000 for how, s in works if how == "succeeded"]),
        model_use([usage for one in scored for usage in one.usages]),
    )


def _stage(successes: Sequence[bool | None], times_ms: Sequence[float]) -> Stage:
    ranked = sorted(times_ms)
    median, p95 = (round(ranked[math.ceil(share * len(ranked)) - 1], 2) if ranked else None for share in (0.5, 0.95))
    return Stage(successes.count(True), len(successes) - successes.count(None), median, p95)
