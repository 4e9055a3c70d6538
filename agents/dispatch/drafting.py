"""Checks what is wanted against a snapshot of the fleet, and makes it a proposal.

It changes nothing, so it can run off the station's loop.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agents import jobs
from agents.dispatch.goal_drafting import share
from agents.dispatch.orders import fate_of, handles_loads, is_resumable, takes_up
from agents.dispatch.requests import NEEDS_ITS_PERSON
from agents.dispatch.workcells.drafting import share_workcell_tasks
from agents.jobs import UPKEEP, Job, JobState, Load
from agents.safety.envelope import Goal
from agents.safety.proposal import Draft, Intent, Interruption, NothingToDo, Proposal, Snapshot
from robots.core.message import Message, msg
from robots.site.robot import Scene, Step
from robots.skills.check import Checked, Refusal, check_actions


def draft(intent: Intent, fleet: Snapshot) -> Draft:
    """Check an intent, be it actions, a goal, jobs or the end of a hold."""
    if intent.site_changes:
        return Proposal(intent, ((),), {}, (), (), {})
    if intent.is_for_the_board:
        return _draft_for_the_board(intent, fleet)
    if intent.goal:
        return _draft_goal(intent, intent.goal, fleet)
    if intent.give_to:
        return _draft_reassignment(intent, intent.give_to, fleet)
    return _draft_actions(intent, fleet) if intent.actions or intent.fallbacks else _draft_jobs(intent, fleet)


def why_not_given(job: Job, scene: Scene) -> Message | None:
    """Say why a job cannot be given to the robot of this scene, or return None."""
    robot, values = scene.robot, {"number": job.id, "robot": scene.robot.id, "owner": job.owner, "zone": job.zone}
    if job.in_workcell or job.source in UPKEEP or not job.resumable:
        return msg("Job {number} would not be the same job for another robot.", **values)
    if job.has_load and job.robot != robot.id:
        return msg("The load of job {number} is on {owner}, so it stays with that robot.", **values)
    if job.is_bound and job.robot != robot.id:
        return msg("{owner} has done part of job {number}, so it stays with that robot.", **values)
    if robot.zone.name != job.zone:
        return msg("Job {number} is in {zone}, and {robot} is not.", **values)
    if lacking := [step.skill for step in job.steps if step.skill not in robot.skills]:
        return msg("{robot} lacks the skill `{skill}`.", robot=robot.id, skill=lacking[0])
    return scene.out_of_service


def _draft_reassignment(intent: Intent, robot: str, fleet: Snapshot) -> Draft:
    """Draft the yes to jobs for one robot. It lifts no hold."""
    listed = [fleet.jobs[number] for number in intent.jobs if number in fleet.jobs]
    if reasons := tuple(filter(None, (why_not_given(job, fleet.scenes[robot]) for job in listed))):
        return Refusal(reasons)
    if not listed:
        return NothingToDo((msg("That job has ended."),))
    running = [job for job in listed if job.state is JobState.RUNNING]
    remarks = [
        msg("It takes job {number} from {robot}.", number=job.id, robot=job.owner) for job in listed if job.owner
    ]
    remarks += [msg("{robot} is on hold.", robot=robot)] * fleet.workloads[robot].held
    given = (jobs.given_to(jobs.put_off(job, job.changed_s) if job in running else job, robot) for job in listed)
    return Proposal(intent, ((),), {robot: fleet.permits[robot]}, (), (), {}, tuple(remarks), jobs=tuple(given))


def _draft_for_the_board(intent: Intent, fleet: Snapshot) -> Draft:
    """Draft an order for later, or for any robot. It interrupts nothing, and what is met now may not be by then."""
    if intent.goal:
        return Refusal((msg("A goal is planned on how things stand now, so it cannot be set for later."),))
    scenes, workloads = dict(fleet.scenes), dict(fleet.workloads)
    for name in {action.robot for action in intent.actions} & scenes.keys():
        skills = {key: replace(s, already=lambda scene, args: None) for key, s in scenes[name].robot.skills.items()}
        scenes[name] = replace(scenes[name], robot=replace(scenes[name].robot, skills=skills))
        if workloads[name].in_hand:  # It begins only after that job, whose load is gone by then.
            scenes[name] = replace(scenes[name], state=scenes[name].changed(carrying=0), unfinished=None, paused=None)
            workloads[name] = replace(workloads[name], in_hand=None)
    drafted = _draft_actions(replace(intent, queue=True), replace(fleet, scenes=scenes, workloads=workloads))
    if not isinstance(drafted, Proposal):
        return drafted
    for step in drafted.steps:
        needs_its_person = step.open_ended or step.skill.resumes or step.skill.name in NEEDS_ITS_PERSON
        if needs_its_person or (step.skill.moves and not is_resumable([step], intent.source)):
            return Refusal((msg("“{step}” would mean something else later, so it is only for now.", step=step.title),))
    if intent.schedule and intent.schedule.every_s and len(drafted.permits) > 1:
        return Refusal((msg("An order that repeats is for one robot. Give each its own."),))
    return replace(drafted, interrupts=())


def _draft_actions(intent: Intent, fleet: Snapshot) -> Draft:
    if any(action.skill == "stop" for action in intent.actions):
        return Refusal((msg("A stop is never proposed or queued: say “stop”, and it goes out at once."),))
    scenes, checked = dict(fleet.scenes), check_actions(intent.actions, fleet.scenes)
    first = _loads_to_deliver_first(checked.steps, fleet) if isinstance(checked, Checked) else []
    if first:
        for robot in (str(job.robot) for job in first):
            scenes[robot] = replace(
                scenes[robot], state=scenes[robot].changed(carrying=0), unfinished=None, paused=None
            )
        intent, checked = replace(intent, queue=True), check_actions(intent.actions, scenes)
    if not isinstance(checked, Checked):
        return checked
    if not checked.steps:
        return NothingToDo(checked.already)
    fallbacks = (check_actions(actions, scenes) for actions in intent.fallbacks)
    attempts = (checked.steps, *(other.steps for other in fallbacks if isinstance(other, Checked) and other.steps))
    steps = [step for attempt in attempts for step in attempt]
    zones = {scenes[step.action.robot].robot.zone.name for step in steps if step.skill.moves}
    if intent.source != "protection" and (busy := zones & _busy_workcells(fleet)):
        return Refusal((_goal_under_way(min(busy)),))  # Its robots move only by a plan made for them all.
    robots, workloads = list(dict.fromkeys(step.action.robot for step in steps)), fleet.workloads
    if intent.source != "prompt" and any(workloads[robot].coming_to_rest for robot in robots):
        intent = replace(intent, queue=True)  # Only a person's own order cuts a landing short.
    running = ((robot, workloads[robot].running, workloads[robot].task) for robot in robots)
    remarks = (*checked.already, *_hold_reasons(robots, fleet), *_pooled_jobs(robots, fleet))
    if intent.source in ("prompt", "detour"):
        remarks += (*_calls_for_help(robots, fleet), *_other_jobs(intent, checked.steps, fleet))
    return Proposal(
        intent=intent,
        attempts=attempts,
        permits={robot: fleet.permits[robot] for robot in robots},
        lifts=_liftable(robots, fleet),
        interrupts=tuple(Interruption(robot, job.id, task) for robot, job, task in running if job and task),
        rerouting_s={r: _crossing_s(scenes[r]) for r in robots if _may_be_elsewhere(r, intent, steps, fleet)},
        remarks=remarks,
        jobs=tuple(job for job in first if job.state is not JobState.RUNNING),
    )


def _draft_jobs(intent: Intent, fleet: Snapshot) -> Draft:
    """Draft the yes to jobs that are on the board, and to the end of the holds and the pause that keep them back."""
    robots, scenes = frozenset(intent.resume), fleet.scenes
    zones = {scenes[robot].robot.zone.name for robot in robots}
    unpauses = () if intent.jobs else tuple(sorted(zones & fleet.paused))
    if intent.jobs:
        listed = [
            job for number in intent.jobs if (job := fleet.jobs.get(number)) and job.state is not JobState.RUNNING
        ]
    else:
        listed = [jobs.released(job) for job in fleet.jobs.values() if _is_kept_back(job, robots, unpauses, fleet)]
    # No yes lifts the hold of a robot that has a hazard, and a job does not go on while its robot cannot.
    barred = {robot: why for robot in intent.resume if (why := scenes[robot].hazard and scenes[robot].out_of_service)}
    for robot in (job.robot for job in listed if job.robot in robots):
        if why := scenes[str(robot)].out_of_service or next(_calls_for_help([str(robot)], fleet), None):
            barred[str(robot)] = why
    listed = [job for job in listed if job.robot not in barred]
    lifts = _liftable(intent.resume, fleet)
    if not (listed or lifts or unpauses):
        nothing = msg("No robot is on hold and no job is suspended, so there is nothing to resume.")
        return Refusal(tuple(barred.values())) if barred else NothingToDo((nothing,))
    permits = {robot: fleet.permits[robot] for robot in intent.resume if not scenes[robot].hazard}
    remarks = (*_hold_reasons(lifts, fleet), *barred.values(), *_missing_loads(listed, fleet))
    return Proposal(intent, ((),), permits, lifts, (), {}, remarks, jobs=tuple(listed), unpauses=unpauses)


def _draft_goal(intent: Intent, goal: Goal, fleet: Snapshot) -> Draft:
    if goal.zone in _busy_workcells(fleet):
        return Refusal((_goal_under_way(goal.zone),))
    shared = (share_workcell_tasks if goal.job else share)(goal, fleet.scenes, fleet.workloads)
    if isinstance(shared, Message):
        return NothingToDo((shared,))
    if isinstance(shared, Refusal):
        return shared
    robots = shared.envelope.robots
    permits, lifts = {robot: fleet.permits[robot] for robot in robots}, _liftable(robots, fleet)
    remarks = (*shared.remarks, *_hold_reasons(robots, fleet), *_pooled_jobs(robots, fleet))
    return Proposal(intent, (shared.steps,), permits, lifts, (), {}, remarks, envelope=shared.envelope)


def _is_kept_back(job: Job, robots: frozenset[str], unpauses: Sequence[str], fleet: Snapshot) -> bool:
    """Decide whether a job would go on if these robots were resumed."""
    own = [job.owner] if job.owner else job.robots
    if job.state is JobState.WAITING:
        return job.zone in unpauses or any(robot in robots and fleet.workloads[robot].held for robot in own)
    return job.state is JobState.SUSPENDED and not robots.isdisjoint(own)


def _loads_to_deliver_first(steps: Sequence[Step], fleet: Snapshot) -> list[Job]:
    """Find the jobs whose loads would be in the way of these steps."""
    first: list[Job] = []
    for robot in dict.fromkeys(step.action.robot for step in steps):
        own, in_hand = [step for step in steps if step.action.robot == robot], fleet.workloads[robot].in_hand
        taken_up = in_hand.id if in_hand and any(takes_up(step, in_hand) for step in own) else None
        if in_hand and handles_loads(own):
            first += (job for job in fleet.jobs.values() if job.has_load and job.robot == robot and job.id != taken_up)
    return first


def _missing_loads(listed: Iterable[Job], fleet: Snapshot) -> Iterator[Message]:
    """Warn of each job that would take its load, or hand it over, a second time."""
    for job in listed:
        scene = fleet.scenes.get(job.robot or "")
        values = {"robot": job.robot, "number": job.id}
        if scene and job.load in (Load.TAKING, Load.ABOARD) and not scene.state.carrying:
            yield msg("{robot} reports no load, so job {number} goes to its pickup again. Look first.", **values)
        elif scene and job.load is Load.LEAVING and job.load_is_in_doubt(scene.state):
            yield msg("{robot} cannot sense its load, so job {number} hands it over again. Look first.", **values)


def _pooled_jobs(robots: Iterable[str], fleet: Snapshot) -> Iterator[Message]:
    """Say which robots will take waiting jobs once their hold is lifted."""
    for robot in _liftable(list(robots), fleet):
        pooled = (job for job in fleet.jobs.values() if job.state is JobState.WAITING and not job.owner)
        if count := sum(robot in job.robots for job in pooled):
            yield msg("{robot} then takes jobs again: {count} wait that it may do.", robot=robot, count=count)


def _other_jobs(intent: Intent, steps: Sequence[Step], fleet: Snapshot) -> Iterator[Message]:
    """Say what an order means for the other jobs of its robots."""
    for robot in dict.fromkeys(step.action.robot for step in steps):
        workload, own = fleet.workloads[robot], [step for step in steps if step.action.robot == robot]
        if (job := workload.in_hand) and not intent.queue:
            fate, is_running = fate_of(job, own, intent.source), job.state is JobState.RUNNING
            yield from _missing_loads([job] * (fate == "taken_up"), fleet)
            if fate == "taken_up" and (rest := len(job.steps) - job.steps_done - 1):
                yield msg("Job {number} then goes on, with {count} more steps.", number=job.id, count=rest)
            elif fate == "cancelled" and not is_running:
                yield msg("It takes the place of job {number}: {title}.", number=job.id, title=job.title)
            elif fate == "put_off":
                yield msg("Job {number} waits, and then goes on.", number=job.id)
            elif fate == "suspended" and is_running:
                yield msg("Job {number} is suspended until “resume {robot}”.", number=job.id, robot=robot)
        if workload.queued and not intent.queue:
            yield msg("{robot} then goes on with {count} waiting jobs.", robot=robot, count=workload.queued)


def _liftable(robots: Iterable[str], fleet: Snapshot) -> tuple[str, ...]:
    return tuple(robot for robot in robots if fleet.workloads[robot].held and not fleet.scenes[robot].hazard)


def _hold_reasons(robots: Iterable[str], fleet: Snapshot) -> Iterator[Message]:
    by_reason: dict[str, list[str]] = {}
    for robot in robots:
        if reason := fleet.workloads[robot].hold_reason:
            by_reason.setdefault(reason, []).append(robot)
    for reason, held in by_reason.items():
        yield msg("On hold: {robots}, because {reason}.", robots=held, reason=reason)


def _calls_for_help(robots: Iterable[str], fleet: Snapshot) -> Iterator[Message]:
    for robot in robots:
        if text := fleet.scenes[robot].state.trouble:
            yield msg("{robot} is calling for help: {text}.", robot=robot, text=text)


def _busy_workcells(fleet: Snapshot) -> set[str]:
    return {job.zone for job in fleet.jobs.values() if job.in_workcell and job.state is JobState.RUNNING}


def _goal_under_way(zone: str) -> Message:
    return msg("A goal is under way in {zone}. Let it finish, or stop it first.", zone=zone)


def _may_be_elsewhere(robot: str, intent: Intent, steps: Sequence[Step], fleet: Snapshot) -> bool:
    is_busy = bool(fleet.workloads[robot].task) or fleet.scenes[robot].state.moving or intent.queue
    return is_busy or any(step.skill.by_person for step in steps) or intent.source in ("diagnosis", "detour")


def _crossing_s(scene: Scene) -> float:
    return (scene.zone.grid.rows + scene.zone.grid.cols) * scene.zone.cell_m / scene.robot.limits.speed_m_s
