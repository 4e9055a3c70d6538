"""One goal, from its yes to its end."""

from collections.abc import Callable
from dataclasses import replace

from agents.dispatch.goals.fitness import cannot_move
from agents.dispatch.goals.ledger import GoalTasks
from agents.dispatch.goals.member import Crew, Member
from agents.dispatch.goals.rounds import Rounds
from agents.dispatch.goals.surroundings import Surroundings
from agents.dispatch.goals.swaps import agreed_swap
from agents.dispatch.message_log import MANAGER
from agents.dispatch.pool import Pool
from agents.dispatch.progress import GoalProgress
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import STOPPED
from agents.execution.work import Job, Progress, Work
from agents.safety.envelope import MAKE_WAY, GoalRemainder, GoalTask
from agents.traffic.path_reservation import footprint
from robots.core.action import Unfit
from robots.core.message import Message, msg

CROWDED_S = 20.0
"""How long a robot that stands in another's cell waits to join."""
SWAP_EVERY_ROUNDS = 4
MOST_LISTED = 5
OTHER_ORDER = msg("It was given another order.")
NO_ROBOT = msg("No robot of the goal can do the rest.")
OUT_OF_TIME = msg("The time that was confirmed is up.")


class GoalRun:
    def __init__(self, work: Work, crew: Crew, fleet: Fleet, pool: Pool, tell: Callable[[Message], None]) -> None:
        self.work, self.crew, self._tell = work, crew, tell
        self.envelope, self._agents = crew.envelope, fleet.agents
        self._permits = work.authorisation.proposal.permits
        crew.members.update({name: Member(fleet.agents[name], crew) for name in crew.envelope.robots})
        goal = work.authorisation.proposal.intent.goal
        assert goal is not None
        self._goal, self.ledger = goal, GoalTasks(crew, str(goal.title), pool)
        self.reason: Message | None = None
        """Why it ended early."""
        self._rounds, self._around = Rounds(crew, pool, fleet.keep_outs), Surroundings(crew, fleet)
        self._earlier = {name: list(member.agent.jobs) for name, member in crew.members.items()}
        self._crowded_s: dict[str, float] = {}
        self.began_s = self._round_s = next(iter(crew.members.values())).agent.scene().now_s
        for member in crew.members.values():
            self._join(member, self.began_s)
        self._around.update()
        self.ledger.begin()

    def tick(self, now_s: float) -> None:
        crew, ledger = self.crew, self.ledger
        for member in list(crew.members.values()):
            self._attend(member, now_s)
        while crew.alarms:
            self._rounds.obstacle(*crew.alarms.pop(0))
        if self._around.update():
            crew.traffic.reconsider()
            ledger.review()
        self._rounds.ask_again()
        if now_s >= self._round_s - 1e-5:
            self._round_s = max(self._round_s + self._rounds.round_s, now_s)
            self._rounds.hold()
            self._let_them_swap()
        ledger.place()
        for member in crew.members.values():
            self._set_to_work(member)
        working = any(m.handling or m.lane.driving for m in crew.members.values() if m.seated)
        crew.traffic.tick(now_s, self._around.obstacles, working=working)
        ledger.place()
        self._end_if_over(now_s)

    def end(self, progress: Progress, reason: Message | None) -> None:
        self.reason = reason
        for member in list(self.crew.members.values()):
            if member.job and member.job.progress == "running":
                member.agent.end_job(member.job, "cancelled", reason or STOPPED)
            self._settle_job(member)
        self.ledger.close(progress, reason or STOPPED)
        self._rounds.hold()
        self.work.outcome = progress

    def progress(self, now_s: float) -> GoalProgress:
        """From any thread, since a stop asks: it reads only copies."""
        chores, members, lanes = self.envelope.checked_tasks, self.crew.members.copy(), self.crew.traffic.lanes.copy()
        tasks: dict[str, Message | None] = {}
        for name, member in members.items():
            number, aside = member.task, msg("make way") if member.job else None
            tasks[name] = chores[number].title if number is not None else aside
        stranded = {
            task.number: chores[task.number].task.by(task.robot)
            for task in self.ledger.tasks
            if task.status == "stranded" and task.robot
        }
        return GoalProgress(
            zone=self.envelope.zone,
            title=self._goal.title,
            done=len(self.ledger.having("done")),
            total=len(self.ledger.tasks),
            elapsed_s=now_s - self.began_s,
            crew=tasks,
            waiting={name: other for name, lane in lanes.items() if (other := lane.waits_for)},
            out=tuple(robot for robot in self.envelope.robots if robot not in members),
            outcome=self.work.outcome,
            stranded=tuple(stranded.values()),
            unfetched=tuple(action for number, action in stranded.items() if number not in self.ledger.fetched),
            named=self._goal.robots,
        )

    def remainder(self) -> GoalRemainder:
        ledger, chores, failed = self.ledger, self.envelope.checked_tasks, self.work.outcome == "failed"
        lines = [
            msg(
                "{robot} may still have the load of: {task}. No other robot was sent for it.",
                robot=ledger.tasks[number].robot,
                task=chores[number].title,
            )
            for number in ledger.having("stranded")
        ]
        dropped = ledger.having("dropped")
        for number in dropped[:MOST_LISTED] if failed else ():
            lines.append(
                msg("Not done: {task}. {reason}", task=chores[number].title, reason=ledger.reasons.get(number, ""))
            )
        rest = replace(self._goal, tasks=tuple(chores[number].task for number in dropped))
        offers = failed and (dropped or self.reason == OUT_OF_TIME)
        return GoalRemainder(
            tuple(lines), rest if dropped else None, replace(rest, tasks=self._begun() + rest.tasks) if offers else None
        )

    def _begun(self) -> tuple[GoalTask, ...]:
        """Those whose robot has the load still, or has yet to take it."""
        ledger, tasks = self.ledger, {}
        for number in ledger.having("stranded"):
            robot = ledger.tasks[number].robot
            if robot and (self._agents[robot].link.state().carrying or number not in ledger.fetched):
                tasks[robot] = replace(self.envelope.checked_tasks[number].task, begun_by=robot)
        return tuple(tasks.values())

    def _end_if_over(self, now_s: float) -> None:
        ledger, crew = self.ledger, self.crew
        driving = any(m.lane.driving for m in crew.members.values() if m.seated)
        may_open = crew.members and ledger.having("waiting") and self._around.settling
        if not (ledger.having("assigned", "running") or driving or may_open):
            if len(ledger.having("done")) == len(ledger.tasks):
                self.end("succeeded", None)
            elif not crew.members and self.reason in (STOPPED, OTHER_ORDER):
                self.end("cancelled", self.reason)
            else:
                self.end("failed", NO_ROBOT)
        elif now_s - self.began_s > crew.envelope.most_s:
            self.end("failed", OUT_OF_TIME)

    def _attend(self, member: Member, now_s: float) -> None:
        agent, job = member.agent, member.job
        reason = self._settle_job(member) if job and job.progress != "running" else None
        if agent.link.stops != self._permits[member.name]:
            reason = STOPPED
        elif not reason and not member.job:
            foreign = any(job not in self._earlier[member.name] for job in agent.jobs)
            reason = OTHER_ORDER if foreign else cannot_move(agent.scene()) or self._join(member, now_s)
        if reason:
            self._drop_out(member, reason)

    def _join(self, member: Member, now_s: float) -> Message | None:
        state = member.agent.link.state()
        if member.seated or member.agent.jobs or state.moving or state.busy or state.position is None:
            return None
        if self.crew.traffic.seat(member.name, footprint(state.position)):
            return None
        if now_s - self._crowded_s.setdefault(member.name, now_s) < CROWDED_S:
            return None
        return msg("{robot} stands too close to another robot.", robot=member.name)

    def _settle_job(self, member: Member) -> Message | None:
        """Books a job that has ended. Returns why the robot can take no further part, if so."""
        job, number, gave_up = member.job, member.task, member.gave_up
        member.job, member.task, member.gave_up, member.handling = None, None, False, False
        if job is None or job.progress == "succeeded":
            if number is not None:
                self.crew.messages.say(member.name, MANAGER, f"Task {number + 1} is done.")
                self.ledger.set(number, "done", member.name)
            return None
        reason = job.reason or STOPPED
        if gave_up and number is not None:
            self.ledger.think_again()
        carrying = member.agent.link.state().carrying
        if number is not None and (member.fetched or carrying):
            self.ledger.fetched.add(number)
        if number is not None and (member.handled or carrying):
            self.crew.messages.say(
                member.name, MANAGER, f"Task {number + 1} stays with me: I may have its load. {reason}"
            )
            self.ledger.set(number, "stranded", member.name, reason)
        elif number is not None:
            member.agent.forget_unfinished()
            self.ledger.hand_back(member, [number], reason)
        return None if gave_up else reason

    def _drop_out(self, member: Member, reason: Message) -> None:
        """For good: a robot that has stopped, failed or lost its link does not set off again without a yes."""
        if member.job and member.job.progress == "running":
            member.agent.end_job(member.job, "cancelled", reason)
        self._settle_job(member)
        self.ledger.hand_back(member, list(member.queue), reason)
        member.queue.clear()
        if member.seated:
            self._around.lost(member.name, member.lane.held)
        self.crew.traffic.leave(member.name)
        self._rounds.left(member, f"out: {reason}")
        del self.crew.members[member.name]
        self.reason = reason
        if reason != STOPPED:
            self._tell(msg("{robot} leaves the goal. {reason}", robot=member.name, reason=reason))

    def _set_to_work(self, member: Member) -> None:
        if member.job or member.agent.jobs or not member.seated:
            return
        while member.queue and not member.job:
            number = member.queue.popleft()
            chore = self.crew.envelope.checked_tasks[number]
            if refusal := member.objection(number, []) or self._start(member, number):
                self.crew.messages.acted(well=False)
                self.ledger.hand_back(member, [number], refusal)
            else:
                member.stops_left, member.handled, member.fetched = chore.stops, bool(chore.task.begun_by), False
                self.ledger.set(number, "running", member.name)
        if not member.job and len(member.lane.ahead) > 1 and self.crew.traffic.open:
            self._start(member, None)

    def _start(self, member: Member, number: int | None) -> Message | None:
        """With no task, it makes way."""
        task = GoalTask(MAKE_WAY) if number is None else self.crew.envelope.checked_tasks[number].task
        member.task = number
        try:
            step = member.check(task.by(member.name), member.agent.scene())
        except Unfit as unfit:
            step = unfit.reasons[0]
        if isinstance(step, Message):
            member.task = None
            return step
        member.job = Job(self.work, member.name, (step,), guide=member)
        member.agent.jobs.append(member.job)
        return None

    def _let_them_swap(self) -> None:
        crew = self.crew
        for turn, member in enumerate(crew.members.values() if crew.teamwork.messages else ()):
            its_turn = member.seated and (crew.messages.tally.rounds + turn) % SWAP_EVERY_ROUNDS == 0
            if its_turn and (swap := agreed_swap(member)):
                self.ledger.grant(swap)
