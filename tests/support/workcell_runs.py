"""One seeded run of an example work cell, from the sentence to the physics' verdict."""

from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

from agents.dispatch.workcells.round_allocator import RoundAllocator, Team
from agents.trace import OBJECTION
from console.protocol.events import Traced
from console.station.simulated import SimulatedStation
from robots.core.workspace import Survey
from robots.loader.site import load_site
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


class NoPool(RoundAllocator):
    """The baseline with no pool: nothing is assigned at the start, and no claim sees what earlier rounds agreed."""

    def __init__(self, team: Team, survey: Survey) -> None:
        super().__init__(team, survey)
        team.board.pooled = dict  # type: ignore[method-assign]

    def begin(self) -> None:
        pass


def run_cell(name: str, seed: int, deciding: str) -> WorkcellOutcome:
    site = load_site(EXAMPLES / name / "site.toml")
    ((zone, job),) = ((zone.name, zone.layout.jobs[0]) for zone in site.zones.values() if zone.layout)
    allocator = {AGENTS: RoundAllocator, CENTRAL: CentralPlan, NO_POOL: NoPool}[deciding]
    with (
        patch("agents.dispatch.workcells.run.RoundAllocator", allocator),
        SimulatedStation(replace(site, simulation=replace(site.simulation, seed=seed))) as shift,
    ):
        card = shift.say(str(job.title))
        began_s = shift.clock.now()
        if shift.say("yes").work is None:
            return WorkcellOutcome(False, 0, 0, 0, 0.0, (card.text,))
        shift.settle()
        run, seconds = shift.station.dispatcher.workcells.last[zone], shift.clock.now() - began_s
        shift.run(2)  # a stack that is about to fall is not done
        survey, rounds = shift.station.world.workspaces[zone].look(), run.messages.rounds
        unmet, talk = survey.unmet(job.name), (event.message for event in shift.events if isinstance(event, Traced))
        objections = [f"{message.sender}: {message.text}" for message in talk if message.topic == OBJECTION]
        remarks = (*objections, *map(str, filter(None, (run.reason, *unmet))))
        completed = not unmet and not survey.contacts
        return WorkcellOutcome(completed, survey.contacts, rounds, max(0, run.plans - rounds), seconds, remarks)
