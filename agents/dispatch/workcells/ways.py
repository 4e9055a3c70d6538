"""Through whose hands a task can go, as things stand. Pure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from agents.safety.envelope import Way
from robots.core.message import Message, msg
from robots.core.workspace import Handover, Move, Survey, WorkTask
from robots.site.model import Robot

MOST_WAYS = 16
Barred = Callable[[str, WorkTask, Move], Message | None]
"""Why a robot will not try a move again."""


class Ways:
    def __init__(self, survey: Survey, crew: Mapping[str, Robot], barred: Barred = lambda *asked: None) -> None:
        self._survey, self._crew, self._barred = survey, crew, barred
        self._found: dict[str, tuple[Way, ...]] = {}

    def of(self, task: WorkTask) -> tuple[Way, ...]:
        """Those with the fewest handovers."""
        if task.key not in self._found:
            self._found[task.key] = self._search(task)
        return self._found[task.key]

    def objection(self, robot: str, task: WorkTask, move: Move) -> Message | None:
        if reason := self._beyond(robot, task, move):
            return reason
        if move.helper and not self.helpers(robot, task, move):
            return msg("No other robot can help {robot} with it.", robot=robot)
        return None

    def cannot_finish(self, robot: str, task: WorkTask) -> Message | None:
        return next(filter(None, (self.objection(robot, task, move) for move in task.moves)), None)

    def helpers(self, robot: str, task: WorkTask, move: Move) -> list[str]:
        """The best first."""
        if (helper := move.helper) is None:
            return []
        able = (other for other in self._crew if other != robot and not self._beyond(other, task, helper))
        return sorted(able, key=lambda other: self._survey.cost_s(other, helper))

    def handovers(self, task: WorkTask, giver: str, taker: str) -> list[Handover]:
        return [h for h in self._survey.handovers(task, giver, taker) if not self._beyond(giver, task, h.move)]

    def why_none(self, task: WorkTask) -> Message:
        """In the words of the robot that comes nearest."""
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
        """By key, each with its reason: those that have no way, and then those that wait for one of them."""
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

    def _search(self, task: WorkTask) -> tuple[Way, ...]:
        """Outwards from the robots that can begin, until one is met that can finish."""
        if task.holder:
            rings = [[task.holder] * (task.holder in self._crew)]
        else:
            rings = [[robot for robot in self._crew if not (task.take and self.objection(robot, task, task.take))]]
        givers: dict[str, list[str]] = {robot: [] for robot in rings[0]}
        while ring := rings[-1]:
            if last := [robot for robot in ring if not self.cannot_finish(robot, task)]:
                return tuple(islice((way for robot in last for way in _ending_in(robot, givers)), MOST_WAYS))
            takers = [robot for robot in self._crew if robot not in givers and (task.take or task.holder)]
            found = {taker: [giver for giver in ring if self.handovers(task, giver, taker)] for taker in takers}
            rings.append([taker for taker in takers if found[taker]])
            givers |= {taker: found[taker] for taker in rings[-1]}
        return ()


def _ending_in(robot: str, givers: Mapping[str, list[str]]) -> Iterator[Way]:
    if not givers[robot]:
        yield (robot,)
    for giver in givers[robot]:
        yield from ((*way, robot) for way in _ending_in(giver, givers))
