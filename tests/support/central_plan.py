"""The baseline of one central plan: every round is fixed before the first, and nothing that happens changes it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.dispatch.message_log import MessageLog
from agents.dispatch.pool import Pool
from agents.dispatch.workcells.board import WorkcellBoard
from agents.dispatch.workcells.claims import Claim
from agents.dispatch.workcells.round_allocator import RoundAllocator, Team
from memory.pool import PoolTable
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.core.message import Message
from robots.core.workspace import Move, Setback, Survey
from robots.kinds.arm.skills import foreseen
from robots.kinds.arm.state import BenchState
from robots.kinds.arm.survey import BenchSurvey

MOST_ROUNDS = 200
SEARCHES = 3
"""For a move that the motion planner refuses even alone."""


class CentralPlan(RoundAllocator):
    """It plans with the agents' own rules, on a bench where every move comes out as meant.

    A round that the motion planner refuses is made one move at a time. A move that is still refused, or that fails, is
    passed over: no other arm, spot or order is tried.
    """

    def __init__(self, team: Team, survey: Survey) -> None:
        super().__init__(team, survey)
        assert isinstance(survey, BenchSurvey)
        self._script, self._refused = deque(_rounds(team, survey)), 0

    def begin(self) -> None:
        pass

    def claims(self) -> list[Claim]:
        return self._script[0] if self._script else []

    def set_back(self, claims: Sequence[Claim], setbacks: Sequence[Setback]) -> None:
        self._refused += len(claims) == 1
        if len(claims) > 1:
            self._script.popleft()
            self._script.extendleft([claim] for claim in reversed(claims))
        elif self._refused == SEARCHES:
            self.agreed(claims)

    def agreed(self, claims: Sequence[Claim]) -> None:
        self._script.popleft()
        self._refused = 0

    def succeeded(self, claim: Claim) -> None:
        pass

    def failed(self, claim: Claim, robot: str, reason: Message) -> None:
        pass


def _rounds(team: Team, survey: BenchSurvey) -> Iterator[list[Claim]]:
    clock, store = SimulatedClock(), Store()
    board = WorkcellBoard(1, "", team.envelope.zone, Pool(PoolTable(store), clock))
    board.update(survey.tasks(team.envelope.job))
    allocator = RoundAllocator(replace(team, board=board, messages=MessageLog(lambda message: None, clock)), survey)
    allocator.begin()
    for _ in range(MOST_ROUNDS):
        allocator.open_round(survey)
        if not (claims := allocator.claims()):
            break
        yield claims
        allocator.agreed(claims)
        for claim in claims:
            allocator.succeeded(claim)
            for robot, move in claim.moves.items():
                survey = BenchSurvey(_as_meant(survey.state, robot, move), 0, survey.planner)
        board.update(survey.tasks(team.envelope.job))
    store.close()


def _as_meant(before: BenchState, robot: str, move: Move) -> BenchState:
    """Apply a move as it was meant: a vessel takes its contents, and what is poured or wiped lands in its target."""
    bench, name = before.bench, move.args["thing"]
    after = foreseen(before, bench.arms[robot], move)
    if move.skill == "wipe":
        x, y = bench.areas[move.args["into"]].at_m
        moved = {item.name: replace(after.poses[item.name], x_m=x, y_m=y) for item in bench.of_sort(name)}
    else:
        beads = (item.name for item in bench.items.values() if item.loose and before.is_inside(item.name, name))
        moved = dict.fromkeys(beads, after.poses[move.args.get("into", name)])
    return replace(after, poses={**after.poses, **moved})
