"""Finds the chains of robots through whose hands a work cell's task can go."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from agents.safety.envelope import HandoverChain
from robots.core.message import Message, msg
from robots.core.workspace import Handover, Move, Survey, WorkTask
from robots.site.robot import Robot

MOST_CHAINS = 16
Barred = Callable[[str, WorkTask, Move], Message | None]
"""Returns the reason why a robot will not try a move again, or None if it will."""


class ChainFinder:
    """Searches one survey of the work cell for handover chains, and explains why a task has none."""

    def __init__(self, survey: Survey, crew: Mapping[str, Robot], barred: Barred = lambda *asked: None) -> None:
        self._survey, self._crew, self._barred = survey, crew, barred
        self._found: dict[str, tuple[HandoverChain, ...]] = {}

    def of(self, task: WorkTask) -> tuple[HandoverChain, ...]:
        """Return the task's chains that have the fewest handovers."""
        if task.key not in self._found:
            self._found[task.key] = self._search(task)
        return self._found[task.key]

    def objection(self, robot: str, task: WorkTask, move: Move) -> Message | None:
        """Return the reason why the robot cannot make this move, or None if it can."""
        if reason := self._beyond(robot, task, move):
            return reason
        if move.helper and not self.helpers(robot, task, move):
            return msg("No other robot can help {robot} with it.", robot=robot)
        return None

    def cannot_finish(self, robot: str, task: WorkTask) -> Message | None:
        return next(filter(None, (self.objection(robot, task, move) for move in task.moves)), None)

    def helpers(self, robot: str, task: WorkTask, move: Move) -> list[str]:
        """Return the robots that could help with the move, the quickest first."""
        if (helper := move.helper) is None:
            return []
        able = (other for other in self._crew if other != robot and not self._beyond(other, task, helper))
        return sorted(able, key=lambda other: self._survey.cost_s(other, helper))

    def handovers(self, task: WorkTask, giver: str, taker: str) -> list[Handover]:
        return [h for h in self._survey.handovers(task, giver, taker) if not self._beyond(giver, task, h.move)]

    def why_none(self, task: WorkTask) -> Message:
        """Explain why the task has no chain, with the objection of the robot that comes nearest."""
        if task.holder and task.holder not in self._crew:
            return msg("{robot} has it in hand, and takes no part.", robot=task.holder)
        for move in (*filter(None, [task.take]), *task.moves):
            reasons = {robot: self.objection(robot, task, move) for robot in self._crew}
            if reasons and all(reasons.values()):
                tried = (self._barred(robot, task, move) for robot in self._crew)
                nearest = min(reasons, key=lambda robot: self._survey.cost_s(robot, move))
                return next(filter(None, (*tried, reasons[nearest])))
        return msg("It cannot be handed over to a robot that could finish it.")

    def undoable(self, tasks: Sequence[WorkTask]) -> dict[str, tuple[WorkTask, Message]]:
        """Return, by key and with a reason, the tasks that have no chain and those that wait for one of them."""
        found = {task.key: (task, self.why_none(task)) for task in tasks if not self.of(task)}
        while waiting := [task for task in tasks if task.key not in found and found.keys() & task.after]:
            for task in waiting:
                first = next(found[key][0] for key in task.after if key in found)
                found[task.key] = task, msg("It must wait for: {task}.", task=first.title)
        return found

    def _beyond(self, robot: str, task: WorkTask, move: Move) -> Message | None:
        if move.skill not in self._crew[robot].skills:
            return msg("{robot} lacks the skill “{skill}”.", robot=robot, skill=Message(move.skill.replace("_", " ")))
        return self._barred(robot, task, move) or self._survey.cannot(robot, move)

    def _search(self, task: WorkTask) -> tuple[HandoverChain, ...]:
        """Search breadth first from the robots that can begin the task, until one is met that can finish it."""
        if task.holder:
            rings = [[task.holder] * (task.holder in self._crew)]
        else:
            rings = [[robot for robot in self._crew if not (task.take and self.objection(robot, task, task.take))]]
        givers: dict[str, list[str]] = {robot: [] for robot in rings[0]}
        while ring := rings[-1]:
            if last := [robot for robot in ring if not self.cannot_finish(robot, task)]:
                return tuple(islice((chain for robot in last for chain in _ending_in(robot, givers)), MOST_CHAINS))
            takers = [robot for robot in self._crew if robot not in givers and (task.take or task.holder)]
            found = {taker: [giver for giver in ring if self.handovers(task, giver, taker)] for taker in takers}
            rings.append([taker for taker in takers if found[taker]])
            givers |= {taker: found[taker] for taker in rings[-1]}
        return ()


def _ending_in(robot: str, givers: Mapping[str, list[str]]) -> Iterator[HandoverChain]:
    if not givers[robot]:
        yield (robot,)
    for giver in givers[robot]:
        yield from ((*chain, robot) for chain in _ending_in(giver, givers))
