"""Moves idle robots aside for those that work. The yes to the work covers that, and the journal records it."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.execution.robot_agent import RobotAgent
from agents.journal_writer import STATION, JournalWriter
from agents.safety.envelope import MAKE_WAY
from agents.safety.gate import Authorisation
from agents.traffic.mover import Mover
from grids.frame import Position

OVER_AFTER_S = 2.0
"""A robot has made way once it has not been sent further for this long."""
LONGEST_LEG_S = 60.0


@dataclass
class _Aside:
    ref: str
    permit: int
    sent_s: float


def can_make_way(agent: RobotAgent) -> bool:
    """Decide whether a robot has no work, and may be driven."""
    if agent.run or agent.robot.turns_wide or "goto" not in agent.robot.skills:
        return False
    return not agent.link.halting and agent.why_unavailable() is None and agent.why_immobile() is None


class MakingWay:
    """The robots of one zone that are being moved aside. Only the station's loop calls it."""

    def __init__(self, journal_writer: JournalWriter) -> None:
        self._journal_writer = journal_writer
        self._asides: dict[Mover, _Aside] = {}

    def __bool__(self) -> bool:
        return bool(self._asides)

    def send(self, mover: Mover, points: Sequence[Position], yes: Authorisation, now_s: float) -> bool:
        """Release an idle robot into points, for the work that `yes` authorised. Return whether it was sent."""
        permit = mover.agent.link.stops
        if not can_make_way(mover.agent):
            return False
        if mover not in self._asides:
            ref = f"{yes.proposal.id}.aside.{self._journal_writer.next_serial()}"
            if not self._journal_writer.write(
                "dispatched", yes.by, "make way", mover.name, ref, skill=MAKE_WAY, args={}
            ):
                return False
            self._asides[mover], mover.making_way = _Aside(ref, permit, now_s), True
        self._asides[mover].sent_s = now_s
        return mover.advance(points, self._asides[mover].permit)

    def tick(self, now_s: float) -> None:
        for mover, aside in list(self._asides.items()):
            agent = mover.agent
            may_go_on = agent.excused or (agent.why_unavailable() is None and agent.why_immobile() is None)
            if not may_go_on or aside.permit != agent.link.stops or now_s - aside.sent_s > LONGEST_LEG_S:
                self.end(mover, "cancelled")
            elif not mover.leg and (agent.run or now_s - mover.active_s > OVER_AFTER_S):
                self.end(mover, "succeeded")

    def end_all(self) -> None:
        for mover in list(self._asides):
            self.end(mover, "cancelled")

    def end(self, mover: Mover, outcome: str) -> None:
        if not mover.agent.coming_to_rest:
            mover.interrupt("it was stopped")
        ref, mover.making_way = self._asides.pop(mover).ref, False
        self._journal_writer.write_soon("result", STATION, f"make way: {outcome}.", mover.name, ref, outcome=outcome)
