"""Answers the operator's questions from live state and the journal. Nothing here moves a robot."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agents.language.meaning import DialogueContext
from agents.language.parser.storage import storage_in
from agents.language.parser.tokens import Token, of_kind
from agents.safety.proposal import Workload
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.robot import Scene
from robots.site.zone import Zone
from robots.skills.check import Lacking, Refusal, check_actions

_LATEST_EVENTS = 6
_ROW_WIDTH = 56
"""In English, so that a longer translation still fits 80 columns."""
_EVENTS = ("result", "held", "released", "alert", "incident", "note")
Lines = Iterator[Message]


@dataclass(frozen=True)
class StateQuestion:
    site: Site
    situation: DialogueContext
    robots: tuple[str, ...]
    tokens: Sequence[Token]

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
    asked = {token.value for token in of_kind(inquiry.tokens, "place")}
    for zone in inquiry.site.zones.values() if asked else inquiry.zones:
        named = [
            msg("{place} {cell}", place=p.name, cell=p.cell)
            for p in zone.places.values()
            if p.name in asked or not asked
        ]
        if named:
            yield msg("Places in {zone}: {places}.", zone=zone.name, places=named)
        if (storage := storage_in(zone)) and not asked:
            yield msg("It has {aisles} aisles of {piles} piles.", aisles=storage.aisles, piles=storage.piles)


def stock(inquiry: StateQuestion) -> Lines:
    numbers = {token.label: token.value for token in of_kind(inquiry.tokens, "index")}
    scenes = {scene.zone.name: scene for scene in inquiry.situation.scenes.values()}.values()
    for scene, storage in [(scene, storage) for scene in scenes if (storage := storage_in(scene.zone))]:
        aisles = [aisle for aisle in range(1, storage.aisles + 1) if numbers.get("aisle", aisle) == aisle]
        piles = [pile for pile in range(1, storage.piles + 1) if numbers.get("pile", pile) == pile]
        stacks = [storage.pile(aisle, pile) for aisle in aisles for pile in piles]
        count, most = sum(scene.stock[stack.name] for stack in stacks), sum(stack.capacity for stack in stacks)
        if not numbers:
            yield msg(
                "Bales on {stack}: {count} of at most {most}.",
                stack=msg("the truck"),
                count=scene.stock[storage.truck.name],
                most=storage.truck.capacity,
            )
        if not stacks:
            yield msg("It has {aisles} aisles of {piles} piles.", aisles=storage.aisles, piles=storage.piles)
        elif not of_kind(inquiry.tokens, "place"):
            which = [msg("{name} {number}", name=Message(label), number=n) for label, n in numbers.items()]
            yield msg(
                "Bales on {stack}: {count} of at most {most}.", stack=which or msg("the piles"), count=count, most=most
            )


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
        yield msg("No stop, failure or alert is on record.")
        yield from status(inquiry) if len(inquiry.robots) == 1 else ()


def shift(inquiry: StateQuestion) -> Lines:
    everyone = len(inquiry.robots) == len(inquiry.site.robots)
    entries = [entry for entry in inquiry.situation.shift() if everyone or entry.robot in inquiry.robots]
    counts = Counter(entry.kind for entry in entries)
    yield msg(
        "This shift: steps sent {sent}, stops {stops}, alerts {alerts}, incidents {incidents}.",
        sent=counts["dispatched"],
        stops=len({entry.at_s for entry in entries if entry.kind == "held"}),
        alerts=counts["alert"],
        incidents=len({entry.ref for entry in entries if entry.kind == "incident"}),
    )
    for entry in [entry for entry in entries if entry.kind in _EVENTS][-_LATEST_EVENTS:]:
        clock = time.strftime("%H:%M", time.localtime(entry.at_s))
        yield msg("{time} {who}: {text}", time=clock, who=entry.robot or entry.who, text=entry.text)
    yield from status(inquiry) if len(inquiry.robots) == 1 else ()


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


TOPICS: dict[str, Callable[[StateQuestion], Lines]] = {
    "link": link,
    "why_stopped": why_stopped,
    "low": low_battery,
    "battery": battery,
    "stock": stock,
    "shift": shift,
    "places": places,
    "skills": skills,
    "free": free,
    "position": position,
    "status": status,
}
"""By the class of words that raises each. The first that a question raises is the one that is answered."""
