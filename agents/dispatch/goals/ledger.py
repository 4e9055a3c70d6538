"""The tasks of one goal: who has which, and how each came there."""

import math
from collections import deque
from dataclasses import replace

from agents.dispatch.goals.assignment import assign, dealt
from agents.dispatch.goals.estimates import Outlook
from agents.dispatch.goals.member import Crew, Member
from agents.dispatch.goals.swaps import Swap
from agents.dispatch.message_log import MANAGER
from agents.dispatch.pool import Pool
from agents.dispatch.pool_entries import GoalFact, TaskFact, TaskStatus
from agents.trace import OBJECTION
from robots.core.message import Message, msg


class GoalTasks:
    def __init__(self, crew: Crew, title: str, pool: Pool) -> None:
        self._crew, self._pool, chores = crew, pool, crew.envelope.checked_tasks
        self.tasks = [TaskFact(crew.number, n, str(chore.title), "waiting", None) for n, chore in enumerate(chores)]
        self.reasons: dict[int, Message] = {}
        """Why each task last changed hands, or was refused."""
        self.fetched = {
            number
            for number, chore in enumerate(chores)
            if chore.task.begun_by and crew.members[chore.task.begun_by].agent.link.state().carrying
        }
        """Unfinished tasks whose load is known to have left its place."""
        self._goal = GoalFact(crew.number, title, crew.envelope.zone, tuple(range(1, len(chores) + 1)), "running")
        self._barred: set[tuple[str, int]] = set()
        self._dealt = 0
        self._unplaced = False
        pool.put(self._goal, MANAGER)
        for task in self.tasks:
            pool.put(task, MANAGER)

    def having(self, *statuses: TaskStatus) -> list[int]:
        return [task.number for task in self.tasks if task.status in statuses]

    def set(self, number: int, status: TaskStatus, robot: str | None, reason: Message | str = "") -> None:
        if status in ("waiting", "dropped") and (begun_by := self._crew.envelope.checked_tasks[number].task.begun_by):
            status, robot = "stranded", begun_by
        self.tasks[number] = replace(self.tasks[number], status=status, robot=robot)
        self._pool.put(self.tasks[number], robot or MANAGER, str(reason))
        self._unplaced |= status == "waiting"
        if isinstance(reason, Message):
            self.reasons[number] = reason

    def begin(self) -> None:
        """As the card showed it."""
        for robot, numbers in self._crew.envelope.assignment.items() if self._crew.teamwork.allocation else ():
            self._offer(self._crew.members[robot], list(numbers))
        self._unplaced = True

    def hand_back(self, member: Member, numbers: list[int], reason: Message) -> None:
        if numbers:
            self._crew.messages.say(member.name, MANAGER, f"I hand back {_named(numbers)}. {reason}")
        for number in numbers:
            self._barred.add((member.name, number))
            self.set(number, "waiting", None, reason)

    def review(self) -> None:
        """The obstacles have changed, so each robot goes through its tasks again."""
        self.think_again()
        for member in self._crew.members.values():
            queue, member.queue = member.queue, deque()
            for number in queue:
                if objection := member.objection(number):
                    self.hand_back(member, [number], objection)
                else:
                    member.queue.append(number)

    def think_again(self) -> None:
        """Something has changed that may let a task be taken that every robot has refused."""
        if waiting := self.having("waiting"):
            self._barred = {(robot, number) for robot, number in self._barred if number not in waiting}
            self._unplaced = True

    def place(self) -> None:
        """Each objection bars one pair, so this ends."""
        crew = self._crew
        while self._unplaced and crew.members and (waiting := self.having("waiting")):
            self._unplaced = False
            if crew.teamwork.allocation:
                outlooks = [self._outlook(member) for member in crew.members.values()]
                given = assign(
                    outlooks, {n: crew.envelope.checked_tasks[n] for n in waiting}, crew.distances, self._barred
                )
            else:
                given, self._dealt = (
                    dealt(list(crew.members), waiting, self._barred, self._dealt),
                    self._dealt + len(waiting),
                )
            for robot, numbers in given.items():
                self._offer(crew.members[robot], numbers)

    def grant(self, swap: Swap) -> None:
        back = "" if swap.gives is None else f" for task {swap.gives + 1}"
        text = (
            f"We have agreed that {swap.asker.name} takes task {swap.takes + 1}{back}; it saves {swap.saves_s:.0f} s."
        )
        self._crew.messages.say(f"{swap.asker.name}, {swap.other.name}", MANAGER, text)
        moves = [
            (swap.takes, swap.other, swap.asker),
            *([] if swap.gives is None else [(swap.gives, swap.asker, swap.other)]),
        ]
        if all((self.tasks[n].status, self.tasks[n].robot) == ("assigned", giver.name) for n, giver, _ in moves):
            for number, giver, taker in moves:
                giver.queue.remove(number)
                taker.queue.append(number)
                self.set(number, "assigned", taker.name, f"agreed with {giver.name}")

    def close(self, status: str, reason: Message) -> None:
        for number in self.having("waiting", "assigned", "running"):
            self.set(number, "dropped", None, self._why_undone(number, reason) if status == "failed" else reason)
        done = tuple(number + 1 for number in self.having("done"))
        changed = "" if done == self._goal.tasks else f"tasks were given up. {reason}"
        self._pool.put(replace(self._goal, tasks=done, status=status), MANAGER, changed)

    def _why_undone(self, number: int, otherwise: Message) -> Message:
        crew = self._crew
        starts = [lane.cell for lane in crew.traffic.lanes.values()]
        for stop in crew.envelope.checked_tasks[number].stops if starts else ():
            if all(crew.distances.steps(start, stop) == math.inf for start in starts):
                return msg("No way to {cell} is open.", cell=stop)
        return self.reasons.get(number, otherwise)

    def _offer(self, member: Member, numbers: list[int]) -> None:
        messages = self._crew.messages
        if numbers:
            messages.say(MANAGER, member.name, "; ".join(f"Task {n + 1}: {self.tasks[n].title}" for n in numbers))
        taken = []
        for number in numbers:
            objection = member.objection(number)
            messages.acted(well=objection is None)
            if objection:
                messages.say(member.name, MANAGER, f"I object to task {number + 1}. {objection}", topic=OBJECTION)
                self._barred.add((member.name, number))
                self.reasons[number], self._unplaced = objection, True
                if self._crew.envelope.checked_tasks[number].task.begun_by:
                    self.set(number, "stranded", self._crew.envelope.checked_tasks[number].task.begun_by, objection)
            else:
                member.queue.append(number)
                taken.append(number)
                self.set(number, "assigned", member.name)
        if taken:
            messages.say(member.name, MANAGER, f"I accept {_named(taken)}.")

    def _outlook(self, member: Member) -> Outlook:
        """As the pool has it. Where it has nothing, or a dead end that may be a round old, the robot is asked."""
        crew, robot = self._crew, member.agent.robot
        fact = crew.pool.robot(member.name) if crew.teamwork.pool else None
        if fact is None or fact.plan[0] != crew.number or fact.range_m <= 0:
            crew.messages.count(news=False)
            crew.messages.count(news=True)
            return member.outlook()
        return Outlook.of(robot, fact.free_at, fact.battery, fact.free_in_s)._replace(range_m=fact.range_m)


def _named(numbers: list[int]) -> str:
    return f"task{'s' * (len(numbers) > 1)} {', '.join(str(number + 1) for number in numbers)}"
