"""Lands or sits a robot whose battery is nearly flat or whose link is lost. It needs no yes."""

import math
from collections.abc import Collection

from agents.execution.fleet import Fleet
from agents.execution.run import Work
from agents.journal_writer import STATION
from agents.safety.proposal import Intent
from agents.safety.proposals import Proposals
from robots.core.action import Action
from robots.site.robot import Scene

AGAIN_S = 5.0


class Protection:
    def __init__(self, fleet: Fleet, proposals: Proposals[Work]) -> None:
        self._fleet, self._proposals = fleet, proposals
        self._not_before_s: dict[tuple[str, str], float] = {}
        self.follow_fleet()

    def follow_fleet(self) -> None:
        agents = self._fleet.agents.items()
        self._skills = {name: skill for name, a in agents for skill in a.robot.skills.values() if skill.protective}

    def bring_to_rest(self, robots: Collection[str], why: str) -> None:
        for robot in (robot for robot in self._skills if robot in robots):
            self._rest(robot, why)

    def tick(self) -> None:
        for robot, skill in self._skills.items():
            agent = self._fleet.agents[robot]
            if agent.excused:
                continue
            scene = agent.scene()
            if (why := _danger(scene)) is None:
                self._not_before_s = {key: at_s for key, at_s in self._not_before_s.items() if key[0] != robot}
            elif (
                scene.now_s >= self._not_before_s.get((robot, why), 0.0)
                and not skill.already(scene, {})
                and not agent.coming_to_rest
            ):
                # Into a dead link it goes once, in case only the way back is down.
                self._not_before_s[robot, why] = scene.now_s + AGAIN_S if scene.fresh else math.inf
                self._rest(robot, why)

    def _rest(self, robot: str, why: str) -> None:
        self._proposals.unattended(Intent("protection", STATION, why, (Action(robot, self._skills[robot].name),)))


def _danger(scene: Scene) -> str | None:
    if not scene.fresh:
        return None if scene.state.at_s is None else "its link is lost"
    flat = scene.state.battery is not None and scene.state.battery < scene.robot.limits.critical_battery
    return "its battery is nearly flat" if flat else None
