"""Reads and scores a plan as a model writes it, in `move_to_cell` lines or as `FAIL`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from backends.errors import InputError
from backends.files import read_text
from grids.grid import Cell, Grid
from grids.route import RouteRequest
from grids.verify import Violation, ViolationKind, verify_moves

FULL_SCORE = 1000
POINTS: Mapping[ViolationKind, int] = {
    "collision": -150,
    "missed_checkpoint": -125,
    "off_grid": -125,
    "diagonal": -100,
    "wrong_order": -125,
    "revisit": -20,
}
MAX_MOVES = 10_000
MAX_PLAN_BYTES = 4 * 2**20

_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,6}[.):])\s+")
_FAIL = re.compile(r"fail\b[\s:,.-]*(.*)", re.IGNORECASE)
_MOVE = re.compile(r"move_to_cell[\s(:]+(.{1,80}?)[\s).,;]*(?:#.*)?", re.IGNORECASE)
_NAMED = re.compile(r"(row|col)(?:umn)?\s*[=:]\s*([-+]?\d{1,12})[\s,;]*(row|col)(?:umn)?\s*[=:]\s*([-+]?\d{1,12})")


@dataclass(frozen=True)
class WrittenPlan:
    """The target cells of a written plan, or its reason for giving up."""

    targets: tuple[Cell, ...] = ()
    failure: str | None = None
    """The reason after `FAIL`, which may be empty; None for a plan of moves."""


@dataclass(frozen=True)
class Score:
    """The points that a plan earns, and the violations that cost it the rest."""

    points: int
    violations: tuple[Violation, ...] = ()


def read_plan(path: Path) -> WrittenPlan:
    return parse_plan(read_text(path, MAX_PLAN_BYTES), path)


def parse_plan(text: str, source: object) -> WrittenPlan:
    """Parse a plan, skipping blank lines, comments, code fences and list marks. An `InputError` names `source`."""
    targets: list[Cell] = []
    for number, whole_line in enumerate(text.split("\n"), 1):
        line = " ".join(whole_line.split())[:1000].strip("\ufeff\x1a")
        if not line or line.startswith(("#", "```")):
            continue
        line = (line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line).strip("`")
        if failure := _FAIL.match(line):
            return WrittenPlan(failure=failure[1])
        if (target := _target(line)) is None:
            remedy = "Write `move_to_cell row=R col=C` or `FAIL reason`."
            raise InputError(source, f"line {number}", f"“{line[:40]}” is not a move", remedy)
        targets.append(target)
        if len(targets) > MAX_MOVES:
            raise InputError(source, f"line {number}", f"a plan has at most {MAX_MOVES:,} moves")
    if not targets:
        raise InputError(source, "", "holds no moves", "Write `move_to_cell row=R col=C` lines or `FAIL reason`.")
    return WrittenPlan(tuple(targets))


def score_plan(
    grid: Grid, start: Cell, checkpoints: Sequence[Cell], plan: WrittenPlan, *, strict: bool = False
) -> Score:
    """Score a plan, with no lower limit. If `strict`, checkpoints are due in order and no cell may be entered twice."""
    if plan.failure is not None:
        return Score(0)
    # A checkpoint is reached once and for all, even one that the robot starts on or that shares a cell.
    visit = tuple(sorted((cell for cell in checkpoints if cell != start), key=checkpoints.index))
    violations = verify_moves(grid, RouteRequest(start, visit, ordered=strict, no_revisit=strict), plan.targets)
    return Score(FULL_SCORE + sum(POINTS[violation.kind] for violation in violations), violations)


def _target(line: str) -> Cell | None:
    move = _MOVE.fullmatch(line)
    named = move and _NAMED.fullmatch(move[1].lower())
    if not named or named[1] == named[3]:
        return None
    first, second = int(named[2]), int(named[4])
    return (first, second) if named[1] == "row" else (second, first)
