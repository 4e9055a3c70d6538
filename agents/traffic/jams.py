"""Finds robots that traffic cannot get any further, and names who blocks whom."""

import math
from collections.abc import Collection, Mapping

from agents.traffic.floor import Floor
from agents.traffic.mover import Mover
from agents.traffic.stepping_aside import give_up_latest
from grids.frame import nearest_cell
from grids.grid import Cell
from robots.core.message import Message, msg

CUT_OFF_S = 20.0
"""How long a robot waits for a way to open before that is an alert."""
PATIENCE_S = 120.0
"""Likewise, how long it waits behind robots that are at work and do not move."""
MOST_NAMED = 4


class JamWatch:
    """Watches one zone. A robot that is jammed raises an alert and goes on waiting, since a way may yet open."""

    def __init__(self, floor: Floor, movers: Mapping[str, Mover]) -> None:
        self._floor, self._movers = floor, movers
        self._cut_off: set[Mover] = set()
        self._fixed_since_s: dict[str, float] = {}
        self._gave_up_s = -math.inf
        self.blocked: frozenset[Cell] = frozenset()
        """The floor round robots that have long been impossible to move."""

    def note(self, mover: Mover, *, is_cut_off: bool) -> None:
        """Take the planner's word on whether any way leads to a robot's goal."""
        if is_cut_off:
            self._cut_off.add(mover)
        else:
            self._cut_off.discard(mover)

    def has_no_other_way(self, mover: Mover) -> bool:
        return mover.drive is not None and (not mover.drive.is_planned or mover in self._cut_off)

    def review(self, now_s: float, movable: Collection[Mover]) -> None:
        floor, movers = self._floor, self._movers
        fixed = (name for name, m in movers.items() if not (m.agent.run or m in movable or m.state.charging))
        self._fixed_since_s = {name: self._fixed_since_s.get(name, now_s) for name in fixed}
        lasting = [name for name, since_s in self._fixed_since_s.items() if now_s - since_s >= CUT_OFF_S]
        cells = (cell for name in lasting if floor.is_planned for cell in floor.reservations.held(name))
        self.blocked = frozenset(floor.surroundings(cells))
        for mover in movers.values():
            mover.no_way = self._why_no_way(mover, now_s) if mover.is_waiting else None
            if mover.no_way and mover.drive and mover.drive.command.name == "move":
                mover.give_up(f"{mover.waits_for} is in the way")
            elif mover.is_waiting and now_s - mover.active_s >= PATIENCE_S and not mover.no_way:
                mover.no_way = self._standstill(mover, now_s)

    def _why_no_way(self, mover: Mover, now_s: float) -> Message | None:
        drive, floor = mover.drive, self._floor
        assert drive is not None
        if floor.unlocated and mover.name not in floor.unlocated:
            mover.waits_for = next(iter(floor.unlocated))
        elif not self.has_no_other_way(mover):
            return None
        elif drive.is_planned and mover.path:
            route = floor.open_route(mover.path[-1], drive.goal)
            in_the_way = (other for cell in route for _, other in floor.reservations.too_near(mover.name, cell))
            others = list(dict.fromkeys(in_the_way))
            mover.waits_for = next((o for o in others if o in self._fixed_since_s), next(iter(reversed(others)), None))
            if route and not others:
                return None
        other = self._movers.get(mover.waits_for or "")
        if now_s - mover.active_s < CUT_OFF_S or (other and other.agent.run and drive.command.name != "move"):
            return None
        if mover.waits_for in floor.unlocated:
            return msg("{robot} could be anywhere. Connect it, or take it out of service.", robot=mover.waits_for)
        if mover.waits_for:
            return msg("{robot} is in its way, and cannot be moved aside.", robot=mover.waits_for)
        if drive.command.name != "follow":
            return None
        return msg("No way to {cell} is open.", cell=nearest_cell(drive.goal))

    def _standstill(self, mover: Mover, now_s: float) -> Message | None:
        """Describe the chain of robots that one waits for, unless one of them has moved of late.

        Where they hold each other up, a route that has to be kept is given up instead, one at a time.
        """
        chain = [mover]
        while (other := self._movers.get(chain[-1].waits_for or "")) and other not in chain:
            chain.append(other)
        if any(now_s - member.active_s < PATIENCE_S for member in chain):
            return None
        is_mutual = other is not None or any(member.drive and member.drive.returns for member in chain)
        if is_mutual and now_s - self._gave_up_s >= CUT_OFF_S and give_up_latest(chain):
            self._gave_up_s = now_s
            return None
        waits = [msg("{robot} waits for {other}", robot=m.name, other=m.waits_for) for m in chain if m.waits_for]
        return msg("Traffic stands still: {waits}.", waits=waits[:MOST_NAMED] or msg("no way was found"))
