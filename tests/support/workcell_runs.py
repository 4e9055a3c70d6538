"""One seeded run of an example work cell, from the sentence to the physics' verdict."""

from dataclasses import dataclass, replace
from pathlib import Path

from agents.dispatch.workcells.run import WorkcellRun
from agents.safety.envelope import Teamwork
from agents.trace import OBJECTION
from console.protocol.events import Traced
from console.station.simulated import SimulatedStation
from robots.site.load import load_site
from tests.support.central_plan import CentralPlan

EXAMPLES = Path(__file__).parents[2] / "examples"
AGENTS, CENTRAL, NO_POOL = "agents", "central-plan", "no-pool"


@dataclass(frozen=True)
class WorkcellOutcome:
    completed: bool
    """By the physics alone, whatever the agents say: the judge finds nothing lacking, and no arms have touched."""
    contacts: int
    rounds: int
    refused_plans: int
    seconds: float
    remarks: tuple[str, ...] = ()
    """Each objection, and what was lacking at the end."""


def run_cell(name: str, seed: int, deciding: str) -> WorkcellOutcome:
    site = load_site(EXAMPLES / name / "site.toml")
    ((zone, job),) = ((zone.name, zone.layout.jobs[0]) for zone in site.zones.values() if zone.layout)
    with SimulatedStation(replace(site, simulation=replace(site.simulation, seed=seed))) as shift:
        manager = shift.station.manager
        if deciding == CENTRAL:
            manager.convene = CentralPlan
        manager.teamwork = Teamwork(pool=deciding != NO_POOL)
        card = shift.say(str(job.title))
        began_s = shift.clock.now()
        if shift.say("yes").work is None:
            return WorkcellOutcome(False, 0, 0, 0, 0.0, (card.text,))
        shift.settle()
        run, seconds = manager.last, shift.clock.now() - began_s
        assert isinstance(run, WorkcellRun)
        shift.run(2)  # a stack that is about to fall is not done
        survey, rounds = shift.station.world.workspaces[zone].look(), run.messages.tally.rounds
        unmet, talk = survey.unmet(job.name), (event.message for event in shift.events if isinstance(event, Traced))
        objections = [f"{message.sender}: {message.text}" for message in talk if message.topic == OBJECTION]
        remarks = (*objections, *map(str, filter(None, (run.reason, *unmet))))
        completed = not unmet and not survey.contacts
        return WorkcellOutcome(completed, survey.contacts, rounds, max(0, run.plans - rounds), seconds, remarks)
