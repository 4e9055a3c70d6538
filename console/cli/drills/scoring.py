"""What a drill expects, and how one played conversation measures up to it."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agents.language.meaning import TurnKind
from console.cli.drills.player import Drill, Played
from robots.core.action import Action
from robots.site.model import Site

TOLERANCE = 0.01
_OR_ONE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Expected(BaseModel):
    model_config = ConfigDict(extra="forbid")
    robot: str
    """A pattern such as `courier-*` means any one of them; for a stop, all of them."""
    skill: str
    args: dict[str, Any] = Field(default_factory=dict)

    def fits(self, action: Action) -> bool:
        """Arguments that the file leaves out may have any value."""
        unordered = ("avoid", "via", *["visit"] * (not action.args.get("ordered")))
        named = self.skill == action.skill and fnmatchcase(action.robot, self.robot)
        return named and all(
            _same(wanted, action.args.get(name), ordered=name not in unordered) for name, wanted in self.args.items()
        )


class Expectation(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Annotated[list[TurnKind], _OR_ONE] = Field(default_factory=list)
    actions: list[Expected] | None = None
    executed: list[Expected] = Field(default_factory=list)
    mentions: Annotated[list[str], _OR_ONE] = Field(default_factory=list)


class ScoredDrill(Drill):
    group: str | None = None
    expect: Expectation | None = None
    example: ClassVar[str] = '{"say": ["spot, sit"], "expect": {"kind": ["proposal"], "executed": []}}'

    def unknown_robots(self, site: Site) -> list[str]:
        expected = (*(self.expect.actions or ()), *self.expect.executed) if self.expect else ()
        return super().unknown_robots(site) + [one.robot for one in expected if not _matching(one.robot, site)]


@dataclass(frozen=True)
class Marks:
    misses: tuple[str, ...]
    understood: bool
    dispatched: bool | None
    """None where nothing was to be sent, or the order was not understood."""
    wrong_moves: int
    missed_stops: int

    @property
    def right(self) -> bool:
        return not self.misses


def marked(expect: Expectation, played: Played, site: Site) -> Marks:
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
    wanted: Sequence[Expected]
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
        if not (spare or lacking or all(map(Expected.fits, moves, (a for a in self.actions if a.skill != "stop")))):
            yield "the steps were sent in another order"

    def wrong_moves(self) -> list[Action]:
        return self._paired()[0]

    def missed_stops(self) -> list[str]:
        return list(_stopped(self.wanted) - _stopped(self.actions))

    def _paired(self) -> tuple[list[Action], list[Expected]]:
        """The moves that were not expected, and the expected ones that did not come."""
        spare, lacking = [], [one for one in self.wanted if one.skill != "stop"]
        for action in (action for action in self.actions if action.skill != "stop"):
            if match := next((one for one in lacking if one.fits(action)), None):
                lacking.remove(match)
            else:
                spare.append(action)
        return spare, lacking


def _reply_misses(expect: Expectation, played: Played, site: Site) -> Iterator[str]:
    last = played.turns[-1]
    shown = expect.actions if last.actions or not expect.kind else None  # a question may be allowed in their place
    if expect.kind and last.kind not in expect.kind:
        yield f"the last turn was {last.kind}, and not {' or '.join(expect.kind)}"
    elif shown is not None and any(_Comparison(_each_robot(shown, site), last.actions).misses()):
        wanted, got = ("; ".join(map(_text, actions)) or "nothing" for actions in (shown, last.actions))
        yield f"it gave {got}, and not {wanted}"
    yield from (f"the reply lacks “{word}”" for word in expect.mentions if word.casefold() not in last.text.casefold())


def _each_robot(expected: Sequence[Expected], site: Site) -> list[Expected]:
    return [
        one.model_copy(update={"robot": robot})
        for one in expected
        for robot in (_matching(one.robot, site) if one.skill == "stop" else [one.robot])
    ]


def _matching(pattern: str, site: Site) -> list[str]:
    return [name for name in site.robots if fnmatchcase(name, pattern)]


def _stopped(actions: Sequence[Action | Expected]) -> Counter[str]:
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


def _text(action: Action | Expected) -> str:
    return f"{action.robot} {action.skill}" + f" {json.dumps(dict(action.args), ensure_ascii=False)}" * bool(
        action.args
    )
