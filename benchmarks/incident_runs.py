"""Varied incidents on the demo's twins, each played through the real station in simulated time."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from pathlib import Path
from random import Random

from agents.incidents.answers import plan_lines
from agents.incidents.findings import Diagnosis
from agents.incidents.incident import Incident
from console.protocol.events import Traced
from console.protocol.requests import Confirm, MarkStep
from console.station.simulated import SimulatedStation
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.sim.faults import Fault, LogScript, known_faults
from robots.site.model import Site

FAMILIES = {"localization": ("localization",), "hardware": ("controller", "sensor"), "obstruction": ("people",)}
CAUSE_OF = {
    "localization": "localization",
    "controller": "drive_fault",
    "sensor": "sensor_fault",
    "people": "obstruction",
}
PERSON_S = 45.0
"""How long the scripted person takes over a step of theirs."""
BETWEEN_S = 1800.0
_TICK_S = 0.25
_GIVE_UP_S = 900.0


@dataclass(frozen=True)
class Scenario:
    """One incident to play: a robot on a delivery, and the faults that it gets."""

    family: str
    robot: str
    order: str
    driving_s: float
    faults: tuple[Fault, ...]
    quirk: bool
    seed: int


@dataclass(frozen=True)
class IncidentRun:
    """How one incident was diagnosed, and how it ended."""

    scenario: Scenario
    first: Diagnosis
    proposed: str
    """The first attempt, in words."""
    diagnosis_ms: float
    recovered: bool
    plans: int
    attempts: int
    took_s: float


def scenarios(site: Site, each: int, seed: int) -> list[Scenario]:
    """Draw so many incidents of each family."""
    random = Random(seed)
    robots = [robot for robot in site.robots.values() if "deliver" in robot.skills]
    drawn = []
    for family, names in FAMILIES.items():
        wordings = cycle([(name, script) for name in names for script in _scripts()[name]])
        for number in range(each):
            robot, (name, script) = random.choice(robots), next(wordings)
            pickup, dropoff = random.sample(sorted(set(robot.zone.places) - set(robot.zone.chargers)), 2)
            quirk = _quirk(name, script, robot.id)
            fault = replace(known_faults()[name], scripts=(script,))
            faults = (replace(fault, remedies=frozenset({quirk})) if quirk else fault,)
            crowd = (known_faults()["people"],) * (family == "hardware" and number % 10 == 9)
            order = f"{robot.id}, deliver from {pickup} to {dropoff}"
            driving_s = random.uniform(1, 9)
            drawn.append(
                Scenario(family, robot.id, order, driving_s, faults + crowd, bool(quirk), random.getrandbits(30))
            )
    random.shuffle(drawn)
    return drawn


def _quirk(fault: str, script: LogScript, robot: str) -> str | None:
    """Return the skill that clears the fault at this site, where the usual remedy does not. No log line tells."""
    if fault == "localization" and robot == "courier-3":
        return "reset_sensors"  # Its lidar freezes on one scan.
    if fault == "controller" and "roboteq" in script.onset[0]:
        return "reset_sensors"  # That controller hangs on the sensors' USB hub.
    if fault == "people" and robot == "courier-2":
        return "reset_sensors"  # Its depth camera sees people who are not there.
    if fault == "people" and "leg_detector" in script.onset[0]:
        return "teleoperate"  # A queue, which keeps its place when it is asked to move.
    return None


@cache
def _scripts() -> dict[str, list[LogScript]]:
    written = tomllib.loads(Path(__file__).with_name("incident_scripts.toml").read_text("utf-8"))
    return {
        name: [*known_faults()[name].scripts, *(LogScript(tuple(lines), (lines[-1],), ()) for lines in wordings)]
        for name, wordings in written.items()
    }


def play_incidents(
    site: Site, drawn: list[Scenario], store: Store | None, clock: SimulatedClock
) -> Iterator[IncidentRun]:
    """Play each incident on a station of its own, so that only the store carries over, if there is one."""
    for scenario in drawn:
        clock.advance(BETWEEN_S)
        seeded = replace(site, simulation=replace(site.simulation, seed=scenario.seed))
        with SimulatedStation(seeded, unasked=True, store=store, clock=clock) as shift:
            yield _play(shift, scenario)


def _play(shift: SimulatedStation, scenario: Scenario) -> IncidentRun:
    station = shift.station
    station.supervisor.warm()
    shift.run_until(lambda: False, 60 - scenario.driving_s, 1.0)
    if shift.say(scenario.order).kind != "proposal" or shift.say("yes").kind != "executed":
        raise RuntimeError(f"the station did not take “{scenario.order}”")
    shift.run_until(lambda: False, scenario.driving_s, _TICK_S)
    for fault in scenario.faults:
        station.world.inject(scenario.robot, fault)
    shift.run_until(lambda: station.incidents.latest, 30, _TICK_S)
    if (incident := station.incidents.latest) is None or incident.diagnosis is None:
        raise RuntimeError(f"no incident was opened for {scenario}")
    first = incident.diagnosis
    proposed = "".join(map(str, plan_lines(first.plan.attempts[:1], incident.brief.scene))).removeprefix("1. ")
    ms = sum(event.message.ms or 0 for event in shift.events if isinstance(event, Traced))
    _recover(shift, incident, scenario.robot)
    cured = incident.phase == "closed" and not station.world.twins[scenario.robot].active_faults
    took_s = shift.clock.now() - incident.opened_s
    return IncidentRun(scenario, first, proposed, ms, cured, incident.state.plans, len(incident.attempts), took_s)


def _recover(shift: SimulatedStation, incident: Incident, robot: str) -> None:
    """Play an operator who says yes to every plan and does each step that is a person's, but gives no hint."""
    agent = shift.station.fleet.agents[robot]
    while incident.phase != "closed" and shift.clock.now() - incident.opened_s < _GIVE_UP_S:
        shift.run_until(lambda: incident.phase == "closed", 2.0, _TICK_S)
        if shift.card and incident.phase == "waiting":
            shift.send(Confirm(shift.card.id))
        elif agent.step and agent.step.skill.by_person and agent.step.action.skill != "wait":
            shift.run_until(lambda: False, PERSON_S, 1.0)
            shift.send(MarkStep(True, robot))
