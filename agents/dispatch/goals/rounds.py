"""After each round the robots report, and the Manager brings the pool up to date."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from agents.dispatch.goals.member import Crew, Member
from agents.dispatch.goals.reports import sift
from agents.dispatch.message_log import MANAGER
from agents.dispatch.pool import Pool
from agents.dispatch.pool_entries import ObstacleFact, RobotFact
from agents.execution.keep_outs import KeepOuts
from grids.grid import Cell

INSISTS = 5
"""A robot that gives the same unlikely position in this many rounds has really been put there."""


class Rounds:
    """A round is the time in which the slowest robot drives one cell."""

    def __init__(self, crew: Crew, pool: Pool, keep_outs: KeepOuts) -> None:
        self._crew, self._pool, self._keep_outs, self._zone = crew, pool, keep_outs, crew.envelope.zone
        robots = [member.agent.robot for member in crew.members.values()]
        self.round_s = max(robot.zone.cell_m / robot.limits.speed_m_s for robot in robots)
        self._fastest = {robot.id: robot.limits.max_speed_m_s / robot.zone.cell_m for robot in robots}
        self._everyone = list(crew.members.values())
        self._left: dict[str, str] = {}
        self._again: list[Member] = []
        self._insisted: Counter[tuple[str, Cell]] = Counter()
        for name in self._fastest:
            if earlier := crew.pool.robot(name):
                pool.retract(earlier, MANAGER, "a new goal begins")

    def left(self, member: Member, status: str) -> None:
        self._left[member.name] = status

    def hold(self) -> None:
        crew = self._crew
        if not crew.teamwork.pool:
            crew.messages.end_round("there is no pool")
            return
        counts = self._merge(self._everyone, first=True)
        self._mirror_keep_outs()
        for member in self._everyone:
            member.obstacles.clear()
        if restored := self._pool.commit():
            crew.messages.show(MANAGER, "pool", f"It differed from its snapshot. Restored: {', '.join(restored)}.")
        crew.messages.end_round(counts)

    def ask_again(self) -> None:
        if self._again:
            self._merge(self._again, first=False)

    def obstacle(self, robot: str, cell: Cell) -> None:
        """It does not wait for the round's end."""
        known = cell in self._keep_outs.cells[self._zone]
        self._crew.messages.say(robot, MANAGER, f"({cell[0]},{cell[1]}) is blocked.", news=not known)
        self._enter(robot, cell)

    def _enter(self, robot: str, cell: Cell) -> None:
        if self._crew.teamwork.pool and cell not in self._keep_outs.cells[self._zone]:
            self._pool.put(ObstacleFact(self._zone, cell, robot), robot)
            self._keep_outs.add(self._zone, [cell], robot)

    def _merge(self, members: Iterable[Member], *, first: bool) -> str:
        crew = self._crew
        reports = {member.name: member.report(self._left.get(member.name, "")) for member in members}
        sifted = sift(reports.values(), crew.pool.robot, self._fastest)
        for fact in sifted.accepted:
            crew.messages.count(news=_substance(fact) != _substance(crew.pool.robot(fact.robot)))
            self._pool.put(fact, fact.robot)
        for cell, robot in sifted.obstacles.items():
            self._enter(robot, cell)
        for _ in (*sifted.outdated, *sifted.rejected):
            crew.messages.count(news=False)
        if first:
            claims = [(robot, reports[robot].own.cell) for robot in sifted.rejected]
            self._insisted = Counter({claim: self._insisted[claim] + 1 for claim in claims})
            for robot, why in sifted.rejected.items():
                if self._insisted[robot, reports[robot].own.cell] >= INSISTS:
                    self._pool.put(reports[robot].own, robot, "it has insisted on this position")
                else:
                    crew.messages.say(MANAGER, robot, f"Report rejected: {why}. Report again.")
        self._again = [member for member in self._everyone if first and member.name in sifted.rejected]
        parts = {"accepted": len(sifted.accepted), "outdated": len(sifted.outdated), "rejected": len(sifted.rejected)}
        return "reports: " + ", ".join(f"{count} {word}" for word, count in parts.items() if count)

    def _mirror_keep_outs(self) -> None:
        cells, pooled = self._keep_outs.cells[self._zone], self._crew.pool.obstacles(self._zone)
        for cell in sorted(cells - pooled):
            self._pool.put(ObstacleFact(self._zone, cell, None), MANAGER, "a keep-out")
        for cell in sorted(pooled - cells):
            self._pool.retract(ObstacleFact(self._zone, cell, None), MANAGER, "it was lifted")


def _substance(fact: RobotFact | None) -> object:
    return fact and replace(fact, at_s=0.0, plan=(0, 0), step=0, free_in_s=0.0, range_m=0.0)
