"""Answers the operator's questions about the present, from the robots' live state."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agents.jobs import JobState
from agents.language.meaning import DialogueContext
from agents.language.question import Question, Subject
from agents.safety.proposal import Workload
from grids.search.search_grid import step_table
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.robot import Scene
from robots.site.zone import Zone
from robots.skills.check import Lacking, Refusal, check_actions

MOST_NEAREST, MOST_ALERTS = 3, 8
NEAR_M = 2.0
"""A robot is at a place if its way there is no longer than this."""
_ROW_WIDTH = 56
"""In English, so that a longer translation still fits 80 columns."""
_UNTROUBLED = msg("It has no stop, failure or alert now.")
Lines = Iterator[Message]


@dataclass(frozen=True)
class StateQuestion:
    """A question, with the site as it is now."""

    site: Site
    situation: DialogueContext
    question: Question

    @property
    def robots(self) -> tuple[str, ...]:
        zone = self.question.zone
        return self.question.robots or tuple(self.site.robots_in(zone) if zone else self.site.robots)

    @property
    def scenes(self) -> list[Scene]:
        return [self.situation.scenes[robot] for robot in self.robots if robot in self.situation.scenes]

    @property
    def zones(self) -> list[Zone]:
        return list({scene.zone.name: scene.zone for scene in self.scenes}.values())

    def workload(self, scene: Scene) -> Workload:
        return self.situation.workloads.get(scene.robot.id, Workload())


def _charge(scene: Scene) -> Message:
    if (battery := scene.state.battery) is None:
        return msg("battery unknown")
    if not scene.fresh:
        return msg("battery {battery} % when last heard", battery=round(battery))
    low = battery < scene.robot.limits.low_battery
    return (
        msg("battery low at {battery} %", battery=round(battery))
        if low
        else msg("battery {battery} %", battery=round(battery))
    )


def _whereabouts(scene: Scene) -> Message:
    cell, zone = scene.state.cell, scene.zone
    if cell is None:
        return msg("position unknown")
    if place := zone.place_at(cell):
        return msg("at {place} {cell} in {zone}", place=place, cell=cell, zone=zone.name)
    return msg("at {cell} in {zone}", cell=cell, zone=zone.name)


def _work(scene: Scene, workload: Workload) -> Message:
    if scene.hazard:
        return msg("held for a hazard: {report}", report=scene.hazard)
    if scene.out_of_service:
        return msg("out of service")
    if scene.state.trouble:
        return msg("needs help: {trouble}", trouble=scene.state.trouble)
    if workload.task:
        return msg("working: {task}", task=workload.task)
    if workload.held:
        return msg("on hold after a stop")
    return msg("charging") if scene.state.charging else msg("busy") if scene.state.busy else msg("idle")


def _line(scene: Scene, *facts: Message) -> Message:
    return msg("{robot}: {facts}.", robot=scene.robot.id, facts=[*[msg("not connected")] * (not scene.fresh), *facts])


def battery(inquiry: StateQuestion) -> Lines:
    for scene in sorted(inquiry.scenes, key=lambda scene: scene.state.battery or 0):
        yield _line(scene, _charge(scene))


def low_battery(inquiry: StateQuestion) -> Lines:
    low = [s for s in inquiry.scenes if s.state.battery is None or s.state.battery < s.robot.limits.low_battery]
    if not low and len(inquiry.scenes) > 1:
        yield msg("No battery is low. The lowest:")
    for scene in low or sorted(inquiry.scenes, key=lambda scene: scene.state.battery or 0)[:1]:
        yield _line(scene, _charge(scene))


def position(inquiry: StateQuestion) -> Lines:
    for scene in inquiry.scenes:
        yield _line(scene, _whereabouts(scene), *_height(scene))


def _height(scene: Scene) -> list[Message]:
    return [msg("{height:.1f} m up", height=scene.state.height_m)] * bool(scene.state.height_m)


def status(inquiry: StateQuestion) -> Lines:
    for scene in inquiry.scenes:
        state, workload = scene.state, inquiry.workload(scene)
        facts = [Message(state.posture)] if state.posture else []
        facts += [_work(scene, workload), _charge(scene), _whereabouts(scene), *_height(scene)]
        facts += [msg("{mode} mode", mode=Message(state.mode))]
        facts += [msg("carrying {count}", count=state.carrying)] * bool(state.carrying)
        figures = state.survey.view().figures if state.survey else ()
        facts += [msg("{name} in hand", name=f.holding) for f in figures if f.robot == scene.robot.id and f.holding]
        yield _line(scene, *facts, *[msg("{count} queued", count=workload.queued)] * bool(workload.queued))


def link(inquiry: StateQuestion) -> Lines:
    silent = [scene for scene in inquiry.scenes if not scene.fresh]
    for scene in silent:
        yield msg("{robot} is not connected, so its state is unknown. Check its link.", robot=scene.robot.id)
    if not silent:
        yield msg("Connected: {robots}.", robots=list(inquiry.robots))
        yield msg("A status shows as unknown when a robot is disconnected, or has been silent for too long.")


def free(inquiry: StateQuestion) -> Lines:
    idle = [
        s.robot.id
        for s in inquiry.scenes
        if s.fresh and _work(s, inquiry.workload(s)) in (msg("idle"), msg("charging"))
    ]
    yield msg("Free: {robots}.", robots=idle or msg("none"))
    for scene in inquiry.scenes:
        if scene.robot.id not in idle:
            yield _line(scene, _work(scene, inquiry.workload(scene)))


def skills(inquiry: StateQuestion) -> Lines:
    alike: dict[tuple[str, ...], list[str]] = {}
    for scene in inquiry.scenes:
        names = tuple(skill.name.replace("_", " ") for skill in scene.robot.skills.values() if not skill.by_person)
        alike.setdefault(names, []).append(scene.robot.id)
    for names, robots in alike.items():
        yield msg("{robots} can:", robots=robots)
        yield from (msg("  {skills}", skills=[Message(name) for name in row]) for row in _rows(names))
    for zone in inquiry.site.zones.values():
        if zone.layout and zone.layout.jobs and any(scene.zone.name == zone.name for scene in inquiry.scenes):
            yield msg("Together, in {zone}: {jobs}.", zone=zone.name, jobs=[job.title for job in zone.layout.jobs])
    if len(alike) > 1:
        yield msg("Name a robot and give the order in your own words. Nothing moves before a yes.")
        yield msg("Several tasks for no one robot make a goal, which the fleet shares out.")
        yield msg("You can also ask about battery, status, position and this shift.")
        yield msg("“Stop” stops every robot at once.")


def _rows(names: Sequence[str]) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for name in names:
        if rows[-1] and len(", ".join((*rows[-1], name))) > _ROW_WIDTH:
            rows.append([])
        rows[-1].append(name)
    return rows


def places(inquiry: StateQuestion) -> Lines:
    asked = inquiry.question.place
    for zone in inquiry.site.zones.values() if asked else inquiry.zones:
        named = [
            msg("{place} {cell}", place=p.name, cell=p.cell) for p in zone.places.values() if asked in (None, p.name)
        ]
        if named:
            yield msg("Places in {zone}: {places}.", zone=zone.name, places=named)


def why_stopped(inquiry: StateQuestion) -> Lines:
    told = False
    for scene in inquiry.scenes:
        workload = inquiry.workload(scene)
        facts = [msg("its last job ended early: {why}", why=workload.why_stopped)] if workload.why_stopped else []
        facts += [_work(scene, workload)] * bool(scene.state.trouble or workload.held)
        facts += [
            msg("{text}", text=a.text) for a in inquiry.situation.alerts if a.robot == scene.robot.id and not a.cleared
        ]
        facts += [_charge(scene)] * ((scene.state.battery or 0) < scene.robot.limits.low_battery)
        if facts or not scene.fresh:
            told = True
            yield _line(scene, *facts)
    if not told:
        yield msg("No robot has a stop, a failure or an alert now.") if len(inquiry.robots) > 1 else _UNTROUBLED
        yield from status(inquiry) if len(inquiry.robots) == 1 else ()


def attention(inquiry: StateQuestion) -> Lines:
    situation, robots = inquiry.situation, inquiry.robots
    everyone = len(robots) == len(inquiry.site.robots)
    alerts = [alert for alert in situation.alerts if not alert.cleared and (everyone or alert.robot in robots)]
    lines = [msg("{robot}: {facts}.", robot=alert.robot, facts=alert.text.rstrip(".")) for alert in alerts]
    for scene in inquiry.scenes:
        workload, charge = inquiry.workload(scene), scene.state.battery
        facts = [_work(scene, workload)] * bool(scene.hazard or scene.state.trouble or workload.held)
        facts += [_charge(scene)] * (charge is not None and charge < scene.robot.limits.low_battery)
        if (facts or not scene.fresh) and all(alert.robot != scene.robot.id for alert in alerts):
            lines.append(_line(scene, *facts))
    yield from lines[:MOST_ALERTS]
    yield from [msg("and {count} more", count=len(lines) - MOST_ALERTS)] * (len(lines) > MOST_ALERTS)
    states = [job.state for job in situation.jobs.values() if not set(robots).isdisjoint(job.robots)]
    if count := sum(state in (JobState.SUSPENDED, JobState.PROPOSED) for state in states):
        yield msg("Jobs that wait for a yes: {count}.", count=count)
    elif not lines:
        yield msg("Nothing needs your attention.")


def _by_distance(inquiry: StateQuestion) -> list[tuple[float, Scene]]:
    """List the robots that have a way to the question's place, each with its length in metres, the nearest first."""
    found = []
    for zone in inquiry.zones:
        if place := zone.places.get(inquiry.question.place or ""):
            steps = step_table(zone.grid, place.cell)
            for scene in (scene for scene in inquiry.scenes if scene.fresh and scene.zone.name == zone.name):
                cell = scene.state.cell
                if cell and zone.grid.holds(cell) and (count := steps[cell[0] * zone.grid.cols + cell[1]]) >= 0:
                    found.append((count * zone.cell_m, scene))
    return sorted(found, key=lambda pair: pair[0])


def _distances(inquiry: StateQuestion, found: Sequence[tuple[float, Scene]]) -> Lines:
    for way_m, scene in found:
        way = msg("{way:.0f} m from {place}", way=way_m, place=inquiry.question.place)
        yield _line(scene, way, _work(scene, inquiry.workload(scene)))
    unheard = [s.robot.id for s in inquiry.scenes if not s.fresh and inquiry.question.place in s.zone.places]
    yield from [msg("{robot}: {facts}.", robot=unheard, facts=msg("position unknown"))] * bool(unheard)


def nearest(inquiry: StateQuestion) -> Lines:
    if not (found := _by_distance(inquiry)):
        yield msg("No robot is known to have a way to {place}.", place=inquiry.question.place)
    yield from _distances(inquiry, found[:MOST_NEAREST])


def present(inquiry: StateQuestion) -> Lines:
    found = _by_distance(inquiry)
    if not (there := [pair for pair in found if pair[0] <= NEAR_M]):
        yield msg("No robot is at {place}.", place=inquiry.question.place)
    yield from _distances(inquiry, there or found[:1])


def eta(inquiry: StateQuestion) -> Lines:
    """Say what robots do for which no one job's end can be foreseen."""
    for scene in inquiry.scenes:
        workload = inquiry.workload(scene)
        job = msg("job {number}", number=workload.running.id) if workload.running else msg("no job is running")
        yield _line(scene, job, _work(scene, workload))
    if any(inquiry.workload(scene).running for scene in inquiry.scenes):
        yield msg("Name one robot or job for the time when it should be done.")


def feasibility(actions: Sequence[Action], situation: DialogueContext) -> Lines:
    checked = check_actions(actions, situation.scenes)
    robots = list(dict.fromkeys(action.robot for action in actions))
    if isinstance(checked, Refusal):
        yield msg("No, not now.")
        yield from checked.reasons
    elif isinstance(checked, Lacking):
        yield msg("Yes, {robots} can. I would need to know: {question}", robots=robots, question=checked.question)
    else:
        yield from checked.already
        if checked.steps:
            yield msg(
                "Yes, {robots} can: {steps}. Nothing was sent.",
                robots=robots,
                steps=[step.title for step in checked.steps],
            )


STATE_ANSWERS: dict[Subject, Callable[[StateQuestion], Lines]] = {
    "link": link,
    "why_stopped": why_stopped,
    "attention": attention,
    "low": low_battery,
    "battery": battery,
    "places": places,
    "skills": skills,
    "free": free,
    "position": position,
    "nearest": nearest,
    "present": present,
    "eta": eta,
    "status": status,
}
