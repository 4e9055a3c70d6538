"""Brings the open jobs into line with a changed site, so that none goes beyond its limits or beyond its yes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import cast

from agents import jobs
from agents.dispatch.follow_up import MOST_ON_A_CARD
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import RobotAgent
from agents.execution.run import Run, Work
from agents.jobs import UPKEEP, Job, JobState, JobStep, Load
from agents.journal_writer import STATION
from agents.safety.gate import is_standing
from agents.safety.proposal import Intent
from agents.safety.proposals import Proposals
from robots.core.action import Args
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.site.changes import SiteChange, listed
from robots.site.model import Site
from robots.site.robot import Robot
from robots.skills.arguments import PlaceName, Quantity, Stops

STRICTER = msg("The site file has changed how it may drive.")


class JobReview:
    """Amends, restarts, suspends or fails each job that a change touches. Only the station's loop calls it."""

    def __init__(self, fleet: Fleet, proposals: Proposals[Work], calendar: Clock) -> None:
        self._fleet, self._board, self._runner = fleet, fleet.board, fleet.runner
        self._proposals, self._calendar = proposals, calendar
        self._outdated: list[Run] = []
        """Runs that were planned for the old site, and that are halted as soon as their robot is to drive."""
        self._to_confirm: list[int] = []

    def hand_back(self, robots: Collection[str]) -> None:
        """Take from robots that are about to leave the jobs which others can do from the start."""
        for job in self._board.of(robots):
            if job.state is JobState.RUNNING and len(job.robots) > 1 and not job.is_bound:
                self._runner.put_off(job, STRICTER)

    def review(self, change: SiteChange) -> None:
        """Go through the open jobs, while the fleet still has the old site."""
        if change.slowed or any(change.renamed.values()):
            self._runner.restate(partial(_restated_args, change))
        for number in list(self._board.open):
            if job := self._board.open.get(number):
                self._review(self._restated(job, change), change)
        self._outdated += (run for agent in self._fleet.agents.values() if (run := _outdated_run(agent, change)))
        self.tick()

    def tick(self) -> None:
        """Plan each outdated run again under its yes. One that is taking or leaving its load first finishes that."""
        runs, self._outdated = self._outdated, []
        for run in runs:
            agent, job = self._fleet.agents.get(run.robot), self._board.open.get(run.job)
            if agent is None or agent.run is not run or job is None:
                continue
            if job.load in (Load.TAKING, Load.LEAVING) or (agent.doing and agent.doing.skill.by_person):
                self._outdated.append(run)
            elif job.resumable:
                self._runner.interrupt(job, STRICTER, self._with_the_same_robot)
            else:
                self._suspend(job, STRICTER)

    def ask(self) -> None:
        """Offer cards for the jobs that need a new yes, once the fleet has the new site."""
        jobs_now = (self._board.open.get(number) for number in self._to_confirm)
        suspended, self._to_confirm = [job for job in jobs_now if job and job.cause == "site"], []
        for first in range(0, len(suspended), MOST_ON_A_CARD):
            batch = suspended[first : first + MOST_ON_A_CARD]
            why = " ".join(list(dict.fromkeys(str(job.reason) for job in batch))[:3])
            self._proposals.ask(Intent("detour", STATION, why, jobs=tuple(job.id for job in batch), finding="go on?"))

    def _restated(self, job: Job, change: SiteChange) -> Job:
        """Follow renamed places and lowered defaults through a job."""
        robot = next((change.old.robots[r] for r in (job.robot or "", *job.robots) if r in change.old.robots), None)
        if robot is None or job.in_workcell:
            return job
        steps = tuple(JobStep(s.skill, _restated_args(change, robot.id, s.skill, s.args)) for s in job.steps)
        if steps != job.steps:
            titles = [robot.skills[step.skill].describe(step.args) for step in steps if step.skill in robot.skills]
            self._runner.put(job := jobs.amended(job, steps=steps, title=msg("{steps}", steps=titles)))
        return job

    def _review(self, job: Job, change: SiteChange) -> None:
        able = _able(job, change)
        if obstacle := _obstacle(job, able, change):
            self._end(job, *obstacle)
            return
        places = set(places_of(job, change.new.robots[able[0]]))
        granted = self._runner.authorisations.get(job.id)
        standing = granted.authorisation if granted and is_standing(granted.authorisation) else None
        covered = _covered(job, able, standing.proposal.intent.source, change.new) if standing else able
        # A mission's file names places of its own.
        moved = sorted(change.moved[job.zone] if job.edition else places & change.moved[job.zone])
        if not covered or (job.is_bound and job.robot not in covered):
            self._suspend(self._narrowed(job, able), msg("No standing approval covers it any more."))
        elif job.robot in change.replaced or change.replaced.issuperset(covered):
            self._suspend(self._narrowed(job, able), msg("The site file has changed its robot or its map."))
        elif moved and not (standing and job.resumable):
            self._suspend(self._narrowed(job, able), msg("{places} has been moved.", places=moved))
        elif job.source in UPKEEP and _has_other_upkeep(job.zone, change):
            self._runner.cancel(job, msg("The chargers or the parking have changed."))
        elif agent := self._fleet.agents.get(self._narrowed(job, covered).robot or ""):
            has_old_places = moved or (job.edition and change.renamed[job.zone])
            self._outdated += [agent.run] if has_old_places and agent.run and agent.run.job == job.id else []

    def _narrowed(self, job: Job, robots: list[str]) -> Job:
        """Leave a job only these robots, and take it from any other that has it."""
        if tuple(robots) == job.robots or not job.is_open:
            return job
        if job.robot in robots or job.robot is None:
            self._runner.put(jobs.amended(job, robots=tuple(robots)))
        else:
            self._runner.interrupt(job, STRICTER, partial(self._handed_back, tuple(robots)))
        return self._board.find_all([job.id])[job.id]

    def _with_the_same_robot(self, job: Job) -> Job:
        return jobs.amended(jobs.put_off(job, self._calendar.now()), robot=job.robot)

    def _handed_back(self, robots: tuple[str, ...], job: Job) -> Job:
        job = jobs.put_off(job, self._calendar.now()) if job.state is JobState.RUNNING else job
        return jobs.amended(job, robots=robots, robot=None)

    def _end(self, job: Job, reason: Message, stays: bool) -> None:
        """Fail a job that can no longer be done, unless it stays for a person to see to."""
        if stays:
            self._suspend(job, reason, asks=False)
        else:
            now_s = self._calendar.now()
            self._runner.interrupt(job, reason, lambda now: jobs.failed(replace(now, every_s=None), reason, now_s))

    def _suspend(self, job: Job, reason: Message, *, asks: bool = True) -> None:
        if not job.is_open or job.id not in self._runner.authorisations:
            return  # It needs a yes already.
        if job.source in (*UPKEEP, "routine"):
            self._runner.cancel(job, reason)
            return
        self._runner.suspend(job, "site", reason)
        if now := self._board.open.get(job.id):
            self._runner.withdraw_yes(now)
            self._runner.put(jobs.released(now))
            self._to_confirm += [job.id] * asks


def _restated_args(change: SiteChange, robot: str, skill: str, args: Args) -> Args:
    """Return a step's arguments with the places' new names, and with a lowered default in place of the old."""
    old, new = change.old.robots.get(robot), change.new.robots.get(robot)
    if old is None or new is None or skill not in old.skills:
        return args
    names, result = change.renamed.get(old.zone.name, {}), dict(args)
    for argument in (argument for argument in old.skills[skill].arguments if argument.name in args):
        value = args[argument.name]
        if isinstance(argument, Stops):
            result[argument.name] = [names.get(stop, stop) if isinstance(stop, str) else stop for stop in value]
        elif isinstance(argument, PlaceName):
            result[argument.name] = names.get(value, value)
        elif isinstance(argument, Quantity) and argument.default and value == argument.default(old):
            result[argument.name] = min(value, cast(float, argument.default(new)))
    return result


def _outdated_run(agent: RobotAgent, change: SiteChange) -> Run | None:
    run, robot = agent.run, agent.robot
    if run is None or run.guide or agent.coming_to_rest:
        return None
    steps = run.left or run.steps
    is_slowed = robot.id in change.slowed and any(step.skill.moves for step in steps)
    drives = any(step.forecast.path or step.forecast.tree for step in steps)
    return run if is_slowed or (drives and robot.zone.name in change.floors) else None


def losses(open_jobs: Iterable[Job], change: SiteChange) -> Iterator[str]:
    """Yield a card's lines about the open jobs that a change would make impossible."""
    lost = [(job, found[1]) for job in open_jobs if (found := _obstacle(job, _able(job, change), change))]
    for fate, stays in (("fail", False), ("be suspended", True)):
        if numbers := [f"#{job.id}" for job, own in lost if own == stays and job.source not in UPKEEP]:
            yield f"Jobs that would {fate}: {listed(numbers)}."
    if laden := [f"{job.robot} (#{job.id})" for job, _ in lost if job.has_load]:
        yield f"Loads that would stay aboard: {listed(laden)}."


def _obstacle(job: Job, able: list[str], change: SiteChange) -> tuple[Message, bool] | None:
    """Say why a job can no longer be done, if so, and whether it stays on the board.

    One with its load aboard stays if its robot does. So does one whose skill is gone, since that took no yes.
    """
    if able and job.zone in change.gone and not (job.is_bound and job.robot not in able):
        gone = sorted(change.gone[job.zone].intersection(places_of(job, change.new.robots[able[0]])))
        return (msg("{places} has left the site file.", places=gone), job.has_load) if gone else None
    robots = [change.new.robots.get(name) for name in ([job.robot] if job.is_bound and job.robot else job.robots)]
    if not (there := [robot for robot in robots if robot and robot.zone.name == job.zone]):
        why = msg("The site file no longer has {robots} in {zone}.", robots=job.owner or job.robots, zone=job.zone)
    elif lacking := [step.skill for step in job.steps[job.steps_done :] if step.skill not in there[0].skills]:
        return msg("{robot} lacks the skill `{skill}`.", robot=there[0].id, skill=lacking[0]), True
    else:
        why = msg("Its mission file has been changed since the yes.")
    aboard = msg("Loads aboard: {robots}.", robots=job.robot)
    return msg("{why} {what}", why=why, what=aboard) if job.has_load else why, False


def _able(job: Job, change: SiteChange) -> list[str]:
    return [name for name in job.robots if name in change.same_skills or _is_able(change.new.robots.get(name), job)]


def _is_able(robot: Robot | None, job: Job) -> bool:
    if robot is None or robot.zone.name != job.zone:
        return False
    skills = [robot.skills.get(step.skill) for step in job.steps[job.steps_done :]]
    return job.in_workcell or all(
        skill and (not skill.edition or job.edition in ("", skill.edition)) for skill in skills
    )


def places_of(job: Job, robot: Robot) -> Iterator[str]:
    """Yield the places that the rest of a job names, as this robot would read it."""
    for step in (step for step in job.steps[job.steps_done :] if step.skill in robot.skills):
        for argument in robot.skills[step.skill].arguments:
            if isinstance(argument, PlaceName | Stops) and (value := step.args.get(argument.name)):
                yield from (name for name in ([value] if isinstance(value, str) else value) if isinstance(name, str))


def _covered(job: Job, robots: list[str], source: str, site: Site) -> list[str]:
    """List those of these robots for which one standing approval covers the rest of the job."""
    skills = {step.skill for step in job.steps[job.steps_done :]}
    fitting = (approval for approval in site.approvals if all(approval.covers(source, (), own) for own in skills))
    each = ([robot for robot in robots if robot in approval.robots] for approval in fitting)
    return max(each, key=lambda covered: (job.robot in covered, len(covered)), default=[])


def _has_other_upkeep(zone: str, change: SiteChange) -> bool:
    old, new, names = change.old.zones[zone], change.new.zones[zone], change.renamed[zone]
    before = [{names.get(name, name) for name in listed} for listed in (old.chargers, old.parking)]
    return not (before[0] <= set(new.chargers) and before[1] <= set(new.parking))
