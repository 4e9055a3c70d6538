"""Allocates a work cell's tasks round by round, and logs the robots' claims, requests and objections."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agents.dispatch.message_log import DISPATCHER, MessageLog
from agents.dispatch.workcells.board import WorkcellBoard
from agents.dispatch.workcells.claims import Claim, ClaimResolver
from agents.dispatch.workcells.handovers import ChainFinder
from agents.safety.envelope import WorkcellEnvelope
from agents.trace import OBJECTION
from robots.core.message import Message
from robots.core.workspace import Move, Setback, Survey, WorkTask
from robots.site.robot import Robot

TRIES = 2
"""A robot that has failed at a move this often leaves it to others."""
CLAIMS_A_ROUND = 2
FRESH_STARTS = 2
"""How often, with nothing else left to do, all that has failed is tried again."""
_Try = tuple[str, str, str]
"""A robot, a task and a move."""


@dataclass(frozen=True)
class Team:
    """The robots of a work cell's goal, with its envelope, task board and message log."""

    envelope: WorkcellEnvelope
    board: WorkcellBoard
    messages: MessageLog
    robots: dict[str, Robot]
    """The robots that have not dropped out."""


class RoundAllocator:
    """Chooses the claims of each round, and keeps robots from moves at which they have failed too often."""

    def __init__(self, team: Team, survey: Survey) -> None:
        self.team, self.survey, self.chains = team, survey, ChainFinder(survey, team.robots)
        self.failures: dict[_Try, list[Message]] = {}
        self._withdrawn: set[tuple[str, str]] = set()
        self._refusals: Counter[str] = Counter()
        self._said: set[tuple[str, str]] = set()
        self._fresh_starts = 0

    def begin(self) -> None:
        """Assign the tasks as the card showed them."""
        team, board = self.team, self.team.board
        tasks = [task for task in board.open if task.key in team.envelope.chains]
        for task in tasks:
            chain = team.envelope.chains[task.key]
            board.set(task.key, status="assigned", robot=chain[0], way=chain)
        for robot in team.robots:
            if own := [task for task in tasks if robot in team.envelope.chains[task.key]]:
                numbers = ", ".join(str(board.facts[task.key].number + 1) for task in own)
                team.messages.show(DISPATCHER, robot, f"You have a part in task{'s' * (len(own) > 1)} {numbers}.")

    def open_round(self, survey: Survey) -> None:
        """Start a round from a fresh survey, and free the tasks whose chain no longer works."""
        self.survey, self.chains = survey, ChainFinder(survey, self.team.robots, self._barred)
        self._withdrawn, self._refusals, self._said = set(), Counter(), set()
        board = self.team.board
        for task in board.open:
            fact = board.facts[task.key]
            if fact.way and fact.status == "running" and fact.way not in self.chains.of(task):
                board.set(
                    task.key, "its handover chain has changed", status="waiting", robot=task.holder, way=(), spots=()
                )

    def claims(self) -> list[Claim]:
        """Return the claims that are left to plan in this round, and announce the new ones."""
        team = self.team
        resting = {(r, task.key) for r, n in self._refusals.items() if n >= CLAIMS_A_ROUND for task in team.board.open}
        resting |= {(robot, task.key) for task in self._left_out() for robot in team.robots}
        pooled = team.board.pooled()
        claims = ClaimResolver(
            self.survey, self.chains, team.board.open, pooled, team.robots, self._withdrawn | resting
        ).claims()
        for claim in claims:
            if (claim.robot, claim.task.key) not in self._said:
                self._said.add((claim.robot, claim.task.key))
                self._announce(claim)
        return claims

    def set_back(self, claims: Sequence[Claim], setbacks: Sequence[Setback]) -> None:
        """Withdraw a claim for each setback. A robot has only so many claims, so the planning of a round ends."""
        for setback in setbacks:
            involved = [claim for claim in claims if claim.moves.keys() & setback.robots] or list(claims)
            claim = involved[-1]
            robot = next((robot for robot in reversed(claim.moves) if robot in setback.robots), claim.robot)
            if (robot, claim.task.key) in self._withdrawn:
                continue
            self._withdrawn.add((robot, claim.task.key))
            self._refusals[robot] += 1
            if others := ", ".join(other.robot for other in involved[:-1]):
                text = f"You first: {self.team.board.name(claim.task)} waits. {setback.reason}"
                self.team.messages.show(robot, others, text)
            else:
                self.failed(claim, robot, setback.reason)

    def agreed(self, claims: Sequence[Claim]) -> None:
        """Mark the tasks of a planned round as running."""
        for claim in claims:
            self.team.board.set(claim.task.key, status="running", robot=claim.robot, way=claim.chain, spots=claim.spots)

    def succeeded(self, claim: Claim) -> None:
        team, key = self.team, claim.task.key
        if claim.puts_down:
            rest = claim.chain[1:]
            team.board.set(key, "put down", robot=next(iter(rest), None), way=rest, spots=claim.spots[1:])
            # It lies elsewhere now, so whoever could not take it may try again.
            self.failures = {t: why for t, why in self.failures.items() if t[1:] != (key, _TAKE)}
            if rest:
                team.messages.show(claim.robot, rest[0], f"{_item(claim.task)} is at {claim.spots[0]}: over to you.")

    def failed(self, claim: Claim, robot: str, reason: Message) -> None:
        team = self.team
        self.failures.setdefault(_try(robot, claim.task, claim.moves[robot]), []).append(reason)
        team.messages.show(robot, DISPATCHER, f"I object to {team.board.name(claim.task)}. {reason}", topic=OBJECTION)

    def tries_again(self) -> bool:
        """Decide whether another round could go better, after one in which no robot could do anything."""
        if self._withdrawn:
            return True
        if not self.failures or self._fresh_starts == FRESH_STARTS:
            return False
        self._fresh_starts += 1
        self.failures = {}
        self.team.messages.show(DISPATCHER, "robots", "Nothing else is left. Try again what has failed.")
        return True

    def _left_out(self) -> list[WorkTask]:
        """Return the tasks that the card left out. An item in hand with no chain is not listed: it may be put aside."""
        left_out = self.team.envelope.left_out
        return [task for task in self.team.board.open if task.key in left_out and self.chains.of(task)]

    def _barred(self, robot: str, task: WorkTask, move: Move) -> Message | None:
        reasons = self.failures.get(_try(robot, task, move), []) if self.failures else []
        return reasons[-1] if len(reasons) >= TRIES else None

    def _announce(self, claim: Claim) -> None:
        messages, board, task = self.team.messages, self.team.board, claim.task
        fact, name = board.facts[task.key], board.name(task)
        if not task.holder:
            instead = f" {fact.way[0]} had it, but I am free." if fact.way and fact.way[0] != claim.robot else ""
            messages.show(claim.robot, DISPATCHER, f"I claim {name}: {task.title}.{instead}")
        if claim.puts_down and not claim.chain[1:]:
            messages.show(claim.robot, DISPATCHER, f"I put {name} aside. {self.chains.why_none(task)}")
        elif (claim.chain, claim.spots) != (fact.way, fact.spots):
            for (giver, taker), spot in zip(pairwise(claim.chain), claim.spots, strict=True):
                why = self.chains.cannot_finish(giver, task)
                messages.show(giver, taker, f"Will you take {_item(task)} over at {spot}? {why}")
        if claim.helper and claim.move.helper:
            skill = self.team.robots[claim.helper].skills[claim.move.helper.skill]
            messages.show(claim.robot, claim.helper, f"Help me with {name}: {skill.describe(claim.move.helper.args)}.")


_TAKE = "take"


def _try(robot: str, task: WorkTask, move: Move) -> _Try:
    return robot, task.key, _TAKE if move == task.take else f"{move.skill} {sorted(move.args.items())}"


def _item(task: WorkTask) -> str:
    return task.item or "the item"
