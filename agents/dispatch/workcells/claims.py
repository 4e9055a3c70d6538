"""Decides which robot makes which move in one round of a work cell. It changes no state outside itself."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agents.dispatch.pool_entries import WorkcellTaskFact
from agents.dispatch.workcells.handovers import ChainFinder
from agents.safety.envelope import HandoverChain
from robots.core.workspace import Handover, Move, Survey, WorkTask

IN_HAND, HANDED_OVER, ITS_OWN, ANOTHERS = range(4)
"""The ranks of claims: the lowest is granted first."""


@dataclass(frozen=True)
class Claim:
    """One robot's next move on one task."""

    task: WorkTask
    chain: HandoverChain
    """The robots that are to have the task in turn, beginning with the one that claims."""
    move: Move
    spots: tuple[str, ...] = ()
    """A spot for each handover of the chain."""
    helper: str | None = None
    puts_down: bool = False
    """The item goes to a spot, and the task is not finished."""

    @property
    def robot(self) -> str:
        return self.chain[0]

    @property
    def moves(self) -> dict[str, Move]:
        helping = {self.helper: self.move.helper} if self.helper and self.move.helper else {}
        return {self.robot: self.move, **helping}


@dataclass
class ClaimResolver:
    """Grants one round's claims in order of rank, so that no robot, item or spot is claimed twice."""

    survey: Survey
    chains: ChainFinder
    tasks: Sequence[WorkTask]
    pooled: Mapping[str, WorkcellTaskFact]
    crew: Collection[str]
    withdrawn: Collection[tuple[str, str]]
    """The pairs of robot and task whose claim could not be planned in this round."""
    _claims: list[Claim] = field(default_factory=list)

    def claims(self) -> list[Claim]:
        for *_, task, chain in sorted(self._candidates(), key=lambda candidate: candidate[:-2]):
            if claim := self._granted(task, chain):
                self._claims.append(claim)
        for task in self.tasks:
            if task.holder and task.holder in self.crew and self._is_due(task) and not self.chains.of(task):
                self._put_aside(task, task.holder)
        return self._claims

    def _candidates(self) -> Iterator[tuple[int, int, int, float, WorkTask, HandoverChain]]:
        """Yield each possible claim after its sort key. Long chains go first, since spots are scarce."""
        for place, task in enumerate(self.tasks):
            fact = self.pooled.get(task.key)
            for chain in self.chains.of(task) if self._is_due(task) else ():
                agreed = fact is not None and fact.way == chain
                if fact and fact.spots and not agreed:
                    continue
                begun = agreed and fact is not None and fact.status == "running"
                rank = IN_HAND if task.holder else HANDED_OVER if begun else ITS_OWN if agreed else ANOTHERS
                yield rank, -len(chain), place, self.survey.cost_s(chain[0], task.take or task.moves[0]), task, chain

    def _is_due(self, task: WorkTask) -> bool:
        return not (task.after and any(other.key in task.after for other in self.tasks))

    def _granted(self, task: WorkTask, chain: HandoverChain) -> Claim | None:
        if not self._is_free(chain[0], task) or any(claim.task is task for claim in self._claims):
            return None
        if (spots := self._spots(task, chain)) is None or (task.take and self._would_lack_a_helper(task)):
            return None
        move = task.take or (spots[0].move if spots else task.moves[0])
        helper = next(
            (h for h in self.chains.helpers(chain[0], task, move) if self._is_free(h, task, helps=True)), None
        )
        if (move.helper and not helper) or self._is_used(move):
            return None
        return Claim(task, chain, move, tuple(h.spot for h in spots), helper, bool(spots) and not task.take)

    def _is_free(self, robot: str, task: WorkTask, *, helps: bool = False) -> bool:
        holds_another = any(other.holder == robot and (helps or other is not task) for other in self.tasks)
        claimed = any(robot in claim.moves for claim in self._claims)
        return not (claimed or (robot, task.key) in self.withdrawn or (holds_another and task.holder != robot))

    def _is_used(self, move: Move) -> bool:
        wanted = move.uses | (move.helper.uses if move.helper else frozenset())
        return any(wanted & other.uses for claim in self._claims for other in claim.moves.values())

    def _would_lack_a_helper(self, task: WorkTask) -> bool:
        """Decide whether taking this item could leave no robot with a free hand to help."""
        in_hand = (*(other for other in self.tasks if other.holder), *(c.task for c in self._claims if c.task.take))
        return _needs_help(task) and any(_needs_help(other) and other.holder in (None, *self.crew) for other in in_hand)

    def _spots(self, task: WorkTask, chain: HandoverChain) -> list[Handover] | None:
        """Reserve a spot for every handover in advance, so that no item is ever left with nowhere to go."""
        own = self.pooled[task.key].spots if task.key in self.pooled else ()
        taken, spots = self._reserved(task), []
        for giver, taker in pairwise(chain):
            free = [h for h in self.chains.handovers(task, giver, taker) if h.free and h.spot not in taken]
            if not free:
                return None
            spots.append(min(free, key=lambda handover: handover.spot not in own))
            taken.add(spots[-1].spot)
        return spots

    def _reserved(self, task: WorkTask) -> set[str]:
        earlier = (spot for key, fact in self.pooled.items() if key != task.key for spot in fact.spots)
        return {*earlier, *(spot for claim in self._claims for spot in claim.spots)}

    def _put_aside(self, task: WorkTask, robot: str) -> None:
        """Have the robot put down an item that it cannot finish, so that its hand is free for other tasks."""
        spots = (h for other in self.crew if other != robot for h in self.chains.handovers(task, robot, other))
        free = (h for h in spots if h.free and h.spot not in self._reserved(task) and not self._is_used(h.move))
        if self._is_free(robot, task) and (spot := next(free, None)):
            self._claims.append(Claim(task, (robot,), spot.move, (spot.spot,), puts_down=True))


def _needs_help(task: WorkTask) -> bool:
    return any(move.helper for move in task.moves)
