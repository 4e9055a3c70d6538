"""Invented delivery orders for a simulated site. Like any source, they pass the gate, on a standing approval."""

from random import Random

from agents.execution.fleet import Fleet
from agents.execution.robot_agent import RobotAgent
from agents.execution.work import Work
from agents.safety.proposal import Intent
from agents.safety.proposals import Proposals
from robots.core.action import Action
from robots.site.robot import Scene

BREAK_S = (2.0, 8.0)
AFTER_A_PERSON_S = 60.0
"""A robot that a person has given work is left to them for this long."""
ORDERS_A_TICK = 4
"""Each takes a route and three commits of the station's loop."""
RECHARGE_BELOW, RECHARGED = 35.0, 90.0


class DemoOrders:
    def __init__(self, fleet: Fleet, proposals: Proposals[Work], seed: int) -> None:
        self._fleet, self._proposals, self._random = fleet, proposals, Random(seed)
        self._agents = [a for a in fleet.agents.values() if a.robot.simulated and "deliver" in a.robot.skills]
        self._due_s: dict[str, float] = {}

    def tick(self, now_s: float) -> None:
        orders = 0
        for agent in self._agents:
            robot = agent.robot.id
            if agent.jobs:
                ordered = agent.jobs[0].work.authorisation.proposal.intent.source == "prompt"
                self._due_s[robot] = now_s + (AFTER_A_PERSON_S if ordered else self._random.uniform(*BREAK_S))
            elif now_s >= self._due_s.get(robot, 0.0) and orders < ORDERS_A_TICK:
                self._due_s[robot] = now_s + self._random.uniform(*BREAK_S)
                if self._is_free(agent) and (action := self._next(agent.scene())):
                    orders += 1
                    self._proposals.unattended(Intent("routine", "simulator", "a simulated order", (action,)))

    def _is_free(self, agent: RobotAgent) -> bool:
        if agent.link.held:
            return False
        proposals = [*self._proposals.open.values(), *(work.authorisation.proposal for work in self._fleet.running)]
        spoken_for = any(agent.robot.id in proposal.permits for proposal in proposals)
        return not spoken_for and not agent.link.state().trouble

    def _next(self, scene: Scene) -> Action | None:
        battery = scene.state.battery or 0.0
        if scene.state.charging and battery < RECHARGED:
            return None
        if battery < RECHARGE_BELOW:
            return Action(scene.robot.id, "dock")
        places = [name for name in scene.zone.places if name not in scene.zone.chargers]
        if len(places) < 2:
            return None
        pickup, dropoff = self._random.sample(places, 2)
        return Action(scene.robot.id, "deliver", {"pickup": pickup, "dropoff": dropoff})
